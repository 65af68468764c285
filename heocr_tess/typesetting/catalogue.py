"""Which open typefaces are used, how often and for what."""

from enum import StrEnum
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from heocr_base import files


class Role(StrEnum):
    """No family has two roles, so a score on one role's faces is on type not trained on."""

    TRAIN = "train"
    SELECT = "select"
    TEST = "test"


Catalogue = dict[Role, dict[str, float]]

# File names, each with how often to use it: most often, what resembles books of 1850 to 1950.
BOOK: Catalogue = {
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
MODERN: Catalogue = {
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
LATIN: Catalogue = {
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


@cache
def font_files() -> dict[str, Path]:
    folders = [*(Path(folder).expanduser() for folder in _FONT_FOLDERS), user_data_path("fonts")]
    fonts = (font for at in folders for font in files.files_under(at, (".ttf", ".otf", ".pfa")))
    return {font.stem: font for font in fonts}
