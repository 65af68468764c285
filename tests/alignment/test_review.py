"""`heocr-tess review` and LINES/report.html, in a real browser."""

import json
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect, sync_playwright
from support import CLI, cli, kept, labels, records

from alignment import AlignSettings, align_book
from alignment.lines import corrections, store
from alignment.lines.corrections import Correction
from alignment.lines.ground_truth import read_ground_truth
from alignment.lines.in_use import in_use
from alignment.lines.records import read_lines
from alignment.review.session import Session
from heocr_base import files
from truth_order import PATAH

HOSTILE = "</script><img src=x onerror=fail()>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        where = {"executable_path": chromium} if chromium else {"channel": "chrome"}
        yield playwright.chromium.launch(**where)


@pytest.fixture
def open_tab(browser):
    context, errors = browser.new_context(viewport={"width": 1280, "height": 600}), []
    context.on("weberror", lambda error: errors.append(error.error))

    def open_tab(address, order=None):
        tab = context.new_page()
        tab.goto(address)
        tab.wait_for_selector("#rows li")
        if order:
            tab.select_option("#order", order)
            tab.fill("#search", "page1-001")
            tab.fill("#search", "")
            tab.focus("#label")
        return tab

    yield open_tab
    context.close()
    assert not errors


@pytest.fixture
def review():
    """Starts the real command, and returns its process with the `address` that it printed."""
    started = []

    def review(*arguments):
        command = [CLI, "review", *map(str, arguments), "--no-browser"]
        started.append(server := subprocess.Popen(command, stdout=-1, stderr=-1, text=True))
        server.address = server.stdout.readline().removeprefix("Review at ").strip()
        assert server.address, server.stderr.read()
        return server

    yield review
    for server in started:
        server.kill()
        assert server.communicate()[1] == ""


@pytest.fixture
def untranscribed(book, lines):
    align_book(book, None, lines, prune=True)
    return lines


def saved(tab, count):
    expect(tab.locator("#saved")).to_have_text(f"{count} decided, all saved")


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(server):
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    return server.stdout.read()


def press_in_hebrew_layout(tab, code, key, **more):
    event = {"type": "keyDown", "code": code, "key": key, "modifiers": 1} | more  # 1 is Alt.
    tab.context.new_cdp_session(tab).send("Input.dispatchKeyEvent", event)


def test_a_review_by_keyboard_reaches_the_labels(untranscribed, review, open_tab):
    lines, server = records(untranscribed), review(untranscribed)
    tab = open_tab(server.address, "book")
    assert tab.input_value("#label") == tab.inner_text("#reading") == lines[0]["ocr"]
    tab.fill("#label", "כותרת")
    tab.click("nav [data-action=marks]")
    tab.click("[title='point patah']")
    tab.keyboard.press("Enter")
    press_in_hebrew_layout(tab, "KeyR", "ר")
    press_in_hebrew_layout(tab, "KeyR", PATAH)  # As Option types a vowel.
    press_in_hebrew_layout(tab, "Enter", "Enter", modifiers=0, autoRepeat=True)
    tab.click("[data-action=confirm]")
    saved(tab, 3)
    assert tab.evaluate("document.documentElement.scrollHeight") == 600

    tab.fill("#label", "טעות")
    tab.keyboard.press("Enter")
    tab.reload()
    expect(tab.locator("#name")).to_have_text(lines[4]["id"])
    press_in_hebrew_layout(tab, "KeyU", "ו")
    expect(tab.locator("#state")).to_have_text("Typed, not confirmed")
    assert (tab.inner_text("#name"), tab.input_value("#label")) == (lines[3]["id"], "טעות")

    tab.focus("#search")
    for key in (*"dropped", "Alt+r", "ArrowDown"):
        tab.keyboard.press(key)
    expect(tab.locator("#count")).to_have_text("0 of 0")
    tab.fill("#search", "כותרת")
    expect(tab.locator("#count")).to_have_text("1 of 1")
    tab.fill("#search", "")
    tab.select_option("#show", "My decisions")
    expect(tab.locator("#count")).to_have_text("1 of 3")
    saved(tab, 3)
    soon(lambda: len(labels(untranscribed)) == 2 and not store.is_behind(untranscribed))
    assert kept(untranscribed) == [f"כותרת{PATAH}", lines[2]["ocr"]]

    tab.click("[data-action=withdraw]")
    saved(tab, 2)
    (untranscribed / f"{lines[2]['id']}.gt.txt").unlink()
    expect(tab.locator("#rows li.rejected")).to_have_count(2)
    assert "Kept 0 of" in finish(server)


def test_two_tabs_lose_nothing_of_each_other(lines, review, open_tab):
    server, ids = review(lines), [line["id"] for line in records(lines)]
    first = open_tab(server.address, "book")
    link = cli("review", lines, "--line", ids[5], "--line", ids[0], "--no-browser").stdout.split()[
        2
    ]
    second = open_tab(link)
    assert second.input_value("#search") == f"{ids[5]} {ids[0]}"
    assert second.inner_text("#count") == "1 of 2"
    for tab, text in ((first, "ראשון"), (second, "שני")):
        tab.fill("#label", text)
        tab.keyboard.press("Enter")
    expect(second.locator("#label")).to_have_value("ראשון")
    second.fill("#label", "שלישי")
    second.keyboard.press("Enter")
    expect(first.locator("#rows li .text").first).to_have_text("שלישי")
    first.keyboard.press("Alt+u")
    expect(first.locator("#notice")).to_contain_text("decided again elsewhere")
    saved(second, 2)
    finish(server)
    assert [line["text"] for line in records(lines) if line["corrected"]] == ["שלישי", "שני"]


def test_the_server_is_killed_in_the_middle_of_an_edit(lines, review, open_tab, browser, tmp_path):
    server = review(lines)
    tab = open_tab(server.address, "book")
    for image in tab.locator("img").all():
        expect(image).not_to_have_js_property("naturalWidth", 0)
    tab.fill("#label", "נשמר")
    tab.keyboard.press("Enter")
    saved(tab, 1)
    tab.fill("#label", "חצי")
    server.kill()
    tab.keyboard.type(" שורה")
    tab.keyboard.press("Enter")
    tab.fill("#label", "טיוטה")
    expect(tab.locator("#saved")).to_have_text("2 decided, 1 not saved yet")
    expect(tab.locator("#trouble")).to_contain_text("The review is not running")
    cli("export", lines, "--format", "page", "--out", tmp_path / "out")
    assert "נשמר" in (tmp_path / "out/page1.xml").read_text("utf-8")

    again = review(lines / ".." / lines.name)
    assert again.address == server.address
    saved(tab, 2)
    assert tab.input_value("#label") == "טיוטה" and tab.is_hidden("#trouble")
    with browser.new_context() as elsewhere:
        (other := elsewhere.new_page()).goto(again.address)
        other.select_option("#show", "Half-typed")
        expect(other.locator("#label")).to_have_value("טיוטה")
    finish(again)
    assert kept(lines)[:2] == ["נשמר", "חצי שורה"] and "טיוטה" not in kept(lines)


def test_aligning_again_while_the_page_is_open(book, text, untranscribed, review, open_tab):
    server = review(untranscribed)
    tab = open_tab(server.address, "book")
    tab.fill("#label", "כותרת")
    tab.keyboard.press("Enter")
    tab.fill("#label", "חצי")
    align_book(book, text.read_text("utf-8").replace("הנהר", "הים"), untranscribed)
    expect(tab.locator("#transcription")).to_contain_text("הים")
    assert "different words" in tab.inner_text("#why") and tab.input_value("#label") == "חצי"
    tab.keyboard.press("Alt+t")
    assert tab.input_value("#label") == tab.inner_text("#transcription")
    tab.keyboard.press("Alt+m")
    tab.keyboard.press("Enter")
    assert "stretch_of" in records(untranscribed)[2] and tab.inner_text("#name") == "page1-003"
    saved(tab, 2)
    finish(server)
    assert kept(untranscribed)[0] == "כותרת" and "הנהר" in kept(untranscribed)[1]


def test_a_decision_on_a_line_that_was_cut_again_is_kept_as_a_draft(lines):
    session, line = Session(lines), read_lines(lines)[1]
    box = (line.box[0] + 200, *line.box[1:])
    answer = session.sync([Correction(page=line.page, box=box, text="קצר")], [], "", 0)
    assert answer["recut"] == 1 and session.whole()["lines"][1]["draft"] == "קצר"


def test_no_image_is_removed_from_under_a_training(lines):
    session, line = Session(lines), read_lines(lines)[1]
    with in_use([lines.parent]):
        session.sync([Correction(page=line.page, box=line.box, text=None)], [], "", 0)
        session.close()
        assert (lines / f"{line.id}.png").exists()
    assert line.text not in [found.text for found in read_ground_truth(lines, lines.parent)]


def test_a_random_sample_gives_the_error_rate(untranscribed, review, open_tab):
    server, texts = review(untranscribed, "--sample", 10), []
    tab = open_tab(server.address)
    expect(tab.locator("#sample")).to_contain_text("0 of 10 random lines")
    for number in range(10):
        texts.append(tab.input_value("#label") + "אב" * (number == 3))
        tab.fill("#label", texts[-1])
        tab.keyboard.press("Enter")
    total = sum(map(len, texts))
    rate = f"misread {2 / total:.2%} of the {total} characters in 10 lines"
    expect(tab.locator("#sample")).to_contain_text(rate)
    printed = finish(server)
    assert rate in printed and "hard" not in printed
    assert sorted(kept(untranscribed)) == sorted(texts)
    assert len({line["page"] for line in records(untranscribed) if line["kept"]}) > 1


def test_training_from_the_page_reads_the_rest_again(
    book, aligned, poor_base, review, open_tab, tmp_path
):
    lines, truth = tmp_path / "lines", [line for line in read_lines(aligned) if line.kept]
    align_book(book, None, lines, settings=AlignSettings(model=str(poor_base)))
    server = review(lines, "--iterations", 200)
    tab = open_tab(server.address)
    tab.click("[data-action=train]")
    tab.click("#start")
    expect(tab.locator("#result")).to_contain_text("at least 10 labelled lines")
    rows = [Correction(page=x.page, box=x.box, text=x.text, hard=True) for x in truth[8:]]
    corrections.append(lines, rows)
    decided, literal = (lines / corrections.FILE).read_bytes(), [x.ocr for x in read_lines(lines)]

    def readings():
        whole = requests.get(f"{server.address}book").json()
        return whole["model"], [line.get("reading") for line in whole["lines"][:8]]

    before = readings()
    tab.click("#start")
    expect(tab.locator("#stage")).to_contain_text("%", timeout=120_000)
    expect(tab.locator("#result")).to_contain_text("the new model's reading", timeout=120_000)
    assert "chosen for being hard" in tab.inner_text("#result")
    model, after = readings()
    assert model == str(tmp_path / "lines-runs/1/mybook.traineddata") and after != before[1]
    assert (lines / corrections.FILE).read_bytes() == decided
    assert [line.ocr for line in read_lines(lines)] == literal
    assert str(Session(lines).book.model) == model


def test_it_answers_only_its_own_address_and_token(lines, review, tmp_path):
    address, keys = review(lines).address, [p["key"] for p in store.about(lines)["pages"].values()]
    parts = urlsplit(address)
    root = f"http://{parts.netloc}"
    assert parts.hostname == "127.0.0.1" and requests.get(f"{address}pages/{keys[0]}").ok
    assert requests.get(address, headers={"Host": f"other.test:{parts.port}"}).status_code == 403
    for path in ("/", "/book", "/wrong/book", "/שגוי/book", f"{parts.path[:-2]}/book"):
        assert requests.get(root + path).status_code == 403
    files.write(tmp_path / "private.jpg", "private")
    (lines / f".cache/{keys[1]}.jpg").unlink()
    (lines / f".cache/{keys[1]}.jpg").symlink_to(tmp_path / "private.jpg")
    for path in (f"pages/{keys[1]}", "pages/..%2F..%2Fprivate", "static/..%2Fapp.py"):
        assert requests.get(address + path).status_code == 404
    bad = {"edition": "", "version": 0, "decisions": [{"page": "page1"}]}
    assert requests.post(f"{address}sync", json=bad).status_code == 400
    assert not (lines / corrections.FILE).exists()


def test_bad_requests_are_explained(lines, tmp_path):
    assert "has no line nine" in cli("review", lines, "--line", "nine", status=2).stderr
    assert "has no alignment.json" in cli("review", tmp_path, status=2).stderr


@pytest.fixture
def large(lines):
    """20,000 lines on 500 pages, of which each has one line with markup in its text."""
    sample, facts = read_lines(lines)[1], store.about(lines)
    plain = replace(sample, text="", kept=False, reason="not in the text")
    odd = replace(plain, text=HOSTILE, reason="other words", explanation=HOSTILE)
    facts["pages"] = {f"p{number}": facts["pages"]["page1"] for number in range(500)}
    many = [
        replace(line, id=f"{name}-{n}", page=name, box=(0, 99 * n, 900, 99 * n + 60))
        for name in facts["pages"]
        for n, line in enumerate([plain] * 39 + [odd])
    ]
    store.save(lines, many, facts)
    return lines


def test_a_large_book_scrolls_and_its_text_stays_text(large, review, open_tab):
    server = review(large)
    for address in ((large / "report.html").as_uri(), server.address):
        tab = open_tab(address)
        tab.select_option("#order", "book")
        tab.evaluate("document.getElementById('list').scrollTop = 1e9")
        tab.click("#rows li:has-text('p499-39')")
        assert tab.inner_text("#count") == "20,000 of 20,000"
        assert tab.locator("#rows li").count() < 20
        assert tab.inner_text("#transcription") == tab.inner_text("#why") == HOSTILE
        expect(tab.locator("#print img").first).not_to_have_js_property("naturalWidth", 0)
        assert tab.locator("#sheet polygon").count() == 40
        width = tab.locator("#sheet").bounding_box()["width"]
        tab.keyboard.press("Alt+i")
        assert tab.locator("#sheet").bounding_box()["width"] > 1.3 * width
        tab.select_option("#show", "other words")
        assert tab.inner_text("#count") == "500 of 500"
        tab.click("[data-action=about]")
        tab.locator("#yield button").nth(7).click()
        assert tab.inner_text("#name") == "p7-0"
        assert tab.is_visible("[data-action=confirm]") == (address == server.address)
    with tab.expect_response(lambda answer: '"p7"' in (answer.request.post_data or "")) as sent:
        tab.keyboard.press("Enter")
    assert len(sent.value.json()["lines"]) == 40


def test_decisions_that_the_released_page_left_in_the_browser(lines, open_tab, tmp_path):
    store.apply_corrections(lines)
    line, tab = records(lines)[1], open_tab((lines / "report.html").as_uri())
    assert tab.is_hidden("#rescue")
    held = [[json.dumps([line["page"], line["box"]]), {"text": "תוקן", "overruled": line["text"]}]]
    stored = [files.fingerprint(lines.absolute()), json.dumps(held)]
    tab.evaluate("([key, value]) => localStorage.setItem(key, value)", stored)
    tab.reload()
    with tab.expect_download() as download:
        tab.click("#rescue-save")
    download.value.save_as(tmp_path / "saved.jsonl")
    cli("correct", lines, tmp_path / "saved.jsonl")
    assert labels(lines)[f"{line['id']}.gt.txt"] == "תוקן\n"
    tab.reload()
    expect(tab.locator("#rows li.confirmed")).to_have_count(1)
    assert tab.is_hidden("#rescue")
