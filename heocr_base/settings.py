"""Settings that refuse a key they do not know."""

import difflib
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from heocr_base.errors import InputError

# Safe as a file name and after `tesseract -l`, where + and ~ have meanings.
_NAME = r"^\w[\w-]*$"
Name = Annotated[str, StringConstraints(pattern=_NAME, max_length=80)]


class Settings(BaseModel):
    """Frozen, validated settings. An unknown key is refused, with the nearest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                near = difflib.get_close_matches(key, cls.model_fields, 1) or cls.model_fields
                raise ValueError(f"unknown key {key!r}; did you mean {' or '.join(near)}?")
        return given

    @classmethod
    def checked(cls, given: dict[str, Any], where: str) -> Self:
        """Validate `given`. An InputError for a fault names `where`, the key and the cause."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(
                str(part + 1 if isinstance(part, int) else part) for part in first["loc"]
            )
            cause = first["msg"].removeprefix("Value error, ")
            if first.get("ctx", {}).get("pattern") == _NAME:
                cause = "use only letters, digits, _ and -"
            raise InputError(": ".join(filter(None, (where, key, cause)))) from None
