from .base import Backend as Backend
from .base import outline_backend as outline_backend
from .base import resolve_backend as resolve_backend
from .base import save_calibration as save_calibration
from .noisy import calibrated_backend as calibrated_backend
