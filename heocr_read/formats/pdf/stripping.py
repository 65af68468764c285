"""Removing an earlier OCR layer from a page's content."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Name

_SHOWS = {"Tj", "TJ", "'", '"'}
_MOVES = {"Tm", "Td", "TD", "T*", "'", '"'}
_PAINTS = _SHOWS | {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "sh", "Do", "INLINE IMAGE"}
_INVISIBLE = 3  # The text rendering mode that neither fills nor strokes.

Instruction = Any  # pikepdf has one class for operators and another for inline images.


def strip_hidden_text(pdf: pikepdf.Pdf, page: pikepdf.Page, covering_images: int) -> None:
    """Removes text that is invisible, transparent or drawn before the first `covering_images`."""
    _Stripper(pdf, covering_images).strip_page(page)


class _Paint(NamedTuple):
    """The part of the graphics state that decides whether text can be seen."""

    mode: int = 0
    fill_alpha: float = 1

    @property
    def is_invisible(self) -> bool:
        return self.mode == _INVISIBLE or (self.mode == 0 and self.fill_alpha == 0)


@dataclass
class _Stripper:
    """One pass over a page's content, and over the forms that it draws."""

    pdf: pikepdf.Pdf
    covering_images: int
    _images: int = 0

    def strip_page(self, page: pikepdf.Page) -> None:
        kept = self._stripped(page, page.resources, _Paint(), ())
        if kept is not None:
            page.Contents = self.pdf.make_stream(pikepdf.unparse_content_stream(kept))
            page.remove_unreferenced_resources()

    def _stripped(
        self, content: Any, resources: pikepdf.Object, paint: _Paint, parents: tuple[object, ...]
    ) -> list[Instruction] | None:
        """The instructions without hidden text, or None if they have none."""
        kept: list[Instruction] = []
        hidden, stack, changed = set[int](), [], False
        for instruction in pikepdf.parse_content_stream(content):
            operator, operands = str(instruction.operator), instruction.operands
            if operator == "q":
                stack.append(paint)
            elif operator == "Q" and stack:
                paint = stack.pop()
            elif operator in ("Tr", "gs"):
                paint = _updated(paint, operator, operands, resources)
            elif operator == "INLINE IMAGE":
                self._images += 1
            elif operator in _SHOWS:
                # Modes from 4 up clip what is drawn later, so such text shapes the page.
                if paint.is_invisible or (self._images < self.covering_images and paint.mode < 4):
                    hidden.add(len(kept))
            elif operator == "Do" and operands:
                drawn = self._drawn(operands[0], resources, paint, parents)
                if drawn is not None:
                    kept += drawn
                    changed = True
                    continue
            kept.append(instruction)
        if hidden:
            return _without(kept, hidden)
        return kept if changed else None

    def _drawn(
        self, name: Any, resources: pikepdf.Object, paint: _Paint, parents: tuple[object, ...]
    ) -> list[Instruction] | None:
        """What takes the place of `name Do`, or None if it stays."""
        form = _resource(resources, Name.XObject, name)
        if not isinstance(form, pikepdf.Stream) or form.objgen in parents:
            return None
        if form.get(Name.Subtype) != Name.Form:
            self._images += 1
            return None
        own = form.get(Name.Resources, resources)
        kept = self._stripped(form, own, paint, (*parents, form.objgen))
        if kept is None:
            return None
        if not any(str(instruction.operator) in _PAINTS for instruction in kept):
            return []
        # Other pages may draw the same form, with no image over it.
        copy = self.pdf.make_stream(pikepdf.unparse_content_stream(kept))
        for key in form.keys() - {"/Length", "/Filter", "/DecodeParms"}:
            copy[key] = form[key]
        resources.XObject[new_name := Name(f"/Form{copy.objgen[0]}Stripped")] = copy
        return [_instruction("Do", new_name)]


def _resource(resources: pikepdf.Object, kind: Name, name: Any) -> Any:
    """The named resource, or None if a faulty file lacks it."""
    with suppress(KeyError, TypeError, ValueError):
        return resources[kind][name]
    return None


def _updated(paint: _Paint, operator: str, operands: Any, resources: pikepdf.Object) -> _Paint:
    with suppress(IndexError, KeyError, TypeError, ValueError):  # Viewers skip a faulty operator.
        if operator == "Tr":
            return paint._replace(mode=int(operands[0]))
        return paint._replace(fill_alpha=float(resources[Name.ExtGState][operands[0]][Name.ca]))
    return paint


def _instruction(operator: str, *operands: Any) -> Instruction:
    return pikepdf.ContentStreamInstruction(list(operands), pikepdf.Operator(operator))


def _without(instructions: list[Instruction], hidden: set[int]) -> list[Instruction]:
    """The instructions less the hidden text at these positions, with visible text unmoved."""
    kept: list[Instruction] = []
    # Whether later text that stays depends on the current point, or on the start of the line.
    point_matters = line_matters = False
    for position in reversed(range(len(instructions))):
        instruction = instructions[position]
        operator, operands = str(instruction.operator), instruction.operands
        if operator in _SHOWS and (position not in hidden or point_matters):
            kept.append(instruction)
            point_matters = line_matters = True
        elif operator in ("'", '"'):
            kept += [_instruction("T*")] * line_matters
            kept += map(_instruction, ("Tw", "Tc"), list(operands)[:-1])
        elif operator not in _SHOWS and (line_matters or operator not in ("Tm", "Td", "T*")):
            kept.append(instruction)
        if operator in _MOVES or operator == "BT":
            point_matters = False
        if operator in ("Tm", "BT"):
            line_matters = False
    return kept[::-1]
