"""A BOOK folder: pages/, text/ and source.json. Every fetch can be run again to resume."""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PIL import Image

from heocr_base import files
from heocr_base.errors import InputError, ServiceError
from heocr_base.parallel import progress
from heocr_base.ranges import within
from heocr_base.source import Saved, Source
from nli_fetch import ben_yehuda, nli, rights, wikisource
from nli_fetch.iiif import Manifest
from nli_fetch.services import Services
from nli_fetch.web import Client, Unreachable

log = logging.getLogger(__name__)

Download = Callable[[], tuple[bytes, str]]
_FAILURES_IN_A_ROW = 3


def fetch_scans(
    source: str,
    book: Path,
    *,
    services: Services | None = None,
    width: int = 1600,
    page_range: str | None = None,
    accept_rights: bool = False,
) -> Source:
    """`source` is an NLI record id, a link to its catalogue, or a IIIF manifest's address."""
    services = services or Services.from_environment()
    record = nli.record_id(source.strip())
    url = f"{services.nli.rstrip('/')}/{record}/manifest" if record else source.strip()
    origin, request = f"NLI {record}" if record else url, files.fingerprint(width, page_range)
    with files.working_in(book):
        saved = _opened(book, origin)
        if _has(saved, book, request):
            return saved
        if saved.width not in (None, width) and any(book.glob("pages/*")):
            raise InputError(f"{book} already holds pages {saved.width} wide. Use another folder.")
        client = Client("NLI" if record else "the library", services.delay)
        manifest = Manifest(url, client.json(url))
        from_nli = bool(record) or rights.is_nli(manifest, services.nli)
        rights.check(manifest, from_nli=from_nli, accepted=accept_rights)
        log.info("%s. Rights: %s", manifest.title, rights.stated(manifest))
        scans = within(list(enumerate(manifest.scans(client.json), 1)), page_range)
        saved = saved.updated(
            book,
            origin=origin,
            width=width,
            title=manifest.title,
            rights=manifest.rights,
            credit=[rights.NLI_CREDIT] * from_nli + manifest.credit,
            accepted_by_user=not rights.is_open(manifest),
        )
        wanted = {n: (scan.url, partial(scan.download, client, width)) for n, scan in scans}
        return _save_pages(saved, book, wanted, request)


def fetch_texts(
    selectors: Sequence[str], book: Path, *, services: Services | None = None
) -> Source:
    """Each selector is a Ben-Yehuda work's id or link, an author's folder, or an edition."""
    services, request = services or Services.from_environment(), files.fingerprint(selectors)
    with files.working_in(book):
        saved = Source.of(book)
        if saved.text_by_page:
            raise InputError(f"{book} has its own text, from Wikisource. Leave out Ben-Yehuda's.")
        if saved.texts_request == request and all(
            (book / "text" / n).exists() for n in saved.texts
        ):
            return saved
        texts = {}
        for origin, content in ben_yehuda.works(selectors, services):
            path = book / "text" / Path(origin).name
            if not path.exists():  # One that is there may have been corrected by hand.
                files.write(path, content)
            texts[path.name] = Saved(origin=origin, sha256=hashlib.sha256(content).hexdigest())
        for name in saved.texts.keys() - texts.keys():
            path = book / "text" / name
            if path.exists() and files.sha256(path) == saved.texts[name].sha256:
                path.unlink()
        terms = {"text_rights": ben_yehuda.RIGHTS, "text_credit": ben_yehuda.CREDIT}
        return saved.updated(book, texts=texts, texts_request=request, **terms)


def fetch_wikisource(
    index: str,
    book: Path,
    *,
    revisions: Sequence[int] = (),
    services: Services | None = None,
    page_range: str | None = None,
) -> Source:
    """An Index's proofread pages, or the given revisions of its pages, with their text."""
    services = services or Services.from_environment()
    index = wikisource.index_title(index) or f"מפתח:{index}"
    request = files.fingerprint(revisions, page_range)
    with files.working_in(book):
        saved = _opened(book, index)
        if _has(saved, book, request):
            return saved
        wiki = wikisource.Wiki(services.wikisource, services.delay)
        if revisions:
            pages = within(list(wiki.pinned(revisions)), page_range)
        else:
            pages = list(wiki.proofread(within(wiki.titles(index), page_range)))
        if not pages:
            raise InputError(
                f"{index} has no proofread pages there. Choose another Index or range."
            )
        terms = {"text_rights": wikisource.RIGHTS, "text_credit": wikisource.CREDIT}
        saved = saved.updated(book, origin=index, title=index, text_by_page=True, **terms)
        for page in pages:
            path = book / "text" / f"{page.number:05}.html"
            known = saved.texts.get(path.name)
            if not (path.exists() and known and (known.revision == page.revision or not revisions)):
                files.write(path, wiki.html(page))
                text = Saved(origin=page.title, sha256=files.sha256(path), revision=page.revision)
                saved = saved.updated(book, texts=saved.texts | {path.name: text})
        wanted = {p.number: (p.image, partial(wiki.client.image, p.image)) for p in pages}
        return _save_pages(saved, book, wanted, request)


def _opened(book: Path, origin: str) -> Source:
    saved = Source.of(book)
    if saved.origin != origin and any(book.glob("pages/*")):
        held = f"the pages of {saved.origin}" if saved.origin else "other pages"
        raise InputError(f"{book} already holds {held}. Fetch into another folder.")
    return saved


def _has(saved: Source, book: Path, request: str) -> bool:
    present = all((book / "pages" / name).exists() for name in saved.pages)
    present &= all((book / "text" / name).exists() for name in saved.texts if saved.text_by_page)
    return saved.pages_request == request and present and bool(saved.pages)


def _save_pages(
    saved: Source, book: Path, wanted: Mapping[int, tuple[str, Download]], request: str
) -> Source:
    """Files are named by position alone: nothing that a server says becomes a path."""
    on_disk = {path.stem: path for path in book.glob("pages/[0-9]*")}
    pages = {name: page for name, page in saved.pages.items() if Path(name).stem in on_disk}
    failures, complete = 0, True
    with progress("Fetching", len(wanted), "page") as bar:
        for number, (url, download) in wanted.items():
            bar.update()
            path = on_disk.get(f"{number:05}")
            try:
                if not path:
                    content, suffix = download()
                    files.write(path := book / "pages" / f"{number:05}{suffix}", content)
            except ServiceError as error:
                failures, complete = failures + 1, False
                if isinstance(error, Unreachable) or failures >= min(
                    _FAILURES_IN_A_ROW, len(wanted)
                ):
                    raise
                log.warning("Page %d is left out until the next run: %s", number, error)
                continue
            failures = 0
            if path.name not in pages:
                with Image.open(path) as image:
                    size = {"width": image.width, "height": image.height}
                pages[path.name] = Saved(origin=url, sha256=files.sha256(path), **size)
    return saved.updated(book, pages=pages, pages_request=request if complete else "")
