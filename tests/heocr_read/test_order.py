"""Layouts set by Pillow and Raqm, which owe nothing to the simulator that trained the finder."""

import textwrap

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein
from support import PARAGRAPHS, cli, shared

from heocr_base import files, images
from heocr_read import Reader, read_pages
from heocr_tess.typesetting.catalogue import font_files
from truth_order import fold

WORDS = " ".join(PARAGRAPHS).split()
ENGLISH = (
    "The printer kept his type in two cases, and the older of them held the letters that he "
    "used for notes. Nobody knows where it was cast. When the shop closed in the winter, the "
    "metal was sold by weight, and only the proofs remain to show what the letters were like."
)


class Paper:
    def __init__(self, width=1300, height=1000):
        self.image, self.printed = Image.new("L", (width, height), 250), []
        self.draw, self.words = ImageDraw.Draw(self.image), iter(WORDS)

    def put(self, text, x, y, size=30, anchor="rs", ink=20, face="LinuxLibertine-Regular"):
        font = ImageFont.truetype(font_files()[face], size)
        self.draw.text(
            (x, y), text, ink, font, anchor, direction="ltr" if anchor == "ls" else "rtl"
        )
        self.printed.append(text)

    def justified(self, left, right, y, size=30, **options):
        font = ImageFont.truetype(font_files()["LinuxLibertine-Regular"], size)
        words = [next(self.words)]
        while font.getlength(" ".join(words)) < right - left - 3.4 * size:
            words.append(next(self.words))
        space = (right - left - sum(map(font.getlength, words))) / (len(words) - 1)
        for word in words:
            self.put(word, right, y, size, **options)
            right -= font.getlength(word) + space

    def read(self):
        return [found.line for found in Reader().read_lines(np.asarray(self.image))]

    def error(self):
        printed, read = fold(" ".join(self.printed)), fold(" ".join(x.text for x in self.read()))
        return 100 * Levenshtein.distance(printed, read) / len(printed)


def test_commentaries_are_read_to_their_ends_round_a_text():
    paper = Paper(1500, 1100)
    for wide, narrow in (((765, 1440), (1080, 1440)), ((60, 735), (60, 420))):
        for row in range(24):
            paper.justified(*(narrow if 4 <= row < 18 else wide), 70 + 40 * row)
    for row in range(9):
        paper.justified(452, 1048, 270 + 52 * row, 38)
    assert paper.error() < 1.5


def test_a_table_is_read_by_rows():
    paper = Paper()
    for row in range(12):
        for x, text in (
            (1200, next(paper.words)),
            (850, str(1880 + 7 * row)),
            (500, next(paper.words)),
        ):
            paper.put(text, x, 80 + 60 * row)
    assert paper.error() < 3


def test_contents_keep_their_page_numbers_and_lose_their_leaders():
    paper = Paper()
    for row in range(10):
        y = 80 + 60 * row
        paper.put(f"{next(paper.words)} {next(paper.words)}".strip(".,"), 1200, y)
        paper.put(". " * 40, 900, y)
        paper.printed.pop()
        paper.put(str(3 + 17 * row), 250, y)
    assert paper.error() < 3


def test_an_english_page_is_read_from_the_left_with_its_hebrew_words():
    paper = Paper(1300, 600)
    for number, line in enumerate(textwrap.wrap(ENGLISH.replace("notes", "הערות שוליים"), 30)):
        paper.put(line, 70 + 620 * (number // 5), 80 + 50 * (number % 5), 34, "ls")
    assert paper.error() < 1.5
    assert not any(line.right_to_left for line in paper.read())


def test_type_of_any_size_and_white_on_black_is_found():
    paper = Paper(1300, 1500)
    paper.put("חדשות העיר", 1150, 260, 230)
    paper.draw.rectangle((60, 340, 1240, 520), 0)
    for row in range(3):
        paper.justified(100, 1200, 390 + 48 * row, ink=250)
    for row in range(10):
        paper.justified(100, 1200, 600 + 48 * row)
    paper.put("* * *", 720, 1110)
    for row in range(4):
        paper.justified(100, 1200, 1200 + 24 * row, 17)
    paper.put("17", 660, 1400)
    texts = [line.text for line in paper.read()]
    assert (texts[0], texts[14].replace(" ", ""), texts[-1], len(texts)) == (
        "חדשות העיר",
        "***",
        "17",
        20,
    )
    assert paper.error() < 1.5


def test_notes_in_the_margin_do_not_join_the_bodys_lines():
    paper = Paper(1300, 700)
    for row in range(12):
        paper.justified(330, 1220, 80 + 48 * row)
    notes = {80 + 48 * 2: "ראשית הדפוס", 80 + 48 * 7: "מכירת האותיות"}
    for y, note in notes.items():
        paper.put(note, 270, y, 22)
    texts = [line.text for line in paper.read()]
    assert len(texts) == 14 and set(notes.values()) <= set(texts)


def test_a_typewriters_aligned_spaces_are_no_gutters():
    paper, lines = Paper(1300, 800), textwrap.wrap(" ".join(WORDS), 55)[:14]
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            paper.put(
                character, 1200 - 20 * column, 80 + 48 * row, 32, "ms", face="MiriamMonoCLM-Book"
            )
    assert [len(line.text) for line in paper.read()] == pytest.approx(list(map(len, lines)), abs=3)


def test_a_caption_turned_on_its_page_follows_the_rest():
    paper, caption = Paper(), Paper(1000, 120)
    for row in range(15):
        paper.justified(300, 1200, 80 + 48 * row)
    caption.put("בית הדפוס הישן על שפת הנהר בימי החורף", 850, 70)
    paper.image.paste(caption.image.rotate(90, expand=True), (40, 0))
    lines = paper.read()
    assert (len(lines), lines[-1].text) == (16, caption.printed[0])


def test_words_and_characters_lie_on_their_print():
    paper, spans, right = Paper(), [], 1200
    font = ImageFont.truetype(font_files()["LinuxLibertine-Regular"], 40)
    for word in WORDS[:7]:
        paper.put(word, right, 300, 40)
        spans.append((right - font.getlength(word), right))
        right = spans[-1][0] - 16
    (line,) = paper.read()
    for word, (left, right) in zip(line.words, spans, strict=True):
        assert abs(word.box[0] - left) < 8 and abs(word.box[2] - right) < 8
        xs = [character.position[0] for character in word.characters]
        assert "".join(c.text for c in word.characters) == word.text and xs == sorted(xs)[::-1]
        assert left - 20 < min(xs) and max(xs) < right + 20
    assert all(abs(y - 300) < 4 for _, y in line.baseline)
    outside = np.array(paper.image)
    assert cv2.fillPoly(outside, [np.array(line.polygon)], 250).min() == 250


def test_ink_that_is_in_no_line_is_counted_and_drawn(tmp_path):
    paper = Paper()
    for row in range(8):
        paper.justified(100, 1200, 80 + 48 * row)
    files.write(tmp_path / "clean.png", images.png(np.asarray(paper.image)))
    picture = np.random.default_rng(0).integers(0, 256, (300, 500), np.uint8)
    paper.image.paste(
        Image.fromarray(picture)
        .resize((100, 60))
        .resize((500, 300))
        .point(lambda v: 255 * (v > 128)),
        (400, 560),
    )
    files.write(tmp_path / "plate.png", images.png(np.asarray(paper.image)))
    clean, plate = read_pages([tmp_path])
    ((left, top, right, bottom),) = plate.unread
    assert not clean.unread and left < 420 and 400 < top < 580 and right > 880 and bottom > 840
    assert cli("read", tmp_path, "--draw", tmp_path / ".drawn").stderr == "plate: 1 unread area.\n"
    red = np.asarray(Image.open(tmp_path / ".drawn/plate-lines.jpg")).astype(int) @ (1, -1, -1)
    assert (red > 90).sum() > 3000


@pytest.mark.parametrize(
    "name",
    ["english-columns", "inverted-band", "margin-notes", "mixed-sizes", "title-page", "typewriter"],
)
def test_the_reported_layouts(name):
    (page,) = read_pages([shared(f"cases/layout/{name}.png")])
    reference = fold(shared(f"cases/layout/{name}.ref.txt").read_text("utf-8"))
    assert Levenshtein.distance(reference, fold(page.text)) <= 0.01 * len(reference)
