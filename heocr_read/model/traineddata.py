"""A .traineddata file: numbered components, one of which is the network."""

from copy import deepcopy
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise
from pathlib import Path

import numpy as np

from heocr_base import files
from heocr_base.errors import InputError
from heocr_read.model.alphabet import Alphabet
from heocr_read.model.binary import Reader, length_prefixed, pack
from heocr_read.model.layers import Layer, layer_bytes, read_layer

MAX_BYTES = 500_000_000  # Far above any real model, so that a wrong file is not read into memory.
_INT_MODE = 1
_TRAILER = "iiiifff"  # Flags, two iteration counts, the blank, Adam's beta, rate and momentum.


class Component(IntEnum):
    """The numbers of the components, from Tesseract's TessdataType."""

    CONFIG = 0
    SEEN_TEXT = 11  # Ours. It was the Cube engine's, and Tesseract 4 and 5 never read it.
    NETWORK = 17
    PUNCTUATION = 18
    WORDS = 19
    NUMBERS = 20
    UNICHARSET = 21
    RECODER = 22
    VERSION = 23


@dataclass(frozen=True)
class Model:
    """A Tesseract LSTM model. Its weights are floats, whichever way the file stored them."""

    network: Layer
    alphabet: Alphabet
    spec: str
    trailer: tuple[float, ...]
    components: dict[int, bytes]

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Reads a .traineddata file. Raises InputError if it is damaged or has no LSTM network."""
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it has over {MAX_BYTES:,} bytes")
            return cls._parse(_split(path.read_bytes()))
        except ValueError as error:
            raise InputError(
                f"{path} is not a usable Tesseract model: {error}. "
                "Download it again, or choose a model made for Tesseract 4 or 5."
            ) from error

    @classmethod
    def _parse(cls, components: dict[int, bytes]) -> "Model":
        if not {Component.NETWORK, Component.UNICHARSET, Component.RECODER} <= components.keys():
            raise ValueError("it has no LSTM network with its alphabet")
        reader = Reader(components[Component.NETWORK])
        network, spec, trailer = read_layer(reader), reader.text(), reader.numbers(_TRAILER)
        alphabet = Alphabet.parse(
            components[Component.UNICHARSET], components[Component.RECODER], blank=trailer[3]
        )
        first, last = network.children[:1], network.children[-1:]
        if not first or first[0].kind != "Input" or last[0].weights.shape[1] != alphabet.size:
            raise ValueError("its network does not fit its alphabet")
        if not 0 <= first[0].shape[1] <= 256:
            raise ValueError("its input height is damaged")
        return cls(network, alphabet, spec, trailer, components)

    @property
    def is_int8(self) -> bool:
        return bool(int(self.trailer[0]) & _INT_MODE)

    @property
    def height(self) -> int:
        return self.network.children[0].shape[1] or 48  # Tesseract's cap on a free height.

    @property
    def stride(self) -> int:
        """Pixels of the scaled line for each step of the output."""
        pools = (layer for layer in self.network.walk() if layer.kind in {"Maxpool", "Reconfig"})
        return int(np.prod([pool.shape[0] for pool in pools]))

    def save(self, path: Path, *, int8: bool = False) -> None:
        """Writes a .traineddata file, with `int8` quantised as Tesseract's fast models are."""
        flags, iterations, samples, _, *rates = self.trailer
        flags = int(flags) & ~_INT_MODE | int8
        trailer = pack(_TRAILER, flags, iterations, samples, self.alphabet.blank, *rates)
        network = layer_bytes(self.network, int8=int8) + length_prefixed(self.spec) + trailer
        rewritten: dict[int, bytes] = {
            Component.NETWORK: network,
            Component.UNICHARSET: self.alphabet.unicharset(),
            Component.RECODER: self.alphabet.recoder(),
        }
        files.write(path, _join(self.components | rewritten))

    def with_component(self, component: Component, content: bytes) -> "Model":
        """The model with this component replaced, or removed if the content is empty."""
        return replace(self, components=self.components | {component: content})

    def with_alphabet(self, alphabet: Alphabet) -> "Model":
        """The model with an output layer for this alphabet.

        Known characters keep their weights. New ones get the mean of the old weights, so they are
        never the likeliest, and readings do not change.
        """
        network = deepcopy(self.network)
        output = network.children[-1]
        old = output.weights[0]
        rows = np.tile(old.mean(axis=0), (alphabet.size, 1))
        rows[alphabet.blank] = old[self.alphabet.blank]
        known = {entry.text: entry.codes for entry in self.alphabet.entries}
        for entry in alphabet.entries:
            if len(codes := known.get(entry.text, ())) == len(entry.codes):
                rows[list(entry.codes)] = old[list(codes)]
        output.weights = rows[None]
        network.outputs = output.outputs = alphabet.size
        return replace(self, network=network, alphabet=alphabet)


def _split(data: bytes) -> dict[int, bytes]:
    reader = Reader(data)
    offsets = reader.array("<i8", reader.count()).tolist()
    present = [(number, offset) for number, offset in enumerate(offsets) if offset != -1]
    spans = list(pairwise([*present, (0, len(data))]))
    if len(offsets) > 100 or any(not 0 < start <= end for (_, start), (_, end) in spans):
        raise ValueError("its table of contents is damaged")
    return {number: data[start:end] for (number, start), (_, end) in spans}


def _join(components: dict[int, bytes]) -> bytes:
    contents = [components.get(number, b"") for number in range(max(Component) + 1)]
    offsets, position = [], 4 + 8 * len(contents)
    for content in contents:
        offsets.append(position if content else -1)
        position += len(content)
    return pack(f"I{len(offsets)}q", len(offsets), *offsets) + b"".join(contents)
