"""Builds what Claude is sent: a stable first block, and a second one for this question."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cloneapp.answering.events import Question
from cloneapp.answering.triage.reading import Reading
from cloneapp.corpus.dates import today
from cloneapp.corpus.digest import full_line, title_line
from cloneapp.corpus.documents import Passage, whole
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.corpus.sections import windows
from cloneapp.corpus.snapshot import Corpus
from cloneapp.llm.requests import Message, Request
from cloneapp.resources import prompt_text
from cloneapp.retrieval.query import Term
from cloneapp.retrieval.search import Hit, Index
from cloneapp.retrieval.terms import tokenize
from cloneapp.settings import Settings

_KEPT_SHARE = 0.5  # of the best score
_MATCHES_WITH_EXCERPTS, _MATCHES, _MATCHES_WHEN_LISTING = 2, 10, 300
_OUR_TAGS = re.compile(r"<(?=/?\s*(?:passage|persona|goals|digest|style|matching_posts)\b)", re.I)


@dataclass(frozen=True)
class Prompt:
    request: Request
    offered: Mapping[int, Passage]
    context: str  # the owner's writing that was supplied, and today's date


def canary(settings: Settings) -> str:
    """The same for the life of the secret, so that the cached block never changes because of it."""
    return "zq" + settings.keyed("canary").hex()[:14]


def keep(hits: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.score >= hits[0].score * _KEPT_SHARE]


def build_prompt(question: Question, reading: Reading, hits: Sequence[Hit], index: Index) -> Prompt:
    corpus, settings, locale = index.corpus, index.corpus.settings, reading.locale
    strings, knowledge = corpus.locales[locale], _knowledge(corpus, locale)
    first = [
        strings.role.format(name=corpus.name(locale)),
        strings.language_rule,
        prompt_text("rules").format(canary=canary(settings)),
        _tagged("style", corpus.profile.style or prompt_text("style")),
        knowledge,
    ]
    passages = [hit.passage for hit in hits]
    texts = _within_budget(passages, reading.terms, settings.passage_tokens)
    offered = dict(enumerate([whole(corpus.persona(locale).document), *passages]))
    found = [f"Today is {today()}.", *map(_passage, range(1, len(offered)), passages, texts)]
    lines, sampled = [], {passage.document for passage in passages}
    for rank, post in enumerate(_matching_posts(question, reading, index)):
        needs_excerpt = rank < _MATCHES_WITH_EXCERPTS and post.document not in sampled
        lines.append(f"[{len(offered)}] {(full_line if needs_excerpt else title_line)(post.document)}")
        offered[len(offered)] = post
    found.append(_tagged("matching_posts", "\n".join(lines)))
    notes = [
        prompt_text("opinion") if reading.route == "opinion" else "",
        "" if "opinion" in settings.routes else prompt_text("no_opinions"),
        "" if reading.language == locale else strings.say("reply_in", language=reading.language),
    ]
    request = Request(
        "answer",
        settings.model,
        settings.max_tokens,
        # The blank line at the end is for llama-server, which joins blocks with nothing between.
        [
            {"type": "text", "text": _joined(first) + "\n\n", "cache_control": {"type": "ephemeral"}},
            {"type": "text", "text": _joined(found + notes)},
        ],
        _messages(question),
        settings.effort,
    )
    return Prompt(request, offered, _joined([knowledge, *found]))


def _knowledge(corpus: Corpus, locale: str) -> str:
    goals = (f"- {'done' if goal.done else 'open'}: {goal.text}" for goal in corpus.goals(locale))
    return _joined(
        [
            _tagged("persona", corpus.persona(locale).document.body, ' id="0"'),
            _tagged("goals", "\n".join(goals)),
            _tagged("digest", corpus.digest(locale), f' posts="{len(corpus.posts(locale))}"'),
        ]
    )


def _matching_posts(question: Question, reading: Reading, index: Index) -> list[Passage]:
    phrases = index.corpus.profile.phrases
    if phrases.found("latest", question.text) or phrases.found("digest", question.text):
        return [whole(post) for post in index.corpus.posts(reading.locale)[:_MATCHES]]
    most = _MATCHES_WHEN_LISTING if phrases.found("listing", question.text) else _MATCHES
    return [whole(post) for post in index.posts_about(reading.locale, reading.terms)[:most]]


def _within_budget(passages: Sequence[Passage], terms: Sequence[Term], budget: int) -> list[str]:
    """Every passage gets in. Short ones stay whole, and long ones are cut to their best part."""
    texts = [passage.text for passage in passages]
    shares = {at: max(4 - 2 * at, 1) for at in range(len(texts))}
    for at in sorted(shares, key=lambda at: estimate_tokens(texts[at]) / shares[at]):
        allowed = max(budget * shares[at] // sum(shares.values()), 50)
        if (size := estimate_tokens(texts[at])) > allowed:
            chars = len(texts[at]) * allowed // size
            parts = list(windows(texts[at], chars, chars // 4))
            best = max(parts, key=lambda part: _weight(part, passages[at].document.locale, terms))
            texts[at] = "\n".join(["[…]"] * (best != parts[0]) + [best] + ["[…]"] * (best != parts[-1]))
        budget -= min(size, allowed)
        del shares[at]
    return texts


def _weight(text: str, language: str, terms: Sequence[Term]) -> float:
    words = set(tokenize(text, language))
    return sum(term.weight for term in terms if not term.spellings.isdisjoint(words))


def _passage(number: int, passage: Passage, text: str) -> str:
    document = passage.document
    attributes = f' id="{number}" kind="{document.kind}" date="{document.date or "undated"}"'
    return _tagged("passage", f"{passage.label}\n\n{text}", attributes)


def _tagged(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>\n{_OUR_TAGS.sub('&lt;', text.strip())}\n</{tag}>" if text.strip() else ""


def _joined(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _messages(question: Question) -> list[Message]:
    text = _OUR_TAGS.sub("&lt;", question.text)
    if question.history and not question.history_is_ours:
        turns = [{"visitor": turn.question, "clone": turn.answer} for turn in question.history]
        transcript = _OUR_TAGS.sub("&lt;", json.dumps(turns, ensure_ascii=False))
        return [{"role": "user", "content": prompt_text("transcript").format(transcript=transcript, question=text)}]
    messages: list[Message] = []
    for turn in question.history:
        messages.append({"role": "user", "content": _OUR_TAGS.sub("&lt;", turn.question)})
        messages.append({"role": "assistant", "content": turn.answer})
    return [*messages, {"role": "user", "content": text}]
