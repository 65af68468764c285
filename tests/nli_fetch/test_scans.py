import copy
import json
import random
from itertools import pairwise

import pytest
from PIL import Image
from stand_in import TERMS, jpeg
from support import cli, shared

from heocr_base.errors import InputError, RightsError, ServiceError
from heocr_base.source import Source
from nli_fetch import Services, fetch_scans, nli, rights
from nli_fetch.iiif import Manifest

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
    stand_in.add_record(RECORD, scans(2), scans(1, width=2000))
    source = fetch_scans(RECORD, tmp_path)
    assert saved(tmp_path) == ["00001.jpg", "00002.jpg", "00003.jpg"]
    assert [page.width for page in source.pages.values()] == [200, 200, 1600]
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
    manifest = json.loads(
        shared("samples/iiif-other/v3-cookbook-0001-mvm-image.json")
        .read_text("utf-8")
        .replace("http://iiif.io/api/presentation/2.1/example/fixtures/resources", stand_in.url)
    )
    stand_in.documents |= {"/book": manifest, "/page1-full.png": jpeg(scans(1)[0])}
    refusal = cli("fetch", f"{stand_in.url}/book", "--out", tmp_path / "a", status=5).stderr
    assert "none stated" in refusal and "--accept-rights" in refusal
    assert fetch_scans(f"{stand_in.url}/book", tmp_path / "a", accept_rights=True).accepted_by_user
    manifest["rights"] = "http://creativecommons.org/licenses/by/4.0/"
    assert not fetch_scans(f"{stand_in.url}/book", tmp_path / "b").accepted_by_user
    manifest["rights"] = "http://creativecommons.org/licenses/by-nc/4.0/"
    with pytest.raises(RightsError, match="by-nc"):
        fetch_scans(f"{stand_in.url}/book", tmp_path / "c")


def test_faults_are_ridden_out_politely(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(3))
    stand_in.faults |= {"manifest": [520, 429], "FL1/full": ["html", "cut"], "FL2/full": ["short"]}
    stand_in.faults["FL3/info"] = [415]
    fetch_scans(
        RECORD, tmp_path, services=Services.from_environment().model_copy(update={"delay": 0.03})
    )
    for name in ("00001.jpg", "00002.jpg", "00003.jpg"):
        Image.open(tmp_path / "pages" / name).load()
    pauses = [later[2] - earlier[2] for earlier, later in pairwise(stand_in.requests)]
    assert pauses[1] >= 1  # Retry-After
    assert min(pauses[2:]) >= 0.03


def test_a_bad_page_is_named_and_fetched_next_time(stand_in, tmp_path, caplog):
    stand_in.add_record(RECORD, scans(4, width=1600))
    stand_in.faults["FL2/full"] = ["html"] * 3
    fetch_scans(RECORD, tmp_path)
    assert saved(tmp_path) == ["00001.jpg", "00003.jpg", "00004.jpg"]
    assert "Page 2 is left out" in caplog.text
    stand_in.requests.clear()
    assert len(fetch_scans(RECORD, tmp_path).pages) == 4
    assert len(stand_in.requests) == 2


def test_a_failing_service_stops_the_fetch(stand_in, tmp_path):
    stand_in.add_record(RECORD, scans(9, width=1600))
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
    with pytest.raises(InputError, match="already holds pages 1600 wide"):
        fetch_scans(RECORD, tmp_path, width=2400)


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
}


def outcome(document):
    try:
        manifest = Manifest("the sample", document)
        assert isinstance(rights.stated(manifest) + manifest.title, str)
        return len(manifest.scans(lambda url: {}))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(("name", "expected"), SAMPLES.items())
def test_real_manifests_whole_and_damaged(name, expected):
    document = json.loads(shared(f"samples/{name}.json").read_text("utf-8"))
    assert (
        outcome(document) == expected
        if isinstance(expected, int)
        else expected in outcome(document)
    )
    chance = random.Random(name)
    for _ in range(60):
        damaged = place = copy.deepcopy(document)
        while True:
            key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not (place[key] and isinstance(place[key], dict | list) and chance.random() < 0.9):
                break
            place = place[key]
        place[key] = chance.choice([None, 7, "x", [], {}, [[None]], {"id": 3}, True])
        result = outcome(damaged)
        assert result in range(1, 6) or "the sample" in result
