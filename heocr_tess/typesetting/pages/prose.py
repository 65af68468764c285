"""Running text: paragraphs, columns, and commentaries wrapped round a text.

Each layout fills its area from the top, and returns the row at which it ended.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from heocr_tess.typesetting import random_text
from heocr_tess.typesetting.pages import pictures
from heocr_tess.typesetting.pages.sheet import Align, Area, Font, Sheet, TypesetLine, Word
from truth_order import strip_marks

Span = Callable[[float], tuple[float, float]]


def paragraphs(
    sheet: Sheet, area: Area, font: Font | None = None, span: Span | None = None
) -> float:
    """Set paragraphs in one random manner. `span` gives the text's edges at each row."""
    rng, font = sheet.rng, font or sheet.body
    size, ragged = font.size, sheet.happens(0.45 if sheet.mirrored else 0.02 if span else 0.15)
    ending: Align = "centre" if sheet.happens(0.35) and not ragged else "start"
    indent = size * rng.choice((0, 1.5, 2.5, 4, -2, -3)) * (area.width > 16 * size)
    opening, ends = rng.choice((0, 0, 0, 1.2, 1.35, 1.5, 1.7, 2.6)), rng.choice((0.03, 0.1, 0.3))
    y, row, window = area.top + size / 2, rng.choice((0, 2)), 0.0
    spacing = size * rng.choice((0, 0, 0, 0.5, 1.2))
    above: TypesetLine | None = None
    while y + size / 2 < area.bottom:
        left, right = span(y) if span else (area.left, area.right)
        right -= max(0, indent * (1 if row == 0 else -1)) + window * (row == 1)
        first, initial = [], None
        if row == 0 and opening and right - left > 18 * size:
            if opening > 2:  # It stands beside two lines.
                large = font.resized(min(opening * size, font.pitch + size))
                initial = sheet.line(large, [large.word()], (left, right), y + font.pitch / 2)
                window = right - initial.left + 0.7 * size
                right = max(left + 3 * size, right - window)
            else:
                drop = rng.choice((-1, 1)) * (opening - 1) / 2
                first = [
                    font.set(font.word().text, opening, drop) for _ in range(rng.randint(1, 2))
                ]
                window = sum(word.width + font.space for word in first)
        is_last = row > 0 and sheet.happens(ends)
        room = (right - left - sum(word.width + font.space for word in first)) * (
            rng.uniform(0.05, 0.85) if is_last else rng.choice((1, 1, 1, 1, 0.92, 0.85))
        )
        align = ending if is_last else "start" if ragged else "justify"
        words = first + font.words(room)
        above = sheet.line(
            font, words, (left, right), y, align, line_above=above, previous_cell=initial
        )
        y, row = y + font.pitch, 0 if is_last else row + 1
        window *= not is_last
        y += is_last * spacing * rng.random()
    if above and ending == "centre" and not span and sheet.happens(0.4):
        sheet.line(
            font, [font.word()], (area.left, area.right), y, "end", line_above=above
        )  # A catchword.
        y += font.pitch
    return y - font.pitch + size


def columns(sheet: Sheet, area: Area, fill: Callable[[Sheet, Area], float] | None = None) -> float:
    """Set two to five columns. A gutter may be narrower than a letter, or hold a rule."""
    rng = sheet.rng
    count = rng.randint(2, max(2, min(5, int(area.width / (15 * sheet.size)))))
    gutter = sheet.size * rng.choice((rng.uniform(0.75, 1.5), rng.uniform(1, 4)))
    shares = [rng.uniform(0.6, 1.4) for _ in range(count)] if sheet.happens(0.25) else [1.0] * count
    ruled, uneven, right, bottom = sheet.happens(0.25), sheet.happens(0.3), area.right, area.top
    for number, share in enumerate(shares):
        left = right - (area.width - gutter * (count - 1)) * share / sum(shares)
        column = Area(left, area.top + uneven * rng.uniform(0, 1) * sheet.size, right, area.bottom)
        if number and sheet.happens(0.2):
            column = column._replace(bottom=rng.uniform(area.top, area.bottom))
        font = sheet.font(rng.uniform(0.7, 1.2)) if uneven and number and not fill else None
        bottom = max(bottom, fill(sheet, column) if fill else paragraphs(sheet, column, font))
        if ruled and number:
            pictures.rule(sheet, (right + gutter / 2, area.top), (right + gutter / 2, area.bottom))
        right = left - gutter
    return bottom


def commentaries(sheet: Sheet, area: Area) -> float:
    """Set two commentaries round a text, as in the Talmud. One may go on at full width."""
    rng, size, notes = sheet.rng, sheet.size, sheet.body
    gutter, height = size * rng.uniform(0.8, 2), area.bottom - area.top
    divide = area.left + area.width * rng.uniform(0.42, 0.58)
    inner = [area.left + area.width * rng.uniform(*shares) for shares in ((0.2, 0.36), (0.64, 0.8))]
    opens = area.top + notes.pitch * rng.choice((0, 3, 4, 4, 4, 4, 5, rng.randint(3, 12)))
    closes = max(opens + 3 * size, area.top + height * rng.uniform(0.35, 1.05))
    short, stops = rng.randrange(2), area.top + height * rng.uniform(0.4, 1.2)
    clear = notes.pitch * rng.uniform(0.45, 1.1)

    def edge(side: int, y: float) -> float:
        """Return where a commentary meets its neighbour at row `y`. Side 0 is the left one."""
        if opens - (opens == area.top) < y < closes + clear + size / 2:
            return inner[side] + gutter * (side - 0.5)
        if side != short and y > stops + clear + size / 2:
            return area.left if side else area.right
        return divide + gutter * (side - 0.5)

    bottoms, starts = [], []
    for side in (1, 0):
        starts.append(len(sheet.lines))
        font = notes if side or sheet.happens(0.6) else notes.resized(size * rng.uniform(0.85, 1.1))
        own = area._replace(bottom=min(stops, area.bottom)) if side == short else area
        span = partial(_beside, area, side, edge)
        bottoms.append(paragraphs(sheet, own, font, span))
    starts.append(len(sheet.lines))
    text = Area(
        inner[0] + gutter / 2,
        opens + clear * (opens > area.top),
        inner[1] - gutter / 2,
        min(closes, area.bottom),
    )
    bottoms.append(paragraphs(sheet, text, sheet.font(rng.uniform(1, 1.6))))
    for start in starts:
        for line in sheet.lines[start : start + 1]:
            line.unordered = True
    return max(bottoms)


def _beside(
    area: Area, side: int, edge: Callable[[int, float], float], y: float
) -> tuple[float, float]:
    return (edge(side, y), area.right) if side else (area.left, edge(side, y))


def with_margin_notes(sheet: Sheet, area: Area) -> float:
    """Set a text, or commentaries, with small notes in one margin or both."""
    rng, size = sheet.rng, sheet.size
    font, gutter = sheet.font(rng.uniform(0.58, 0.9)), size * rng.uniform(0.7, 2.2)
    width = min(area.width / 6, size * rng.uniform(4, 10))
    on_left, on_right = rng.choice(((1, 0), (0, 1), (1, 1)))
    body = area._replace(
        left=area.left + on_left * (width + gutter), right=area.right - on_right * (width + gutter)
    )
    bottom = (commentaries if body.width > 45 * size and sheet.happens(0.5) else paragraphs)(
        sheet, body
    )
    for left in [area.right - width] * on_right + [area.left] * on_left:
        y = area.top + rng.choice((0, rng.uniform(0, 10))) * size
        while y + 2 * size < bottom:
            count, end = (
                len(sheet.lines),
                min(bottom, y + font.pitch * rng.choice((1, 2, 3, 3, 6, 14))),
            )
            y = (
                paragraphs(sheet, Area(left, y, left + width, end), font)
                + rng.uniform(2, 16) * size
            )
            for line in sheet.lines[count : count + 1]:
                line.unordered = True
    return bottom


def round_a_picture(sheet: Sheet, area: Area) -> float:
    """Set text that narrows to pass a picture."""
    edge, on_left = area.left + area.width * sheet.rng.uniform(0.35, 0.6), sheet.happens(0.5)
    top, bottom = sorted(sheet.rng.uniform(area.top, area.bottom) for _ in "tb")
    gap = sheet.size * (1 if on_left else -1)
    sides = (area.left, edge - gap) if on_left else (edge - gap, area.right)
    pictures.photograph(sheet, Area(sides[0], top, sides[1], bottom))

    def span(y: float) -> tuple[float, float]:
        if top - 1.5 * sheet.size < y < bottom + 1.5 * sheet.size:
            return (edge, area.right) if on_left else (area.left, edge)
        return area.left, area.right

    return paragraphs(sheet, area, span=span)


def footnotes(sheet: Sheet, area: Area) -> float:
    """Set numbered notes in small type, often under a short rule."""
    rng, y, above = sheet.rng, area.top, None
    font = sheet.font(rng.uniform(0.45, 0.88))
    if sheet.happens(0.6):
        pictures.rule(sheet, (area.right - area.width * rng.choice((0.25, 1)), y), (area.right, y))
        y += sheet.size
    while y + font.size < area.bottom:
        number = [font.set(random_text.list_number(rng))] * sheet.happens(0.6)
        words = number + font.words((area.width - 4 * font.size) * rng.choice((1, 1, 0.7, 0.3)))
        above = sheet.line(
            font, words, (area.left, area.right), y + font.size / 2, line_above=above
        )
        y += font.pitch
    return y


def typewritten(sheet: Sheet, area: Area) -> float:
    """Set letters on a grid, so that spaces line up from row to row as a gutter would."""
    rng, y, above = sheet.rng, area.top + sheet.size / 2, None
    font, cell = sheet.body.resized(sheet.size), sheet.size * rng.uniform(0.95, 1.4)
    font.space, pitch = 0, sheet.size * rng.uniform(1.9, 4)
    texts = [strip_marks(sheet.body.word().text) for _ in range(25)]
    keys = {key: _in_cell(font.set(key), round(cell)) for key in sorted(set("".join(texts)))}
    keys[" "] = Word(" ", np.zeros((1, round(cell)), np.uint8), 0)
    while y < area.bottom:
        text = rng.choice(texts)
        for _ in range(rng.choice((30, 30, 30, 4))):
            longer = text + " " * rng.choice((1, 1, 1, 1, 2)) + rng.choice(texts)
            text = longer if len(longer) * round(cell) < area.width else text
        above = sheet.line(
            font, [keys[key] for key in text], (area.left, area.right), y, line_above=above
        )
        above.text, y = " ".join(text.split()), y + pitch
        above.left, above.right = above.left + 0.12 * cell, above.right - 0.12 * cell
    return y - pitch + sheet.size


def _in_cell(key: Word, cell: int) -> Word:
    spare = max(0, cell - key.width)
    return key._replace(ink=np.pad(key.ink[:, :cell], [(0, 0), (spare // 2, spare - spare // 2)]))
