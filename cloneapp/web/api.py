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
from cloneapp.answering.events import MAX_QUESTION_CHARS, Done, Event, Question, Source, Sources, Text, Turn
from cloneapp.answering.history import recent
from cloneapp.answering.plain_text import closing_paragraphs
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


class BadField(Exception):
    """A request that is refused, with the field at fault and what is wrong with it."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


@blueprint.errorhandler(BadField)
def _explain_bad_field(error: BadField, status: int = 400) -> tuple[Response, int]:
    return jsonify(error=str(error), field=error.field, example=_EXAMPLE), status


@blueprint.errorhandler(413)
def _refuse_large_body(_: Exception) -> tuple[Response, int]:
    return _explain_bad_field(BadField("body", f"must be under {request.max_content_length} bytes"), status=413)


def read_question() -> Question:
    """Return the question and history in the request's body. Raises `BadField`."""
    try:
        body = _Body.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        raise BadField(".".join(map(str, first["loc"])) or "body", first["msg"]) from None
    if body.locale is not None and body.locale not in corpus().locales:
        raise BadField("locale", f"must be one of {', '.join(corpus().locales)}, or left out")
    *before, last = body.messages
    if last.role != "user":
        raise BadField(f"messages.{len(before)}.role", "the last message must be the user's question")
    for number, message in enumerate(body.messages):
        too_long = message.role == "user" and len(message.content) > MAX_QUESTION_CHARS
        if too_long or not tidy(message.content):
            raise BadField(f"messages.{number}.content", f"must be 1 to {MAX_QUESTION_CHARS} characters")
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
    """Stream the answer, or return a 500 if it fails before its first text."""
    question = read_question()
    events = pipeline.answer(clone(), question)
    wants_events = request.accept_mimetypes.best_match(["text/plain", _NDJSON]) == _NDJSON
    held: list[Event] = []  # until the first text, so that an early failure can still be a 5xx
    if wants_events:
        response = streams.streamed(_stream_json(chain(held, events), question), _NDJSON, events)
    else:
        response = streams.streamed(_stream_text(chain(held, events)), "text/plain", events)
    response.headers["X-Question-Id"] = question.id
    try:
        for event in events:
            held.append(event)
            if isinstance(event, Text) and event.outcome != "error":
                return response
    except BaseException:
        response.close()
        raise
    response.close()
    return jsonify(error=say("error"), id=question.id), 500


def _stream_text(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        if isinstance(event, Text):
            yield event.text
        elif isinstance(event, Done):
            paragraphs = closing_paragraphs(event, corpus(), _make_absolute)
            if event.cut_short or event.outcome == "error":
                paragraphs.append(CUT_SHORT)
            yield "".join(f"\n\n{paragraph}" for paragraph in paragraphs) + "\n"


def _make_absolute(url: str) -> str:
    return urljoin(request.host_url, mounted(url))


def _describe_source(source: Source) -> dict[str, str]:
    return source.link() | {"url": mounted(source.url), "text": source.text}


def _stream_json(events: Iterable[Event], question: Question) -> Iterator[str]:
    for event in events:
        line: dict[str, Any]
        if isinstance(event, Stage):
            line = {"type": "stage", "name": event.name, "ms": event.ms}
        elif isinstance(event, Text):
            line = {"type": "text", "text": event.text}
        elif isinstance(event, Sources):
            line = {"type": "sources", "sources": [_describe_source(source) for source in event.sources]}
        elif isinstance(event, Done):
            line = _describe_done(event, question)
        else:
            continue
        yield json.dumps(line, ensure_ascii=False) + "\n"


def _describe_done(done: Done, question: Question) -> dict[str, Any]:
    line = {
        "type": "done",
        "id": question.id,
        "unverified": bool(done.unverified),
        "outcome": done.outcome,
        "language": done.language,
        "writer": done.writer,
        "cut_short": done.cut_short,
        "retracted": done.retracted,
        "suggestions": done.suggestions,
        "related": [_describe_source(source) for source in done.related],
        "actions": [asdict(action) | {"url": mounted(action.url)} for action in done.actions],
        "withheld": done.withheld,
    }
    if done.retracted:
        line["text"] = done.text
    return line
