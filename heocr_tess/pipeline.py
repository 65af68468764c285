"""A recipe run stage by stage. Each stage skips itself when its inputs are unchanged."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from alignment import NothingMatches, align_book
from alignment.lines import store
from alignment.transcription import find_texts, read_work
from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder
from heocr_base.ranges import select_pages
from heocr_read.pages import find_pages
from heocr_tess import rounds
from heocr_tess.choices import Stage
from heocr_tess.recipe import Book, Recipe
from heocr_tess.scoring.evaluate import evaluate
from heocr_tess.scoring.table import as_table
from heocr_tess.self_training import run as self_training
from heocr_tess.self_training.pool import MIN_LINES, Pool
from heocr_tess.training.engines import choose_engine
from heocr_tess.training.preparation import Lines
from heocr_tess.training.record import Provenance, RunRecord, SelfTrainedRecord, load_run
from heocr_tess.training.run import Run, check_request, outcome, train
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.synth import synthesise
from nli_fetch import Services, fetch_model, fetch_scans, fetch_texts, fetch_wikisource

log = logging.getLogger(__name__)

EVALUATION = "eval.json"
_FEW_LINES = 20  # Less than a page of a book.


@dataclass(frozen=True)
class Pipeline:
    recipe: Recipe
    folder: Path
    home: Path = Path()  # What the recipe's own paths are relative to.
    provenance: Provenance = field(default_factory=Provenance)
    force: bool = False  # Replace a finished run that has other inputs.
    # Why each page that `run` could not open is damaged. A dict keeps their order.
    damaged: dict[str, None] = field(default_factory=dict, init=False)

    def run(self, until: Stage = Stage.TRAINEDDATA) -> Iterator[str]:
        """Run the stages up to `until`, and yield what there is to tell the user."""
        self._check(until)
        with files.working_in(self.folder / "books"):
            base = self._base()
            fonts = tuple(map(str, self._paths(self.recipe.train.fonts)))
            settings = self.recipe.train.model_copy(update={"base": base, "fonts": fonts})
            provenance = self.provenance.model_copy(update={"books_digest": self._books_digest()})
            run = Run(self.recipe.name, self.folder, Lines(()), settings, provenance, self.force)
            if until.writes_model:
                check_request(run, until)
            for book in self.recipe.books:  # Texts first: a wrong selector shows in seconds.
                if book.ben_yehuda:
                    folder = self.folder / "books" / book.name
                    fetch_texts(book.ben_yehuda, folder, services=self._services)
            for book in self.recipe.books:
                self._fetch(book)
            if until == Stage.FETCH:
                return
            reader = self._first_reader(base)
            run = replace(run, lines=self._first_alignment(reader))
            if until == Stage.ALIGN:
                folders = (*run.lines.train, *run.lines.select, *run.lines.test)
                yield "\n".join(["The lines are in:", *(f"  {folder}" for folder in folders)])
                return
            yield from self._train(run, tesseract.find_model(reader), until)
            if until == Stage.EVAL:
                yield self._page_test(base, run.model)

    @cached_property
    def _services(self) -> Services:
        chosen = dict(self.recipe.services)
        for key in chosen.keys() & {"dump", "catalogue", "cache"}:
            if "://" not in str(chosen[key]):
                chosen[key] = str(self._paths((str(chosen[key]),))[0])
        return Services.from_environment(**chosen)

    def _first_reader(self, base: str) -> str:
        return base if self.recipe.align.model == "base" else self._model(self.recipe.align.model)

    def _paths(self, names: tuple[str, ...]) -> list[Path]:
        return [self.home / Path(name).expanduser() for name in names]

    def _model(self, model: str) -> str:
        return str(self._paths((model,))[0]) if model.endswith(".traineddata") else model

    def _check(self, until: Stage) -> None:
        """Check whatever is quick to check, before anything slow."""
        if until not in (Stage.FETCH, Stage.ALIGN):
            engine = choose_engine(self.recipe.train, typesets=bool(self.recipe.typeset))
            if engine != "torch" and not self.recipe.is_transcribed:
                raise InputError(
                    "A book with no transcription can teach itself only with the torch engine. "
                    "Use --engine torch, which `make setup` installs, or give --text."
                )
        if until == Stage.EVAL:
            self._outputs.check([self.folder / EVALUATION])
        find_pages(self._paths(tuple(test.pages for test in self.recipe.page_tests if test.pages)))
        for book in self.recipe.books:
            find_texts(self._paths(book.text))
            if book.pages:
                find_pages(self._paths(book.pages), book.range)
        find_texts(self._paths(self.recipe.typeset.text if self.recipe.typeset else ()))

    def _base(self) -> str:
        settings = self.recipe.train
        if (
            settings.base_commit
            and settings.base_sha256
            and not settings.base.endswith(".traineddata")
        ):
            return str(
                fetch_model(
                    settings.base, settings.base_commit, settings.base_sha256, self._services
                )
            )
        return str(tesseract.find_model(self._model(settings.base)))

    def _fetch(self, book: Book) -> None:
        folder, services = self.folder / "books" / book.name, self._services
        if book.wikisource:
            fetch_wikisource(book.wikisource, folder, services=services, page_range=book.range)
        if book.source:
            options: dict[str, Any] = {"width": book.width, "accept_rights": book.accept_rights}
            fetch_scans(book.source, folder, services=services, page_range=book.range, **options)

    def _books_digest(self) -> str:
        keys = {"books", "align", "typeset"}
        # One round was once the default, and a run from then must still be known as finished.
        keys |= {"rounds"} if self.recipe.rounds != 1 else set()
        return files.fingerprint(self.recipe.model_dump(include=keys, exclude_defaults=True))

    def _train(self, run: Run, reader: Path, until: Stage) -> Iterator[str]:
        if pool := self._pool_to_learn_from(run, reader, until):
            if taught := self_training.train_on_own_readings(run, pool, self.recipe.rounds, until):
                yield from self_training.outcome(run, taught)
            return
        books = run.lines.train
        run = replace(run, lines=replace(run.lines, train=store.with_labels(books)))
        last = load_run(self.folder)
        # A finished run that was not made in rounds stays as it is, until it is replaced.
        stands = last and not self.force and last not in rounds.records(self.folder)
        if stands or not self.recipe.has_rounds:
            record = train(run, until)
        elif until.writes_model:
            record, account = rounds.train_in_rounds(
                run, books, self._realigned, self.recipe.rounds, reader
            )
            yield account
        else:
            record = train(replace(run, folder=rounds.folder_of(self.folder, 1)), until)
        if record:
            _warn_of_unused(set(books) - set(run.lines.train), record)
            yield from outcome(run, record)

    def _pool_to_learn_from(self, run: Run, reader: Path, until: Stage) -> Pool | None:
        """Return the unlabelled lines, if there are too few labels to train in the usual way."""
        if self.recipe.typeset or choose_engine(run.settings) != "torch":
            return None
        pool = Pool.of(run.lines.train, reader)
        is_taught = isinstance(load_run(self.folder), SelfTrainedRecord)
        if is_taught and until.writes_model and not self.force:  # It can still be measured.
            return pool
        if self_training.has_labels_enough(run.lines, pool):
            return None
        return pool if pool.size >= MIN_LINES or not self.recipe.is_transcribed else None

    def _realigned(self, number: int, reader: str) -> list[Path]:
        return self._aligned("train", reader, number)

    def _first_alignment(self, reader: str) -> Lines:
        """Align every book. All rounds hold out lines from this alignment, which none has tuned."""
        typeset = self.recipe.typeset
        texts = self._paths(typeset.text) if typeset else []
        to_train = self._aligned("train", reader)
        if not (to_train or texts):
            raise InputError(
                "No book to train on gave a line. Check that each text is of its scans."
            )
        select, test = (self._aligned(role, reader) for role in ("select", "test"))
        if typeset:
            select.append(self._typeset_lines(texts, typeset.select_lines))
        return Lines(to_train, select, test, texts)

    def _typeset_lines(self, texts: list[Path], count: int) -> Path:
        name = f"typeset-{files.fingerprint(files.stamp(find_texts(texts)), count)}"
        folder = self.folder / "lines" / name
        # Finished lines stand, though another release or other fonts would typeset them otherwise.
        if len(list(folder.glob("*.gt.txt"))) < count:
            corpus = Corpus(map(read_work, find_texts(texts)))
            synthesise(Typesetter(corpus, FontSet.SELECT), folder, count)
        return folder

    def _aligned(self, role: str, reader: str, round_number: int = 1) -> list[Path]:
        """Align the books that have this role, and return the folders of those that gave lines."""
        # Release 0.1.0 kept the first of several alignments in the first round's folder.
        homes = [rounds.folder_of(self.folder, 1), self.folder]
        homes += [rounds.folder_of(self.folder, later) for later in range(2, round_number + 1)]
        aligned = []
        for book in (book for book in self.recipe.books if book.role == role):
            *earlier, lines = (home / "lines" / book.name for home in homes)
            if round_number > 1 and not book.is_transcribed:  # A better reader labels no more.
                aligned.append(self.folder / "lines" / book.name)
            elif self._align(book, lines, reader, earlier):
                aligned.append(lines)
        return aligned

    @cached_property
    def _outputs(self) -> OutputFolder:
        # Release 0.1.0 noted no checksum for it.
        keys = {"unit", "count", "strict", "prepared", "models"}
        return OutputFolder(
            self.folder, recognise=lambda path: set(files.read_record(path)) == keys
        )

    def _align(self, book: Book, lines: Path, reader: str, earlier: list[Path]) -> bool:
        fetched = self.folder / "books" / book.name
        texts = self._paths(book.text) + [fetched / "text"] * bool(
            book.ben_yehuda or book.wikisource
        )
        try:
            summary = align_book(
                self._paths(book.pages) or _in_range(fetched, book.range),
                texts or None,
                lines,
                settings=self.recipe.align.model_copy(update={"model": reader}),
                page_range=book.range if book.pages else None,
                prune=True,  # The recipe says which pages train.
                corrections_from=earlier,
            )
        except NothingMatches as error:
            if len(self.recipe.books) == 1:
                raise
            log.warning("%s gives no lines, and is left out. %s", book.name, error)
            return False
        log.info("%s: %s", book.name, summary)
        self.damaged.update(dict.fromkeys(summary.damaged))
        if texts and summary.labels < _FEW_LINES:
            log.warning(
                "%s gives only %d lines; %s shows why.",
                book.name,
                summary.labels,
                lines / "report.html",
            )
        return True

    def _page_test(self, base: str, model: Path) -> str:
        folders = []
        for test in self.recipe.page_tests:
            if test.wikisource:
                folders.append(
                    self.folder / "test-pages" / files.fingerprint(test.wikisource, test.revisions)
                )
                fetch_wikisource(
                    test.wikisource, folders[-1], revisions=test.revisions, services=self._services
                )
            else:
                folders += self._paths((str(test.pages),))
        if not folders:
            return "The recipe has no [[page_tests]]. Score any pages with `heocr-tess eval`."
        evaluation = evaluate(folders, [base, model], strict=self.recipe.strict_page_tests)
        with self._outputs.replacing(self.folder / EVALUATION) as partial:
            files.write_record(partial, evaluation)
        return as_table(evaluation)


def _warn_of_unused(unlabelled: Iterable[Path], record: RunRecord) -> None:
    used = {Path(folder).name for folder in record.inputs.unlabelled or ()}
    if unused := sorted({folder.name for folder in unlabelled} - used):
        log.warning(
            "The model learnt nothing from these books, which have no labels: %s. For one to "
            "teach itself, run it alone, with the new model as --base.",
            ", ".join(unused),
        )


def _in_range(fetched: Path, page_range: str | None) -> list[Path]:
    """An earlier run may have fetched more. A fetched page's name is its number."""
    pages = {int(page.stem): page for page in fetched.glob("pages/[0-9]*") if page.stem.isdecimal()}
    numbers = select_pages(range(1, max(pages) + 1), page_range) if page_range else sorted(pages)
    return [pages[number] for number in numbers if number in pages]
