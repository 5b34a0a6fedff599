"""Commands that put a question or an offer to the clone."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from cloneapp.cli.common import checked_locale, echo, echo_json, json_option, locale_option, open_clone
from cloneapp.cli.piped import read_offer, read_questions

if TYPE_CHECKING:
    from cloneapp.answering.events import Done
    from cloneapp.clone import Clone
    from cloneapp.monitoring.stages import Stage


def _ready(locale: str) -> tuple[Clone, str]:
    clone = open_clone()
    clone.library.health.warn()
    clone.library.queries.warm_up()
    return clone, checked_locale(clone, locale)


@click.command()
@click.argument("question")
@locale_option
@json_option
@click.option("--explain", is_flag=True, help="Show each stage, its time and what it found.")
def ask(question: str, locale: str, as_json: bool, explain: bool) -> None:
    """Answer QUESTION, or one question a line of standard input for -."""
    from cloneapp.answering import pipeline
    from cloneapp.answering.events import Done, Question, Text
    from cloneapp.monitoring.stages import Stage

    clone, locale = _ready(locale)
    failed = False
    for text in read_questions(question):
        stages = []
        for event in pipeline.answer(clone, Question(text, locale)):
            if isinstance(event, Stage):
                stages.append(event)
            elif isinstance(event, Text) and not as_json:
                echo(event.text, nl=False)
            elif isinstance(event, Done):
                _print_end(text, event, clone, as_json)
                failed = failed or event.outcome == "error"
        for stage in stages if explain else ():
            _explain(stage, err=as_json)
    sys.exit(int(failed))


def _print_end(question: str, done: Done, clone: Clone, as_json: bool) -> None:
    if as_json:
        sources = [{"path": source.path, "title": source.title, "url": source.url} for source in done.sources]
        echo_json(
            {
                "question": question,
                "outcome": done.outcome,
                "language": done.language,
                "text": done.text,
                "sources": sources,
                "related": [one.as_dict() for one in done.related],
            }
        )
    else:
        say = clone.library.corpus.say
        notes = [done.text] if done.retracted else []
        if done.cut_short:
            notes.append(say(done.locale, "cut_short"))
        if done.unverified:
            notes.append(say(done.locale, "unverified"))
        if done.related:
            notes.append(say(done.locale, "related"))
            notes += [f"- {one.source.label}: {one.source.url}\n  {one.text}" for one in done.related]
        if done.suggestions:
            notes += [say(done.locale, "try_asking"), *(f"- {text}" for text in done.suggestions)]
        notes += [f"[{number}] {source.label}: {source.url}" for number, source in enumerate(done.sources, 1)]
        echo("\n\n" + "\n".join(notes) if notes else "")
    if done.cause:
        echo(f"Note: {done.cause}.", err=True)


def _explain(stage: Stage, err: bool) -> None:
    detail = {key: value for key, value in stage.detail.items() if value and key != "hits"}
    facts = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in detail.items())
    echo(f"{stage.name:9}{stage.ms:8.1f} ms  {facts}".rstrip(), err=err)
    for hit in stage.detail.get("hits", ()):
        echo(
            f"{'':22}{hit['score']:.2f} {'kept   ' if hit['kept'] else 'dropped'} {hit['path']}#{hit['heading']}",
            err=err,
        )


@click.command()
@click.argument("question")
@locale_option
@json_option
def search(question: str, locale: str, as_json: bool) -> None:
    """Show the passages found for QUESTION, or for each line of standard input for -."""
    from cloneapp.corpus.prose import shorten

    clone, locale = _ready(locale)
    for text in read_questions(question):
        hits = clone.library.retrieve(locale, text, clone.settings.top_k, clone.spending().meter)
        found = [
            {
                "path": p.document.path,
                "heading": p.section.heading,
                "url": p.url,
                "score": round(hit.score, 4),
                "text": p.text,
            }
            for hit in hits
            for p in [hit.passage]
        ]
        if as_json:
            echo_json({"question": text, "hits": found})
            continue
        for hit in hits:
            passage = hit.passage
            echo(f"{hit.score:.2f}  {passage.label}  ({passage.document.path})")
            echo(f"      {shorten(' '.join(passage.text.split()), 150)}")
        if not hits:
            echo("Nothing relevant.")


@click.command()
@click.argument("question", default="")
@locale_option
@json_option
def prompt(question: str, locale: str, as_json: bool) -> None:
    """Print what Claude would be sent for QUESTION after local triage, with sizes."""
    from cloneapp.answering import pipeline
    from cloneapp.answering.events import Question
    from cloneapp.corpus.prose import estimate_tokens

    clone, locale = _ready(locale)
    request = pipeline.preview(clone, Question(question.strip(), locale)).request
    if as_json:
        echo_json(request.body())
        return
    parts = {"system block 1, cached": request.system[0]["text"], "system block 2": request.system[1]["text"]}
    parts |= {"user": str(request.messages[-1]["content"])} if question else {}
    for name, text in parts.items():
        echo(f"===== {name}: {len(text):,} characters, about {estimate_tokens(text):,} tokens =====\n{text}\n")
    echo(f"===== {request.model}: about {sum(map(estimate_tokens, parts.values())):,} tokens in all =====")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@locale_option
@json_option
def fit(file: str, locale: str, as_json: bool) -> None:
    """Check the job offer in FILE, or on standard input for -."""
    from cloneapp.answering.events import Done, Question
    from cloneapp.fit.analysis import analyse
    from cloneapp.fit.printing import as_text
    from cloneapp.fit.report import Report

    text = read_offer(file)
    clone, locale = _ready(locale)
    *_, report, done = analyse(clone, Question(text, locale))
    assert isinstance(report, Report) and isinstance(done, Done)
    if done.cause:
        echo(f"Note: {done.cause}.", err=True)
    if as_json:
        echo_json({"outcome": done.outcome} | {k: v for k, v in asdict(report).items() if k != "finished"})
        return
    echo(as_text(report, clone.library.corpus, locale))
