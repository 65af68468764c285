"""Tesseract's .traineddata format, and what its network computes."""

from heocr_read.model.traineddata import Model

__all__ = ["Model"]
