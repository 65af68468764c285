"""The HTTP client, with a pause between requests, limits on size and time, and retries."""

import io
import json
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from PIL import Image
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from heocr_base import files
from heocr_base.errors import ServiceError
from heocr_base.parallel import progress

log = logging.getLogger(__name__)

# Bytes. These bound the memory and disk that a response can take, and are far above real sizes.
MAX_DOCUMENT, MAX_IMAGE, MAX_ARCHIVE = 100_000_000, 200_000_000, 4_000_000_000
MAX_WAIT = 120  # Seconds. A limit that is counted by the minute has reset well within this.
_TIMEOUTS = (4, 60)  # Seconds to connect, and to wait for the next bytes.
# A download is given up if this many seconds bring fewer bytes than this: a sixth of a modem's.
_STALL_SECONDS, _STALL_BYTES = 30, 30_000
_ATTEMPTS = 3  # For an image that arrives damaged.
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png", "TIFF": ".tif", "JPEG2000": ".jp2"}
_SUFFIXES |= {"WEBP": ".webp"}


class Unavailable(ServiceError):
    """The service cannot be used now, so there is no point in asking it for the next page."""


class Refused(ServiceError):
    """The server refused the request, and asking again will not help."""


class BadResponse(ServiceError):
    """The response is cut off, or is not what was asked for."""


class _LoggedRetry(Retry):
    """Logs each wait before a new try, and gives up rather than wait longer than MAX_WAIT."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        seconds = min(self.backoff_factor * 2 ** (len(self.history) - 1), MAX_WAIT)
        cause = f"The server answered {response.status}" if response else "No answer came"
        with suppress(InvalidHeader):
            seconds = max(seconds, (self.get_retry_after(response) if response else 0) or 0)
        if seconds > MAX_WAIT:
            raise Unavailable(
                f"{cause}, and asks to be left alone for at least {seconds // 60:,.0f} minutes. "
                "Run again then to resume."
            )
        log.info("%s. Trying again in %.0f s.", cause, seconds)
        time.sleep(seconds)


class Client:
    """Asks one service, leaving `delay` seconds between requests.

    `service` is its name in messages. `contact` goes into the User-Agent header.
    """

    def __init__(self, service: str, delay: float, contact: str = "") -> None:
        self._service, self._delay, self._next_request_at = service, delay, 0.0
        retry = _LoggedRetry(
            total=6,
            connect=1,
            read=2,
            other=0,
            status_forcelist=(429, 500, 502, 503, 504, *range(520, 525)),
            backoff_factor=delay,
            raise_on_status=False,
        )
        self._session = requests.Session()
        agent = f"heocr-tess/{version('heocr-tess')} ({contact or 'Hebrew OCR'})"
        self._session.headers["User-Agent"] = agent
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def announce(self, downloads: int) -> None:
        """Log how long the pauses between this many downloads will take, if that is noticeable."""
        if (seconds := downloads * self._delay) >= 5:
            total = f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{seconds:.0f} seconds"
            log.info("%d downloads, %g s apart, take at least %s.", downloads, self._delay, total)

    def json(self, url: str, **query: object) -> dict[str, Any]:
        """Fetch a JSON object, with `query` as the request's parameters."""
        try:
            document = json.loads(b"".join(self._chunks(url, MAX_DOCUMENT, query)))
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise BadResponse(
                f"{url} gave no JSON document. Check the address, or try again later."
            )
        return document

    def image(self, url: str) -> tuple[bytes, str]:
        """Return an image's bytes and file suffix, once it has decoded to the last row."""
        for attempt in range(_ATTEMPTS):
            if attempt:
                log.info("%s gave no whole image. Trying again.", url)
            try:
                data = b"".join(self._chunks(url, MAX_IMAGE))
                with Image.open(
                    io.BytesIO(data), formats=list(_SUFFIXES.keys() - {"MPO"})
                ) as image:
                    image.load()
                    return data, _SUFFIXES[image.format or ""]
            except (BadResponse, OSError, SyntaxError, ValueError, Image.DecompressionBombError):
                continue
        raise BadResponse(f"{url} gave no whole image in {_ATTEMPTS} tries. Try again later.")

    def download(self, url: str, path: Path, sha256: str | None = None) -> None:
        """Save a large file atomically, checking it against `sha256` if that is given."""
        with files.replacing(path) as partial:
            with partial.open("wb") as file, progress(path.name, None, "B") as bar:
                bar.unit_scale = True
                for chunk in self._chunks(url, MAX_ARCHIVE):
                    bar.update(file.write(chunk))
            if sha256 and (found := files.sha256(partial)) != sha256:
                raise BadResponse(
                    f"{url} has the checksum {found}, not the pinned {sha256}. "
                    "Try again; if the file has changed for good, pin the new checksum."
                )

    def _chunks(self, url: str, limit: int, query: Any = None) -> Iterator[bytes]:
        time.sleep(max(0, self._next_request_at - time.monotonic()))
        try:
            with self._get(url, query) as response:
                self._check(response, url)
                declared = response.headers.get("Content-Length", "")
                size = 0
                for chunk in _stream_body(response, url):
                    size += len(chunk)
                    if max(size, int(declared) if declared.isdecimal() else 0) > limit:
                        raise Refused(f"{url} is over the limit of {limit:,} bytes. Check it.")
                    yield chunk
        except HTTPError as error:
            raise BadResponse(f"The download of {url} was cut off. Run again to resume.") from error
        finally:
            self._next_request_at = time.monotonic() + self._delay

    def _get(self, url: str, query: Any) -> requests.Response:
        try:
            return self._session.get(url, params=query, timeout=_TIMEOUTS, stream=True)
        except ValueError as error:
            raise Refused(f"{url!r} is not a web address. Check it.") from error
        except requests.RequestException as error:
            raise Unavailable(
                f"Cannot reach {self._service} at {urlsplit(url).netloc}. Check the connection and "
                "run again to resume. `make demo` runs the whole pipeline with no network."
            ) from error

    def _check(self, response: requests.Response, url: str) -> None:
        if response.ok:
            return
        answer = f"{self._service} answered {response.status_code} for {url}."
        if response.status_code == 429 or response.status_code >= 500:
            raise ServiceError(f"{answer} Run again later to resume.")
        raise Refused(f"{answer} Check the address.")


def _stream_body(response: requests.Response, url: str) -> Iterator[bytes]:
    """Yield the body as it arrives, and stop a download that is too slow ever to end.

    The socket's timeout alone would allow a byte a minute.
    """
    since, received = time.monotonic(), 0
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        received += len(chunk)
        if received >= _STALL_BYTES:
            since, received = time.monotonic(), 0
        elif time.monotonic() - since > _STALL_SECONDS:
            raise Unavailable(
                f"{url} is coming too slowly: {received:,} bytes in {_STALL_SECONDS} seconds. "
                "Check the connection, and run again later to resume."
            )
        yield chunk
