"""What the aligner may be told. A recipe's [align] table has these keys."""

from typing import Literal

from pydantic import Field

from heocr_base.settings import Settings
from heocr_base.tesseract import DEFAULT_MODEL


class AlignSettings(Settings):
    """How lines are found, checked and filtered.

    Attributes:
        model: The model that reads the pages, as a file or a name.
        prepare: Use the bundled line finder, rather than Tesseract's own layout.
        check: Keep only the words that the image confirms.
        min_score: The least similarity of label and reading, from 0 to 1, counting only letters
            other than vav and yod, with look-alikes merged.
        min_similarity: The same, counting all but the marks.
        max_height: The greatest height of a line, as a multiple of the page's median.
        niqqud: "as printed" checks the text's marks, "exact" takes them unchecked, and "none" drops
            pointed lines.
        latin: Keep lines that have Latin letters.
    """

    model: str = DEFAULT_MODEL
    prepare: bool = True
    check: bool = True
    min_score: float = Field(default=0.7, ge=0, le=1)
    min_similarity: float = Field(default=0.6, ge=0, le=1)
    max_height: float | None = Field(default=None, gt=0)
    niqqud: Literal["as printed", "exact", "none"] = "as printed"
    latin: bool = True
