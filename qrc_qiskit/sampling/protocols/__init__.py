"""How a reservoir is measured. Each protocol has a file here."""

lazy from .base import Protocol as Protocol
lazy from .base import protocol_named as protocol_named
