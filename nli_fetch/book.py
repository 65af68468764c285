"""Fetching a book's scans and text. Every fetch can be run again to resume."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.parallel import progress
from heocr_base.ranges import select_pages
from heocr_base.source import SavedFile, Source
from nli_fetch import ben_yehuda, nli, rights, wikisource
from nli_fetch.folder import BookFolder, RemotePage, open_book
from nli_fetch.iiif import Manifest, Scan
from nli_fetch.services import Services
from nli_fetch.web import Client

log = logging.getLogger(__name__)

DEFAULT_WIDTH = 2400  # Pixels: 300 dots an inch across a page of 8 inches.
_THUMBNAIL_WIDTH = 900  # Under 150 dots an inch across a page of 6 inches.


def fetch_book(
    source: str,
    book: Path,
    *,
    works: Sequence[str] = (),
    services: Services | None = None,
    width: int | None = None,
    page_range: str | None = None,
    accept_rights: bool = False,
) -> Source:
    """Download a book's scans and transcription into a folder, as `heocr-tess fetch` does.

    Calling it again resumes, and needs no network once the book is complete.

    Args:
        source: An NLI record id or link, a IIIF manifest's address, or a Wikisource Index.
        book: The folder, which gets pages/, text/ and source.json.
        works: Ben-Yehuda's works to take the text from, as for `fetch_texts`.
        services: The services' addresses. By default they come from the environment.
        width: For IIIF, the most pixels across a page.
        page_range: Only these pages, as in "1-20,35".
        accept_rights: Fetch from a library other than NLI even without an open licence.

    Returns:
        The book's record. Its `has_all_pages` is false if a page failed and was left out.

    Raises:
        InputError: The source or a work is unknown, or the folder holds another book.
        RightsError: The stated licence does not allow the download.
        ServiceError: A service cannot be reached, or keeps failing.
    """
    services = services or Services.from_environment()
    if wikisource.find_index(source):
        if works:
            raise InputError("Wikisource's pages bring their own text. Leave out --ben-yehuda.")
        return fetch_wikisource(source, book, services=services, page_range=page_range)
    if works:
        _check_texts(works, book, services)  # A mistyped work should fail before a long download.
    record = fetch_scans(
        source,
        book,
        services=services,
        width=width,
        page_range=page_range,
        accept_rights=accept_rights,
    )
    return fetch_texts(works, book, services=services) if works else record


def fetch_scans(
    source: str,
    book: Path,
    *,
    services: Services | None = None,
    width: int | None = None,
    page_range: str | None = None,
    accept_rights: bool = False,
) -> Source:
    """Download page images from a IIIF library into `book`/pages, and return the book's record.

    `source` is an NLI record id, a link to NLI's catalogue, or a IIIF manifest's address. `width`
    defaults to what the folder was begun with, or else to 2400. The other arguments and the errors
    are those of `fetch_book`. A single page that fails is logged and left out.
    """
    services = services or Services.from_environment()
    record = nli.record_id(source.strip())
    url = f"{services.nli.rstrip('/')}/{record}/manifest" if record else source.strip()
    origin = f"NLI {record}" if record else url
    with open_book(book) as folder:
        folder.refuse_other_book(origin)
        begun_at = folder.source.width if folder.pages_on_disk() else None
        width = width or begun_at or DEFAULT_WIDTH
        if begun_at not in (None, width):
            raise InputError(f"{book} already holds pages {begun_at} wide. Use another folder.")
        request = files.fingerprint(width, page_range)
        if folder.has_pages(request):
            return folder.source
        client = Client("NLI" if record else "the library", services.delay)
        manifest = Manifest(url, client.json(url))
        from_nli = bool(record) or rights.is_nli(manifest, services.nli)
        rights.check(manifest, from_nli=from_nli, accepted=accept_rights)
        log.info("%s. Rights: %s", manifest.title, rights.stated(manifest))
        scans = dict(enumerate(manifest.scans(client.json), 1))
        _refuse_changed_manifest(folder, scans)
        wanted = {
            number: RemotePage(scan.origin, partial(scan.download, client, width))
            for number, scan in select_pages(list(scans.items()), page_range)
        }
        folder.record(
            origin=origin,
            width=width,
            title=manifest.title,
            rights=manifest.rights,
            credit=[rights.NLI_CREDIT] * from_nli + manifest.credit,
            accepted_by_user=not rights.is_open(manifest),
        )
        folder.save()
        client.announce(len(wanted.keys() - folder.pages_on_disk().keys()))
        folder.download_pages(wanted, request)
        if manifest.refused_volumes and not page_range:
            folder.record(pages_request="")  # The book is not whole, so the next run asks again.
        _warn_of_thumbnails(folder.source.pages.values(), width)
        return folder.source


def _check_texts(selectors: Sequence[str], book: Path, services: Services) -> None:
    """Raise what `fetch_texts` would raise for a bad selector, without writing in `book`."""
    if not _has_texts(Source.of(book), book, selectors):
        for _ in ben_yehuda.works(selectors, services):
            pass


def fetch_texts(
    selectors: Sequence[str], book: Path, *, services: Services | None = None
) -> Source:
    """Copy works from Project Ben-Yehuda's dump into `book`/text, and return the book's record.

    Each selector is a work's id or link, an author's folder such as "p12", or words from an
    edition's description. Works of an earlier selection are removed, unless they were edited.

    Raises:
        InputError: A selector matches nothing, or the book has its text from Wikisource.
        ServiceError: The dump cannot be downloaded.
    """
    services = services or Services.from_environment()
    with open_book(book) as folder:
        if folder.source.text_by_page:
            raise InputError(f"{book} has its own text, from Wikisource. Leave out Ben-Yehuda's.")
        if _has_texts(folder.source, book, selectors):
            return folder.source
        texts = {}
        for origin, content in ben_yehuda.works(selectors, services):
            path = book / "text" / Path(origin).name
            if not path.exists():  # One that is there may have been corrected.
                folder.output.write(path, content)
            checksum = files.sha256(path) if folder.output.owns(path) else ""
            texts[path.name] = SavedFile(origin=origin, sha256=checksum)
        for name in folder.source.texts.keys() - texts.keys():
            folder.output.remove(book / "text" / Path(name).name)
        folder.record(
            texts=texts,
            texts_request=files.fingerprint(selectors),
            text_rights=ben_yehuda.RIGHTS,
            text_credit=ben_yehuda.CREDIT,
        )
        return folder.source


def fetch_wikisource(
    index: str,
    book: Path,
    *,
    revisions: Sequence[int] = (),
    services: Services | None = None,
    page_range: str | None = None,
) -> Source:
    """Download a Wikisource Index's proofread pages and their text, and return the book's record.

    `index` is the Index's link, its title or its file's name. With `revisions`, those revisions of
    its pages are taken instead, with images as wide as R6 was scored on.

    Raises:
        InputError: No page in the range is proofread, or the folder holds another book.
        ServiceError: Wikisource cannot be reached, or refuses the request.
    """
    services = services or Services.from_environment()
    chosen = wikisource.find_index(index) or wikisource.Index(f"מפתח:{index}")
    request = files.fingerprint(revisions, page_range, *[wikisource.R6_WIDTH] * bool(revisions))
    with open_book(book) as folder:
        folder.refuse_other_book(chosen.origin)
        if folder.source.texts_request:
            raise InputError(
                f"{book} holds Ben-Yehuda's text, and Wikisource brings its own. Use one."
            )
        if folder.has_pages(request):
            return folder.source
        wiki = wikisource.Wiki(chosen, services)
        if revisions:
            pages = select_pages(list(wiki.pinned(revisions)), page_range)
        else:
            pages = list(wiki.proofread(select_pages(wiki.titles(), page_range)))
        if not pages:
            raise InputError(
                f"{chosen.origin} has no proofread pages there. Choose another Index or range."
            )
        folder.record(
            origin=chosen.origin,
            title=chosen.title,
            text_by_page=True,
            text_rights=wikisource.RIGHTS,
            text_credit=chosen.credit,
        )
        folder.save()
        stale = [page for page in pages if _lacks_text(folder, page, pinned=bool(revisions))]
        wanted = {p.number: RemotePage(p.image, partial(wiki.client.image, p.image)) for p in pages}
        wiki.client.announce(len(stale) + len(wanted.keys() - folder.pages_on_disk().keys()))
        _download_texts(folder, wiki, stale)
        folder.download_pages(wanted, request)
        return folder.source


def _has_texts(source: Source, book: Path, selectors: Sequence[str]) -> bool:
    is_done = source.texts_request == files.fingerprint(selectors)
    return is_done and all((book / "text" / name).exists() for name in source.texts)


def _text_path(folder: BookFolder, page: wikisource.ProofreadPage) -> Path:
    return folder.path / "text" / f"{page.number:05}.html"


def _lacks_text(folder: BookFolder, page: wikisource.ProofreadPage, *, pinned: bool) -> bool:
    path = _text_path(folder, page)
    known = folder.source.texts.get(path.name) if path.exists() else None
    return not known or (pinned and known.revision != page.revision)


def _download_texts(
    folder: BookFolder, wiki: wikisource.Wiki, pages: Sequence[wikisource.ProofreadPage]
) -> None:
    folder.output.check(_text_path(folder, page) for page in pages)
    with progress("Fetching text", len(pages), "page") as bar:
        for page in pages:
            folder.output.write(path := _text_path(folder, page), wiki.html(page))
            text = SavedFile(origin=page.title, sha256=files.sha256(path), revision=page.revision)
            folder.record(texts=folder.source.texts | {path.name: text})
            bar.update()


def _refuse_changed_manifest(folder: BookFolder, scans: Mapping[int, Scan]) -> None:
    """Raise InputError if the manifest has changed other than by adding pages at its end."""
    for number, path in sorted(folder.pages_on_disk().items()):
        known, listed = folder.source.pages.get(path.name), scans.get(number)
        if known and not (listed and listed.origin == known.origin):
            raise InputError(
                f"The library has changed this book since {folder.path} was fetched: page {number} "
                "is now another image, or none. Fetch it into another folder."
            )


def _warn_of_thumbnails(pages: Iterable[SavedFile], asked: int) -> None:
    widths = [page.width for page in pages if page.width]
    if small := [width for width in widths if width < min(asked, _THUMBNAIL_WIDTH)]:
        log.warning(
            "The library gave thumbnails for %d of %d pages: at most %d pixels wide, where %d "
            "were wanted. They may be read poorly. See whether its site offers a PDF.",
            *(len(small), len(widths), max(small), asked),
        )
