"""Decides whether one file is a published post. In doubt, it is a draft.

Each `explain_…` function returns the reason that the owner is shown, or an empty text when its rules do not apply.
"""

import re
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePath
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from cloneapp.corpus import flags
from cloneapp.corpus.headers import Header
from cloneapp.corpus.urls import is_same_site, page_key
from cloneapp.markup import scan_lines
from cloneapp.settings import Settings

EXACTLY = "="  # starts an entry of `include` or `exclude` that names one file or address, and is no glob
_DRAFT_NAME = re.compile(r"[\W\d_]*(drafts?|unpublished|private|wip|brouillons?|trash|下書き|非公開)", re.I)
_DRAFT_WORD = re.compile(r"(?<![a-z])(drafts|unpublished|brouillons|draft[ _-]posts|下書き)(?![a-z])", re.I)
_DRAFT_FILE = re.compile(r"^_|^\.|^draft[._]|[._]draft(\.|$)|[(\[]draft[)\]]", re.I)
_DRAFT_TITLE = re.compile(r"[\[(【](draft|wip|brouillon|下書き)[\])】]|^(draft|wip|brouillon)\s?[:：]", re.I)
_TEMPLATE_FOLDERS = {
    "archetypes", "scaffolds", "_templates", "_layouts", "_includes", "_partials", "_site", "_extensions", "_freeze",
}  # fmt: skip
_NOT_POSTS_AT_TOP = re.compile(r"readme|index|licen[sc]e|changelog|contributing|code_of_conduct|404", re.I)
_NOT_POSTS_ANYWHERE = re.compile(r"(?:UN)?LICEN[SC]E(?:[-_][A-Z\d]+)*|COPYING|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT")
_LIST_LAYOUTS = {"home", "archive", "archives", "tags", "categories", "list", "search", "redirect"}
_KEYS_WITH_OTHER_USES = ("share", "status", "visibility", "state", "hide", "protected")
_WHOLE_ADDRESS = re.compile(r"(?P<site>https?://[\w.:-]+)(?P<path>[^?#]*)\??(?P<query>[^#]*).*", re.I)


def is_bundle_index(path: PurePath) -> bool:
    """Return whether the file stands for the folder that it is in, as `trip/index.md` does."""
    return path.name.startswith("index.") and len(path.parts) > 1


def is_folder_index(path: PurePath) -> bool:
    """Return whether the file is Hugo's or Zola's `_index.md`, which describes a folder and is no post."""
    return path.name.startswith("_index.")


def explain_draft_path(path: PurePath) -> str:
    """Return why the file's name, or that of a folder above it, marks a draft."""
    folders = path.parts[:-1]
    # A bundle's folder is named after its post, which may well be about drafts.
    sections = folders[:-1] if is_bundle_index(path) else folders
    for folder in folders:
        is_marked = _DRAFT_NAME.fullmatch(folder) or folder.startswith(".")
        if is_marked or (folder in sections and _DRAFT_WORD.search(folder)):
            return f"It is in the folder {folder}."
    # `_my-post/index.md` is a hidden bundle, while `_posts/` and `_articles/` are collections.
    name = path.parent.name if is_bundle_index(path) else path.stem
    if _DRAFT_FILE.search(name) and not is_folder_index(path):
        return "Its name starts with _ or a dot, or says draft."
    return ""


def explain_draft_flag(header: Header, body: str, settings: Settings) -> str:
    """Return why a flag marks a draft, in the header or in text that was meant as one."""
    if flag := flags.find_draft_flag(header.without(settings.ignored_flags)):
        key = flag.removeprefix("a value for ").partition(":")[0]
        if key in _KEYS_WITH_OTHER_USES:
            fix = f'If {key} does not hide posts on your site, set ignored_flags = ["{key}"] in site.toml.'
            return f"Its header has {flag}. {fix}"
        return f"Its header has {flag}."
    if not is_kept_back(header) and (flag := flags.find_stray_flag(header, body, settings.ignored_flags)):
        fix = "If it is published, start it with a header between lines of ---, then a sentence."
        return f"It has {flag} outside its header's own keys. {fix}"
    return ""


def explain_draft_text(title: str, body: str) -> str:
    """Return why a title such as `[Draft] Leaving`, or a line of tags such as `#career #draft`, marks a draft."""
    if found := _DRAFT_TITLE.search(title):
        return f"Its title has {found[0]!r}."
    for line, in_code in scan_lines(body):
        if in_code or not line.startswith("#"):
            continue
        words = line.split()
        if all(word.startswith("#") for word in words) and any(flags.is_draft_tag(word[1:]) for word in words):
            return "It has a line of tags that marks a draft."
    return ""


def is_filtered_out(path: PurePath, settings: Settings) -> bool:
    """Return whether `include` or `exclude` leaves the path out."""
    return bool(explain_filtered_path(path, settings))


def explain_filtered_path(path: PurePath, settings: Settings) -> str:
    """Return why `include` or `exclude` leaves the path out."""
    return _explain_filter(partial(_matches, path), settings)


def explain_filtered_address(address: str, settings: Settings) -> str:
    """Return why `include` or `exclude` leaves a published page out."""
    return _explain_filter(partial(_matches_address, address), settings)


def describe_unmatched(settings: Settings, paths: Collection[str], addresses: Collection[str] = ()) -> Iterator[str]:
    """Yield a sentence for each glob of `include` and `exclude` that matches none of the paths and addresses."""
    for setting, globs in (("include", settings.include), ("exclude", settings.exclude)):
        for glob in globs:
            is_matched = any(_matches(PurePath(path), glob) for path in paths)
            if not is_matched and not any(_matches_address(address, glob) for address in addresses):
                fix = "Write a path from inside posts_dir, or a synced address, in the same case."
                yield f"{glob!r} in {setting} matches nothing. {fix}"


def _explain_filter(matches: Callable[[str], bool], settings: Settings) -> str:
    if settings.include and not any(map(matches, settings.include)):
        return "It matches nothing in include."
    return next((f"It matches {glob!r} in exclude." for glob in settings.exclude if matches(glob)), "")


def explain_non_post_path(path: PurePath) -> str:
    """Return why the path is that of a template, a README or the like."""
    if _TEMPLATE_FOLDERS.intersection(path.parts) or path.parts[0].lower() == "templates":
        return "It is in a folder of templates or built pages."
    name = path.name.partition(".")[0]
    if _NOT_POSTS_ANYWHERE.fullmatch(name) or (len(path.parts) == 1 and _NOT_POSTS_AT_TOP.fullmatch(name)):
        return "Its name is that of a home page, a README, a licence or the like."
    return ""


def is_kept_back(header: Header) -> bool:
    """Return whether the owner keeps the file from the clone with `clone: false`."""
    return bool(header.listed("clone")) and not flags.is_set(header, "clone")


def explain_non_post_header(header: Header) -> str:
    """Return why the header is that of a template, a list of pages, or a file that is kept from the clone."""
    if is_kept_back(header):
        return "Its header has clone: false."
    if re.fullmatch(r"\{\{.*\}\}|<%.*%>", header.text("title")):
        return "It is a template."
    if header.text("layout") in _LIST_LAYOUTS or not header.values.keys().isdisjoint(("pagination", "listing")):
        return "It is a list of other pages."
    return ""


def explain_widget(header: Header) -> str:
    """Return why the file is a block of a home page, as Hugo's Academic theme has them."""
    has_widget = header.text("widget") and not flags.is_yes_or_no(header.text("widget"))
    if has_widget or flags.is_unset(header, "active") or header.text("type") in ("widget_page", "landing"):
        return "It is a block of a home page, or has active: false."
    return ""


def _matches(path: PurePath, glob: str) -> bool:
    """Return whether a glob matches the file, or any folder above it. `**/` may stand for no folder at all."""
    path, glob = PurePath(normalize("NFC", str(path))), normalize("NFC", glob)  # macOS decomposes accents in names
    if glob.startswith(EXACTLY):
        return path.as_posix() == glob.removeprefix(EXACTLY)
    glob = glob.replace("\\", "/").removeprefix("./").strip("/")
    candidates = [str(path), *map(str, path.parents[:-1])]
    if "/" not in glob:
        candidates += path.parts
    spellings = (glob, glob.replace("**/", ""))
    return any(fnmatchcase(candidate, spelling) for candidate in candidates for spelling in spellings)


def _matches_address(address: str, glob: str) -> bool:
    """Return whether a glob names the page, by its path or its whole address. `a/**` covers the page at `a/` too."""
    if glob.startswith(EXACTLY):
        named = glob.removeprefix(EXACTLY)
        return named == address or bool(_WHOLE_ADDRESS.fullmatch(named) and page_key(named) == page_key(address))
    page = urlsplit(address)
    if whole := _WHOLE_ADDRESS.fullmatch(glob):
        if not is_same_site(whole["site"], address):
            return False
        if whole["query"] and whole["query"] != page.query:
            return False
        glob = whole["path"].strip("/") or "**"
    place, glob = PurePath(unquote(page.path).strip("/")), unquote(glob)
    return _matches(place, glob) or fnmatchcase(f"{place}/", glob.lstrip("/"))
