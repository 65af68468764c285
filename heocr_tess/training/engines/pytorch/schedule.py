"""How long a run is, how fast it learns at each step, and when it is scored."""

from dataclasses import dataclass

from heocr_tess.training.job import Job

# These are judgements. `make bench BENCH=longer_run` sets the default length beside a longer.
_WARM_UP_STEPS = 10
_PEAK_RATE = 0.045  # From a poor base, in a run of up to `_STEPS_AT_PEAK_RATE`.
_STEPS_AT_PEAK_RATE = 250  # A longer run's rate is lower, by the fifth root of its length.
_MAX_CHECKPOINTS = 12
_MIN_STEPS_PER_CHECKPOINT = 40
# Scoring a line costs a quarter of training on one, so checkpoints get a sixteenth of the time.
_ITERATIONS_PER_SCORED_LINE = 4
_POOR_BASE_CER = 6  # Percent: about the stock model's on real scans. It earns the full rate.
_TYPESET_ONLY = 100_000  # What an endless supply of lines counts as.


@dataclass(frozen=True)
class Schedule:
    """A run's length in steps, its highest learning rate, and the steps that get a checkpoint."""

    steps: int
    peak_rate: float
    scored_at: set[int]

    @classmethod
    def of(cls, job: Job, total: int, batch: int, base_cer: float) -> "Schedule":
        """Plan a run of `total` iterations from a base with this CER, in percent."""
        steps = -(-total // batch)
        peak = job.settings.learning_rate or (
            _PEAK_RATE * _room_to_learn(base_cer) * min(1, _STEPS_AT_PEAK_RATE / steps) ** 0.2
        )
        affordable = total // (_ITERATIONS_PER_SCORED_LINE * max(1, len(job.select)))
        count = max(1, min(_MAX_CHECKPOINTS, steps // _MIN_STEPS_PER_CHECKPOINT, affordable))
        return cls(steps, peak, {round(steps * (number + 1) / count) for number in range(count)})

    def rate(self, step: int) -> float:
        """Return the learning rate: a warm-up, level for a fifth of the run, then down to 0."""
        return self.peak_rate * min((step + 1) / _WARM_UP_STEPS, 1, 1.25 * (1 - step / self.steps))


def iterations(job: Job, base_cer: float = 0) -> int:
    """Return how many lines the job is to learn from, counting repeats."""
    return job.settings.iterations or default_iterations(len(job.train) or _TYPESET_ONLY, base_cer)


def default_iterations(lines: int, base_cer: float) -> int:
    """Plan 70 passes over 50 lines, down to 2 over a large set; twice that from a poor base."""
    return round(max(500 * lines**0.5, 2 * lines) * max(1, 2 * _room_to_learn(base_cer)))


def _room_to_learn(base_cer: float) -> float:
    """Return 0.1 to 1. A base that reads the lines well has little to learn and much to forget."""
    return min(1, max(0.1, base_cer / _POOR_BASE_CER))
