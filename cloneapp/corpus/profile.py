"""The owner's few small files: personas, style, goals, opinions, answers and locales."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cloneapp import SetupError
from cloneapp.corpus import headers, prose, publication
from cloneapp.corpus.blog import MARKDOWN, Stamp, fingerprint, scan, stamp
from cloneapp.corpus.documents import Document, Kind, Problem
from cloneapp.corpus.headers import Header, Unreadable
from cloneapp.corpus.posts import read_dates
from cloneapp.corpus.sections import headings, slugify, split_sections, take_title
from cloneapp.languages.identify import language_code
from cloneapp.languages.locales import Locale, Phrases, built_in, read_locale
from cloneapp.markup import LIST_ITEM
from cloneapp.settings import Settings

_KINDS: dict[str, Kind] = {"persona": "persona", "opinions": "opinion", "answers": "answer"}
_UNFILLED = re.compile(
    r"[-*+] +(?:\*\*[^*]*[:：] *\*\*|\*\*[^*]*\*\* *[:：])? *$"
    r"|(?:.*[:：|])?\W{0,9}(?:TODO|TBD)\b|.*\b(?:TODO|TBD)\W*$"  # but not "I built a TODO app"
)
AFTER_NAME = re.compile(r",| [-–—|] ")  # in a title such as "Ada Example, back-end engineer"
_GREETING = re.compile(r"^(?:hi|hey|hello|salut|bonjour)\W+(?:i.m|i am|je suis|moi c.est) ", re.I)
_GENERIC_TITLE = re.compile(
    r"about( me)?|persona|profile?|cv|r[eé]sum[eé]|à propos.*|自己紹介|プロフィール|職務経歴書", re.I
)


class Goal(BaseModel):
    text: str
    done: bool = False
    locale: str = ""  # empty for every locale


class _Goals(BaseModel):
    items: list[Goal]


@dataclass(frozen=True)
class Persona:
    document: Document
    name: str = ""
    tagline: str = ""
    is_sample: bool = False


@dataclass(frozen=True, eq=False)
class Profile:
    locales: Mapping[str, Locale]
    personas: Mapping[str, Persona]
    notes: tuple[Document, ...]  # opinions and answers
    style: str
    goals: tuple[Goal, ...]
    problems: tuple[Problem, ...]
    stamps: Mapping[str, Stamp]
    day: datetime.date

    @cached_property
    def documents(self) -> tuple[Document, ...]:
        return (*(persona.document for persona in self.personas.values()), *self.notes)

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases(self.locales.values())

    @cached_property
    def fingerprint(self) -> str:
        texts = [(document.path, document.title, document.body) for document in self.documents]
        return fingerprint([*texts, self.style, self.goals, self.locales, [p.name for p in self.personas.values()]])


def scan_profile(settings: Settings) -> dict[str, Stamp]:
    stamps: dict[str, Stamp] = {}
    for folder, suffixes in {**dict.fromkeys(_KINDS, MARKDOWN), "locales": (".toml",)}.items():
        stamps |= {f"{folder}/{n}": mark for n, mark in scan(settings.content / folder, suffixes).items()}
    for path in (settings.content / "style.md", settings.data / "todos.json"):
        if mark := stamp(path):
            stamps[path.name] = mark
    return stamps


def read_profile(settings: Settings, stamps: Mapping[str, Stamp], day: datetime.date) -> Profile:
    locales = {code: read_locale(code) for code in {**built_in(), settings.default_locale: None}}
    personas: dict[str, Persona] = {}
    notes: list[Document] = []
    problems: list[Problem] = []
    style, goals = "", list[Goal]()
    for name in sorted(stamps):
        path = (settings.data if name == "todos.json" else settings.content) / name
        shown = path.relative_to(settings.site).as_posix()
        try:
            if name == "todos.json":
                goals = _read_goals(path)
            elif name == "style.md":
                style = prose.clean(headers.read_text(path))
            elif name.startswith("locales/"):
                locales[_locale_of(name, settings)] = read_locale(_locale_of(name, settings), path)
            elif found := _read_document(name, settings, day, problems):
                header, document = found
                locales.setdefault(document.locale, read_locale(document.locale))
                if document.kind == "persona":
                    personas[document.locale] = _persona(header, document)
                else:
                    notes.append(document)
        except (Unreadable, SetupError) as error:
            message = str(error).removeprefix(f"{path}: ")
            problems.append(Problem(shown, message, getattr(error, "line", 1), fatal=True))
    if not personas:
        mend = "There is no persona. Write this file, or run cloneapp init."
        problems.append(Problem(f"content/persona/{settings.default_locale}.md", mend, fatal=True))
    return Profile(locales, personas, tuple(notes), style, tuple(goals), tuple(problems), stamps, day)


def _locale_of(name: str, settings: Settings) -> str:
    _, first, *rest = name.split("/")
    if name.startswith("opinions/") and not rest:
        return settings.default_locale
    written = first.partition(".")[0]
    if code := language_code(written, {written.lower()[:2], written.lower()[:3]}):
        return code
    raise Unreadable(f"{written!r} is not a language. Name it after one, like en or fr.")


def _read_goals(path: Path) -> list[Goal]:
    try:
        return _Goals.model_validate_json(headers.read_text(path)).items
    except ValidationError as error:
        shape = '{"items": [{"text": "Learn Go", "done": false}]}'
        raise Unreadable(f"{error.errors()[0]['msg']}. Write it like {shape}.") from None


def _read_document(
    name: str, settings: Settings, day: datetime.date, problems: list[Problem]
) -> tuple[Header, Document] | None:
    place, path = Path(name), f"content/{name}"
    kind = _KINDS[place.parts[0]]
    if publication.draft_by_path(place):
        return None
    locale = _locale_of(name, settings)
    text = headers.read_text(settings.content / name)
    # In a persona, bare `Status: freelance` lines are facts, not Pelican's header.
    header, body = headers.parse(text, bare=kind == "opinion")
    dates, bad_date = read_dates(header, ("date",), path)
    reviews, bad_review = read_dates(header, ("reviewby",), path)
    problems += filter(None, (bad_date, bad_review))
    is_draft = publication.is_set(header, "draft") if kind == "persona" else publication.draft_by_header(header)
    if is_draft or publication.left_out_by_header(header) or any(at.date() > day for at in dates):
        return None
    title, body = take_title(prose.clean(body), header.text("title"))
    body = _filled_only(body) if kind == "persona" else body
    slug = slugify(place.stem) if kind == "opinion" else kind
    pages = {"persona": "about", "answer": "answers", "opinion": f"opinions/{slug}"}
    return header, Document(
        kind=kind,
        path=path,
        locale=locale,
        slug=slug,
        title=title or (place.stem.replace("-", " ").capitalize() if kind == "opinion" else ""),
        body=body,
        sections=split_sections(body, settings.section_chars, settings.overlap_chars),
        work=path if kind == "answer" else f"{kind}:{slug}",
        url=f"/{locale}/{pages[kind]}",
        date=dates[0].date() if dates else None,
        review_by=reviews[0].date() if reviews else None,
    )


def _persona(header: Header, document: Document) -> Persona:
    title = "" if _GENERIC_TITLE.fullmatch(document.title) else AFTER_NAME.split(_GREETING.sub("", document.title))[0]
    tagline = prose.without_private(header.text("tagline", "description"))
    name = prose.without_private(header.text("name"))
    return Persona(document, name or title, tagline, publication.is_set(header, "sample"))


def _filled_only(body: str) -> str:
    """Drop outline lines that were never filled in, and the headings left with nothing under them."""
    written = body.split("\n")
    lines = [
        line
        for line, below in zip(written, [*written[1:], ""], strict=True)
        if not _UNFILLED.match(line) or (below.startswith(" ") and LIST_ITEM.match(below))
    ]
    found = list(headings("\n".join(lines)))
    for heading, following in reversed(list(zip(found, [*found[1:], None], strict=False))):
        if following and following.level > heading.level:
            continue
        end = following.line if following else len(lines)
        if not "".join(lines[heading.line + 1 : end]).strip():
            lines[heading.line] = ""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
