"""Generating what running text has too little of: numbers, signs, Latin words and nonsense."""

import string
from collections.abc import Iterator
from functools import cache
from random import Random

import regex

from heocr_base import tesseract
from heocr_read.model import Model
from heocr_read.model.word_lists import sample_words
from truth_order import FINALS, FRACTIONS, LETTERS, MAQAF, strip_marks

MEDIALS = [letter for letter in LETTERS if letter not in FINALS.values()]
_ENGLISH_WORD = regex.compile("[A-Za-z][a-z]{2,11}")
_SHORT_LATIN = "the of and in de der und la von for to p. pp. Vol. ed. Dr. No. S. A. J. H. W. M."
_SHORT_ENGLISH = (
    "the the the of of and a a in to is it that was for on as with by at I be he will all"
)


def hebrew_numeral(rng: Random) -> str:
    """Return a verse or section number, in letters."""
    hundreds = rng.choice("קר") * (rng.random() < 0.08)
    return hundreds + rng.choice(("", "", "י", "י", "כ", "כ", *"למנסעפצ")) + rng.choice("אבגדהוזחט")


def list_number(rng: Random) -> str:
    """Return the number that opens a list item or a footnote."""
    figure = rng.choice((1, 1, rng.randint(1, 9), rng.randint(1, 30), hebrew_numeral(rng)))
    return rng.choice(("{}.", "{}.", "{})", "({})", "{}")).format(figure)


def lone_sign(rng: Random) -> str:
    """Return what stands on a line of its own: a page or chapter number, or asterisks."""
    page, letters = rng.randint(1, rng.choice((9, 99, 400))), hebrew_numeral(rng)
    roman = rng.choice(("", "X")) + rng.choice(("I", "I", "II", "III", "IV", "V", "VI", "IX"))
    forms = [page, page, page, f"– {page} –", f"[{letters}]", letters, f"{letters}.", roman]
    return str(rng.choice([*forms, "*", "* * *", list_number(rng)]))


def english_words(rng: Random) -> Iterator[str]:
    """Yield random words that look like English prose, without end."""
    while True:
        word = rng.choice(_SHORT_ENGLISH.split() if rng.random() < 0.45 else _english())
        if rng.random() < 0.1:
            yield from latin_phrase(rng).replace("ה-", "").split()
        yield (word.title() if rng.random() < 0.15 else word) + rng.choice([""] * 14 + [*",,..;"])


def nonsense_word(rng: Random) -> str:
    """Return random Hebrew letters, shaped as a word or an abbreviation."""
    *start, last = rng.choices(MEDIALS, k=rng.randint(2, 7))
    word = "".join(start)
    form = rng.random()
    if form < 0.25:
        return f'{word[:3]}"{FINALS.get(last, last)}'
    return f"{word[:3]}'" if form < 0.35 else word + FINALS.get(last, last)


def punctuated(word: str, rng: Random, insertions: str) -> str:
    """Now and then, add quotes, brackets, a stop or a footnote number to a word."""
    if not strip_marks(word).isalpha() or rng.random() > (0.3 if insertions == "digits" else 0.08):
        return word
    forms = ['"{}', '{}"', '"{}"', '{}",', '{}".', '"{}",', '{}?"', 'ב"{}"', "({})", "({}", "{})"]
    forms += ["[{}]", "{}...", "{}!", "{}?", "{};", "{}:", "{}!...", "{}*)", "{}*", "'{}'", "{},–"]
    forms += ["{}–" + strip_marks(nonsense_word(rng)), "{}).", "{}?!", "{}'"]
    forms += [
        "{}" + f"{rng.randint(1, rng.choice((9, 40)))}{end}"
        for end in ("", "", "", "", ")", ".", ",") * 4 * (insertions == "digits")
    ]
    return rng.choice(forms).format(word)


def number(rng: Random) -> str:
    """Return a year, range, date, price or other figure, often in brackets or with a prefix."""

    def up_to(most: int) -> int:
        return rng.randint(0, most)

    year, small = rng.randint(1500, 2040), up_to(10 ** rng.randint(1, 3))
    figure = rng.choice(
        [
            *(
                year,
                year,
                small,
                small,
                small,
                up_to(99999),
                f"{year}{rng.choice('-–')}{year + 9}",
            ),
            *(
                f"{small}-{up_to(999)}",
                f"{up_to(31)}.{up_to(12)}.{year}",
                f"{up_to(31)}/{up_to(12)}",
            ),
            *(
                f"{up_to(100)}%",
                f"{small}.{up_to(99)}",
                f"{up_to(9999999):,}",
                f"{small}:{up_to(59)}",
                f"{up_to(20) or ''}{rng.choice(FRACTIONS)}",
            ),
            rng.choice((f"${small}", f"{small} ₪", f"§ {small}", f"#{small}", "*", "+", "=", "/")),
        ]
    )
    forms = ["{}"] * 7 + [
        "({})",
        "({})",
        "[{}]",
        "{},",
        "{}.",
        "{})",
        "ב-{}",
        f"ה{MAQAF}{{}}",
        "<{}>",
    ]
    return rng.choice(forms).format(figure)


def latin_phrase(rng: Random) -> str:
    """Return a few Latin words, a citation or a web address."""

    def word() -> str:
        if rng.random() < 0.15:
            return rng.choice(_SHORT_LATIN.split())
        found = rng.choice(_english())
        if rng.random() < 0.12:
            found = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8)))
        if rng.random() < 0.06:
            plain, accented = rng.choice(("aä", "oö", "uü", "eé"))
            return found.replace(plain, accented, 1)
        return rng.choices((found, found.title(), found.upper()), (9, 9, 2))[0]

    def name() -> str:
        return rng.choice(_english())

    phrase = " ".join(word() for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 4))))
    rarer = [
        f"{phrase}, {rng.randint(1700, 2030)}",
        f"{phrase} {''.join(rng.choices('IIVXXLC', k=rng.randint(1, 4)))}, {word()}",
        rng.choice(("www.{}.com", "http://{}.org", "https://www.{}.org")).format(name()),
        f"{name()}.co.il/{name()}{rng.choice('_-=#')}{rng.randint(1, 999)}",
        f"{name()}@{name()}.ac.il",
        f"{word()}{rng.choice((' & ', '-', '/', chr(39)))}{word()}",
    ]
    forms = ["{}"] * 8 + ["({})", "({})", '"{}"', "{},", "{}.", "ה-{}", "[{}]", "({}),"]
    return rng.choice(forms).format(rng.choice(rarer) if rng.random() < 0.25 else phrase)


@cache
def _english() -> list[str]:
    """Return words from the dictionary of Tesseract's English model."""
    words = sample_words(Model.load(tesseract.find_model("eng")), 30_000)
    return sorted(set(map(str.lower, filter(_ENGLISH_WORD.fullmatch, words))))
