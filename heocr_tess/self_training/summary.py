"""A self-trained run's record in plain sentences, for the terminal, the report and the card."""

import shlex

from heocr_tess.self_training.pool import MIN_LINES, SAMPLE_LINES
from heocr_tess.training.record import Ending, Evidence, SelfTrainedRecord
from heocr_tess.training.summary import change, counted

TERMS = {
    "Model label": "A model's own reading of a line, or of part of one, that was then used to "
    "train it. Nobody has checked it, so it is not ground truth and it measures nothing.",
    "Round": "Reading part of the book, and training on the words that the model was surest of.",
    "Unsteady characters": "Those that change when a line is read again with other margins and "
    "with the language model. They tend to be errors, but a model can also be steadily wrong.",
    "Perplexity": "How unlike Hebrew or Yiddish the reading is: the number of letters that the "
    "language model hesitates between. Misread letters raise it.",
    "Wrong characters": "The characters that would have to be changed, added or removed to make "
    "the reading right, per hundred. This is the character error rate, or CER.",
}
_FEWEST_TO_REPORT = 10  # Fewer characters of a class may all be specks.
_WHY_UNCHANGED: dict[Ending, str] = {
    "few lines": f"the book has too few lines to learn from; it needs {MIN_LINES + SAMPLE_LINES}",
    "illegible": "it is too unsure of this print to teach itself; correct some lines to start it",
    "well read": "it already reads this book steadily, and could only have been made worse",
    "unlearning": "training made it drop characters that it had been sure of",
    "no gain": "training on its own readings showed no gain",
}
_WHY_ENDED: dict[Ending, str] = {
    "illegible": "Too little was read surely for another round.",
    "unlearning": "The last round dropped characters that had been sure, and was undone.",
    "no gain": "The last round showed no gain, and was undone.",
    "little gain": "The last round gained too little for another to pay.",
}


def headline(record: SelfTrainedRecord) -> str:
    """Return one sentence on what the run achieved, as far as that is known."""
    name, base, account = record.name, record.inputs.base.name, record.self_training
    if not account.chosen:
        return f"The model {name} is {base} unchanged, because {_WHY_UNCHANGED[account.ending]}."
    if record.test:
        before, after = record.test.base.cer, record.test.model.cer
        return (
            f"The model {name} makes {change(before, after)} {base}: it gets {after:.2f}% of the "
            f"characters wrong, against {before:.2f}%, in "
            f"{counted(record.test_lines, 'checked line')} that it did not learn from."
        )
    return (
        f"The model {name} has taught itself this book and reads it more steadily than {base}, "
        "but its true error rate is not known, because nobody has checked its reading."
    )


def evidence(record: SelfTrainedRecord) -> list[str]:
    """Return the sentences that give the evidence which needs no labels."""
    account = record.self_training
    # Only legible lines are judged, so the figure would flatter a print that has few.
    if not (before := account.before) or (account.ending == "illegible" and not account.chosen):
        return []
    lines = f"In {counted(account.check_lines, 'line')} that it did not learn from"
    if not account.chosen:
        return [f"{lines}, {before.unsteady:.1f}% of the characters were unsteady."]
    after = account.rounds[account.chosen - 1].evidence
    sentences = [
        f"It learnt from {counted(record.labels['model'], 'model label')} in "
        f"{counted(account.chosen, 'round')}.",
        _WHY_ENDED.get(account.ending, ""),
        f"{lines}, the share of characters that change from one reading to another went from "
        f"{before.unsteady:.1f}% to {after.unsteady:.1f}%. That is a sign of fewer errors, and "
        "not an error rate.",
        _still_read(after),
    ]
    return list(filter(None, sentences))


def measuring_commands(record: SelfTrainedRecord) -> list[str]:
    """Return the commands that open the lines to check, or none if the rate is known."""
    books = () if record.test else record.inputs.lines
    # Without the model, the page would offer the sample of one that it had trained itself.
    sample = "--sample", str(SAMPLE_LINES), "--model", record.reader
    return [shlex.join(["heocr-tess", "review", book, *sample]) for book in books]


def describe(record: SelfTrainedRecord) -> str:
    """Return the headline, the evidence and how to get a true error rate, for a terminal."""
    rows = [headline(record), *evidence(record)]
    if record.test and not record.improved:
        lines = counted(record.test_lines, "checked line")
        rows.append(f"It gets {record.test.model.cer:.2f}% of the characters wrong in {lines}.")
    if record.test and record.test.model.cer > record.test.base.cer:
        rows.append(f"Go on using {record.inputs.base.name}, unless more lines show otherwise.")
    if commands := measuring_commands(record):
        rows.append(
            f"For a true error rate, check {SAMPLE_LINES} lines with this command, and then repeat "
            "the one that you just ran. It will measure, without training again."
        )
        rows += [f"  {command}" for command in commands]
    return "\n".join(rows)


def _still_read(after: Evidence) -> str:
    kept = [
        f"{sure - after.lost.get(name, 0):,} of {sure:,} {name}"
        for name, sure in after.sure.items()
        if name != "letters" and sure >= _FEWEST_TO_REPORT
    ]
    opening = "Counting those that were beyond doubt before, it still finds"
    return f"{opening} {', '.join(kept)}." if kept else ""
