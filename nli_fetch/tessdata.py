"""Downloading a base model from tessdata_best, pinned by commit and checksum."""

from pathlib import Path

from nli_fetch.services import Services
from nli_fetch.web import Client


def fetch_model(name: str, commit: str, sha256: str, services: Services) -> Path:
    """Return the cached file of the model `name` at `commit`, downloading it if need be.

    Raises ServiceError if the download fails, or does not have the checksum `sha256`.
    """
    path = services.cache / sha256 / f"{name}.traineddata"
    if not path.exists():
        url = f"{services.tessdata.rstrip('/')}/{commit}/{name}.traineddata"
        Client("tessdata_best", services.delay).download(url, path, sha256)
    return path
