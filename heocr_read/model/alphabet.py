"""A model's characters: the unicharset, and the recoder that gives each its output codes."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from heocr_read.model.binary import Reader, pack

_SPECIAL_ENTRIES = 3  # Space, and two that no label uses.
# ICU's numbers for Unicode's direction classes.
_DIRECTIONS = ["L", "R", "EN", "ES", "ET", "AN", "CS", "B", "S", "WS", "ON"]
_DIRECTION_NUMBERS = {name: str(n) for n, name in enumerate(_DIRECTIONS)} | {
    "AL": "13",
    "NSM": "17",
}
_FIRST_FILLER = 0x10900  # Phoenician: right to left, and in no Hebrew book.


@dataclass(frozen=True)
class Entry:
    """A row of the unicharset, with the output codes that the recoder gives it."""

    row: str
    codes: tuple[int, ...]
    self_normalised: int = 1

    @property
    def text(self) -> str:
        first = self.row.split(" ")[0]
        return " " if first == "NULL" else first

    @property
    def direction(self) -> int:
        """1 for right to left, -1 for left to right, as Tesseract counts them."""
        fields = self.row.split("\t")[0].split(" ")
        return {"0": -1, "1": 1, "5": 1, "13": 1}.get(fields[5] if len(fields) > 5 else "0", 0)


@dataclass(frozen=True)
class Alphabet:
    """A model's characters and their output codes. `blank` is the code of the CTC blank."""

    entries: tuple[Entry, ...]
    blank: int

    @classmethod
    def parse(cls, unicharset: bytes, recoder: bytes, blank: int) -> "Alphabet":
        """Reads the two components of a model. Raises ValueError if they do not agree."""
        size, *rows = unicharset.decode().split("\n")
        reader = Reader(recoder)
        if not _SPECIAL_ENTRIES <= int(size) <= min(reader.count(), len(rows)):
            raise ValueError("its unicharset and recoder disagree")
        entries = []
        for row in rows[: int(size)]:
            (self_normalised,) = reader.numbers("b")
            codes = tuple(reader.array("<i4", reader.count()).tolist())
            entries.append(Entry(row, codes, self_normalised))
        return cls(tuple(entries), blank)

    def unicharset(self) -> bytes:
        """The unicharset component, as Tesseract stores it."""
        return "\n".join([str(len(self.entries)), *(e.row for e in self.entries), ""]).encode()

    def recoder(self) -> bytes:
        """The recoder component, as Tesseract stores it."""
        return pack("I", len(self.entries)) + b"".join(
            pack(f"bI{len(e.codes)}i", e.self_normalised, len(e.codes), *e.codes)
            for e in self.entries
        )

    @cached_property
    def size(self) -> int:
        """How many outputs the network has."""
        return 1 + max(self.blank, *(code for entry in self.entries for code in entry.codes))

    @cached_property
    def codes(self) -> dict[str, tuple[int, ...]]:
        """The output codes of each character that a label may hold."""
        usable = (self.entries[0], *self.entries[_SPECIAL_ENTRIES:])
        return {entry.text: entry.codes for entry in usable}

    @cached_property
    def _texts(self) -> dict[tuple[int, ...], str]:
        # Where entries share codes, as curly and straight quotes can, the plainest is meant.
        return {codes: text for text, codes in sorted(self.codes.items(), reverse=True)}

    def characters(self) -> str:
        """The characters that the model can write, without the right-to-left fillers."""
        return "".join(sorted(text for text in self.codes if ord(text[0]) < _FIRST_FILLER))

    def missing(self, text: Iterable[str]) -> list[str]:
        """The characters of the text that the model cannot write, sorted."""
        return sorted(set(text) - self.codes.keys())

    def encode(self, label: str) -> list[int]:
        """The output codes of a label. Raises KeyError for a missing character."""
        return [code for character in label for code in self.codes[character]]

    def decode(self, codes: Iterable[int]) -> str:
        """The text of a sequence of codes from which blanks and repeats have been removed."""
        return "".join(self.decode_each(codes))

    def decode_each(self, codes: Iterable[int]) -> Iterator[str]:
        """Yields for each code the text that it completes, or nothing midway through a sequence."""
        pending: tuple[int, ...] = ()
        for code in codes:
            pending += (code,)
            known = self._texts.get(pending) or self._texts.get((code,), "")
            pending = () if known else pending
            yield known

    def extended(self, characters: Iterable[str]) -> "Alphabet":
        """The alphabet with those of the characters that it lacks.

        Entries are only appended, because the word lists refer to them by number.
        """
        added = self.missing(characters)
        if not added:
            return self
        alphabet = self._appended(added)
        # Tesseract reads the left column first unless most entries are right to left.
        fillers = (chr(n) for n in count(_FIRST_FILLER) if _direction(chr(n)) == "1")
        while sum(entry.direction for entry in alphabet.entries) <= 0:
            alphabet = alphabet._appended(alphabet.missing(next(fillers)))
        return alphabet

    def without_characters(self) -> "Alphabet":
        """An alphabet of only the space and the blank, to build a new one from."""
        specials = zip(self.entries, [(0,), (1,), (2,)], strict=False)
        return Alphabet(tuple(Entry(entry.row, codes) for entry, codes in specials), blank=2)

    def _appended(self, characters: Sequence[str]) -> "Alphabet":
        new = (
            Entry(_row(character, len(self.entries) + offset), (self.size + offset,))
            for offset, character in enumerate(characters)
        )
        return Alphabet((*self.entries, *new), self.blank)


def _direction(character: str) -> str:
    return _DIRECTION_NUMBERS.get(unicodedata.bidirectional(character), "10")


def _row(character: str, number: int) -> str:
    """A unicharset row: character, properties, metrics, script, case, direction and mirror."""
    punctuation = unicodedata.category(character).startswith("P")
    flags = (character.isalpha(), character.islower(), character.isupper(), character.isdigit())
    properties = sum(trait << bit for bit, trait in enumerate((*flags, punctuation)))
    first_word = unicodedata.name(character, "").partition(" ")[0].title()
    script = first_word if first_word in {"Hebrew", "Latin", "Greek", "Cyrillic"} else "Common"
    return (
        f"{character} {properties:x} 0,255,0,255,0,0,0,0,0,0 {script} "
        f"{number} {_direction(character)} {number} {character}"
    )
