"""Builds what Claude is sent: a stable first block, and a second one for this question."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cloneapp.answering.claude.passages import Excerpt, choose, whole_sections
from cloneapp.answering.events import Question
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.dates import today
from cloneapp.corpus.digest import fitting, title_line
from cloneapp.corpus.documents import Document, Passage, whole
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.requests import Message, Request
from cloneapp.resources import prompt_text
from cloneapp.retrieval.search import Hit, Index
from cloneapp.settings import Settings

# The persona is 0 and a question's passages count from 1. Answers, other personas, then posts keep one id in
# every question, so that the first block can name them and still be cached.
_FIRST_STABLE_ID = 101
_ANSWERS_TOKENS = 2000
_ANSWER_TAG_TOKENS = 10
_MATCHES_TOKENS, _MATCHES_TOKENS_WHEN_LISTING = 250, 6000
_OUR_TAGS = re.compile(r"<(?=/?\s*(?:passage|persona|answer|goals|digest|style|matching_posts)\b)", re.I)


@dataclass(frozen=True)
class Prompt:
    """A request to Claude, and what the review needs to check its reply."""

    request: Request
    offered: Mapping[int, Passage]  # all that may be cited, by id, with the posts that are only named
    context: str  # the owner's writing that was supplied, and today's date
    passages: tuple[Passage, ...] = ()  # those whose text is supplied


@dataclass(frozen=True)
class _Part:
    """Some of the prompt's text, and the ids that it gives out."""

    text: str
    offered: Mapping[int, Passage]


def canary(settings: Settings) -> str:
    """A marker that betrays a reply which repeats the instructions. It is stable, so the first block stays cached."""
    return "zq" + settings.keyed("canary").hex()[:14]


def build_prompt(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Prompt:
    """The request that has Claude answer `question` from the owner's writing."""
    corpus, settings, locale = index.corpus, index.corpus.settings, reading.locale
    persona = corpus.persona(locale).document
    answers = _answers(corpus, locale)
    first_other_id = _FIRST_STABLE_ID + len(answers.offered)
    others = _other_personas(corpus, locale, first_other_id)
    post_ids = {post: n for n, post in enumerate(corpus.posts(locale), first_other_id + len(others.offered))}
    goals = "\n".join(f"- {'done' if goal.done else 'open'}: {goal.text}" for goal in corpus.goals(locale))
    digest = _digest(corpus, locale, post_ids)
    knowledge = _joined(
        [_tagged("persona", persona.body, ' id="0"'), others.text, answers.text, _tagged("goals", goals), digest.text]
    )
    stable = [
        corpus.locales[locale].role.format(name=corpus.name(locale)),
        corpus.locales[locale].language_rule,
        prompt_text("rules").format(canary=canary(settings)),
        prompt_text("other_personas") if others.text else "",
        prompt_text("answers") if answers.text else "",
        prompt_text("goals") if goals else "",
        _tagged("style", corpus.profile.style or prompt_text("style")),
        knowledge,
    ]

    personas = (persona, *corpus.untranslated_personas(locale))
    already_sent = {*(section for one in personas for section in whole_sections(one)), *answers.offered.values()}
    hits = _with_open_post(hits, question, reading)
    excerpts = choose(reading, hits, index, already_sent=already_sent)
    passages, matches = _passages(excerpts), _matching_posts(reading, index, post_ids)
    found = _joined([f"Today is {today()}.", passages.text, matches.text])
    request = Request(
        purpose="answer",
        model=settings.model,
        max_tokens=settings.max_tokens,
        # The blank line at the end is for llama-server, which joins blocks with nothing between.
        system=[
            {"type": "text", "text": _joined(stable) + "\n\n", "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": _joined([found, *_notes(question, reading, corpus)])},
        ],
        messages=_messages(question),
        effort=settings.effort,
    )
    parts = (others, passages, answers, digest, matches)
    offered = {0: whole(persona)} | {number: passage for part in parts for number, passage in part.offered.items()}
    supplied = (*passages.offered.values(), *answers.offered.values())
    return Prompt(request, offered, context=_joined([knowledge, found]), passages=supplied)


def _other_personas(corpus: Corpus, locale: str, first_id: int) -> _Part:
    numbered = dict(enumerate(corpus.untranslated_personas(locale), first_id))
    tags = [_tagged("persona", one.body, f' id="{number}" lang="{one.locale}"') for number, one in numbered.items()]
    return _Part(_joined(tags), {number: whole(persona) for number, persona in numbered.items()})


def _answers(corpus: Corpus, locale: str) -> _Part:
    """All of the owner's answers that fit: those in the reader's language first, and the latest first."""
    documents = [note for note in corpus.profile.notes if note.kind == "answer"]
    room = _ANSWERS_TOKENS
    offered: dict[int, Passage] = {}
    for document in sorted(documents, key=lambda document: document.locale != locale):
        for answer in reversed(whole_sections(document)):
            size = estimate_tokens(answer.section.heading + answer.text) + _ANSWER_TAG_TOKENS
            if size <= room:
                offered[_FIRST_STABLE_ID + len(offered)] = answer
                room -= size
    tags = [_tagged("answer", f"{a.section.heading}\n{a.text}", f' id="{number}"') for number, a in offered.items()]
    return _Part("\n".join(tags), offered)


def _digest(corpus: Corpus, locale: str, post_ids: Mapping[Document, int]) -> _Part:
    digest = corpus.digest(locale)
    footer = f"Posts per topic: {digest.topics}" if digest.topics else ""
    return _post_list("digest", corpus.posts(locale), digest.lines, post_ids, footer)


def _matching_posts(reading: Reading, index: Index, post_ids: Mapping[Document, int]) -> _Part:
    posts = index.posts_about(reading.locale, reading.terms)
    if reading.form == "latest":
        posts = sorted(posts, key=post_ids.__getitem__)
    budget = _MATCHES_TOKENS_WHEN_LISTING if reading.form == "listing" else _MATCHES_TOKENS
    return _post_list("matching_posts", posts, fitting(map(title_line, posts), budget), post_ids)


def _post_list(
    tag: str, posts: Sequence[Document], lines: Sequence[str], post_ids: Mapping[Document, int], footer: str = ""
) -> _Part:
    """`lines` name the first of `posts`."""
    offered = {post_ids[post]: whole(post) for post in posts[: len(lines)]}
    text = "\n".join([*(f"[{number}] {line}" for number, line in zip(offered, lines, strict=True)), footer])
    return _Part(_tagged(tag, text, f' posts="{len(posts)}" shown="{len(lines)}"'), offered)


def _passages(excerpts: Sequence[Excerpt]) -> _Part:
    """Ids follow the ranking, but the sections of one post stand together, in the order that they were written."""
    documents = [excerpt.passage.document for excerpt in excerpts]

    def place(numbered: tuple[int, Excerpt]) -> tuple[int, int]:
        passage = numbered[1].passage
        sections = whole_sections(passage.document)
        return documents.index(passage.document), sections.index(passage) if passage in sections else 0

    tags = []
    for number, excerpt in sorted(enumerate(excerpts, 1), key=place):
        document = excerpt.passage.document
        attributes = f' id="{number}" kind="{document.kind}" date="{document.date or "undated"}"'
        tags.append(_tagged("passage", f"{excerpt.passage.label}\n\n{excerpt.text}", attributes))
    return _Part(_joined(tags), {number: excerpt.passage for number, excerpt in enumerate(excerpts, 1)})


def _with_open_post(hits: Sequence[Hit], question: Question, reading: Reading) -> Sequence[Hit]:
    """Adds the opening of the visitor's post, in case a reading that no model has checked missed that it is meant."""
    post = question.post
    if not post or reading.by == "model" or any(hit.passage.document.is_version_of(post) for hit in hits):
        return hits
    return [*hits, *(Hit(passage, score=0.0) for passage in whole_sections(post)[:1])]


def _notes(question: Question, reading: Reading, corpus: Corpus) -> list[str]:
    """Instructions that hold for this question only."""
    notes = []
    if question.post:
        notes.append(prompt_text("open_post").format(title=_defused(question.post.title)))
    if "opinion" not in corpus.settings.routes:
        notes.append(prompt_text("no_opinions"))
    elif reading.route == "opinion":
        notes.append(prompt_text("opinion"))
    if reading.language != reading.locale:
        notes.append(corpus.locales[reading.locale].say("reply_in", language=reading.language))
    return notes


def _tagged(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>\n{_defused(text.strip())}\n</{tag}>" if text.strip() else ""


def _defused(text: str) -> str:
    """The text, with nothing left that could open or close one of the prompt's own tags."""
    return _OUR_TAGS.sub("&lt;", text)


def _joined(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _messages(question: Question) -> list[Message]:
    text = _defused(question.text)
    if question.history and not question.history_is_ours:
        turns = [{"visitor": turn.question, "clone": turn.answer} for turn in question.history]
        transcript = _defused(json.dumps(turns, ensure_ascii=False))
        return [{"role": "user", "content": prompt_text("transcript").format(transcript=transcript, question=text)}]
    messages: list[Message] = []
    for turn in question.history:
        messages.append({"role": "user", "content": _defused(turn.question)})
        messages.append({"role": "assistant", "content": turn.answer})
    return [*messages, {"role": "user", "content": text}]
