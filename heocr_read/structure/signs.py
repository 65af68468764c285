"""What a line's own characters say about its place."""

import re

import regex

from heocr_read.document import HYPHENS
from truth_order import FINALS, RAISED_DOT, SOF_PASUQ, strip_marks

_AS_MEDIALS = str.maketrans({final: medial for medial, final in FINALS.items()})
# A stop may be followed by quotes, brackets, a dash or a footnote's mark.
_STOP = re.compile(rf"[.:!?{SOF_PASUQ}{RAISED_DOT}][\"')\]*–\- ]*\d{{0,2}}$")
_PAUSE = re.compile(r"([,;][\"')\]]*|[ ,;][–-]|–)$")
_HYPHEN = regex.compile(rf"(?<=[\p{{L}}\p{{M}}\d\"'])[{HYPHENS}][{HYPHENS}.·]?$")
_NOTE_MARK = re.compile(r"[(\[]?(\d{1,3}[.)\]]?(?![\d,])|[*†]+|[א-ת]{1,2}[)\]])")
_ENCLOSED = re.compile(r"[\s\-–־()\[\].·*]*(.*?)[\s\-–־()\[\].·*]*")
_HEBREW_NUMERAL = re.compile("ת{0,2}[קרש]?(ט[וז]|[יכלמנסעפצ]?[א-ט]?)")
_OTHER_NUMERAL = re.compile(r"\d{1,4}|[IVXL]{1,7}|[ivxl]{1,7}")


def ends_sentence(text: str) -> bool:
    return bool(_STOP.search(text))


def ends_clause(text: str) -> bool:
    """Whether the text ends in a comma, a semicolon or a dash."""
    return bool(_PAUSE.search(text))


def ends_in_hyphen(text: str) -> bool:
    """Whether a hyphen or maqaf is attached to the last word. A speck may follow it."""
    return bool(_HYPHEN.search(text))


def opens_note(text: str) -> bool:
    """Whether the text begins with a number, an asterisk or a letter with a bracket."""
    return bool(_NOTE_MARK.match(text))


def is_numeral(text: str, *, hebrew: bool = True) -> bool:
    """Whether the text is one number, maybe between dashes or brackets.

    Args:
        hebrew: Count Hebrew letters in a numeral's order, though many short words are so too.
    """
    enclosed = _ENCLOSED.fullmatch(strip_marks(text))
    core = enclosed[1] if enclosed else ""
    letters = re.sub("[\"']", "", core).translate(_AS_MEDIALS)
    return bool(
        _OTHER_NUMERAL.fullmatch(core)
        or (hebrew and letters and _HEBREW_NUMERAL.fullmatch(letters))
    )


def letters_of(text: str) -> str:
    """The letters alone, by which two readings of the same words are compared."""
    return "".join(filter(str.isalpha, text))
