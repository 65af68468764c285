"""The labels that are likeliest to be wrong, among training and held-out lines alike.

A label is suspect where one small change would make it much likelier, given its image. The
finished model is no judge of that, since it has memorised its training labels, wrong ones too.
A network learns what is regular before it memorises what is not, so the judges are an early
checkpoint and the base.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from heocr_base.errors import InputError
from heocr_base.images import read_grey
from heocr_base.parallel import chunks, each
from heocr_read.model.alphabet import Alphabet
from heocr_read.model.ctc import log_likelihoods
from heocr_read.recognition.decoding import best_path
from heocr_read.recognition.network import Network
from heocr_tess.training.engines import Engine
from heocr_tess.training.job import Checkpoint, Job, Sample
from heocr_tess.training.record import LabelCheck, Suspect
from truth_order import fold, from_truth_order, to_truth_order

MAX_SUSPECTS = 50  # About a quarter of an hour's checking.
# Passes over the training lines. In trials on typeset books a checkpoint had memorised 1 of 18
# wrong labels after five passes, and 3 of 8 after thirteen.
_MAX_PASSES = 3
# A log-likelihood ratio, in nats: odds of 7 to 1. The faintest in `BENCH=wrong_labels` has 3.7.
_MIN_EVIDENCE = 2
_SHORTLIST = 6 * MAX_SUSPECTS  # Lines of a large set that both judges read.
_ALWAYS_AFFORDABLE = 3000  # Lines, which take a few seconds to read.
_OTHER_TEXT = 0.3  # A reading with this share of edits is weighed whole, not change by change.
_LINES_AT_ONCE, _VERSIONS_AT_ONCE = 48, 64  # To bound memory.
_MIN_CER = 0.1  # Percent. Added to each judge's, so that none takes all the weight by luck.

Codes = tuple[int, ...]


@dataclass(frozen=True)
class _Judge:
    network: Network
    weight: float


def check_labels(
    job: Job, samples: Sequence[Sample], checkpoints: Sequence[Checkpoint], engine: Engine
) -> LabelCheck:
    """Return the most suspect of the samples, the worst first, and how many were checked.

    All are checked, unless the run was cut so short that this would take longer than its training
    did: then an even sample is. None is if only Tesseract itself can run the network.
    """
    base, *trained = checkpoints
    most = _MAX_PASSES * len(job.train) or math.inf  # Typeset lines never repeat.
    unspoilt = [point for point in trained if point.iteration <= most]
    early = min(unspoilt, key=_cer) if unspoilt else min(trained, key=lambda p: p.iteration)
    errors_left = (_cer(early) + _MIN_CER) / (_cer(base) + _MIN_CER)
    # Two fair judges count in inverse proportion to their errors. A checkpoint that may have begun
    # to memorise counts only by the share of the base's errors that it has removed.
    weights = {early: 1 if unspoilt else 1 - errors_left, base: errors_left}
    try:
        judges = [
            _Judge(Network(engine.load(job, point)), weight)
            for point, weight in weights.items()
            if weight > 0
        ]
    except InputError:
        return LabelCheck(lines=0, suspects=[])
    affordable = engine.READINGS_PER_ITERATION * max(point.iteration for point in trained)
    checked = samples[:: math.ceil(len(samples) / max(affordable, _ALWAYS_AFFORDABLE))]
    shortlist = checked
    if unspoilt and len(checked) > 2 * _SHORTLIST:  # The better judge alone sifts a large set.
        better = max(judges, key=lambda judge: judge.weight)
        shortlist = [sample for _, sample, _ in _ranked(checked, [better], _SHORTLIST)]
    suspects = [
        Suspect.of(sample, reading, evidence)
        for evidence, sample, reading in _ranked(shortlist, judges, MAX_SUSPECTS)
        if evidence >= _MIN_EVIDENCE
    ]
    return LabelCheck(lines=len(checked), suspects=suspects)


def _cer(checkpoint: Checkpoint) -> float:
    assert checkpoint.score
    return checkpoint.score.cer


def _ranked(
    samples: Sequence[Sample], judges: Sequence[_Judge], count: int
) -> list[tuple[float, Sample, str]]:
    """Return the `count` samples with most evidence against them, each with a judge's reading."""
    groups = chunks(samples, _LINES_AT_ONCE)
    weighed = each(partial(_weigh, judges=judges), groups, "Checking labels", "batch")
    return heapq.nlargest(count, chain.from_iterable(weighed), key=lambda found: found[0])


def _weigh(samples: Sequence[Sample], judges: Sequence[_Judge]) -> list[tuple[float, Sample, str]]:
    """For each label that is read otherwise, find the change that the judges favour most."""
    alphabet = judges[0].network.model.alphabet
    crops = [read_grey(Path(sample.image)) for sample in samples]
    outputs = [judge.network.probabilities(crops) for judge in judges]
    versions: list[tuple[int, Codes]] = []  # Each line's label, and then its rivals.
    disputed = []
    for line, sample in enumerate(samples):
        label, rivals = tuple(alphabet.encode(to_truth_order(sample.text))), dict[Codes, Codes]()
        for probabilities in outputs:
            reading = tuple(best_path(probabilities[line], alphabet.blank).codes.tolist())
            for rival in _rivals(label, reading, alphabet):
                rivals.setdefault(rival, reading)
        if rivals:
            disputed.append((sample, len(versions), list(rivals.values())))
            versions += [(line, codes) for codes in (label, *rivals)]
    if not versions:
        return []
    likelihoods = np.average(
        [_log_likelihoods(probabilities, versions, alphabet.blank) for probabilities in outputs],
        axis=0,
        weights=[judge.weight for judge in judges],
    )
    found = []
    for sample, start, readings in disputed:
        ratios = likelihoods[start + 1 :][: len(readings)] - likelihoods[start]
        found.append((float(ratios.max()), sample, _text(readings[ratios.argmax()], alphabet)))
    return found


def _rivals(label: Codes, reading: Codes, alphabet: Alphabet) -> Iterator[Codes]:
    """Yield the label with each of the reading's differences in turn, but for those of style.

    They are weighed one by one, since a hard line's many doubtful letters would add up to more
    than one plain mistake.
    """
    if label == reading:
        return
    if Levenshtein.distance(label, reading) > _OTHER_TEXT * len(label):
        changed = [reading]
    else:
        changed = [
            label[:start] + reading[read_start:read_end] + label[end:]
            for tag, start, end, read_start, read_end in Levenshtein.opcodes(
                label, reading
            ).as_list()
            if tag != "equal"
        ]
    folded = fold(_text(label, alphabet))
    yield from (rival for rival in changed if fold(_text(rival, alphabet)) != folded)


def _log_likelihoods(
    probabilities: Sequence[np.ndarray], versions: Sequence[tuple[int, Codes]], blank: int
) -> np.ndarray:
    return np.concatenate(
        [
            log_likelihoods([probabilities[n] for n, _ in some], [c for _, c in some], blank)
            for some in chunks(versions, _VERSIONS_AT_ONCE)
        ]
    )


def _text(codes: Codes, alphabet: Alphabet) -> str:
    return from_truth_order(alphabet.decode(codes))
