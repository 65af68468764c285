import json
import logging
from itertools import pairwise

import pytest
from PIL import Image
from stand_in import TERMS, jpeg
from support import cli

from heocr_base.errors import InputError, RightsError, ServiceError
from heocr_base.outputs import CHECKSUMS
from heocr_base.source import Source
from nli_fetch import Services, fetch_scans, nli, web

RECORD = "990018546440205171"


def scans(count, width=200):
    return [Image.effect_noise((width, 120), 20 + number) for number in range(count)]


def saved(book):
    return sorted(path.name for path in (book / "pages").iterdir())


@pytest.mark.parametrize(
    ("pasted", "record"),
    [
        (RECORD, RECORD),
        ("001268237", "001268237"),
        (f"https://www.nli.org.il/he/books/NNL_ALEPH{RECORD}/NLI#$FL40187825", RECORD),
        (f"www.nli.org.il/en/discover?docid=PNX_MANUSCRIPTS{RECORD}-1", RECORD),
        (f"https://iiif.nli.org.il/IIIFv21/DOCID/NNL_ALEPH{RECORD}/manifest", RECORD),
        (f"https://library.example/{RECORD}/manifest.json", None),
    ],
)
def test_what_users_paste(pasted, record):
    assert nli.record_id(pasted) == record


def test_volumes_by_reference_and_an_oversized_width(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(2), scans(1, width=3000))
    source = fetch_scans(RECORD, tmp_path)
    assert saved(tmp_path) == ["00001.jpg", "00002.jpg", "00003.jpg"]
    assert [page.width for page in source.pages.values()] == [200, 200, 2400]
    assert Source.of(tmp_path).rights == [TERMS + "public-domain-free-use"]
    assert "מאוסף הספרייה הלאומית" in Source.of(tmp_path).credit
    assert all(agent.startswith("heocr-tess/") for _, agent, _ in stand_in.requests)
    asked = len(stand_in.requests)
    fetch_scans(RECORD, tmp_path)
    assert len(stand_in.requests) == asked


@pytest.mark.parametrize(
    "licence", ["public-domain-non-commercial-use", "x-public-domain-free-use"]
)
@pytest.mark.parametrize("by_address", [False, True])
def test_no_say_so_opens_another_nli_licence(stand_in, tmp_path, licence, by_address):
    stand_in.add_record(RECORD, scans(1), licence=licence)
    source = f"{stand_in.url}/IIIFv21/{RECORD}/manifest" if by_address else RECORD
    with pytest.raises(RightsError, match=licence):
        fetch_scans(source, tmp_path, accept_rights=True)
    assert len(stand_in.requests) == 1


def test_another_library_needs_an_open_licence_or_a_say_so(stand_in, tmp_path):
    painting = {"body": {"id": f"{stand_in.url}/page1-full.png", "type": "Image"}}
    manifest = {"type": "Manifest", "items": [{"items": [{"items": [painting]}]}]}
    stand_in.documents |= {"/book": manifest, "/page1-full.png": jpeg(scans(1)[0])}
    refusal = cli("fetch", f"{stand_in.url}/book", "--out", tmp_path / "a", status=5).stderr
    assert "none stated" in refusal and "--accept-rights" in refusal
    assert fetch_scans(f"{stand_in.url}/book", tmp_path / "a", accept_rights=True).accepted_by_user
    manifest["rights"] = "http://creativecommons.org/licenses/by/4.0/"
    assert not fetch_scans(f"{stand_in.url}/book", tmp_path / "b").accepted_by_user
    manifest["rights"] = "http://creativecommons.org/licenses/by-nc/4.0/"
    with pytest.raises(RightsError, match="by-nc"):
        fetch_scans(f"{stand_in.url}/book", tmp_path / "c")


def test_faults_are_ridden_out_politely(stand_in, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    stand_in.add_record(RECORD, scans(3))
    stand_in.faults |= {"manifest": [520, 429], "FL1/full": ["html", "cut"], "FL2/full": ["short"]}
    stand_in.faults["FL3/info"] = [415]
    fetch_scans(RECORD, tmp_path, services=Services(delay=0.03))
    for name in ("00001.jpg", "00002.jpg", "00003.jpg"):
        Image.open(tmp_path / "pages" / name).load()
    pauses = [later[2] - earlier[2] for earlier, later in pairwise(stand_in.requests)]
    assert pauses[1] >= 1  # Retry-After
    assert min(pauses) >= 0.03
    assert "answered 520" in caplog.text and "answered 429. Trying again in 1 s" in caplog.text


def test_a_bad_page_is_named_and_fetched_next_time(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(4, width=2400))
    stand_in.faults["FL2/full"] = ["html"] * 3
    assert "Page 2 is left out" in cli("fetch", RECORD, "--out", tmp_path, status=4).stderr
    assert saved(tmp_path) == ["00001.jpg", "00003.jpg", "00004.jpg"]
    stand_in.requests.clear()
    assert len(fetch_scans(RECORD, tmp_path).pages) == 4
    assert len(stand_in.requests) == 2


def test_a_failing_service_stops_the_fetch(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(9, width=2400))
    stand_in.faults["/full/"] = [520] * 99
    with pytest.raises(ServiceError, match="520"):
        fetch_scans(RECORD, tmp_path)
    assert not any("FL4" in path for path, *_ in stand_in.requests)


def test_an_oversized_download_is_refused(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(1))
    stand_in.faults["manifest"] = ["huge"]
    with pytest.raises(ServiceError, match="over the limit"):
        fetch_scans(RECORD, tmp_path)


def test_another_books_folder_is_refused(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(1))
    fetch_scans(RECORD, tmp_path)
    with pytest.raises(InputError, match="already holds"):
        fetch_scans("001268237", tmp_path)
    with pytest.raises(InputError, match="already holds pages 2400 wide"):
        fetch_scans(RECORD, tmp_path, width=1600)


def canvases(stand_in):
    return stand_in.documents[f"/IIIFv21/{RECORD}/manifest"]["sequences"][0]["canvases"]


def test_a_long_retry_after_stops_the_fetch_at_once(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(5, width=2400))
    stand_in.retry_after, stand_in.faults["FL2/full"] = "3600", [429]
    with pytest.raises(ServiceError, match="60 minutes"):
        fetch_scans(RECORD, tmp_path)
    assert list(Source.of(tmp_path).pages) == ["00001.jpg"] and len(stand_in.requests) == 3


def test_a_garbled_retry_after_is_passed_over(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(1))
    stand_in.retry_after, stand_in.faults["manifest"] = "soon", [429]
    assert len(fetch_scans(RECORD, tmp_path).pages) == 1


def test_a_trickling_download_is_given_up(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "_STALL_SECONDS", 0.2)
    stand_in.add_record(RECORD, scans(2, width=2400))
    stand_in.faults["FL1/full"] = ["trickle"]
    with pytest.raises(ServiceError, match="too slowly"):
        fetch_scans(RECORD, tmp_path)
    assert len(fetch_scans(RECORD, tmp_path).pages) == 2


def test_no_more_than_the_canvas_is_asked_for(stand_in, tmp_path, caplog):
    stand_in.add_record(RECORD, scans(1, width=1500))
    canvases(stand_in)[0]["width"] = 1500
    fetch_scans(RECORD, tmp_path)
    assert [path for path, *_ in stand_in.requests[1:]] == ["/IIIFv21/FL1/full/1500,/0/default.jpg"]
    assert not caplog.text


def test_a_capped_server_is_obeyed_and_reported(stand_in, tmp_path, caplog):
    stand_in.add_record(RECORD, scans(1, width=2000))
    limits = ["level1", {"maxWidth": 526}]
    stand_in.documents["/IIIFv21/FL1/info.json"] = {"width": 2000, "height": 120, "profile": limits}
    assert fetch_scans(RECORD, tmp_path).pages["00001.jpg"].width == 526
    assert "thumbnails for 1 of 1 pages: at most 526" in caplog.text


def test_the_same_image_every_time_is_reported(stand_in, tmp_path, caplog):
    stand_in.add_record(RECORD, scans(1, width=1000) * 5 + scans(1, width=1100))
    assert len(fetch_scans(RECORD, tmp_path).pages) == 6
    assert caplog.text.count("same image") == 1


def test_a_book_of_placeholders_is_not_kept(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(1, width=1000) * 4)
    with pytest.raises(ServiceError, match="same image for all 4 pages"):
        fetch_scans(RECORD, tmp_path)
    assert not list(tmp_path.glob("pages/*")) and not Source.of(tmp_path).has_all_pages


def test_a_refused_volume_is_named_and_the_rest_are_fetched(stand_in, tmp_path, caplog):
    stand_in.add_record(RECORD, scans(2), scans(1))
    stand_in.faults["IE1"] = [403] * 2
    book = fetch_scans(RECORD, tmp_path / "a")
    assert len(book.pages) == 2 and not book.has_all_pages
    assert "Volume 2 of 2 is left out" in caplog.text
    stand_in.faults["IE0"] = [403]
    with pytest.raises(ServiceError, match="403"):
        fetch_scans(RECORD, tmp_path / "b")
    book = fetch_scans(RECORD, tmp_path / "a")  # The library has stopped refusing.
    assert len(book.pages) == 3 and book.has_all_pages


def test_a_changed_manifest_never_mixes_pages(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(4))
    last = canvases(stand_in).pop()
    fetch_scans(RECORD, tmp_path, page_range="1-2")
    canvases(stand_in).insert(0, last)
    with pytest.raises(InputError, match=r"changed this book.*page 1"):
        fetch_scans(RECORD, tmp_path)
    assert saved(tmp_path) == ["00001.jpg", "00002.jpg"]
    canvases(stand_in).append(canvases(stand_in).pop(0))
    assert len(fetch_scans(RECORD, tmp_path).pages) == 4


def test_a_book_goes_on_at_its_width_with_pages_that_were_never_recorded(stand_in, tmp_path):
    """As release 0.1.0 left an interrupted fetch."""
    stand_in.add_record(RECORD, scans(3, width=2000))
    source = fetch_scans(RECORD, tmp_path, width=1600, page_range="1-2")
    source.model_copy(update={"pages": {}, "pages_request": ""}).save(tmp_path)
    (tmp_path / CHECKSUMS).unlink()
    assert [page.width for page in fetch_scans(RECORD, tmp_path).pages.values()] == [1600] * 3


@pytest.mark.parametrize("name", ["pages/00002.jpg", "pages/00002.png", "source.json"])
def test_a_users_file_is_never_replaced(stand_in, tmp_path, name):
    stand_in.add_record(RECORD, scans(2))
    fetch_scans(RECORD, tmp_path, page_range="1")
    (tmp_path / name).write_text(mine := json.dumps({"title": "mine"}))
    with pytest.raises(InputError, match="already holds"):
        fetch_scans(RECORD, tmp_path)
    assert (tmp_path / name).read_text() == mine


def test_a_page_that_the_user_retouched_stays(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(2))
    fetch_scans(RECORD, tmp_path, page_range="1")
    (tmp_path / "pages/00001.jpg").write_bytes(b"retouched")
    assert len(fetch_scans(RECORD, tmp_path).pages) == 2
    assert (tmp_path / "pages/00001.jpg").read_bytes() == b"retouched"


def test_a_wrong_selector_shows_before_any_page_is_fetched(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(1))
    checksum = stand_in.add_dump([("p1", 7, "", "א")])
    command = "fetch", RECORD, "--ben-yehuda", "8", "--out", tmp_path
    assert "matches '8'" in cli(*command, status=2, HEOCR_DUMP_SHA256=checksum).stderr
    assert [path for path, *_ in stand_in.requests] == ["/txt.zip"]
