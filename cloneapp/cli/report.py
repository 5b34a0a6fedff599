"""`cloneapp report`: the owner's overview and inbox, in the terminal."""

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo, echo_table
from cloneapp.cli.site import load_existing_site
from cloneapp.clone import Clone
from cloneapp.corpus.prose import shorten
from cloneapp.owner.inbox import Inbox, inbox
from cloneapp.owner.overview import DAYS, OUTCOMES, Overview, overview
from cloneapp.store.database import StoreUnavailable

_MAX_GROUPS = 30
_QUESTION_CHARS = 90


@click.command()
def report() -> None:
    """Print the overview and the inbox."""
    clone = Clone(load_existing_site())
    try:
        figures = overview(clone)
        waiting = inbox(clone)
    except StoreUnavailable as error:
        raise SetupError(f"The store cannot be read: {error}") from None
    _print_overview(figures)
    _print_inbox(waiting)


def _print_overview(overview: Overview) -> None:
    echo(overview.status.sentence)
    echo(f"The last {DAYS} days. Questions: {overview.questions}. Leads: {overview.leads}.")
    echo(f"Spent this month: ${overview.spent_usd:.2f} of ${overview.budget_usd:.2f}.")
    if overview.median_ms is not None:
        echo(f"Time to first words: {overview.median_ms:.0f} ms at the median, {overview.p95_ms:.0f} ms at p95.")
    if overview.cache_hit_rate is not None:
        echo(f"Prompt cache hit rate: {overview.cache_hit_rate:.0%}. Saved answers served: {overview.saved_answers}.")
    day_rows = [[day.date, *day.outcomes.values(), f"{day.usd:.2f}"] for day in overview.days if day.questions]
    if day_rows:
        echo_table(["day", *OUTCOMES, "USD"], day_rows)
    if overview.most_cited:
        echo_table(["most cited", "times"], [(title, count) for title, _, count in overview.most_cited])
    for problem in overview.attention:
        echo(f"Needs attention: {problem}")


def _print_inbox(inbox: Inbox) -> None:
    if not inbox.groups:
        echo("The inbox is empty.")
        return
    shown = inbox.groups[:_MAX_GROUPS]
    rows = [
        [len(group.records), shorten(group.wordings[0], _QUESTION_CHARS), ", ".join(group.reasons)] for group in shown
    ]
    echo_table(["asked", "inbox", "why"], rows)
    not_shown = inbox.questions - sum(len(group.records) for group in shown)
    if not_shown:
        echo(f"Further questions in the inbox: {not_shown}. See /owner/inbox.")
