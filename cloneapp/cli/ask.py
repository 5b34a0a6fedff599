"""`cloneapp ask`: answers questions in the terminal."""

import json
import sys
from dataclasses import asdict

import click

from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question, Text
from cloneapp.answering.plain_text import closing_paragraphs
from cloneapp.cli.output import echo, echo_json, json_option
from cloneapp.cli.site import locale_option, open_clone, prepare_for_questions, resolve_locale
from cloneapp.cli.text_input import read_questions
from cloneapp.corpus.snapshot import Corpus
from cloneapp.monitoring.stages import Stage


@click.command()
@click.argument("question")
@locale_option
@json_option
@click.option("--explain", is_flag=True, help="Show each stage, its time and what it found.")
def ask(question: str, locale: str, as_json: bool, explain: bool) -> None:
    """Answer QUESTION, or one question a line of standard input for -."""
    clone = open_clone()
    prepare_for_questions(clone)
    locale = resolve_locale(clone, locale)
    has_failed = False
    for text in read_questions(question):
        stages = []
        for event in pipeline.answer(clone, Question(text, locale)):
            if isinstance(event, Stage):
                stages.append(event)
            elif isinstance(event, Text) and not as_json:
                echo(event.text, nl=False)
            elif isinstance(event, Done):
                _print_end(text, event, clone.library.corpus, as_json=as_json)
                if event.outcome == "error":
                    has_failed = True
        if explain:
            for stage in stages:
                _print_stage(stage, err=as_json)
    if has_failed:
        sys.exit(1)


def _print_end(question: str, done: Done, corpus: Corpus, *, as_json: bool) -> None:
    if as_json:
        echo_json(_describe_reply(question, done))
    else:
        paragraphs = closing_paragraphs(done, corpus)
        if done.cut_short:
            paragraphs.append(corpus.say(done.locale, "cut_short"))
        echo("".join(f"\n\n{paragraph}" for paragraph in paragraphs))
    if done.cause:
        echo(f"Note: {done.cause}.", err=True)


def _describe_reply(question: str, done: Done) -> dict[str, object]:
    return {
        "question": question,
        "outcome": done.outcome,
        "language": done.language,
        "text": done.text,
        "sources": [{"path": source.path, "title": source.title, "url": source.url} for source in done.sources],
        "related": [source.link() | {"text": source.text} for source in done.related],
        "actions": [asdict(action) for action in done.actions],
        "withheld": done.withheld,
    }


def _print_stage(stage: Stage, *, err: bool) -> None:
    detail = {key: value for key, value in stage.detail.items() if value and key != "hits"}
    facts = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in detail.items())
    echo(f"{stage.name:9}{stage.ms:8.1f} ms  {facts}".rstrip(), err=err)
    for hit in stage.detail.get("hits", ()):
        fate = "kept" if hit["kept"] else "dropped"
        echo(f"{'':22}{hit['score']:.2f} {fate:7} {hit['path']}#{hit['heading']}", err=err)
