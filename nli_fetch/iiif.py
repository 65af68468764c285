"""IIIF Presentation 2 and 3 manifests, and the images they point to."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from typing import Any

from heocr_base.errors import InputError
from nli_fetch.web import Client, Garbled, Refused

Document = dict[str, Any]


@dataclass(frozen=True)
class Scan:
    url: str
    service: str = ""  # An Image API service that can scale, if there is one.
    quality: str = "default"

    def download(self, client: Client, width: int) -> tuple[bytes, str]:
        """Sizes in a manifest can be wrong, so a refusal is what shows a width to be too great."""
        if self.service:
            with suppress(Refused):
                return client.image(self._at(width))
            with suppress(Refused, Garbled):
                real = client.json(f"{self.service}/info.json").get("width")
                if isinstance(real, int) and real < width:
                    return client.image(self._at(real))
        return client.image(self.url)

    def _at(self, width: int) -> str:
        return f"{self.service}/full/{width},/0/{self.quality}.jpg"


@dataclass(frozen=True)
class Manifest:
    url: str
    document: Document

    def __post_init__(self) -> None:
        kind = _text(self.document.get("type") or self.document.get("@type"))
        if kind.endswith("Collection"):
            members = _objects(
                [self.document.get(key) for key in ("items", "manifests", "members")]
            )
            raise InputError(
                f"{self.url} is a collection, not a book. "
                f"Fetch its manifests one at a time: {', '.join(map(_id, members[:10]))}"
            )
        if not kind.endswith("Manifest"):
            raise InputError(f"{self.url} is not a IIIF 2 or 3 manifest. Check the address.")

    @property
    def title(self) -> str:
        return _text(self.document.get("label"))

    @property
    def rights(self) -> list[str]:
        return list(_strings([self.document.get("license"), self.document.get("rights")]))

    @property
    def credit(self) -> list[str]:
        statements = [
            part.get("value") for part in _objects(self.document.get("requiredStatement"))
        ]
        return [
            text for text in map(_text, [self.document.get("attribution"), *statements]) if text
        ]

    def scans(self, get: Callable[[str], Document]) -> list[Scan]:
        """In reading order. `get` fetches the volumes that are given by reference."""
        bodies = self._bodies_v3() if "items" in self.document else self._bodies_v2(get)
        scans = list(dict.fromkeys(scan for scan in map(_scan, bodies) if scan.url))
        if not scans:
            raise InputError(
                f"{self.url} lists no page images; the library may not have published its scans. "
                "Choose another record, or give your own scans to `heocr-tess align`."
            )
        return scans

    def _bodies_v2(self, get: Callable[[str], Document]) -> Iterator[Document]:
        for sequence in _objects(self.document.get("sequences")):
            if not sequence.get("canvases") and _id(sequence):
                volume = get(_id(sequence))
                sequence = _first(volume.get("sequences")) or volume
            for canvas in _objects(sequence.get("canvases")):
                yield _first(_first(canvas.get("images")).get("resource"))

    def _bodies_v3(self) -> Iterator[Document]:
        from iiif_prezi3 import Canvas

        for item in _objects(self.document["items"]):
            # Only what paints the page is validated: libraries bend the rules for the rest.
            painting = {key: item.get(key) for key in ("id", "type", "height", "width", "items")}
            try:
                canvas = Canvas(**painting).model_dump(mode="json", by_alias=True)
            except (ValueError, TypeError, AttributeError, KeyError) as error:
                cause = " ".join(str(error).split())[:200]
                raise InputError(
                    f"{self.url} has a canvas that is not valid IIIF 3 ({cause}). Tell the library."
                ) from error
            yield _first(_first(_first(canvas.get("items")).get("items")).get("body"))


def _scan(body: Document) -> Scan:
    body = _first([body.get("default"), body.get("items"), body.get("item")]) or body
    if _text(body.get("type") or body.get("@type")).endswith(("Sound", "Video", "Text")):
        return Scan("")
    service = _first(body.get("service"))
    profile = _text(service.get("profile"))
    if not _id(service) or "level0" in profile:
        return Scan(_id(body))
    base = _id(service).rstrip("/")
    is_version_1 = "image-api" in profile or "/image/1/" in profile
    return Scan(_id(body) or base, base, "native" if is_version_1 else "default")


def _objects(value: Any) -> list[Document]:
    """IIIF lets most properties be one object or a list of them."""
    if isinstance(value, list):
        return [found for item in value for found in _objects(item)]
    return [value] if isinstance(value, dict) else []


def _first(value: Any) -> Document:
    return next(iter(_objects(value)), {})


def _id(resource: Document) -> str:
    return next(_strings([resource.get("id"), resource.get("@id")]), "")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(value.get("@value") or value.get("@id") or list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _text(value: Any) -> str:
    """Plain and printable, whatever markup and languages it came in."""
    words = unescape(re.sub("<[^<>]*>", " ", " ".join(_strings(value)))).split()
    return "".join(filter(str.isprintable, " ".join(words)))
