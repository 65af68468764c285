"""BOOK/source.json: where a book came from, and on what terms."""

from pathlib import Path

from pydantic import Field

from heocr_base import files
from heocr_base.settings import Settings

FILE = "source.json"


class SavedFile(Settings):
    """One downloaded page or text."""

    origin: str
    sha256: str  # As it was written. Empty for a text that the user put there or edited.
    width: int | None = None
    height: int | None = None
    revision: int | None = None


class Source(Settings):
    """The record of a fetched book: its origin, title, rights, credit and files."""

    origin: str = ""
    title: str = ""
    rights: list[str] = Field(default_factory=list)
    credit: list[str] = Field(default_factory=list)
    width: int | None = None  # As asked for; a page can be narrower.
    accepted_by_user: bool = False  # The licence is not open, and the user accepted it.
    text_rights: str = ""
    text_credit: str = ""
    text_by_page: bool = False  # text/N.html is the text of pages/N.*
    pages: dict[str, SavedFile] = Field(default_factory=dict)
    texts: dict[str, SavedFile] = Field(default_factory=dict)
    # What was asked for when pages and texts were last complete; asking again needs no network.
    pages_request: str = ""
    texts_request: str = ""

    @classmethod
    def of(cls, book: Path) -> "Source":
        """Read a book folder's record. A folder with none gives an empty one."""
        return cls.checked(files.read_record(book / FILE), str(book / FILE))

    def save(self, book: Path) -> None:
        files.write_record(book / FILE, self.model_dump(exclude_none=True))

    @property
    def has_all_pages(self) -> bool:
        """Whether the last fetch got every page that it asked for."""
        return bool(self.pages_request)

    def terms(self) -> dict[str, object]:
        """Return the origin, rights and credit, which are copied to the lines and the model."""
        wanted = {"origin", "title", "rights", "credit", "accepted_by_user"}
        return self.model_dump(
            include=wanted | {"text_rights", "text_credit"}, exclude_defaults=True
        )
