"""`cloneapp init --from`: syncs a published site, and takes its owner's details."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cloneapp import SetupError
from cloneapp.cli.output import echo
from cloneapp.cli.sync import explain_write_error, sync_source
from cloneapp.languages.plurals import format_count
from cloneapp.settings import Settings, load_settings
from cloneapp.sync.github import normalize_source
from cloneapp.sync.owner import Owner, find_owner, write_settings
from cloneapp.sync.run import SyncOptions
from cloneapp.sync.sources import parse_source


def sync_new_site(folder: Path, given_source: str, *, url: str | None, selector: str | None) -> Owner:
    """Sync a source into a site that `init` is about to write, and return what it says of its owner."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        settings = load_settings(folder)
        source = parse_source(settings, given_source, url=url, selector=selector)
        with sync_source(settings, source, SyncOptions(refresh=True)) as (listing, report):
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
    if cv_headline:
        owner = replace(owner, tagline="")  # the persona holds the headline, and site.toml would win over it
    write_settings(load_settings(folder), owner)
    for line in _summarize_owner(load_settings(folder), owner, cv_headline):
        echo(line)


def _summarize_owner(settings: Settings, owner: Owner, cv_headline: str) -> Iterator[str]:
    """Yield what was learned of the owner, and then what is missing and how to add it."""
    counts = ", ".join(format_count(count, genre) for genre, count in owner.counts.most_common())
    demos = f" (left out: {format_count(owner.demo_count, 'sample page')} of the theme)" if owner.demo_count else ""
    personas = "".join(path.read_text(encoding="utf-8-sig") for path in settings.content.glob("persona/*.md"))
    is_copied = any(bio and bio in personas for bio in owner.bios.values())
    learned = {
        "Name": settings.name,
        "Tagline": settings.tagline or cv_headline,
        "Language": settings.default_locale,
        "Bio": ", ".join(owner.bio_addresses) + (", copied into the persona for you to edit" if is_copied else ""),
        "Photo": settings.photo and f"static/{settings.photo}",
        "Links": ", ".join(settings.links),
        "Writing": counts + demos,
    }
    yield "\nLearned:"
    yield from (f"  {label}: {value}" for label, value in learned.items() if value)

    missing = []
    if not settings.name:
        missing.append("Your name. Set name in site.toml.")
    if not owner.bio_addresses:
        missing.append("A bio: no about page was found. Fill in the persona.")
    if not settings.photo:
        found = f"{owner.photo.address} could not be taken. " if owner.photo else ""
        missing.append(f"A photo. {found}Put one in static/, and set photo.")
    if not owner.links and len(settings.links) < 2:
        missing.append("Links to your profiles. Add them to links.")
    if owner.cv_address:
        missing.append(f"The CV at {owner.cv_address}, which was not read. To use it, run: cloneapp profile FILE")
    if not settings.cv:
        missing.append("A CV to download. Put one in static/, and set cv.")
    if account := normalize_source(owner.links.get("GitHub", "")):
        missing.append(f"Your projects. Run: cloneapp sync {account}")
    if missing:
        yield "Missing:"
        yield from (f"  {line}" for line in missing)
    yield f"The settings are in {settings.content / 'site.toml'}. To take in new posts, run: cloneapp sync"
