"""Keeps a draft of the persona under `data/profile`, which nothing serves, until the owner approves it."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from cloneapp import SetupError
from cloneapp.corpus import headers
from cloneapp.corpus.dates import now
from cloneapp.corpus.profile import Profile, read_profile, read_trial_persona, scan_profile
from cloneapp.cv.private import detect_private_detail
from cloneapp.files import open_atomic
from cloneapp.resources import packaged
from cloneapp.settings import Settings

FLAG = "<!-- UNVERIFIED: delete this comment to keep the line -->"
_FLAG = re.compile(r"\s*<!--\s*UNVERIFIED\b.*?-->")
_SOURCE_FILE = "source.txt"


@dataclass(frozen=True)
class Draft:
    """A persona that is not in use yet."""

    language: str
    body: str  # Markdown, in which a line that the check rejected ends with FLAG
    source_text: str  # what was read from the owner's files
    name: str = ""
    tagline: str = ""
    left_out: tuple[str, ...] = ()  # private details, to show once and never to store
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Doubt:
    """A line of the draft that the owner should look at."""

    number: int
    text: str
    looks_like: str = ""  # for a private line, such as "a phone number"


@dataclass(frozen=True)
class Review:
    """The waiting draft as it stands now, with the owner's edits."""

    path: Path
    name: str  # from the draft, the settings or a persona; empty when it must be asked for
    private: tuple[Doubt, ...]  # published on approval
    flagged: tuple[Doubt, ...]  # held back on approval


@dataclass(frozen=True)
class Approval:
    """Where an approved draft went."""

    persona: Path
    copy: Path | None  # of the persona that it replaced
    others: tuple[str, ...]  # the paths of the personas in other languages, whose facts still count


def locate_draft_folder(settings: Settings) -> Path:
    """Return the folder that holds the draft and the text that it was made from."""
    return settings.data / "profile"


def find_waiting_draft(settings: Settings) -> Path | None:
    """Return the draft that waits for approval. Its name is its language."""
    paths = locate_draft_folder(settings).glob("*.md")
    return min((path for path in paths if re.fullmatch("[a-z]{2,3}", path.stem)), default=None)


def describe_waiting_draft(settings: Settings) -> str:
    """Return a sentence on the waiting draft, or an empty string."""
    path = find_waiting_draft(settings)
    return (
        f"A draft of your persona is not in use yet. Read {path}, then run: cloneapp profile --approve" if path else ""
    )


def read_kept_source(settings: Settings) -> str:
    """Return the text of the files that the waiting draft was made from."""
    path = locate_draft_folder(settings) / _SOURCE_FILE
    with _explain_errors(path):
        return headers.read_text(path) if path.exists() else ""


def save_draft(settings: Settings, draft: Draft) -> Path | None:
    """Write the draft. Return where a different draft that was waiting has been moved, since it may hold edits."""
    folder = locate_draft_folder(settings)
    path = folder / f"{draft.language}.md"
    header = "".join(
        _format_header_line(key, value) for key, value in (("name", draft.name), ("tagline", draft.tagline))
    )
    text = f"---\n{header}---\n\n{draft.body}\n"
    moved = None
    with _explain_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _write_private(folder / ".gitignore", "*\n")
        earlier = find_waiting_draft(settings)
        if earlier and (earlier != path or earlier.read_bytes() != text.encode()):
            moved = earlier.rename(_find_unused_path(folder, f"{earlier.stem}.old"))
        _write_private(folder / _SOURCE_FILE, draft.source_text)
        _write_private(path, text)
    return moved


def review_draft(settings: Settings) -> Review:
    """Read the waiting draft for what to tell the owner. Raises SetupError."""
    path, text, header = _read_draft(settings)
    name = header.text("name") or settings.name or _read_current_name(settings)
    return Review(path, name, *find_doubts(text))


def find_doubts(text: str) -> tuple[tuple[Doubt, ...], tuple[Doubt, ...]]:
    """Return a draft's lines that look private, and those that are flagged."""
    lines = text.split("\n")
    held_back = _find_held_back(lines)
    private, flagged = [], []
    for index, line in enumerate(lines):
        shown = remove_flag(line).strip()
        if _FLAG.search(line):
            flagged.append(Doubt(index + 1, shown))
        elif index not in held_back and (kind := detect_private_detail(re.sub("<!--.*?-->", "", line))):
            private.append(Doubt(index + 1, shown, kind))
    return tuple(private), tuple(flagged)


def remove_flag(line: str) -> str:
    """Return the line without its UNVERIFIED comment."""
    return _FLAG.sub("", line)


def approve_draft(settings: Settings, name: str = "") -> Approval:
    """Make the waiting draft the persona, and delete the draft's folder. `name` replaces the draft's own.

    A line that is still flagged becomes a comment. Raises SetupError, and then changes nothing.
    """
    path, text, header = _read_draft(settings)
    name = " ".join(name.split()) or header.text("name") or settings.name or _read_current_name(settings)
    if not name:
        raise SetupError("The draft has no name. Run: cloneapp profile --approve --name 'Your Name'")
    text = finish_draft(text) if name == header.text("name") else finish_draft(text, name=name)
    _refuse_if_unusable(settings, path, text)
    persona = settings.content / "persona" / path.name
    with _explain_errors(persona):
        copy = _replace_persona(persona, text)
        shutil.rmtree(locate_draft_folder(settings))
    filled = (other.document for other in _read_site(settings).personas.values() if other.document.sections)
    return Approval(persona, copy, tuple(other.path for other in filled if settings.site / other.path != persona))


def finish_draft(text: str, **header: str) -> str:
    """Return the draft as a persona, with these keys in its header. Raises SetupError."""
    for key, value in reversed(header.items()):
        if not _fits_header(value):
            raise SetupError(f"The {key} {value!r} holds markup. Give it as plain text.")
        text = _with_header_line(text, key, value)
    return hold_back_flagged_lines(text)


def choose_copy_path(persona: Path, text: str) -> Path | None:
    """Return where to keep the persona that `text` replaces, if it holds anything of the owner's."""
    if persona.exists() and persona.read_bytes() not in (text.encode(), read_persona_outline(persona.stem).encode()):
        return _find_unused_path(persona.parent, f"_{persona.stem}.old")
    return None


def _read_draft(settings: Settings) -> tuple[Path, str, headers.Header]:
    path = find_waiting_draft(settings)
    if not path:
        raise SetupError("No draft is waiting. Make one with: cloneapp profile FILE")
    with _explain_errors(path):
        text = headers.read_text(path)
        return path, text, headers.parse(text, bare=False)[0]


def _refuse_if_unusable(settings: Settings, path: Path, text: str) -> None:
    """Read the text as the site would, so that a working persona is never replaced by a broken one."""
    with _explain_errors(path):
        profile = read_trial_persona(settings, path.parent, path.name, text)
    if not any(persona.document.sections for persona in profile.personas.values()):
        reasons = [*profile.left_out.values(), *(problem.message for problem in profile.problems if problem.fatal)]
        reason = next(iter(reasons), "It has nothing to publish. Write in it, or delete a line's UNVERIFIED comment.")
        raise SetupError(f"{path}: {reason}")


def _read_site(settings: Settings) -> Profile:
    return read_profile(settings, scan_profile(settings), now().date())


def _read_current_name(settings: Settings) -> str:
    personas = _read_site(settings).personas.values()
    return next((persona.name for persona in personas if persona.name and not persona.is_sample), "")


def _fits_header(value: str) -> bool:
    """Return whether a header can hold the value.

    A header's values have no escapes, and lose whatever looks like a comment or a template.
    """
    return not re.search(r"[<{\[]|%%", value)


def _format_header_line(key: str, value: str) -> str:
    return f"{key}: {json.dumps(value if _fits_header(value) else '', ensure_ascii=False)}\n"


def _with_header_line(text: str, key: str, value: str) -> str:
    header = re.match(r"\s*---\n(.*?)^---$", text, re.S | re.M)
    others = re.sub(rf"^{key}:.*\n", "", header[1], flags=re.M) if header else ""
    rest = text[header.end() :] if header else f"\n\n{text}"
    return f"---\n{_format_header_line(key, value)}{others}---{rest}"


def _find_held_back(lines: list[str]) -> set[int]:
    """Return the index of each flagged line. A heading takes its lines along, or they would join the job above."""
    indexes = set()
    is_under_flag = False
    for index, line in enumerate(lines):
        if line.startswith("#"):
            is_under_flag = bool(_FLAG.search(line))
        if line.strip() and (is_under_flag or _FLAG.search(line)):
            indexes.add(index)
    return indexes


def hold_back_flagged_lines(text: str) -> str:
    """Turn each line that is still flagged into a comment."""
    lines = text.split("\n")
    for index in _find_held_back(lines):
        words = re.sub("<!--|--!?>", "", _FLAG.sub("", lines[index]))
        lines[index] = f"<!-- Unverified: {words} -->"
    return "\n".join(lines)


def _replace_persona(persona: Path, text: str) -> Path | None:
    """Write the persona in one step, after copying one that holds anything of the owner's. Return the copy."""
    persona.parent.mkdir(parents=True, exist_ok=True)
    if copy := choose_copy_path(persona, text):
        shutil.copy(persona, copy)
    with open_atomic(persona.resolve()) as file:
        file.write(text.encode())
    return copy


def read_persona_outline(language: str) -> str:
    """Return a persona to fill in, in English for a language that has no outline."""
    path = packaged("outline") / f"{language}.md"
    return (path if path.is_file() else path.with_stem("en")).read_text(encoding="utf-8")


def _find_unused_path(folder: Path, stem: str) -> Path:
    paths = (folder / f"{stem}{number if number > 1 else ''}.md" for number in count(1))
    return next(path for path in paths if not path.exists())


def _write_private(path: Path, text: str) -> None:
    with open(path, "w", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        file.write(text)


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except headers.Unreadable as error:
        raise SetupError(f"{path}: {error}") from None
    except OSError as error:
        raise SetupError(f"{error.filename or path} cannot be written ({error.strerror}).") from None
