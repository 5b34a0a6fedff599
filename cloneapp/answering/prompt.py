"""Builds what Claude is sent: a stable first block, and a second one for this question.

The same writing goes to the checker, as lines. Each part of the prompt is built in both forms at once, so that the
checker holds all that the writer was given.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from weakref import WeakKeyDictionary

from cloneapp.answering import written
from cloneapp.answering.actions import (
    Links,
    describe_action,
    find_markdown_links,
    find_passage_links,
    list_site_actions,
)
from cloneapp.answering.checker import Line, Writing, split_lines
from cloneapp.answering.events import Action, Question
from cloneapp.answering.history import find_last_passages
from cloneapp.answering.passages import Excerpt, choose_excerpts, whole_section, whole_sections
from cloneapp.answering.reading import Reading
from cloneapp.corpus.dates import today
from cloneapp.corpus.documents import Document, Passage, Section, make_whole_passage
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.sections import find_headings
from cloneapp.corpus.snapshot import Corpus, format_title_line, take_within_budget
from cloneapp.languages.folding import fold
from cloneapp.llm.requests import Message, Request, cached_block
from cloneapp.resources import read_prompt
from cloneapp.retrieval.search import Hit, Index
from cloneapp.settings import Settings

# The persona is 0 and a question's passages count from 1. Answers, other personas, posts and the site's links keep one
# id in every question, so that the first block can name them and still be cached.
_FIRST_STABLE_ID = 101
_ANSWERS_TOKENS = 2000
_ANSWER_TAG_TOKENS = 10
_PROJECTS_TOKENS = 1000
_MATCHES_TOKENS, _MATCHES_TOKENS_WHEN_LISTING = 250, 6000
_MOST_PERSONA_LINKS, _MOST_PASSAGE_LINKS = 30, 8
_MOST_TITLES = 3
_LINES_WITHOUT_CHECK = 8
_OUR_TAGS = re.compile(r"<(?=/?\s*(?:passage|persona|answer|goals|digest|projects|style|matching_posts|links)\b)", re.I)


@dataclass
class _Block:
    """One system block: its parts for the writer, the same as lines for the checker, and the ids that it gives out."""

    parts: list[str] = field(default_factory=list)
    writing: list[Writing] = field(default_factory=list)
    offered: dict[int, Passage | Action] = field(default_factory=dict)
    actions: dict[Line, Action] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return _join(self.parts)

    def add_persona(self, persona: Document, number: int, introduction: str = "", attributes: str = "") -> None:
        self.parts.append(_tag("persona", _join([introduction, persona.body]), f' id="{number}"{attributes}'))
        self.offered[number] = make_whole_passage(persona)
        lines = [*split_lines(introduction, make_whole_passage(persona)), *_split_persona(persona)]
        self.writing.append(Writing("profile", "The author's profile", lines, date="current"))

    def add_passage(self, tag: str, passage: Passage, text: str, number: int) -> None:
        document = passage.document
        kind = {"post": document.genre, "unlisted": "answer"}.get(document.kind, document.kind)
        if tag == "answer":
            self.parts.append(_tag(tag, f"{passage.section.heading}\n{text}", f' id="{number}"'))
        else:
            attributes = f' id="{number}" kind="{kind}" date="{document.date or "undated"}"'
            self.parts.append(_tag(tag, f"{passage.label}\n\n{text}", attributes))
        self.offered[number] = passage
        lines = split_lines(text, passage) or [Line(passage.label, passage)]
        self.writing.append(Writing(kind, passage.label, lines, str(document.date or "")))

    def add_list(
        self, tag: str, lines: Mapping[Document, str], ids: Mapping[Document, int], total: int, footer: str = ""
    ) -> None:
        """Add a line for each of some posts, out of `total`."""
        if not lines:
            return
        text = "\n".join([*(f"[{ids[post]}] {line}" for post, line in lines.items()), footer])
        self.parts.append(_tag(tag, text, f' posts="{total}" shown="{len(lines)}"'))
        self.offered |= {ids[post]: make_whole_passage(post) for post in lines}
        numbered = [
            *(Line(line, make_whole_passage(post)) for post, line in lines.items()),
            Line(f"{total} in all. {footer}".strip()),
        ]
        self.writing.append(Writing("list of posts", tag, numbered))

    def add_links(self, links: Links, ids: Iterator[int]) -> None:
        numbered = {next(ids): action for action in links}
        lines = {Line(describe_action(action, context)): action for action, context in links.items()}
        listed = (f"[{number}] {describe_action(action, links[action])}" for number, action in numbered.items())
        self.parts.append(_tag("links", "\n".join(listed)))
        self.offered |= numbered
        self.actions |= lines
        self.writing.append(Writing("list of links", "What can be handed over", list(lines)))


@dataclass(frozen=True)
class _Stable:
    """The first block, which is the same for every question in one language."""

    instructions: str
    block: _Block
    post_ids: Mapping[Document, int]
    sent: frozenset[Passage]  # the sections that it holds whole
    next_id: int
    spare_links: Links  # the persona's, for which the block had no room


@dataclass(frozen=True)
class Prompt:
    """A request to Claude, and what is needed to check and cite its reply."""

    request: Request
    offered: Mapping[int, Passage | Action]  # all that may be cited, by id, with the posts that are only named
    writing: tuple[Sequence[Writing], Sequence[Writing]]  # each block's, for the checker
    actions: Mapping[Line, Action]
    excerpts: Sequence[Excerpt]
    context: str  # the owner's writing that was supplied, and today's date
    titles: tuple[str, ...]  # of what is read first, for the visitor who waits

    def list_excerpts(self, document: Document) -> set[Excerpt]:
        return {excerpt for excerpt in self.excerpts if excerpt.passage.document is document}

    def holds_whole(self, document: Document) -> bool:
        """Tell whether every section of a post is among the passages, uncut."""
        return {Excerpt(section, section.text) for section in whole_sections(document)} <= self.list_excerpts(document)

    def position(self, line: Line) -> int:
        """Return where a line stands in the writing."""
        return self._positions[line]

    def first_lines(self, passage: Passage) -> list[Line]:
        """Return a cited passage's first lines, to show when no checker has named any. The persona has too many."""
        if passage.document.kind == "persona":
            return []
        return [line for line in self._positions if line.passage == passage][:_LINES_WITHOUT_CHECK]

    @cached_property
    def _positions(self) -> dict[Line, int]:
        lines = (line for block in self.writing for source in block for line in source.lines)
        return {line: at for at, line in enumerate(dict.fromkeys(lines))}


_stable_blocks: WeakKeyDictionary[Corpus, dict[str, _Stable]] = WeakKeyDictionary()


def canary(settings: Settings) -> str:
    """Return a marker that betrays a reply which repeats the instructions. It is stable, and so can be cached."""
    return "zq" + settings.keyed("canary").hex()[:14]


def build_prompt(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Prompt:
    """Return the request that has Claude answer `question` from the owner's writing."""
    corpus, settings = index.corpus, index.corpus.settings
    by_locale = _stable_blocks.setdefault(corpus, {})
    if reading.locale not in by_locale:
        by_locale[reading.locale] = _build_stable(reading.locale, index)
    stable = by_locale[reading.locale]

    in_view = find_last_passages(question, index)
    if question.post and not reading.is_routed:  # no model has checked whether the open post is meant
        in_view += whole_sections(question.post)[:1]
    in_view += filter(None, [written.find_answer(question, reading, index)])
    excerpts = choose_excerpts(reading, hits, in_view, index, already_sent=stable.sent)[: _FIRST_STABLE_ID - 1]
    block = _Block(parts=[f"Today is {today()}."])
    for number, excerpt in _in_reading_order(excerpts):
        tag = "answer" if excerpt.passage.document.kind == "unlisted" else "passage"
        block.add_passage(tag, excerpt.passage, excerpt.text, number)
    _add_matching_posts(block, question, reading, stable.post_ids, index)
    block.add_links(_choose_links(excerpts, stable.spare_links, reading), count(stable.next_id))

    request = Request(
        purpose="answer",
        model=settings.model,
        max_tokens=settings.max_tokens,
        system=[
            cached_block(_join([stable.instructions, stable.block.text])),
            {"type": "text", "text": _join([block.text, *_write_notes(question, reading, corpus)])},
        ],
        messages=_write_messages(question),
        effort=settings.effort,
    )
    titles = [excerpt.passage.document.title for excerpt in excerpts if excerpt.passage.document.title]
    if not hits or hits[0].passage.document.kind == "persona":
        titles.insert(0, corpus.say(reading.locale, "my_profile"))
    return Prompt(
        request,
        offered=stable.block.offered | block.offered,
        writing=(stable.block.writing, block.writing),
        actions=stable.block.actions | block.actions,
        excerpts=excerpts,
        context=_join([stable.block.text, block.text]),
        titles=tuple(dict.fromkeys(titles))[:_MOST_TITLES],
    )


def _build_stable(locale: str, index: Index) -> _Stable:
    corpus, block, ids = index.corpus, _Block(), count(_FIRST_STABLE_ID)
    persona, others = corpus.persona(locale).document, corpus.untranslated_personas(locale)
    answers = {next(ids): answer for answer in _fit_answers(locale, index)}
    block.add_persona(persona, 0, introduction=corpus.tagline(locale))
    block.writing.append(
        Writing("profile", "The author's name", [Line(corpus.name(locale), make_whole_passage(persona))])
    )
    for other in others:
        block.add_persona(other, next(ids), attributes=f' lang="{other.locale}"')
    for number, answer in answers.items():
        block.add_passage("answer", answer, answer.text, number)

    goals = [f"- {'done' if goal.done else 'open'}: {goal.text}" for goal in corpus.goals(locale)]
    block.parts.append(_tag("goals", "\n".join(goals)))
    block.writing.append(Writing("goals", "The author's to-do list", [Line(goal) for goal in goals], date="current"))

    posts, digest = corpus.posts(locale), corpus.digest(locale)
    works = [one for one in corpus.for_reader(corpus.blog.posts, locale) if one.genre in ("project", "paper")]
    post_ids = {post: next(ids) for post in (*posts, *works)}
    footer = f"Posts per topic: {digest.topics}" if digest.topics else ""
    block.add_list("digest", dict(zip(posts, digest.lines, strict=False)), post_ids, len(posts), footer)
    work_lines = take_within_budget(map(_describe_work, works), _PROJECTS_TOKENS)
    block.add_list("projects", dict(zip(works, work_lines, strict=False)), post_ids, len(works))
    own_links = [
        link for one in (persona, *others) for link in find_markdown_links(one.body, make_whole_passage(one)).items()
    ]
    block.add_links(dict.fromkeys(list_site_actions(corpus, locale), "") | dict(own_links[:_MOST_PERSONA_LINKS]), ids)

    instructions = [
        corpus.locales[locale].role.format(name=corpus.name(locale)),
        corpus.locales[locale].language_rule,
        read_prompt("rules").format(canary=canary(corpus.settings)),
        read_prompt("other_personas") if others else "",
        read_prompt("answers") if corpus.profile.answers or answers else "",
        read_prompt("goals") if goals else "",
        read_prompt("projects") if works else "",
        _tag("style", corpus.profile.style or read_prompt("style")),
    ]
    personas = corpus.profile.personas.values()  # a translation says nothing more than the one that is sent
    sent = {*(section for one in personas for section in whole_sections(one.document)), *answers.values()}
    spare_links = dict(own_links[_MOST_PERSONA_LINKS:])
    return _Stable(_join(instructions), block, post_ids, frozenset(sent), next(ids), spare_links)


def _split_persona(persona: Document) -> list[Line]:
    """Return the persona's lines, each with the section that it can be read in. Every heading starts one."""
    written_lines, found = persona.body.split("\n"), list(find_headings(persona.body))
    lines = split_lines("\n".join(written_lines[: found[0].line if found else None]), make_whole_passage(persona))
    for heading, end in zip(found, [*(one.line for one in found[1:]), None], strict=False):
        passage = Passage(persona, Section(heading.text, heading.anchor, text=""))
        text = "\n".join([f"{'#' * heading.level} {heading.markdown}", *written_lines[heading.line + 1 : end]])
        lines += split_lines(text, passage)
    return lines


def _fit_answers(locale: str, index: Index) -> list[Passage]:
    """Return the listed answers that fit: those in the reader's language first, and the latest first.

    One that is told only when asked goes with the questions that ask for it, so that Claude cannot volunteer it.
    """
    files = [note for note in index.corpus.profile.notes if note.kind == "answer"]
    unheaded = [section for file in files for section in whole_sections(file) if not section.section.heading]
    room, fitted = _ANSWERS_TOKENS, []
    for answer in (*(whole_section(one.passage) for one in written.list_answers(locale, index)), *unheaded):
        size = estimate_tokens(answer.section.heading + answer.text) + _ANSWER_TAG_TOKENS
        if size <= room and answer.document.kind == "answer":
            fitted.append(answer)
            room -= size
    return fitted


def _describe_work(work: Document) -> str:
    return " | ".join(filter(None, (work.genre, format_title_line(work), ", ".join(work.categories), work.excerpt)))


def _in_reading_order(excerpts: Sequence[Excerpt]) -> list[tuple[int, Excerpt]]:
    """Number the excerpts by rank, and put the sections of one post together, in the order that they were written."""
    documents = [excerpt.passage.document for excerpt in excerpts]

    def place(numbered: tuple[int, Excerpt]) -> tuple[int, int]:
        passage = numbered[1].passage
        sections = whole_sections(passage.document)
        return documents.index(passage.document), sections.index(passage) if passage in sections else 0

    return sorted(enumerate(excerpts, 1), key=place)


def _add_matching_posts(
    block: _Block, question: Question, reading: Reading, post_ids: Mapping[Document, int], index: Index
) -> None:
    posts = index.find_matching_posts(reading.locale, reading.terms)
    is_listing = index.corpus.profile.phrases.found("listing", question.text)
    lines = take_within_budget(
        map(format_title_line, posts), _MATCHES_TOKENS_WHEN_LISTING if is_listing else _MATCHES_TOKENS
    )
    block.add_list("matching_posts", dict(zip(posts, lines, strict=False)), post_ids, len(posts))


def _choose_links(excerpts: Sequence[Excerpt], spare: Links, reading: Reading) -> Links:
    """Return a few links from the passages and the persona: first those that hold most of the question's words."""
    words = {term.word for term in reading.terms if term.subject}

    def count_matches(link: tuple[Action, str]) -> int:
        action, context = link
        return sum(word in fold(f"{action.label} {action.url} {context}") for word in words)

    links = [link for excerpt in excerpts for link in find_passage_links(excerpt.passage, excerpt.text).items()]
    links += filter(count_matches, spare.items())
    return dict(sorted(links, key=count_matches, reverse=True)[:_MOST_PASSAGE_LINKS])


def _write_notes(question: Question, reading: Reading, corpus: Corpus) -> list[str]:
    """Return the instructions that hold for this question only."""
    notes = []
    if question.post:
        notes.append(read_prompt("open_post").format(title=_escape(question.post.title)))
    if question.history and question.is_first_on_post:
        notes.append(read_prompt("new_post"))
    if "opinion" not in corpus.settings.routes:
        notes.append(read_prompt("no_opinions"))
    elif reading.route == "opinion":
        notes.append(read_prompt("opinion"))
    if reading.language != reading.locale:
        notes.append(corpus.locales[reading.locale].say("reply_in", language=reading.language))
    return notes


def _write_messages(question: Question) -> list[Message]:
    text = _escape(question.text)
    if question.history and not question.history_is_ours:
        turns = [{"visitor": turn.question, "clone": turn.answer} for turn in question.history]
        transcript = _escape(json.dumps(turns, ensure_ascii=False))
        return [{"role": "user", "content": read_prompt("transcript").format(transcript=transcript, question=text)}]
    messages: list[Message] = []
    for turn in question.history:
        messages.append({"role": "user", "content": _escape(turn.question)})
        messages.append({"role": "assistant", "content": turn.answer})
    return [*messages, {"role": "user", "content": text}]


def _tag(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>\n{_escape(text.strip())}\n</{tag}>" if text.strip() else ""


def _escape(text: str) -> str:
    """Return the text with nothing left that could open or close one of the prompt's own tags."""
    return _OUR_TAGS.sub("&lt;", text)


def _join(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, parts))
