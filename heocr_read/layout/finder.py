"""Finding the lines of a page, in type of any size, by running the network at several scales."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from heocr_read.layout.blocks import Rows, find_blocks
from heocr_read.layout.maps import BAND, LETTER, Channel, Maps, predict
from heocr_read.layout.pyramid import Pyramid
from heocr_read.layout.tracing import Trace, trace_lines
from heocr_read.layout.unread import overlooked

_GLANCE = 250_000  # Pixels. A book's page at this size has letters from 3 to 15 pixels high.
_MOST_PIXELS = 16_000_000  # A broadsheet in small type needs 12 million, and 0.7 GB.
_MOST_ENLARGED = 2.2  # Print at 60 dpi has letters of 4 pixels.
_GOOD_SIZES = (6.8, 10.5)  # Letter heights in pixels at which a scale need not be changed.
_SMALLEST, _LARGEST = 4.8, 19  # Outside these, a line is better found at another scale.
_COARSER = 3.5  # Between scales, so that their ranges of letter heights meet.
_MOST_CRUMBS = 20  # For each sure line. A page with more is a picture, whose grain they are.
_SIDEWAYS_LETTERS = 10  # Less than two words' worth of sideways print is taken for a mistake.
# Of the network's certainty, which is its mean probability over a line's band.
_SURE = 0.84  # Print, if it is a few letters long too.
_SURE_AT_ANOTHER_SCALE = 0.75  # The least for a line that the main scale did not find.
_SPECK = 0.6  # Below this, something of one letter's width is dirt.


@dataclass(frozen=True)
class Layout:
    """The level lines of a page, before they are read."""

    blocks: list[Rows]  # In no order: that depends on the language, which only reading tells.
    sideways: float  # The share of the page's print that runs up or down it.


def find_layout(page: Pyramid) -> Layout:
    """The page's level lines, grouped into blocks."""
    (maps, traces), limit = at_best_scale(page), _finest_scale(page)
    scale, found = maps.scale[1], [(trace, maps.scale[1]) for trace in traces]
    if any(t.size * scale < _SMALLEST and _is_sure(t) for t in traces) and limit > 1.3 * scale:
        finer = min(limit, 2 * scale)
        found += ((trace, finer) for trace in trace_lines(predict(page, finer)))
    coarser = scale / _COARSER
    while coarser * min(page.shape) > 3 * LETTER:
        large = (t for t in trace_lines(predict(page, coarser)) if t.size * scale > 0.8 * _LARGEST)
        found += ((trace, coarser) for trace in large)
        coarser /= _COARSER
    traces = _best_of_each(found, scale)
    sure = list(filter(_is_sure, traces))
    if len(traces) > _MOST_CRUMBS * (1 + len(sure)):
        traces = sure
    blocks = find_blocks(traces, maps) + [[[trace]] for trace in overlooked(page, traces)]
    return Layout(blocks, _sideways_share(maps))


def _finest_scale(page: Pyramid) -> float:
    return min(_MOST_ENLARGED, math.sqrt(_MOST_PIXELS / page.size))


def at_best_scale(page: Pyramid) -> tuple[Maps, list[Trace]]:
    """Starts from a glance, and rescales until the smaller of the common type suits the network."""
    limit = _finest_scale(page)
    scale = min(limit, math.sqrt(_GLANCE / page.size))
    for attempt in range(3):
        maps = predict(page, scale)
        traces = trace_lines(maps)
        if sure := list(filter(_is_sure, traces)):
            size = _usual_size(sure)
            low, high = _GOOD_SIZES
            wanted = scale if low < size * scale < high else min(limit, LETTER / size)
        else:  # The print may be too small to be seen at a glance.
            wanted = scale if attempt else min(limit, 2.5 * scale)
        if abs(math.log(wanted / scale)) < 0.1:
            break
        scale = wanted
    return maps, traces


def _is_sure(trace: Trace) -> bool:
    """Whether it is unlike the crumbs that dirt and pictures give."""
    return trace.certainty > _SURE and trace.width > 2.5 * trace.size


def _usual_size(traces: list[Trace]) -> float:
    """The letter height that a quarter of the letters do not reach."""
    ordered = sorted(traces, key=lambda trace: trace.size)
    letters = np.cumsum([trace.width / trace.size for trace in ordered])
    return ordered[letters.searchsorted(letters[-1] / 4)].size


def _best_of_each(found: list[tuple[Trace, float]], main_scale: float) -> list[Trace]:
    """One trace for each line that was found at several scales."""

    def misfit(trace: Trace, scale: float) -> float:
        """0 for a long line at the main scale; more the less the scale suits the letters."""
        if scale == main_scale and _SMALLEST <= trace.size * scale <= _LARGEST:
            # A crumb of a large letter can look like a small line.
            return 0 if trace.width > 8 * trace.size else 1 + (1 - trace.certainty)
        return (
            0.01 + abs(math.log(trace.size * scale / LETTER)) + 4 * max(0, 0.85 - trace.certainty)
        )

    main = [trace for trace, scale in found if scale == main_scale]
    kept: list[tuple[Trace, float]] = []
    for trace, scale in sorted(found, key=lambda pair: misfit(*pair)):
        is_speck = trace.certainty < _SPECK and trace.width < 1.5 * trace.size
        if is_speck or (scale != main_scale and trace.certainty < _SURE_AT_ANOTHER_SCALE):
            continue
        if scale < main_scale and _is_a_stack_of_lines(trace, main):
            continue
        rivals = kept if misfit(trace, scale) else []
        if not any(at != scale and _overlap(trace, other) for other, at in rivals):
            kept.append((trace, scale))
    return [trace for trace, _ in kept]


def _is_a_stack_of_lines(large: Trace, others: list[Trace]) -> bool:
    """From afar, a stack of short lines, such as a table's cells, looks like one large word."""
    surer = [t for t in others if t.certainty > large.certainty and _overlap(large, t)]
    return any(
        one.left < other.right and other.left < one.right for one, other in combinations(surer, 2)
    )


def _overlap(one: Trace, other: Trace) -> bool:
    left, right = max(one.left, other.left), min(one.right, other.right)
    if right - left < 0.3 * min(one.width, other.width):
        return False
    middle = np.array((left + right) / 2)
    return bool(abs(one.y_at(middle) - other.y_at(middle)) < 0.45 * (one.size + other.size))


def _sideways_share(maps: Maps) -> float:
    """By area of letters: the sideways map is 0.8 of a letter thick, in cells of four pixels."""
    sideways = np.count_nonzero(maps.channels[Channel.SIDEWAYS] > 1) * 4 / 0.8
    level = np.count_nonzero(maps.band > 0) / BAND
    return sideways / (sideways + level) if sideways > _SIDEWAYS_LETTERS * LETTER**2 else 0.0
