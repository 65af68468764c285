"""One line of text set in clean type."""

from dataclasses import replace
from functools import lru_cache
from random import Random

import cv2
import numpy as np
import regex

from heocr_base.images import Pixels
from heocr_tess.typesetting import niqqud
from heocr_tess.typesetting.faces import BODY, Glyph
from heocr_tess.typesetting.style import Style
from truth_order import LETTERS, MAQAF, runs

HEIGHT, BASELINE = 3 * BODY, 2 * BODY
MARGIN = BODY // 2
LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyzäöüé"
SIGNS = "0123456789.,:;!?'\"()[]<>-–/*%+=&@#_$₪§" + MAQAF
CHARACTERS = " " + LETTERS + niqqud.DRAWN + SIGNS + LATIN

_MIRRORED = dict(zip("()[]<>", ")(][><", strict=True))
_CLUSTER = regex.compile(r"(.)(\p{M}*)")
_FOOTNOTE_MARK = regex.compile(rf"(?<=[{LETTERS}]\p{{M}}*[.,\"]?)\d+\)?(?= |$)")
_OPENING_QUOTE = regex.compile(r'(?<=^|[ (\[–])"(?=\p{L})|(?<=(^| )[ובלהמכש])"(?=(\p{L}\p{M}*){2})')
_WIDE = "אהלםרת"  # Cast wide as well, to fill out a line.


def compose(text: str, style: Style, chance: Random, width: int | None = None) -> Pixels:
    """Ink on a canvas of HEIGHT rows; justified to `width`, if that is given."""
    sorts = _sorts(text, style, chance)
    slack = width - sum(sort.width for sort in sorts) if width else 0
    spaces = [sort for sort in sorts if sort.character == " "]
    for space in spaces:
        space.after += max(slack / len(spaces), -0.3 * space.width)
    canvas = np.zeros((HEIGHT, int(sum(sort.width for sort in sorts)) + 2 * MARGIN), np.uint8)
    signs, pointed, x = [], [], float(MARGIN)
    for sort in sorts:
        if glyph := sort.glyph:
            left = x + sort.before + glyph.left
            top = BASELINE - glyph.rise + round(chance.gauss(0, style.unsteady * BODY))
            if sort.character in LETTERS:
                _stamp(canvas, glyph.ink, round(left), top)
            else:
                signs.append((glyph.ink, round(left), top))
            if sort.marks:
                pointed.append((sort.character, sort.marks, glyph, left))
        x += sort.width
    canvas = _thickened(_thickened(canvas, style.uprights, across=True), style.bars, across=False)
    for sign in signs:
        _stamp(canvas, *sign)
    pointer = niqqud.Pointer(canvas, BASELINE, style.points, chance)
    for letter in pointed:
        pointer.point(*letter)
    return canvas


def can_set(word: str, style: Style) -> bool:
    return all(character in niqqud.DRAWN or _glyph(character, style) for character in word)


def natural_width(word: str, style: Style) -> float:
    """Of a word and its space, near enough to decide where a line breaks."""
    glyphs = (_glyph(character, style) for character in word if character not in niqqud.DRAWN)
    tracking = (style.tracking + style.emphasised * style.emphasis) * BODY
    return sum(glyph.advance + tracking for glyph in glyphs if glyph) + style.space * BODY


class _Sort:
    """A piece of type, with the gaps on its left and right."""

    def __init__(self, character: str, marks: str, glyph: Glyph | None) -> None:
        self.character, self.marks, self.glyph = character, marks, glyph
        self.before, self.after = niqqud.room_for(character, marks), 0.0

    @property
    def width(self) -> float:
        return self.before + (self.glyph.advance if self.glyph else 0) + self.after


def _sorts(text: str, style: Style, chance: Random) -> list[_Sort]:
    """From the left."""
    raised = {at for mark in _FOOTNOTE_MARK.finditer(text) for at in range(*mark.span())}
    opening = {quote.start() for quote in _OPENING_QUOTE.finditer(text)}
    line: list[_Sort] = []
    start, spaced = 0, chance.random() < style.emphasised
    for run, ltr in runs(text):
        sorts = []
        for cluster in _CLUSTER.finditer(run):
            character, at = cluster[1], start + cluster.start()
            shape = character if ltr else _MIRRORED.get(character, character)
            glyph = _glyph(shape, style, opens=not ltr and at in opening)
            if glyph is None and character != " ":
                raise ValueError(f"no installed face has {character!r}")
            sort = _Sort(character, cluster[2], glyph)
            sort.after = style.tracking * BODY
            if character == " ":
                was_spaced, spaced = spaced, chance.random() < style.emphasised
                extra = 1.6 * style.emphasis * (was_spaced or spaced) + max(style.tracking, 0)
                sort.after = (style.space * chance.uniform(0.9, 1.15) + extra) * BODY
            elif glyph and at in raised:
                sort.glyph = _resized(glyph, 0.65, 0.65, lift=0.5)
            elif character in "!?:;" and not ltr:
                sort.after += style.space_before_stop * BODY
            elif character in ".," and not ltr:
                sort.after += style.space_before_stop * BODY * (style.space_before_stop > 0.42) / 2
            elif glyph and character in _WIDE and style.unsteady > 0.022 and chance.random() < 0.05:
                sort.glyph = _resized(glyph, chance.uniform(1.3, 2), 1)
            elif spaced and not ltr:
                sort.before += style.emphasis * BODY
            sorts.append(sort)
        line[:0] = sorts if ltr else sorts[::-1]
        start += len(run)
    return line


def _glyph(character: str, style: Style, opens: bool = False) -> Glyph | None:
    if character in LETTERS:
        return (style.stand_in if character in style.borrowed else style.face).glyph(character)
    if character in LATIN:
        return style.latin.glyph(character, style.latin_size)
    if character == "–":
        return _rule(round(style.dash * BODY), 2 + (style.bars > 1), rise=BODY // 2 + 1)
    if character == MAQAF:
        drawn = _rule(
            round(8 + 3 * style.dash), 4 + (style.bars > 1), BODY, style.maqaf == "double"
        )
        return style.maqaf == "own" and style.face.glyph(MAQAF) or drawn  # noqa: RUF021
    if character == '"' and opens and style.low_quotes:
        return _sign("„", style) or _sign('"', style)
    if character in "\"'":
        variant = {'"': '"”״', "'": "'’׳"}[character][style.curly_quotes]
        return _sign(variant, style) or _sign(character, style)
    return _sign(character, style)


def _sign(character: str, style: Style) -> Glyph | None:
    own = style.face.glyph(character)
    borrowed = style.latin.glyph(character, style.latin_size)
    return (own or borrowed) if style.own_signs else (borrowed or own)


@lru_cache(1024)
def _rule(length: int, thickness: int, rise: int, double: bool = False) -> Glyph:
    ink = np.full((thickness, length), 255, np.uint8)
    if double:
        ink = np.zeros((14, length), np.uint8)
        for top in (1, 8):
            cv2.line(ink, (0, top + 4), (length, top), 255, 2, cv2.LINE_AA)
    return Glyph(ink, 2, rise, length + 4)


def _resized(glyph: Glyph, across: float, down: float, lift: float = 0) -> Glyph:
    height, width = glyph.ink.shape
    size = max(1, round(width * across)), max(1, round(height * down))
    ink = cv2.resize(glyph.ink, size, interpolation=cv2.INTER_AREA)
    rise = round(glyph.rise * down + lift * BODY)
    return replace(glyph, ink=ink, rise=rise, advance=glyph.advance * across)


def _stamp(canvas: Pixels, ink: Pixels, left: int, top: int) -> None:
    ink = ink[max(0, -top) :, max(0, -left) :]
    area = canvas[max(0, top) :, max(0, left) :][: ink.shape[0], : ink.shape[1]]
    np.maximum(area, ink[: area.shape[0], : area.shape[1]], out=area)


def _thickened(canvas: Pixels, pixels: float, *, across: bool) -> Pixels:
    """Thin uprights under heavy bars are what set the old foundry types apart."""
    if abs(pixels) < 0.2:
        return canvas
    reach = int(np.ceil(abs(pixels)))
    kernel = np.ones((1, reach + 1) if across else (reach + 1, 1), np.uint8)
    changed = (cv2.dilate if pixels > 0 else cv2.erode)(canvas, kernel)
    share = abs(pixels) / reach
    return cv2.addWeighted(changed, share, canvas, 1 - share, 0)
