"""Which words of the transcription each printed line is."""

from alignment.placing.corpus import Corpus
from alignment.placing.search import Placement, place

__all__ = ["Corpus", "Placement", "place"]
