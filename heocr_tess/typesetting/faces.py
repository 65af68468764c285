"""The open typefaces to set text in, and their glyphs."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from platformdirs import user_data_path

from heocr_base import files
from heocr_base.errors import ToolError
from heocr_base.images import Pixels
from truth_order import LETTERS

BODY = 32  # The height in pixels of a Hebrew letter such as ם. Other lengths are shares of it.


class Role(StrEnum):
    """No family has two roles, so a score on one role's faces is on type not trained on."""

    TRAIN = "train"
    SELECT = "select"
    TEST = "test"


# File names, each with how often to use it: most often, what resembles books of 1850 to 1950.
_BOOK = {
    Role.TRAIN: {
        "DrugulinCLM-Bold": 16,
        "FrankRuehlCLM-Medium": 10,
        "FrankRuehlCLM-Bold": 5,
        "SILEOT SILEOTSR FreeSerif TaameyAshkenaz-Medium": 4,
        "TaameyAshkenaz-Bold FreeSerifBold TaameyFrankCLM-Medium HadasimCLM-Regular": 3,
        "DavidCLM-Medium Tinos-Regular Tinos-Bold KeterYG-Medium NotoRashiHebrew-Regular": 2.5,
        "HadasimCLM-Bold DavidCLM-Bold KeterYG-Bold TaameyDavidCLM-Medium": 1.2,
        "NotoRashiHebrew-Bold TaameyFrankCLM-Bold DavidCLM-MediumItalic KeterAramTsova": 0.7,
        "ShmulikCLM StamAshkenazCLM StamSefaradCLM DorianCLM-Book": 0.3,
    },
    Role.SELECT: {"Cardo104s Cardob101 ShofarRegular ShofarDemi-Bold": 2},
    Role.TEST: {"LinLibertine_R LinLibertine_RB NotoSerifHebrew-Regular NotoSerifHebrew-Bold": 2},
}
_MODERN = {
    Role.TRAIN: {
        "MiriamCLM-Book MiriamCLM-Bold Arimo-Regular Arimo-Bold FreeSans AharoniCLM-Bold": 1.6,
        "DejaVuSans DejaVuSansCondensed-Bold FreeSansBold AharoniCLM-Book": 0.8,
        "MiriamMonoCLM-Book Cousine-Regular FreeMono FreeMonoBold YehudaCLM-Bold": 0.5,
        "YehudaCLM-Light ElliniaCLM-Bold ElliniaCLM-Light HillelCLM-Medium OzradCLM-Bold": 0.3,
        "TrashimCLM-Bold GladiaCLM-Bold JournalCLM-Light HorevCLM-Heavy ComixNo2CLM-Medium": 0.25,
    },
    Role.SELECT: {"SimpleCLM-Medium SimpleCLM-Bold": 1},
    Role.TEST: {"NachlieliCLM-Light NachlieliCLM-Bold NotoSansHebrew-Regular": 1},
}
_LATIN = {
    Role.TRAIN: {
        "OldStandard-Regular C059-Roman Tinos-Regular FreeSerif": 3,
        "OldStandard-Italic OldStandard-Bold C059-Italic C059-Bold Tinos-Italic Tinos-Bold": 1,
        "URWBookman-Light DejaVuSerif DejaVuSerif-Bold Arimo-Regular Arimo-Bold DejaVuSans": 1,
        "FreeSans FreeMono Cousine-Regular URWGothic-Book OpenSans-Regular HadasimCLM-Regular": 0.7,
    },
    Role.SELECT: {"Cardo104s Cardoi99 P052-Roman P052-Bold": 1},
    Role.TEST: {"LinLibertine_R LinLibertine_RI NotoSerif-Regular NotoSans-Regular": 1},
}
_FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "~/Library/Fonts")


@dataclass(frozen=True)
class Glyph:
    ink: Pixels
    left: int
    rise: int  # From the baseline up to the ink's first row.
    advance: float


@dataclass(frozen=True, eq=False)
class Face:
    path: Path
    weight: float
    is_latin: bool

    @cached_property
    def _points(self) -> float:
        """The size at which its letters stand as tall as BODY."""
        _, top, _, bottom = _font(self.path, 200).getbbox("H" if self.is_latin else "ם")
        return 200 * BODY / (bottom - top)

    @cached_property
    def stem(self) -> float:
        """The width of an upright stroke, in pixels."""
        glyph = self.glyph("l" if self.is_latin else "ן")
        return float(np.median(glyph.ink.sum(axis=1))) / 255 if glyph else 0

    @lru_cache(20_000)  # noqa: B019  Faces live as long as the program.
    def glyph(self, character: str, size: float = 1.0) -> Glyph | None:
        """None where the face would draw nothing, or its box for a missing glyph."""
        drawn, missing = (self._draw(c, size) for c in (character, "\U0010fffd"))
        return drawn if drawn.ink.any() and not np.array_equal(drawn.ink, missing.ink) else None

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
class Shelf:
    book: tuple[Face, ...]
    modern: tuple[Face, ...]
    latin: tuple[Face, ...]


@cache
def shelf(role: Role) -> Shelf:
    """The role's faces that are installed here."""
    book, modern = (_installed(kind[role], is_latin=False) for kind in (_BOOK, _MODERN))
    latin = _installed(_LATIN[role], is_latin=True)
    if not (book and latin):
        raise ToolError(
            f"None of the typefaces kept for {role} lines is installed. Run `make setup`, "
            "or install the font packages listed in docs/typesetting.md."
        )
    return Shelf(book, modern or book, latin)


def _installed(catalogue: dict[str, float], *, is_latin: bool) -> tuple[Face, ...]:
    paths = _font_files()
    wanted = ((name, weight) for names, weight in catalogue.items() for name in names.split())
    faces = (Face(paths[name], weight, is_latin) for name, weight in wanted if name in paths)
    return tuple(face for face in faces if face.glyph("z" if is_latin else LETTERS[-1]))


@cache
def _font_files() -> dict[str, Path]:
    folders = [*(Path(folder).expanduser() for folder in _FONT_FOLDERS), user_data_path("fonts")]
    fonts = (font for at in folders for font in files.files_under(at, (".ttf", ".otf", ".pfa")))
    return {font.stem: font for font in fonts}


@lru_cache(256)
def _font(path: Path, points: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, points, layout_engine=ImageFont.Layout.BASIC)
