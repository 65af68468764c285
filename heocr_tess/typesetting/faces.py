"""Loading the installed typefaces, and drawing their glyphs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from heocr_base.errors import InputError, ToolError
from heocr_base.images import Pixels
from heocr_tess.typesetting.catalogue import (
    BOOK,
    LATIN,
    MODERN,
    RASHI,
    VAYBERTAYTSH,
    Catalogue,
    FontSet,
    catalogued_names,
    faces_in,
    font_files,
)
from truth_order import ACCENTS, LETTERS

LETTER_HEIGHT = (
    32  # The height in pixels of a Hebrew letter such as ם. Other lengths are shares of it.
)
_OWN_FACE_WEIGHT = 10  # As often as the commonest faces of the catalogue.


@dataclass(frozen=True, eq=False)
class Glyph:
    """A glyph's ink and its metrics, in pixels."""

    ink: Pixels
    left: int
    rise: int  # From the baseline up to the ink's first row.
    advance: float


@dataclass(frozen=True, eq=False)
class Face:
    """One font file, with its sampling weight."""

    path: Path
    weight: float
    is_latin: bool

    @cached_property
    def _points(self) -> float:
        """The font size at which its letters are LETTER_HEIGHT pixels high."""
        _, top, _, bottom = _font(self.path, 200).getbbox("H" if self.is_latin else "ם")
        return 200 * LETTER_HEIGHT / max(20, bottom - top)

    @property
    def has_letters(self) -> bool:
        return all(map(self.glyph, "az" if self.is_latin else LETTERS[0] + LETTERS[-1]))

    @cached_property
    def stem(self) -> float:
        """The width of an upright stroke, in pixels."""
        glyph = self.glyph("l" if self.is_latin else "ן")
        return float(np.median(glyph.ink.sum(axis=1))) / 255 if glyph else 0

    @lru_cache(20_000)  # noqa: B019  Faces live as long as the program.
    def glyph(self, character: str, size: float = 1.0) -> Glyph | None:
        """Draw a character. Return None if the face draws nothing, or its missing-glyph box."""
        drawn, missing = self._draw(character, size), self._missing(size)
        return drawn if drawn.ink.any() and not np.array_equal(drawn.ink, missing.ink) else None

    @cache  # noqa: B019
    def _missing(self, size: float) -> Glyph:
        return self._draw("\U0010fffd", size)

    def _draw(self, character: str, size: float) -> Glyph:
        # Twice the size and then halved, so that hinting does not even out the strokes.
        font = _font(self.path, round(2 * size * self._points))
        box = font.getbbox(character, anchor="ls")
        left, top, right, bottom = (int(edge + (n > 1)) // 2 for n, edge in enumerate(box))
        image = Image.new("L", (2 * max(1, right - left), 2 * max(1, bottom - top)))
        ImageDraw.Draw(image).text((-2 * left, -2 * top), character, 255, font, anchor="ls")
        image = image.reduce(2)
        ink = image.getbbox() or (0, 0, 1, 1)
        advance = font.getlength(character) / 2
        return Glyph(np.asarray(image.crop(ink)), left + ink[0], -top - ink[1], advance)


@dataclass(frozen=True)
class Typefaces:
    """The faces of one font set, by script. Book faces stand in for a script that has none."""

    book: tuple[Face, ...]
    rashi: tuple[Face, ...]
    vaybertaytsh: tuple[Face, ...]
    modern: tuple[Face, ...]
    latin: tuple[Face, ...]

    @cached_property
    def accented(self) -> tuple[Face, ...]:
        """The book faces that have cantillation accents, which all other faces borrow."""
        return tuple(face for face in self.book if all(map(face.glyph, ACCENTS[:17])))


@cache
def typefaces(font_set: FontSet, folders: tuple[Path, ...] = ()) -> Typefaces:
    """Load the faces of a font set, from the system and from `folders`.

    Faces in `folders` that the catalogue does not list join the training set.

    Raises:
        InputError: One of `folders` holds no Hebrew font.
        ToolError: The set has no installed book face, or no Latin one.
    """
    given = faces_in(folders)
    paths = font_files() | given

    def present(catalogue: Catalogue, own: Iterable[str] = ()) -> tuple[Face, ...]:
        weights = dict.fromkeys(own, _OWN_FACE_WEIGHT) | catalogue.get(font_set, {})
        wanted = ((name, weight) for names, weight in weights.items() for name in names.split())
        latin = catalogue is LATIN
        faces = (Face(paths[name], weight, latin) for name, weight in wanted if name in paths)
        return tuple(face for face in faces if face.has_letters)

    for folder in folders:
        if not any(Face(path, 1, False).has_letters for path in faces_in([folder]).values()):
            raise InputError(f"{folder} holds no Hebrew font. Give a folder of .ttf or .otf files.")
    own = sorted(given.keys() - catalogued_names()) if font_set == FontSet.TRAIN else []
    own_rashi = [name for name in own if "rashi" in name.lower()]
    book, latin = present(BOOK, (name for name in own if name not in own_rashi)), present(LATIN)
    if not (book and latin):
        raise ToolError(
            f"None of the typefaces kept for {font_set} lines is installed. Run `make setup`, "
            "or install the font packages listed in docs/typesetting.md."
        )
    others = present(RASHI, own_rashi), present(VAYBERTAYTSH), present(MODERN)
    rashi, vaybertaytsh, modern = (faces or book for faces in others)
    return Typefaces(book, rashi, vaybertaytsh, modern, latin)


@lru_cache(256)
def _font(path: Path, points: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, points, layout_engine=ImageFont.Layout.BASIC)
