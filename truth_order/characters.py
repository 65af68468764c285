"""Which characters a label holds. docs/truth-order.md states the policy."""

import re
import unicodedata

import regex

LETTERS = "".join(map(chr, range(0x05D0, 0x05EB)))
MARKS = "".join(map(chr, [*range(0x0591, 0x05BE), 0x05BF, 0x05C1, 0x05C2, 0x05C4, 0x05C5, 0x05C7]))
MAQAF = "\u05be"

_SPELLINGS = {
    '"': "\u201c\u201d\u201e\u201f\u05f4\u2033«»",
    "'": "\u2018\u2019\u201a\u201b\u05f3\u2032`´",
    "-": "\u2010\u2011",
    "–": "\u2012\u2014\u2015\u2212",
    "...": "…",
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
_LETTER = re.compile(f"[{LETTERS}]")


def normalise(text: str) -> str:
    """One spelling for each printed sign, on one line, in NFC."""
    text = _INVISIBLE.sub("", text)
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    text = _VARIANT.sub(lambda variant: _RESPELLED[variant[0]], unicodedata.normalize("NFD", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def strip_marks(text: str) -> str:
    """Without niqqud and cantillation."""
    return _MARK.sub("", text)


def is_pointed(text: str) -> bool:
    """Plain prose has under 0.05 marks a letter, and pointed text about 0.6 or more."""
    return len(_MARK.findall(text)) > 0.2 * len(_LETTER.findall(text))


def fold(text: str) -> str:
    """Normalised, less what is a printer's taste: which dash, and a space before punctuation."""
    return re.sub(r" (?=[.,:;!?])", "", re.sub(f"[{MAQAF}–]", "-", normalise(text)))
