"""The lines of each training step: a pure function of the seed and the step's number."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import numpy as np

from heocr_base.images import read_grey
from heocr_base.parallel import chunks
from heocr_tess.model import Model
from heocr_tess.model.line_input import network_input
from heocr_tess.training.fast.augment import augmented
from heocr_tess.training.job import Sample
from heocr_tess.typesetting.lines import Typesetter, random_aspect
from truth_order import to_truth_order

Example = tuple[np.ndarray, list[int]]
_BATCHES_SORTED_TOGETHER = 32
_BLANKS = 0.025


class Feed:
    def __init__(
        self,
        model: Model,
        samples: Sequence[Sample],
        typesetter: Typesetter | None,
        batch: int,
        replay: float,
        seed: int,
    ) -> None:
        self._model, self._samples, self._typesetter = model, samples, typesetter
        self._seed, self.batch = seed, batch
        self._real = max(1, round(batch * (1 - replay))) if samples else 0
        self._aspects = np.array([sample.aspect for sample in samples])
        self._epoch = lru_cache(2)(self._plan_epoch)

    def examples(self, step: int, share: slice) -> list[Example]:
        """A share of the step's lines. All are about as wide, so little is padding."""
        chosen = self._chosen(step)
        aspect = (
            float(np.median(self._aspects[chosen]))
            if len(chosen)
            else random_aspect(Random(f"{self._seed} {step}"))
        )
        examples = []
        for place in range(self.batch)[share]:
            seed = f"{self._seed} {step} {place}"
            chance = Random(f"wear {seed}")
            if place < len(chosen):
                sample = self._samples[chosen[place]]
                line = augmented(read_grey(Path(sample.image)), self._model.height, aspect, chance)
                text = sample.text
            else:
                assert self._typesetter
                blank = chance.random() < _BLANKS
                line, text = (self._typesetter.blank if blank else self._typesetter.line)(
                    seed, aspect
                )
            pixels = network_input(line, self._model.height)
            if chance.random() < 0.6:  # As an int8 model sees it, so that both kinds read alike.
                np.clip(pixels, -1, 1, out=pixels)
            examples.append((pixels, self._model.alphabet.encode(to_truth_order(text))))
        return examples

    def _chosen(self, step: int) -> np.ndarray:
        if not self._real:
            return np.zeros(0, int)
        epoch, position = divmod(step, -(-len(self._samples) // self._real))
        return self._epoch(epoch)[position]

    def _plan_epoch(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng((self._seed, epoch))
        count = -(-len(self._samples) // self._real) * self._real
        order = np.resize(random.permutation(len(self._samples)), count)
        batches: list[np.ndarray] = []
        for pool in map(np.array, chunks(order.tolist(), self._real * _BATCHES_SORTED_TOGETHER)):
            widths = self._aspects[pool] * random.uniform(0.95, 1.05, len(pool))
            batches += list(pool[widths.argsort()].reshape(-1, self._real))
        return [batches[position] for position in random.permutation(len(batches))]
