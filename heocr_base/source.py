"""BOOK/source.json: where a book came from, and on what terms."""

from pathlib import Path

from pydantic import Field

from heocr_base import files
from heocr_base.settings import Settings

FILE = "source.json"


class Saved(Settings):
    """One file of the book."""

    origin: str
    sha256: str  # As it was written. Empty for a text that the user put there or edited.
    width: int | None = None
    height: int | None = None
    revision: int | None = None


class Source(Settings):
    origin: str = ""
    title: str = ""
    rights: list[str] = Field(default_factory=list)
    credit: list[str] = Field(default_factory=list)
    width: int | None = None  # As asked for; a page can be narrower.
    accepted_by_user: bool = False
    text_rights: str = ""
    text_credit: str = ""
    text_by_page: bool = False  # text/N.html is the text of pages/N.*
    pages: dict[str, Saved] = Field(default_factory=dict)
    texts: dict[str, Saved] = Field(default_factory=dict)
    # What was asked for when pages and texts were last complete; asking again needs no network.
    pages_request: str = ""
    texts_request: str = ""

    @classmethod
    def of(cls, book: Path) -> "Source":
        return cls.checked(files.read_record(book / FILE), str(book / FILE))

    def save(self, book: Path) -> None:
        files.write_record(book / FILE, self.model_dump(exclude_none=True))

    def terms(self) -> dict[str, object]:
        """What travels on to the lines and the model."""
        wanted = {"origin", "title", "rights", "credit", "accepted_by_user"}
        return self.model_dump(
            include=wanted | {"text_rights", "text_credit"}, exclude_defaults=True
        )
