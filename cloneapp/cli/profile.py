"""`cloneapp profile`: drafts the persona, and puts the draft in use once the owner approves it."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo
from cloneapp.cli.site import load_existing_site
from cloneapp.cv.claude import draft_with_claude
from cloneapp.cv.drafting import draft_as_written
from cloneapp.cv.drafts import (
    Draft,
    Review,
    approve_draft,
    find_waiting_draft,
    read_kept_source,
    review_draft,
    save_draft,
)
from cloneapp.cv.sources import Source, list_page_sources, read_source
from cloneapp.retrieval.library import Library
from cloneapp.settings import Settings

claude_option = click.option(
    "--with-claude/--without-claude",
    default=None,
    help="Send the CV to Claude, to be laid out. Default: ask, at a terminal and with a key.",
)


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@claude_option
@click.option(
    "--pages/--no-pages",
    default=None,
    help="Read your synced home, about, projects and talks pages. Default: with Claude, or with no FILE.",
)
@click.option("--approve", is_flag=True, help="Put the waiting draft in use.")
@click.option("--name", default="", help="Your name, with --approve.")
def profile(files: tuple[Path, ...], with_claude: bool | None, pages: bool | None, approve: bool, name: str) -> None:
    """Draft your persona from a CV, a LinkedIn export or your synced pages.

    Nothing of the draft is public until you have read it and run --approve.
    """
    if approve and (files or with_claude or pages is not None):
        raise click.UsageError("--approve takes the draft that is waiting. Make the draft first, and read it.")
    if name and not approve:
        raise click.UsageError("--name goes with --approve.")
    settings = load_existing_site()
    if approve:
        _approve(settings, name)
        return
    path = find_waiting_draft(settings)
    if path and not (files or pages or with_claude):
        _print_doubts(review_draft(settings))
    else:
        path = save_and_describe(settings, _make_draft(settings, files, with_claude=with_claude, pages=pages))
    echo(f"\nNext: read and correct {path}, then run: cloneapp profile --approve")


def _make_draft(settings: Settings, files: Sequence[Path], *, with_claude: bool | None, pages: bool | None) -> Draft:
    cvs = [read_source(path) for path in files]
    if not files and with_claude and (kept := read_kept_source(settings)):
        cvs = [Source("the text of your CV", kept)]
    own_pages = [] if pages is False else read_pages(settings)
    if not cvs and not own_pages:
        raise SetupError("There is nothing to draft from. Give a CV, or run cloneapp sync to read your site first.")
    if may_send(settings, [*cvs, *own_pages], with_claude):
        return draft_with_claude(settings, [*cvs, *own_pages])
    return draft_as_written([*cvs, *own_pages] if pages or not cvs else cvs, settings.default_locale)


def may_send(settings: Settings, sources: Sequence[Source], with_claude: bool | None) -> bool:
    """Return whether there is something for Claude to read, and the owner agrees to send it."""
    if with_claude is False or all(source.resume for source in sources):
        return False
    names = ", ".join(source.name for source in sources)
    if not with_claude:
        if not settings.claude_key or not _is_at_terminal():
            return False
        echo(f"Claude can lay out your career from {names}, and leave out private details.")
        if not click.confirm("Send all of that to Claude? It is paid from the site's budget"):
            return False
    if settings.claude_key:
        echo(f"Claude is reading {names}. This can take a minute or two.")
    return True


def read_pages(settings: Settings) -> list[Source]:
    """Return the site's synced pages about its owner."""
    return list_page_sources(Library(settings).corpus)


def save_and_describe(settings: Settings, draft: Draft) -> Path:
    """Save the draft, print what the owner should know of it, and return its path."""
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
    review = review_draft(settings)
    _print_doubts(review)
    if review.private and _is_at_terminal():
        click.confirm("Publish the draft with these lines?", abort=True)
    name = name or review.name or _ask_name()
    approval = approve_draft(settings, name)
    echo(f"\n{approval.persona} is now your persona. It is public: it is your about page.")
    if approval.copy:
        echo(f"The one before it is {approval.copy}, which is not in use. Copy back what you want to keep.")
    if approval.others:
        echo(f"Still in use: {', '.join(approval.others)}. Update or delete what is no longer true of you.")
    if settings.name and settings.name != name:
        echo(f'The page shows the name "{settings.name}", from your settings. Empty that one to show "{name}".')
    if not settings.cv:
        echo('No CV is offered as a download. To offer one, put it in static/ and set cv = "cv.pdf" in site.toml.')


def _ask_name() -> str:
    """Ask for the owner's name. Return an empty string when there is no input to read."""
    try:
        return str(click.prompt("Your name, as the page should show it"))
    except click.Abort:
        echo()
        return ""


def _is_at_terminal() -> bool:
    return sys.stdin.isatty()
