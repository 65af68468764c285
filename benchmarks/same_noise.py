"""The PyTorch network fed the very noise that lstmeval 5.3 draws round a line's edges.

Tesseract's reading of a hard line changes with that noise, so only this can match it exactly.
"""

from itertools import accumulate

import numpy as np
import torch

from heocr_base.images import Pixels
from heocr_read.model.line_input import network_input
from heocr_read.model.plan import Plan
from heocr_read.recognition.decoding import best_path
from heocr_tess.training.engines.pytorch.network import Network

_MODULUS, _MULTIPLIER = 2**31 - 1, 48271  # std::minstd_rand


class SameNoise(Network):
    def read(self, line: Pixels, position: int) -> str:
        """`position` counts from 1 within the .lstmf file, and seeds the noise."""
        pixels = network_input(line, self.model.height)
        taps = np.lib.stride_tricks.sliding_window_view(
            np.pad(pixels, 1, constant_values=np.nan), (3, 3)
        )
        taps = taps.swapaxes(2, 3).reshape(*pixels.shape, 9).copy()
        outside, seed = np.isnan(taps), position * 0x10000001 % _MODULUS
        draws = accumulate(
            range(outside.sum() + 1), lambda state, _: state * _MULTIPLIER % _MODULUS, initial=seed
        )
        taps[outside] = 2 * np.array(list(draws)[2:]) / _MODULUS - 1
        scores = self.scores(self.weights(), taps[None], self.plan.lengths([pixels]))
        return self.model.alphabet.decode(
            best_path(scores[:, 0].softmax(1).numpy(), self.model.alphabet.blank).codes.tolist()
        )

    def stem(self, weights: torch.Tensor, canvas: np.ndarray, plan: Plan) -> torch.Tensor:
        responses = (torch.from_numpy(canvas[0]) @ weights[0, :, :-1].T + weights[0, :, -1]).tanh()
        pooled = torch.nn.functional.max_pool2d(responses.permute(2, 0, 1), plan.pool[::-1])
        return pooled.permute(1, 2, 0).unsqueeze(2)
