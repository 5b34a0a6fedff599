"""`cloneapp prompt`: shows a request to Claude without sending it."""

import click

from cloneapp.answering import pipeline
from cloneapp.answering.events import Question
from cloneapp.cli.output import echo, echo_json, json_option
from cloneapp.cli.site import locale_option, open_clone, prepare_for_questions, resolve_locale
from cloneapp.corpus.prose import estimate_tokens


@click.command()
@click.argument("question", default="")
@locale_option
@json_option
def prompt(question: str, locale: str, as_json: bool) -> None:
    """Print what Claude would be sent for QUESTION after local triage, with sizes."""
    clone = open_clone()
    prepare_for_questions(clone)
    locale = resolve_locale(clone, locale)
    request = pipeline.preview(clone, Question(question.strip(), locale)).request
    if as_json:
        echo_json(request.body())
        return
    parts = {"system block 1, cached": request.system[0]["text"], "system block 2": request.system[1]["text"]}
    if question:
        parts["user"] = str(request.messages[-1]["content"])
    for name, text in parts.items():
        echo(f"===== {name}: {len(text):,} characters, about {estimate_tokens(text):,} tokens =====\n{text}\n")
    total = sum(estimate_tokens(text) for text in parts.values())
    echo(f"===== {request.model}: about {total:,} tokens in all =====")
