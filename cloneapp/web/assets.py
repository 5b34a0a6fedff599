"""Static files, the accent colour, and the images of published posts."""

import colorsys
import hashlib
from functools import lru_cache
from pathlib import Path

from flask import Flask, Response, abort, render_template, request, send_file, url_for
from werkzeug.security import safe_join

from cloneapp import SetupError
from cloneapp.corpus.links import image_file
from cloneapp.resources import packaged
from cloneapp.settings import Settings
from cloneapp.web.context import clone, corpus

_YEAR = 365 * 86_400


def init_app(app: Flask) -> None:
    settings: Settings = app.extensions["cloneapp"].settings
    for key in ("photo", "cv"):
        if (name := getattr(settings, key)) and not _find(settings, name):
            raise SetupError(
                f"Bad setting {key}: {settings.site / 'static' / name} does not exist. Put the file there."
            )
    app.add_url_rule("/static/<path:name>", "static", _static)
    app.add_url_rule("/theme.css", "theme", _theme)
    app.add_url_rule("/media/<path:path>", "media", _media)
    app.jinja_env.globals["asset"] = asset


def asset(name: str) -> str:
    """The address of a static file, which changes with its content."""
    file = _find(clone().settings, name)
    return url_for("static", name=name, v=file and _fingerprint(file, file.stat().st_mtime_ns))


def static_text(name: str) -> str:
    """The text of a static file: the site's own, or the packaged one."""
    file = _find(clone().settings, name) or abort(404)
    return file.read_text(encoding="utf-8-sig")


def _find(settings: Settings, name: str) -> Path | None:
    """A site's own file wins over the packaged one."""
    if "\0" in name or len(name.encode()) > 250 or any(part.startswith(".") for part in name.split("/")):
        return None
    paths = (safe_join(str(folder), name) for folder in (settings.site / "static", packaged("static")))
    return next((Path(path) for path in paths if path and Path(path).is_file()), None)


@lru_cache(maxsize=256)
def _fingerprint(file: Path, modified: int) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:10]


def _static(name: str) -> Response:
    file = _find(clone().settings, name) or abort(404)
    is_current = request.args.get("v") == _fingerprint(file, file.stat().st_mtime_ns)
    response = send_file(file, max_age=_YEAR if is_current else 3600)
    response.cache_control.immutable = is_current
    return response


def _theme() -> Response:
    accent = clone().settings.accent
    css = render_template("theme.css", light=_readable(accent, on_dark=False), dark=_readable(accent, on_dark=True))
    return Response(css, mimetype="text/css", headers={"Cache-Control": f"public, max-age={_YEAR}, immutable"})


def _readable(colour: str, *, on_dark: bool) -> str:
    """The same hue, made lighter or darker until it meets WCAG's contrast for text."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(value / 255 for value in bytes.fromhex(colour[1:])))
    while True:
        channels = colorsys.hls_to_rgb(hue, lightness, saturation)
        luminance = sum(weight * c**2.2 for weight, c in zip((0.2126, 0.7152, 0.0722), channels, strict=True))
        if luminance >= 0.35 if on_dark else luminance <= 0.13:
            return "#" + bytes(round(channel * 255) for channel in channels).hex()
        lightness = min(1, max(0, lightness + (0.01 if on_dark else -0.01)))


def _media(path: str) -> Response:
    file = image_file(clone().settings.posts, path) if path in corpus().blog.images else None
    return send_file(file or abort(404), max_age=3600)
