"""Works from Project Ben-Yehuda's public-domain dump."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError
from nli_fetch.services import Services
from nli_fetch.web import Client

RIGHTS = "public domain"
CREDIT = "Typed by the volunteers of Project Ben-Yehuda (benyehuda.org)"
MAX_WORK = 100_000_000  # Bytes once unzipped. A bound on memory, far above any real work.

_WORK_FILE = re.compile(r"(?:^|/)p(\d+)/m(\d+)\.txt$")
_SITE = r"(?:https?://)?(?:www\.)?benyehuda\.org"
_WORK = re.compile(rf"(?:m|{_SITE}/(?:read|download)/)?(\d+)(?:[/?#.].*)?")
_FOLDER = re.compile(rf"(?:p|{_SITE}/author/)(\d+)(?:[/?#].*)?")


def works(selectors: Sequence[str], services: Services) -> Iterator[tuple[str, bytes]]:
    """Yield each selected work's path in the dump, and its text as stored there."""
    with ExitStack() as stack:
        dump = _Dump(services, stack)
        chosen = {name for selector in selectors for name in dump.select(selector.strip())}
        for name in sorted(chosen, key=files.natural_order):
            yield name, dump.readers[name]()


class _Dump:
    """The dump as a zip file or a folder, which is downloaded to the cache if it is remote."""

    def __init__(self, services: Services, stack: ExitStack) -> None:
        self._services, self._client = services, Client("the Ben-Yehuda dump", services.delay)
        self._path = self._local(services.dump, ".zip", services.dump_sha256)
        readers: dict[str, Callable[[], bytes]]
        if self._path.is_dir():
            readers = {text.as_posix(): text.read_bytes for text in self._path.rglob("m*.txt")}
        else:
            try:
                archive = stack.enter_context(zipfile.ZipFile(self._path))
            except zipfile.BadZipFile as error:
                raise InputError(f"{self._path} is not a zip file. Download it again.") from error
            readers = {name: partial(self._unzip, archive, name) for name in archive.namelist()}
        # txt_stripped holds the same works without niqqud; it sorts last, so txt overwrites it.
        found = ((_WORK_FILE.search(name), readers[name]) for name in sorted(readers, reverse=True))
        self.readers = {f"p{work[1]}/m{work[2]}.txt": read for work, read in found if work}

    def select(self, selector: str) -> list[str]:
        """Return the paths of the works that a selector names. Raises InputError if none."""
        if folder := _FOLDER.fullmatch(selector):
            names = [name for name in self.readers if name.startswith(f"p{folder[1]}/")]
        elif re.match(_SITE, selector) and not _WORK.fullmatch(selector):
            raise InputError(
                f"{selector} is no work or author, and the dump has no collections. "
                "Give links to works (benyehuda.org/read/ID), an author's folder or an edition."
            )
        else:
            work = _WORK.fullmatch(selector)
            ids = {work[1]} if work else self._of_edition(selector)
            names = [name for name in self.readers if name.partition("/m")[2][:-4] in ids]
        if not names:
            raise InputError(
                f"Nothing in the Ben-Yehuda dump ({self._services.dump}) matches {selector!r}. "
                "It holds public-domain works only. Check the id, folder or edition."
            )
        return names

    def _of_edition(self, edition: str) -> set[str]:
        wanted = _words(edition)
        return {
            work for work, stated in self._editions.items() if wanted.strip() and wanted in stated
        }

    @cached_property
    def _editions(self) -> dict[str, str]:
        """Each work's edition, by the work's id, since the catalogue's paths can be wrong."""
        folder = self._path if self._path.is_dir() else self._path.parent
        beside = (place / "pseudocatalogue.csv" for place in (folder, folder.parent))
        path = next(filter(Path.exists, beside), None) or self._local(
            self._services.catalogue, ".csv"
        )
        try:
            with path.open(encoding="utf-8-sig", newline="") as rows:
                return {
                    row["ID"]: _words(row["source_edition"] or "") for row in csv.DictReader(rows)
                }
        except (KeyError, ValueError, csv.Error) as error:
            raise InputError(
                f"{path} is not the dump's catalogue. Delete or replace it."
            ) from error

    def _local(self, place: str, suffix: str, sha256: str | None = None) -> Path:
        """Return a local path for `place`, downloading it to the cache if it is an address."""
        if not re.match("https?://", place):
            if not Path(place).exists():
                raise InputError(f"The local copy {place} does not exist. Check the path.")
            return Path(place)
        path = self._services.cache / f"ben-yehuda-{sha256 or files.fingerprint(place)}{suffix}"
        if not path.exists():
            self._client.download(place, path, sha256)
        return path

    def _unzip(self, archive: zipfile.ZipFile, name: str) -> bytes:
        if archive.getinfo(name).file_size > MAX_WORK:
            raise InputError(f"{name} in {self._path} expands past {MAX_WORK:,} bytes. Check it.")
        try:
            return archive.read(name)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self._path} is damaged at {name}. Download it again.") from error


def _words(edition: str) -> str:
    """Reduce an edition's description to its words, since releases differ in punctuation."""
    return " ".join(["", *re.findall(r"\w+", edition), ""])
