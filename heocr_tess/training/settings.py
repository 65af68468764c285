"""What a training run may be told. A recipe's [train] table has these keys."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from heocr_base.settings import Name, Settings
from heocr_base.tesseract import DEFAULT_MODEL
from heocr_tess.choices import Device, EngineName

BASE = "base"  # Stands in place of an arm's name for the untrained model.
BLEND = "blend"  # And this for the model halfway between the base and the last checkpoint.
ENGINE_KEYS = {
    "lstmtraining": {"arms", "target_error_rate"},
    "torch": {"learning_rate", "replay", "precision", "device", "early_stopping", "fonts"},
}
Positive = Annotated[int, Field(gt=0)]


class Arm(Settings):
    """One run of lstmtraining. Without a learning rate it keeps the base's own."""

    name: Name
    learning_rate: float | None = Field(default=None, gt=0)


class TrainSettings(Settings):
    """The settings of a run. docs/formats.md describes each; None leaves one to be worked out."""

    base: str = DEFAULT_MODEL
    base_commit: str | None = Field(default=None, pattern="^[0-9a-f]{40}$")  # In tessdata_best.
    base_sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    engine: EngineName | None = None
    iterations: Positive | None = None
    select_by: Literal["bcer", "cer"] = "bcer"
    seed: int = Field(default=0, ge=0)
    config: dict[str, str | int | float] = Field(default_factory=dict)

    # lstmtraining only
    arms: tuple[Arm, ...] = Field(
        default=(Arm(name="lrdef"), Arm(name="lr1e4", learning_rate=1e-4)), min_length=1
    )
    target_error_rate: float = Field(default=0.01, ge=0)

    # torch only
    learning_rate: float | None = Field(default=None, gt=0)
    replay: float | None = Field(default=None, ge=0, le=1)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    device: Device = "cpu"
    early_stopping: bool = True
    fonts: tuple[str, ...] = ()  # Folders of more faces for the typeset lines.

    # A new network, grown from the base's
    height: int | None = Field(default=None, ge=24, le=128)
    widths: tuple[Annotated[int, Field(gt=0, le=1024)], ...] | None = None
    fresh_alphabet: bool = False

    def of_learning(self) -> dict[str, Any]:
        """Return the settings that decide what is learnt from a given base and lines."""
        return self.model_dump(exclude={"base", "select_by", "device"})

    @field_validator("arms")
    @classmethod
    def _have_distinct_names(cls, arms: tuple[Arm, ...]) -> tuple[Arm, ...]:
        # Each names a folder, and some file systems ignore case.
        names = [BASE, BLEND, *(arm.name.casefold() for arm in arms)]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the name {taken[0]} is taken; give each arm a name of its own")
        return arms
