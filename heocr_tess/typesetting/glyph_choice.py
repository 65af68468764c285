"""Choosing the glyph that a style prints for each character."""

from heocr_tess.typesetting import glyphs
from heocr_tess.typesetting.faces import LETTER_HEIGHT, Face, Glyph
from heocr_tess.typesetting.style import Style
from truth_order import LETTERS, MAQAF, PASEQ, RAISED_DOT, SOF_PASUQ

LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyzäöüé"


def glyph_for(
    character: str, style: Style, face: Face | None = None, opens: bool = False
) -> Glyph | None:
    """Return the character's glyph, or None if the style's faces lack it.

    `face` overrides the style's face for a Hebrew letter. `opens` marks an opening quote.
    """
    if character in LETTERS:
        face = face or (
            style.substitute_face if character in style.substituted_letters else style.face
        )
        glyph = face.glyph(character)
        if glyph and character == "ל" and style.lamed_ascender < 1:
            glyph = glyphs.bent_lamed(glyph, round(style.lamed_ascender, 1))
        variant = style.variant_seed * ord(character) // 7 % glyphs.VARIANTS
        return glyphs.distorted(glyph, variant) if glyph and style.variant_seed else glyph
    if character in LATIN:
        return style.latin.glyph(character, style.latin_size)
    if character == "–":
        return glyphs.rule(
            round(style.dash * LETTER_HEIGHT), style.dash_weight, rise=LETTER_HEIGHT // 2 + 1
        )
    if character == MAQAF:
        length, weight = (
            round(8 + 3 * style.dash),
            2 + style.dash_weight + (style.horizontal_weight > 1),
        )
        own = style.face.glyph(MAQAF) if style.maqaf == "own" else None
        return own or glyphs.rule(length, weight, LETTER_HEIGHT, style.maqaf == "double")
    if character == PASEQ:
        return glyphs.rule(
            1 + style.dash_weight, round(LETTER_HEIGHT * (0.6 + style.dash / 5)), LETTER_HEIGHT - 1
        )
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
    return glyph and glyphs.resized(glyph, size, size, (1 - size) * glyph.rise / LETTER_HEIGHT)


def _stop(character: str, style: Style) -> Glyph | None:
    """Return a stop. Old type prints colon and sof pasuq alike, and full stop and raised dot."""
    size = round(style.stop_size, 1)
    if character in ":" + SOF_PASUQ:
        own = style.face.glyph(SOF_PASUQ) if character == SOF_PASUQ or size > 1.2 else None
        glyph = own or _sign(":", style)
        return glyph and glyphs.emboldened(glyph, round(3 * max(0, size - 1), 1))
    glyph, lift = _sign(".", style), round(style.stop_rise, 1) * (character == RAISED_DOT)
    return glyph and glyphs.resized(glyph, size, size, lift)


def _sign(character: str, style: Style) -> Glyph | None:
    """Return a digit or sign from the Hebrew or the Latin face, whichever the style prefers."""
    own = style.face.glyph(character)
    borrowed = style.latin.glyph(character, style.latin_size)
    return (own or borrowed) if style.own_signs else (borrowed or own)
