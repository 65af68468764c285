"""Where each service is. HEOCR_NLI and its like in the environment change the defaults."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import Field

from heocr_base.settings import Settings

RELEASE = "2026-03"
_DUMP = "projectbenyehuda/public_domain_dump"


class Services(Settings):
    nli: str = "https://iiif.nli.org.il/IIIFv21"
    # A web address, or a local copy: the zip, or a folder that holds txt/.
    dump: str = f"https://github.com/{_DUMP}/releases/download/{RELEASE}/txt.zip"
    dump_sha256: str = "c7fa0535ca08c18c1068da6fdd4436413dfb4a34aa36eae2ba0c28e2a5171122"
    catalogue: str = f"https://raw.githubusercontent.com/{_DUMP}/{RELEASE}/pseudocatalogue.csv"
    tessdata: str = "https://raw.githubusercontent.com/tesseract-ocr/tessdata_best"
    wikisource: str = "https://he.wikisource.org/w/api.php"
    delay: float = Field(default=1.1, ge=0)  # Seconds between requests.
    cache: Path = Field(default_factory=lambda: user_cache_path("heocr-tess"))

    @classmethod
    def from_environment(cls, **chosen: Any) -> "Services":
        found = {key: os.environ.get(f"HEOCR_{key.upper()}") for key in cls.model_fields}
        given = {key: value for key, value in found.items() if value}
        return cls.checked(chosen | given, "services")
