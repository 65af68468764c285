"""Whether each line's image shows its label, and which stretches of it do if the whole does not."""

from alignment.checking.checker import Checker
from alignment.checking.findings import Findings, Verdict
from alignment.checking.stretches import Stretch

__all__ = ["Checker", "Findings", "Stretch", "Verdict"]
