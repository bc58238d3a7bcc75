"""PAC learning of functions of quantum states, and the shot floor of a reservoir's memory."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
