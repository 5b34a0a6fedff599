"""`cloneapp init --from`: syncs a published site, and takes its owner's details."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cloneapp import SetupError
from cloneapp.cli.output import echo
from cloneapp.cli.sync import explain_write_error, synced_source

if TYPE_CHECKING:
    from cloneapp.sync.owner import Owner


def sync_new_site(folder: Path, given_source: str, *, url: str | None, selector: str | None) -> Owner:
    """Sync a source into a site that `init` is about to write, and return what it says of its owner."""
    from cloneapp.settings import load_settings
    from cloneapp.sync.owner import find_owner
    from cloneapp.sync.run import Options
    from cloneapp.sync.sources import source_from_arguments

    try:
        folder.mkdir(parents=True, exist_ok=True)
        settings = load_settings(folder)
        source = source_from_arguments(settings, given_source, url=url, selector=selector)
        with synced_source(settings, source, Options(refresh=True)) as (listing, report):
            if report.error:
                raise SetupError(report.error)
            if report.found_nothing:
                raise SetupError(
                    f"{given_source} gave no post, so no site was made. Check the address, or use --selector."
                )
            return find_owner(settings, source, listing, report)
    except OSError as error:
        raise SetupError(explain_write_error(error, folder)) from None


def adopt_owner(folder: Path, owner: Owner, *, cv_headline: str) -> None:
    """Write the source and the owner's details into the new site's settings, and say what was taken.

    A CV's headline suits a recruiter better than a blog's motto, so it is the tagline when there is one.
    """
    from cloneapp.settings import load_settings
    from cloneapp.sync.owner import write_settings

    if cv_headline:
        owner = replace(owner, tagline="")  # the persona holds the headline, and site.toml would win over it
    write_settings(load_settings(folder), owner)
    settings = load_settings(folder)
    echo(f"\nName: {settings.name or '(none found)'}\nTagline: {settings.tagline or cv_headline or '(none found)'}")
    echo(f"Language: {settings.default_locale}\nChange these in {settings.content / 'site.toml'}.")
    echo("To take in new posts, run: cloneapp sync")
