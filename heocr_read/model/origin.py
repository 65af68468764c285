"""The mark by which a model made here is told from anyone else's."""

from heocr_read.model.traineddata import Component, Model

_MARK = b"heocr-tess:"


def signed(model: Model, name: str) -> Model:
    return model.with_component(Component.VERSION, _MARK + f"{name}:{model.spec}".encode())
