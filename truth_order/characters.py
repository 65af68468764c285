"""Hebrew's character classes, and the normalisation of labels (see docs/truth-order.md)."""

import re
import unicodedata
from typing import Literal

import regex

LETTERS = "".join(map(chr, range(0x05D0, 0x05EB)))
FINALS = dict(zip("כמנפצ", "ךםןףץ", strict=True))
SHEVA, HATAF_SEGOL, HATAF_PATAH, HATAF_QAMATS, HIRIQ, TSERE, SEGOL, PATAH, QAMATS, HOLAM = map(
    chr, range(0x05B0, 0x05BA)
)
QUBUTS, DAGESH, METEG, RAFE, SHIN_DOT, SIN_DOT = "\u05bb\u05bc\u05bd\u05bf\u05c1\u05c2"
GRAPHEME_JOINER = "\u034f"
VOWELS = "".join(map(chr, range(0x05B0, 0x05BA))) + QUBUTS
NIQQUD = VOWELS + DAGESH + RAFE + SHIN_DOT + SIN_DOT
ACCENTS = "".join(map(chr, range(0x0591, 0x05AF)))
# The masora circle, the extraordinary dots, and two vowels that `normalise` respells.
_RARE_MARKS = "\u05af\u05c4\u05c5\u05ba\u05c7"
MARKS = NIQQUD + METEG + ACCENTS + _RARE_MARKS + GRAPHEME_JOINER
MAQAF, PASEQ, SOF_PASUQ, RAISED_DOT = "\u05be\u05c0\u05c3\u00b7"
DASHES = "-–" + MAQAF
FRACTIONS = "½¼¾⅓⅔"
# Letters that worn type, OCR and typists take for one another.
LOOK_ALIKES = ["בכ", "כנג", "דרךז", "החת", "ויזן", "ור", "ןך", "םס", "טמס", "עצ", "פכ", "ףךק", "םב"]

Marks = Literal["all", "vowels", "none"]

_SPELLINGS = {
    '"': "\u201c\u201d\u201e\u201f\u05f4\u2033«»",
    "'": "\u2018\u2019\u201a\u201b\u05f3\u2032`´",
    "-": "\u2010\u2011",
    "–": "\u2012\u2014\u2015\u2212",
    "...": "…",
    RAISED_DOT: "\u2219\u22c5\u2027\u2e31",
    "\u05b8": "\u05c7",  # Most type has one qamats and one holam.
    "\u05b9": "\u05ba",
    "וו": "\u05f0",
    "וי": "\u05f1",
    "יי": "\u05f2",
}
_RESPELLED = {old: new for new, olds in _SPELLINGS.items() for old in olds}
_VARIANT = re.compile(f"[{''.join(_RESPELLED)}]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufb4f]")
_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}\p{Cf}\p{Cc}\p{Cs}--\s]", regex.V1
)
_MARK = re.compile(f"[{MARKS}]")
_CANTILLATION = re.compile(f"[{ACCENTS}{METEG}\u05af]")
# Jerusalem's lamed has two vowels. Unicode sorts the second first, unless a joiner parts them.
_TWO_VOWELS = re.compile(f"([{SHEVA}{HIRIQ}])([{PATAH}{QAMATS}][{MARKS}]*)")
_LETTER = re.compile(f"[{LETTERS}]")
# Marks for each letter. Plain prose has under 0.05, and pointed text about 0.6 or more.
_POINTED_ABOVE = 0.2
_ACCENTED_ABOVE = 0.04  # Accents for each letter. A Bible has about 0.2.
FOLDED_SIGNS = {MAQAF: "-", "–": "-", RAISED_DOT: ".", SOF_PASUQ: ":"}
_FOLDED = str.maketrans(FOLDED_SIGNS)


def normalise(text: str) -> str:
    """Return the text in NFC, on one line, with one spelling for each printed sign.

    Quotes, dashes and ligatures are unified, and invisible characters removed. Normalising twice
    changes nothing.
    """
    text = _INVISIBLE.sub("", text)
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    text = _VARIANT.sub(lambda variant: _RESPELLED[variant[0]], unicodedata.normalize("NFD", text))
    text = _TWO_VOWELS.sub(f"\\2{GRAPHEME_JOINER}\\1", unicodedata.normalize("NFC", text))
    return " ".join(text.split())


def strip_marks(text: str) -> str:
    """Return the text without its niqqud and cantillation."""
    return _MARK.sub("", text)


def with_marks(text: str, marks: Marks) -> str:
    """Return the text with only some of its marks.

    `marks` is "all", "vowels" to remove cantillation and meteg, or "none".
    """
    if marks == "all":
        return text
    return _CANTILLATION.sub("", text) if marks == "vowels" else strip_marks(text)


def is_accented(text: str) -> bool:
    """Return whether the text has cantillation throughout, as a Bible does."""
    return sum(map(text.count, ACCENTS)) > _ACCENTED_ABOVE * len(_LETTER.findall(text))


def is_pointed(text: str) -> bool:
    """Return whether the text is pointed, rather than plain with a stray mark or two."""
    return len(_MARK.findall(text)) > _POINTED_ABOVE * len(_LETTER.findall(text))


def fold(text: str) -> str:
    """Normalise, and also unify what only a printer's taste decides, for comparing texts.

    All dashes become hyphens, the raised dot a full stop and sof pasuq a colon. A space before
    punctuation is removed.
    """
    return re.sub(r" (?=[.,:;!?])", "", normalise(text).translate(_FOLDED))
