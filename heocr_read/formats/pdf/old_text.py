"""The text that a PDF's page already has, and how much of it can be seen."""

import ctypes
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

from heocr_read.document import Page, Word
from truth_order import LETTERS

_PREVIEW_SIDE = 1200  # Pixels. Even small print then changes some of them.
_MAX_TRIALS = 4  # A scan is followed by at most a few stamps and logos, each with its own text.


class OldText(NamedTuple):
    covering_images: int  # All the text that is drawn before this many images lies under them.
    visible: np.ndarray  # A row for each visible character: x and y in pixels, and 1 if Hebrew.


def find_old_text(source: Any, size: tuple[int, int]) -> OldText | None:
    """What text a PDFium page has, or None if it has none. It was read at this size in pixels."""
    objects = list(source.get_objects([raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE]))
    if not any(map(_is_text, objects)):
        return None
    objects = [each for each in objects if not _is_text(each) or _is_painted(each)]
    covering_images, covered = _covered_text(source, objects)
    visible = [each for each in objects if _is_text(each)][covered:]
    return OldText(covering_images, _characters(source, visible, size))


def without_visible_words(page: Page, old: OldText) -> Page:
    """The page less the words that its PDF already shows as text, which would be found twice.

    Many old Hebrew fonts copy as Latin letters, so a Hebrew word read over those is kept.
    """
    hebrew = old.visible[old.visible[:, 2] == 1]

    def is_shown(word: Word) -> bool:
        points = (hebrew if set(word.text) & set(LETTERS) else old.visible)[:, :2]
        return bool(((points >= word.box[:2]) & (points <= word.box[2:])).all(axis=1).any())

    if not len(old.visible):
        return page
    lines = [
        replace(line, words=[word for word in line.words if not is_shown(word)])
        for line in page.lines
    ]
    return replace(page, lines=lines)


def _is_text(item: Any) -> bool:
    return item.type == raw.FPDF_PAGEOBJ_TEXT


def _is_painted(text: Any) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    if mode != raw.FPDF_TEXTRENDERMODE_FILL:
        return mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    *colour, alpha = (ctypes.c_uint(255) for _ in "rgba")
    raw.FPDFPageObj_GetFillColor(text, *colour, alpha)
    return alpha.value > 0


def _covered_text(source: Any, objects: list[Any]) -> tuple[int, int]:
    """How many images, counted from the first, hide all text before them, and how much that is.

    An image may be transparent, so the page is drawn without the text to see that nothing changes.
    """
    text: list[Any] = []
    images: list[Any] = []
    trials = []
    for is_text, group in groupby(objects, _is_text):
        (text if is_text else images).extend(group)
        if text and not is_text:
            trials.append((len(images), len(text)))
    if not trials:
        return 0, 0
    original = _preview(source)
    for image_count, text_count in reversed(trials[:_MAX_TRIALS]):
        # Text in a font that PDFium lacks is not drawn either, so its place is checked too.
        if _share_under(images[:image_count], text[:text_count]) > 0.5:
            _set_active(text[:text_count], False)
            unchanged = np.array_equal(_preview(source), original)
            _set_active(text, True)
            if unchanged:
                return image_count, text_count
    return 0, 0


def _share_under(images: list[Any], text: list[Any]) -> float:
    covers, boxes = (np.array([_bounds(each) for each in items]) for items in (images, text))
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2)[:, None]
    return ((centres >= covers[:, :2]) & (centres <= covers[:, 2:])).all(2).any(1).mean()


def _characters(source: Any, text: list[Any], size: tuple[int, int]) -> np.ndarray:
    """The rows of `OldText.visible` for these text objects, on an image of this size."""
    if not text:
        return np.empty((0, 3))
    wanted = {_address(each.raw) for each in text}
    characters, x, y, rows = source.get_textpage(), ctypes.c_int(), ctypes.c_int(), []
    for index in range(characters.count_chars()):
        character = chr(raw.FPDFText_GetUnicode(characters, index))
        owner = _address(raw.FPDFText_GetTextObject(characters, index))
        if owner in wanted and not character.isspace():
            left, bottom, right, top = characters.get_charbox(index)
            centre = (left + right) / 2, (bottom + top) / 2
            raw.FPDF_PageToDevice(source, 0, 0, *size, 0, *centre, x, y)
            rows.append((x.value, y.value, character in LETTERS))
    return np.reshape(rows, (-1, 3))


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _bounds(item: Any) -> tuple[float, ...]:
    """An object's box on the page. PDFium gives it in the coordinates of the form that holds it."""
    bounds = item.get_bounds()
    while item := item.container:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _set_active(objects: list[Any], active: bool) -> None:
    for each in objects:
        raw.FPDFPageObj_SetIsActive(each, active)


def _preview(page: Any) -> np.ndarray:
    scale = _PREVIEW_SIDE / max(page.get_size())
    return page.render(scale, draw_annots=False, may_draw_forms=False).to_numpy().copy()
