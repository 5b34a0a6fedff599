"""`cloneapp profile`: drafts the persona, and puts the draft in use once the owner approves it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo
from cloneapp.cli.site import settings_of_existing_site

if TYPE_CHECKING:
    from cloneapp.cv.drafts import Draft, Review
    from cloneapp.cv.sources import Source
    from cloneapp.settings import Settings


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--pages/--no-pages", default=None, help="Also read your synced home, about, projects and talks pages.")
@click.option("--approve", is_flag=True, help="Put the waiting draft in use.")
@click.option("--name", default="", help="Your name, with --approve.")
def profile(files: tuple[Path, ...], pages: bool | None, approve: bool, name: str) -> None:
    """Draft your persona from a CV, a LinkedIn export or your synced pages.

    Nothing of the draft is public until you have read it and run --approve.
    """
    from cloneapp.cv.drafting import draft_as_written
    from cloneapp.cv.drafts import review_draft, waiting_draft
    from cloneapp.cv.sources import read_source

    if approve and (files or pages is not None):
        raise click.UsageError("--approve takes the draft that is waiting. Make the draft first, and read it.")
    if name and not approve:
        raise click.UsageError("--name goes with --approve.")
    settings = settings_of_existing_site()
    if approve:
        _approve(settings, name)
        return
    if not files and not pages and waiting_draft(settings):
        review = review_draft(settings)
        _print_doubts(review)
        echo(f"\nNext: read and correct {review.path}, then run: cloneapp profile --approve")
        return
    sources = [read_source(path) for path in files]
    if pages or (pages is None and not files):
        sources += _read_pages(settings)
    if not sources:
        raise SetupError("There is nothing to draft from. Give a CV, or run cloneapp sync to read your site first.")
    path = save_and_describe(settings, draft_as_written(sources, settings.default_locale))
    echo(f"\nNext: read and correct {path}, then run: cloneapp profile --approve")


def _read_pages(settings: Settings) -> Sequence[Source]:
    from cloneapp.cv.sources import page_sources
    from cloneapp.retrieval.library import Library

    return page_sources(Library(settings).corpus)


def save_and_describe(settings: Settings, draft: Draft) -> Path:
    """Save the draft, print what the owner should know of it, and return its path."""
    from cloneapp.cv.drafts import review_draft, save_draft

    moved = save_draft(settings, draft)
    review = review_draft(settings)
    echo(f"\nYour draft is {review.path}. It is in no page, prompt or index until you approve it.")
    if moved:
        echo(f"The draft before it is {moved}, until then.")
    for note in draft.notes:
        echo(note)
    if draft.left_out:
        echo("\nLeft out:")
        for detail in dict.fromkeys(draft.left_out):
            echo(f"  {detail}")
    _print_doubts(review)
    return review.path


def _print_doubts(review: Review) -> None:
    if review.flagged:
        echo("\nNot found in the source. These lines are held back, unless you delete their UNVERIFIED comment:")
    for line in review.flagged:
        echo(f"  line {line.number}: {line.text}")
    if review.private:
        echo("\nThese lines look private, and others may be. Whatever stays in the draft becomes public:")
    for line in review.private:
        echo(f"  line {line.number}, {line.looks_like}: {line.text}")


def _approve(settings: Settings, name: str) -> None:
    from cloneapp.cv.drafts import approve_draft, review_draft

    review = review_draft(settings)
    _print_doubts(review)
    if review.private and _is_at_terminal():
        click.confirm("Publish the draft with these lines?", abort=True)
    name = name or review.name or _ask_name()
    approval = approve_draft(settings, name)
    echo(f"\n{approval.persona} is now your persona. It is public: it is your about page.")
    if approval.copy:
        echo(f"The one before it is {approval.copy}, which is not in use. Copy back what you want to keep.")
    if settings.name and settings.name != name:
        echo(f'The page shows the name "{settings.name}", from your settings. Empty that one to show "{name}".')


def _ask_name() -> str:
    """Ask for the owner's name. Return an empty string when there is no input to read."""
    try:
        return str(click.prompt("Your name, as the page should show it"))
    except click.Abort:
        echo()
        return ""


def _is_at_terminal() -> bool:
    return sys.stdin.isatty()
