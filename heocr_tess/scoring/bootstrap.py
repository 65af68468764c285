"""Whether one model's lead over another would survive a different draw of pages or books."""

from collections.abc import Sequence

import numpy as np

from heocr_tess.scoring.metrics import Errors

RESAMPLES = 2000  # As in the evaluation of R6.


def paired_interval(
    first: Sequence[Errors], second: Sequence[Errors], groups: Sequence[str], seed: int = 0
) -> tuple[float, float] | None:
    """Return the 95% interval of the second's pooled CER less the first's, in percentage points.

    Whole groups are resampled. With only one group there is no interval, and the result is None.
    """
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        return None
    changes = [
        after.character_edits - before.character_edits
        for before, after in zip(first, second, strict=True)
    ]
    change, length = (
        np.bincount(group, changes),
        np.bincount(group, [errors.characters for errors in first]),
    )
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(names), size=len(names)) for _ in range(RESAMPLES))
    low, high = np.percentile(
        [100 * change[d].sum() / max(1, length[d].sum()) for d in draws], (2.5, 97.5)
    )
    return float(low), float(high)
