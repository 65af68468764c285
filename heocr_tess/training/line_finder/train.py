"""Training the line finder on one core, resumably, and exporting it to ONNX."""

import io
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from heocr_base import files
from heocr_base.parallel import progress
from heocr_read.layout.maps import STRIDE, Channel
from heocr_tess.training.engines.pytorch.machine import set_up_worker, use_machine
from heocr_tess.training.line_finder.examples import Examples
from heocr_tess.training.line_finder.network import LineFinder
from heocr_tess.typesetting.lines import Typesetter

log = logging.getLogger(__name__)

STEPS = 19_000
_BATCH, _CROP = 4, (320, 448)  # Forty lines high, and wide enough for two gutters.
# The rest are judgements. `make bench BENCH=layout` measures their result.
_RATE, _WARM_UP, _SAVE_EVERY = 0.003, 100, 500
_SIZE_WEIGHT = 3


def train(typesetter: Typesetter, path: Path, steps: int = STEPS) -> None:
    """Train a line finder and write it to `path`, keeping a state beside it to resume from."""
    torch.manual_seed(0)
    network, state_file = LineFinder(), path.with_suffix(".state.pt")
    hidden = {p for p in network.parameters() if p.ndim == 2} - {network.head.matrix}
    optimisers = [
        torch.optim.Muon(
            [p for p in network.parameters() if p in hidden],
            weight_decay=0.03,
            ns_steps=4,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.Adam([p for p in network.parameters() if p not in hidden]),
    ]
    parts: list[Any] = [network, *optimisers]
    done = 0
    if state_file.exists():
        done, *states = torch.load(state_file)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    examples, losses = Examples(typesetter, f"finder {done}"), []
    with use_machine("auto") as machine, progress("Training", steps, "step", done) as bar:
        set_up_worker()
        for step in range(done + 1, steps + 1):
            batch = zip(*(examples.draw(*_CROP) for _ in range(_BATCH)), strict=True)
            pixels, *targets = (torch.from_numpy(np.stack(part)) for part in batch)
            with torch.autocast("cpu", enabled=machine.precision == torch.bfloat16):
                band, channels = network(pixels.contiguous(memory_format=torch.channels_last))
            terms = _losses(band.float(), channels.float().contiguous(), *targets)
            terms.sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * min(
                    step / _WARM_UP, 1, 1.3 * (1.01 - step / steps)
                )
                optimiser.step()
                optimiser.zero_grad()
            losses.append(terms.detach().numpy())
            bar.update()
            if step % _SAVE_EVERY == 0 or step == steps:
                log.info(
                    "Step %d: losses %s", step, np.mean(losses[-_SAVE_EVERY:], axis=0).round(4)
                )
                torch.save([step, *(part.state_dict() for part in parts)], packed := io.BytesIO())
                files.write(state_file, packed.getvalue())
    export(network, path)
    state_file.unlink()


def export(network: LineFinder, path: Path) -> None:
    """Write the network as an ONNX file that takes pages of any size."""
    sides = {2: "height", 3: "width"}
    with files.replacing(path) as partial, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 1, 2 * STRIDE, 2 * STRIDE),),
            partial,
            input_names=["page"],
            dynamic_axes={"page": sides},
            dynamo=False,
        )


def _losses(
    band: Tensor,
    channels: Tensor,
    true_band: Tensor,
    band_weights: Tensor,
    truth: Tensor,
    weights: Tensor,
) -> Tensor:
    """Return the loss of the band, of the size, and of the other channels together."""
    entropy = functional.binary_cross_entropy_with_logits
    size, others = Channel.SIZE, slice(Channel.SIZE + 1, None)
    size_errors = functional.smooth_l1_loss(
        channels[:, size], truth[:, size], reduction="none", beta=0.05
    )
    return torch.stack(
        [
            entropy(band, true_band, band_weights),
            _SIZE_WEIGHT * (size_errors * weights[:, size]).mean(),
            2 * entropy(channels[:, others], truth[:, others], weights[:, others]),
        ]
    )
