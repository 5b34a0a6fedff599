"""Static files, the accent colour, and the images of published posts."""

import colorsys
import hashlib
from functools import lru_cache
from pathlib import Path

from flask import Flask, Response, abort, render_template, request, send_file, url_for
from werkzeug.security import safe_join

from cloneapp import SetupError
from cloneapp.corpus.links import resolve_image
from cloneapp.owner.uploads import CV_NAME
from cloneapp.resources import packaged
from cloneapp.settings import Settings
from cloneapp.web.context import clone, corpus

_HOUR = 3600
_YEAR = 365 * 86_400
_LONGEST_NAME_BYTES = 250  # file systems refuse more
# The luminances at which the accent has a contrast of 4.5 with the backgrounds in site.css.
_DARKEST_ON_DARK = 0.35
_LIGHTEST_ON_LIGHT = 0.13


def init_app(app: Flask) -> None:
    """Add the routes for files. Raises `SetupError` if the photo or the CV is missing."""
    settings: Settings = app.extensions["cloneapp"].settings
    for key in ("photo", "cv"):
        name = getattr(settings, key)
        if name and not _find_static(settings, name):
            raise SetupError(
                f"Bad setting {key}: {settings.site / 'static' / name} does not exist. Put the file there."
            )
    app.add_url_rule("/static/<path:name>", "static", _serve_static)
    app.add_url_rule("/theme.css", "theme", _serve_theme)
    app.add_url_rule("/media/<path:path>", "media", _serve_media)
    app.jinja_env.globals["asset"] = asset


def asset(name: str) -> str:
    """Return the address of a static file, which changes with its content."""
    file = _find_static(clone().settings, name)
    return url_for("static", name=name, v=_read_version(file) if file else None)


def read_static_text(name: str) -> str:
    """Return the text of a static file: the site's own, or the packaged one."""
    file = _find_static(clone().settings, name) or abort(404)
    return file.read_text(encoding="utf-8-sig")


def _find_static(settings: Settings, name: str) -> Path | None:
    """Return the site's own static file of that name, else the packaged one. A hidden file is never found."""
    is_hidden = any(part.startswith(".") for part in name.split("/"))
    if is_hidden or "\0" in name or len(name.encode()) > _LONGEST_NAME_BYTES:
        return None
    for folder in (settings.site / "static", packaged("static")):
        path = safe_join(str(folder), name)
        if path and Path(path).is_file():
            return Path(path)
    return None


def _read_version(file: Path) -> str:
    return _hash_file(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _hash_file(file: Path, modified: int) -> str:
    """Return a hash of the file's content. `modified` is only there so that an edit misses the cache."""
    return hashlib.sha256(file.read_bytes()).hexdigest()[:10]


def _serve_static(name: str) -> Response:
    file = _find_static(clone().settings, name) or abort(404)
    is_current = request.args.get("v") == _read_version(file)
    is_upload = name == CV_NAME  # a PDF can hold a script, so it is never opened as one of our pages
    response = send_file(file, max_age=_YEAR if is_current else _HOUR, as_attachment=is_upload)
    response.cache_control.immutable = is_current
    return response


def _serve_theme() -> Response:
    accent = corpus().settings.accent
    css = render_template(
        "theme.css", light=_adjust_contrast(accent, on_dark=False), dark=_adjust_contrast(accent, on_dark=True)
    )
    return Response(css, mimetype="text/css", headers={"Cache-Control": f"public, max-age={_YEAR}, immutable"})


def _adjust_contrast(colour: str, *, on_dark: bool) -> str:
    """Lighten or darken the colour, in the same hue, until it meets WCAG's contrast for text."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(value / 255 for value in bytes.fromhex(colour[1:])))
    while True:
        channels = colorsys.hls_to_rgb(hue, lightness, saturation)
        luminance = _compute_luminance(*channels)
        is_readable = luminance >= _DARKEST_ON_DARK if on_dark else luminance <= _LIGHTEST_ON_LIGHT
        if is_readable:
            return "#" + bytes(round(channel * 255) for channel in channels).hex()
        lightness = min(1, lightness + 0.01) if on_dark else max(0, lightness - 0.01)


def _compute_luminance(red: float, green: float, blue: float) -> float:
    return float(0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2)


def _serve_media(path: str) -> Response:
    """Serve an image, but only one that a published post shows."""
    if path not in corpus().blog.images:
        abort(404)
    file = resolve_image(clone().settings.posts, path) or abort(404)
    return send_file(file, max_age=_HOUR)
