"""Setting one line of text in clean type."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np
import regex

from heocr_base.images import Pixels
from heocr_tess.typesetting import glyphs, niqqud
from heocr_tess.typesetting.faces import LETTER_HEIGHT, Face, Glyph
from heocr_tess.typesetting.glyph_choice import LATIN, glyph_for
from heocr_tess.typesetting.style import Style
from truth_order import (
    ACCENTS,
    FRACTIONS,
    LETTERS,
    MAQAF,
    PASEQ,
    PATAH,
    RAISED_DOT,
    SOF_PASUQ,
    is_accented,
    runs,
)

HEIGHT, BASELINE = 3 * LETTER_HEIGHT, 2 * LETTER_HEIGHT
MARGIN = LETTER_HEIGHT // 2
SIGNS = (
    "0123456789.,:;!?'\"()[]<>-–/*%+=&@#_$₪§" + MAQAF + SOF_PASUQ + PASEQ + RAISED_DOT + FRACTIONS
)
CHARACTERS = " " + LETTERS + niqqud.DRAWN + SIGNS + LATIN

_MIRRORED = dict(zip("()[]<>", ")(][><", strict=True))
_CLUSTER = regex.compile(r"(.)(\p{M}*)")
_FOOTNOTE_MARK = regex.compile(rf"(?<=[{LETTERS}]\p{{M}}*[.,\"]?)\d+\)?(?=[ .,]|$)")
_OPENING_QUOTE = regex.compile(r'(?<=^|[ (\[–])"(?=\p{L})|(?<=(^| )[ובלהמכש])"(?=(\p{L}\p{M}*){2})')
_VERSE_NUMBER = regex.compile(rf"[{LETTERS}]{{1,3}}|\d+")
_NOTE_LETTER = regex.compile(rf"[(\[]?[{LETTERS}]{{1,2}}[)\]]")
# The letters that are cast wide as well, to fill out a line, and their presentation forms.
_WIDE = dict(zip("אדהכלםרת", map(chr, range(0xFB21, 0xFB29)), strict=True))
_ALEF_LAMED = "\ufb4f"


@dataclass(frozen=True)
class _WordFont:
    """The face, size and baseline shift of a word that is not in the line's own font."""

    face: Face
    size: float
    lift: float = 0


@dataclass
class _PlacedGlyph:
    """A glyph with its marks, and the gaps in pixels on its left (before) and right (after)."""

    character: str
    marks: str
    glyph: Glyph | None
    before: float = 0
    after: float = 0

    @property
    def width(self) -> float:
        return self.before + (self.glyph.advance if self.glyph else 0) + self.after


def compose(text: str, style: Style, rng: Random, width: int | None = None) -> Pixels:
    """Return the line as ink on a canvas of HEIGHT rows, justified to `width` if that is given.

    `text` is in reading order, and must pass `can_set`.
    """
    row = _place_glyphs(text, style, rng)
    slack = width - sum(placed.width for placed in row) if width else 0
    spaces = [placed for placed in row if placed.character == " "]
    for space in spaces:
        space.after += max(slack / len(spaces), -0.3 * space.width)
    canvas = np.zeros((HEIGHT, int(sum(placed.width for placed in row)) + 2 * MARGIN), np.uint8)
    signs, pointed, x = [], [], float(MARGIN)
    for place, placed in enumerate(row):
        if glyph := placed.glyph:
            left = x + placed.before + glyph.left
            top = BASELINE - glyph.rise + round(rng.gauss(0, style.jitter * LETTER_HEIGHT))
            if (
                placed.character in LETTERS and len(glyph.ink) > 0.8 * LETTER_HEIGHT
            ) or placed.character == "י":
                is_faded = rng.random() < style.faded_share
                ink = glyphs.faded(glyph.ink, rng) if is_faded else glyph.ink
                glyphs.stamp(canvas, ink, round(left), top)
            else:
                signs.append((glyph.ink, round(left), top))
            if placed.marks == PATAH and _is_double_yod(row[place : place + 2]):
                left += glyph.advance / 2
            if placed.marks:
                pointed.append((placed.character, placed.marks, glyph, left))
        x += placed.width
    canvas = glyphs.thickened(canvas, style.vertical_weight, across=True)
    canvas = glyphs.thickened(canvas, style.horizontal_weight, across=False)
    for sign in signs:
        glyphs.stamp(canvas, *sign)
    renderer = niqqud.MarkRenderer(canvas, BASELINE, style.points, rng)
    for letter in pointed:
        renderer.point(*letter)
    return canvas


def can_set(word: str, style: Style) -> bool:
    """Return whether the style's faces have every character of the word."""
    accents = style.points.accents
    return all(
        (accents and accents.glyph(c)) if c in ACCENTS else c in niqqud.DRAWN or glyph_for(c, style)
        for c in word.replace(" ", "")
    )


def natural_width(word: str, style: Style) -> float:
    """Estimate the width in pixels of a word and its space, for breaking lines."""
    found = (glyph_for(character, style) for character in word if character not in niqqud.DRAWN)
    tracking = (
        style.tracking + style.spaced_share * style.letter_spacing + style.wide_letters / 8
    ) * LETTER_HEIGHT
    space = (style.space + 4 * style.wide_gaps) * LETTER_HEIGHT
    return sum(glyph.advance + tracking for glyph in found if glyph) + space


def _is_double_yod(pair: list[_PlacedGlyph]) -> bool:
    """Return whether these are two yods that share one patah, as in Yiddish."""
    return [placed.character for placed in pair] == ["י", "י"] and not pair[1].marks


def _place_glyphs(text: str, style: Style, rng: Random) -> list[_PlacedGlyph]:
    """Return the line's glyphs and spaces, from the left."""
    fonts = _word_fonts(text, style, rng)
    opening = {quote.start() for quote in _OPENING_QUOTE.finditer(text)}
    line: list[_PlacedGlyph] = []
    start, spaced = 0, rng.random() < style.spaced_share
    for run, ltr in runs(text):
        row: list[_PlacedGlyph] = []
        for cluster in _CLUSTER.finditer(run):
            character, marks, at = cluster[1], cluster[2], start + cluster.start()
            if character == " ":
                was_spaced, spaced = spaced, rng.random() < style.spaced_share
                row.append(_space(style, rng, was_spaced or spaced, text[at - 1 : at + 2]))
                continue
            shape = character if ltr else _MIRRORED.get(character, character)
            font = fonts.get(at)
            glyph = glyph_for(
                shape, style, font.face if font else None, opens=not ltr and at in opening
            )
            if glyph is None:
                raise ValueError(f"no installed face has {character!r}")
            placed = _PlacedGlyph(character, marks, glyph, niqqud.room_for(character, marks))
            placed.after = (
                style.tracking * LETTER_HEIGHT
                if character in LETTERS
                else max(style.tracking, -0.03) * LETTER_HEIGHT
            )
            if font:
                placed.glyph = glyphs.resized(glyph, font.size, font.size, font.lift)
            elif character == "ל" and not marks and row and _join_alef_lamed(row[-1], style, rng):
                continue
            elif not ltr:
                _apply_style(
                    placed, glyph, style, rng, spaced, ends_word=text[at + 1 : at + 2] in " "
                )
            row.append(placed)
        line[:0] = row if ltr else row[::-1]
        start += len(run)
    return line


def _word_fonts(text: str, style: Style, rng: Random) -> dict[int, _WordFont]:
    """Return the font of each character that is set in another face or size, by position."""
    fonts: dict[int, _WordFont] = {}
    accented, small = is_accented(text), round(style.numeral_size, 1)
    for word in regex.finditer(r"\S+", text):
        if (accented and _VERSE_NUMBER.fullmatch(word[0])) or (
            _NOTE_LETTER.fullmatch(word[0]) and rng.random() < 0.5
        ):
            font = _WordFont(style.second_face, small, rng.choice((0, 0.1, 0.2, 0.4)))
        elif regex.search(r"\p{M}", word[0]) or rng.random() >= style.second_face_share * (
            1 + 2 * (not word.start())
        ):
            continue
        elif word.start() == 0 and rng.random() < 0.6:  # A large opening word.
            size = round(rng.uniform(1.2, 1.65), 1)
            font = _WordFont(style.second_face, size, rng.choice((0, 0.5, 1)) * (1 - size))
        else:
            font = _WordFont(style.second_face, round(style.second_size, 1))
        fonts |= dict.fromkeys(range(*word.span()), font)
    for mark in _FOOTNOTE_MARK.finditer(text):
        font = _WordFont(style.face, small, rng.choice((0.4, 0.5, 0.6, 0.75)))
        fonts |= dict.fromkeys(range(*mark.span()), font)
    return fonts


def _space(style: Style, rng: Random, emphasised: bool, around: str) -> _PlacedGlyph:
    """Return a word space. A very wide one may hold dot leaders, which are not in the label."""
    if rng.random() < style.wide_gaps:
        dot = glyph_for(".", style)
        if dot and "." not in around and rng.random() < 0.4:
            pitch = dot.ink.shape[1] + round(rng.uniform(0.15, 0.9) * LETTER_HEIGHT)
            one = np.pad(dot.ink, [(0, 0), (0, pitch - dot.ink.shape[1])])
            ink = np.tile(one, rng.randint(7, 22))
            return _PlacedGlyph(
                " ",
                "",
                Glyph(ink, 0, dot.rise, ink.shape[1]),
                rng.uniform(0.3, 1.6) * LETTER_HEIGHT,
            )
        return _PlacedGlyph(" ", "", None, after=rng.uniform(1.5, 6) * LETTER_HEIGHT)
    width = max(0.14, style.space * math.exp(rng.gauss(0, style.uneven_spaces)))
    extra = 1.6 * style.letter_spacing * emphasised + max(style.tracking, 0)
    return _PlacedGlyph(" ", "", None, after=(width + extra + style.tracking) * LETTER_HEIGHT)


def _join_alef_lamed(alef: _PlacedGlyph, style: Style, rng: Random) -> bool:
    """Turn an alef into the alef-lamed ligature at the style's rate. Return whether it did."""
    if alef.character != "א" or alef.marks or rng.random() >= style.ligatures:
        return False
    ligature = style.face.glyph(_ALEF_LAMED)
    if ligature:
        alef.character, alef.glyph = "ל", ligature
    return bool(ligature)


def _apply_style(
    placed: _PlacedGlyph, glyph: Glyph, style: Style, rng: Random, spaced: bool, ends_word: bool
) -> None:
    """Apply the style's spacing and wide letters to one character of Hebrew text."""
    character = placed.character
    if character in "!?:;" + SOF_PASUQ + RAISED_DOT:
        placed.after += style.space_before_stop * LETTER_HEIGHT
    elif character in ".,":
        placed.after += (
            style.space_before_stop * LETTER_HEIGHT * (style.space_before_stop > 0.42) * 0.7
        )
    elif character in "\"'":
        placed.before = placed.after = -style.quote_kern * LETTER_HEIGHT
    elif character in _WIDE and rng.random() < style.wide_letters * (1 if ends_word else 0.12):
        own = style.face.glyph(_WIDE[character])
        if own and rng.random() < 0.5:
            placed.glyph = own
        elif character == "א":
            placed.glyph = glyphs.resized(glyph, round(rng.uniform(1.3, 2.2), 1), 1)
        else:
            placed.glyph = glyphs.widened(glyph, round(rng.uniform(0.3, 1.6) * LETTER_HEIGHT))
    elif spaced:
        placed.before += style.letter_spacing * LETTER_HEIGHT
