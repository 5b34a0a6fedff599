"""The `[[sources]]` of site.toml: naming one from the command line, opening it, and remembering it."""

from pathlib import Path

import httpx
import tomlkit
from cssselect import SelectorError

from cloneapp import SetupError
from cloneapp.corpus.synced import name_source_folder
from cloneapp.corpus.urls import get_path, is_web_address
from cloneapp.files import open_atomic
from cloneapp.settings import Settings, SyncSource
from cloneapp.sync import github, papers
from cloneapp.sync.folder import SourceFolder
from cloneapp.sync.listing import Listing, check_address, list_pdf_address, open_site
from cloneapp.sync.page.tree import compile_selector
from cloneapp.variables import read_dotenv


def parse_source(settings: Settings, written: str, *, url: str | None, selector: str | None) -> SyncSource:
    """Return the source that the owner means. One that is already known keeps the options that are not given again."""
    if url and not is_web_address(url):
        raise SetupError(f"--url {url} is not a full address. Start it with https://.")
    if account := github.normalize_source(written):
        written = account
    elif not is_web_address(written):
        path = Path(written).expanduser().absolute()  # not resolved: it may be a link to the current release
        written = str(path.relative_to(settings.site) if path.is_relative_to(settings.site) else path)
    source = SyncSource(source=written)
    for known in settings.sources:
        if name_source_folder(known) == name_source_folder(source):
            source = known
            break
    given = {key: value for key, value in {"url": url, "selector": selector}.items() if value is not None}
    return source.model_copy(update=given)


def open_source(settings: Settings, source: SyncSource, client: httpx.Client, *, force: bool) -> Listing:
    """List what a source of any kind has now. Raise SetupError."""
    folder = SourceFolder.for_source(settings, source)
    last = folder.read_state() if folder.has_posts() else None
    if github.normalize_source(source.source):
        api = github.GitHub(client, read_dotenv(settings.site))
        return github.list_projects(source.source, api, has_posts=last is not None)
    # A source keeps its kind: a site's folder may hold nothing but a CV for a moment, while it is built.
    was_pdfs, was_site = bool(last and last.is_pdfs), bool(last and last.visits and not last.is_pdfs)
    if is_web_address(source.source):
        address = check_address(source.source)
        if was_pdfs or get_path(address).lower().endswith(".pdf"):
            return list_pdf_address(address, client)
    else:
        path = settings.site / Path(source.source).expanduser()
        if was_pdfs or (not was_site and papers.holds_papers(path)):
            return papers.list_files(path, source.url and check_address(source.url))
    return open_site(source, settings.site, client, last, force=force)


def check_selector(selector: str) -> None:
    """Raise SetupError if a selector is given that is not CSS."""
    try:
        if selector:
            compile_selector(selector)
    except SelectorError as error:
        raise SetupError(f'The selector {selector!r} is not CSS ({error}). Write it like "div.post".') from None


def remember_source(settings: Settings, source: SyncSource) -> None:
    """Add the source to site.toml, or update it there. The owner's comments and layout stay."""
    if source in settings.sources:
        return
    path = settings.content / "site.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    if "sources" not in document:
        document.add(tomlkit.nl())
        document.add(tomlkit.comment("What `cloneapp sync` reads. Keep every other setting above this line."))
    tables = document.setdefault("sources", tomlkit.aot())
    values = source.model_dump(exclude_defaults=True)
    for index, table in enumerate(tables):
        if name_source_folder(source) == name_source_folder(SyncSource(source=table["source"])):
            tables[index] = values
            break
    else:
        tables.append(values)
    save_settings(path, tomlkit.dumps(document))


def save_settings(path: Path, text: str) -> None:
    """Replace site.toml in one step, so that a full disk cannot cut it short."""
    with open_atomic(path.resolve()) as file:
        file.write(text.encode())
