"""Checksums of files, and fingerprints that tell whether a stage's inputs have changed."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cached_sha256(path: Path) -> str:
    """Return a file's checksum, reading the file only if it has changed since the last call."""
    status = path.stat()
    return _sha256_of_version(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(50_000)
def _sha256_of_version(path: Path, *version: int) -> str:
    return sha256(path)


def fingerprint(*parts: object) -> str:
    """Return a short hash of a stage's inputs and settings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stamp(paths: Iterable[Path | os.DirEntry[str]]) -> str:
    """Return a hash of the files' names, sizes and times, which is quicker than reading them."""
    found = ((path.name, path.stat()) for path in paths)
    return fingerprint(sorted((name, status.st_size, status.st_mtime_ns) for name, status in found))
