"""Proofread pages from Hebrew Wikisource."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from heocr_base.errors import InputError, ServiceError
from heocr_base.parallel import chunks
from nli_fetch.web import Client, Garbled

RIGHTS = "https://creativecommons.org/licenses/by-sa/4.0/"
CREDIT = "Transcribed by the contributors of Hebrew Wikisource"
_INDEX_PREFIXES = ("מפתח:", "Index:")
_PROOFREAD = 3
_PAGES_PER_QUERY = 10  # Hebrew titles are long once they are percent-encoded.


@dataclass(frozen=True)
class ProofreadPage:
    title: str
    number: int
    revision: int
    image: str


def index_title(source: str) -> str | None:
    """The Index that a title or a pasted link names, if it names one."""
    title = unquote(urlsplit(source).path).partition("/wiki/")[2] if "//" in source else source
    return title.replace("_", " ") if title.startswith(_INDEX_PREFIXES) else None


class Wiki:
    def __init__(self, api: str, delay: float) -> None:
        self._api, self.client = api, Client("Wikisource", delay)

    def titles(self, index: str) -> list[str]:
        listing = self._ask("query", list="proofreadpagesinindex", prppiititle=index)
        return [page["title"] for page in listing.get("proofreadpagesinindex", ())]

    def proofread(self, titles: Sequence[str]) -> Iterator[ProofreadPage]:
        for page in self._pages("titles", titles):
            if page.get("proofread", {}).get("quality", 0) >= _PROOFREAD:
                yield self._described(page, "fullsize")

    def pinned(self, revisions: Sequence[int]) -> Iterator[ProofreadPage]:
        """With the renders that the site shows beside the text, as R6 was scored."""
        return (self._described(page, "thumbnail") for page in self._pages("revids", revisions))

    def html(self, page: ProofreadPage) -> str:
        """With its templates expanded."""
        text = self._ask("parse", oldid=page.revision, prop="text").get("text")
        if not isinstance(text, str):
            raise Garbled(f"Wikisource gave no text for {page.title}. Run again later to resume.")
        return text

    def _pages(self, key: str, wanted: Sequence[object]) -> Iterator[dict[str, Any]]:
        for some in chunks(wanted, _PAGES_PER_QUERY):
            chosen = {key: "|".join(map(str, some))}
            answer = self._ask(
                "query", prop="proofread|imageforpage|revisions", rvprop="ids", **chosen
            )
            if gone := answer.get("badrevids"):
                raise InputError(f"Wikisource has no revision {', '.join(gone)}. Check the recipe.")
            yield from answer.get("pages", ())

    def _described(self, page: dict[str, Any], size: str) -> ProofreadPage:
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
            raise Garbled(
                f"Wikisource has no scan of {page.get('title')}. Leave it out."
            ) from error

    def _ask(self, action: str, **query: object) -> dict[str, Any]:
        answer = self.client.json(self._api, action=action, format="json", formatversion=2, **query)
        if "error" in answer:
            cause = answer["error"].get("info")
            raise ServiceError(f"Wikisource refused the request: {cause} Check the Index's title.")
        return answer.get(action, {})
