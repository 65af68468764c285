"""The review page's web application. It answers only at its own address, under its token."""

import secrets
from functools import lru_cache
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_from_directory
from pydantic import BaseModel, ValidationError

from alignment.lines.cache import Cache
from alignment.lines.corrections import Correction
from alignment.review import view
from alignment.review.address import Address
from alignment.review.session import Session
from heocr_base import images
from heocr_base.errors import HeocrError

_MAX_REQUEST_BYTES = 20_000_000  # More than a browser can hold of unsent decisions.
_PAGES_HELD = 8  # Decoded stacks of crops, of up to about 10 MB each.
_PICTURES = {"Cache-Control": "private, max-age=86400, immutable"}  # Their keys name their content.


class _Sync(BaseModel):
    edition: str
    version: int
    decisions: list[Correction] = []
    drafts: list[Correction] = []


def create_app(session: Session, address: Address) -> Flask:
    """Returns the application for a review that is served at `address`."""
    app, nonce = Flask(__name__, static_folder=None), secrets.token_urlsafe()
    app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_blueprint(_routes(session, address, nonce), url_prefix=f"/{address.token}")

    @app.before_request
    def admit() -> None:
        # Another site can reach this port through a name of its own, which shows in Host.
        token = request.path.split("/")[1].encode()
        is_ours = request.headers.get("Host") in address.hosts
        if not (is_ours and secrets.compare_digest(token, address.token.encode())):
            abort(403, "Open the address that `heocr-tess review` printed.")

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Content-Security-Policy"] = (
            f"default-src 'self'; script-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
            "base-uri 'none'; frame-ancestors 'none'"
        )
        return response

    @app.errorhandler(HeocrError)
    @app.errorhandler(OSError)
    @app.errorhandler(ValidationError)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400 if isinstance(error, ValidationError) else 409

    return app


def _routes(session: Session, address: Address, nonce: str) -> Blueprint:
    routes, cache = Blueprint("review", __name__), Cache(session.folder)
    stack = lru_cache(_PAGES_HELD)(cache.all_crops)

    @routes.get("/")
    def page() -> str:
        book = {"id": address.token, "served": True}
        name = session.folder.resolve().name
        pieces = view.render(
            lambda path: f"./static/{path.name}", name=name, book=book, nonce=nonce
        )
        return "".join(pieces)

    @routes.get("/static/<name>")
    def static(name: str) -> Response:
        return send_from_directory(view.STATIC, name)

    @routes.get("/book")
    def book() -> dict[str, Any]:
        return session.whole()

    @routes.post("/sync")
    def sync() -> dict[str, Any]:
        sent = _Sync.model_validate(request.get_json())
        return session.sync(sent.decisions, sent.drafts, sent.edition, sent.version)

    @routes.post("/training/<any(start, stop):action>")
    def training(action: str) -> dict[str, Any]:
        session.start_training() if action == "start" else session.stop_training()
        return {}

    @routes.get("/crops/<key>/<int:top>/<int:height>/<int:width>/<int:left>")
    def crop(key: str, top: int, height: int, width: int, left: int) -> Response:
        if not cache.holds(key):
            abort(404)
        pixels = stack(key)[top : top + height, left : left + width]
        if not pixels.size:
            abort(404)
        return Response(images.png(pixels), mimetype="image/png", headers=_PICTURES)

    @routes.get("/pages/<key>")
    def picture(key: str) -> Response:
        if not cache.holds(key):
            abort(404)
        return Response(cache.preview_file(key), mimetype="image/jpeg", headers=_PICTURES)

    return routes
