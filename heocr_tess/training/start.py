"""The model that training starts from."""

from collections.abc import Iterable, Mapping

from heocr_read.model import Model
from heocr_read.model.reshape import widened, with_height
from heocr_read.model.traineddata import Component
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.compose import CHARACTERS


def reshaped(base: Model, settings: TrainSettings) -> Model:
    """Return the base with the alphabet, height, layer widths and config that are asked for."""
    model = base
    if settings.fresh_alphabet:
        model = model.with_alphabet(model.alphabet.without_characters().extended(CHARACTERS))
        for word_list in (Component.WORDS, Component.NUMBERS, Component.PUNCTUATION):
            model = model.with_component(word_list, b"")  # They spell with the old alphabet.
    if settings.height:
        model = with_height(model, settings.height)
    if settings.widths:
        model = widened(model, settings.widths, settings.seed)
    if settings.config:
        model = _with_config(model, settings.config)
    return model


def _with_config(model: Model, config: Mapping[str, object]) -> Model:
    """Set Tesseract variables in the model's config, and keep those that are not named."""
    names = {name.encode() for name in config}
    rows = model.components.get(Component.CONFIG, b"").splitlines()
    rows = [row for row in rows if names.isdisjoint(row.split()[:1])]
    rows += [f"{name} {value}".encode() for name, value in config.items()]
    return model.with_component(Component.CONFIG, b"".join(row + b"\n" for row in rows))


def with_characters(model: Model, characters: Iterable[str]) -> Model:
    """Return the model with those of the characters that it lacks added to its alphabet."""
    return model.with_alphabet(model.alphabet.extended(characters))
