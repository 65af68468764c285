"""The lines of each training step: a pure function of the seed, the step and the workers."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, repeat
from pathlib import Path
from random import Random

import numpy as np

from alignment.lines.records import Origin
from heocr_base.images import Pixels, read_grey
from heocr_read.model import Model
from heocr_read.model.line_input import network_input
from heocr_tess.training.engines.pytorch.augment import augmented, degraded, shrunk
from heocr_tess.training.job import Sample
from heocr_tess.typesetting.lines import Typesetter, random_aspect
from truth_order import to_truth_order

Example = tuple[np.ndarray, list[int]]  # The network's input, and the label's output codes.
# The next three are judgements, not measurements.
_BATCHES_PER_BUCKET = 32  # Lines are sorted by width within this many batches, to save padding.
_BLANK_SHARE = 0.025  # Of the typeset lines, so that a model learns to read nothing in a smudge.
_CLIPPED_SHARE = 0.6  # Of all lines: an int8 model clips its input, and a float one does not.
_CACHE_BYTES = 160_000_000  # Of decoded lines among all the workers, within 2 GB for a whole run.


class LineLoader:
    """Batches of `batch` augmented lines, of which the share `replay` is freshly typeset."""

    def __init__(
        self,
        model: Model,
        samples: Sequence[Sample],
        typesetter: Typesetter | None,
        batch: int,
        replay: float,
        seed: int,
    ) -> None:
        self._model, self._typesetter = model, typesetter
        # In arrays, since a forked worker copies each page on which it touches a Python object.
        self._images = np.array([os.fsencode(sample.image) for sample in samples])
        self._texts = np.array([sample.text for sample in samples], np.dtypes.StringDType())
        self._seed, self.batch = seed, batch
        self._real = max(1, round(batch * (1 - replay))) if samples else 0
        self._is_model_label = np.array([sample.origin is Origin.MODEL for sample in samples])
        self._aspects = np.array([sample.aspect for sample in samples])
        self._cache: dict[int, Pixels] = {}
        self._cache_room = 0

    def share(self, rank: int, workers: int) -> int:
        """Return how many of a batch's lines go to the worker of this rank."""
        return len(range(rank, self.batch, workers))

    def examples(self, first_step: int, rank: int, workers: int) -> Iterator[Example]:
        """Yield one worker's examples without end. A step's lines are all about equally wide."""
        self._cache_room = _CACHE_BYTES // workers
        for step, chosen in enumerate(self._batches(first_step), first_step):
            aspect = (
                float(np.median(self._aspects[chosen]))
                if len(chosen)
                else random_aspect(Random(f"{self._seed} {step}"))
            )
            # In order, so that a line mostly returns to the worker that has it decoded.
            own = np.array_split(np.sort(chosen), workers)[rank]
            for place in range(self.share(rank, workers)):
                number = int(own[place]) if place < len(own) else None
                yield self._example(number, aspect, f"{self._seed} {step} {rank} {place}")

    def _example(self, number: int | None, aspect: float, seed: str) -> Example:
        """Return the sample with this number, or with None a typeset line."""
        rng, height = Random(f"wear {seed}"), self._model.height
        if number is not None:
            line, text = augmented(self._pixels(number), aspect, rng), self._texts[number]
            line = degraded(line, rng) if self._is_model_label[number] else line
        else:
            assert self._typesetter
            blank = rng.random() < _BLANK_SHARE
            line, text = (self._typesetter.textless_line if blank else self._typesetter.line)(
                seed, aspect
            )
        pixels = network_input(line, height)
        if rng.random() < _CLIPPED_SHARE:
            np.clip(pixels, -1, 1, out=pixels)
        return pixels, self._model.alphabet.encode(to_truth_order(text))

    def _pixels(self, number: int) -> Pixels:
        line = self._cache.get(number)
        if line is None:
            line = shrunk(read_grey(Path(os.fsdecode(self._images[number]))), self._model.height)
            if line.nbytes < self._cache_room:
                self._cache[number] = line
                self._cache_room -= line.nbytes
        return line

    def _batches(self, first_step: int) -> Iterator[np.ndarray]:
        if not self._real:
            return repeat(np.zeros(0, int))
        epoch, position = divmod(first_step, -(-len(self._texts) // self._real))
        return islice(chain.from_iterable(map(self._plan_epoch, count(epoch))), position, None)

    def _plan_epoch(self, epoch: int) -> list[np.ndarray]:
        """Return one pass over the samples, as shuffled batches of their positions."""
        rng = np.random.default_rng((self._seed, epoch))
        total = -(-len(self._texts) // self._real) * self._real
        order = np.resize(rng.permutation(len(self._texts)), total)
        batches: list[np.ndarray] = []
        size = self._real * _BATCHES_PER_BUCKET
        for bucket in np.split(order, range(size, total, size)):
            widths = self._aspects[bucket] * rng.uniform(0.95, 1.05, len(bucket))
            batches += list(bucket[widths.argsort()].reshape(-1, self._real))
        return [batches[position] for position in rng.permutation(len(batches))]
