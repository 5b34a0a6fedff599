"""The `[[sources]]` of site.toml: naming one from the command line, and remembering it."""

from pathlib import Path

import tomlkit
from cssselect import SelectorError

from cloneapp import SetupError
from cloneapp.settings import Settings, Source
from cloneapp.sync.addresses import is_web_address
from cloneapp.sync.folder import SourceFolder
from cloneapp.sync.page.tree import compiled


def source_from_arguments(settings: Settings, written: str, *, url: str | None, selector: str | None) -> Source:
    """The source that the owner means. One that is already known keeps the options that are not given again."""
    if url and not is_web_address(url):
        raise SetupError(f"--url {url} is not a full address. Start it with https://.")
    if not is_web_address(written):
        path = Path(written).expanduser().absolute()  # not resolved: it may be a link to the current release
        written = str(path.relative_to(settings.site) if path.is_relative_to(settings.site) else path)
    known = next((source for source in settings.sources if is_same(settings, source, Source(source=written))), None)
    given = {key: value for key, value in {"url": url, "selector": selector}.items() if value is not None}
    return (known or Source(source=written)).model_copy(update=given)


def is_same(settings: Settings, source: Source, other: Source) -> bool:
    return SourceFolder(settings, source).path == SourceFolder(settings, other).path


def check_selector(selector: str) -> None:
    try:
        if selector:
            compiled(selector)
    except SelectorError as error:
        raise SetupError(f'The selector {selector!r} is not CSS ({error}). Write it like "div.post".') from None


def remember(settings: Settings, source: Source) -> None:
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
    known = [index for index, table in enumerate(tables) if is_same(settings, source, Source(source=table["source"]))]
    if known:
        tables[known[0]] = values
    else:
        tables.append(values)
    path.write_text(tomlkit.dumps(document), encoding="utf-8")
