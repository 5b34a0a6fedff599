"""The owner's side, from a terminal."""

import click

from cloneapp import SetupError
from cloneapp.cli.common import echo, echo_table, open_clone


@click.command()
@click.option("--url", default="", help="The clone's address. Default: public_url.")
def login(url: str) -> None:
    """Print a link that signs you in to /owner, once, within 15 minutes."""
    from cloneapp.settings import load_settings
    from cloneapp.web.login import login_path

    settings = load_settings()
    echo((url or settings.public_url or "http://127.0.0.1:8000").rstrip("/") + login_path(settings))


@click.command()
def report() -> None:
    """Print the overview and the inbox."""
    from cloneapp.corpus.prose import shorten
    from cloneapp.reporting.inbox import inbox
    from cloneapp.reporting.overview import DAYS, OUTCOMES, overview
    from cloneapp.store.database import StoreUnavailable

    clone = open_clone()
    try:
        seen, groups = overview(clone), inbox(clone)
    except StoreUnavailable as error:
        raise SetupError(f"The store cannot be read: {error}") from None
    echo(seen.status.sentence)
    echo(f"The last {DAYS} days. Questions: {seen.questions}. Leads: {seen.leads}.")
    echo(f"Spent this month: ${seen.spent_usd:.2f} of ${seen.budget_usd:.2f}.")
    if seen.median_ms is not None:
        echo(f"Time to first words: {seen.median_ms:.0f} ms at the median, {seen.p95_ms:.0f} ms at p95.")
    if seen.cache_hit_rate is not None:
        echo(f"Prompt cache hit rate: {seen.cache_hit_rate:.0%}. Saved answers served: {seen.saved_answers}.")
    if days := [day for day in seen.days if day.questions]:
        echo_table(["day", *OUTCOMES, "USD"], ([day.date, *day.outcomes.values(), f"{day.usd:.2f}"] for day in days))
    if seen.most_cited:
        echo_table(["most cited", "times"], ((title, count) for title, _, count in seen.most_cited))
    for trouble in seen.attention:
        echo(f"Needs attention: {trouble}")
    if not groups:
        echo("The inbox is empty.")
        return
    rows = (
        [len(g.records), shorten(" ".join(g.latest.question.split()), 90), ", ".join(g.reasons)] for g in groups[:30]
    )
    echo_table(["asked", "inbox", "why"], rows)
