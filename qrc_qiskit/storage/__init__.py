"""Atomic, versioned records, keyed by a hash of what defines them."""

from .damage import DamagedFile, NewerFormat, reading, set_aside
from .ownership import (
    check_mark,
    check_output,
    check_outside_runs,
    is_in_run,
    read_own,
    run_files_in,
    run_id,
    write_own,
)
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
    "DamagedFile",
    "NewerFormat",
    "check_mark",
    "check_output",
    "check_outside_runs",
    "exclusive",
    "fingerprint",
    "is_in_run",
    "parse_record",
    "read_arrays",
    "read_own",
    "read_record",
    "reading",
    "run_files_in",
    "run_id",
    "set_aside",
    "to_json",
    "versions",
    "write_arrays",
    "write_bytes",
    "write_own",
    "write_record",
]
