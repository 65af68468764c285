"""Why a line is not kept whole: a name to count and filter by, and a sentence for a person."""

import unicodedata
from enum import StrEnum
from typing import NamedTuple

from truth_order import MARKS


class Reason(StrEnum):
    UNTRANSCRIBED = "no transcription"
    UNPLACED = "not in the text"
    RUNNING_HEAD = "running head"
    POINTED = "pointed"
    LATIN = "Latin letters"
    LOW_SCORE = "low score"
    LOW_SIMILARITY = "low similarity"
    TOO_TALL = "too tall"
    NO_LETTERS = "no letters"
    UNCERTAIN_ENDS = "uncertain ends"
    WORDS = "other words"
    FOOTNOTE = "footnote mark"
    SPELLING = "other spelling"
    LETTER = "other letter"
    PUNCTUATION = "other punctuation"
    SPACING = "other spacing"
    MARKS = "other niqqud"
    UNREAD = "unread ink"
    UNCHECKED = "cannot be checked"
    REJECTED = "rejected by a person"
    REPLACED = "replaced by a correction"
    WITHDRAWN = "correction withdrawn"


SENTENCES: dict[str, str] = {
    Reason.UNTRANSCRIBED: "The line has only the model's reading, which nobody has confirmed.",
    Reason.UNPLACED: "The transcription lacks the line, as it may a heading, a number or a note.",
    Reason.RUNNING_HEAD: "The same words of the transcription fit three or more lines.",
    Reason.POINTED: "The line has vowels, and the settings ask for lines without them.",
    Reason.LATIN: "The line has Latin letters, and the settings ask for lines without them.",
    Reason.LOW_SCORE: "Too few of the letters that were read match the transcription.",
    Reason.LOW_SIMILARITY: "Too little of what was read matches the transcription.",
    Reason.TOO_TALL: "The line is taller than the settings allow.",
    Reason.NO_LETTERS: "The line has only digits or signs.",
    Reason.UNCERTAIN_ENDS: "One end may have a word more or less than the transcription.",
    Reason.WORDS: "The print and the transcription have different words.",
    Reason.FOOTNOTE: "The print has a number or an asterisk that the transcription lacks.",
    Reason.SPELLING: "The print and the transcription differ in a vav or a yod.",
    Reason.LETTER: "The print and the transcription differ in a letter that looks like another.",
    Reason.PUNCTUATION: "The print and the transcription differ in punctuation.",
    Reason.SPACING: "The print and the transcription part the words differently.",
    Reason.MARKS: "The print and the transcription differ in a vowel, a dot or an accent.",
    Reason.UNREAD: "The line has ink that could not be read, and that may be a word.",
    Reason.UNCHECKED: "This model cannot tell whether the transcription or its reading is right.",
    Reason.REJECTED: "A person rejected the line.",
    Reason.REPLACED: "A person corrected the same print, cut with other ends.",
    Reason.WITHDRAWN: "A person took back a correction. Aligning again may give the line a label.",
}


class Fault(NamedTuple):
    reason: Reason
    explanation: str

    @classmethod
    def of(cls, reason: Reason, detail: str = "") -> "Fault":
        return cls(reason, f"{SENTENCES[reason]} {detail}".strip())


def quoted(text: str) -> str:
    """Hebrew for an English sentence. The isolate keeps the two directions apart."""
    return f"“\u2068{text}\u2069”"


def name_of(character: str) -> str:
    """A mark by its name, since it cannot be shown without a letter. Any other in quotes."""
    if character not in MARKS:
        return quoted(character)
    name = unicodedata.name(character).lower().removesuffix(" or mapiq")
    return name.removeprefix("hebrew ").removeprefix("point ").removeprefix("accent ")
