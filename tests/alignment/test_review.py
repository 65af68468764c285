"""LINES/report.html in a real browser."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright
from support import cli, labels, records

from alignment.lines import report, store
from alignment.lines.records import read_lines


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        where = {"executable_path": chromium} if chromium else {"channel": "chrome"}
        yield playwright.chromium.launch(**where)


@pytest.fixture
def tab(browser):
    tab, errors = browser.new_context(offline=True).new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    assert not errors


def test_a_review_by_keyboard_reaches_the_labels(tab, lines, tmp_path):
    head, first, second = records(lines)[:3]
    tab.goto((lines / "report.html").as_uri())
    assert tab.evaluate("document.dir") == "rtl"
    assert tab.evaluate("document.querySelector('.crop img').naturalWidth") >= first["crop"][3]
    assert tab.locator("#sheet div").count() == 13
    tab.keyboard.press("e")
    tab.keyboard.type("כותרת")
    for key in ("Enter", "r", "a"):
        tab.keyboard.press(key)
    tab.reload()
    with tab.expect_download() as download:
        tab.keyboard.press("s")
    download.value.save_as(tmp_path / "saved.jsonl")
    cli("correct", lines, tmp_path / "saved.jsonl")
    assert labels(lines)[f"{head['id']}.gt.txt"] == "כותרת\n"
    assert f"{first['id']}.gt.txt" not in labels(lines)
    assert records(lines)[2] == second | {"corrected": True}
    tab.reload()
    assert tab.inner_text("#save") == "Save corrections (0)"


def test_a_large_book_is_filtered_and_its_text_stays_text(tab, lines):
    hostile = "</script><img src=x onerror=fail()>"
    sample = read_lines(lines)[1]
    odd = replace(
        sample, text=hostile, ocr=hostile + "א", score=0.5, kept=False, reason="other words"
    )
    pages = store.about(lines)["pages"]
    pages = {f"p{number}": pages["page1"] for number in range(500)}
    many = [replace(line, page=name) for name in pages for line in [sample] * 39 + [odd]]
    report.write(lines, many, pages, hostile)
    tab.goto((lines / "report.html").as_uri())
    assert (tab.inner_text("#count"), tab.locator("li").count()) == ("1 of 20000", 40)
    assert tab.locator("#yield button").count() == 500
    tab.select_option("#reason", "other words")
    assert tab.inner_text("#count") == "1 of 500"
    assert tab.inner_text("li .label") == tab.inner_text("pre") == hostile
    assert tab.inner_text("li .ocr mark") == "א"
    tab.select_option("#reason", "all")
    tab.fill("#score", "0.6")
    tab.locator("#yield button").nth(7).click()
    assert tab.inner_text("#count") == "1 of 1"
