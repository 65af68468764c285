"""Finds the span of the transcription that each printed line shows.

It is seed-and-extend alignment: a line's n-grams vote for places in the text, and edit distance
picks the span's ends. Nothing fits the constants, which are judgements; `make bench BENCH=aligner`
shows what changing one does.
"""

from alignment.placing.corpus import Corpus
from alignment.placing.search import Placement, place

__all__ = ["Corpus", "Placement", "place"]
