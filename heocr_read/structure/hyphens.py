"""Whether a hyphen at a line's end breaks a word, or is the maqaf of a compound."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from heocr_read.document import HYPHENS, Line, LineEnd
from heocr_read.recognition import language_model
from heocr_read.recognition.language_model import LanguageModel
from heocr_read.structure import signs
from truth_order import FINALS, LETTERS, is_accented, strip_marks

_WORD = re.compile(r"[^\W\d_]+(?:[\"'][^\W\d_]+)*")
_COMPOUND = re.compile(rf"({_WORD.pattern})([{HYPHENS}])(?=({_WORD.pattern}))")
_HEBREW = re.compile(f"[{LETTERS}\"']+")
# Log-odds for a maqaf. `make bench BENCH=structure` checks them.
_PRIOR = 1.0
_SEEN_WHOLE, _SEEN_AS_COMPOUND = -4, 4  # The same letters stand elsewhere on the pages nearby.
_FINAL_LETTER = 8
_LATIN = -2  # The language model has no Latin, and there most hyphens at line ends break words.


class Hyphens:
    """Decides by the language model, and by the spelling and the signs of the pages nearby."""

    def __init__(self, lines: Iterable[Line], language: LanguageModel) -> None:
        texts = [line.text for line in lines]
        plain = strip_marks("\n".join(texts))
        compounds = _COMPOUND.findall(plain)
        self._language, self._is_accented = language, is_accented(" ".join(texts))
        self._words = Counter(_WORD.findall(plain))
        self._compounds = {(first, second) for first, _, second in compounds}
        self._maqafs = Counter(sign for _, sign, _ in compounds)
        self._maqaf_share = (len(compounds) + 1) / (self._words.total() + 50)
        ends = [text for text in plain.splitlines() if signs.ends_in_hyphen(text)]
        # A final letter ends a word, so the other hyphens are mostly those of broken words.
        self._breaks = Counter(text[-1] for text in ends if text[-2] not in FINALS.values())
        self._break_share = (self._breaks.total() + 0.2) / (len(texts) + 10)

    def line_end(self, line: str, following: str) -> LineEnd:
        """How the last word of one full line meets the first word of the next."""
        if not signs.ends_in_hyphen(line):
            return LineEnd.SPACE
        if not following[0].isalnum() and following[0] not in "\"'":
            return LineEnd.SPACE
        before, after = strip_marks(line[:-1]), strip_marks(following)
        first, second = _WORD.findall(before)[-1:], _WORD.match(after.lstrip("\"'"))
        # Numbers are not broken, and neither are the words of the Bible.
        if self._is_accented or not (first and second) or before[-1].isdigit():
            return LineEnd.MAQAF
        odds = self._maqaf_odds(before, after, first[0], second[0]) + self._sign_odds(line[-1])
        return LineEnd.MAQAF if odds > 0 else LineEnd.HYPHEN

    def _maqaf_odds(self, before: str, after: str, first: str, second: str) -> float:
        odds: float = _SEEN_WHOLE * (first + second in self._words)
        odds += _SEEN_AS_COMPOUND * ((first, second) in self._compounds)
        if not _HEBREW.fullmatch(first + second):
            changes_script = bool(_HEBREW.fullmatch(first)) != bool(_HEBREW.fullmatch(second))
            return math.inf if changes_script or second[0].isupper() else odds + _LATIN
        odds += _PRIOR + math.log(self._maqaf_share / self._break_share)
        odds += _FINAL_LETTER * (first[-1] in FINALS.values())
        apart, whole = (self._log_probability(before[-20:] + gap + after[:20]) for gap in (" ", ""))
        return odds + apart - whole

    def _sign_odds(self, sign: str) -> float:
        """Some books break words with a hyphen, and keep the maqaf for compounds."""
        in_compounds, in_breaks = (
            (counts[sign] + 1) / (counts.total() + 2) for counts in (self._maqafs, self._breaks)
        )
        return math.log(in_compounds / in_breaks)

    def _log_probability(self, text: str) -> float:
        sequence = language_model.symbols(f" {text} ")[::-1]  # The model reads from the left.
        grams = language_model.grams_of(sequence[language_model.visible(sequence)])
        return float(np.sum(self._language.log_probabilities(grams)))
