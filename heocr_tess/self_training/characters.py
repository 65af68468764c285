"""The classes of characters that self-training must not unlearn."""

import re

from truth_order import ACCENTS, LETTERS, NIQQUD

CLASSES = {
    name: re.compile(f"[{characters}]")
    for name, characters in {
        "letters": LETTERS,
        "vowels and dots": NIQQUD,
        "accents": ACCENTS,
        "digits": "0-9",
        "Latin letters": "A-Za-z",
        "brackets": r"()\[\]",
        "punctuation marks": ".,:;!?\u05c3\u00b7",
    }.items()
}


def classes_in(text: str) -> frozenset[str]:
    """Return the names of the classes that the text has a character of."""
    return frozenset(name for name, pattern in CLASSES.items() if pattern.search(text))
