"""From an XML or HTML tree to text: what the formats with markup have in common."""

from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from heocr_base.errors import InputError

Element = etree._Element


def parse_xml(content: bytes, path: Path) -> Element:
    """Returns the root, with namespaces taken off the tags. Raises InputError for bad XML."""
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} holds broken XML ({error.msg}). Save it again.") from error
    for element in root.iter(etree.Element):
        element.tag = str(element.tag).rpartition("}")[2]
    return root


def drop(elements: Iterable[Element]) -> None:
    """Removes the elements' content, and keeps the text that follows each."""
    for element in list(elements):
        element.clear(keep_tail=True)
        element.tag = "dropped"


def move_to_end(elements: Iterable[Element], root: Element) -> None:
    """Makes each element a last paragraph of `root`, so that a note interrupts no sentence."""
    for element in list(elements):
        paragraph = etree.SubElement(root, "p")
        paragraph.text = element.text
        paragraph.extend(list(element))
        drop([element])


def text_of(root: Element, blocks: Iterable[str]) -> str:
    """All the text under `root`, with a line break round each element whose tag is in `blocks`."""
    breaks, pieces = set(blocks), []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        pieces.append("\n" if element.tag in breaks else "")
        pieces.append((element.text if event == "start" else element.tail) or "")
    return "".join(pieces)
