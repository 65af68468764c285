"""A IIIF 3 manifest with each line as an annotation."""

import json
import mimetypes
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from iiif_prezi3 import Manifest

from heocr_read.document import Page


def write(pages: Sequence[tuple[Page, str]], base: str, title: str, terms: Sequence[str]) -> bytes:
    """Returns the manifest as JSON, with each line labelled by its origin.

    Args:
        pages: Each with the name of its image's file.
        base: The address at which the folder will be served.
        terms: Statements of rights and credit, which a viewer must show.
    """
    hebrew = [line.right_to_left for page, _ in pages for line in page.lines]
    statement = {"label": {"en": ["Rights and credit"]}, "value": {"none": list(terms)}}
    manifest = Manifest(
        id=f"{base}/manifest.json",
        label={"none": [title]},
        viewingDirection="right-to-left" if 2 * sum(hebrew) >= len(hebrew) else "left-to-right",
        items=[_canvas(page, f"{base}/{quote(image)}") for page, image in pages],
        **({"requiredStatement": statement} if terms else {}),
    )
    return json.dumps(json.loads(manifest.json()), ensure_ascii=False, indent=1).encode()


def _canvas(page: Page, image: str) -> dict[str, Any]:
    canvas, size = f"{image}/canvas", {"width": page.size[0], "height": page.size[1]}

    def annotations(motivation: str, placed: list[dict[str, Any]]) -> list[dict[str, Any]]:
        common = {"type": "Annotation", "motivation": motivation}
        items = [
            {"id": f"{canvas}/{motivation}/{number}", **common, **item}
            for number, item in enumerate(placed, 1)
        ]
        return [{"id": f"{canvas}/{motivation}", "type": "AnnotationPage", "items": items}]

    picture = {"id": image, "type": "Image", "format": mimetypes.guess_type(image)[0], **size}
    lines = [
        {
            "label": {"en": [f"origin: {line.origin}"]},
            "body": {
                "type": "TextualBody",
                "language": "he" if line.right_to_left else "und",
                "format": "text/plain",
                "value": line.text,
            },
            "target": f"{canvas}#xywh={left},{top},{right - left},{bottom - top}",
        }
        for line in page.lines
        for left, top, right, bottom in [line.box]
    ]
    return {
        "id": canvas,
        "type": "Canvas",
        "label": {"none": [page.image.name]},
        **size,
        "items": annotations("painting", [{"body": picture, "target": canvas}]),
        "annotations": annotations("supplementing", lines),
    }
