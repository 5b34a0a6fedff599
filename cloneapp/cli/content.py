"""`cloneapp check`: is the owner's writing read right, and is it indexed."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from cloneapp.cli.common import echo, echo_json, echo_table, json_option, open_clone

if TYPE_CHECKING:
    from cloneapp.corpus.blog import Blog
    from cloneapp.retrieval.library import Library


@click.command()
@json_option
@click.option("--show", metavar="PATH", help="Print only the text that the clone may use from this file.")
@click.option("--sitemap", metavar="FILE_OR_URL", help="Also name each post whose address this sitemap does not list.")
@click.option("--live", is_flag=True, help="Also make one tiny paid call to each model, and send a test alert.")
def check(as_json: bool, show: str | None, sitemap: str | None, live: bool) -> None:
    """Say how each file is read, and what to mend. Exits 1 on errors."""
    from cloneapp.cli import findings
    from cloneapp.cli.live import check_services
    from cloneapp.cli.showing import usable_text

    if show is not None and (as_json or sitemap or live):
        raise click.UsageError("--show prints one file's text. Use it without the other options.")
    clone = open_clone()
    corpus, say = clone.library.corpus, partial(echo, err=as_json)
    if show is not None:
        echo(usable_text(corpus, show))
        return
    if as_json:
        for file in corpus.blog.files:
            echo_json(findings.describe(file))
    say(findings.counts_line(corpus))
    if corpus.blog.files:
        echo_table(["folder", *findings.STATUSES], findings.counts_by_folder(corpus.blog.files), err=as_json)
    for line in findings.findings(corpus):
        say(line)
    _check_persona(clone.library, say)
    _check_index(clone.library, say)
    do_services_work = check_services(clone, say, live=live)
    are_links_listed = not sitemap or _check_sitemap(corpus.blog, sitemap, say)
    if not do_services_work or not are_links_listed or any(problem.fatal for problem in corpus.problems):
        sys.exit(1)


def _check_persona(library: Library, say: Callable[[str], None]) -> None:
    from cloneapp.answering.coverage import unanswered_questions

    if questions := unanswered_questions(library.current):
        say("\nThe persona does not answer these usual recruiter questions yet:")
        for question in questions:
            say(f"  {question}")
        say("Add a line for each that you want answered, such as: - **Availability**: four weeks' notice\n")


def _check_index(library: Library, say: Callable[[str], None]) -> None:
    from cloneapp.retrieval.index_health import pending_change

    if trouble := library.health.model_trouble():
        say(trouble)
    for state in pending_change(library.current) or library.health.states():
        is_optional = state.state == "missing" and not library.embedder
        say(f"The {state.locale} index is not in use; search uses keywords alone." if is_optional else str(state))


def _check_sitemap(blog: Blog, sitemap: str, say: Callable[[str], None]) -> bool:
    """Whether the sitemap lists the address of every post. Names those that it does not."""
    from cloneapp.cli.findings import unlisted_posts
    from cloneapp.sync.sitemaps import listed_addresses

    unlisted = unlisted_posts(blog, listed_addresses(sitemap))
    if not unlisted:
        say("\nThe sitemap lists every post's address.")
        return True
    say(f"\nerror: Not in the sitemap ({len(unlisted)}). Mend post_url, exclude what is unpublished, or use sync.")
    for post in unlisted:
        say(f"  {post.path} -> {post.url}")
    return False
