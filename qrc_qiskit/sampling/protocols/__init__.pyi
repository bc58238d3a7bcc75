from .base import Protocol as Protocol
from .base import protocol_named as protocol_named
