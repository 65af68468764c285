"""The line finder, on typeset pages in held-out faces and on pages with no print."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Figure, logistic_regression, unseen_text
from heocr_base import images
from heocr_base.parallel import each
from heocr_read import Line, Reader
from heocr_read.layout import finder, mending
from heocr_read.layout.neighbours import Lines
from heocr_read.layout.pyramid import Pyramid
from heocr_tess.scoring.metrics import percent
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.pages import TypesetPage, typeset_page

PAGES = 150
_LETTER_HEIGHTS = (12, 16, 22, 30)  # Pixels: ten-point type at 160 to 400 dpi.


def measure(folder: Path) -> Iterator[Figure]:
    reader, typesetter = Reader(), Typesetter(Corpus(unseen_text()), FontSet.TEST)

    def read(number: int) -> Counter[str]:
        page = typeset_page(typesetter, f"test {number}", _LETTER_HEIGHTS[number % 4])
        return tally(page, [found.line for found in reader.read_lines(page.scan)])

    total = sum(each(read, range(PAGES)), Counter[str]())
    for name, part, whole, least in (
        ("lines found whole", "whole", "lines", 99.5),
        ("lines of five letters or more found whole", "long whole", "long", 99.5),
        ("successive lines in order", "in order", "pairs", 99),
    ):
        share, beside = percent(total[part], total[whole]), f"{total[part]} of {total[whole]}"
        yield Figure(f"Typeset pages: {name}", share, "%", beside, least=least)
    yield Figure("Typeset pages: lines invented and not marked doubtful", total["invented"])

    other = replace(typesetter, font_set=FontSet.SELECT)
    odds = fitted_space_odds(typeset_page(other, f"select {n}", 16) for n in range(PAGES))
    yield Figure("Pages on which spaces and gutters were fitted", PAGES, "", f"{odds.round(2)}")

    rng, halftone = np.random.default_rng(0), DATA / "cases/layout/halftone.png"
    scans = [rng.integers(0, 256, (3500, 2500), np.uint8), np.full((3500, 2500), 240, np.uint8)]
    scans += [images.read_grey(halftone)] if halftone.exists() else []
    for name, scan in zip(("Noise", "A blank page", "A halftone"), scans, strict=False):
        start, count = time.perf_counter(), len(reader.read_lines(scan))
        yield Figure(
            f"{name}: lines invented", count, "", f"{time.perf_counter() - start:.1f} s", most=0
        )


def fitted_space_odds(pages: Iterable[TypesetPage]) -> np.ndarray:
    """The regression that tells a space from a gutter, for the bundled network."""
    features, are_spaces = [], []
    for page in pages:
        maps, traces = finder.at_best_scale(Pyramid(page.scan))
        if traces and page.lines:
            lines = Lines(traces)
            pairs, found = mending.gap_features(lines, maps)
            gaps = lines.across(*pairs.T)[:, 4]
            features.append(found)
            are_spaces += [
                any(
                    m[0, 0] < x < m[-1, 0] and abs(np.interp(x, *m.T) - y) < page.size / 2
                    for m in page.centrelines
                )
                for x, y in gaps
            ]
    return logistic_regression(np.vstack(features), np.array(are_spaces))


def tally(page: TypesetPage, found: Sequence[Line]) -> Counter[str]:
    """A line is whole if one found line holds all of it, and nothing from outside its row."""
    holders = [
        _holders(middle, line.size, found)
        for middle, line in zip(page.centrelines, page.lines, strict=True)
    ]
    row: dict[int, int] = {}
    for number, line in enumerate(page.lines):
        row[id(line)] = row[id(line.previous_cell)] if line.previous_cell else number
    rows_held = Counter(
        holder
        for holder, _ in {
            (h, row[id(line)])
            for line, (_, some) in zip(page.lines, holders, strict=True)
            for h in some
        }
    )
    counts, places = Counter[str](), []
    for line, (complete, _) in zip(page.lines, holders, strict=True):
        places.append(next((holder for holder in complete if rows_held[holder] == 1), None))
        is_whole, is_long = places[-1] is not None, bool(line.right - line.left > 4 * line.size)
        counts.update(
            {"lines": 1, "whole": is_whole, "long": is_long, "long whole": is_whole and is_long}
        )
    for (before, after), line in zip(pairwise(places), page.lines[1:], strict=True):
        if before is not None and after is not None and not line.unordered:
            between = range(before + 1, after)
            in_order = before <= after and not any(rows_held[number] for number in between)
            counts.update({"pairs": 1, "in order": in_order})
    counts["invented"] = sum(not rows_held[n] and not line.doubtful for n, line in enumerate(found))
    return counts


def _holders(middle: np.ndarray, size: float, found: Sequence[Line]) -> tuple[list[int], list[int]]:
    """The found lines that run along all of a true line's middle, and along a part of it."""
    complete, partial = [], []
    for number, line in enumerate(found):
        left, top, right, bottom = line.box
        if top < middle[:, 1].max() and middle[:, 1].min() < bottom:
            x, y = np.array(sorted(line.baseline)).T
            along = abs(np.interp(middle[:, 0], x, y) - size / 2 - middle[:, 1]) < 0.45 * size
            along &= (middle[:, 0] > left - 0.15 * size) & (middle[:, 0] < right + 0.15 * size)
            complete += [number] * bool(along.all())
            partial += [number] * bool(along.sum() > 2)
    return complete, partial
