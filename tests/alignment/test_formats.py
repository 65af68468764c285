import json

import numpy as np
import pytest
from iiif_prezi3 import Manifest
from lxml import etree
from support import cli, records, run, validate

from alignment.lines.ground_truth import read_ground_truth
from heocr_base import files, images
from heocr_base.errors import InputError
from truth_order import normalise


def kept(lines):
    return [record for record in records(lines) if record["kept"]]


@pytest.mark.parametrize(("kind", "schema"), [("alto", "alto4.xsd"), ("page", "page2019.xsd")])
def test_xml_is_valid_and_trains_as_it_is(aligned, tmp_path, kind, schema):
    cli("export", aligned, "--format", kind, "--out", tmp_path / "out")
    validate((tmp_path / "out/page1.xml").read_bytes(), schema)
    files.write(tmp_path / "out/METS.xml", "<mets/>")
    files.copy(tmp_path / "out/page1.xml", tmp_path / "out/again/page1.xml")
    back = read_ground_truth(tmp_path / "out", tmp_path / "crops")
    assert [line.text for line in back] == [record["text"] for record in kept(aligned)]
    own = images.read_grey(aligned / f"{kept(aligned)[0]['id']}.png")
    assert np.divide(*images.read_grey(back[0].image).shape) == pytest.approx(
        np.divide(*own.shape), rel=0.05
    )
    assert (
        "not empty"
        in cli("export", aligned, "--format", kind, "--out", tmp_path / "out", status=2).stderr
    )


def test_iiif(aligned, tmp_path):
    cli(
        "export",
        aligned,
        "--format",
        "iiif",
        "--out",
        tmp_path,
        "--base-url",
        "https://x.example/b/",
    )
    document = json.loads((tmp_path / "manifest.json").read_text("utf-8"))
    assert document["@context"] == "http://iiif.io/api/presentation/3/context.json"
    canvas, line = document["items"][0], kept(aligned)[0]
    assert canvas["items"][0]["items"][0]["body"]["id"] == "https://x.example/b/page1.png"
    annotation = canvas["annotations"][0]["items"][0]
    assert annotation["body"]["value"] == line["text"]
    assert annotation["target"].startswith(
        f"{canvas['id']}#xywh={line['box'][0]},{line['box'][1]},"
    )
    assert len(Manifest(**document).items) == len(list(tmp_path.glob("*.png")))


def test_entities_in_xml_are_not_expanded(tmp_path):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "lol"}">' for n in range(10))
    files.write(
        tmp_path / "a.xml", f'<!DOCTYPE alto [{entities}]><alto><String CONTENT="&e9;"/></alto>'
    )
    with pytest.raises(InputError, match=r"a\.xml is not usable"):
        read_ground_truth(tmp_path, tmp_path)


def test_every_way_of_reading_gives_the_same_words(book, tmp_path):
    page = book / "page1.png"
    words = cli("read", page).stdout.split()
    assert words[3:6] == ["בעיר", "קטנה", "על"]
    alto = cli("read", page, "--format", "alto").stdout.encode()
    validate(alto, "alto4.xsd")
    assert [string.get("CONTENT") for string in etree.fromstring(alto).iter("{*}String")] == words
    hocr = etree.fromstring(cli("read", page, "--format", "hocr").stdout.encode())
    assert hocr.xpath("//*[@class='ocrx_word']/text()") == words
    cli("read", page, "--out", tmp_path / "a.pdf")
    assert (
        normalise(run("pdftotext", tmp_path / "a.pdf", "-").stdout).count("בעיר קטנה על שפת") == 1
    )
    assert "--force" in cli("read", page, "--out", tmp_path / "a.pdf", status=2).stderr
    assert cli("read", page, "--flag-below", 100).stdout.split() == [f"⟦{word}⟧" for word in words]
