"""`cloneapp check`: says how the owner's writing is read and indexed, and what to fix."""

import sys
from collections.abc import Callable
from functools import partial

import click

from cloneapp.answering.coverage import find_unanswered_questions
from cloneapp.cli.check_files import check_files, check_sitemap, read_usable_text
from cloneapp.cli.check_services import check_address, check_services
from cloneapp.cli.output import echo, json_option
from cloneapp.cli.site import open_clone
from cloneapp.cv.drafts import describe_waiting_draft
from cloneapp.retrieval.health import list_superseded_states
from cloneapp.retrieval.library import Library


@click.command()
@json_option
@click.option("--show", metavar="PATH", help="Print only the text that the clone may use from this file.")
@click.option("--sitemap", metavar="FILE_OR_URL", help="Also name each post whose address this sitemap does not list.")
@click.option(
    "--live", is_flag=True, help="Also try each model with small paid calls, send a test alert, and visit public_url."
)
def check(as_json: bool, show: str | None, sitemap: str | None, live: bool) -> None:
    """Say how each file is read, and what to fix. Exits 1 on errors."""
    if show is not None and (as_json or sitemap or live):
        raise click.UsageError("--show prints one file's text. Use it without the other options.")
    clone = open_clone()
    corpus = clone.library.corpus
    if show is not None:
        echo(read_usable_text(corpus, show))
        return
    say = partial(echo, err=as_json)
    check_files(corpus, as_json=as_json)
    if notice := describe_waiting_draft(clone.settings):
        say(f"\n{notice}")
    if corpus.profile.personas:
        _check_persona(clone.library, say)
    _check_index(clone.library, say)
    do_services_work = check_services(clone, say, live=live)
    does_address_work = not live or check_address(clone.settings, say)
    are_links_listed = not sitemap or check_sitemap(corpus.blog, sitemap, say)
    has_file_errors = any(problem.fatal for problem in corpus.problems)
    if has_file_errors or not do_services_work or not does_address_work or not are_links_listed:
        sys.exit(1)


def _check_persona(library: Library, say: Callable[[str], None]) -> None:
    if questions := find_unanswered_questions(library.current):
        say("\nThe persona does not answer these usual recruiter questions yet:")
        for question in questions:
            say(f"  {question}")
        say("Add a line for each that you want answered, such as: - **Availability**: four weeks' notice\n")


def _check_index(library: Library, say: Callable[[str], None]) -> None:
    if problem := library.health.describe_model_problem():
        say(problem)
    for state in list_superseded_states(library.current) or library.health.states():
        if state.state == "missing" and not library.embedder:
            say(f"The {state.locale} index is not in use; search uses keywords alone.")
        else:
            say(str(state))
