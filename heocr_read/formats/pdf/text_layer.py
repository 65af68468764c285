"""The content stream that draws a page's words as invisible text."""

import re
from itertools import pairwise
from typing import NamedTuple

from heocr_read.document import Page
from heocr_read.formats.pdf import font
from heocr_read.formats.pdf.font import CONTROLS, NEXT_LINE, RLM, GlyphlessFont, advance
from heocr_read.formats.pdf.placement import Frame, Slot, frames
from heocr_read.formats.pdf.visual_order import BREAK, PHRASE, VisualWord, alone, visual_words
from truth_order import MARKS, direction

# Lengths are whole twentieths of an em, which is a tenth of a letter's height. Short numbers that
# repeat are what keeps a dense page small.
_EM = 20
_KERN_STEP = 50  # Thousandths of an em.
# A word keeps the scale and baseline of the one before, unless it would then be further off.
_MAX_SHORTFALL, _MAX_EXCESS, _BASELINE_TOLERANCE = 1, 6, 1
_PHRASE_TOLERANCE = 6  # PDFium reorders only strings that share a baseline.
# pdf.js cuts a line where it steps by a quarter of its height.
_MAX_STEP = 0.25
_MAX_LEVEL_RISE = 10  # From end to end. With more, a level highlight would leave the letters.
_MIN_GAP = 3
_MIN_SCALE = 10  # Any narrower, and viewers take a doubled yod for one letter printed twice.
# pdf.js takes a gap of 0.102 to 0.6 ems for a space. At a wider one it cuts the line, and gives
# the pieces in the wrong order. These limits leave room for rounding.
_PDFJS_SPACE = (0.132, 0.53)
_ZOOMS = (1, 4, 0.25, 16, 64, 256)

_STRING_ENDS = re.compile(f"([{BREAK}{PHRASE}])")
_STOP_AFTER_MARKS = re.compile(f"([.,:-])([{MARKS}]+)(.*)")
_MARKS_OFFSET = 0.08  # Ems. From about 0.12, PDFium finds a space between a stop and the marks.
_NEEDS_ESCAPE = re.compile(rb"[()\\]")


class _State(NamedTuple):
    """The text state that the words of one TJ operator share."""

    scale: int  # The width of an em.
    baseline: int
    # The text matrix is widened by this factor and Tz narrows it again. That moves nothing, but
    # pdf.js measures gaps by the matrix alone.
    zoom: float


def content(page: Page, glyphs: GlyphlessFont) -> bytes:
    """The operators for the page's text, in pixels from its bottom left corner."""
    right_to_left = direction(page.text) > 0
    return b"".join(
        _LineWriter(frame, glyphs).write(right_to_left, following)
        for frame, following in pairwise([*frames(page), None])
        if frame
    )


def _opens_with_mark(text: str) -> bool:
    return text.lstrip(BREAK + PHRASE + CONTROLS).startswith(tuple(MARKS))


class _LineWriter:
    """Sets one line's words from left to right, starting a new TJ only where it must."""

    def __init__(self, frame: Frame, glyphs: GlyphlessFont) -> None:
        self._frame, self._glyphs = frame, glyphs
        self._operators: list[bytes] = []
        self._array: list[bytes] = []  # The operands of the TJ in progress.
        self._state: _State | None = None
        self._pen = 0.0
        self._word_end = 0.0
        self._phrase_start = 0.0

    def write(self, page_right_to_left: bool, following: Frame | None) -> bytes:
        frame = self._frame
        words = visual_words(frame.line, page_right_to_left=page_right_to_left)
        self._lead(
            _opens_with_mark(words[0].text) or bool(following and frame.is_right_of(following))
        )
        for word, slot in zip(words, frame.slots, strict=True):
            self._word(word, slot)
            self._show("" if slot is frame.slots[-1] else " ")
        if page_right_to_left and len(words) > 1:
            # Poppler copies a selection from the right, but spaces it from the left. It would
            # join the first two words, if this did not stand before them.
            self._kern(self._pen + _MIN_GAP)
            self._show(alone(RLM))
        if following and frame.runs_into(following):
            # A space that stands well clear of both lines makes PDFium part them.
            clear = round(max(slot.baseline for slot in frame.slots) + 3) * _EM
            self._move(_State(_MIN_SCALE, clear, 1), self._pen, jump=True)
            self._show(" ")
        self._end_array()
        x, y = frame.direction * frame.em / _EM
        matrix = b"%g %g %g %g %d %d" % (*(round(n, 3) + 0 for n in (x, y, -y, x)), *frame.origin)
        start = b"q %s cm BT 3 Tr %s 1 Tf " % (matrix, font.NAME.encode())
        return start + b"".join(self._operators) + b" ET Q\n"

    def _lead(self, always: bool) -> None:
        """Begins the line with a character that other viewers skip, if pdf.js needs one.

        pdf.js takes a line's place, slope and height from its first character. If that is a mark,
        it adds it to the line before. It also puts nothing between a cell and the next to its left.
        """
        slots = self._frame.slots
        baselines = [slot.baseline * _EM for slot in slots]
        rise, run = baselines[-1] - baselines[0], (slots[-1].left - slots[0].left) * _EM
        steps = (abs(after - before) for before, after in pairwise(baselines))
        height = max(_EM, round((max(steps, default=0) + _BASELINE_TOLERANCE + 1) / _MAX_STEP))
        if abs(rise) > _MAX_LEVEL_RISE or height > _EM or always:
            slope = round(rise / max(run, _EM), 2) if abs(rise) > _MAX_LEVEL_RISE else 0
            matrix = _EM, _EM * slope, -height * slope, height, slots[0].left * _EM, baselines[0]
            self._operators.append(b"%g %g %.1f %d %.0f %.0f Tm" % matrix)
            self._operators.append(b"(%s)Tj " % self._string(NEXT_LINE))

    def _word(self, word: VisualWord, slot: Slot) -> None:
        ems = advance(_STRING_ENDS.sub("", word.text)) / 1000
        scale = self._scale(ems, (slot.right - slot.left) * _EM)
        baseline = self._baseline(slot.baseline * _EM, word.continues_phrase)
        left = (slot.left + slot.right) / 2 * _EM - ems * scale / 2
        zoom: float = 1
        if self._state:
            left = max(left, self._word_end + _MIN_GAP)
            zoom = self._zoom(word.text, (left - self._word_end) / _EM)
        state = _State(scale, baseline, zoom)
        if word.continues_phrase:
            # PDFium sorts strings by where they begin. A space just before the phrase puts this
            # word first for it, so that its reversal gives the right order.
            self._phrase_start -= 0.01
            self._move(state, self._phrase_start, jump=True)
            self._show(" ")
            self._kern(left)
        else:
            self._move(state, left)
        if not word.continues_phrase and (parts := _STOP_AFTER_MARKS.fullmatch(word.text)):
            self._show_stop_after_marks(*parts.groups())
        else:
            self._show(word.text)
        self._word_end = self._pen

    def _show_stop_after_marks(self, stop: str, marks: str, rest: str) -> None:
        """Sets a word that ends in a pointed letter and a stop, which PDFium would swap.

        The marks' string begins with spaces to the left of the stop, so that it is sorted first.
        pdf.js ignores two spaces where it would keep one.
        """
        assert self._state
        start = self._pen
        self._end_array()
        self._show(stop)
        self._move(self._state._replace(zoom=_ZOOMS[-1]), start - 0.5, jump=True)
        self._show("  ")
        self._kern(start + _MARKS_OFFSET * self._state.scale, step=10)
        self._show(marks)
        self._end_array()
        self._show(rest)

    def _scale(self, ems: float, width: float) -> int:
        if self._state and -_MAX_SHORTFALL <= self._state.scale * ems - width <= _MAX_EXCESS:
            return self._state.scale
        return max(round((width + 2) / max(ems, 0.1)), _MIN_SCALE)

    def _baseline(self, wanted: float, in_phrase: bool) -> int:
        tolerance = _PHRASE_TOLERANCE if in_phrase else _BASELINE_TOLERANCE
        if self._state and abs(self._state.baseline - wanted) <= tolerance:
            return self._state.baseline
        return round(wanted)

    def _zoom(self, text: str, gap: float) -> float:
        """The zoom at which pdf.js sees exactly one space in a gap of so many ems."""
        assert self._state
        if _opens_with_mark(text):
            # It puts the written space before a mark, and must not find another after it.
            return _ZOOMS[-1]
        least, most = _PDFJS_SPACE
        fitting = (zoom for zoom in (self._state.zoom, *_ZOOMS) if least <= gap / zoom <= most)
        return next(fitting, 1)

    def _move(self, state: _State, x: float, *, jump: bool = False) -> None:
        """Changes the text state and goes on at `x`. With `jump`, a new string begins there."""
        old = self._state or _State(_EM, 0, 1)
        if jump or not self._state or state.zoom != old.zoom:
            self._end_array()
            self._pen = round(x, 2 if jump else 0)
            self._operators.append(b"%g 0 0 %d %g 0 Tm " % (_EM * state.zoom, _EM, self._pen))
        else:
            self._kern(x)
        if state != old:
            self._end_array()
        if state.scale / state.zoom != old.scale / old.zoom:
            self._operators.append(b"%.8g Tz " % (100 * state.scale / state.zoom / _EM))
        if state.baseline != old.baseline:
            self._operators.append(b"%.3g Ts " % (state.baseline / _EM))
        self._state = state

    def _kern(self, x: float, step: int = _KERN_STEP) -> None:
        assert self._state
        if kern := step * round((x - self._pen) / self._state.scale * 1000 / step):
            self._array.append(b"%d" % -kern)
            self._pen += kern * self._state.scale / 1000

    def _show(self, text: str) -> None:
        assert self._state
        for piece in filter(None, _STRING_ENDS.split(text)):
            if piece == PHRASE:
                self._phrase_start = self._pen
            if piece in (BREAK, PHRASE):
                self._end_array()
                continue
            codes = self._string(piece)
            if self._array and self._array[-1].endswith(b")"):
                self._array[-1] = self._array[-1][:-1] + codes + b")"
            else:
                self._array.append(b"(%s)" % codes)
            self._pen += advance(piece) * self._state.scale / 1000

    def _string(self, text: str) -> bytes:
        """What stands between the brackets of a literal string, half the length of a hex one."""
        return _NEEDS_ESCAPE.sub(rb"\\\g<0>", self._glyphs.encode(text)).replace(b"\r", b"\\r")

    def _end_array(self) -> None:
        if self._array:
            self._operators.append(b"[%s]TJ " % b"".join(self._array))
            self._array = []
