"""Removing marks from words, and inventing those that a text lacks."""

from collections.abc import Callable
from random import Random

import regex

from heocr_tess.typesetting.random_text import MEDIALS
from truth_order import (
    ACCENTS,
    DAGESH,
    HIRIQ,
    HOLAM,
    LETTERS,
    METEG,
    PATAH,
    QAMATS,
    RAFE,
    SHIN_DOT,
    SIN_DOT,
    VOWELS,
    normalise,
    strip_marks,
    with_marks,
)

_ON_FIRST_LETTER = "\u059a\u059d\u05a0\u05ad"
_ON_LAST_LETTER = "\u0592\u0599\u05a9\u05ae"
# Those of the poetic books, which a prose Bible seldom or never has.
_POETIC = (
    "\u0591\u0596\u0597\u0597\u0598\u059d\u05a3\u05a4\u05a5\u05aa\u05ab\u05ac\u05ad\u05ad\u05ae"
)
_CLUSTER = regex.compile(r".\p{M}*")


def pointing_function(yiddish: bool, marks: str, rng: Random) -> Callable[[str], str]:
    """Return the function that gives each word of one line the `marks` asked for."""
    if marks == "plain":
        return strip_marks
    if yiddish and marks == "partial":
        standard = rng.random() < 0.4
        return lambda word: _yiddish(word, standard, rng)
    if marks == "accented":
        invented = rng.choice((0, 0, 0.15, 0.7))
        return lambda word: _accented(_pointed(word, rng), invented, rng)
    if marks == "partial":
        return lambda word: _partly_pointed(word, rng)
    return lambda word: _pointed(regex.sub(f"[{ACCENTS}]", "", word), rng)


def _pointed(word: str, rng: Random) -> str:
    """Keep a word's own marks, or invent some if it has none."""
    if word != strip_marks(word):
        return word
    return normalise("".join(letter + _any_marks(letter, rng) for letter in word))


def _partly_pointed(word: str, rng: Random) -> str:
    """Point as prose does: most words plain, and a few with some of their marks."""
    bare = strip_marks(word)
    if rng.random() < 0.75:
        return bare
    word = _pointed(with_marks(word, "vowels"), rng)
    if rng.random() < 0.25:
        return word
    kept = (c for c in word if c in bare or rng.random() < (0.6 if c in DAGESH + HOLAM else 0.2))
    return normalise("".join(kept))


def _any_marks(letter: str, rng: Random) -> str:
    if letter not in MEDIALS or rng.random() < 0.15:
        return ""
    marks = rng.choices(VOWELS, (5, 1, 2, 1, 4, 3, 3, 4, 4, 3, 2))[0]
    marks += DAGESH * (letter not in "אחער" and rng.random() < 0.25)
    marks += METEG * (rng.random() < 0.04) + RAFE * (rng.random() < 0.02)
    return marks + rng.choice(SHIN_DOT + SIN_DOT) * (letter == "ש")


def _accented(word: str, invented: float, rng: Random) -> str:
    """Keep a word's accents, or draw some: always if it has none, else at the rate `invented`."""
    if with_marks(word, "vowels") != word and rng.random() >= invented:
        return word
    clusters = _CLUSTER.findall(with_marks(word, "vowels"))
    letters = [place for place, cluster in enumerate(clusters) if cluster[0] in LETTERS]
    pool = _POETIC if rng.random() < 0.7 else ACCENTS
    accents = {rng.choice(pool) for _ in range(rng.choice((1, 1, 2)))} if letters else set()
    for accent in sorted(accents):
        ends = (
            letters[:1]
            if accent in _ON_FIRST_LETTER
            else letters[-1:] * (accent in _ON_LAST_LETTER)
        )
        place = rng.choice(ends or [n for n in letters if len(clusters[n]) > 1] or letters)
        clusters[place] += accent
    return normalise("".join(clusters))


def _yiddish(word: str, standard: bool, rng: Random) -> str:
    """Point a word in the standard spelling, or the older one, which marks mostly alef and pe."""
    if word == strip_marks(word):
        word = regex.sub(
            "א(?![וי])", lambda _: "א" + rng.choice((PATAH, QAMATS, QAMATS, PATAH, "")), word
        )
        word = regex.sub("פ", lambda _: "פ" + rng.choice((DAGESH, RAFE, "")), word)
    if standard:
        word = regex.sub(r"יי(?!\p{M})", lambda _: "יי" + PATAH * (rng.random() < 0.5), word)
        word = regex.sub(r"(?<=[וע]|יי)י(?!\p{M}|י)", "י" + HIRIQ * (rng.random() < 0.3), word)
        word = regex.sub(r"ב(?!\p{M})", "ב" + RAFE * (rng.random() < 0.08), word)
        return normalise(regex.sub(r"(?<=וו)ו(?!\p{M})", "ו" + DAGESH, word))
    word = regex.sub(r"(?<=[בגטכלפקש]\p{M}*)(?=[ןל]\b)", "ע" * (rng.random() < 0.8), word)
    return normalise(word if rng.random() < 0.15 else word.replace(RAFE, "").replace(HIRIQ, ""))
