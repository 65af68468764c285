"""Changing a network's input height or width while keeping its trained weights."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from heocr_base.errors import InputError
from heocr_read.model.layers import RECURRENT
from heocr_read.model.traineddata import Model


def with_height(model: Model, height: int) -> Model:
    """The model with another input height. The weights do not depend on it."""
    network = deepcopy(model.network)
    first = network.children[0]
    first.shape = (first.shape[0], height, *first.shape[2:])
    network.inputs = first.inputs = height
    return replace(model, network=network, spec=re.sub(r"^\[1,\d+", f"[1,{height}", model.spec))


def widened(model: Model, widths: Sequence[int], seed: int = 0) -> Model:
    """The model with these numbers of units in its LSTMs.

    New units start with zero outgoing weights, so the output is unchanged. Raises InputError if
    `widths` has the wrong length, or would make a layer narrower.
    """
    network = deepcopy(model.network)
    lstms = [layer for layer in network.walk() if layer.kind in RECURRENT]
    present = [lstm.outputs for lstm in lstms]
    if len(widths) != len(present) or np.less(widths, present).any():
        raise InputError(f"The base's LSTM widths are {present}. Give as many, none narrower.")
    rng = np.random.default_rng(seed)
    inputs = lstms[0].inputs
    for layer, units in zip([*lstms, network.children[-1]], [*widths, 0], strict=True):
        old = layer.weights
        shape = (len(old), units or layer.outputs, inputs + units + 1)
        weights = rng.normal(0, shape[2] ** -0.5, shape)
        kept = weights[:, : layer.outputs]
        kept[:] = 0
        kept[..., : layer.inputs] = old[..., : layer.inputs]
        kept[..., inputs : inputs + old.shape[2] - layer.inputs - 1] = old[..., layer.inputs : -1]
        kept[..., -1] = old[..., -1]
        layer.weights, layer.inputs, layer.outputs = weights, inputs, shape[1]
        inputs = units
    for wrapper in reversed(list(network.walk())):
        if wrapper.children:
            wrapper.inputs = wrapper.children[0].inputs
            wrapper.outputs = wrapper.children[-1].outputs
    sizes = iter(widths)
    spec = re.sub(r"(L[fr][xy]s?)\d+", lambda lstm: f"{lstm[1]}{next(sizes)}", model.spec)
    return replace(model, network=network, spec=spec)
