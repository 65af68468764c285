"""EPUB 2 and 3: the chapters in the order of the spine."""

import posixpath
from pathlib import Path
from urllib.parse import unquote

from alignment.text_files import decode
from alignment.transcription.archives import Archive, open_archive
from alignment.transcription.html import html_text
from heocr_base.errors import InputError

_ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path) -> str:
    with open_archive(path) as archive:
        chapters = _chapters(archive)
        if _encrypted(archive).intersection(chapters):
            raise InputError(f"{path} is locked against copying. Find a copy without DRM.")
        return "\n".join(html_text(decode(archive.read(name), path), path) for name in chapters)


def _chapters(archive: Archive) -> list[str]:
    package_name = str(archive.xml("META-INF/container.xml").xpath("string(//rootfile/@full-path)"))
    package, folder = archive.xml(package_name), posixpath.dirname(package_name)
    items = {item.get("id"): item for item in package.iter("item")}
    spine = (items[reference.get("idref")] for reference in package.iter("itemref"))
    return [
        posixpath.normpath(posixpath.join(folder, unquote(item.attrib["href"])))
        for item in spine
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    ]


def _encrypted(archive: Archive) -> set[str]:
    if _ENCRYPTION not in archive.names:
        return set()
    parts = archive.xml(_ENCRYPTION).iter("CipherReference")
    return {unquote(part.get("URI", "")) for part in parts}
