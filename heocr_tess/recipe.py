"""A recipe: which books, how to align them and how to train. docs/formats.md lists the keys."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from alignment.settings import AlignSettings
from alignment.text_files import read_text
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.settings import Name, Settings
from heocr_tess.training.record import Provenance, RecipeFile
from heocr_tess.training.settings import Positive, TrainSettings

R6 = "heocr_r6"
_PACKAGE = Path(__file__).parent
# A wheel has the recipes inside the package; a checkout has them beside it.
SHIPPED = next(filter(Path.is_dir, (_PACKAGE / "manifests", _PACKAGE.parent / "manifests")))


def _as_strings(given: Any) -> Any:
    return [str(one) for one in (given if isinstance(given, list | tuple) else [given])]


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_strings)]


class Book(Settings):
    name: Name
    role: Literal["train", "select", "test"] = "train"
    source: Annotated[str, BeforeValidator(str)] | None = None
    wikisource: str | None = None
    pages: Strings = ()
    ben_yehuda: Strings = ()
    text: Strings = ()
    range: str | None = None
    width: Positive | None = None
    accept_rights: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if sum(map(bool, (self.source, self.wikisource, self.pages))) != 1:
            raise ValueError("give one of source, wikisource and pages")
        if self.role != "train" and not self.is_transcribed:
            raise ValueError(f"a {self.role} book needs a transcription; give ben_yehuda or text")
        return self

    @property
    def is_transcribed(self) -> bool:
        """Whether it has a text, of all its pages or of some."""
        return bool(self.wikisource or self.ben_yehuda or self.text)


class PageTest(Settings):
    wikisource: str | None = None
    revisions: tuple[Positive, ...] = ()
    pages: str | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.wikisource) == bool(self.pages):
            raise ValueError("give one of wikisource and pages")
        return self


class Typeset(Settings):
    text: Strings
    select_lines: Positive = 1500


class Recipe(Settings):
    name: Name
    rounds: int | None = Field(default=None, ge=1, le=10)  # By default, while they pay.
    books: tuple[Book, ...] = ()
    typeset: Typeset | None = None
    page_tests: tuple[PageTest, ...] = ()
    strict_page_tests: bool = False
    align: AlignSettings = AlignSettings()
    train: TrainSettings = TrainSettings()
    services: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.typeset or any(book.role == "train" for book in self.books)):
            raise ValueError("it has nothing to train on; add [[books]]")
        if len({book.name.casefold() for book in self.books}) < len(self.books):
            raise ValueError("two books have one name")
        if self.train.base_commit and not self.train.base_sha256:
            raise ValueError("train.base_commit needs train.base_sha256")
        return self

    @property
    def is_transcribed(self) -> bool:
        """Whether there is any text to learn from, and not only pages."""
        to_train = (book for book in self.books if book.role == "train")
        return bool(self.typeset) or any(book.is_transcribed for book in to_train)

    @property
    def has_rounds(self) -> bool:
        """Whether it may align again. Unchecked labels would gain nothing by a better reader."""
        has_books = any(book.role == "train" for book in self.books)
        return has_books and (self.rounds > 1 if self.rounds else self.align.check)

    @property
    def default_folder(self) -> Path:
        return default_folder(self.name)


def default_folder(name: str) -> Path:
    """Return where a run goes unless it is told otherwise."""
    return Path("build", name)


def find_recipe(recipe: str | Path) -> Path:
    """A file, or the name of a shipped recipe."""
    for path in (Path(recipe), SHIPPED / f"{recipe}.toml"):
        if path.is_file():
            return path
    shipped = ", ".join(sorted(path.stem for path in SHIPPED.glob("*.toml")))
    raise InputError(
        f"The recipe {recipe} does not exist. Give a .toml file, or one of: {shipped}."
    )


def load_recipe(path: Path) -> Recipe:
    try:
        given = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    return Recipe.checked(given, str(path))


def from_options(
    recipe: str | None,
    *,
    pages: Path | None = None,
    text: Path | None = None,
    page_range: str | None = None,
    changes: dict[str, Any],
) -> tuple[Recipe, Path, Provenance]:
    """Return what `run` is to do, the folder its paths are relative to, and its provenance.

    The recipe is the named one, or else one for the single book of `pages` and `text`. `changes`
    has the other options that were given, under dotted keys such as train.engine.
    """
    path, changes = find_recipe(recipe) if recipe else None, dict(changes)
    if path and not pages:
        written = load_recipe(path)
        if text and not written.typeset:
            raise InputError(f"{path} names its own texts. Give --text with --pages and no recipe.")
        changes |= {"typeset.text": text.absolute()} if text else {}
    elif pages and "name" in changes and not path:
        if not text and (pages / "text").is_dir():  # A fetched book's own, as `align` takes it.
            text = pages / "text"
        book = {"name": changes["name"], "pages": pages, "text": text or ()}
        written = Recipe.checked({"name": changes["name"], "books": [book]}, "the options")
    else:
        raise InputError(
            "Give either a recipe, or --pages and --name, with --text if you have one."
        )
    if changes.get("train.base", "").endswith(".traineddata"):
        changes["train.base"] = str(Path(changes["train.base"]).absolute())
    if page_range:
        changes["books"] = [book.model_dump() | {"range": page_range} for book in written.books]
    chosen = changed(written, changes)
    check_name(chosen.name, path)
    if not path:
        return chosen, Path(), Provenance()
    original = load_recipe(SHIPPED / "r6.toml") if chosen.name == R6 else written
    source = RecipeFile(file=path.name, sha256=files.sha256(path))
    return chosen, path.parent, Provenance(recipe=source, overrides=overrides(chosen, original))


def changed(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """Return the recipe with other values. Keys are dotted, as in train.engine."""
    given = recipe.model_dump()
    if "train.base" in changes:  # The recipe's pin is of its own base.
        given["train"] |= {"base_commit": None, "base_sha256": None}
    for key, value in changes.items():
        table, _, name = key.rpartition(".")
        (given[table] if table else given)[name] = value
    return Recipe.checked(given, "the options")


def overrides(recipe: Recipe, original: Recipe) -> dict[str, Any]:
    def flat(one: Recipe) -> dict[str, Any]:
        tables = one.model_dump(mode="json", exclude={"services"})
        inner = {
            f"{name}.{k}": v for name in ("align", "train") for k, v in tables.pop(name).items()
        }
        return tables | inner

    before = flat(original)
    return {key: value for key, value in flat(recipe).items() if value != before[key]}


class _Named(Settings):
    name: Name


def check_name(name: str, recipe: Path | None = None) -> None:
    _Named.checked({"name": name}, "")
    if name == R6 and not (recipe and recipe.name == "r6.toml"):
        raise InputError(f"Only a run of r6.toml is called {R6}. Choose another name.")
