"""Typesetting a page or a spread in a random layout, and then warping and scanning it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting import random_text
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.pages import display, pictures, prose, scanning
from heocr_tess.typesetting.pages.sheet import Area, Sheet, TypesetLine

Layout = Callable[[Sheet, Area], float]
_POINTS = 14  # Along each line, enough to follow its curl.


@dataclass(frozen=True)
class TypesetPage:
    """A scan and its lines in reading order. Each curve is rows of x and y, from the left."""

    scan: Pixels
    lines: list[TypesetLine]  # Their coordinates are from before the page was bent.
    centrelines: np.ndarray  # The curve through the middle of each line.
    column_links: (
        np.ndarray
    )  # Pairs of curves: the shared parts of two successive lines of a column.
    row_links: np.ndarray  # Curves across the gaps between successive cells of a row.
    row_link_sizes: list[float]
    size: float  # The height of a letter of the body type.


def typeset_page(typesetter: Typesetter, seed: str, size: float = 12) -> TypesetPage:
    """Return a random page with its ground truth. A seed always gives the same page.

    `size` is the height of a letter of the body type, in pixels.
    """
    rng = Random(f"page {seed}")
    english, leaves = rng.random() < 0.09, rng.choice((1, 1, 1, 1, 2))
    width = size * rng.uniform(28, 55 if leaves == 2 else rng.choice((60, 100)))
    height, margin = size * rng.uniform(50, 95), size * rng.uniform(1.5, 10)
    gutter = size * rng.choice((rng.uniform(1.5, 4), rng.uniform(4, 14)))
    shape = (
        round(height + 2 * margin + 4 * size),
        round(leaves * width + (leaves - 1) * gutter + 2 * margin),
    )
    insertions = (
        "english" if english else rng.choice(("none", "none", "none", "none", "digits", "latin"))
    )
    typesetter = replace(
        typesetter, insertions=insertions, pointing="plain" if english else typesetter.pointing
    )
    sheet = Sheet(np.zeros(shape, np.uint8), typesetter, size, rng, english)
    for leaf in range(leaves):
        right, top = shape[1] - margin - leaf * (width + gutter), margin + size * rng.uniform(1, 3)
        _fill_page(sheet, Area(right - width, top, right, top + height))
    verso = np.roll(
        sheet.ink[:: rng.choice((1, -1)), ::-1], rng.randrange(round(9 * size)), axis=0
    ).copy()
    _add_reader_marks(sheet, margin)
    if rng.random() < 0.02:  # A blank page, through which the other side may show.
        sheet.ink[:], sheet.lines = 0, []
    elif rng.random() < 0.08:
        pictures.photograph(sheet, Area(0, 0, shape[1], shape[0]))
        sheet.lines = []
    if english:
        sheet.ink = sheet.ink[:, ::-1].copy()
        for line in sheet.lines:
            line.left, line.right = shape[1] - line.right, shape[1] - line.left
    spine = shape[1] * (0.5 if leaves == 2 else rng.choice((0, 1)))
    warp = scanning.random_warp(shape, size, spine, rng)
    scanning.add_page_edges(sheet.ink, verso, margin, size, rng)
    scan = scanning.simulate_page_scan(
        scanning.warp_image(sheet.ink, warp), verso, size, spine, rng
    )
    return _with_ground_truth(scan, sheet, warp)


def _with_ground_truth(scan: Pixels, sheet: Sheet, warp: scanning.Warp) -> TypesetPage:
    """Pair the scan with the curves of its lines and their links, warped as the ink was."""

    def curves(spans: list[tuple[float, float, float]]) -> np.ndarray:
        left, right, y = np.reshape(spans, (-1, 3)).T
        xs = np.linspace(left, right, _POINTS, axis=1)
        return scanning.warp_points(
            np.stack([xs, np.broadcast_to(y[:, None], xs.shape)], axis=2), warp
        )

    shared, gaps, gap_sizes = [], [], []
    for line in sheet.lines:
        if (above := line.line_above) and max(line.left, above.left) < min(line.right, above.right):
            span = max(line.left, above.left), min(line.right, above.right)
            shared += [(*span, above.middle), (*span, line.middle)]
        if before := line.previous_cell:
            gaps.append((min(line.right, before.right), max(line.left, before.left), line.middle))
            gap_sizes.append(line.size)
    centrelines = curves([(line.left, line.right, line.middle) for line in sheet.lines])
    columns = curves(shared).reshape(-1, 2, _POINTS, 2)
    return TypesetPage(scan, sheet.lines, centrelines, columns, curves(gaps), gap_sizes, sheet.size)


def _fill_page(sheet: Sheet, area: Area) -> None:
    rng, size = sheet.rng, sheet.size
    if sheet.happens(0.07):
        display.title(sheet, area)
        return
    if sheet.happens(0.05):
        display.captioned_picture(sheet, area)
        return
    if sheet.happens(0.6):
        area = area._replace(top=display.running_head(sheet, area) + size * rng.uniform(0.4, 3))
    notes = size * rng.uniform(3, 12) * sheet.happens(0.2)
    short = (area.bottom - area.top) * rng.uniform(0.2, 0.7) * sheet.happens(0.12)
    y = _stack(sheet, area._replace(bottom=area.bottom - notes - short - 3 * size))
    if notes:
        y = prose.footnotes(
            sheet, area._replace(top=y + size, bottom=min(y + notes, area.bottom - 3 * size))
        )
    if sheet.happens(0.35) and y < area.bottom - 2 * size:
        top = rng.choice((y + 1.5 * size, area.bottom - size))
        number = sheet.body.set(random_text.lone_sign(rng), 1)
        sheet.line(
            sheet.body,
            [number],
            (area.left, area.right),
            top,
            rng.choice(("start", "centre", "end")),
        )


def _stack(sheet: Sheet, area: Area) -> float:
    """Set random layouts one under another until the area is full."""
    rng, size, y = sheet.rng, sheet.size, area.top
    layouts = {
        layout: weight
        for layout, weight, narrowest in _LAYOUTS
        + _HELD_OUT * (sheet.typesetter.font_set == FontSet.TEST)
        if area.width > narrowest * size
    }
    while y + 3 * size < area.bottom:
        layout = rng.choices(list(layouts), list(layouts.values()))[0]
        height = size * math.exp(rng.uniform(2, 3.3) if layout in _SHORT else rng.uniform(2.4, 5))
        y = max(y, layout(sheet, area._replace(top=y, bottom=min(area.bottom, y + height))))
        y += size * rng.choice((rng.uniform(0.7, 1.5), rng.uniform(1, 4)))
    return y - size / 2


def _newspaper(sheet: Sheet, area: Area) -> float:
    top = display.heading(sheet, area, sheet.rng.uniform(2, 7)) + sheet.size
    return prose.columns(sheet, area._replace(top=top), _stack) if top < area.bottom else top


def _short_columns(sheet: Sheet, area: Area) -> float:
    """Set columns of a few lines, whose gutter is the hardest to detect."""
    bottom = area.top + sheet.body.pitch * sheet.rng.randint(4, 7)
    return prose.columns(sheet, area._replace(bottom=min(area.bottom, bottom)))


def _other_font(sheet: Sheet, area: Area) -> float:
    """Set a quotation or an introduction, in its own font and often indented."""
    inset = area.width * sheet.rng.choice((0, 0.06, 0.12))
    font = sheet.font(sheet.rng.uniform(0.6, 1.4))
    return prose.paragraphs(
        sheet, area._replace(left=area.left + inset, right=area.right - inset), font
    )


def _add_reader_marks(sheet: Sheet, margin: float) -> None:
    height, width = sheet.ink.shape
    for _ in range(sheet.rng.choice((0, 0, 0, 1, 3))):
        left = sheet.rng.choice((0, width - margin, sheet.rng.uniform(0, width)))
        pictures.handwriting(sheet, Area(left, 0, left + margin * sheet.rng.uniform(1, 3), height))
    if sheet.happens(0.2):
        pictures.dust(sheet)
    if sheet.happens(0.12):
        pictures.underlines(sheet)


# Each layout, how often it is drawn, and the least width that it needs, in letter heights.
_LAYOUTS: list[tuple[Layout, float, float]] = [
    (prose.paragraphs, 22, 0),
    (_other_font, 6, 0),
    (prose.columns, 14, 32),
    (prose.commentaries, 34, 48),
    (_short_columns, 3, 32),
    (prose.with_margin_notes, 10, 34),
    (prose.round_a_picture, 1.5, 34),
    (prose.typewritten, 4.5, 26),
    (_newspaper, 5, 48),
    (display.heading, 16, 0),
    (display.asterisks, 14, 12),
    (display.verse, 6, 14),
    (display.hemistichs, 3, 28),
    (display.table, 5, 24),
    (display.contents, 5, 22),
    (display.numbered_list, 3, 16),
    (display.captioned_picture, 6, 0),
    (display.labelled_map, 1.5, 20),
    (display.boxed, 8, 12),
    (pictures.ornament, 8, 0),
]
_HELD_OUT: list[tuple[Layout, float, float]] = [(display.dialogue, 8, 20), (display.letter, 8, 20)]
_SHORT = (display.boxed, display.heading, _other_font)
