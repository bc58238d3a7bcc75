"""A reservoir's exact outcome law: magnetisation sectors, free fermions and Aer."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
