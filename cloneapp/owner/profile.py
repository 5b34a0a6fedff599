"""The top of the owner's page and the clone's tone, as one form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cloneapp.background import offload
from cloneapp.corpus.profile import STYLE_FILE
from cloneapp.corpus.snapshot import Corpus
from cloneapp.owner import uploads
from cloneapp.owner.editing import Conflict, Edit, NotSaved, change_files, compute_version, read_file, read_version
from cloneapp.owner.site_toml import SiteToml, read_site_toml
from cloneapp.settings import Settings, find_fault

MAX_CHARS = {"name": 100, "tagline": 200, "booking_url": 500, "tone": 5000}
MAX_LINKS = 12


@dataclass(frozen=True)
class ProfileForm:
    """The form's text fields."""

    name: str
    tagline: str
    links: tuple[tuple[str, str], ...]  # label and address
    booking_url: str
    accent: str
    tone: str

    def describe(self) -> str:
        lines = (("Name", self.name), ("Tagline", self.tagline), *self.links, ("Booking link", self.booking_url))
        return "\n".join(f"{label}: {value}" for label, value in (*lines, ("Colour", self.accent), ("Tone", self.tone)))

    @property
    def version(self) -> str:
        return compute_version(self.describe())


@dataclass(frozen=True)
class Upload:
    """What to do with the photo or the CV. By default it stays."""

    data: bytes | None = None
    remove: bool = False


def read_form(corpus: Corpus) -> ProfileForm:
    """Return the form as the files have it. Raises NotSaved."""
    return _fill_form(corpus, read_site_toml(corpus.settings), read_file(corpus.settings, STYLE_FILE).text)


def save_form(corpus: Corpus, form: ProfileForm, version: str, *, photo: Upload, cv: Upload) -> None:
    """Write the form, which was opened at `version`, and its uploads. Raises Conflict or NotSaved."""
    settings = corpus.settings
    toml, style = read_site_toml(settings), read_file(settings, STYLE_FILE)
    current = _fill_form(corpus, toml, style.text)
    values = _read_values(form, current)
    if version != current.version and form != current:
        raise Conflict("your profile", current.describe(), current.version)
    for key in ("name", "tagline"):
        if values.get(key) == "" == getattr(toml.settings, key):
            raise NotSaved(f"Not saved: that {key} is written at the top of your persona. Remove it there.")
    edits = []
    if form.tone != current.tone:
        edits.append(Edit(STYLE_FILE, f"{form.tone}\n" if form.tone else None, style.version))
    portrait = None if photo.data is None else offload(lambda: uploads.make_portrait(photo.data or b""))
    pdf = None if cv.data is None else uploads.check_pdf(cv.data)
    for key, name, data, remove in (
        ("photo", uploads.PHOTO_NAME, portrait, photo.remove),
        ("cv", uploads.CV_NAME, pdf, cv.remove),
    ):
        if data:
            edits.append(Edit(f"static/{name}", data, read_version(settings, f"static/{name}")))
        if data or remove:
            values[key] = name if data else ""
            edits += _delete_unused(getattr(toml.settings, key), values[key], corpus)
    change_files(settings, "Saved your profile", toml.edit(values), *edits)


def _fill_form(corpus: Corpus, toml: SiteToml, style: str) -> ProfileForm:
    written = toml.settings
    personas = (corpus.persona(written.default_locale), *corpus.profile.personas.values())
    return ProfileForm(
        name=_first(written.name, *(persona.name for persona in personas)),
        tagline=_first(written.tagline, *(persona.tagline for persona in personas)),
        links=tuple(written.links.items()),
        booking_url=written.booking_url,
        accent=written.accent.lower(),
        tone=style.strip(),
    )


def _first(*texts: str) -> str:
    return " ".join(next(filter(None, texts), "").split())


def _read_values(form: ProfileForm, current: ProfileForm) -> dict[str, Any]:
    """Return the settings that the form changes. Raises NotSaved for a bad one."""
    labels = {"name": "name", "tagline": "tagline", "booking_url": "booking link", "accent": "colour", "tone": "tone"}
    values: dict[str, Any] = {key: getattr(form, key) for key in labels if getattr(form, key) != getattr(current, key)}
    for key, value in values.items():
        if key in MAX_CHARS and len(value) > MAX_CHARS[key]:
            raise NotSaved(f"Not saved: keep the {labels[key]} within {MAX_CHARS[key]} characters.")
    values.pop("tone", None)
    if values.get("accent") == "":
        values["accent"] = Settings.model_fields["accent"].default
    if values.get("booking_url"):
        values["booking_url"] = _complete_address(values["booking_url"])
    for key, value in values.items():
        if fault := find_fault(key, value):
            raise NotSaved(f"Not saved: for the {labels[key]}, {fault}.")
    return values if form.links == current.links else {**values, "links": _read_links(form.links)}


def _read_links(rows: Iterable[tuple[str, str]]) -> dict[str, str]:
    links: dict[str, str] = {}
    for label, address in rows:
        if not address:
            raise NotSaved(f"Not saved: the link “{label}” needs an address.")
        label = label or re.sub(r"^(https?://(www\.)?|mailto:)", "", address).rstrip("/")
        if label in links:
            raise NotSaved(f"Not saved: two links are called “{label}”. Rename one.")
        links[label] = _complete_address(address)
        if fault := find_fault("links", {label: links[label]}):
            raise NotSaved(f"Not saved: for the link “{label}”, {fault}.")
    if len(links) > MAX_LINKS:
        raise NotSaved(f"Not saved: keep to {MAX_LINKS} links.")
    return links


def _complete_address(address: str) -> str:
    """Add the scheme that people leave out, as in `github.com/ada` or `ada@example.org`."""
    if re.fullmatch(r"[^\s@:/]+@[\w-]+(\.[\w-]+)+", address):
        return f"mailto:{address}"
    return f"https://{address}" if re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S*)?", address) else address


def _delete_unused(old_name: str, new_name: str, corpus: Corpus) -> list[Edit]:
    """Return the edit that deletes a replaced file, which would stay public in `static/`, unless a page uses it."""
    settings, name = corpus.settings, f"static/{old_name}"
    file = settings.site / name
    if old_name == new_name or not file.is_file() or ".." in file.parts:
        return []
    if any(f"/{name}" in document.body for document in (*corpus.profile.documents, *corpus.blog.posts)):
        return []
    return [Edit(name, None, read_version(settings, name))]
