"""A second round of aligning and training gains on the first."""

from support import all_printed, cli, kept

from heocr_base import files, tesseract
from heocr_read.model import Model
from heocr_tess.scoring.evaluate import evaluate
from heocr_tess.training.record import RunRecord

RECIPE = """
name = "mine"
rounds = 2
books = [{{name = "book", pages = "{pages}", text = "{text}"}}]
align.model = "poor.traineddata"
train = {{base = "poor.traineddata", iterations = 320}}
"""


def test_a_second_round_has_more_labels_and_gives_a_better_model(book, text, tmp_path):
    # A model that swaps three pairs of letters, so that few words pass the first alignment.
    # Only the typeset lines teach the first round those letters, but the book teaches the second.
    model = Model.load(tesseract.find_model("heb"))
    for pair in ("בכ", "רד", "מס"):
        rows, weights = model.alphabet.encode(pair), model.network.children[-1].weights
        weights[:, rows] = weights[:, rows[::-1]]
    model.save(tmp_path / "poor.traineddata")
    files.write(tmp_path / "recipe.toml", RECIPE.format(pages=book, text=text))
    cli("run", tmp_path / "recipe.toml", "--out", out := tmp_path / "out")

    before, after = out / "lines/book", out / "rounds/2/lines/book"
    assert all_printed(after, book) and len("".join(kept(after))) > 1.3 * len("".join(kept(before)))
    first, second = (RunRecord.load(out / f"rounds/{number}") for number in (1, 2))
    assert RunRecord.load(out) == second
    for page in first.split.select.pages:  # Neither round has learnt from these.
        for path in after.glob(f"{page}-*"):
            files.copy(path, tmp_path / "held-out" / path.name)
    models = [out / f"rounds/{number}/mine.traineddata" for number in (1, 2)]
    scores = evaluate([tmp_path / "held-out"], models)["models"]
    assert scores[1]["slices"]["all"]["cer"] < scores[0]["slices"]["all"]["cer"]
