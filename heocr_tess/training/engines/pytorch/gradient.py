"""The gradient of the CTC loss for one batch of lines."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from heocr_read.model import ctc
from heocr_read.model.line_input import batch
from heocr_tess.training.engines.pytorch.loader import Example
from heocr_tess.training.engines.pytorch.network import Network

# Both are judgements, whose joint result `make bench BENCH=trainer` measures.
_COLUMNS_PER_LINE = 16  # How many are sampled for the backward pass, on average.
# An exponent: at 0 a line's errors count in full; at 0.5 all lines with errors count alike.
_LINE_NORMALISATION = 0.4


def gradients(
    network: Network,
    weights: Sequence[Tensor],
    examples: Sequence[Example],
    rng: np.random.Generator,
) -> list[Tensor]:
    """Return each layer's gradient of the CTC loss, with each line's part roughly normalised.

    For the layers that run down columns it is an unbiased estimate. They have few weights but cost
    much, and nearly all their gradient comes from the few columns where a letter is in doubt, so
    only a sample of columns is backpropagated.
    """
    plan, (lines, labels) = network.plan, zip(*examples, strict=True)
    canvas, lengths = batch(lines, plan.margin, rng), plan.lengths(lines)
    leaves = [matrix.requires_grad_() for matrix in network.rounded(weights)]
    column_weights, line_weights = leaves[: plan.column_steps], leaves[plan.column_steps :]
    with torch.no_grad():
        columns = network.columns(column_weights, canvas)
    scores = plan.run_lines(network, line_weights, columns.requires_grad_(), lengths)
    score_gradient = _ctc_gradient(scores.detach().float().cpu(), lengths, labels, network.blank)
    # An unreadable line, or a wrong label, must not drown out the rest of its batch.
    score_gradient /= (1 + score_gradient.square().sum((0, 2), keepdim=True)) ** _LINE_NORMALISATION
    column_gradient, *line_gradients = _backward(scores, score_gradient, [columns, *line_weights])

    column_gradient = column_gradient.flatten(1, 2).float()
    sizes = column_gradient.square().sum((0, 2)).sqrt().cpu().numpy()
    chosen, factors = _sample(sizes, _COLUMNS_PER_LINE * len(lines), rng)
    recomputed = plan.run_columns(
        network, column_weights, plan.column_images(canvas, *divmod(chosen, len(lines)))
    )
    column_gradient = column_gradient[:, chosen] * column_gradient.new_tensor(factors)[:, None]
    return [*_backward(recomputed, column_gradient[:, None], column_weights), *line_gradients]


def _backward(
    output: Tensor, output_gradient: Tensor, inputs: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    # Passing it as `grad_outputs` would make PyTorch import SymPy, which is slow.
    return torch.autograd.grad((output * output_gradient.to(output)).sum(), inputs)


def _sample(
    sizes: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` positions and their weights, by Duffield et al.'s priority sampling."""
    if count >= len(sizes):
        return np.arange(len(sizes)), np.ones(len(sizes))
    priorities = sizes / (1 - rng.random(len(sizes)))
    order = np.argpartition(-priorities, count)
    chosen, threshold = order[:count], priorities[order[count]]
    return chosen, np.maximum(1, threshold / (sizes[chosen] + 1e-30))


def _ctc_gradient(scores: Tensor, lengths: np.ndarray, labels: ctc.Labels, blank: int) -> Tensor:
    """Return the gradient of the CTC loss with respect to the scores, as [step, line, code]."""
    targets = ctc.targets(scores.numpy(), lengths, labels, blank)
    if targets is not None:
        within = torch.from_numpy(np.arange(len(scores))[:, None, None] < lengths[:, None])
        return scores.softmax(2).sub_(torch.from_numpy(targets)).mul_(within)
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
