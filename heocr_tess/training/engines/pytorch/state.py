"""The file from which an interrupted run resumes."""

import io
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from heocr_base import files
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.job import Checkpoint


@dataclass
class State:
    """Progress is counted in lines, since the lines in a step depend on the machine."""

    learnt: int  # Iterations so far.
    planned: int  # Iterations in all.
    scored: list[Checkpoint]  # The first is the base.

    def save(self, path: Path, optimiser: Optimiser) -> None:
        """Write the state and the optimiser's tensors, whole or not at all."""
        torch.save({**asdict(self), "tensors": optimiser.state()}, packed := io.BytesIO())
        files.write(path, packed.getvalue())

    @classmethod
    def load(cls, path: Path, optimiser: Optimiser) -> "State | None":
        """Read the state and restore the optimiser from it, or return None if there is none."""
        saved = torch.load(path, map_location="cpu") if path.exists() else {}
        if "learnt" not in saved:
            return None
        optimiser.restore(saved["tensors"])
        scored = list(map(Checkpoint.from_record, saved["scored"]))
        return cls(saved["learnt"], saved["planned"], scored)
