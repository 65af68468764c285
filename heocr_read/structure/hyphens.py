"""Whether a hyphen at a line's end breaks a word, or is the maqaf of a compound."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from heocr_read.document import HYPHENS, Line, LineEnd
from heocr_read.recognition import language_model
from heocr_read.recognition.language_model import LanguageModel
from heocr_read.structure import signs
from truth_order import FINALS, LETTERS, LOOK_ALIKES, is_accented, strip_marks

_WORD = r"[^\W\d_]+(?:[\"'][^\W\d_]+)*"
_COMPOUND = re.compile(rf"({_WORD})([{HYPHENS}])(?=({_WORD}))")
_LAST_WORD = re.compile(rf"({_WORD})( -|\S{{0,2}})$")  # With the signs that follow it, if any.
_HEBREW = re.compile(f"[{LETTERS}\"']+")
_MISREADINGS = {
    letter: sorted(
        {other for group in LOOK_ALIKES if letter in group for other in group} - {letter}
    )
    for letter in LETTERS
}
_MISREAD = math.log(0.01)  # The chance that a letter by the break stands for a given look-alike.
# The chance that a hyphen is read as a given sign, or as none. It is set low, since two words
# that are wrongly joined are harder to notice than one that is left in halves.
_MISREAD_HYPHEN = math.log(0.0001)
_CONTEXT = 12  # Characters on each side, of which the language model sees five beyond any change.
# The log-odds for a maqaf, chosen on the tuning books' line ends and on the compounds inside their
# lines. The language model is too sure of itself on words that it has not seen.
_PRIOR, _LANGUAGE_WEIGHT = -0.5, 0.6
_SEEN_WHOLE, _SEEN_AS_COMPOUND = -6, 6  # The same letters stand elsewhere on the pages nearby.
_FINAL_LETTER = 1.5  # Beyond what the language model gives, which allows for a misread one.
_LATIN = -2  # The language model has no Latin, and there most hyphens at line ends break words.


class Hyphens:
    """Decides by the language model, and by the spelling and the signs of the pages nearby."""

    def __init__(self, lines: Iterable[Line], language: LanguageModel) -> None:
        texts = [line.text for line in lines]
        plain = strip_marks("\n".join(texts))
        compounds = _COMPOUND.findall(plain)
        self._language, self._is_accented = language, is_accented(" ".join(texts))
        self._words = Counter(re.findall(_WORD, plain))
        self._signs = Counter(
            re.findall(r"[^\W\d_]( -|[^\w\s]{0,2}|\d{1,2}) ", plain)
        )  # After words inside a line.
        self._compounds = {(first, second) for first, _, second in compounds}
        self._maqafs = Counter(sign for _, sign, _ in compounds)
        self._maqaf_share = (len(compounds) + 1) / (self._words.total() + 50)
        ends = [text for text in plain.splitlines() if signs.ends_in_hyphen(text)]
        # A final letter ends a word, so the other hyphens are mostly those of broken words.
        self._breaks = Counter(text[-1] for text in ends if text[-2:-1] not in FINALS.values())
        self._break_share = (self._breaks.total() + 0.2) / (len(texts) + 10)

    def line_end(self, line: str, following: str) -> LineEnd:
        """How the last word of a line meets the first word of its paragraph's next."""
        line, following = strip_marks(line), strip_marks(following)
        last, first = _LAST_WORD.search(line), re.match(rf"\W{{0,2}}({_WORD})", following)
        has_hyphen = signs.ends_in_hyphen(line)
        # Numbers are not broken, and neither are the words of the Bible.
        if self._is_accented or not (last and first):
            return LineEnd.MAQAF if has_hyphen else LineEnd.SPACE
        halves, texts = (last[1], first[1]), (line[: last.end(1)], following)
        if has_hyphen:
            odds = self._maqaf_odds(halves, texts) + self._sign_odds(last[2][:1])
            return LineEnd.MAQAF if odds > 0 else LineEnd.HYPHEN
        is_lost = first.start(1) == 0 and self._is_hyphen_misread(last[2], halves, texts)
        return LineEnd.HYPHEN if is_lost else LineEnd.SPACE

    def _maqaf_odds(self, halves: tuple[str, str], texts: tuple[str, str]) -> float:
        seen: float = _SEEN_WHOLE * ("".join(halves) in self._words)
        seen += _SEEN_AS_COMPOUND * (halves in self._compounds)
        are_hebrew = [bool(_HEBREW.fullmatch(half)) for half in halves]
        if not all(are_hebrew):
            return math.inf if any(are_hebrew) or halves[1][0].isupper() else seen + _LATIN
        habit = math.log(self._maqaf_share / self._break_share)
        seen += _FINAL_LETTER * (halves[0][-1] in FINALS.values())
        return _PRIOR + seen + habit + _LANGUAGE_WEIGHT * self._odds_apart(*texts)

    def _sign_odds(self, sign: str) -> float:
        """Some books break words with a hyphen, and keep the maqaf for compounds."""
        in_compounds, in_breaks = (
            (counts[sign] + 1) / (counts.total() + 2) for counts in (self._maqafs, self._breaks)
        )
        return math.log(in_compounds / in_breaks)

    def _is_hyphen_misread(
        self, sign: str, halves: tuple[str, str], texts: tuple[str, str]
    ) -> bool:
        """Whether a word is broken here, though `sign`, or nothing, was read for its hyphen."""
        if self._break_share < 0.03 or sign == "'" or not _HEBREW.fullmatch("".join(halves)):
            return False
        if sign in ("", ",", ".") and halves[0][-1] not in FINALS:
            return (
                False  # These are so common that only a letter which ends no word outweighs them.
            )
        as_read = math.log((self._signs[sign] + 0.3) / (self._signs.total() + 1))
        odds = math.log(self._break_share) + _MISREAD_HYPHEN - as_read - _PRIOR
        return odds > _LANGUAGE_WEIGHT * self._odds_apart(*texts)

    def _odds_apart(self, before: str, after: str) -> float:
        """The log-odds that a word ends between the two texts, allowing for one misread letter."""
        readings = list(_readings(before[-_CONTEXT:], after[:_CONTEXT]))
        priors = np.array([0] + [_MISREAD] * (len(readings) - 1))
        apart, whole = (
            np.logaddexp.reduce(priors + self._log_probabilities(list(map(gap.join, readings))))
            for gap in (" ", "")
        )
        return float(apart - whole)

    def _log_probabilities(self, texts: list[str]) -> np.ndarray:
        """Of texts that differ only in which letters they have."""
        rows = language_model.symbols("".join(f" {text} " for text in texts)).reshape(
            len(texts), -1
        )
        rows = rows[:, ::-1]  # The model reads from the left.
        rows = rows[:, language_model.visible(rows[0])]
        grams = np.concatenate(list(map(language_model.grams_of, rows)))
        return self._language.log_probabilities(grams).reshape(rows.shape).sum(axis=1)


def _readings(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The two texts as read, and then with a look-alike for one of the letters near the break."""
    yield before, after
    text, cut = before + after, len(before)
    for place in range(max(0, cut - 3), min(cut + 3, len(text))):
        for other in _MISREADINGS.get(text[place], ()):
            changed = text[:place] + other + text[place + 1 :]
            yield changed[:cut], changed[cut:]
