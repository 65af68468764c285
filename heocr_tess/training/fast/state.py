"""state.pt: where a run has got to."""

import io
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from heocr_base import files
from heocr_base.parallel import cores
from heocr_tess.training.fast.optimiser import Optimiser
from heocr_tess.training.job import Checkpoint


@dataclass
class State:
    """It counts lines, since the lines in a step depend on the machine."""

    learnt: int
    planned: int
    scored: list[Checkpoint]

    def save(self, path: Path, optimiser: Optimiser) -> None:
        torch.save({**asdict(self), "tensors": optimiser.state()}, packed := io.BytesIO())
        files.write(path, packed.getvalue())

    @classmethod
    def load(cls, path: Path, optimiser: Optimiser, fewest: int) -> "State":
        """Restores the optimiser too."""
        saved = torch.load(path, map_location="cpu")
        optimiser.restore(saved["tensors"])
        if "step" in saved:  # Release 0.1.0 counted steps, and always planned the fewest lines.
            batch = max(8 * min(cores(), 8), 16 if fewest < 20_000 else 32)
            saved |= {"learnt": saved["step"] * batch, "planned": fewest}
        scored = list(map(Checkpoint.from_record, saved["scored"]))
        return cls(saved["learnt"], saved["planned"], scored)
