"""Takes a new owner from a CV to an approved persona."""

import json
import logging
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from cloneapp import SetupError
from cloneapp.background import offload, spawn
from cloneapp.clone import Clone
from cloneapp.corpus.snapshot import Corpus
from cloneapp.cv import drafts
from cloneapp.cv.drafting import draft_as_written
from cloneapp.cv.sources import Source, list_page_sources, make_text_source, read_source
from cloneapp.cv.text import UnreadableCV
from cloneapp.files import make_cache_folder, open_atomic
from cloneapp.owner.editing import Conflict, Edit, NotSaved, SiteFile, change_files, compute_version, read_file
from cloneapp.owner.persona import try_persona
from cloneapp.owner.site_toml import read_site_toml
from cloneapp.settings import Settings
from cloneapp.store import counters
from cloneapp.store.database import StoreUnavailable

log = logging.getLogger(__name__)
_READING = "setup:reading"  # a counter, so that every worker knows that Claude is at work
_READING_SECONDS = 1300  # past both of its deadlines
_CV_TITLE = re.compile(r"^# +(?:curriculum vit|cv\b|r[eé]sum[eé]\b|履歴書)", re.I)
_HEADER = re.compile(r"\s*---\n.*?^---$\n*", re.S | re.M)


@dataclass(frozen=True)
class WaitingDraft:
    """The draft, with its header apart from the text that the owner edits."""

    file: SiteFile
    language: str
    header: str
    body: str


@dataclass(frozen=True)
class Doubt:
    """A line that is published only if the owner chooses so."""

    id: str
    text: str
    looks_like: str  # empty for a line that Claude wrote and the CV does not support
    is_left_out: bool


@dataclass(frozen=True)
class Report:
    """What there is to say of Claude's last reading: its cost, or why it failed."""

    notes: Sequence[str] = ()
    has_drafted: bool = False


def needs_setup(corpus: Corpus) -> bool:
    """Return whether a draft waits, or no persona holds more than `init` gave it."""
    return bool(drafts.find_waiting_draft(corpus.settings)) or not has_persona(corpus)


def has_persona(corpus: Corpus) -> bool:
    """Return whether the owner has written or approved a persona. An introduction in the outline is not one."""
    for persona in corpus.profile.personas.values():
        document = persona.document
        if any(section.heading for section in document.sections):
            return True
        with suppress(NotSaved):
            opening = drafts.read_persona_outline(document.locale).partition("\n")[0]
            if document.sections and opening not in read_file(corpus.settings, document.path).text:
                return True
    return False


def read_upload(settings: Settings, file_name: str, data: bytes) -> Source:
    """Read an uploaded CV, of whose name only the ending is used. Raises NotSaved."""
    suffix = PurePath(file_name).suffix.lower()
    try:
        settings.data.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=settings.data, prefix=".") as folder:
            path = Path(folder) / f"cv{suffix if re.fullmatch(r'[.][a-z0-9]{1,8}', suffix) else ''}"
            path.write_bytes(data)
            return offload(lambda: read_source(path))
    except SetupError as error:
        raise NotSaved(_without_options(str(error).removeprefix(f"{path}: "))) from None
    except OSError as error:
        raise NotSaved(f"The server cannot write in data/ ({error.strerror}). Fix that, and try again.") from None


def read_pasted(text: str) -> Source:
    """Read a CV that was typed or pasted. Raises NotSaved."""
    try:
        return make_text_source("your text", text)
    except UnreadableCV as error:
        raise NotSaved(str(error)) from None


def make_draft(clone: Clone, corpus: Corpus, sources: Sequence[Source], *, with_claude: bool) -> None:
    """Save the sources as a draft, and with the owner's consent start Claude on a better one. Raises NotSaved."""
    if not sources:
        raise NotSaved("Choose your CV's file, or paste its text.")
    is_scan = not all(source.text for source in sources)
    if is_scan and not with_claude:
        fix = "Let Claude read it, or paste its text." if clone.model else "Give the original file, or paste its text."
        raise NotSaved(f"That PDF is a scan, with no text in it. {fix}")
    if not is_scan:
        try:
            drafts.save_draft(clone.settings, draft_as_written(sources, clone.settings.default_locale))
        except SetupError as error:
            raise NotSaved(str(error)) from None
    _write_report(clone.settings, Report())
    if with_claude and not all(source.resume for source in sources):
        start_reading(clone, corpus, sources)


def start_reading(clone: Clone, corpus: Corpus, sources: Sequence[Source] = ()) -> None:
    """Have Claude draft from the sources, or else from what the waiting draft was made of. Raises NotSaved.

    It runs in the background, since it can outlast a proxy's patience.
    """
    settings = clone.settings
    if not sources:
        kept = read_source_text(settings)
        sources = [Source("the text of your CV", kept)] if kept else list_page_sources(corpus)
    if not clone.model or not sources:
        raise NotSaved("Claude needs a key on the server, and a CV to read.")
    if counters.increment(clone.store, _READING, _READING_SECONDS) == 1:  # a second click pays for nothing
        spawn(lambda: _read_with_claude(clone, corpus.settings, sources))


def is_reading(clone: Clone) -> bool:
    return counters.current(clone.store, _READING)[0] > 0


def read_report(settings: Settings) -> Report:
    with suppress(OSError, ValueError, TypeError):
        return Report(**json.loads(_report_path(settings).read_bytes()))
    return Report()


def read_source_text(settings: Settings) -> str:
    """Return the text of the CV behind the waiting draft. Raises NotSaved."""
    try:
        return drafts.read_kept_source(settings)
    except SetupError as error:
        raise NotSaved(str(error)) from None


def read_draft(settings: Settings) -> WaitingDraft | None:
    """Return the draft that waits for approval. Raises NotSaved."""
    path = drafts.find_waiting_draft(settings)
    if not path:
        return None
    file = read_file(settings, _site_name(path, settings))
    header = found[0] if (found := _HEADER.match(file.text)) else ""
    return WaitingDraft(file, path.stem, header, file.text.removeprefix(header).strip())


def read_heading_name(settings: Settings, draft: WaitingDraft) -> str:
    """Return the name in the first-level heading that opens a draft, for the owner to confirm. Empty if none does."""
    opening = draft.body.partition("\n")[0]
    if not opening.startswith("# ") or _CV_TITLE.search(opening):
        return ""
    return try_persona(settings, draft.language, opening).name


def list_doubts(body: str, *, seen: Collection[str] = (), ticked: Collection[str] = ()) -> list[Doubt]:
    """Return the lines to look at. One is left out unless the owner has `seen` it and it is no longer `ticked`."""
    private, flagged = drafts.find_doubts(body)
    doubts = {}
    for line in (*private, *flagged):
        line_id = compute_version(line.text)
        doubts[line_id] = Doubt(line_id, line.text, line.looks_like, line_id in ticked or line_id not in seen)
    return list(doubts.values())


def apply_choices(body: str, doubts: Sequence[Doubt]) -> str:
    """Delete the private lines that are left out, and clear the flag of each line that the owner vouches for."""
    left_out = {doubt.text for doubt in doubts if doubt.is_left_out and doubt.looks_like}
    vouched = {doubt.text for doubt in doubts if not doubt.is_left_out}
    lines = [(line, drafts.remove_flag(line)) for line in body.split("\n")]
    kept = (plain if plain.strip() in vouched else line for line, plain in lines if line.strip() not in left_out)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept))


def approve(corpus: Corpus, body: str, version: str, *, name: str, tagline: str) -> None:
    """Make the edited draft the persona, and delete the draft and its source. Raises Conflict or NotSaved."""
    settings = corpus.settings
    draft = read_draft(settings)
    if not draft:
        raise NotSaved("This draft has been approved already. To change your page now, go to Profile.")
    if draft.file.version != version:
        raise Conflict("the draft", draft.body, draft.file.version)
    if not name:
        raise NotSaved("Write your name, as your page should show it.")
    heading = (name.casefold(), tagline.casefold())  # which the page shows above the text already
    body = "\n".join(dropwhile(lambda line: line.strip("# ").casefold() in ("", *heading), body.split("\n")))
    try:
        text = drafts.finish_draft(f"{draft.header}{body}\n", name=name, tagline=tagline)
    except SetupError as error:
        raise NotSaved(str(error)) from None
    if not try_persona(settings, draft.language, text).document.sections:
        raise NotSaved("There is nothing to publish yet. Write a few lines about yourself.")
    persona = read_file(settings, f"content/persona/{draft.language}.md")
    edits = [Edit(persona.name, text, persona.version), Edit(draft.file.name, None, version)]
    if copy := drafts.choose_copy_path(settings.site / persona.name, text):
        edits.append(Edit(_site_name(copy, settings), persona.text, compute_version(None)))
    for path in drafts.locate_draft_folder(settings).glob("[!.]*"):
        if path.stem != draft.language:
            edits.append(Edit(_site_name(path, settings), None, compute_version(path.read_bytes())))
    edits += _adapt_site(corpus, draft.language, name=name, tagline=tagline)
    change_files(settings, "Published your page", *edits)
    _write_report(settings, Report())


def _adapt_site(corpus: Corpus, language: str, *, name: str, tagline: str) -> list[Edit]:
    """Return the edits to settings that would hide the name or the tagline, and move an empty site to `language`."""
    settings = corpus.settings
    toml, edits = read_site_toml(settings), []
    overriding = {key for key in ("name", "tagline") if getattr(toml.settings, key)} - toml.forced
    values = {key: value for key, value in (("name", name), ("tagline", tagline)) if key in overriding}
    outline = read_file(settings, f"content/persona/{settings.default_locale}.md")
    is_empty = outline.text == drafts.read_persona_outline(settings.default_locale) and not corpus.blog.posts
    if language != settings.default_locale and is_empty and "default_locale" not in toml.forced:
        values["default_locale"] = language
        edits.append(Edit(outline.name, None, outline.version))
    return [*edits, toml.edit(values)] if values else edits


def _read_with_claude(clone: Clone, settings: Settings, sources: Sequence[Source]) -> None:
    from cloneapp.cv.claude import draft_with_claude

    try:
        draft = draft_with_claude(settings, sources)
        drafts.save_draft(settings, draft)
        _write_report(settings, Report(draft.notes, has_drafted=True))
    except SetupError as error:
        _write_report(settings, Report([_without_options(str(error))]))
    except Exception:
        log.exception("Claude's reading of a CV failed.")
        _write_report(settings, Report(["Claude's reading failed. The server's log says why."]))
    finally:
        with suppress(StoreUnavailable):
            counters.forget(clone.store, _READING)


def _without_options(message: str) -> str:
    """Drop the advice that is meant for the command line."""
    return re.sub(r"(?:: use|, or use|, or run cloneapp check) --[\w-]+", "", message)


def _write_report(settings: Settings, report: Report) -> None:
    with suppress(OSError):
        make_cache_folder(_report_path(settings).parent)
        with open_atomic(_report_path(settings)) as file:
            file.write(json.dumps(vars(report)).encode())


def _report_path(settings: Settings) -> Path:
    return settings.data / "cache" / "reading.json"


def _site_name(path: Path, settings: Settings) -> str:
    return path.relative_to(settings.site).as_posix()
