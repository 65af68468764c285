"""Checks that each line's image shows its label, and finds the stretches that do if it does not.

Each mismatch between label and reading gets a weight: the log-likelihood ratio of the reading to
the label under CTC, in nats. `thresholds` fits, for each book, the weight under which a mismatch
passes as a misreading. `glyphs` and `ink` add evidence that does not come from the recogniser.

Nothing fits this package's other constants. Each says what it rests on, and one that gives no
figure is a judgement. `make bench BENCH=aligner` shows what changing any of them does.
"""

from alignment.checking.checker import Checker
from alignment.checking.findings import Findings, Verdict
from alignment.checking.stretches import Stretch

__all__ = ["Checker", "Findings", "Stretch", "Verdict"]
