"""A model's word lists, which Tesseract stores as word graphs (DAWGs) over unicharset numbers."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import regex

from heocr_base import tesseract
from heocr_read.model.binary import Reader
from heocr_read.model.traineddata import Component, Model
from truth_order import MAQAF, is_pointed, strip_marks, to_truth_order

_LAST_EDGE, _ENDS_WORD = 1, 4  # Flags of an edge in Tesseract's DAWG.
_STOP_PROBABILITY = 0.3  # Where a word may end. Below 1, so that longer words are drawn too.
_HEBREW_WORD = regex.compile(r"""[א-ת][א-ת\p{M}]*(?:["'][א-ת\p{M}]+)?""")
_OPENINGS = ["", *'"([']
_CLOSINGS = ["", *".,:;!?\"')]-", MAQAF, "...", '",', '".', "),", ").", '?"', '!"']


def sample_words(model: Model, count: int) -> list[str]:
    """Draws words from the model's dictionary by seeded random walks. They are in label order."""
    reader = Reader(model.components[Component.WORDS])
    _, letters, size = reader.numbers("hii")
    edges, bits = reader.array("<u8", size).astype(np.int64), letters.bit_length()
    lasts = np.flatnonzero(edges >> bits & _LAST_EDGE)
    texts = np.array([entry.text for entry in model.alphabet.entries], object)
    rng, words = np.random.default_rng(0), np.full(count, "", object)
    walking, nodes = np.arange(count), np.zeros(count, int)
    while len(walking):
        taken = edges[rng.integers(nodes, lasts[lasts.searchsorted(nodes)], endpoint=True)]
        words[walking] += texts[taken & (1 << bits) - 1]
        ends = (taken >> bits & _ENDS_WORD > 0) & (rng.random(len(taken)) < _STOP_PROBABILITY)
        nodes = np.where(ends, 0, taken >> bits + 3)
        walking, nodes = walking[nodes > 0], nodes[nodes > 0]
    return list(words)


def _with_list(model: Model, component: Component, entries: Iterable[str]) -> Model:
    """The model with this word list built from the entries, which are in label order."""
    with tempfile.TemporaryDirectory() as scratch:
        listing, graph, unicharset = (Path(scratch, name) for name in ("list", "dawg", "set"))
        listing.write_text("".join(f"{entry}\n" for entry in entries), encoding="utf-8")
        unicharset.write_bytes(model.alphabet.unicharset())
        tesseract.run("wordlist2dawg", listing, graph, unicharset)
        return model.with_component(component, graph.read_bytes())


def with_dictionary(model: Model, running_words: Iterable[str]) -> Model:
    """The model with a dictionary of the words that occur at least twice, and a punctuation list.

    A pointed word is listed both with and without its marks. With only unpointed words in the
    dictionary, Tesseract would drop marks.
    """
    counts = Counter(_HEBREW_WORD.findall(" ".join(running_words)))
    bare: Counter[str] = Counter()
    for word, count in counts.items():
        bare[strip_marks(word)] += count
    pointed = Counter({word: count for word, count in counts.items() if is_pointed(word)})
    words = (word for word, count in (bare | pointed).items() if count > 1)
    # In the punctuation list a space stands for the word.
    frames = (f"{opening}א{closing}" for opening in _OPENINGS for closing in _CLOSINGS)
    model = _with_list(model, Component.WORDS, map(to_truth_order, words))
    patterns = (to_truth_order(frame).replace("א", " ") for frame in frames)
    return _with_list(model, Component.PUNCTUATION, patterns)
