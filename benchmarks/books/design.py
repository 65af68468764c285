"""One book's typography, drawn at random. Lengths are in letter heights."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from heocr_tess.typesetting.book import BookDesign
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.style import Style
from heocr_tess.typesetting.wear import Wear
from truth_order import MAQAF

Genre = Literal["modern", "rabbinic", "yiddish"]


@dataclass(frozen=True)
class Design:
    style: Style
    wear: Wear
    genre: Genre
    columns: int
    measure: float  # The width of a column.
    gutter: float
    rows: int
    pitch: float
    spread: bool  # Each scan shows two pages.
    justified: bool
    indent: float
    paragraph_space: float  # In lines.
    centred_ends: bool  # A paragraph's last line is centred, and its second is set in.
    hyphen: str  # What breaks a word.
    maqaf: str  # What joins a compound.
    hyphenation: float  # The share of the words that could be broken which are.
    heading_size: float
    centred_headings: bool
    note_size: float  # 0 for a book with no footnotes.
    note_rule: bool
    running_heads: bool
    numbers: Literal["top", "bottom", "centre"]
    hebrew_numbers: bool
    catchwords: bool
    verse_share: float  # Of the passages.
    table_share: float

    @classmethod
    def random(cls, seed: int, font_set: FontSet) -> "Design":
        rng, book = Random(f"design {seed}"), BookDesign.random(seed, font_set)
        between, happens = rng.uniform, lambda share: rng.random() < share
        genres: list[Genre] = ["modern", "rabbinic", "yiddish"]
        (genre,) = rng.choices(genres, (7, 2, 1))
        rabbinic, columns = genre == "rabbinic", 1 + happens(0.3)
        indent = 0 if rabbinic or happens(0.15) else between(1.2, 3.5)
        hyphen, maqaf = rng.choice([("-", "-"), (MAQAF, MAQAF), (MAQAF, MAQAF), ("-", MAQAF)])
        justified = rabbinic or happens(0.88)
        spaced = happens(0.12 if indent or rabbinic else 0.75 if justified else 1)
        return cls(
            style=replace(book.style, space=between(0.35, 0.6), spaced_share=0),
            wear=replace(book.wear, dpi=min(book.wear.dpi, 350), enlarged=1),
            genre=genre,
            columns=columns,
            measure=between(30, 48) if columns == 1 else between(22, 30),
            gutter=between(1.8, 4),
            rows=rng.randint(22, 32),
            pitch=between(1.65, 2.3),
            spread=columns == 1 and happens(0.25),
            justified=justified,
            indent=indent,
            paragraph_space=between(0.4, 1) * spaced,
            centred_ends=rabbinic,
            hyphen=hyphen,
            maqaf=maqaf,
            hyphenation=0 if rabbinic else between(0.3, 1),
            heading_size=rng.choice((1, between(1.15, 1.5), between(1.3, 2))),
            centred_headings=happens(0.8),
            note_size=between(0.7, 0.85) * (not rabbinic and happens(0.5)),
            note_rule=happens(0.6),
            running_heads=happens(0.75),
            numbers=rng.choice(("top", "top", "bottom", "centre")),
            hebrew_numbers=happens(0.7 if rabbinic else 0.15),
            catchwords=happens(0.8 if rabbinic else 0.08),
            verse_share=rng.choice((0, 0.06, 0.06, 0.4)) * (genre == "modern"),
            table_share=rng.choice((0, 0.05)) * (not rabbinic),
        )
