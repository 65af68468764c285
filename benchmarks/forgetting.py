"""What fine-tuning the bundled model on one book does to other type, with and without replay."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, Figure, cer, corpus, timed, unseen_text
from heocr_base import files
from heocr_tess.scoring.evaluate import evaluate
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.synth import synthesise


def measure(folder: Path) -> Iterator[Figure]:
    text = " ".join(Corpus(corpus()).pools["modern", False][:5000])
    write_book(text, BookDesign.random(0, FontSet.SELECT, severity=1), folder / "book")
    files.write(folder / "text.txt", text)
    timed(CLI, "align", folder / "book", "--text", folder / "text.txt", "--out", folder / "lines")
    synthesise(Typesetter(Corpus(unseen_text()), FontSet.TEST, severity=0.6), folder / "other", 400)
    models: list[str | Path] = ["heocr_print"]
    for name, options in (("default", ()), ("bare", ("--replay", 0))):
        timed(CLI, "train", folder / "lines", "--name", name, "--out", folder / name, *options)
        models.append(folder / name / f"{name}.traineddata")
        record = files.read_record(folder / name / "run.json")
        before, after, int8 = (score["cer"] for score in record["test"].values())
        yield Figure(
            f"The book's own test pages, CER, {name}",
            after,
            "%",
            f"base {before:.2f}; int8 {int8:.2f}",
        )
    other = evaluate([folder / "other"], models)
    for part in ("plain", "pointed", "with Latin"):
        base, default, bare = cer(other, part)
        beside = f"base {base:.2f}; without replay {bare:.2f}"
        yield Figure(f"Other faces, {part}, CER", default, "%", beside, most=1.5 * base)
