"""The catalogue of open typefaces: how often each is used, and in which font set."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import cache
from pathlib import Path

from platformdirs import user_data_path


class FontSet(StrEnum):
    """The split of the typefaces. No family is in two sets, so test faces are unseen ones."""

    TRAIN = "train"
    SELECT = "select"
    TEST = "test"


Catalogue = dict[FontSet, dict[str, float]]

# Each key lists faces as Family-Style, and its value is the sampling weight of each of them.
# Faces that resemble the type of old books have the greatest weights.
BOOK: Catalogue = {
    FontSet.TRAIN: {
        "DrugulinCLM-Bold": 14,
        "FrankRuehlCLM-Medium": 10,
        "Mekorot-Vilna-Vilna Mekorot-Vilna-Vilna-Bold RommVilna-Regular FrankRuehlCLM-Bold": 5,
        "EzraSIL-Regular EzraSILSR-Regular FreeSerif-Regular TaameyAshkenaz-Medium": 3.5,
        "TaameyAshkenaz-Bold FreeSerif-Bold TaameyFrankCLM-Medium HadasimCLM-Regular": 2.5,
        "RommVilna-Heading RommVilna-Title CJHebLSm-Medium CJHebLtx-Medium ShlomoLB-Bold": 2.5,
        "DavidCLM-Medium Tinos-Regular Tinos-Bold KeterYG-Medium ShlomoBold-Bold": 2,
        "FrankRuhlLibre-Regular FrankRuhlLibre-Medium FrankRuhlLibre-Bold Shlomo-Regular": 1.2,
        "HadasimCLM-Bold DavidCLM-Bold KeterYG-Bold TaameyDavidCLM-Medium DavidLibre-Medium": 1,
        "TaameyFrankCLM-Bold DavidCLM-MediumItalic KeterAramTsova-Demi-Bold": 0.7,
        "FrankRuhlLibre-Black FrankRuhlLibre-Light DavidLibre-Regular DavidLibre-Bold": 0.5,
        "Mekorot-Vilna-Vilna-Italic Mekorot-Vilna-Vilna-Bold-Italic Bellefair-Regular": 0.3,
        "ShmulikCLM-Medium StamAshkenazCLM-Medium StamSefaradCLM-Medium DorianCLM-Book": 0.3,
        "ShlomoStam-Regular ShlomosemiStam-Regular SuezOne-Regular": 0.3,
    },
    FontSet.SELECT: {"Cardo-Regular Cardo-Bold Shofar-Regular Shofar-Bold": 2},
    FontSet.TEST: {
        "LinuxLibertine-Regular LinuxLibertine-Bold NotoSerifHebrew-Regular NotoSerifHebrew-Bold": 2
    },
}
# There are too few open Rashi and Vaybertaytsh families to hold one out.
RASHI: Catalogue = {
    FontSet.TRAIN: {"Mekorot-Rashi-Rashi": 10, "NotoRashiHebrew-Regular NotoRashiHebrew-Bold": 3}
}
VAYBERTAYTSH: Catalogue = {FontSet.TRAIN: {"Mashkit-Medium": 1}}
MODERN: Catalogue = {
    FontSet.TRAIN: {
        "MiriamCLM-Book MiriamCLM-Bold Arimo-Regular Arimo-Bold FreeSans-Regular": 1.6,
        "AharoniCLM-Bold MiriamMonoCLM-Book Cousine-Regular FreeMono-Regular FreeMono-Bold": 1.2,
        "DejaVuSans-Book DejaVuSans-CondensedBold FreeSans-Bold AharoniCLM-Book": 0.8,
        "YehudaCLM-Bold YehudaCLM-Light ElliniaCLM-Bold ElliniaCLM-Light HillelCLM-Medium": 0.3,
        "OzradCLM-Bold TrashimCLM-Bold GladiaCLM-Bold JournalCLM-Light HorevCLM-Heavy": 0.25,
        "ComixNo2CLM-Medium": 0.25,
    },
    FontSet.SELECT: {"SimpleCLM-Medium SimpleCLM-Bold": 1},
    FontSet.TEST: {"NachlieliCLM-Light NachlieliCLM-Bold NotoSansHebrew-Regular": 1},
}
LATIN: Catalogue = {
    FontSet.TRAIN: {
        "OldStandardTT-Regular C059-Roman Tinos-Regular FreeSerif-Regular": 3,
        "OldStandardTT-Italic OldStandardTT-Bold C059-Italic C059-Bold Tinos-Italic Tinos-Bold": 1,
        "URWBookman-Light DejaVuSerif-Book DejaVuSerif-Bold Arimo-Regular Arimo-Bold": 1,
        "DejaVuSans-Book FreeSans-Regular FreeMono-Regular Cousine-Regular URWGothic-Book": 0.7,
        "OpenSans-Regular HadasimCLM-Regular": 0.7,
    },
    FontSet.SELECT: {"Cardo-Regular Cardo-Italic P052-Roman P052-Bold": 1},
    FontSet.TEST: {
        "LinuxLibertine-Regular LinuxLibertine-Italic NotoSerif-Regular NotoSans-Regular": 1
    },
}
# Families that `make setup` does not install. They are used when the user supplies them.
_OPTIONAL = (
    "Mekorot",
    "RommVilna",
    "CJHeb",
    "Shlomo",
    "FrankRuhlLibre",
    "DavidLibre",
    "Bellefair",
    "SuezOne",
    "Mashkit",
)
_FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "~/Library/Fonts")
FONT_SUFFIXES = (".ttf", ".otf", ".pfa")


def catalogued_names() -> set[str]:
    """Return the names of all the faces in the catalogue."""
    kinds = (BOOK, RASHI, VAYBERTAYTSH, MODERN, LATIN)
    return {
        name for kind in kinds for font_set in kind.values() for name in " ".join(font_set).split()
    }


def count_installed_faces() -> tuple[int, int]:
    """Count the faces that `make setup` installs: those that are present, and all of them."""
    wanted = {name for name in catalogued_names() if not name.startswith(_OPTIONAL)}
    return len(wanted & font_files().keys()), len(wanted)


@cache
def font_files() -> dict[str, Path]:
    """Return the file of each face in the system's and the user's font folders, by name."""
    folders = [*(Path(folder).expanduser() for folder in _FONT_FOLDERS), user_data_path("fonts")]
    return faces_in(folder for folder in folders if folder.is_dir())


def faces_in(folders: Iterable[Path]) -> dict[str, Path]:
    """Return the font files under the folders, by the Family-Style name that each states.

    File names are not used, since they differ between systems.
    """
    from PIL import ImageFont

    faces = {}
    for path in (path for folder in folders for path in sorted(folder.rglob("*"))):
        if path.suffix.lower() in FONT_SUFFIXES:
            with suppress(OSError):
                family, style = ImageFont.FreeTypeFont(path).getname()
                # Libertine's OpenType files add an O to the family.
                faces[f"{(family or '').removesuffix(' O')}-{style}".replace(" ", "")] = path
    return faces
