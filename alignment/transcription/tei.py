"""TEI: what the source prints, not what its editor made of it."""

from pathlib import Path

from lxml import etree

from alignment.text_files import read_bytes
from alignment.transcription import trees
from heocr_base.errors import InputError

_ROOTS = ("TEI", "TEI.2", "teiCorpus")
_MILESTONES = ("lb", "pb", "cb")
_BLOCKS = """ab argument byline cell closer dateline div docAuthor docImprint docTitle epigraph
    head item l label lg line opener p row salute signed sp speaker titlePart trailer zone"""
_EDITORIAL = "teiHeader facsimile standOff figDesc desc gap supplied ex"
_EMENDED = ("corr", "reg", "expan")
_JOIN = "\ufdd0"  # A noncharacter, which stands for a break inside a word until spaces are gone.


def is_tei(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            _, root = next(etree.iterparse(file, events=("start",), resolve_entities=False))
        except (etree.XMLSyntaxError, StopIteration):
            return False
    return str(root.tag).rpartition("}")[2] in _ROOTS


def read(path: Path) -> str:
    root = trees.parse_xml(read_bytes(path), path)
    if root.tag not in _ROOTS:
        raise InputError(
            f"{path} is XML, but not TEI. Save its text as .txt. ALTO and PAGE files need no "
            "aligning: give their folder to `heocr-tess train`."
        )
    trees.drop(root.iter(*_EDITORIAL.split()))
    trees.drop(note for note in root.iter("note") if _is_editorial(note))
    for alternatives in list(root.iter("choice", "app")):
        _keep_printed(alternatives)
    trees.move_to_end(root.iter("note", "fw", "figure"), root)
    for milestone in root.iter(*_MILESTONES):
        milestone.text = _JOIN if milestone.get("break") == "no" else "\n"
    return _joined(trees.text_of(root, _BLOCKS.split()).split(_JOIN))


def _is_editorial(note: trees.Element) -> bool:
    """A note that someone is responsible for is an editor's, unless it has a place on the page."""
    return note.get("type") == "editorial" or ("resp" in note.attrib and "place" not in note.attrib)


def _keep_printed(alternatives: trees.Element) -> None:
    """Leaves the uncorrected form of a <choice>, or the lemma of an <app>."""
    ranked = sorted(alternatives, key=lambda form: (form.tag != "lem", form.tag in _EMENDED))
    trees.drop(ranked[1:])
    alternatives.text = None
    for form in alternatives:
        form.tail = None


def _joined(parts: list[str]) -> str:
    """Joins the halves of broken words. The aligner puts a printed hyphen back."""
    return "".join([*(part.strip().removesuffix("-") for part in parts[:-1]), parts[-1].lstrip()])
