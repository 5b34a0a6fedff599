"""`POST /api/chat`: the same answers for curl, as plain text or one JSON event a line."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain, pairwise
from typing import Any, Literal
from urllib.parse import urljoin

from flask import Blueprint, Response, g, jsonify, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cloneapp.answering import pipeline
from cloneapp.answering.events import MAX_QUESTION_CHARS, Done, Event, Question, Sources, Text, Turn, recent
from cloneapp.monitoring.stages import Stage
from cloneapp.web import streams
from cloneapp.web.botcheck import may_spend
from cloneapp.web.context import clone, corpus, mounted, say, tidy
from cloneapp.web.security import visitor

blueprint = Blueprint("api", __name__, url_prefix="/api")
CUT_SHORT = "[error: the answer was cut short]"
_NDJSON = "application/x-ndjson"
_EXAMPLE = {"locale": "en", "messages": [{"role": "user", "content": "What is your stack?"}]}


class _Message(BaseModel):
    model_config = ConfigDict(strict=True)
    role: Literal["user", "assistant"]
    content: str


class _Body(BaseModel):
    locale: str | None = None
    messages: list[_Message] = Field(min_length=1, max_length=40)


class _BadField(Exception):
    pass


@blueprint.errorhandler(_BadField)
def _explain(error: _BadField) -> tuple[Response, int]:
    field, problem = error.args
    return jsonify(error=f"{field}: {problem}", field=field, example=_EXAMPLE), 400


@blueprint.errorhandler(413)
def _too_large(_: Exception) -> tuple[Response, int]:
    return _explain(_BadField("body", f"must be under {request.max_content_length} bytes"))[0], 413


def _read_question() -> Question:
    try:
        body = _Body.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        raise _BadField(".".join(map(str, first["loc"])) or "body", first["msg"]) from None
    if body.locale is not None and body.locale not in corpus().locales:
        raise _BadField("locale", f"must be one of {', '.join(corpus().locales)}, or left out")
    *before, last = body.messages
    if last.role != "user":
        raise _BadField(f"messages.{len(before)}.role", "the last message must be the user's question")
    for number, message in enumerate(body.messages):
        too_long = message.role == "user" and len(message.content) > MAX_QUESTION_CHARS
        if too_long or not tidy(message.content):
            raise _BadField(f"messages.{number}.content", f"must be 1 to {MAX_QUESTION_CHARS} characters")
    turns = (
        Turn(tidy(message.content), tidy(following.content) if following.role == "assistant" else "")
        for message, following in pairwise(body.messages)
        if message.role == "user"
    )
    g.locale = body.locale or clone().settings.default_locale
    return Question(
        tidy(last.content), g.locale, recent(turns), history_is_ours=False, visitor=visitor(), may_spend=may_spend()
    )


@blueprint.post("/chat")
def chat() -> Response | tuple[Response, int]:
    question = _read_question()
    events = pipeline.answer(clone(), question)
    wants_events = request.accept_mimetypes.best_match(["text/plain", _NDJSON]) == _NDJSON
    held: list[Event] = []  # until the first text, so that an early failure can still be a 5xx
    translated = (_as_json if wants_events else _as_text)(chain(held, events), question)
    response = streams.streamed(translated, _NDJSON if wants_events else "text/plain", events)
    response.headers["X-Question-Id"] = question.id
    try:
        for event in events:
            held.append(event)
            if isinstance(event, Text):
                return response
    except BaseException:
        response.close()
        raise
    response.close()
    return jsonify(error=say("error"), id=question.id), 500


def _as_text(events: Iterable[Event], question: Question) -> Iterator[str]:
    for event in events:
        if isinstance(event, Text):
            yield event.text
        elif isinstance(event, Done):
            sources = [
                f"[{n}] {s.label}: {urljoin(request.host_url, mounted(s.url))}" for n, s in enumerate(event.sources, 1)
            ]
            related = [
                f"- {one.source.label}: {urljoin(request.host_url, mounted(one.source.url))}\n  {one.text}"
                for one in event.related
            ]
            parts = [
                event.text if event.retracted else "",
                _listed(say("related", event.locale), related),
                _listed(say("try_asking", event.locale), [f"- {text}" for text in event.suggestions]),
                say("unverified", event.locale) if event.unverified else "",
                _listed(say("sources_follow", event.locale), sources),
                CUT_SHORT if event.cut_short or event.outcome == "error" else "",
            ]
            yield "".join(f"\n\n{part}" for part in parts if part) + "\n"


def _listed(title: str, lines: list[str]) -> str:
    return "\n".join([title, *lines]) if lines else ""


def _as_json(events: Iterable[Event], question: Question) -> Iterator[str]:
    for event in events:
        line: dict[str, Any]
        if isinstance(event, Stage):
            line = {"type": "stage", "name": event.name, "ms": event.ms}
        elif isinstance(event, Text):
            line = {"type": "text", "text": event.text}
        elif isinstance(event, Sources):
            line = {"type": "sources", "sources": [asdict(s) | {"url": mounted(s.url)} for s in event.sources]}
        elif isinstance(event, Done):
            shown = ("outcome", "language", "writer", "cut_short", "retracted", "suggestions")
            line = {"type": "done", "id": question.id, "unverified": bool(event.unverified)}
            line |= {key: getattr(event, key) for key in shown} | ({"text": event.text} if event.retracted else {})
            line["related"] = [one.as_dict() | {"url": mounted(one.source.url)} for one in event.related]
        else:
            continue
        yield json.dumps(line, ensure_ascii=False) + "\n"
