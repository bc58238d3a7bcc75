"""Atomic, versioned records, keyed by a hash of what defines them."""

lazy from .damage import DamagedFile as DamagedFile
lazy from .damage import reading as reading
lazy from .damage import set_aside as set_aside
lazy from .ownership import check_mark as check_mark
lazy from .ownership import check_output as check_output
lazy from .ownership import check_outside_runs as check_outside_runs
lazy from .ownership import is_in_run as is_in_run
lazy from .ownership import read_own as read_own
lazy from .ownership import run_files_in as run_files_in
lazy from .ownership import run_id as run_id
lazy from .ownership import write_own as write_own
lazy from .records import FORMAT as FORMAT
lazy from .records import exclusive as exclusive
lazy from .records import fingerprint as fingerprint
lazy from .records import parse_record as parse_record
lazy from .records import read_arrays as read_arrays
lazy from .records import read_record as read_record
lazy from .records import to_json as to_json
lazy from .records import versions as versions
lazy from .records import write_arrays as write_arrays
lazy from .records import write_bytes as write_bytes
lazy from .records import write_record as write_record
lazy from .typed import Record as Record
lazy from .typed import plain as plain
lazy from .typed import restored as restored
