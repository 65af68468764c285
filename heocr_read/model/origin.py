"""The version string that marks a model as trained by heocr-tess."""

from heocr_read.model.traineddata import Component, Model

_MARK = b"heocr-tess:"


def signed(model: Model, name: str) -> Model:
    """The model with a version string that names heocr-tess, the model and its network."""
    return model.with_component(Component.VERSION, _MARK + f"{name}:{model.spec}".encode())
