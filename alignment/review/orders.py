"""The orders in which lines are offered: those that would teach most first, or at random."""

from collections.abc import Mapping, Sequence

from alignment.lines.records import LineRecord
from alignment.review.readings import Reading
from heocr_base import files


def by_teaching_value(lines: Sequence[LineRecord], readings: Mapping[str, Reading]) -> list[str]:
    """Returns the ids of the lines, with first those that a model would learn most from.

    This is uncertainty sampling; `make bench BENCH=review` compares it with chance. Lines that
    have a label from the transcription already teach, and come last.
    """

    def rank(line: LineRecord) -> tuple[bool, float]:
        return line.kept, -_teaching_value(readings[line.id]) if line.id in readings else 0

    return [line.id for line in sorted(lines, key=rank)]


def _teaching_value(reading: Reading) -> float:
    """The number of words that are likely to be wrong, up to twice as many as are right.

    A line with hardly a sure word is more often dirt, an ornament or a bad cut than hard print.
    """
    wrong = sum(reading.doubts)
    return min(wrong, 2 * (len(reading.doubts) - wrong))


def at_random(lines: Sequence[LineRecord], seed: str) -> list[str]:
    """Returns the ids of the whole lines in a random order. Adding pages does not reshuffle it."""
    whole = (line.id for line in lines if not line.stretch_of)
    return sorted(whole, key=lambda name: files.fingerprint(seed, name))
