"""A run's record in plain sentences, which the terminal, the report and the card share."""

from collections import Counter

from alignment.lines.summary import bias_note
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.record import IMPORTED, Comparison, RunRecord

MEASURES = {
    "cer": "Wrong characters",
    "wer": "Wrong words",
    "bcer": "Wrong characters, ignoring order",
    "bwer": "Wrong words, ignoring order",
}
TERMS = {
    "Label": "The text that a line's image is said to show. A model learns from the pairs.",
    "Wrong characters": "The characters that would have to be changed, added or removed to make "
    "the reading right, per hundred in the label. This is the character error rate, or CER. "
    "At 1%, about every second line of a book has a mistake.",
    "Wrong words": "The same for whole words: the word error rate, or WER.",
    "Ignoring order": "Tesseract's own versions of the two, BCER and BWER, which only count how "
    "often each character or word occurs in a line. BCER counts a misread character twice.",
    "Checkpoint": "A version of the model that was saved during training.",
    "Selection lines": "Lines held back from training, to choose the best checkpoint. "
    "Since they chose it, they flatter it a little.",
    "Test lines": "Lines that played no part in training or choosing, and so give a fair measure.",
    "int8 copy": "The same model with its numbers rounded, which is smaller and reads faster.",
}
# Lines. At 50 characters each and 2% wrong, fewer hold under 50 errors, a count that chance alone
# moves by more than a quarter.
FEW_LINES = 50
_ORIGINS = {
    "transcription": "taken from a transcription",
    "person": "typed or confirmed by a person",
    "model": "read by a model, and checked by nobody",
    IMPORTED: "imported from .gt.txt or XML files",
}
_HELD_OUT = {
    "book": "are whole books, where each folder of lines counts as a book",
    "page": "are whole pages",
    "line": "are runs of neighbouring lines, whose pages may also have been trained on",
    "given": "were given for that purpose",
}
_LSTMEVAL = "Tesseract's own program lstmeval"
_IN_PROCESS = "heocr-tess's own copy of Tesseract's network"


def headline(record: RunRecord) -> str:
    """Return one sentence on how much better than its base the model is, or that it is not."""
    base = base_name(record)
    if not record.improved:
        lines = counted(record.split.select.lines, "line")
        if check := record.confirmation:
            return (
                f"Training seemed to improve on {base}, but not when Tesseract itself read "
                f"{counted(check.lines, 'line')} that had been held back."
            )
        if not (cer := record.selection.base.cer):
            return (
                f"Training could show no gain: {base} already reads the {lines} held back exactly."
            )
        return (
            f"Training did not improve on {base}, which gets {cer:.2f}% of the characters wrong "
            f"in the {lines} held back."
        )
    scores = record.test or _selection(record)
    part = record.split.test if record.test else record.split.select
    before, after = scores.base.cer, scores.model.cer
    return (
        f"The model {record.name} makes {change(before, after)} {base}: it gets {after:.2f}% of "
        f"the characters wrong, against {before:.2f}%, in {counted(part.lines, 'line')} that it "
        "did not learn from."
    )


def describe(record: RunRecord) -> str:
    """Return the headline and the errors before and after training, for a terminal."""
    rows = [headline(record)]
    if record.improved:
        title = "selection lines, which were used to choose it and so flatter it"
        parts = [(record.split.select, title, _selection(record))]
        if record.test:
            parts.append((record.split.test, "test lines, which played no part in it", record.test))
        for part, title, scores in parts:
            rows.append(f"Before and after, on {part.lines:,} {title}:")
            for key in ("cer", "wer"):
                before, after = getattr(scores.base, key), getattr(scores.model, key)
                rows.append(f"  {MEASURES[key]:18}{before:6.2f}% -> {after:.2f}%")
    return "\n".join(rows + _caveats(record))


def base_name(record: RunRecord) -> str:
    """Return what to call the model that the figures from before training are of."""
    is_reshaped = any(map(record.settings.get, ("height", "widths", "fresh_alphabet")))
    return "the reshaped " * is_reshaped + record.inputs.base.name


def score_rows(record: RunRecord) -> list[tuple[str, str, Score]]:
    """Return the rows of the table of scores: which lines, which model and its score."""
    names = {"base": base_name(record), "model": record.name, "int8": f"{record.name}, int8 copy"}
    parts = [(f"{record.split.test.lines:,} test", record.test)] if record.test else []
    parts += [(f"{record.split.select.lines:,} selection", _selection(record))]
    return [
        (lines, names[model], score)
        for lines, comparison in parts
        for model, score in comparison
        if score and (record.improved or model == "base")
    ]


def method(record: RunRecord) -> list[str]:
    """Return the sentences that say how the figures came about."""
    notes = []
    if record.test and (unit := record.split.test.held_out_by):
        reader = _reader(record.test_scored_by or "lstmeval")
        notes.append(f"The test lines {_HELD_OUT[unit]}. They were read by {reader}.")
    elif not record.split.test.lines:
        notes.append("No lines were set aside for a separate test.")
    reader = _reader(record.base_scored_by)
    notes.append(
        f"The selection lines {_HELD_OUT[record.held_out_by]}. They were read by {reader}."
    )
    if account := record.self_training:
        notes.append(
            f"It then learnt from its own surest readings of the {account.lines:,} lines that have "
            f"no label, in {counted(account.chosen, 'round')}. Those readings measure nothing."
        )
    notes.append("No dictionary or language model helped.")
    return notes + _caveats(record)


def label_origins(record: RunRecord) -> list[str]:
    """Return a phrase for each origin of the run's labels, with how many have it."""
    counts = sum((Counter(part.origins) for _, part in record.split), Counter[str]())
    return [f"{count:,} {_ORIGINS[origin]}" for origin, count in counts.most_common()]


def counted(number: int, noun: str) -> str:
    """Return "1 line" or "2,000 lines"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _selection(record: RunRecord) -> Comparison:
    # From the checkpoints, since in release 0.1.0 `record.selection` could mix two scorers.
    base, chosen = record.checkpoints[0].score, record.chosen.score
    assert base and chosen
    return Comparison(base=base, model=chosen)


def change(before: float, after: float) -> str:
    """Compare two error rates in words, as in "40% fewer errors than"."""
    if after > 2 * before:
        return "more errors than"
    percent = round(100 * (after - before) / before) if before else 0
    if not percent:
        return "about as many errors as"
    if percent > 0:
        return f"{percent}% more errors than"
    return f"{min(-percent, 99) if after else 100}% fewer errors than"


def _caveats(record: RunRecord) -> list[str]:
    lines = (record.split.test if record.test else record.split.select).lines
    hard = sum(folder.hard or 0 for folder in record.inputs.lines.values())
    rough = ["With so few lines, these figures are only rough."] * (lines < FEW_LINES)
    return rough + [bias_note(hard)] * bool(hard)


def _reader(scorer: str) -> str:
    return _LSTMEVAL if scorer == "lstmeval" else _IN_PROCESS
