"""The tools that assistants call: the chat, the fit report and the profile, each as text and as data."""

import tomllib
from contextlib import closing
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from flask import g

from cloneapp.answering import pipeline
from cloneapp.answering.events import MAX_OFFER_CHARS, MAX_QUESTION_CHARS, Done, Question, Source
from cloneapp.answering.plain_text import closing_paragraphs
from cloneapp.fit.analysis import analyse
from cloneapp.fit.printing import as_text
from cloneapp.fit.report import Report, Row
from cloneapp.resources import packaged
from cloneapp.web.agents import list_tools, profile_text, public_address
from cloneapp.web.botcheck import may_spend
from cloneapp.web.context import clone, corpus, locale, say, tidy
from cloneapp.web.security import visitor

Json = dict[str, Any]
_INPUTS = {"ask": ("question", MAX_QUESTION_CHARS), "fit": ("offer", MAX_OFFER_CHARS)}


class BadArgument(Exception):
    """An argument that the assistant can correct."""


@cache
def _read_wording() -> Json:
    return tomllib.loads((packaged("prompts") / "agents.toml").read_text(encoding="utf-8"))


def describe_server() -> str:
    """Return the instructions for an assistant."""
    return str(_read_wording()["instructions"]).format(name=corpus().name(locale()))


def describe_tools() -> list[Json]:
    """Return the tools, as `tools/list` gives them."""
    tools = []
    for name in list_tools():
        properties: Json = {}
        if name in _INPUTS:
            argument, limit = _INPUTS[name]
            properties[argument] = {"type": "string", "minLength": 1, "maxLength": limit}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        properties["locale"] = {"type": "string", "enum": list(corpus().locales), "description": "Your language."}
        wording = _read_wording()[name]
        tools.append(
            {
                "name": name,
                "title": wording["title"],
                "description": wording["description"].format(name=corpus().name(locale())),
                "inputSchema": schema,
                "annotations": {"readOnlyHint": True, "openWorldHint": False},
            }
        )
    return tools


def call_tool(name: str, arguments: Json) -> Json:
    """Return the result of one of `list_tools`. A bad argument gives an error that the assistant can read."""
    try:
        if name == "profile":
            _take_locale(arguments)
            return _result(profile_text())
        question = read_question(name, arguments)
    except BadArgument as error:
        return _result(str(error), is_error=True)
    return _ask(question) if name == "ask" else _fit(question)


def read_question(tool: str, arguments: Json) -> Question:
    """Return the question or the offer in a call's arguments. Raises BadArgument."""
    _take_locale(arguments)
    name, limit = _INPUTS[tool]
    text = arguments.get(name)
    if not isinstance(text, str) or len(text) > limit or not tidy(text):
        raise BadArgument(f"{name} must be a text of 1 to {limit} characters.")
    return Question(tidy(text), locale(), visitor=visitor(), may_spend=may_spend())


def _take_locale(arguments: Json) -> None:
    code = arguments.get("locale") or corpus().settings.default_locale
    if not isinstance(code, str) or code not in corpus().locales:
        raise BadArgument(f"locale must be one of {', '.join(corpus().locales)}, or left out.")
    g.locale = code


def _ask(question: Question) -> Json:
    with closing(pipeline.answer(clone(), question)) as events:
        *_, done = events
    assert isinstance(done, Done)
    paragraphs = [done.text, *closing_paragraphs(replace(done, retracted=False), corpus(), public_address)]
    if done.cut_short:
        paragraphs.append(say("cut_short", done.locale))
    data = {
        "outcome": done.outcome,
        "text": done.text,
        "language": done.language,
        "writer": done.writer,
        "sources": [_describe_source(source) for source in done.sources],
        "related": [_describe_source(source) for source in done.related],
        "actions": [asdict(action) | {"url": public_address(action.url)} for action in done.actions],
        "withheld": done.withheld,
        "unverified": bool(done.unverified),
        "cut_short": done.cut_short,
    }
    return _result("\n\n".join(filter(None, paragraphs)), data, is_error=done.outcome == "error")


def _fit(offer: Question) -> Json:
    with closing(analyse(clone(), offer)) as events:
        *_, report, done = events
    assert isinstance(report, Report) and isinstance(done, Done)
    data = {
        "outcome": done.outcome,
        "title": report.title,
        "summary": report.summary,
        "rows": [_describe_row(row) for row in report.rows],
        "left_out": report.left_out,
        "conditions": [asdict(condition) for condition in report.conditions],
        "sources": [_describe_source(source) for source in done.sources],
    }
    return _result(as_text(report, corpus(), offer.locale, public_address), data, is_error=done.outcome == "error")


def _describe_row(row: Row) -> Json:
    evidence = [_describe_source(replace(one.source, text=one.quotation)) for one in row.evidence]
    return {"requirement": row.requirement, "essential": row.essential, "verdict": row.verdict, "evidence": evidence}


def _describe_source(source: Source) -> Json:
    return source.link() | {"url": public_address(source.url), "text": source.text}


def _result(text: str, data: Json | None = None, *, is_error: bool = False) -> Json:
    result = {"content": [{"type": "text", "text": text}], "isError": is_error}
    return result | {"structuredContent": data} if data else result
