"""Decides whether a file is a published post. In doubt, it is a draft."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePath

from cloneapp.corpus.headers import Header
from cloneapp.settings import Settings

_NO = {"false", "no", "off", "0", "n", "non"}
_YES = {"true", "yes", "on", "1", "y", "oui"}
_HIDING_FLAGS = (
    "draft", "isdraft", "private", "hidden", "hide", "unlisted", "unpublished", "secret", "wip",
    "password", "ignorepublish", "brouillon",
)  # fmt: skip
_SHOWING_FLAGS = ("published", "ispublished", "publish", "public", "visible", "share", "dgpublish")
_STATUS_KEYS = ("status", "poststatus", "visibility", "state")
_PUBLIC_STATUSES = {"published", "publish", "public", "live", "released", "done", "final", "publié", "公開"}
_DRAFT_NAME = re.compile(r"[._]*(drafts?|unpublished|private|wip|brouillons?|trash|下書き|非公開)", re.I)
_DRAFT_FILE = re.compile(r"^_|^\.|^draft[._]|[._]draft(\.|$)", re.I)
_DRAFT_TAGS = {"draft", "private", "unpublished", "brouillon", "下書き"}
_TEMPLATE_FOLDERS = {"archetypes", "scaffolds", "_templates", "_layouts", "_includes", "_partials", "_site"}
_NOT_POSTS = re.compile(r"_index|license|changelog|contributing|code_of_conduct|404", re.I)
_LIST_LAYOUTS = {"home", "archive", "archives", "tags", "categories", "list", "search", "redirect"}


def draft_by_path(path: PurePath) -> bool:
    folders = path.parts[:-1]
    if any(_DRAFT_NAME.fullmatch(folder) or folder.startswith(".") for folder in folders):
        return True
    # `_my-post/index.md` is a hidden bundle, while `_posts/` and `_articles/` are collections.
    name = path.parent.name if path.name.startswith("index.") else path.stem
    return bool(_DRAFT_FILE.search(name)) and not path.name.startswith("_index.")


def draft_by_header(header: Header) -> bool:
    if any(value.lower() not in _NO for value in header.texts(*_HIDING_FLAGS)):
        return True
    if any(value.lower() in _NO | {"draft"} for value in header.texts(*_SHOWING_FLAGS, "permalink", "render")):
        return True
    if any(value.lower() not in _PUBLIC_STATUSES for value in header.words(*_STATUS_KEYS)):
        return True
    build = header.values.get("build")
    if isinstance(build, dict) and str(build.get("render")).lower() in ("never", "false"):
        return True
    return is_set(header, "headless") or any(tag.lower() in _DRAFT_TAGS for tag in header.words("tags"))


def hides_folder(header: Header) -> bool:
    """Whether a section index keeps the pages under it unpublished, as Zola and Hugo's `cascade` do."""
    cascade = header.values.get("cascade")
    tables = [t for t in (cascade if isinstance(cascade, list) else [cascade]) if isinstance(t, dict)]
    return is_set(header, "draft") or any(draft_by_header(Header(table)) for table in tables)


def is_set(header: Header, key: str) -> bool:
    return header.text(key).lower() in _YES


def is_flag(value: str) -> bool:
    return value.lower() in _YES | _NO


def left_out_by_path(path: PurePath, settings: Settings) -> bool:
    if settings.include and not any(_matches(path, glob) for glob in settings.include):
        return True
    if any(_matches(path, glob) for glob in settings.exclude) or _TEMPLATE_FOLDERS.intersection(path.parts):
        return True
    name = path.name.partition(".")[0]
    at_top = len(path.parts) == 1
    if path.parts[0].lower() == "templates" or (at_top and name.lower() in ("readme", "index")):
        return True
    return bool(_NOT_POSTS.fullmatch(name)) and (at_top or name == "_index")


def left_out_by_header(header: Header) -> bool:
    if (clone := header.text("clone")) and clone.lower() not in _YES:
        return True
    is_template = bool(re.fullmatch(r"\{\{.*\}\}|<%.*%>", header.text("title")))
    return is_template or header.text("layout") in _LIST_LAYOUTS or "pagination" in header.values


def _matches(path: PurePath, glob: str) -> bool:
    """A glob matches a file, or any folder above it; `**/` may stand for no folder at all."""
    glob = glob.replace("\\", "/").removeprefix("./").strip("/")
    candidates = [str(path), *map(str, path.parents[:-1]), *(() if "/" in glob else path.parts)]
    return any(fnmatchcase(c, g) for c in candidates for g in (glob, glob.replace("**/", "")))
