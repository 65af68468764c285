"""What to typeset: stretches of real text, salted with what such text has too little of."""

import string
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from random import Random

import regex

from heocr_base import tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_read.model.word_lists import sample_words
from heocr_tess.typesetting import niqqud
from heocr_tess.typesetting.compose import CHARACTERS
from truth_order import LETTERS, MAQAF, is_pointed, normalise, strip_marks

SPECIMEN = Path(__file__).with_name("specimen.txt")
_FINALS = dict(zip("כמנפצ", "ךםןףץ", strict=True))
_MEDIALS = [letter for letter in LETTERS if letter not in _FINALS.values()]
_UNPRINTABLE = regex.compile(
    rf"[^{regex.escape(CHARACTERS)}]|(?<![{LETTERS}]\p{{M}}*)\p{{M}}|[<>&_]"
)
_JOINING_HYPHEN = regex.compile(rf"(?<=[{LETTERS}]\p{{M}}*)-(?=[{LETTERS}])")
_ENGLISH_WORD = regex.compile("[A-Za-z][a-z]{2,11}")
_SHORT_LATIN = "the of and in de der und la von for to p. pp. Vol. ed. Dr. No. S. A. J. H. W. M."


class Copy:
    """Words in their running order, the plain apart from the pointed."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.plain: list[str] = []
        self.pointed: list[str] = []
        known: dict[str, str] = {}  # One object for each distinct word keeps the lists small.
        for paragraph in (line for text in texts for line in text.splitlines()):
            words = regex.sub(r" (?=[.,:;!?)\]])|(?<=[(\[]) ", "", normalise(paragraph)).split()
            pool = self.pointed if is_pointed(paragraph) else self.plain
            pool += (known.setdefault(w, w) for w in words if not _UNPRINTABLE.search(w))
        if not regex.search(f"[{LETTERS}]", "".join(known)):
            raise InputError("The text has no Hebrew words to typeset. Give a Hebrew text.")

    def words(self, chance: Random, pointing: str, salt: str) -> Iterator[str]:
        """Without end. `pointing`: plain, partial or pointed. `salt`: none, digits or latin."""
        from_pointed = chance.random() < {"plain": 0.15, "partial": 1, "pointed": 0.9}[pointing]
        pool = (from_pointed and self.pointed) or self.plain or self.pointed
        position, maqaf = chance.randrange(len(pool)), chance.random() < 0.7
        nonsense = chance.choice((0, 0, 0.05, 0.3))  # So that shapes count for more than spelling.
        until_salt = chance.randrange(3)
        while True:
            if salt != "none" and until_salt == 0:
                yield from (_latin if salt == "latin" else _number)(chance).split()
                until_salt = chance.randint(2, 8)
            word = pool[position % len(pool)]
            position, until_salt = position + 1, until_salt - 1
            if chance.random() < nonsense:
                word = _letters(chance)
            word = _punctuated(_pointed(word, pointing, chance), chance, salt)
            yield _JOINING_HYPHEN.sub(MAQAF, word) if maqaf else word


def _pointed(word: str, pointing: str, chance: Random) -> str:
    bare = strip_marks(word)
    if pointing == "plain" or (pointing == "partial" and chance.random() < 0.75):
        return bare
    if word == bare:
        word = "".join(letter + _any_marks(letter, chance) for letter in bare)
    if pointing == "partial" and chance.random() < 0.75:
        helpful = niqqud.DAGESH + niqqud.HOLAM
        kept = (c for c in word if c in bare or chance.random() < (0.6 if c in helpful else 0.2))
        word = "".join(kept)
    return normalise(word)


def _any_marks(letter: str, chance: Random) -> str:
    if letter not in _MEDIALS or chance.random() < 0.15:
        return ""
    marks = chance.choices(niqqud.VOWELS, (5, 1, 2, 1, 4, 3, 3, 4, 4, 3, 2))[0]
    marks += niqqud.DAGESH * (letter not in "אחער" and chance.random() < 0.25)
    marks += niqqud.METEG * (chance.random() < 0.04) + niqqud.RAFE * (chance.random() < 0.02)
    return marks + chance.choice(niqqud.SHIN_DOT + niqqud.SIN_DOT) * (letter == "ש")


def _letters(chance: Random) -> str:
    *start, last = chance.choices(_MEDIALS, k=chance.randint(2, 7))
    word = "".join(start)
    form = chance.random()
    if form < 0.25:
        return f'{word[:3]}"{_FINALS.get(last, last)}'
    return f"{word[:3]}'" if form < 0.35 else word + _FINALS.get(last, last)


def _punctuated(word: str, chance: Random, salt: str) -> str:
    if not strip_marks(word).isalpha() or chance.random() > (0.3 if salt == "digits" else 0.08):
        return word
    forms = ['"{}', '{}"', '"{}"', '{}",', '{}".', '"{}",', '{}?"', 'ב"{}"', "({})", "({}", "{})"]
    forms += ["[{}]", "{}...", "{}!", "{}?", "{};", "{}:", "{}!...", "{}*)", "{}*", "'{}'", "{},–"]
    forms += ["{}–" + strip_marks(_letters(chance)), "{}).", "{}?!", "{}'"]
    forms += ["{}" + f"{chance.randint(1, 30)}{end}" for end in ("", ")") * 3 * (salt == "digits")]
    return chance.choice(forms).format(word)


def _number(chance: Random) -> str:
    def up_to(most: int) -> int:
        return chance.randint(0, most)

    year, small = chance.randint(1500, 2040), up_to(10 ** chance.randint(1, 3))
    number = chance.choice(
        [
            *(
                year,
                year,
                small,
                small,
                small,
                up_to(99999),
                f"{year}{chance.choice('-–')}{year + 9}",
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
            ),
            chance.choice(
                (f"${small}", f"{small} ₪", f"§ {small}", f"#{small}", "*", "+", "=", "/")
            ),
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
    return chance.choice(forms).format(number)


def _latin(chance: Random) -> str:
    def word() -> str:
        if chance.random() < 0.15:
            return chance.choice(_SHORT_LATIN.split())
        found = chance.choice(_english())
        if chance.random() < 0.12:
            found = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 8)))
        if chance.random() < 0.06:
            plain, accented = chance.choice(("aä", "oö", "uü", "eé"))
            return found.replace(plain, accented, 1)
        return chance.choices((found, found.title(), found.upper()), (9, 9, 2))[0]

    def name() -> str:
        return chance.choice(_english())

    phrase = " ".join(word() for _ in range(chance.choice((1, 1, 1, 2, 2, 3, 4))))
    rarer = [
        f"{phrase}, {chance.randint(1700, 2030)}",
        f"{phrase} {''.join(chance.choices('IIVXXLC', k=chance.randint(1, 4)))}, {word()}",
        chance.choice(("www.{}.com", "http://{}.org", "https://www.{}.org")).format(name()),
        f"{name()}.co.il/{name()}{chance.choice('_-=#')}{chance.randint(1, 999)}",
        f"{name()}@{name()}.ac.il",
        f"{word()}{chance.choice((' & ', '-', '/', chr(39)))}{word()}",
    ]
    forms = ["{}"] * 8 + ["({})", "({})", '"{}"', "{},", "{}.", "ה-{}", "[{}]", "({}),"]
    return chance.choice(forms).format(chance.choice(rarer) if chance.random() < 0.25 else phrase)


@cache
def _english() -> list[str]:
    """From the dictionary of the English model that every Tesseract comes with."""
    words = sample_words(Model.load(tesseract.find_model("eng")), 30_000)
    return sorted(set(map(str.lower, filter(_ENGLISH_WORD.fullmatch, words))))
