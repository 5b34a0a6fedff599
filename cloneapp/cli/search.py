"""`cloneapp search`: shows what retrieval finds, with no triage and no answer."""

from collections.abc import Sequence

import click

from cloneapp.cli.output import echo, echo_json, json_option
from cloneapp.cli.site import locale_option, open_clone, prepare_for_questions, resolve_locale
from cloneapp.cli.text_input import read_questions
from cloneapp.corpus.prose import shorten
from cloneapp.retrieval.search import Hit

_PREVIEW_CHARS = 150


@click.command()
@click.argument("question")
@locale_option
@json_option
def search(question: str, locale: str, as_json: bool) -> None:
    """Show the passages found for QUESTION, or for each line of standard input for -."""
    clone = open_clone()
    prepare_for_questions(clone)
    locale = resolve_locale(clone, locale)
    for text in read_questions(question):
        hits = clone.library.retrieve(locale, text, clone.settings.top_k, clone.spending().meter)
        if as_json:
            echo_json({"question": text, "hits": [_describe_hit(hit) for hit in hits]})
        else:
            _print_hits(hits)


def _describe_hit(hit: Hit) -> dict[str, object]:
    return {
        "path": hit.passage.document.path,
        "heading": hit.passage.section.heading,
        "url": hit.passage.url,
        "score": round(hit.score, 4),
        "text": hit.passage.text,
    }


def _print_hits(hits: Sequence[Hit]) -> None:
    if not hits:
        echo("Nothing relevant.")
    for hit in hits:
        one_line = " ".join(hit.passage.text.split())
        echo(f"{hit.score:.2f}  {hit.passage.label}  ({hit.passage.document.path})")
        echo(f"      {shorten(one_line, _PREVIEW_CHARS)}")
