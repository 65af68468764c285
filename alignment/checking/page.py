"""One page's labelled lines, with their images and outputs loaded only when they are needed."""

import functools
from collections.abc import Mapping

from alignment.checking.comparison import Comparison
from alignment.checking.ink import Ink
from alignment.checking.likelihoods import Outputs
from alignment.lines.cache import Cache, FoundPage


class LazyPage:
    """`labels` has the label of each line that is to be checked, by its place on the page."""

    def __init__(self, page: FoundPage, labels: Mapping[int, str], cache: Cache) -> None:
        self.lines, self.labels = page.lines, labels
        self._crops = functools.cache(lambda: cache.crops([line.crop for line in page.lines]))
        self._outputs = functools.cache(lambda: cache.outputs(page.key))
        self._comparisons: dict[int, Comparison] = {}
        self._inks: dict[int, Ink] = {}

    def relabel(self, labels: Mapping[int, str]) -> None:
        for number in (number for number in labels if labels[number] != self.labels[number]):
            self._comparisons.pop(number, None)
        self.labels = labels

    def comparison(self, number: int) -> Comparison:
        if number not in self._comparisons:
            self._comparisons[number] = Comparison(self.labels[number], self.lines[number])
        return self._comparisons[number]

    def ink(self, number: int) -> Ink:
        if number not in self._inks:
            self._inks[number] = Ink(self._crops()[number])
        return self._inks[number]

    def outputs(self, number: int) -> Outputs:
        return Outputs(self.comparison(number), self._outputs)
