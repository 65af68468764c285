"""A LINES folder's kept lines, on their pages, for other tools."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from PIL import ExifTags

from alignment.lines import corrections, store
from alignment.lines.records import read_lines
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read.document import Line, Page, Word, corners
from heocr_read.formats import alto, page_xml
from heocr_read.pages import PageImage

Format = Literal["alto", "page", "iiif"]


def export(lines: Path, kind: Format, out: Path, *, base_url: str, force: bool = False) -> int:
    """Writes each page's image too, and returns how many pages have lines."""
    if corrections.hand_edits(lines, read_lines(lines)):
        store.apply_corrections(lines, [])
    about = store.about(lines)
    if not force and out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} is not empty. Export to a new folder, or overwrite with --force.")
    on_page = defaultdict(list)
    for line in read_lines(lines):
        if line.kept:
            words = [Word(line.text, 100, line.box)]
            on_page[line.page].append(
                Line(line.polygon or corners(line.box), line.baseline, line.block, words)
            )
    pages = [
        Page(PageImage(name, Path(page["path"]), page["frame"]), tuple(page["size"]), on_page[name])
        for name, page in about["pages"].items()
        if on_page[name]
    ]

    def write(page: Page) -> str:
        image = _copy_image(page.image, out)
        if kind != "iiif":
            xml = alto.write([page], image) if kind == "alto" else page_xml.write(page, image)
            files.write(out / f"{page.image.name}.xml", xml)
        return image

    names = list(each(write, pages, "Exporting", "page"))
    if kind == "iiif":
        from heocr_read.formats import iiif

        source = about["source"]
        terms = [*source.get("rights", ()), *source.get("credit", ())]
        terms += [source[key] for key in ("text_rights", "text_credit") if key in source]
        title = source.get("title") or lines.absolute().name
        manifest = iiif.write(
            list(zip(pages, names, strict=True)), base_url.rstrip("/"), title, terms
        )
        files.write(out / "manifest.json", manifest)
    return len(pages)


def _copy_image(page: PageImage, out: Path) -> str:
    """As it is, where every tool will see the same pixels that the boxes were drawn on."""
    suffix = page.path.suffix.lower()
    if suffix in (".jpg", ".jpeg", ".png"):
        with images.opened(page.path) as image:
            upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if upright:
            files.copy(page.path, out / f"{page.name}{suffix}")
            return f"{page.name}{suffix}"
    files.write(out / f"{page.name}.png", images.png(page.grey()))
    return f"{page.name}.png"
