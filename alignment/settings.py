"""What the aligner may be told. A recipe's [align] table has these keys."""

from typing import Literal

from pydantic import Field

from heocr_base.settings import Settings
from heocr_base.tesseract import DEFAULT_MODEL


class AlignSettings(Settings):
    model: str = DEFAULT_MODEL
    prepare: bool = True
    check: bool = True
    min_score: float = Field(default=0.7, ge=0, le=1)
    min_similarity: float = Field(default=0.6, ge=0, le=1)
    max_height: float | None = Field(default=None, gt=0)  # Times the page's median line.
    niqqud: Literal["as printed", "exact", "none"] = "as printed"
    latin: bool = True
