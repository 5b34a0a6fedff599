"""`cloneapp sync`: brings a published site's posts into `data/synced`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo

if TYPE_CHECKING:
    from cloneapp.settings import Settings, Source
    from cloneapp.sync.listing import Listing
    from cloneapp.sync.report import Report
    from cloneapp.sync.run import Options

_EXAMPLES = 3  # addresses shown for each reason, outside a dry run


@click.command()
@click.argument("source", required=False)
@click.option("--url", metavar="ADDRESS", help="Where the folder, preview or feed is published.")
@click.option("--selector", metavar="CSS", help="The element that holds a post's text, if it is not found.")
@click.option("--dry-run", is_flag=True, help="Show what would be added, changed and removed, and write nothing.")
@click.option("--force", is_flag=True, help="Remove what was unpublished, even over a quarter of a source.")
@click.option("--refresh", is_flag=True, help="Read every page again, changed or not.")
def sync(source: str | None, url: str | None, selector: str | None, dry_run: bool, force: bool, refresh: bool) -> None:
    """Read the posts of a published site.

    SOURCE is a site's address, a built site's folder or a feed. It is remembered: without one, all are read again.
    """
    from cloneapp.settings import load_settings
    from cloneapp.sync.run import Options
    from cloneapp.sync.sources import source_from_arguments

    settings = load_settings()
    if not settings.content.is_dir():
        raise SetupError(f"There is no site in {settings.site}. Go to its folder, or run cloneapp init.")
    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with a SOURCE.")
    sources = list(settings.sources)
    if source:
        sources = [source_from_arguments(settings, source, url=url, selector=selector)]
    if not sources:
        echo("There is no source to sync. Name one, like: cloneapp sync https://example.org")
        return
    options = Options(dry_run=dry_run, force=force, refresh=refresh)
    succeeded = [_sync_or_explain(settings, each, options) for each in sources]
    if not source:
        _warn_of_orphaned_folders(settings)
    if not all(succeeded):
        raise SystemExit(1)


@contextmanager
def synced_source(settings: Settings, source: Source, options: Options) -> Iterator[tuple[Listing, Report]]:
    """Sync one source with a progress bar, print the report, and give both while the source is open."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from cloneapp.sync.fetching import open_client
    from cloneapp.sync.listing import open_source
    from cloneapp.sync.run import SourceSync
    from cloneapp.sync.sources import check_selector

    check_selector(source.selector)
    with _holding_sync_lock(settings, options), open_client() as client:
        listing = open_source(source, settings.site, client)
        echo(f"Reading {source.source} by {listing.method.value}.")
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Pages", total=None)
            run = SourceSync(settings, source, listing, options)
            report = run.run(lambda done, total: bar.update(task, completed=done, total=total))
        _print_report(report, dry_run=options.dry_run)
        yield listing, report


def _sync_or_explain(settings: Settings, source: Source, options: Options) -> bool:
    """Sync one source, printing any error instead of raising it. Returns whether all went well."""
    from cloneapp.sync.sources import remember

    try:
        with synced_source(settings, source, options) as (_, report):
            if not (report.found_nothing or options.dry_run):
                remember(settings, source)
    except SetupError as error:
        echo(f"Error: {error} Nothing was removed for {source.source}.", err=True)
        return False
    except OSError as error:
        echo(f"Error: {error.filename} cannot be written ({error.strerror}). Check its permissions.", err=True)
        return False
    if report.withheld:
        count = len(report.withheld)
        echo(f"Error: {count} posts seem unpublished, which is over a quarter, so none was removed.", err=True)
        echo("See which with --dry-run. If the site is as you want it, run: cloneapp sync --force", err=True)
        if not options.dry_run:
            _alert_about_withheld_removal(settings, source, count)
    return not (report.withheld or report.failures or report.found_nothing)


def _print_report(report: Report, *, dry_run: bool) -> None:
    if dry_run:
        _print_planned_changes(report)
    else:
        for address in report.removed:
            echo(f"removed {address}")
    _print_left_out(report, in_full=dry_run)
    for failure in report.failures:
        echo(f"Failed: {failure}", err=True)
    if report.failures:
        echo("Nothing was removed for a page that failed.", err=True)
    if report.found_nothing:
        echo("No post was found.", err=True)
    prefix = "Dry run, nothing written: " if dry_run else ""
    counts = f"{len(report.added)} added, {len(report.changed)} changed, {len(report.removed)} removed"
    echo(f"{prefix}{counts}, {report.unchanged} unchanged.")


def _print_planned_changes(report: Report) -> None:
    plans = {
        "add": report.added,
        "change": report.changed,
        "remove": report.removed,
        "remove, with --force,": report.withheld,
    }
    for verb, addresses in plans.items():
        for address in addresses:
            echo(f"would {verb} {address}")


def _print_left_out(report: Report, *, in_full: bool) -> None:
    from cloneapp.sync.page.reading import LeftOut

    for reason, addresses in report.left_out.items():
        echo(f"Left out {len(addresses)}: {reason.value}")
        shown = addresses if in_full else addresses[:_EXAMPLES]
        for address in shown:
            echo(f"  {address}")
        if len(shown) < len(addresses):
            echo(f"  and {len(addresses) - len(shown)} more, which --dry-run lists")
    if len(report.left_out.get(LeftOut.NO_TEXT, ())) > report.post_count:
        echo('Say which element holds a post\'s text, like --selector "div.post".')


def _warn_of_orphaned_folders(settings: Settings) -> None:
    from cloneapp.corpus.synced import synced_folder
    from cloneapp.sync.folder import SourceFolder

    known = {SourceFolder(settings, source).path for source in settings.sources}
    with_posts = {file.parent for file in synced_folder(settings).glob("*/*.md")}
    for folder in sorted(with_posts - known):
        echo(f"{folder} belongs to no source in site.toml, but is still read. Delete it to drop its posts.", err=True)


def _alert_about_withheld_removal(settings: Settings, source: Source, count: int) -> None:
    from cloneapp.monitoring.alerts import Alerts
    from cloneapp.store.database import Store, StoreUnavailable

    store = Store(settings)
    try:
        alerts = Alerts(settings, store)
        alerts.removal_withheld(source.source, count)
        alerts.send_due()
    except StoreUnavailable:
        echo("The alert could not be sent, since the store is unavailable.", err=True)
    finally:
        store.close()


@contextmanager
def _holding_sync_lock(settings: Settings, options: Options) -> Iterator[None]:
    """Keep other runs out, unless this is a dry run. Raises SetupError when another is under way."""
    from filelock import FileLock, Timeout

    from cloneapp.corpus.synced import synced_folder

    if options.dry_run:
        yield
        return
    synced_folder(settings).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(synced_folder(settings) / ".lock", timeout=0):
            yield
    except Timeout:
        raise SetupError("Another cloneapp sync is running. Wait for it to finish.") from None
