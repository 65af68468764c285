"""Which way each weight should move, for one batch of lines."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from heocr_read.model import ctc
from heocr_read.model.line_input import batch
from heocr_tess.training.fast.feed import Example
from heocr_tess.training.fast.network import Network

_COLUMNS_A_LINE = 16
_EVENING_OUT = 0.4  # At 0 a line's errors count in full; at 0.5 all lines with errors count alike.


def gradients(
    network: Network,
    weights: Sequence[Tensor],
    examples: Sequence[Example],
    random: np.random.Generator,
) -> list[Tensor]:
    """Of the lines' CTC losses, evened out. For the column layers it is an unbiased estimate.

    Those layers are few weights and much work, and nearly all that they have to learn lies in the
    few columns where a letter is in doubt. So only a sample of columns is run backwards.
    """
    plan, (lines, labels) = network.plan, zip(*examples, strict=True)
    canvas, lengths = batch(lines, plan.margin, random), plan.lengths(lines)
    leaves = [matrix.requires_grad_() for matrix in network.rounded(weights)]
    downward, onward = leaves[: plan.column_steps], leaves[plan.column_steps :]
    with torch.no_grad():
        columns = network.columns(downward, canvas)
    scores = plan.along(network, onward, columns.requires_grad_(), lengths)
    slopes = _ctc_slopes(scores.detach().float().cpu(), lengths, labels, network.blank)
    # An unreadable line, or a wrong label, must not drown out the rest of its batch.
    slopes /= (1 + slopes.square().sum((0, 2), keepdim=True)) ** _EVENING_OUT
    blame, *found = _backwards(scores, slopes, [columns, *onward])

    blame = blame.flatten(1, 2).float()
    sizes = blame.square().sum((0, 2)).sqrt().cpu().numpy()
    chosen, shares = _sample(sizes, _COLUMNS_A_LINE * len(lines), random)
    again = plan.down(network, downward, plan.strips(canvas, *divmod(chosen, len(lines))))
    blame = blame[:, chosen] * blame.new_tensor(shares)[:, None]
    return [*_backwards(again, blame[:, None], downward), *found]


def _backwards(output: Tensor, slopes: Tensor, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    # Handing PyTorch the slopes as `grad_outputs` would make it import SymPy, which is slow.
    return torch.autograd.grad((output * slopes.to(output)).sum(), inputs)


def _sample(
    sizes: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Duffield, Lund and Thorup's priority sampling: positions, and how many each stands for."""
    if count >= len(sizes):
        return np.arange(len(sizes)), np.ones(len(sizes))
    priorities = sizes / (1 - random.random(len(sizes)))
    order = np.argpartition(-priorities, count)
    chosen, bar = order[:count], priorities[order[count]]
    return chosen, np.maximum(1, bar / (sizes[chosen] + 1e-30))


def _ctc_slopes(scores: Tensor, lengths: np.ndarray, labels: ctc.Labels, blank: int) -> Tensor:
    wanted = ctc.targets(scores.numpy(), lengths, labels, blank)
    if wanted is not None:
        within = torch.from_numpy(np.arange(len(scores))[:, None, None] < lengths[:, None])
        return scores.softmax(2).sub_(torch.from_numpy(wanted)).mul_(within)
    # PyTorch's works in logarithms, which span any gap, but takes five times as long.
    loss = torch.nn.functional.ctc_loss(
        scores.requires_grad_().log_softmax(2),
        torch.tensor([code for label in labels for code in label], dtype=torch.long),
        torch.from_numpy(lengths),
        torch.tensor([len(label) for label in labels]),
        blank=blank,
        reduction="sum",
        zero_infinity=True,  # Augmentation can squeeze a line below its label's length.
    )
    return torch.autograd.grad(loss, scores)[0]
