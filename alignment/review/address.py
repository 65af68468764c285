"""Where a folder is served. It stays the same, so that an open tab finds a restarted server."""

import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

from alignment.review.readings import FOLDER
from heocr_base import files
from heocr_base.errors import InputError

_LOOPBACK = "127.0.0.1"
_FILE = Path(FOLDER, "address.json")


@dataclass(frozen=True)
class Address:
    port: int
    token: str

    @property
    def hosts(self) -> tuple[str, str]:
        return f"{_LOOPBACK}:{self.port}", f"localhost:{self.port}"

    def __str__(self) -> str:
        return f"http://{self.hosts[0]}/{self.token}/"


def last_address(folder: Path) -> Address | None:
    """Where this folder was last served. A copy of a folder is another folder."""
    last = files.read_record(folder / _FILE)
    is_this_folder = last.get("inode") == folder.stat().st_ino
    return Address(last["port"], last["token"]) if is_this_folder else None


def listen(folder: Path, port: int | None) -> tuple[socket.socket, Address]:
    """Opens a loopback socket: on `port`, or else on the folder's last one or any that is free.

    Raises:
        InputError: `port` cannot be had.
    """
    last = last_address(folder) or Address(0, secrets.token_urlsafe(18))
    try:
        listener = socket.create_server((_LOOPBACK, port or last.port))
    except OSError as error:
        if port:
            raise InputError(f"Port {port} is in use or not allowed. Leave out --port.") from error
        listener = socket.create_server((_LOOPBACK, 0))
    address = Address(listener.getsockname()[1], last.token)
    with files.replacing(folder / _FILE) as partial:
        partial.touch(0o600)  # Other users of the machine can reach the port, but not the token.
        partial.write_text(files.json_line(vars(address) | {"inode": folder.stat().st_ino}))
    return listener, address
