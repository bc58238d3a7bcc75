"""Atomic, versioned records, keyed by a hash of what defines them."""

from .records import (
    FORMAT,
    exclusive,
    fingerprint,
    parse_record,
    read_arrays,
    read_record,
    to_json,
    versions,
    write_arrays,
    write_bytes,
    write_record,
)

__all__ = [
    "FORMAT",
    "exclusive",
    "fingerprint",
    "parse_record",
    "read_arrays",
    "read_record",
    "to_json",
    "versions",
    "write_arrays",
    "write_bytes",
    "write_record",
]
