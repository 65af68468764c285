"""The address of each service, and the pace at which it is asked (see docs/r6.md)."""

import re
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from heocr_base.settings import Settings

RELEASE = "2026-03"  # The release of the dump that R6 was trained from.
_DUMP = "projectbenyehuda/public_domain_dump"


class Services(Settings, BaseSettings):
    """The services' settings. One that is not given is read from the variable HEOCR_<NAME>."""

    model_config = SettingsConfigDict(env_prefix="HEOCR_", env_ignore_empty=True, frozen=True)

    nli: str = "https://iiif.nli.org.il/IIIFv21"
    # A web address, or a local copy: the zip, or a folder that holds txt/.
    dump: str = f"https://github.com/{_DUMP}/releases/download/{RELEASE}/txt.zip"
    dump_sha256: str = "c7fa0535ca08c18c1068da6fdd4436413dfb4a34aa36eae2ba0c28e2a5171122"
    catalogue: str = f"https://raw.githubusercontent.com/{_DUMP}/{RELEASE}/pseudocatalogue.csv"
    tessdata: str = "https://raw.githubusercontent.com/tesseract-ocr/tessdata_best"
    wikisource: str = "https://{host}/w/api.php"  # {host} is the Wikisource that a link names.
    contact: str = ""  # The user's email or web address, which is sent to Wikimedia alone.
    # Seconds between requests. NLI is known to have passed 2,000 requests at this pace.
    delay: float = Field(default=1.1, ge=0)
    cache: Path = Field(default_factory=lambda: user_cache_path("heocr-tess"))

    @classmethod
    def from_environment(cls, **defaults: Any) -> "Services":
        """Read the settings from the environment, and use `defaults` for those that it lacks.

        Raises InputError for a bad value in either.
        """
        return cls.checked(defaults | EnvSettingsSource(cls)(), "services")

    @field_validator("contact")
    @classmethod
    def _can_be_reached(cls, contact: str) -> str:
        if contact and not re.fullmatch(r"(?:[!-~]+@|https?://)[!-~]+", contact):
            raise ValueError("give an email address or a web address, in Latin letters")
        return contact
