"""Layouts other than running text: headings, verse, tables, contents, captions and boxes.

Each layout fills its area from the top, and returns the row at which it ended.
"""

import math

import numpy as np

from heocr_tess.typesetting import random_text
from heocr_tess.typesetting.pages import pictures, prose
from heocr_tess.typesetting.pages.sheet import Align, Area, Sheet, TypesetLine, Word


def heading(sheet: Sheet, area: Area, scale: float | None = None) -> float:
    """Set up to three lines of display type, or a lone number or sign."""
    rng = sheet.rng
    scale = min(scale or math.exp(rng.uniform(0, 1.1)), area.width / sheet.size / 6)
    font, y, above = sheet.font(scale), area.top, None
    font.space *= rng.choice((1, 1, 2))
    align: Align = rng.choice(("centre", "centre", "centre", "start", "end"))
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        if y + 1.4 * font.size < area.bottom:
            words = font.words(area.width * rng.uniform(0.1, 0.9))
            if sheet.happens(0.2):
                words = list(map(font.set, random_text.lone_sign(rng).split()))
            span = area.left, area.right
            above = sheet.line(font, words, span, y + 0.8 * font.size, align, line_above=above)
            y += font.pitch
    if above and sheet.happens(0.2):
        y = above.middle + font.size * rng.uniform(0.8, 1.3)
        pictures.rule(sheet, (above.left, y), (above.right, y))
    return y


def asterisks(sheet: Sheet, area: Area) -> float:
    """Set the row of asterisks that separates two sections."""
    font = sheet.body.resized(sheet.size * sheet.rng.uniform(0.8, 1.3))
    font.space *= sheet.rng.choice((1, 1, 2, 4))
    stars = [font.set("*")] * sheet.rng.choice((1, 3, 3, 3, 5))
    sheet.line(font, stars, (area.left, area.right), area.top + font.size, "centre")
    return area.top + 2 * font.size


def title(sheet: Sheet, area: Area) -> float:
    """Set a title page, in sizes from half the body's to eight times it."""
    y = area.top
    while y + 2 * sheet.size < area.bottom:
        scale = math.exp(sheet.rng.triangular(-0.6, 2.1, 0))
        if sheet.happens(0.12):
            y = pictures.ornament(sheet, area._replace(top=y))
        y = heading(sheet, area._replace(top=y), scale) + sheet.size * math.exp(
            sheet.rng.uniform(-1, 2.5)
        )
    return min(y, area.bottom)


def running_head(sheet: Sheet, area: Area) -> float:
    """Set the page's number and a title, to be read as one row."""
    rng, span = sheet.rng, (area.left, area.right)
    font = sheet.font(rng.uniform(0.7, 1.5))
    number = [font.set(rng.choice((str(rng.randint(1, 400)), random_text.hebrew_numeral(rng))))]
    cells: list[tuple[list[Word], Align]] = [
        (font.words(area.width * rng.uniform(0.1, 0.4)), "centre")
    ]
    if sheet.happens(0.8):
        cells = [(number, "start"), *cells] if sheet.happens(0.5) else [*cells, (number, "end")]
    y, before = area.top + font.size / 2, None
    for words, align in cells if sheet.happens(0.85) else [(number, rng.choice(cells)[1])]:
        before = sheet.line(font, words, span, y, align, previous_cell=before)
    y += font.size * rng.uniform(1, 2)
    if sheet.happens(0.35):
        pictures.rule(sheet, (area.left, y), (area.right, y))
    return y


def verse(sheet: Sheet, area: Area) -> float:
    """Set short lines in stanzas, sometimes numbered in the margin."""
    rng, font = sheet.rng, sheet.body
    width = min(area.width, sheet.size * rng.uniform(12, 34))
    right = area.right - (area.width - width) * rng.choice((0, 0.5, 0.5))
    numbered, stanza = sheet.happens(0.25) and width > 15 * sheet.size, rng.randint(3, 12)
    align: Align = "centre" if sheet.happens(0.15) else "start"
    y, above, row = area.top + font.size / 2, None, 0
    while y + font.size / 2 < area.bottom:
        number = None
        if numbered and row % stanza == 0:
            number = sheet.line(font, [font.set(str(row + 1))], (right - width, right), y)
        span = right - width, right - numbered * 4.5 * sheet.size
        words = font.words((span[1] - span[0]) * rng.uniform(0.25, 1))
        above = sheet.line(font, words, span, y, align, line_above=above, previous_cell=number)
        row += 1
        y += font.pitch * (1 + 0.8 * (row % stanza == 0))
    return y - font.pitch + font.size


def hemistichs(sheet: Sheet, area: Area) -> float:
    """Set verse in two halves, to be read across the gap."""
    rng = sheet.rng
    font = sheet.font(1) if sheet.mirrored else sheet.pointed_font()
    half = min(area.width * 0.42, sheet.size * rng.uniform(10, 18))
    gap, middle = sheet.size * rng.uniform(1, 2.5), (area.left + area.right) / 2
    halves = (middle + gap, middle + gap + half), (middle - gap - half, middle - gap)
    aligns: tuple[Align, Align] = rng.choice((("start", "end"), ("start", "start")))
    above: list[TypesetLine | None] = [None, None]
    y = area.top + font.size / 2
    while y + font.size / 2 < area.bottom:
        for side, span in enumerate(halves):
            words, before = font.words(half * rng.uniform(0.6, 1)), above[0] if side else None
            above[side] = sheet.line(
                font, words, span, y, aligns[side], line_above=above[side], previous_cell=before
            )
        y += font.pitch
    return y - font.pitch + font.size


def table(sheet: Sheet, area: Area) -> float:
    """Set rows of short cells, with or without rules."""
    rng, size = sheet.rng, sheet.size
    font, count = sheet.body, rng.randint(2, max(2, min(7, int(area.width / (8 * size)))))
    shares = np.cumsum([0, *(rng.uniform(1, 2.2) for _ in range(count))])
    edges = area.right - shares / shares[-1] * min(area.width, count * size * rng.uniform(8, 18))
    figures = [
        font.set(random_text.number(rng) if n % 3 else str(rng.randint(1, 99))) for n in range(12)
    ]
    numeric = [sheet.happens(0.55 if column else 0.2) for column in range(count)]
    aligns: list[Align] = [rng.choice(("start", "start", "centre", "end")) for _ in numeric]
    pitch, across, down = (
        font.pitch + size * rng.uniform(0.1, 1.3),
        sheet.happens(0.35),
        sheet.happens(0.45),
    )
    above: list[TypesetLine | None] = [None] * count
    y = area.top + pitch / 2
    while y + pitch / 2 < area.bottom:
        before = None
        for column in range(count):
            span = (
                edges[column + 1] + size * (0.6 if down else 1.3),
                edges[column] - size * (0.6 if down else 1.3),
            )
            words = (
                [rng.choice(figures)]
                if numeric[column]
                else font.words((span[1] - span[0]) * rng.uniform(0.2, 0.9))
            )
            if words[0].width < span[1] - span[0] and sheet.happens(0.95):
                before = above[column] = sheet.line(
                    font,
                    words,
                    span,
                    y,
                    aligns[column],
                    line_above=above[column],
                    previous_cell=before,
                )
        if across or y < area.top + pitch:
            pictures.rule(sheet, (edges[0], y + pitch / 2), (edges[-1], y + pitch / 2))
        y += pitch
    for edge in edges if down else ():
        pictures.rule(sheet, (edge, area.top), (edge, y - pitch / 2))
    return y - pitch / 2


def contents(sheet: Sheet, area: Area) -> float:
    """Set titles and page numbers. Leaders join each pair into one line; otherwise it is a row."""
    rng, font, span = sheet.rng, sheet.body, (area.left, area.right)
    dot, step = font.set(rng.choice("....-")), round(sheet.size * rng.uniform(0.3, 1.6))
    dot = dot._replace(ink=np.pad(dot.ink, [(0, 0), (0, max(2, step))]))
    leaders, pitch = sheet.happens(0.7), font.pitch * rng.uniform(1, 1.5)
    y, above, above_number = area.top + font.size / 2, None, None
    while y + font.size / 2 < area.bottom:
        words = font.words((area.width - 8 * sheet.size) * rng.uniform(0.15, 0.8))
        number = font.set(str(rng.randint(1, rng.choice((9, 99, 500)))))
        if leaders:
            room = (
                area.width - sum(word.width + font.space for word in [*words, number]) - sheet.size
            )
            row = Word(" ", np.tile(dot.ink, max(1, int(room // dot.width))), dot.middle)
            above = sheet.line(font, [*words, row, number], span, y, "justify", line_above=above)
            above.text = " ".join(above.text.split())
        else:
            above = sheet.line(font, words, span, y, line_above=above)
            above_number = sheet.line(
                font, [number], span, y, "end", line_above=above_number, previous_cell=above
            )
        y += pitch
    return y - pitch + font.size


def numbered_list(sheet: Sheet, area: Area) -> float:
    """Set items with hanging numbers."""
    rng, font = sheet.rng, sheet.body
    hang, y, above = sheet.size * rng.uniform(0.8, 2.2), area.top + font.size / 2, None
    while y + font.size / 2 < area.bottom:
        number = font.set(random_text.list_number(rng))
        gap = max(0, round(hang - font.space))
        words = [number._replace(ink=np.pad(number.ink, [(0, 0), (gap, 0)]))] * sheet.happens(0.65)
        right = area.right - (number.width + hang) * (not words)
        words += font.words(
            (area.width - number.width - hang) * rng.choice((1, rng.uniform(0.2, 1)))
        )
        above = sheet.line(font, words, (area.left, right), y, line_above=above)
        y += font.pitch
    return y - font.pitch + font.size


def captioned_picture(sheet: Sheet, area: Area) -> float:
    """Set a photograph with a small caption close beneath it."""
    rng, inset = sheet.rng, area.width * sheet.rng.uniform(0, 0.2)
    bottom = max(area.top + sheet.size, area.bottom - 3 * sheet.size)
    pictures.photograph(sheet, Area(area.left + inset, area.top, area.right - inset, bottom))
    return heading(
        sheet, area._replace(top=bottom + sheet.size * rng.uniform(0.1, 1)), rng.uniform(0.6, 1)
    )


def labelled_map(sheet: Sheet, area: Area) -> float:
    """Set a map's contours, with names scattered among them."""
    rng, y = sheet.rng, area.top + sheet.size
    pictures.contours(sheet, area)
    font = sheet.font(rng.uniform(0.6, 1.1))
    while y + sheet.size < area.bottom:
        word = font.word()
        right = rng.uniform(area.left + word.width, area.right)
        pictures.erase(
            sheet,
            Area(right - word.width - 2, y - 0.7 * font.size, right + 2, y + 0.7 * font.size),
        )
        sheet.line(font, [word], (area.left, right), y).unordered = True
        y += sheet.size * rng.uniform(2.2, 5)
    return area.bottom


def boxed(sheet: Sheet, area: Area) -> float:
    """Set an advertisement in a frame, or a band of white type on black."""
    inset = sheet.size * sheet.rng.uniform(0.5, 2)
    inner = Area(area.left + inset, area.top + inset, area.right - inset, area.bottom - inset)
    bottom = sheet.rng.choice((heading, title, prose.paragraphs))(sheet, inner)
    box = area._replace(bottom=max(bottom, inner.top) + inset)
    if sheet.happens(0.5):
        pictures.frame(sheet, box)
        return box.bottom
    pictures.invert(sheet, box)
    return box.bottom


def dialogue(sheet: Sheet, area: Area) -> float:
    """Set a play, with each speaker's name centred over the speech."""
    y = area.top
    while y + 6 * sheet.size < area.bottom:
        sheet.line(
            sheet.body, [sheet.body.word()], (area.left, area.right), y + sheet.size / 2, "centre"
        )
        top = y + 1.2 * sheet.body.pitch
        end = min(area.bottom, top + sheet.body.pitch * sheet.rng.randint(1, 4))
        y = prose.paragraphs(sheet, Area(area.left, top, area.right, end)) + sheet.body.pitch
    return y


def letter(sheet: Sheet, area: Area) -> float:
    """Set a letter: a date, a greeting, a paragraph and a signature."""
    font, span, y = sheet.body, (area.left, area.right), area.top + sheet.size / 2
    if area.bottom - area.top < 7 * font.pitch:
        return area.top
    sheet.line(font, font.words(area.width / 3), span, y, "end")
    sheet.line(font, font.words(area.width / 3), span, y + 1.5 * font.pitch)
    body = area._replace(top=y + 2.5 * font.pitch, bottom=area.bottom - 2.5 * font.pitch)
    y = prose.paragraphs(sheet, body) + font.pitch
    sheet.line(font, font.words(area.width / 4), span, y, "end")
    return y + sheet.size
