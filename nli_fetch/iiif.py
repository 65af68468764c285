"""IIIF Presentation 2 and 3 manifests, and the images they point to."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from math import isqrt
from typing import Any

from heocr_base.errors import InputError
from nli_fetch.web import BadResponse, Client, Refused

log = logging.getLogger(__name__)

# Read as plain JSON: iiif-prezi3 knows only version 3, and refuses what many libraries publish.
Document = dict[str, Any]

_LINK = re.compile(r"""<a\s[^<>]*?href\s*=\s*["']([^"']+)""", re.I)
_REGION = re.compile(r"(?:xywh=(?:pixel:)?)?((?:pct:)?[\d.]+,[\d.]+,[\d.]+,[\d.]+)")


@dataclass(frozen=True)
class Scan:
    """One page's image, or the part of an image that a canvas shows."""

    url: str
    service: str = ""  # An Image API service that can scale, if there is one.
    quality: str = "default"
    region: str = "full"
    rotation: str = "0"
    width: int = field(default=0, compare=False)  # As the manifest states it; 0 if it does not.

    @property
    def origin(self) -> str:
        return self.url if self.region == "full" else f"{self.url}#xywh={self.region}"

    def download(self, client: Client, width: int) -> tuple[bytes, str]:
        """Return the image, at most `width` pixels wide if its server can scale, and its suffix.

        Servers refuse or blur a width above the image's. Manifests can state it wrongly, so after a
        refusal the image's info.json is consulted.
        """
        if self.service:
            width = min(width, self.width or width)
            with suppress(Refused):
                return client.image(self._sized_url(width))
            with suppress(Refused, BadResponse):
                if 0 < (widest := _widest(client.json(f"{self.service}/info.json"))) < width:
                    return client.image(self._sized_url(widest))
        return client.image(self.url)

    def _sized_url(self, width: int) -> str:
        return f"{self.service}/{self.region}/{width},/{self.rotation}/{self.quality}.jpg"


@dataclass(frozen=True)
class Manifest:
    """A IIIF 2 or 3 manifest. Any other document raises InputError."""

    url: str
    document: Document
    # Filled by `scans`: the numbers of the volumes that the library would not give.
    refused_volumes: list[int] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        kind = _kind(self.document)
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
        """The licences' addresses. Some libraries wrap one in a sentence of HTML."""
        stated = _strings([self.document.get("license"), self.document.get("rights")])
        return [unescape(link).strip() for one in stated for link in _LINK.findall(one) or [one]]

    @property
    def credit(self) -> list[str]:
        statements = [
            part.get("value") for part in _objects(self.document.get("requiredStatement"))
        ]
        return [
            text for text in map(_text, [self.document.get("attribution"), *statements]) if text
        ]

    def scans(self, get: Callable[[str], Document]) -> list[Scan]:
        """List the pages in reading order. `get` fetches the volumes given by reference."""
        is_version_3 = "items" in self.document
        canvases = _objects(self.document["items"]) if is_version_3 else self._canvases_v2(get)
        painted = [_scans_on(canvas) for canvas in canvases]
        # A second sequence often lists the same pages again, in another order.
        scans = list(dict.fromkeys(scan for found in painted for scan in found))
        if not scans:
            raise InputError(
                f"{self.url} lists no page images; the library may not have published its scans. "
                "Choose another record, or give your own scans to `heocr-tess align`."
            )
        if len(scans) < len(canvases):
            log.warning(
                "%s lists %d pages but only %d images: the rest have none, or the same image as "
                "another page.",
                *(self.url, len(canvases), len(scans)),
            )
        return scans

    def _canvases_v2(self, get: Callable[[str], Document]) -> list[Document]:
        canvases, refusals = [], {}
        sequences = _objects(self.document.get("sequences"))
        for number, sequence in enumerate(sequences, 1):
            if not sequence.get("canvases") and _id(sequence):
                try:
                    volume = get(_id(sequence))
                except Refused as refusal:
                    refusals[number] = refusal
                    continue
                sequence = _first(volume.get("sequences")) or volume
            canvases += _objects(sequence.get("canvases"))
        for number, error in refusals.items():
            if not canvases:
                raise error
            log.warning("Volume %d of %d is left out: %s", number, len(sequences), error)
            self.refused_volumes.append(number)
        return canvases


def _scans_on(canvas: Document) -> list[Scan]:
    """Return one scan for each painted part of a canvas, ignoring further layers on a part."""
    annotations = _objects(canvas.get("images")) or _objects(
        [page.get("items") for page in _objects(canvas.get("items"))]
    )
    by_part: dict[str, Scan] = {}
    for annotation in annotations:
        part = _REGION.search(str(annotation.get("target") or annotation.get("on")))
        scan = _scan(_first([annotation.get("body"), annotation.get("resource")]), canvas)
        if scan:
            by_part.setdefault(part[1] if part else "", scan)
    return list(by_part.values())


def _scan(body: Document, canvas: Document) -> Scan | None:
    body = _first([body.get("default"), body.get("items"), body.get("item")]) or body  # A Choice.
    selector = _first(body.get("selector"))
    if source := body.get("source") or body.get("full"):  # A SpecificResource.
        body = _first(source) or {"id": source}
    if _kind(body).endswith(("Sound", "Video", "Text", "TextualBody")):
        return None
    service = next(filter(_is_image_service, _objects(body.get("service"))), {})
    profile = _text(service.get("profile"))
    if not service or "level0" in profile:
        return Scan(_id(body)) if _id(body) else None
    region = _REGION.fullmatch(_text(selector.get("region") or selector.get("value")))
    rotation = str(selector.get("rotation"))
    if not region:
        width = _size(service, "width") or max(_size(body, "width"), _size(canvas, "width"))
    else:
        across = region[1].split(",")[2]
        width = int(across) if across.isdecimal() and "pct" not in region[1] else 0
    base = _id(service).rstrip("/")
    return Scan(
        url=_id(body) or base,
        service=base,
        quality="native" if "image-api" in profile or "/image/1/" in profile else "default",
        region=region[1] if region else "full",
        rotation=rotation if re.fullmatch(r"!?[\d.]+", rotation) else "0",
        width=width,
    )


def _is_image_service(service: Document) -> bool:
    """Accept any service but one for logging in, since many state no type or profile."""
    described = f"{_kind(service)} {_text(service.get('profile'))}"
    return bool(_id(service)) and not re.search("^Auth|/api/auth/", described)


def _widest(info: Document) -> int:
    """Return the greatest width that an info.json allows. Version 2 has its limits in `profile`."""
    limits = _first(info.get("profile")) | info
    width, height = _size(info, "width"), _size(info, "height")
    bounds = [width, _size(limits, "maxWidth")]
    if height:
        tallest = _size(limits, "maxHeight") or _size(limits, "maxWidth")
        bounds += [tallest * width // height, isqrt(_size(limits, "maxArea") * width // height)]
    return min(filter(None, bounds), default=0)


def _size(resource: Document, key: str) -> int:
    size = str(resource.get(key))
    return int(size) if size.isdecimal() else 0


def _kind(resource: Document) -> str:
    return _text(resource.get("type") or resource.get("@type"))


def _objects(value: Any) -> list[Document]:
    """Return a property's objects as a list. IIIF allows either one object or a list."""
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
    """Return a property as plain printable text, without markup and with its languages joined."""
    words = unescape(re.sub("<[^<>]*>", " ", " ".join(_strings(value)))).split()
    return "".join(filter(str.isprintable, " ".join(words)))
