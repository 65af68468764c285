"""How fast a run learns, when it stops, and which checkpoint it keeps."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from heocr_base import tesseract
from heocr_tess.choices import Stage
from heocr_tess.scoring.metrics import Score
from heocr_tess.training import selection
from heocr_tess.training.engines import lstmtraining
from heocr_tess.training.engines.pytorch import engine, schedule
from heocr_tess.training.engines.pytorch.schedule import Schedule, default_iterations
from heocr_tess.training.engines.pytorch.scorer import Scorer
from heocr_tess.training.job import Checkpoint, Job
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import TrainSettings


def planned(steps, base_cer=6, select=10, **settings):
    job = Job(None, [], [None] * select, Path(), TrainSettings(**settings))
    return Schedule.of(job, steps * 16, 16, base_cer)


def test_the_rate_warms_up_stays_level_and_falls_to_nothing():
    rates = [planned(200, learning_rate=0.01).rate(step) for step in (0, 4, 9, 40, 120, 200)]
    assert rates == pytest.approx([0.001, 0.005, 0.01, 0.01, 0.005, 0])


def test_a_better_base_learns_more_gently_and_for_less_long():
    peaks = [planned(200, cer).peak_rate for cer in (0, 3, 6, 50)]
    assert peaks == pytest.approx([0.0045, 0.0225, 0.045, 0.045])
    assert [default_iterations(100, cer) for cer in (1, 3, 6, 50)] == [5000, 5000, 10_000, 10_000]
    assert default_iterations(100_000, 1) == 200_000


def test_the_last_step_is_scored_and_scoring_takes_a_small_share():
    assert planned(1200).scored_at == set(range(100, 1201, 100))
    assert planned(1200, select=2400).scored_at == {600, 1200}
    assert planned(3).scored_at == {3}


@pytest.mark.parametrize(("early_stopping", "last_step"), [(True, 7), (False, 9)])
def test_training_stops_after_five_checkpoints_with_no_gain(
    aligned, tmp_path, monkeypatch, early_stopping, last_step
):
    errors = iter([9, 5, 4, 4, 6, 4, 5, 4, 1, 1])
    monkeypatch.setattr(Scorer, "score", lambda *_: Score(*[next(errors)] * 4))
    monkeypatch.setattr(schedule.Schedule, "of", lambda *_: Schedule(9, 0.01, set(range(1, 10))))
    settings = TrainSettings(iterations=10_000, replay=0, early_stopping=early_stopping)
    job, _, _ = prepare(Lines([aligned]), tesseract.find_model("heb"), settings, tmp_path)
    checkpoints = engine.train(job)
    assert len(checkpoints) == 1 + last_step
    if early_stopping:  # Nor does a second call go on from there.
        assert engine.train(job) == checkpoints


def test_the_engine_follows_the_schedule(aligned, tmp_path, monkeypatch):
    steps = []
    learner = nullcontext(lambda step, rate: steps.append((step, rate)))
    monkeypatch.setattr(engine, "start_learner", lambda *_: learner)
    monkeypatch.setattr(engine, "loader_for", lambda *_, batch: SimpleNamespace(batch=16))
    settings = TrainSettings(iterations=1600, learning_rate=0.02)
    job, _, _ = prepare(Lines([aligned]), tesseract.find_model("heb"), settings, tmp_path)
    assert [point.iteration for point in engine.train(job)] == [0, 800, 1600]
    numbers, rates = zip(*steps, strict=True)
    assert numbers == tuple(range(100))
    assert [rates[n] for n in (0, 9, 20, 60, 99)] == pytest.approx(
        [0.002, 0.02, 0.02, 0.01, 0.00025]
    )


@pytest.mark.parametrize(("measure", "winner"), [("bcer", 1), ("cer", 2)])
def test_select_by_decides_which_checkpoint_a_run_keeps(
    aligned, tmp_path, monkeypatch, measure, winner
):
    points = [checkpoint("base", 0, 5, 5), checkpoint("a", 1, 1, 3), checkpoint("a", 2, 2, 2)]
    monkeypatch.setattr(lstmtraining, "train", lambda job: points)
    monkeypatch.setattr(lstmtraining, "score", lambda job, points: points)
    settings = TrainSettings(engine="lstmtraining", select_by=measure)
    record = train(Run("mine", tmp_path, Lines([aligned]), settings), Stage.SELECT)
    assert record.chosen == points[winner] and record.selection.model == points[winner].score


def checkpoint(arm, iteration, bcer, cer):
    return Checkpoint(arm, iteration, "", Score(bcer=bcer, bwer=0, cer=cer, wer=0))


def test_the_measure_asked_for_chooses():
    points = [checkpoint("base", 0, 5, 5), checkpoint("a", 1, 1, 3), checkpoint("a", 2, 2, 2)]
    assert [selection.best(points, by).iteration for by in ("bcer", "cer")] == [1, 2]


def test_a_tie_goes_to_the_base_and_then_to_the_latest():
    tied = [checkpoint("a", 1, 1, 1), checkpoint("a", 2, 1, 1)]
    assert selection.best([checkpoint("base", 0, 1, 1), *tied], "cer").arm == "base"
    assert selection.best([checkpoint("base", 0, 2, 2), *tied], "cer").iteration == 2


def test_a_checkpoint_that_gets_more_characters_wrong_does_not_beat_the_base():
    points = [checkpoint("base", 0, 5, 3), checkpoint("a", 1, 4, 3.1)]
    assert selection.best(points, "bcer").arm == "base"


@pytest.mark.parametrize(
    ("rates", "winner"), [((3, 4), "blend"), ((4, 3), "blend"), ((3, 2), "a"), ((9, 9), "blend")]
)
def test_a_blend_that_beats_the_base_is_the_one_to_beat(rates, winner):
    points = [checkpoint("base", 0, 5, 5), checkpoint("a", 1, *rates), checkpoint("blend", 1, 4, 3)]
    assert selection.best(points, "bcer").arm == winner
