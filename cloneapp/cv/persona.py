"""Writes a resume as the lines of a persona's Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from cloneapp.cv.resume import PRESENT, Credit, Education, Job, Project, Resume, Skill, Topic
from cloneapp.cv.text import escape, split_bullet
from cloneapp.languages.locales import built_in, read_locale
from cloneapp.resources import packaged
from cloneapp.settings import read_toml

_WISHES: tuple[Topic, ...] = ("seeking", "availability", "remote", "contract", "pay")


@dataclass(frozen=True)
class Line:
    """A heading, a paragraph or a list item."""

    markdown: str
    claim: str = ""  # what it says of the owner, as plain text that stands alone; empty for our own words


@dataclass(frozen=True)
class _Entry:
    """A job, a degree, a project or the like."""

    title: str
    prose: str = ""
    items: Sequence[str] = ()


def write_resume(resume: Resume, language: str) -> list[Line]:
    """Return the persona's body. A usual topic that the resume skips gets an empty line to fill in."""
    return list(_Writer(language).write(resume))


def write_open_topics(language: str) -> list[Line]:
    """Return a section of empty lines for the topics that recruiters ask about and that CVs seldom cover."""
    writer = _Writer(language)
    return list(writer.section("wishes", (line for topic in ("visa", *_WISHES) for line in writer.fact(topic, []))))


def format_resume(resume: Resume) -> str:
    """Return all that the resume says, as lines of plain text."""
    claims = (line.claim for line in write_resume(resume, "en"))
    return "\n".join(filter(None, (resume.basics.name, *claims)))


def collect_resume_words(resume: Resume) -> str:
    """Return the resume's own words, the longest texts first, to tell its language by."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, str):
            return [value]
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)]

    return ". ".join(sorted(texts(resume.model_dump(exclude_defaults=True)), key=len, reverse=True))


def join_lines(lines: Iterable[str]) -> str:
    """Join Markdown lines, with a blank line between any two but list items."""
    markdown = previous = ""
    for line in filter(None, lines):
        markdown += ("\n" if line.startswith("- ") and previous.startswith("- ") else "\n\n") + line
        previous = line
    return markdown.strip()


@cache
def read_labels(language: str) -> dict[str, str]:
    """Return a persona's headings and labels, in English for a language that has none."""
    labels: dict[str, dict[str, str]] = read_toml(packaged("cv") / "labels.toml")
    return labels.get(language, labels["en"])


def _join_commas(*parts: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _append_note(text: str, note: str) -> str:
    return f"{text} ({note})" if text and note else text or note


class _Writer:
    """Writes with one language's headings and labels."""

    def __init__(self, language: str) -> None:
        self._labels = read_labels(language)
        self._topics = read_locale(language if language in built_in() else "en").topics

    def write(self, resume: Resume) -> Iterator[Line]:
        basics, place = resume.basics, resume.basics.location
        spoken = _join_commas(*(_append_note(spoken.language, spoken.fluency) for spoken in resume.languages))

        def stated(topic: Topic) -> Iterator[Line]:
            return self.fact(topic, [fact.text for fact in resume.facts if fact.topic == topic])

        yield from self._write_prose(basics.summary, context="")
        facts = [
            *self.fact("who", [basics.label]),
            *self.fact("location", [_join_commas(place.city, place.region, place.country_code)]),
            *stated("visa"),
            *self.fact("languages", [spoken]),
        ]
        yield from self.section("facts", facts)
        yield from self._write_entries("work", map(self._describe_job, resume.work))
        yield from self._write_entries("projects", map(self._describe_project, resume.projects))
        yield from self.section("skills", self._write_skills(resume.skills, "skills"))
        yield from self._write_entries("education", map(self._describe_education, resume.education))
        yield from self._write_entries("certificates", map(self._describe_credit, resume.certificates))
        yield from self._write_entries("publications", map(self._describe_credit, resume.publications))
        yield from self._write_entries("awards", map(self._describe_credit, resume.awards))
        yield from self._write_entries("volunteer", map(self._describe_job, resume.volunteer))
        for other in resume.sections:
            heading = other.heading or self._labels["other"]
            if items := list(self._write_items(other.items, context=heading)):
                yield from (Line(f"## {escape(heading)}"), *items)
        yield from self.section("interests", self._write_skills(resume.interests, "interests"))
        yield from self.section("wishes", (line for topic in _WISHES for line in stated(topic)))
        links = [basics.url, *(link.url for link in basics.profiles)]
        links = [f"https://{link}" if re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S*)?", link) else link for link in links]
        yield from self.section("contact", [*self.fact("email", [basics.email]), *self.fact("website", links)])

    def section(self, key: str, lines: Iterable[Line]) -> Iterator[Line]:
        if lines := list(lines):
            yield from (Line(f"## {self._labels[key]}"), *lines)

    def fact(self, key: str, texts: Sequence[str]) -> Iterator[Line]:
        """Yield a labelled line for each text. With none, a usual topic's line holds its question as a comment."""
        label = self._labels[key]
        yield from (self._write_labelled(label, text) for text in dict.fromkeys(texts) if text)
        if not any(texts) and key in (*_WISHES, "visa", "location") and key in self._topics:
            yield Line(f"- **{label}**{self._labels['colon']}<!-- {self._topics[key].question} -->")

    def _write_labelled(self, label: str, text: str) -> Line:
        return Line(f"- **{escape(label)}**{self._labels['colon']}{escape(text)}", f"{label}: {text}")

    def _write_skills(self, skills: Sequence[Skill], key: str) -> Iterator[Line]:
        """Yield a line for each group, and one for all the skills that stand alone."""
        alone = []
        for skill in skills:
            name, keywords = _append_note(skill.name, skill.level), _join_commas(*skill.keywords)
            if name and keywords:
                yield self._write_labelled(name, keywords)
            else:
                alone.append(name or keywords)
        yield from self._write_items([_join_commas(*alone)], context=self._labels[key])

    def _write_entries(self, key: str, entries: Iterable[_Entry]) -> Iterator[Line]:
        """Yield a section with a heading for each entry, or a list if none has details."""
        bodies = [
            (entry.title, [*self._write_prose(entry.prose, entry.title), *self._write_items(entry.items, entry.title)])
            for entry in entries
        ]
        has_headings = key == "work" or any(body for _, body in bodies)
        listed: list[Line] = []
        headed: list[Line] = []
        for title, body in bodies:
            # A persona drops a heading that has neither a year nor anything under it.
            if has_headings and title and (body or re.search(r"\d{4}", title)):
                headed += [Line(f"### {escape(title)}", f"{self._labels[key]}: {title}"), *body]
            else:
                listed += [*self._write_items([title], context=self._labels[key]), *body]
        return self.section(key, [*listed, *headed])

    def _write_prose(self, text: str, context: str) -> Iterator[Line]:
        for is_item, words in map(split_bullet, text.splitlines()):
            if words:
                yield Line(f"- {escape(words)}" if is_item else escape(words), _add_context(words, context))

    def _write_items(self, texts: Iterable[str], context: str) -> Iterator[Line]:
        for _, words in map(split_bullet, texts):
            if words:
                yield Line(f"- {escape(words)}", _add_context(words, context))

    def _format_period(self, dated: Job | Education | Project) -> str:
        end = self._labels["present"] if dated.end_date.lower() == PRESENT else dated.end_date
        return " – ".join(dict.fromkeys(filter(None, (dated.start_date, end))))

    def _describe_job(self, job: Job) -> _Entry:
        title = _append_note(_join_commas(job.position, job.name, job.location), self._format_period(job))
        return _Entry(title, job.summary, job.highlights)

    def _describe_education(self, studies: Education) -> _Entry:
        title = _join_commas(studies.study_type, studies.area, studies.institution, studies.score)
        return _Entry(
            _append_note(title, self._format_period(studies)), studies.summary, [_join_commas(*studies.courses)]
        )

    def _describe_project(self, project: Project) -> _Entry:
        title = _append_note(_join_commas(project.name, project.entity), self._format_period(project))
        return _Entry(title, project.description, [*project.highlights, _join_commas(*project.keywords), project.url])

    def _describe_credit(self, credit: Credit) -> _Entry:
        title = _append_note(_join_commas(credit.name, credit.issuer), credit.date)
        if credit.summary:
            return _Entry(title, credit.summary, [credit.url])
        return _Entry(f"{title} {credit.url}".strip())


def _add_context(text: str, context: str) -> str:
    return f"{context}: {text}" if context else text
