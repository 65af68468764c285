import logging

import pytest
from PIL import Image
from support import cli, shared

from heocr_base import files
from heocr_base.errors import InputError, ServiceError
from nli_fetch import Services, fetch_texts, fetch_wikisource
from nli_fetch.wikisource import Index, delay_for, find_index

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


def test_an_unpacked_dump_gives_the_pointed_text_and_finds_its_catalogue(tmp_path):
    for name, content in {
        "txt/p5/m9.txt": "שָׁלוֹם",
        "txt_stripped/p5/m9.txt": "שלום",
        "txt/p5/m10.txt": "אחר",
        "pseudocatalogue.csv": "ID,path,source_edition\n9,/p5/m9,ורשה\n10,/p5/m10,",
    }.items():
        files.write(tmp_path / "dump" / name, content)
    source = fetch_texts(["ורשה"], tmp_path, services=Services(dump=str(tmp_path / "dump")))
    assert list(source.texts) == ["m9.txt"]
    assert (tmp_path / "text/m9.txt").read_text("utf-8") == "שָׁלוֹם"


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


def test_a_users_own_copy_of_a_work_is_never_deleted(dump, tmp_path):
    fetch_texts(["7"], tmp_path / "a")
    (tmp_path / "b").mkdir()
    (tmp_path / "a/text").rename(tmp_path / "b/text")
    fetch_texts(["7"], tmp_path / "b")
    fetch_texts(["31"], tmp_path / "b")
    assert (tmp_path / "b/text/m7.txt").exists()


@pytest.fixture
def wiki(stand_in):
    stand_in.add_wiki_page("a.pdf", 1, 501, Image.new("L", (9, 9)), "שלום")
    return stand_in


@pytest.mark.parametrize(
    ("pasted", "index"),
    [
        ("מפתח:ספר_ישן.pdf", Index("מפתח:ספר ישן.pdf")),
        ("he.m.wikisource.org/wiki/%D7%9E%D7%A4%D7%AA%D7%97:a.pdf#top", Index("מפתח:a.pdf")),
        (
            "https://he.wikisource.org/w/index.php?title=Index:a_b.pdf&oldid=4",
            Index("Index:a b.pdf"),
        ),
        (
            "https://yi.wikisource.org/wiki/אינדעקס:a.pdf",
            Index("אינדעקס:a.pdf", "yi.wikisource.org"),
        ),
        ("https://wikisource.org/wiki/Index:a.pdf", Index("Index:a.pdf", "wikisource.org")),
        ("https://library.example/manifest?title=a:b", None),
        ("990018546440205171", None),
    ],
)
def test_what_users_paste_for_wikisource(pasted, index):
    assert find_index(pasted) == index


def test_a_link_is_followed_to_its_own_wikisource(wiki, tmp_path):
    source = fetch_wikisource("https://yi.wikisource.org/w/index.php?title=Index:a.pdf", tmp_path)
    assert wiki.requests[0][0] == "/yi.wikisource.org/w/api.php"
    assert "yi.wikisource.org" in source.text_credit
    with pytest.raises(InputError, match="already holds"):
        fetch_wikisource("Index:a.pdf", tmp_path)


def test_pinned_pages_are_as_wide_as_r6s(wiki, tmp_path):
    assert "-2000px-" in fetch_wikisource("a.pdf", tmp_path).pages["00001.jpg"].origin
    pinned = fetch_wikisource("a.pdf", tmp_path, revisions=[501])
    assert "-960px-" in pinned.pages["00001.jpg"].origin and "-960px-" in wiki.requests[-1][0]


def test_a_users_text_is_not_replaced_by_wikisources(wiki, tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/00001.html").write_text("mine")
    with pytest.raises(InputError, match=r"already holds 00001\.html"):
        fetch_wikisource("a.pdf", tmp_path)
    assert (tmp_path / "text/00001.html").read_text() == "mine"


def test_the_contact_is_asked_for_and_sent(wiki, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    fetch_wikisource("a.pdf", tmp_path / "a")
    assert "10 requests a minute" in caplog.text and "HEOCR_CONTACT" in caplog.text
    wiki.requests.clear()
    done = cli("fetch", "Index:a.pdf", "--out", tmp_path / "b", "--contact", "me@example.org")
    assert all(agent.endswith("(me@example.org)") for _, agent, _ in wiki.requests)
    assert "HEOCR_CONTACT" not in done.stderr


@pytest.mark.parametrize(
    ("contact", "delay", "expected"), [("", 1.1, 6), ("a@b.org", 1.1, 1.1), ("a@b.org", 0, 0.3)]
)
def test_wikimedias_pace(contact, delay, expected):
    services = Services(contact=contact, delay=delay)
    assert delay_for("https://yi.wikisource.org/w/api.php", services) == expected


def test_an_option_outranks_the_environment_and_that_outranks_a_recipe(monkeypatch):
    monkeypatch.setenv("HEOCR_DELAY", "3")
    monkeypatch.setenv("HEOCR_CONTACT", "")
    assert Services(delay=2).delay == 2
    services = Services.from_environment(delay=2, contact="a@b.org")
    assert (services.delay, services.contact) == (3, "a@b.org")
    with pytest.raises(InputError, match="did you mean contact"):
        Services.from_environment(contcat="a@b.org")
    monkeypatch.setenv("HEOCR_CONTACT", "ספרן")
    with pytest.raises(InputError, match="contact: give an email"):
        Services.from_environment()
