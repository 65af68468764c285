"""A random printing style: faces, spacing and marks. Lengths are shares of a letter's height."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from heocr_tess.typesetting.faces import Face, Typefaces

Script = Literal["book", "rashi", "vaybertaytsh", "modern"]


@dataclass(frozen=True)
class PointStyle:
    """The shape and position of vowel points and accents."""

    radius: float  # Of a dot.
    diamond: bool  # Dots are diamonds, not circles.
    bar: float  # Half the length of a patah.
    drop: float  # The gap between the baseline and the vowels.
    jitter: float  # The standard deviation of a mark's position.
    accents: Face | None  # Lends the shapes of the accents.
    accent_size: float
    accent_weight: float  # Pixels added to their strokes.


@dataclass(frozen=True)
class Style:
    """Everything about a line's type that is fixed before any wear."""

    face: Face
    substitute_face: Face  # The face of `substituted_letters`, as in a mixed case of type.
    substituted_letters: str
    latin: Face
    latin_size: float
    own_signs: bool  # Digits and punctuation come from the Hebrew face, where it has them.
    tracking: float  # Added between letters.
    space: float
    space_before_stop: float
    letter_spacing: float  # The extra tracking of a letter-spaced word.
    spaced_share: float  # The share of words that are letter-spaced.
    low_quotes: bool
    curly_quotes: int  # 0 for straight quotes, 1 for curly ones, 2 for geresh and gershayim.
    maqaf: str  # The face's own, a bar or a double stroke.
    dash: float  # The length of a dash.
    vertical_weight: float  # Pixels added to upright strokes.
    horizontal_weight: float  # Pixels added to level strokes.
    jitter: float  # The standard deviation of a letter's height above the baseline.
    points: PointStyle
    second_face: Face  # For lemmas and note letters: square type among Rashi, and the like.
    second_size: float
    second_face_share: float  # The share of words in the second face.
    numeral_size: float  # The size of verse and note numbers.
    variant_seed: int  # Picks a variant of each letter's shape; 0 is the face as drawn.
    uneven_spaces: float  # The spread of the logarithm of a space's width.
    wide_letters: float  # The share of letters that are cast wide, among those that can be.
    ligatures: float  # The share of alef-lamed pairs that are joined.
    wide_gaps: float  # The share of spaces that are as wide as a table's.
    stop_size: float
    stop_rise: float  # Of a raised dot.
    quote_size: float
    quote_kern: float
    dash_weight: int  # Pixels.
    lamed_ascender: (
        float  # The share of its ascender that is left; tight leading calls for a bent one.
    )
    faded_share: float  # The share of letters of which a part prints faintly.

    @classmethod
    def random(
        cls, faces: Typefaces, rng: Random, script: Script = "book", *, hand_set: bool = False
    ) -> "Style":
        """Draw a style. `hand_set` asks for the habits of old rabbinic books and Bibles."""
        between, happens = rng.uniform, lambda share: rng.random() < share
        modern = script == "modern"
        face, latin = _pick(getattr(faces, script), rng), _pick(faces.latin, rng)
        distorted = not modern and happens(0.75)
        tight = hand_set and happens(0.45)
        usual_space = between(0.28, 0.7) if happens(0.7) else between(0.6, 1.4)
        second_is_rashi = script == "book" and hand_set and happens(0.4)
        return cls(
            face=face,
            substitute_face=_pick(getattr(faces, script), rng),
            substituted_letters="".join(rng.sample("אבגדהזטךכלמםנסעףפץצקשת", 6))
            if happens(0.25)
            else "",
            latin=latin,
            latin_size=rng.choice((0.9, 1.05, 1.05, 1.2)),
            own_signs=happens(0.6),
            tracking=rng.triangular(-0.15 if hand_set else -0.08, 0.12, -0.03 * hand_set),
            space=between(0.16, 0.4) if tight else usual_space,
            space_before_stop=between(0.1, 0.55 + 0.4 * hand_set)
            * happens(0.15 if modern else 0.6 + 0.2 * hand_set),
            letter_spacing=between(0.2, 0.6),
            spaced_share=0 if hand_set else rng.choices((0, 0.25, 1), (86, 11, 3))[0],
            low_quotes=happens(0.2 if modern else 0.7),
            curly_quotes=rng.randrange(3),
            maqaf=rng.choices(("own", "bar", "double"), (5, 4, 0 if modern else 1))[0],
            dash=between(0.85, 1.9),
            vertical_weight=between(-0.35, 0.25) * face.stem if distorted else 0,
            horizontal_weight=between(-0.8, 2.6) if distorted else 0,
            jitter=between(0, 0.04 if hand_set else 0.025) * (not modern or happens(0.3)),
            points=PointStyle(
                radius=between(0.05, 0.11),
                diamond=happens(0.3),
                bar=between(0.14, 0.29),
                drop=between(0.04, 0.3),
                jitter=between(0.01, 0.07),
                accents=rng.choice(faces.accented) if faces.accented else None,
                accent_size=between(0.85, 1.3),
                accent_weight=between(0, 1.6),
            ),
            second_face=_pick(faces.rashi if second_is_rashi else faces.book, rng),
            second_size=between(0.7, 0.95) if second_is_rashi else between(0.95, 1.35),
            second_face_share=rng.choice((0, 0.1, 0.25)) if hand_set else 0.15 * happens(0.06),
            numeral_size=between(0.52, 0.8),
            variant_seed=rng.randrange(1, 1 << 30) if distorted else 0,
            uneven_spaces=between(0.05, 0.5) if hand_set else 0.07,
            wide_letters=between(0.05, 0.5) * (script == "book" and happens(0.05 + 0.3 * hand_set)),
            ligatures=0.7 * (hand_set and happens(0.25)),
            wide_gaps=0.2 * happens(0.07),
            stop_size=between(0.9, 1.6) if hand_set else 1,
            stop_rise=between(0.35, 0.85),
            quote_size=between(0.75, 1.3) if distorted else 1,
            quote_kern=between(0, 0.14) if hand_set else 0,
            dash_weight=rng.randint(2, 4),
            lamed_ascender=between(0.25, 0.7)
            if distorted and happens(0.15 + 0.2 * hand_set)
            else 1,
            faded_share=between(0, 0.25) * (distorted and happens(0.1 + 0.4 * hand_set)),
        )

    def with_tucked_points(self, rng: Random) -> "Style":
        """Return the style with small vowels close under the letters, as Yiddish type has them."""
        drop, bar, radius = (
            rng.uniform(-0.17, 0.05),
            rng.uniform(0.1, 0.2),
            rng.uniform(0.045, 0.075),
        )
        points = replace(self.points, drop=drop, bar=bar, radius=radius, jitter=0.015)
        return replace(self, points=points)


def _pick(faces: Sequence[Face], rng: Random) -> Face:
    return rng.choices(faces, [face.weight for face in faces])[0]
