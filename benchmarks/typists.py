"""Transcriptions with known errors, and the truth about the labels that are made from them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from random import Random

from rapidfuzz import fuzz, process

from alignment.lines.records import LineRecord
from alignment.lines.summary import letters
from truth_order import DAGESH, LETTERS, LOOK_ALIKES, MARKS, PATAH, QAMATS, fold

Error = Callable[[str, Random], str]  # From a word to what is typed for it.


def _letter_in(word: str, rng: Random) -> tuple[str, str, str]:
    """What comes before one of the word's letters, the letter, and what follows its marks."""
    at = rng.choice([at for at, character in enumerate(word) if character in LETTERS])
    return word[:at], word[at], word[at + 1 :].lstrip(MARKS)


def fuller_spelling(word: str, rng: Random) -> str:
    before, _, _ = _letter_in(word, rng)
    return before + rng.choice("וי") + word[len(before) :]


def shorter_spelling(word: str, rng: Random) -> str:
    return re.sub(f"(?<=.)[וי][{MARKS}]*(?=[א-ת])", "", word, count=1)


def lost_letter(word: str, rng: Random) -> str:
    before, _, after = _letter_in(word, rng)
    return before + after


def look_alike(word: str, rng: Random) -> str:
    before, letter, after = _letter_in(word, rng)
    alike = "".join(group for group in LOOK_ALIKES if letter in group).replace(letter, "")
    return before + rng.choice(alike or LETTERS) + after


def other_words(word: str, rng: Random) -> str:
    return rng.choice(("", f"{word} של", f"{word},"))


def any_error(word: str, rng: Random) -> str:
    kinds = other_words, fuller_spelling, lost_letter, look_alike
    return rng.choices(kinds, (1, 4, 2, 3))[0](word, rng)


def replacing(printed: str, typed: str) -> Error:
    return lambda word, rng: word.replace(printed, typed, 1)


# Each kind with the share of the words that it is tried on, and whether it needs a pointed book.
KINDS: dict[str, tuple[Error, float, bool]] = {
    "a mixture": (any_error, 0.1, False),
    "fuller spelling": (fuller_spelling, 0.1, False),
    "shorter spelling": (shorter_spelling, 0.3, False),
    "look-alike letters": (look_alike, 0.05, False),
    "kaf for bet": (replacing("ב", "כ"), 0.3, False),
    "stop for comma": (replacing(",", "."), 0.5, False),
    "lost stops": (replacing(".", ""), 0.7, False),
    "split words": (replacing("ר", "ר "), 0.1, False),
    "lost dagesh": (replacing(DAGESH, ""), 0.1, True),
    "patah for qamats": (replacing(QAMATS, PATAH), 0.1, True),
}


def mistyped(text: str, error: Error, share: float, rng: Random) -> str:
    """The text with the error tried on this share of its words."""
    return " ".join(
        error(word, rng) if rng.random() < share and re.search("[א-ת]", word) else word
        for word in text.split()
    )


def confused(lines: Sequence[str], printed: str, typed: str, rng: Random) -> str:
    """The lines as one text, with one character typed for another once in up to half of them."""
    having = [number for number, line in enumerate(lines) if printed in line]
    chosen, result = rng.sample(having, min(len(having), len(lines) // 2)), list(lines)
    for number in chosen:
        line = lines[number]
        at = rng.choice([at for at, character in enumerate(line) if character == printed])
        result[number] = line[:at] + typed + line[at + 1 :]
    return "\n".join(result)


def words(text: str) -> str:
    """The text as it is compared: folded, and with one space round each word and dash."""
    return f" {' '.join(fold(text).replace('-', ' - ').split())} "


def wrong_labels(records: Sequence[LineRecord], printed: Iterable[str]) -> list[LineRecord]:
    """The kept lines and stretches whose labels are not words of their printed lines."""
    lines = list(map(words, printed))
    whole, readings = set(lines), {record.id: words(record.ocr) for record in records}

    def is_right(record: LineRecord) -> bool:
        if not record.stretch_of:
            # The line finder may part a line at a wide gap, so a run of its words is right too.
            return words(record.text) in whole or is_part(record.text, record.id)
        return is_part(record.text, record.stretch_of)

    def is_part(text: str, line: str) -> bool:
        nearest = process.extract(readings[line], lines, scorer=fuzz.partial_ratio, limit=5)
        return any(words(text) in match for match, _, _ in nearest)

    return [record for record in records if record.kept and not is_right(record)]


def tally(records: Sequence[LineRecord], printed: Sequence[str], text: str) -> Counter[str]:
    """Counts the labels, the wrong ones, and what became of the lines that the text has right."""
    typed, lines = words(text), [line for line in records if not line.stretch_of]
    right = Counter(
        words(line)
        for line in printed
        if letters(line) > 1 and words(line).removesuffix(" - ").strip() in typed
    )
    kept = Counter(words(line.text) for line in lines if line.kept)
    return Counter(
        {
            "labels": sum(record.kept for record in records),
            "wrong": len(wrong_labels(records, printed)),
            "right lines": right.total(),
            "right lines found": (right & Counter(words(line.text) for line in lines)).total(),
            "right lines kept": (right & kept).total(),
        }
    )
