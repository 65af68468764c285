"""One printer's habits, drawn at random. Lengths are shares of a letter's height."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from heocr_tess.typesetting.faces import Face, Shelf


@dataclass(frozen=True)
class Points:
    """How niqqud is cut and placed."""

    radius: float
    diamond: bool
    bar: float
    drop: float
    unsteady: float


@dataclass(frozen=True)
class Style:
    face: Face
    stand_in: Face  # Lends the letters in `borrowed`, as a mixed case of type would.
    borrowed: str
    latin: Face
    latin_size: float
    own_signs: bool  # Digits and punctuation come from the Hebrew face, where it has them.
    tracking: float
    space: float
    space_before_stop: float
    emphasis: float  # The extra tracking of a letter-spaced word.
    emphasised: float  # The share of words that are letter-spaced.
    low_quotes: bool
    curly_quotes: int
    maqaf: str
    dash: float
    uprights: float  # Pixels added to upright strokes.
    bars: float  # Pixels added to level strokes.
    unsteady: float
    points: Points

    @classmethod
    def random(cls, shelf: Shelf, chance: Random, *, modern: bool = False) -> "Style":
        between, happens = chance.uniform, lambda share: chance.random() < share
        faces = shelf.modern if modern else shelf.book
        face = _pick(faces, chance)
        recut = not modern and happens(0.75)
        return cls(
            face=face,
            stand_in=_pick(faces, chance),
            borrowed="".join(chance.sample("אבגהזטךכלמםנעףפץצקשת", 5)) if happens(0.2) else "",
            latin=_pick(shelf.latin, chance),
            latin_size=chance.choice((0.9, 1.05, 1.05, 1.2)),
            own_signs=happens(0.6),
            tracking=chance.triangular(-0.08, 0.12, 0),
            space=between(0.28, 0.7) if happens(0.7) else between(0.6, 1.4),
            space_before_stop=between(0.1, 0.55) if happens(0.15 if modern else 0.6) else 0,
            emphasis=between(0.2, 0.6),
            emphasised=chance.choices((0, 0.25, 1), (86, 11, 3))[0],
            low_quotes=happens(0.2 if modern else 0.7),
            curly_quotes=chance.randrange(3),
            maqaf=chance.choices(("own", "bar", "double"), (5, 4, 0 if modern else 1))[0],
            dash=between(0.85, 1.9),
            uprights=between(-0.4, 0.2) * face.stem if recut else 0,
            bars=between(-0.8, 2.6) if recut else 0,
            unsteady=0 if modern else between(0, 0.025),
            points=Points(
                radius=between(0.055, 0.1),
                diamond=happens(0.3),
                bar=between(0.17, 0.29),
                drop=between(0.09, 0.3),
                unsteady=between(0.01, 0.07),
            ),
        )


def _pick(faces: Sequence[Face], chance: Random) -> Face:
    return chance.choices(faces, [face.weight for face in faces])[0]
