"""The text to typeset: runs of real words by genre, with the marks and insertions asked for."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from random import Random
from typing import Literal, get_args

import regex

from heocr_base.errors import InputError
from heocr_tess.typesetting import pointing, random_text
from heocr_tess.typesetting.compose import CHARACTERS
from heocr_tess.typesetting.glyph_choice import LATIN
from truth_order import (
    LETTERS,
    MAQAF,
    RAISED_DOT,
    SOF_PASUQ,
    is_accented,
    is_pointed,
    normalise,
    strip_marks,
)

Genre = Literal["modern", "rabbinic", "biblical", "yiddish"]

SPECIMEN = Path(__file__).with_name("specimen.txt")
# Latin words in a Hebrew text are mostly a word processor's residue. `random_text` adds others.
_PRINTABLE = regex.escape("".join(sorted(set(CHARACTERS) - set(LATIN + "<>&_@#"))))
_UNPRINTABLE = regex.compile(rf"[^{_PRINTABLE}]|(?<![{LETTERS}]\p{{M}}*)\p{{M}}")
_SPACE_BY_SIGN = regex.compile(r" (?=[.,:;!?)\]])|(?<=[(\[]) ")
# Emphasis typed as spaces, and quotes parted from their word, would teach false spaces.
_TYPED_APART = regex.compile(r'(?<!\S)(?:(?:[א-ת]\s){3,}|"\s)')
_JOINING_HYPHEN = regex.compile(rf"(?<=[{LETTERS}]\p{{M}}*)-(?=[{LETTERS}])")
_POETIC_ACCENT = regex.compile("[\u059d\u05ab\u05ad]")
_YIDDISH_WORDS = {"און", "איז", "דער", "האט", "זיך", "ניט", "נישט", "מיט", "וואס", "ער"}
_GENRE_SAMPLE = 30_000  # The characters at a work's start by which its genre is judged.
# For each kind of pointing, the share of lines whose words are taken from pointed text.
_POINTED_SOURCE_SHARE = {"plain": 0.1, "partial": 1, "pointed": 0.9, "accented": 1}


def genre_of(work: str) -> Genre:
    """Classify a work by its accents, its commonest words and its punctuation."""
    sample = normalise(work[:_GENRE_SAMPLE])
    words = strip_marks(sample).split()
    if is_accented(sample):
        return "biblical"
    # Those ten words are over a tenth of any Yiddish text, and all but absent from Hebrew.
    if sum(word in _YIDDISH_WORDS for word in words) > 0.03 * len(words):
        return "yiddish"
    abbreviations = len(regex.findall(r"[א-ת]\"[א-ת]|[א-ת]' ", sample))
    return "rabbinic" if sample.count(":") + abbreviations > sample.count(",") else "modern"


class Corpus:
    """The words of some texts in running order, pooled by genre and by whether they are pointed.

    Words that cannot be typeset are left out. Raises InputError if no Hebrew word remains.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self.pools: dict[tuple[Genre, bool], list[str]] = {
            (genre, pointed): [] for genre in get_args(Genre) for pointed in (False, True)
        }
        known: dict[str, str] = {}  # One object for each distinct word keeps the lists small.
        for text in texts:
            genre = genre_of(text)
            for paragraph in text.splitlines():
                words = _SPACE_BY_SIGN.sub("", _TYPED_APART.sub(" ", paragraph)).split()
                for word in set(words).difference(known):
                    spelt = normalise(word)
                    known[word] = "" if _UNPRINTABLE.search(spelt) else spelt
                pool = self.pools[genre, is_pointed(paragraph[:200])]
                pool += filter(None, map(known.__getitem__, words))
        if not regex.search(f"[{LETTERS}]", "".join(known.values())):
            raise InputError("The text has no Hebrew words to typeset. Give a Hebrew text.")

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.pools.values())

    def words(self, rng: Random, genre: Genre, marks: str, insertions: str) -> Iterator[str]:
        """Yield words without end, from a random place in the genre's text.

        Args:
            rng: The source of all random choices.
            genre: The pool to read. If it is empty, another stands in.
            marks: plain, partial, pointed or accented. Marks that the text lacks are invented.
            insertions: What to mix in: none, digits or latin; or english, for an English line.
        """
        pool = self._pool(genre, rng.random() < _POINTED_SOURCE_SHARE[marks] and genre != "yiddish")
        position, maqaf = rng.randrange(len(pool)), rng.random() < 0.7
        # The poetic books have accents of their own, and are a small part of the Bible.
        for _ in range(200 * (marks == "accented" and rng.random() < 0.4)):
            if not _POETIC_ACCENT.search(pool[(position + 2) % len(pool)]):
                position = rng.randrange(len(pool))
        nonsense = rng.choice((0, 0, 0.05, 0.3))  # So that shapes count for more than spelling.
        raised_stops = genre == "rabbinic" and rng.random() < 0.5
        point = pointing.pointing_function(genre == "yiddish", marks, rng)
        english, until_insertion = random_text.english_words(rng), rng.randrange(3)
        if insertions == "digits" and rng.random() < 0.35:
            yield random_text.list_number(rng)
        while True:
            if insertions == "english" and rng.random() < 0.96:
                yield next(english)
                continue
            if insertions in ("digits", "latin") and until_insertion == 0:
                insert = random_text.latin_phrase if insertions == "latin" else random_text.number
                yield from insert(rng).split()
                until_insertion = rng.randint(2, 8)
            word = pool[position % len(pool)]
            position, until_insertion = position + 1, until_insertion - 1
            word = point(random_text.nonsense_word(rng) if rng.random() < nonsense else word)
            if marks == "accented":
                yield from _as_verse(word, rng)
                continue
            word = random_text.punctuated(word.replace(SOF_PASUQ, ":"), rng, insertions)
            if genre == "rabbinic":
                yield from _as_commentary(word, rng, raised_stops)
            else:
                yield _JOINING_HYPHEN.sub(MAQAF, word) if maqaf else word

    def _pool(self, genre: Genre, pointed: bool) -> list[str]:
        """Return the pool asked for or, if it is empty, the nearest one that is not."""
        nearest = sorted(self.pools, key=lambda key: (key[0] != genre, key[1] != pointed))
        return next(self.pools[key] for key in nearest if self.pools[key])


def _as_verse(word: str, rng: Random) -> Iterator[str]:
    """Yield a word of a Bible, and after a verse's end usually the next verse's number."""
    word = _JOINING_HYPHEN.sub(MAQAF, word).rstrip(".,:;!?") or word
    if strip_marks(word).isalpha() and rng.random() < 0.04:
        word += SOF_PASUQ
    yield word
    if word.endswith(SOF_PASUQ) and rng.random() < 0.75:
        yield random_text.hebrew_numeral(rng) if rng.random() < 0.85 else str(rng.randint(1, 60))


def _as_commentary(word: str, rng: Random, raised_stops: bool) -> Iterator[str]:
    """Yield a word of a commentary, with the stops and note letters that typed texts omit."""
    if word.isalpha() and rng.random() < 0.07:
        word += rng.choice("..:'")
    yield word[:-1] + RAISED_DOT if raised_stops and regex.search(r"[^.]\.$", word) else word
    if rng.random() < (0.3 if word.endswith(":") else 0.025):
        yield rng.choice(("{}", "{}", "({})", "({})", "{})", "[{}]")).format(
            random_text.hebrew_numeral(rng)
        )
