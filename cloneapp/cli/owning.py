"""The owner's side, from a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.common import echo, echo_table

if TYPE_CHECKING:
    from cloneapp.settings import Settings

_MOST_GROUPS = 30


@click.command()
@click.option("--url", default="", help="The clone's address. Default: public_url.")
def login(url: str) -> None:
    """Print a link that signs you in to /owner, once, within 15 minutes."""
    from cloneapp.web.login import login_path

    settings = _settings_of_a_site()
    echo((url or settings.public_url or "http://127.0.0.1:8000").rstrip("/") + login_path(settings))


@click.command()
def report() -> None:
    """Print the overview and the inbox."""
    from cloneapp.clone import Clone
    from cloneapp.corpus.prose import shorten
    from cloneapp.reporting.inbox import inbox
    from cloneapp.reporting.overview import DAYS, OUTCOMES, overview
    from cloneapp.store.database import StoreUnavailable

    clone = Clone(_settings_of_a_site())
    try:
        seen, waiting = overview(clone), inbox(clone)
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
    if not waiting.groups:
        echo("The inbox is empty.")
        return
    shown = waiting.groups[:_MOST_GROUPS]
    rows = ([len(group.records), shorten(group.wordings[0], 90), ", ".join(group.reasons)] for group in shown)
    echo_table(["asked", "inbox", "why"], rows)
    if more := waiting.questions - sum(len(group.records) for group in shown):
        echo(f"Further questions in the inbox: {more}. See /owner/inbox.")


def _settings_of_a_site() -> Settings:
    """Raises SetupError outside a site, where a secret or a store would be made that no server knows."""
    from cloneapp.settings import load_settings

    settings = load_settings()
    signs = (settings.content / "site.toml", settings.content / "persona", settings.data / "clone.db")
    if not any(path.exists() for path in signs) and not settings.secret_key.get_secret_value():
        raise SetupError(f"There is no site here ({settings.site}). Go to its folder, or set CLONE_SITE.")
    return settings
