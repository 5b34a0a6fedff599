"""`cloneapp sync`: brings a published site's posts into `data/synced`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cloneapp import SetupError
from cloneapp.cli.common import echo

if TYPE_CHECKING:
    from cloneapp.settings import Settings, Source
    from cloneapp.sync.listing import Listing
    from cloneapp.sync.owner import Owner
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
    from cloneapp.sync.sources import name_source

    settings = load_settings()
    if not settings.content.is_dir():
        raise SetupError(f"There is no site in {settings.site}. Go to its folder, or run cloneapp init.")
    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with a SOURCE.")
    sources = [name_source(settings, source, url, selector)] if source else list(settings.sources)
    if not sources:
        echo("There is no source to sync. Name one, like: cloneapp sync https://example.org")
        return
    options = Options(dry_run=dry_run, force=force, refresh=refresh)
    succeeded = [_sync_or_explain(settings, each, options) for each in sources]
    if not source:
        _name_forgotten_folders(settings)
    if not all(succeeded):
        raise SystemExit(1)


def sync_new_site(folder: Path, written: str, url: str | None, selector: str | None) -> Owner:
    """Sync a source into a site that `init` is about to write, and return what it says of its owner."""
    from cloneapp.settings import load_settings
    from cloneapp.sync.owner import find_owner
    from cloneapp.sync.run import Options
    from cloneapp.sync.sources import name_source

    try:
        folder.mkdir(parents=True, exist_ok=True)
        settings = load_settings(folder)
        source = name_source(settings, written, url, selector)
        with _synced(settings, source, Options(refresh=True)) as (listing, report):
            if not report.post_count:
                raise SetupError(f"{written} gave no post, so no site was made. Check the address, or use --selector.")
            return find_owner(settings, source, listing, report)
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be written ({error.strerror}). Choose another folder.") from None


def adopt_owner(folder: Path, owner: Owner, *, cv_headline: str) -> None:
    """Write the source and the owner's details into the new site's settings, and say what was taken.

    A CV's headline suits a recruiter better than a blog's motto, so it is the tagline when there is one.
    """
    from cloneapp.settings import load_settings
    from cloneapp.sync.owner import write_settings

    write_settings(load_settings(folder), replace(owner, tagline="") if cv_headline else owner)
    settings = load_settings(folder)
    echo(f"\nName: {settings.name or '(none found)'}\nTagline: {settings.tagline or cv_headline or '(none found)'}")
    echo(f"Language: {settings.default_locale}\nChange these in {settings.content / 'site.toml'}.")
    echo("To take in new posts, run: cloneapp sync")


@contextmanager
def _synced(settings: Settings, source: Source, options: Options) -> Iterator[tuple[Listing, Report]]:
    """Sync one source with a progress bar, print the report, and give both while the source is open."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from cloneapp.sync.fetching import open_client
    from cloneapp.sync.listing import open_source
    from cloneapp.sync.run import Run
    from cloneapp.sync.sources import check_selector

    check_selector(source.selector)
    with _only_writer(settings, options), open_client() as client:
        listing = open_source(source, settings.site, client)
        echo(f"Reading {source.source} by {listing.method.value}.")
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Pages", total=None)
            run = Run(settings, source, listing, options)
            report = run.run(lambda done, total: bar.update(task, completed=done, total=total))
        _print_report(report, dry_run=options.dry_run)
        yield listing, report


def _sync_or_explain(settings: Settings, source: Source, options: Options) -> bool:
    """Returns whether all went well. One source's failure does not stop the others."""
    from cloneapp.sync.sources import remember

    try:
        with _synced(settings, source, options) as (_, report):
            if not (_found_nothing(report) or options.dry_run):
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
            _alert(settings, source, count)
    return not (report.withheld or report.failures or _found_nothing(report))


def _found_nothing(report: Report) -> bool:
    from cloneapp.sync.page.reading import LeftOut

    return not (report.post_count or report.removed or report.withheld or LeftOut.OTHER_SOURCE in report.left_out)


def _print_report(report: Report, *, dry_run: bool) -> None:
    from cloneapp.sync.page.reading import LeftOut

    if dry_run:
        changes = {"add": report.added, "change": report.changed, "remove": report.removed}
        for verb, addresses in {**changes, "remove, with --force,": report.withheld}.items():
            for address in addresses:
                echo(f"would {verb} {address}")
    else:
        for address in report.removed:
            echo(f"removed {address}")
    for reason, addresses in report.left_out.items():
        echo(f"Left out {len(addresses)}: {reason.value}")
        shown = addresses if dry_run else addresses[:_EXAMPLES]
        for address in shown:
            echo(f"  {address}")
        if len(shown) < len(addresses):
            echo(f"  and {len(addresses) - len(shown)} more, which --dry-run lists")
    if len(report.left_out.get(LeftOut.NO_TEXT, ())) > report.post_count:
        echo('Say which element holds a post\'s text, like --selector "div.post".')
    for failure in report.failures:
        echo(f"Failed: {failure}", err=True)
    if report.failures:
        echo("Nothing was removed for a page that failed.", err=True)
    if _found_nothing(report):
        echo("No post was found.", err=True)
    counts = f"{len(report.added)} added, {len(report.changed)} changed, {len(report.removed)} removed"
    echo(f"{'Dry run, nothing written: ' if dry_run else ''}{counts}, {report.unchanged} unchanged.")


def _name_forgotten_folders(settings: Settings) -> None:
    from cloneapp.corpus.synced import synced_folder
    from cloneapp.sync.folder import SourceFolder

    known = {SourceFolder(settings, source).path for source in settings.sources}
    for folder in sorted({file.parent for file in synced_folder(settings).glob("*/*.md")} - known):
        echo(f"{folder} belongs to no source in site.toml, but is still read. Delete it to drop its posts.", err=True)


def _alert(settings: Settings, source: Source, count: int) -> None:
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
def _only_writer(settings: Settings, options: Options) -> Iterator[None]:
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
