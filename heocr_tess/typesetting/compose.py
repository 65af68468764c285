"""One line of text set in clean type."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np
import regex

from heocr_base.images import Pixels
from heocr_tess.typesetting import glyphs, niqqud
from heocr_tess.typesetting.faces import BODY, Face, Glyph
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

HEIGHT, BASELINE = 3 * BODY, 2 * BODY
MARGIN = BODY // 2
LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyzäöüé"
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
class _Font:
    """The type of one word, where it is not the line's own."""

    face: Face
    size: float
    lift: float = 0


@dataclass
class _Sort:
    """A piece of type, with the gaps on its left and right."""

    character: str
    marks: str
    glyph: Glyph | None
    before: float = 0
    after: float = 0

    @property
    def width(self) -> float:
        return self.before + (self.glyph.advance if self.glyph else 0) + self.after


def compose(text: str, style: Style, rng: Random, width: int | None = None) -> Pixels:
    """Ink on a canvas of HEIGHT rows; justified to `width`, if that is given."""
    sorts = _sorts(text, style, rng)
    slack = width - sum(sort.width for sort in sorts) if width else 0
    spaces = [sort for sort in sorts if sort.character == " "]
    for space in spaces:
        space.after += max(slack / len(spaces), -0.3 * space.width)
    canvas = np.zeros((HEIGHT, int(sum(sort.width for sort in sorts)) + 2 * MARGIN), np.uint8)
    signs, pointed, x = [], [], float(MARGIN)
    for place, sort in enumerate(sorts):
        if glyph := sort.glyph:
            left = x + sort.before + glyph.left
            top = BASELINE - glyph.rise + round(rng.gauss(0, style.unsteady * BODY))
            if sort.character in LETTERS and len(glyph.ink) > 0.8 * BODY or sort.character == "י":  # noqa: RUF021
                is_battered = rng.random() < style.battered
                ink = glyphs.battered(glyph.ink, rng) if is_battered else glyph.ink
                glyphs.stamp(canvas, ink, round(left), top)
            else:
                signs.append((glyph.ink, round(left), top))
            if sort.marks == PATAH and _is_double_yod(sorts[place : place + 2]):
                left += glyph.advance / 2
            if sort.marks:
                pointed.append((sort.character, sort.marks, glyph, left))
        x += sort.width
    canvas = glyphs.thickened(canvas, style.uprights, across=True)
    canvas = glyphs.thickened(canvas, style.bars, across=False)
    for sign in signs:
        glyphs.stamp(canvas, *sign)
    pointer = niqqud.Pointer(canvas, BASELINE, style.points, rng)
    for letter in pointed:
        pointer.point(*letter)
    return canvas


def can_set(word: str, style: Style) -> bool:
    """Whether the style's faces have every character of the word."""
    accents = style.points.accents
    return all(
        (accents and accents.glyph(c)) if c in ACCENTS else c in niqqud.DRAWN or _glyph(c, style)
        for c in word.replace(" ", "")
    )


def natural_width(word: str, style: Style) -> float:
    """Of a word and its space, near enough to decide where a line breaks."""
    found = (_glyph(character, style) for character in word if character not in niqqud.DRAWN)
    tracking = (style.tracking + style.emphasised * style.emphasis + style.wide_letters / 8) * BODY
    space = (style.space + 4 * style.wide_gaps) * BODY
    return sum(glyph.advance + tracking for glyph in found if glyph) + space


def _is_double_yod(pair: list[_Sort]) -> bool:
    """Yiddish sets one patah under two yods."""
    return [sort.character for sort in pair] == ["י", "י"] and not pair[1].marks


def _sorts(text: str, style: Style, rng: Random) -> list[_Sort]:
    """The line's pieces of type, from the left."""
    fonts = _fonts(text, style, rng)
    opening = {quote.start() for quote in _OPENING_QUOTE.finditer(text)}
    line: list[_Sort] = []
    start, spaced = 0, rng.random() < style.emphasised
    for run, ltr in runs(text):
        sorts: list[_Sort] = []
        for cluster in _CLUSTER.finditer(run):
            character, marks, at = cluster[1], cluster[2], start + cluster.start()
            if character == " ":
                was_spaced, spaced = spaced, rng.random() < style.emphasised
                sorts.append(_space(style, rng, was_spaced or spaced, text[at - 1 : at + 2]))
                continue
            shape = character if ltr else _MIRRORED.get(character, character)
            font = fonts.get(at)
            glyph = _glyph(
                shape, style, font.face if font else None, opens=not ltr and at in opening
            )
            if glyph is None:
                raise ValueError(f"no installed face has {character!r}")
            sort = _Sort(character, marks, glyph, niqqud.room_for(character, marks))
            sort.after = (
                style.tracking * BODY if character in LETTERS else max(style.tracking, -0.03) * BODY
            )
            if font:
                sort.glyph = glyphs.resized(glyph, font.size, font.size, font.lift)
            elif character == "ל" and not marks and sorts and _join(sorts[-1], style, rng):
                continue
            elif not ltr:
                _adjust(sort, glyph, style, rng, spaced, ends_word=text[at + 1 : at + 2] in " ")
            sorts.append(sort)
        line[:0] = sorts if ltr else sorts[::-1]
        start += len(run)
    return line


def _fonts(text: str, style: Style, rng: Random) -> dict[int, _Font]:
    """By position, the characters that are set in another face or size."""
    fonts: dict[int, _Font] = {}
    accented, small = is_accented(text), round(style.small, 1)
    for word in regex.finditer(r"\S+", text):
        if (accented and _VERSE_NUMBER.fullmatch(word[0])) or (
            _NOTE_LETTER.fullmatch(word[0]) and rng.random() < 0.5
        ):
            font = _Font(style.second, small, rng.choice((0, 0.1, 0.2, 0.4)))
        elif regex.search(r"\p{M}", word[0]) or rng.random() >= style.mixed * (
            1 + 2 * (not word.start())
        ):
            continue
        elif word.start() == 0 and rng.random() < 0.6:  # A large opening word.
            size = round(rng.uniform(1.2, 1.65), 1)
            font = _Font(style.second, size, rng.choice((0, 0.5, 1)) * (1 - size))
        else:
            font = _Font(style.second, round(style.second_size, 1))
        fonts |= dict.fromkeys(range(*word.span()), font)
    for mark in _FOOTNOTE_MARK.finditer(text):
        font = _Font(style.face, small, rng.choice((0.4, 0.5, 0.6, 0.75)))
        fonts |= dict.fromkeys(range(*mark.span()), font)
    return fonts


def _space(style: Style, rng: Random, emphasised: bool, around: str) -> _Sort:
    """A word space. A very wide one may hold leaders, which are no part of the text."""
    if rng.random() < style.wide_gaps:
        dot = _glyph(".", style)
        if dot and "." not in around and rng.random() < 0.4:
            pitch = dot.ink.shape[1] + round(rng.uniform(0.15, 0.9) * BODY)
            one = np.pad(dot.ink, [(0, 0), (0, pitch - dot.ink.shape[1])])
            ink = np.tile(one, rng.randint(7, 22))
            return _Sort(
                " ", "", Glyph(ink, 0, dot.rise, ink.shape[1]), rng.uniform(0.3, 1.6) * BODY
            )
        return _Sort(" ", "", None, after=rng.uniform(1.5, 6) * BODY)
    width = max(0.14, style.space * math.exp(rng.gauss(0, style.uneven_spaces)))
    extra = 1.6 * style.emphasis * emphasised + max(style.tracking, 0)
    return _Sort(" ", "", None, after=(width + extra + style.tracking) * BODY)


def _join(alef: _Sort, style: Style, rng: Random) -> bool:
    """Turns an alef into the alef-lamed ligature, where the style has one. True if it did."""
    if alef.character != "א" or alef.marks or rng.random() >= style.ligatures:
        return False
    ligature = style.face.glyph(_ALEF_LAMED)
    if ligature:
        alef.character, alef.glyph = "ל", ligature
    return bool(ligature)


def _adjust(
    sort: _Sort, glyph: Glyph, style: Style, rng: Random, spaced: bool, ends_word: bool
) -> None:
    """Applies the printer's habits to one character of Hebrew text."""
    character = sort.character
    if character in "!?:;" + SOF_PASUQ + RAISED_DOT:
        sort.after += style.space_before_stop * BODY
    elif character in ".,":
        sort.after += style.space_before_stop * BODY * (style.space_before_stop > 0.42) * 0.7
    elif character in "\"'":
        sort.before = sort.after = -style.quote_kern * BODY
    elif character in _WIDE and rng.random() < style.wide_letters * (1 if ends_word else 0.12):
        own = style.face.glyph(_WIDE[character])
        if own and rng.random() < 0.5:
            sort.glyph = own
        elif character == "א":
            sort.glyph = glyphs.resized(glyph, round(rng.uniform(1.3, 2.2), 1), 1)
        else:
            sort.glyph = glyphs.widened(glyph, round(rng.uniform(0.3, 1.6) * BODY))
    elif spaced:
        sort.before += style.emphasis * BODY


def _glyph(
    character: str, style: Style, face: Face | None = None, opens: bool = False
) -> Glyph | None:
    if character in LETTERS:
        face = face or (style.stand_in if character in style.borrowed else style.face)
        glyph = face.glyph(character)
        if glyph and character == "ל" and style.lamed < 1:
            glyph = glyphs.bent_back(glyph, round(style.lamed, 1))
        variant = style.cut * ord(character) // 7 % glyphs.VARIANTS
        return glyphs.recut(glyph, variant) if glyph and style.cut else glyph
    if character in LATIN:
        return style.latin.glyph(character, style.latin_size)
    if character == "–":
        return glyphs.rule(round(style.dash * BODY), style.dash_weight, rise=BODY // 2 + 1)
    if character == MAQAF:
        length, weight = round(8 + 3 * style.dash), 2 + style.dash_weight + (style.bars > 1)
        own = style.face.glyph(MAQAF) if style.maqaf == "own" else None
        return own or glyphs.rule(length, weight, BODY, style.maqaf == "double")
    if character == PASEQ:
        return glyphs.rule(1 + style.dash_weight, round(BODY * (0.6 + style.dash / 5)), BODY - 1)
    if character in "\"'":
        return _quote(character, style, opens)
    if character in ".:" + SOF_PASUQ + RAISED_DOT:
        return _stop(character, style)
    return _sign(character, style)


def _quote(character: str, style: Style, opens: bool) -> Glyph | None:
    if character == '"' and opens and style.low_quotes:
        return _sign("„", style) or _sign('"', style)
    variant = {'"': '"”״', "'": "'’׳"}[character][style.curly_quotes]
    glyph, size = _sign(variant, style) or _sign(character, style), round(style.quote_size, 1)
    return glyph and glyphs.resized(glyph, size, size, (1 - size) * glyph.rise / BODY)


def _stop(character: str, style: Style) -> Glyph | None:
    """Old type has one sort for the colon and sof pasuq, and one for the stop and raised dot."""
    size = round(style.stop_size, 1)
    if character in ":" + SOF_PASUQ:
        own = style.face.glyph(SOF_PASUQ) if character == SOF_PASUQ or size > 1.2 else None
        glyph = own or _sign(":", style)
        return glyph and glyphs.emboldened(glyph, round(3 * max(0, size - 1), 1))
    glyph, lift = _sign(".", style), round(style.stop_rise, 1) * (character == RAISED_DOT)
    return glyph and glyphs.resized(glyph, size, size, lift)


def _sign(character: str, style: Style) -> Glyph | None:
    own = style.face.glyph(character)
    borrowed = style.latin.glyph(character, style.latin_size)
    return (own or borrowed) if style.own_signs else (borrowed or own)
