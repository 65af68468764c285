"""How long a run is, how fast it learns at each step, and when it is scored."""

from dataclasses import dataclass

from heocr_tess.training.job import Job

_WARM_UP_STEPS = 10
_CHECKPOINTS = 12  # At most.
_POOR_BASE_CER = 6  # Percent: about the stock model's on real scans. It earns the full rate.
_TYPESET_ONLY = 100_000  # What an endless supply of lines counts as.


@dataclass(frozen=True)
class Schedule:
    steps: int
    peak_rate: float
    scored_at: set[int]

    @classmethod
    def of(cls, job: Job, total: int, batch: int, base_cer: float) -> "Schedule":
        steps = -(-total // batch)
        peak = (
            job.settings.learning_rate
            or 0.045 * _room_to_learn(base_cer) * min(1, 250 / steps) ** 0.2
        )
        # Scoring a line costs a quarter of training on one; it gets at most an eighth of the time.
        count = max(1, min(_CHECKPOINTS, steps // 40, total // (2 * len(job.select))))
        return cls(steps, peak, {round(steps * (number + 1) / count) for number in range(count)})

    def rate(self, step: int) -> float:
        """Return the learning rate: a warm-up, level for a fifth of the run, then down to 0."""
        return self.peak_rate * min((step + 1) / _WARM_UP_STEPS, 1, 1.25 * (1 - step / self.steps))


def iterations(job: Job, base_cer: float = 0) -> int:
    return job.settings.iterations or default_iterations(len(job.train) or _TYPESET_ONLY, base_cer)


def default_iterations(lines: int, base_cer: float) -> int:
    """Plan 70 passes over 50 lines, down to 2 over a large set; twice that from a poor base."""
    return round(max(500 * lines**0.5, 2 * lines) * max(1, 2 * _room_to_learn(base_cer)))


def _room_to_learn(base_cer: float) -> float:
    """Return 0.1 to 1. A base that reads the lines well has little to learn and much to forget."""
    return min(1, max(0.1, base_cer / _POOR_BASE_CER))
