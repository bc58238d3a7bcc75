"""What a ``backend`` argument can mean. Each kind has a file here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
