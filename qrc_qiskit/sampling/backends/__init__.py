"""What a ``backend`` argument can mean. Each kind has a file here."""

lazy from .base import Backend as Backend
lazy from .base import outline_backend as outline_backend
lazy from .base import resolve_backend as resolve_backend
lazy from .base import save_calibration as save_calibration
lazy from .noisy import calibrated_backend as calibrated_backend
