"""The mark by which a model made here is told from anyone else's."""

from pathlib import Path

from heocr_base.errors import InputError
from heocr_read.model.traineddata import Component, Model

_MARK = b"heocr-tess:"


def signed(model: Model, name: str) -> Model:
    return model.with_component(Component.VERSION, _MARK + f"{name}:{model.spec}".encode())


def is_ours(path: Path) -> bool:
    try:
        return Model.load(path).components.get(Component.VERSION, b"").startswith(_MARK)
    except InputError:
        return False
