"""`cloneapp fit`: compares a job offer with the owner's writing."""

from dataclasses import asdict

import click

from cloneapp.answering.events import Done, Question
from cloneapp.cli.output import echo, echo_json, json_option
from cloneapp.cli.site import locale_option, open_clone, prepare_for_questions, resolve_locale
from cloneapp.cli.text_input import read_offer
from cloneapp.fit.analysis import analyse
from cloneapp.fit.printing import as_text
from cloneapp.fit.report import Report


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@locale_option
@json_option
def fit(file: str, locale: str, as_json: bool) -> None:
    """Check the job offer in FILE, or on standard input for -."""
    offer = read_offer(file)
    clone = open_clone()
    prepare_for_questions(clone)
    locale = resolve_locale(clone, locale)
    *_, report, done = analyse(clone, Question(offer, locale))
    assert isinstance(report, Report) and isinstance(done, Done)
    if done.cause:
        echo(f"Note: {done.cause}.", err=True)
    if as_json:
        fields = asdict(report)
        del fields["finished"]
        echo_json({"outcome": done.outcome, **fields})
    else:
        echo(as_text(report, clone.library.corpus, locale))
