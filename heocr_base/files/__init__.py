"""File handling: atomic writes, versioned JSON records, checksums, listing and locking."""

from heocr_base.files.hashing import cached_sha256, fingerprint, sha256, stamp
from heocr_base.files.listing import files_under, natural_order
from heocr_base.files.records import (
    FORMAT,
    append_record,
    json_line,
    parse_record,
    read_appended,
    read_record,
    read_records,
    write_record,
    write_records,
)
from heocr_base.files.writing import copy, encoded, replacing, working_in, write, write_pieces

__all__ = [
    "FORMAT",
    "append_record",
    "cached_sha256",
    "copy",
    "encoded",
    "files_under",
    "fingerprint",
    "json_line",
    "natural_order",
    "parse_record",
    "read_appended",
    "read_record",
    "read_records",
    "replacing",
    "sha256",
    "stamp",
    "working_in",
    "write",
    "write_pieces",
    "write_record",
    "write_records",
]
