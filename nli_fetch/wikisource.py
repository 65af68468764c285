"""Proofread pages from Wikisource."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from heocr_base.errors import InputError, ServiceError
from heocr_base.parallel import chunks
from nli_fetch.services import Services
from nli_fetch.web import BadResponse, Client

log = logging.getLogger(__name__)

RIGHTS = "https://creativecommons.org/licenses/by-sa/4.0/"
R6_WIDTH = 960  # Pixels. The site has since come to show its pages at 1280.
_HEBREW = "he.wikisource.org"
_HOST = re.compile(r"(?:www\.|m\.|([a-z-]+\.)(?:m\.)?)?wikisource\.org")
_INDEX_PREFIXES = ("מפתח:", "Index:")
_PROOFREAD = 3  # The quality level; 4 is validated.
_PAGES_PER_QUERY = 10  # Hebrew titles are long once they are percent-encoded.
# What Wikimedia allows a client whose User-Agent has no contact in it, and one whose has.
_REQUESTS_A_MINUTE, _REQUESTS_A_MINUTE_WITH_CONTACT = 10, 200
_THUMBNAIL_WIDTH = re.compile(r"(/thumb/.*/(?:[a-z]+-)*(?:page\d+-)?)(\d+)(?=px-[^/]*$)")


@dataclass(frozen=True)
class Index:
    """A Wikisource Index page, which lists the scans of one book."""

    title: str
    host: str = _HEBREW

    @property
    def origin(self) -> str:
        return self.title if self.host == _HEBREW else f"{self.title} at {self.host}"

    @property
    def credit(self) -> str:
        site = "Hebrew Wikisource" if self.host == _HEBREW else self.host
        return f"Transcribed by the contributors of {site}"


@dataclass(frozen=True)
class ProofreadPage:
    title: str
    number: int
    revision: int
    image: str


def find_index(source: str) -> Index | None:
    """Return the Index that a title or a pasted link names, or None if it names none."""
    source = source.strip()
    if source.startswith(_INDEX_PREFIXES):
        return Index(source.replace("_", " "))
    try:
        link = urlsplit(source if "//" in source else f"//{source}")
    except ValueError:
        return None
    in_path = unquote(link.path).partition("/wiki/")[2]
    title = (parse_qs(link.query).get("title") or [in_path])[0].replace("_", " ")
    if site := _HOST.fullmatch(link.hostname or ""):
        # Each language has its own word for Index, so the site is left to judge the prefix.
        if ":" not in title:
            raise InputError(
                f"{source} is not an Index page, which lists a book's scans. "
                "Give a link with מפתח: or Index: in it."
            )
        return Index(title, f"{site[1] or ''}wikisource.org")
    return Index(title) if title.startswith(_INDEX_PREFIXES) else None


def delay_for(api: str, services: Services) -> float:
    """Return the seconds between requests: the user's delay, or more if Wikimedia requires it."""
    allowed = _REQUESTS_A_MINUTE_WITH_CONTACT if services.contact else _REQUESTS_A_MINUTE
    is_wikimedia = _HOST.fullmatch(urlsplit(api).hostname or "")
    return max(services.delay, 60 / allowed) if is_wikimedia else services.delay


class Wiki:
    """The MediaWiki API of the site that holds an Index."""

    def __init__(self, index: Index, services: Services) -> None:
        self._index, self._api = index, services.wikisource.replace("{host}", index.host)
        self.client = Client("Wikisource", delay_for(self._api, services), services.contact)
        if not services.contact:
            log.info(
                "Wikimedia allows %d requests a minute, or %d if it can contact you. To go faster, "
                "set HEOCR_CONTACT to your email address.",
                _REQUESTS_A_MINUTE,
                _REQUESTS_A_MINUTE_WITH_CONTACT,
            )

    def titles(self) -> list[str]:
        """List the titles of the Index's pages, in order."""
        listing = self._call_api(
            "query", list="proofreadpagesinindex", prppiititle=self._index.title
        )
        return [page["title"] for page in listing.get("proofreadpagesinindex", ())]

    def proofread(self, titles: Sequence[str]) -> Iterator[ProofreadPage]:
        """Yield those of the pages that are proofread or validated."""
        for page in self._pages("titles", titles):
            if page.get("proofread", {}).get("quality", 0) >= _PROOFREAD:
                yield self._parse_page(page, "fullsize")

    def pinned(self, revisions: Sequence[int]) -> Iterator[ProofreadPage]:
        """Yield these revisions' pages, with images no wider than R6 was scored on."""
        for found in self._pages("revids", revisions):
            page = self._parse_page(found, "thumbnail")
            narrowed = _THUMBNAIL_WIDTH.sub(
                lambda size: f"{size[1]}{min(int(size[2]), R6_WIDTH)}", page.image
            )
            yield replace(page, image=narrowed)

    def html(self, page: ProofreadPage) -> str:
        """Return the page's text as the site renders it, with its templates expanded."""
        text = self._call_api("parse", oldid=page.revision, prop="text").get("text")
        if not isinstance(text, str):
            raise BadResponse(
                f"Wikisource gave no text for {page.title}. Run again later to resume."
            )
        return text

    def _pages(self, key: str, wanted: Sequence[object]) -> Iterator[dict[str, Any]]:
        queries = chunks(wanted, _PAGES_PER_QUERY)
        self.client.announce(len(queries))
        for some in queries:
            chosen = {key: "|".join(map(str, some))}
            answer = self._call_api(
                "query", prop="proofread|imageforpage|revisions", rvprop="ids", **chosen
            )
            if gone := answer.get("badrevids"):
                raise InputError(f"Wikisource has no revision {', '.join(gone)}. Check the recipe.")
            yield from answer.get("pages", ())

    def _parse_page(self, page: dict[str, Any], size: str) -> ProofreadPage:
        try:
            images, title = page["imagesforpage"], page["title"]
            number = title.rpartition("/")[2]
            return ProofreadPage(
                title,
                int(number) if number.isdecimal() else page["pageid"],
                page["revisions"][0]["revid"],
                urljoin(self._api, images.get(size) or images["thumbnail"]),
            )
        except (KeyError, IndexError, AttributeError) as error:
            raise BadResponse(
                f"Wikisource has no scan of {page.get('title')}. Leave it out."
            ) from error

    def _call_api(self, action: str, **query: object) -> dict[str, Any]:
        answer = self.client.json(self._api, action=action, format="json", formatversion=2, **query)
        if "error" in answer:
            cause = answer["error"].get("info")
            raise ServiceError(f"Wikisource refused the request: {cause} Check the Index's title.")
        return answer.get(action, {})
