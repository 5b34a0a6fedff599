"""`cloneapp sync`: brings posts, projects and papers into `data/synced`."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from filelock import FileLock, Timeout

from cloneapp import SetupError
from cloneapp.cli.output import echo, show_progress
from cloneapp.corpus.dates import today
from cloneapp.corpus.synced import list_source_folders, locate_synced_folder
from cloneapp.monitoring.alerts import Alerts
from cloneapp.retrieval.library import Library
from cloneapp.settings import Settings, SyncSource, load_settings
from cloneapp.store.database import Store, StoreUnavailable
from cloneapp.sync import limits
from cloneapp.sync.fetching import open_client
from cloneapp.sync.folder import SourceFolder
from cloneapp.sync.listing import Listing
from cloneapp.sync.page.reading import LeftOut
from cloneapp.sync.run import SourceSync, SyncOptions, SyncReport
from cloneapp.sync.sources import check_selector, open_source, parse_source, remember_source

_EXAMPLES = 3  # addresses shown for each reason, outside a dry run


class _AlreadyRunning(SetupError):
    """Another run holds the lock, and will report on the sources itself."""


@click.command()
@click.argument("source", required=False)
@click.option("--url", metavar="ADDRESS", help="Where the folder, preview, feed or PDF is published.")
@click.option("--selector", metavar="CSS", help="The element that holds a post's text, if it is not found.")
@click.option("--dry-run", is_flag=True, help="Show what would be added, changed and removed, and write nothing.")
@click.option("--force", is_flag=True, help="Delete withdrawn posts for good, and accept that a sitemap has gone.")
@click.option("--refresh", is_flag=True, help="Read every page again, changed or not.")
def sync(source: str | None, url: str | None, selector: str | None, dry_run: bool, force: bool, refresh: bool) -> None:
    """Read a published site, GitHub projects or papers.

    SOURCE is a site's address, a built site's folder, a feed, github:USER, or a PDF's file, folder or address. It is
    remembered: without one, all are read again.
    """
    settings = load_settings()
    if not settings.content.is_dir():
        raise SetupError(f"There is no site in {settings.site}. Go to its folder, or run cloneapp init.")
    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with a SOURCE.")
    sources = list(settings.sources)
    if source:
        sources = [parse_source(settings, source, url=url, selector=selector)]
    if not sources:
        echo("There is no source to sync. Name one, like: cloneapp sync https://example.org")
    options = SyncOptions(dry_run=dry_run, force=force, refresh=refresh)
    succeeded = [_sync_or_explain(settings, each, options) for each in sources]
    if not source:
        _handle_dropped_sources(settings, options)
    if not dry_run:
        _erase_other_copies(settings)
    if not all(succeeded):
        raise SystemExit(1)


@contextmanager
def sync_source(settings: Settings, source: SyncSource, options: SyncOptions) -> Iterator[tuple[Listing, SyncReport]]:
    """Sync one source with a progress bar, print the report, and give both while the source is open."""
    check_selector(source.selector)
    with _hold_sync_lock(settings, options), open_client() as client:
        listing = open_source(settings, source, client, force=options.force)
        echo(f"Reading {source.source} by {listing.method.value}.")
        with show_progress("Pages") as update:
            report = SourceSync(settings, source, listing, options).run(update)
        _print_report(report, options)
        yield listing, report


def explain_write_error(error: OSError, folder: Path) -> str:
    """Say which file cannot be written and what to do. An error in the middle of a write names no file."""
    fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check its permissions and its disk"
    return f"{error.filename or folder} cannot be written ({error.strerror}). {fix}, and run it again."


def _sync_or_explain(settings: Settings, source: SyncSource, options: SyncOptions) -> bool:
    """Sync one source, printing any error instead of raising it. Return whether all went well."""
    try:
        with sync_source(settings, source, options) as (_, report):
            if not (report.found_nothing or options.dry_run):
                remember_source(settings, source)
    except _AlreadyRunning as error:
        echo(f"Error: {error}", err=True)
        return False
    except SetupError as error:
        report = SyncReport(error=str(error))
    except OSError as error:
        report = SyncReport(error=explain_write_error(error, locate_synced_folder(settings)), is_urgent=True)
    if report.error:
        unchanged = "" if report.removed or report.is_urgent else f" Nothing was removed for {source.source}."
        echo(f"Error: {report.error}{unchanged}", err=True)
    if not options.dry_run:
        _tell_owner(settings, source, report)
    return not (report.error or report.failures or report.found_nothing)


def _print_report(report: SyncReport, options: SyncOptions) -> None:
    if options.dry_run:
        for verb, addresses in {"add": report.added, "change": report.changed}.items():
            for address in addresses:
                echo(f"would {verb} {address}")
    for address, reason in report.removed.items():
        echo(f"{'would remove' if options.dry_run else 'removed'} {address} ({reason.value})")
    for address in report.deleted:
        echo(f"{'would delete' if options.dry_run else 'deleted'} {address}")
    if report.removed and not options.force:
        echo("A removed post is kept aside, and returns with its page. To delete those for good, add --force.")
    _print_left_out(report, in_full=options.dry_run)
    for failure in report.failures:
        echo(f"Failed: {failure}", err=True)
    if report.failures:
        echo("Nothing was removed for a page that failed.", err=True)
    if report.found_nothing and not report.error:
        echo("No post was found.", err=True)
    prefix = "Dry run, nothing written: " if options.dry_run else ""
    counts = f"{len(report.added)} added, {len(report.changed)} changed, {len(report.removed)} removed"
    echo(f"{prefix}{counts}, {report.unchanged} unchanged.")


def _print_left_out(report: SyncReport, *, in_full: bool) -> None:
    for reason, addresses in report.left_out.items():
        echo(f"Left out {len(addresses)}: {reason.value}")
        shown = addresses if in_full else addresses[:_EXAMPLES]
        for address in shown:
            echo(f"  {address}")
        if len(shown) < len(addresses):
            echo(f"  and {len(addresses) - len(shown)} more, which --dry-run lists")
    if len(report.left_out.get(LeftOut.NO_TEXT, ())) > report.post_count:
        echo('Say which element holds a post\'s text, like --selector "div.post".')


def _handle_dropped_sources(settings: Settings, options: SyncOptions) -> None:
    """Name the folders whose source has left site.toml. With --force, delete the posts that sync wrote there."""
    known = list_source_folders(settings)
    for path in sorted(locate_synced_folder(settings).glob("[!.]*/")):
        folder = SourceFolder(path)
        if path.name in known or not (posts := folder.read_posts()):
            continue
        if not options.force or options.dry_run:
            echo(f"{path} belongs to no source in site.toml, so it is out of use. To delete it, add --force.")
            continue
        with _hold_sync_lock(settings, options):
            folder.delete_all(posts.values())
        echo(f"deleted {path}, which belongs to no source")


def _erase_other_copies(settings: Settings) -> None:
    """Take withdrawn text out of the cache of posts and the index, since no server may be running to do it."""
    if locate_synced_folder(settings).exists() and any(
        (settings.data / name).exists() for name in ("cache", "embeddings")
    ):
        Library(load_settings(settings.site))  # opening it brings both up to date, with no paid call


def _tell_owner(settings: Settings, source: SyncSource, report: SyncReport) -> None:
    """Put the source's error on the overview, or take it off. Send an alert for it, or for many removals."""
    folder = SourceFolder.for_source(settings, source)
    news = ""
    if len(report.removed) > limits.FEW_REMOVALS:
        news = f"{len(report.removed)} posts from {source.source} seem withdrawn, and are out of use until they return."
    with suppress(OSError):  # which the run has met too, and reported
        if not report.error:
            folder.clear_failure()
        elif folder.path.exists():
            failure = folder.record_failure(f"Syncing {source.source}: {report.error}", is_urgent=report.is_urgent)
            news = failure.message if failure.is_urgent else news
    if news and settings.notify_urls.get_secret_value():
        _send_alert(settings, folder.path.name, news)


def _send_alert(settings: Settings, source_name: str, body: str) -> None:
    """Send an alert, at most one a day for each source."""
    store = Store(settings)
    try:
        alerts = Alerts(settings, store)
        alerts.queue(f"sync:{source_name[-10:]}:{today()}", "sync needs your attention", body)
        alerts.send_due()
    except StoreUnavailable:
        echo("The alert could not be sent, since the store is unavailable.", err=True)
    finally:
        store.close()


@contextmanager
def _hold_sync_lock(settings: Settings, options: SyncOptions) -> Iterator[None]:
    """Keep other runs out, unless this is a dry run. Raise SetupError when another is under way."""
    if options.dry_run:
        yield
        return
    locate_synced_folder(settings).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(locate_synced_folder(settings) / ".lock", timeout=0):
            yield
    except Timeout:
        raise _AlreadyRunning("Another cloneapp sync is running. Wait for it to finish.") from None
