"""A line's words as a PDF stores them: from left to right, with help for viewers' bidi rules.

A viewer has to rebuild reading order from that, and none runs the Unicode algorithm in full.
"""

from itertools import accumulate
from typing import NamedTuple

import regex

from heocr_read.document import Line
from heocr_read.formats.pdf.font import LRM, RLM
from truth_order import MARKS, reading_positions, runs

# These are never shown. Each starts a new string, and the second also a phrase.
BREAK, PHRASE = "\0", "\1"

_HEBREW = f"[א-ת{MARKS}]"
_HEBREW_PHRASE = regex.compile(rf"{_HEBREW}(?:[^\p{{Latin}}]*{_HEBREW})?")
_UNPRINTABLE = regex.compile(r"[\s\p{Cc}\p{Cs}]")
_LATIN_OR_DIGIT = regex.compile(r"[^\P{L}א-ת]|\p{N}")
_HEBREW_RUN, _LATIN_RUN = regex.compile("[א-ת]+"), regex.compile(r"\p{Latin}+")


class VisualWord(NamedTuple):
    text: str
    # It goes on with a phrase that PDFium would turn round, and which began at the last `PHRASE`.
    continues_phrase: bool


def visual_words(line: Line, *, page_right_to_left: bool) -> list[VisualWord]:
    """The line's words from the left, each spelt from the left.

    Poppler goes by the direction of the page, and moves the spaces and punctuation round a phrase
    of the other direction to one side of it. A direction mark at each end keeps them in place.
    PDFium goes by the direction of the line, and reverses the words of such a phrase.
    """
    logical = " ".join(_UNPRINTABLE.sub("", word.text) or "\ufffd" for word in line.words)
    positions = reading_positions(logical, right_to_left=line.right_to_left)
    text = "".join(logical[position] for position in positions)
    characters = list(text)

    mark = RLM if page_right_to_left else LRM
    for start, end in _opposite_phrases(text, page_right_to_left):
        # PDFium passes over a mark that has a string to itself. Within a word it needs the mark
        # too, or it takes a stop for a part of the number.
        opens_word, ends_word = text[start - 1 : start] in " ", text[end : end + 1] in " "
        characters[start] = (alone(mark) if opens_word else mark) + characters[start]
        characters[end - 1] += alone(mark) if ends_word else mark

    # This is how PDFium chooses a line's direction.
    right_to_left = len(_HEBREW_RUN.findall(text)) >= max(1, len(_LATIN_RUN.findall(text)))
    inner_spaces = set()
    for start, end in _opposite_phrases(text, right_to_left):
        if spaces := [place for place in range(start, end) if text[place] == " "]:
            characters[start] = characters[start].replace(text[start], PHRASE + text[start])
            inner_spaces.update(spaces)

    preceding_spaces = [-1, *(place for place, each in enumerate(text) if each == " ")]
    words = zip("".join(characters).split(" "), preceding_spaces, strict=True)
    return [VisualWord(word, space in inner_spaces) for word, space in words]


def alone(control: str) -> str:
    """The character as a string of its own."""
    return BREAK + control + BREAK


def _opposite_phrases(text: str, right_to_left: bool) -> list[tuple[int, int]]:
    """The start and end of each phrase that runs against this direction."""
    if not right_to_left:
        return [phrase.span() for phrase in _HEBREW_PHRASE.finditer(text)]
    if not _LATIN_OR_DIGIT.search(text):
        return []
    pieces = runs(text)
    ends = accumulate(len(piece) for piece, _ in pieces)
    return [(end - len(piece), end) for (piece, ltr), end in zip(pieces, ends, strict=True) if ltr]
