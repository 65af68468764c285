"""state.pt: where an unfinished run has got to."""

from dataclasses import asdict
from pathlib import Path

import torch

from heocr_base import files
from heocr_base.parallel import cores
from heocr_tess.training.fast.optimiser import Optimiser
from heocr_tess.training.job import Checkpoint


def save(path: Path, optimiser: Optimiser, learnt: int, checkpoints: list[Checkpoint]) -> None:
    """`learnt` counts lines, since the lines in a step depend on the machine."""
    scored = list(map(asdict, checkpoints))
    with files.replacing(path) as partial, partial.open("wb") as file:
        torch.save({"learnt": learnt, "tensors": optimiser.state(), "scored": scored}, file)


def load(path: Path, optimiser: Optimiser, iterations: int) -> tuple[int, list[Checkpoint]]:
    """Restores the optimiser. Gives the lines learnt from, and the checkpoints so far."""
    if not path.exists():
        return 0, []
    state = torch.load(path, map_location="cpu")
    optimiser.restore(state["tensors"])
    if "step" in state:  # Release 0.1.0 counted steps, of this size.
        batch = max(8 * min(cores(), 8), 16 if iterations < 20_000 else 32)
        state["learnt"] = state["step"] * batch
    return state["learnt"], list(map(Checkpoint.from_record, state["scored"]))
