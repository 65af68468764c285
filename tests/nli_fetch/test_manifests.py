import copy
import json
import random

import pytest
from support import shared

from heocr_base.errors import InputError
from nli_fetch import rights
from nli_fetch.iiif import Manifest

SERVICE = "https://library.example/iiif/p1"
IMAGE = {
    "id": "https://library.example/p1.jpg",
    "type": "Image",
    "service": [{"id": SERVICE, "type": "ImageService3", "profile": "level1"}],
}
OLD_IMAGE = {"@id": IMAGE["id"], "service": {"@id": SERVICE + "/", "profile": "/image/2/level1"}}
OTHER = {"id": "https://library.example/p2.png", "type": "Image"}
WHOLE = f"{SERVICE}/full/1800,/0/default.jpg"


def version_3(*bodies, targets=("canvas", "canvas")):
    painted = [{"body": body, "target": at} for body, at in zip(bodies, targets, strict=False)]
    canvas = {"type": "Canvas", "width": 1800, "items": [{"items": painted}]}
    return {"type": "Manifest", "label": {"he": ["ספר"]}, "items": [canvas]}


def version_2(*resources, orders=1):
    canvases = [{"width": "1800", "images": [{"resource": resource}]} for resource in resources]
    return {"@type": "sc:Manifest", "sequences": [{"canvases": canvases}] * orders}


def served_by(*services):
    return IMAGE | {"service": list(services)}


def part(**selector):
    return {"id": "no image", "type": "SpecificResource", "source": IMAGE, "selector": selector}


# Each manifest, with the addresses that are asked for or the words of its refusal.
OWN = {
    "plain 3": (version_3(IMAGE), [WHOLE]),
    "plain 2": (version_2(OLD_IMAGE, OTHER), [WHOLE, OTHER["id"]]),
    "a list of bodies": (version_3([IMAGE]), [WHOLE]),
    "choice 3": (version_3({"type": "Choice", "items": [IMAGE, OTHER]}), [WHOLE]),
    "choice 2": (version_2({"@type": "oa:Choice", "default": OLD_IMAGE, "item": OTHER}), [WHOLE]),
    "layers": (version_3(IMAGE, OTHER), [WHOLE]),
    "two pages on a canvas": (
        version_3(IMAGE, OTHER, targets=("c#xywh=9,0,9,9", "c#xywh=0,0,9,9")),
        [WHOLE, OTHER["id"]],
    ),
    "a second order": (version_2(OLD_IMAGE, orders=2), [WHOLE]),
    "rotation": (version_3(part(rotation="90")), [f"{SERVICE}/full/1800,/90/default.jpg"]),
    "region": (version_3(part(region="5,6,700,80")), [f"{SERVICE}/5,6,700,80/700,/0/default.jpg"]),
    "region 2": (
        version_2({"full": OLD_IMAGE, "selector": {"region": "pct:50,0,50,100"}}),
        [f"{SERVICE}/pct:50,0,50,100/2400,/0/default.jpg"],
    ),
    "a source by address": (version_3(part() | {"source": OTHER["id"]}), [OTHER["id"]]),
    "an image wider than its canvas": (
        version_3(served_by({"id": SERVICE, "width": 5000, "profile": ["level2", {"a": ["b"]}]})),
        [f"{SERVICE}/full/2400,/0/default.jpg"],
    ),
    "a login service first": (
        version_3(served_by({"id": "login", "type": "AuthProbeService2"}, *IMAGE["service"])),
        [WHOLE],
    ),
    "level 0": (version_3(served_by({"id": SERVICE, "profile": "level0"})), [IMAGE["id"]]),
    "Image API 1": (
        version_3(served_by({"@id": SERVICE, "profile": "/iiif/image-api/1.1#level1"})),
        [f"{SERVICE}/full/1800,/0/native.jpg"],
    ),
    "a recording": (version_3({"id": "a.mp3", "type": "Sound"}), "no page images"),
    "no sequences": ({"@type": "sc:Manifest"}, "no page images"),
    "collection": ({"type": "Collection", "items": [{"id": "volume-1"}]}, "at a time: volume-1"),
    "something else": ({"type": "Canvas"}, "not a IIIF"),
}


class Echo:
    """In a client's place, gives back the address that it is asked for."""

    def image(self, url):
        return url


def outcome(document):
    try:
        manifest = Manifest("the sample", document)
        assert isinstance(rights.stated(manifest) + manifest.title, str)
        return [scan.download(Echo(), 2400) for scan in manifest.scans(lambda url: {})]
    except InputError as error:
        return str(error)


def survives_damage(document, seed):
    rng = random.Random(seed)
    for _ in range(60):
        damaged = place = copy.deepcopy(document)
        while True:
            key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not (place[key] and isinstance(place[key], dict | list) and rng.random() < 0.9):
                break
            place = place[key]
        place[key] = rng.choice([None, 7, "x", [], {}, [[None]], {"id": 3}, True])
        result = outcome(damaged)
        assert all(result) if isinstance(result, list) else "the sample" in result


@pytest.mark.parametrize("name", OWN)
def test_each_shape_of_manifest_whole_and_damaged(name):
    document, expected = OWN[name]
    found = outcome(document)
    assert found == expected if isinstance(expected, list) else expected in found
    survives_damage(document, name)


@pytest.mark.parametrize(
    ("licence", "is_open"),
    [
        ("http://creativecommons.org/about/pdm", True),
        ("https://rightsstatements.org/vocab/NoC-US/1.0/", True),
        ("Yours. <a href='https://creativecommons.org/licenses/by/4.0/'>CC BY</a>", True),
        ('<a rel="a" href="https://creativecommons.org/publicdomain/mark/1.0/">free</a>', True),
        ('<a href="https://creativecommons.org/licenses/by-nc/4.0/">CC BY</a>', False),
        ("Not under https://creativecommons.org/licenses/by/4.0/", False),
        (["https://creativecommons.org/licenses/by/4.0/", "https://library.example/terms"], False),
        (None, False),
    ],
)
def test_which_licences_are_open(licence, is_open):
    assert rights.is_open(Manifest("", version_2(OLD_IMAGE) | {"license": licence})) == is_open


SAMPLES = {
    "nli/990018546440205171.free-use": 2,
    "nli/001268231.non-commercial": 1,
    "nli/990012586850205171.multi-volume": "no page images",
    "nli/990017258900205171.no-sequences": "no page images",
    "iiif-other/v2-artic-manifest": 2,
    "iiif-other/v2-ghent": 1,
    "iiif-other/v2-iiif-fixture-manifest": 1,
    "iiif-other/v2-malformed-image-annotation": 1,
    "iiif-other/v2-stanford-manifest": 2,
    "iiif-other/v2-villanova-manifest": 2,
    "iiif-other/v2-wellcome-collection": "collection",
    "iiif-other/v2-wikimedia-proxy": 1,
    "iiif-other/v3-bodleian": 1,
    "iiif-other/v3-cookbook-0001-mvm-image": 1,
    "iiif-other/v3-cookbook-0008-rights": 1,
    "iiif-other/v3-cookbook-0009-book-1": 5,
    "iiif-other/v3-cookbook-0010-book-2-viewing-direction-manifest-rtl": 5,
    "iiif-other/v3-cookbook-0030-multi-volume-collection": "collection",
    "iiif-other/v3-cookbook-0033-choice": 1,
    "iiif-other/v3-cookbook-0040-rotation": 1,
    "iiif-other/v3-cookbook-0299-region": 1,
    "iiif-other/v3-delft-exhibition": 4,
    "iiif-other/v3-digirati-editor": 1,
    "iiif-other/v2-about-pdm": 18,
    "iiif-other/v2-leiden": 1,
    "iiif-other/v2-wales": 12,
}


@pytest.mark.parametrize(("name", "expected"), SAMPLES.items())
def test_real_manifests_whole_and_damaged(name, expected):
    document = json.loads(shared(f"samples/{name}.json").read_text("utf-8"))
    found = outcome(document)
    assert len(found) == expected if isinstance(expected, int) else expected in found
    if name.endswith(("about-pdm", "leiden", "wales")):
        assert rights.is_open(Manifest(name, document))
    survives_damage(document, name)
