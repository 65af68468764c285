import pytest
from PIL import Image
from support import shared

from heocr_base.errors import InputError, ServiceError
from nli_fetch import Services, fetch_texts, fetch_wikisource

WORKS = [("p12", 3149, "וילנא: תושיה", "א"), ("p12", 7, "", "ב"), ("p1", 31, 'ורשה, תר"ע', "ג")]


@pytest.fixture
def dump(stand_in, monkeypatch):
    monkeypatch.setenv("HEOCR_DUMP_SHA256", stand_in.add_dump(WORKS))
    return stand_in


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("31", ["m31.txt"]),
        ("https://benyehuda.org/read/3149#ch1", ["m3149.txt"]),
        ("p12", ["m7.txt", "m3149.txt"]),
        ("benyehuda.org/author/1", ["m31.txt"]),
        ("ורשה, תר”ע", ["m31.txt"]),
    ],
)
def test_selectors(dump, tmp_path, selector, names):
    source = fetch_texts([selector], tmp_path)
    assert list(source.texts) == names
    assert "מתנדבי" in (tmp_path / "text" / names[0]).read_text("utf-8")
    assert "Ben-Yehuda" in source.text_credit


def test_the_dump_is_downloaded_once(dump, tmp_path):
    fetch_texts(["7"], tmp_path / "a")
    fetch_texts(["31"], tmp_path / "b")
    assert [path for path, *_ in dump.requests] == ["/txt.zip"]


@pytest.mark.parametrize("fault", ["short", "cut", "html"])
def test_a_damaged_dump_is_not_kept(dump, tmp_path, fault):
    dump.faults["txt.zip"] = [fault]
    with pytest.raises(ServiceError, match=r"checksum|cut off"):
        fetch_texts(["7"], tmp_path)
    assert list(fetch_texts(["7"], tmp_path).texts) == ["m7.txt"]


@pytest.mark.parametrize("selector", ["999", "p3", "אודסה", "https://benyehuda.org/collections/4"])
def test_what_is_not_in_the_dump_is_named(dump, tmp_path, selector):
    with pytest.raises(InputError, match=selector):
        fetch_texts([selector], tmp_path)


def test_a_corrected_text_is_never_replaced(dump, tmp_path):
    fetch_texts(["p12"], tmp_path)
    (tmp_path / "text/m7.txt").write_text("mine")
    fetch_texts(["7", "31"], tmp_path)
    assert sorted(path.name for path in (tmp_path / "text").iterdir()) == ["m31.txt", "m7.txt"]
    fetch_texts(["31"], tmp_path)
    assert (tmp_path / "text/m7.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("copy", "work"), [("dump-2020", "p100/m1575"), ("dump-2026", "p1332/m37049")]
)
def test_a_local_copy(tmp_path, copy, work):
    folder, name = shared(f"samples/benyehuda/{copy}"), work.partition("/")[2]
    fetch_texts([name], tmp_path, services=Services(dump=str(folder)))
    assert (tmp_path / f"text/{name}.txt").read_bytes() == (folder / f"txt/{work}.txt").read_bytes()


def test_wikisource_gives_proofread_pages_with_their_licence(stand_in, tmp_path):
    for number, quality in ((1, 4), (2, 1), (10, 3)):
        stand_in.add_wiki_page(
            "ספר ישן.pdf", number, 500 + number, Image.new("L", (9, 9)), "שלום", quality
        )
    source = fetch_wikisource("https://he.wikisource.org/wiki/מפתח:ספר_ישן.pdf", tmp_path / "a")
    assert {name: text.revision for name, text in source.texts.items()} == {
        "00001.html": 501,
        "00010.html": 510,
    }
    assert sorted(source.pages) == ["00001.jpg", "00010.jpg"]
    assert "by-sa/4.0" in source.text_rights and "Wikisource" in source.text_credit
    assert list(fetch_wikisource("ספר ישן.pdf", tmp_path / "b", revisions=[502]).pages) == [
        "00002.jpg"
    ]
    with pytest.raises(InputError, match="no revision 77"):
        fetch_wikisource("ספר ישן.pdf", tmp_path / "c", revisions=[77])
