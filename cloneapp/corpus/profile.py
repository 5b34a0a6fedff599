"""The owner's few small files: personas, style, goals, opinions, answers, rehearsals and locales."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from cloneapp import SetupError
from cloneapp.corpus import fields, flags, headers, prose, publication
from cloneapp.corpus.answers import Answer, AnswerFile, identify_question, read_answers
from cloneapp.corpus.blog import Stamp, fingerprint, scan_files, stamp_file
from cloneapp.corpus.dates import today
from cloneapp.corpus.decisions import Decisions, KeptReply, name_decisions_file, read_decisions
from cloneapp.corpus.documents import Document, Kind, Passage, Problem
from cloneapp.corpus.goals import Goal, read_goals
from cloneapp.corpus.headers import MARKDOWN, Header, Unreadable
from cloneapp.corpus.persona import Persona, read_persona, remove_unfilled
from cloneapp.corpus.sections import slugify, split_sections, take_title
from cloneapp.languages.identify import parse_language_code
from cloneapp.languages.locales import Locale, Phrases, built_in, read_locale
from cloneapp.settings import Settings

GOALS_FILE, STYLE_FILE = "data/todos.json", "content/style.md"
_KINDS: dict[str, Kind] = {"persona": "persona", "opinions": "opinion", "answers": "answer"}
_MOST_TOKENS = 50_000  # of a persona, the style or the goals, each of which goes whole into every prompt
_SAMPLE_CHARS = 4000
_TELLING_CHARS = 200  # with less prose than this, a persona's file name is trusted over its text


@dataclass(frozen=True, eq=False)
class Profile:
    """The owner's small files at one moment, as they apply on `day`."""

    locales: Mapping[str, Locale]
    personas: Mapping[str, Persona]
    notes: tuple[Document, ...]  # opinions, and the answers that are on the page
    unlisted: tuple[Document, ...]  # one for each answer that is told only when asked
    answers: Mapping[Passage, Answer]  # of both kinds, by their first passage, in the order of their files
    decisions: Mapping[str, Decisions]  # by locale
    style: str
    goals: tuple[Goal, ...]
    problems: tuple[Problem, ...]
    left_out: Mapping[str, str]  # the reason, by path, for each draft
    stamps: Mapping[str, Stamp]
    day: datetime.date

    @cached_property
    def documents(self) -> tuple[Document, ...]:
        """All that may be listed: the personas, the opinions, and the answers that are on the page."""
        return (*(persona.document for persona in self.personas.values()), *self.notes)

    @cached_property
    def quotable(self) -> tuple[Document, ...]:
        """All that a reply to a question may draw on. No list, page or report may use this."""
        return (*self.documents, *self.unlisted)

    @cached_property
    def declined(self) -> Mapping[str, str]:
        """The locale in which each question was declined, by the question's id."""
        return {identify_question(text): code for code, file in self.decisions.items() for text in file.declined}

    @cached_property
    def approved(self) -> Mapping[str, Mapping[str, KeptReply]]:
        """Each locale's approved answers, by the id of their question. Some may no longer hold."""
        return {
            code: {identify_question(reply.question): reply for reply in file.approved}
            for code, file in self.decisions.items()
        }

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The owner's name in each persona."""
        return tuple(persona.name for persona in self.personas.values())

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases(self.locales.values())

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the writing does."""
        texts = [(document.path, document.title, document.body) for document in self.documents]
        return fingerprint([*texts, *self.answers.values(), self.style, self.goals, self.locales, self.names])


def scan_profile(settings: Settings) -> dict[str, Stamp]:
    """Return a stamp for each of the profile's files, which changes when the file does."""
    stamps: dict[str, Stamp] = {}
    for folder, suffixes in {**dict.fromkeys(_KINDS, MARKDOWN), "locales": (".toml",), "rehearsal": (".toml",)}.items():
        for name, found in scan_files(settings.content / folder, suffixes).items():
            stamps[f"{folder}/{name}"] = found
    for path in (settings.content / "style.md", settings.data / "todos.json"):
        if file_stamp := stamp_file(path):
            stamps[path.name] = file_stamp
    return stamps


def read_trial_persona(settings: Settings, folder: Path, file_name: str, text: str) -> Profile:
    """Return the profile of a site that has only this persona file. It is made in `folder`, and then deleted."""
    with TemporaryDirectory(dir=folder, prefix=".") as site:
        trial = settings.model_copy(update={"site": Path(site)})
        (trial.content / "persona").mkdir(parents=True)
        (trial.content / "persona" / file_name).write_text(text, encoding="utf-8")
        return read_profile(trial, scan_profile(trial), today())


def read_profile(settings: Settings, stamps: Mapping[str, Stamp], day: datetime.date) -> Profile:
    """Read the files in `stamps`. One that cannot be used becomes a problem, and never stops the others."""
    reader = _Reader(settings, day)
    for code in (*built_in(), settings.default_locale):
        reader.locales[code] = read_locale(code)
    for name in sorted(stamps):
        path = GOALS_FILE if name == "todos.json" else f"content/{name}"
        try:
            reader.read(path)
        except (Unreadable, SetupError) as error:
            message = str(error).removeprefix(f"{settings.site / path}: ")
            reader.problems.append(Problem(path, message, getattr(error, "line", 1), fatal=True))
        except Exception as error:
            message = f"The file cannot be read ({type(error).__name__}). Check its name and its permissions."
            reader.problems.append(Problem(path.encode(errors="replace").decode(), message, fatal=True))
    personas = _file_by_language(reader.personas)
    written = {*personas, *(note.locale for note in (*reader.notes, *reader.unlisted))}
    for code in sorted(written - set(reader.locales)):
        reader.locales[code] = read_locale(code)
    if not personas:
        reader.explain_missing_persona()
    return Profile(
        locales=reader.locales,
        personas=personas,
        notes=tuple(reader.notes),
        unlisted=tuple(reader.unlisted),
        answers=reader.answers,
        decisions=reader.decisions,
        style=reader.style,
        goals=tuple(reader.goals),
        problems=tuple(reader.problems),
        left_out=reader.left_out,
        stamps=stamps,
        day=day,
    )


@dataclass
class _Reader:
    """Gathers a profile, one file at a time."""

    settings: Settings
    day: datetime.date
    locales: dict[str, Locale] = field(default_factory=dict)
    personas: dict[str, Persona] = field(default_factory=dict)
    notes: list[Document] = field(default_factory=list)
    unlisted: list[Document] = field(default_factory=list)
    answers: dict[Passage, Answer] = field(default_factory=dict)
    decisions: dict[str, Decisions] = field(default_factory=dict)
    style: str = ""
    goals: list[Goal] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def read(self, path: str) -> None:
        """Add one file to the profile. Raises Unreadable or SetupError."""
        path.encode()  # a name that is not text could go on no page
        file = self.settings.site / path
        if path == GOALS_FILE:
            goals = read_goals(file, self.locales)
            _check_size("\n".join(goal.text for goal in goals))
            self.goals = goals
        elif path == STYLE_FILE:
            style = prose.clean(headers.read_text(file))
            _check_size(style)
            self.style = style
        elif path.startswith("content/locales/"):
            self._read_locale(path)
        elif path.startswith("content/rehearsal/"):
            if path != name_decisions_file(locale := _read_locale_code(path, self.settings)):
                raise Unreadable(f"Only {name_decisions_file(locale)} is read. Move its lines there, or remove it.")
            self.decisions[locale] = read_decisions(file)
        elif reason := publication.explain_draft_path(Path(path)):
            self.left_out[path] = reason
        else:
            self._read_document(path)

    def explain_missing_persona(self) -> None:
        """Add the problem that no persona is in use, unless the error in one already says why."""
        folder = "content/persona/"
        if any(problem.fatal and problem.path.startswith(folder) for problem in self.problems):
            return
        path, message = f"{folder}{self.settings.default_locale}.md", "Write this file, or run cloneapp init."
        if draft := next((path for path in self.left_out if path.startswith(folder)), None):
            path, message = draft, f"This one is a draft. {self.left_out[draft]}"
        self.problems.append(Problem(path, f"There is no persona. {message}", fatal=True))

    def _read_locale(self, path: str) -> None:
        code = _read_locale_code(path, self.settings)
        locales = {**self.locales, code: read_locale(code, self.settings.site / path)}
        try:
            Phrases(locales.values()).compile_all()
        except re.error as error:
            raise Unreadable(f"A pattern clashes with another locale's ({error}). Fix or remove it.") from None
        self.locales = locales

    def _read_document(self, path: str) -> None:
        kind, locale = _KINDS[path.split("/")[1]], _read_locale_code(path, self.settings)
        # In a persona, bare `Status: freelance` lines are facts, not Pelican's header.
        header, body = headers.parse(headers.read_text(self.settings.site / path), bare=kind == "opinion")
        dates, bad_date = fields.read_dates(header, ("date",), path)
        reviews, bad_review = fields.read_dates(header, ("reviewby",), path)
        self.problems += filter(None, (bad_date, bad_review))
        reason = explain_left_out(kind, header, body, self.settings)
        if not reason and any(start.date() > self.day for start in dates):
            reason = "Its date is still to come. It appears then."
        if reason:
            self.left_out[path] = reason
            return
        file = read_answers(body, header.text("title")) if kind == "answer" else None
        title, body = (file.title, _write_page(file)) if file else take_title(prose.clean(body), header.text("title"))
        document = replace(
            _document(path, kind, locale, title, body, self.settings),
            date=dates[0].date() if dates else None,
            review_by=reviews[0].date() if reviews else None,
        )
        if file:
            self._add_answers(file, document)
        elif kind == "persona":
            _check_size(document.body)
            self._add_persona(read_persona(header, document))
        elif kind == "opinion" and (reason := publication.explain_draft_text(document.title, document.body)):
            self.left_out[path] = reason
        else:
            self.notes.append(document)

    def _add_answers(self, file: AnswerFile, page: Document) -> None:
        """Add the page of a file's listed answers, and a document by itself for each of the others."""
        if page.body:
            self.notes.append(page)
        openings = {section.heading: section for section in reversed(page.sections)}
        for answer in (answer for answer in file.answers if answer.text):
            if answer.is_unlisted:
                self.unlisted.append(own := _make_unlisted(answer, page, self.settings))
                self.answers |= {Passage(own, section): answer for section in own.sections[:1]}
            elif answer.question in openings:
                self.answers[Passage(page, openings[answer.question])] = answer
        for question in file.orphans:
            message = f"“{question}” has no answer, so its `also asked` lines are not used. Remove or correct them."
            self.problems.append(Problem(page.path, message))

    def _add_persona(self, persona: Persona) -> None:
        """Of two personas in one language, such as `en.md` and `en.old.md`, the one with the shorter name is used."""
        locale = persona.document.locale
        rivals = [self.personas[locale], persona] if locale in self.personas else [persona]
        self.personas[locale], *unused = sorted(rivals, key=lambda rival: len(rival.document.path))
        for other in unused:
            self.left_out[other.document.path] = f"{self.personas[locale].document.path} is used for its language."


def _read_locale_code(path: str, settings: Settings) -> str:
    """Return the language that the file's name or folder gives. Raise Unreadable."""
    _, folder, first, *rest = path.split("/")
    if folder == "opinions" and not rest:
        return settings.default_locale
    written = first.partition(".")[0]
    if code := parse_language_code(written, {written.lower()[:2], written.lower()[:3]}):
        return code
    raise Unreadable(f"{written!r} is not a language. Name it after one, like en or fr.")


def _check_size(text: str) -> None:
    if prose.estimate_tokens(text) > _MOST_TOKENS:
        raise Unreadable(f"It is over {_MOST_TOKENS:,} tokens, and would go with every question. Shorten it.")


def explain_left_out(kind: Kind, header: Header, body: str, settings: Settings) -> str:
    """Return why a persona, an opinion or a file of answers is a draft, or an empty string if it is not."""
    if kind == "opinion":
        return publication.explain_draft_flag(header, body, settings) or publication.explain_non_post_header(header)
    # A persona's keys may be facts, such as `status: freelance`. Below the first question are visitors' words.
    flag = flags.find_hiding_flag(header, ("draft",)) if kind == "persona" else flags.find_draft_flag(header)
    if flag:
        return f"Its header has {flag}."
    if flags.has_stray_draft_line(header.source + re.split(r"^## ", body, maxsplit=1, flags=re.M)[0]):
        return "It has draft: true near its top."
    return publication.explain_non_post_header(header)


def _write_page(file: AnswerFile) -> str:
    listed = (answer.markdown for answer in file.answers if not answer.is_unlisted)
    return "\n\n".join(filter(None, (file.introduction, *listed)))


def _make_unlisted(answer: Answer, page: Document, settings: Settings) -> Document:
    """Return one answer as a document. Only someone who knows its question can work out its address."""
    return replace(
        page,
        kind="unlisted",
        body=answer.markdown,
        sections=split_sections(answer.markdown, settings.section_chars, settings.overlap_chars),
        translation_key=f"{page.path}#{answer.id}",
        url=f"{page.url}/{answer.id}",
    )


def _document(path: str, kind: Kind, locale: str, title: str, body: str, settings: Settings) -> Document:
    stem = Path(path).stem
    if kind == "persona":
        body = remove_unfilled(body)
    if kind == "opinion":
        title = title or stem.replace("-", " ").capitalize()
    slug = (slugify(stem) or kind) if kind == "opinion" else kind
    pages = {"persona": "about", "answer": "answers", "opinion": f"opinions/{slug}"}
    return Document(
        kind=kind,
        path=path,
        locale=locale,
        slug=slug,
        title=prose.shorten(title, fields.TITLE_CHARS),
        body=body,
        sections=split_sections(body, settings.section_chars, settings.overlap_chars),
        translation_key=path if kind == "answer" else f"{kind}:{slug}",
        url=f"/{locale}/{pages[kind]}",
    )


def _file_by_language(personas: Mapping[str, Persona]) -> dict[str, Persona]:
    """File each persona under the language that it is written in, unless that language has one already."""
    placed: dict[str, Persona] = {}
    for named, persona in personas.items():
        text = " ".join(prose.list_own_sentences(persona.document.body[:_SAMPLE_CHARS]))
        language = fields.detect_prose_language(text) if len(text) > _TELLING_CHARS else ""
        if language and language not in personas and language not in placed:
            document = replace(persona.document, locale=language, url=f"/{language}/about")
            placed[language] = replace(persona, document=document)
        else:
            placed[named] = persona
    return placed
