"""Hebrew labels: normalisation, and the order in which Tesseract's network emits them."""

from truth_order.characters import (
    LETTERS,
    MAQAF,
    MARKS,
    fold,
    is_pointed,
    normalise,
    strip_marks,
)
from truth_order.order import TruthOrder, from_truth_order, runs, to_truth_order

__all__ = [
    "LETTERS",
    "MAQAF",
    "MARKS",
    "TruthOrder",
    "fold",
    "from_truth_order",
    "is_pointed",
    "normalise",
    "runs",
    "strip_marks",
    "to_truth_order",
]
