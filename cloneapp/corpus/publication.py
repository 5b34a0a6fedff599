"""Decides whether a file is a published post. In doubt, it is a draft."""

import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from cloneapp.corpus.headers import MAX_HEADER_CHARS, Header, flatten
from cloneapp.markup import scan_lines
from cloneapp.settings import Settings

_NO = {"false", "no", "off", "0", "n", "non"}
_YES = {"true", "yes", "on", "1", "y", "oui"}
_HIDING_FLAGS = (
    "draft", "isdraft", "private", "hidden", "hide", "unlisted", "unpublished", "secret", "wip",
    "password", "ignorepublish", "eleventyexcludefromcollections", "brouillon",
)  # fmt: skip
_SHOWING_FLAGS = ("published", "ispublished", "publish", "public", "visible", "share", "dgpublish")
_STATUS_KEYS = ("status", "poststatus", "visibility", "state")
_PUBLIC_STATUSES = {"published", "publish", "public", "live", "released", "done", "final", "publié", "公開"}
_DRAFT_NAME = re.compile(r"[\W\d_]*(drafts?|unpublished|private|wip|brouillons?|trash|下書き|非公開)", re.I)
_DRAFT_WORD = re.compile(r"(?<![a-z])(drafts|unpublished|brouillons|draft[ _-]posts|下書き)(?![a-z])", re.I)
_DRAFT_FILE = re.compile(r"^_|^\.|^draft[._]|[._]draft(\.|$)|[(\[]draft[)\]]", re.I)
_DRAFT_TITLE = re.compile(r"[\[(【](draft|wip|brouillon|下書き)[\])】]|^(draft|wip|brouillon) ?:", re.I)
_FOLDER_DATA = re.compile(r"(?:.*/)?([^/]+)/\1\.(?:json|11tydata\.(?:json|[cm]?js))")
_DATA_FLAG = re.compile(r"""(?:^|[{,])\s*["']?(\w+)["']?\s*:\s*(true|false)\b""", re.M)
_DRAFT_TAGS = {"draft", "private", "unpublished", "brouillon", "下書き"}
_TEMPLATE_FOLDERS = {"archetypes", "scaffolds", "_templates", "_layouts", "_includes", "_partials", "_site"}
_NOT_POSTS = re.compile(r"_index|license|changelog|contributing|code_of_conduct|404", re.I)
_LIST_LAYOUTS = {"home", "archive", "archives", "tags", "categories", "list", "search", "redirect"}


def draft_by_path(path: PurePath) -> bool:
    folders = path.parts[:-1]
    if any(_DRAFT_NAME.fullmatch(folder) or folder.startswith(".") for folder in folders):
        return True
    # A bundle's folder is named after its post, which may well be about drafts.
    if any(map(_DRAFT_WORD.search, folders[:-1] if is_bundle_index(path) else folders)):
        return True
    # `_my-post/index.md` is a hidden bundle, while `_posts/` and `_articles/` are collections.
    name = path.parent.name if is_bundle_index(path) else path.stem
    return bool(_DRAFT_FILE.search(name)) and not path.name.startswith("_index.")


def is_bundle_index(path: PurePath) -> bool:
    return path.name.startswith("index.") and len(path.parts) > 1


def draft_by_header(header: Header) -> bool:
    if _has_hiding_flag(header):
        return True
    if any(value.lower() in _NO | {"draft"} for value in header.texts(*_SHOWING_FLAGS, "permalink", "render")):
        return True
    if any(value.lower() not in _PUBLIC_STATUSES for value in header.words(*_STATUS_KEYS)):
        return True
    build = header.values.get("build")
    if isinstance(build, dict) and str(build.get("render")).lower() in ("never", "false"):
        return True
    tags = header.words("tags", "tag", "categories", "category")
    return is_set(header, "headless") or any(tag.lower() in _DRAFT_TAGS for tag in tags)


def _has_hiding_flag(header: Header) -> bool:
    return any(value.lower() not in _NO for value in header.texts(*_HIDING_FLAGS))


def draft_by_text(title: str, body: str) -> bool:
    """A title such as `[Draft] Leaving`, or Obsidian's line of tags, such as `#career #draft`."""
    if _DRAFT_TITLE.search(title):
        return True
    lines = (line.lower().split() for line, in_code in scan_lines(body) if line.startswith("#") and not in_code)
    return any(all(w.startswith("#") for w in words) and _DRAFT_TAGS & {w[1:] for w in words} for words in lines)


def hides_folder(header: Header) -> bool:
    """Whether a section index keeps the pages under it unpublished, as Zola and Hugo's `cascade` do."""
    cascade = header.values.get("cascade")
    tables = [Header(flatten(t)) for t in (cascade if isinstance(cascade, list) else [cascade]) if isinstance(t, dict)]
    return _has_hiding_flag(header) or any(map(draft_by_header, tables)) or any(map(_is_kept_back, [header, *tables]))


def may_hide_folder(index: Path) -> bool:
    """For an index whose header cannot be read: whether it holds a word that could be hiding its pages."""
    try:
        with index.open("rb") as file:
            start = file.read(MAX_HEADER_CHARS).replace(b"\0", b"").lower()
    except OSError:
        return True
    return any(word.encode() in start for word in (*_HIDING_FLAGS, "cascade", "clone"))


def is_folder_data(path: str) -> bool:
    """Eleventy gives every post in a folder the keys of the data file that is named after the folder."""
    return bool(_FOLDER_DATA.fullmatch(path))


def data_hides_folder(text: str) -> bool:
    """Only plain true and false are read, which works for JSON and JavaScript alike."""
    header = Header(flatten(dict(_DATA_FLAG.findall(text))))
    return draft_by_header(header) or _is_kept_back(header)


def is_set(header: Header, key: str) -> bool:
    return header.text(key).lower() in _YES


def is_flag(value: str) -> bool:
    return value.lower() in _YES | _NO


def is_filtered_out(path: PurePath, settings: Settings) -> bool:
    if settings.include and not any(_matches(path, glob) for glob in settings.include):
        return True
    return any(_matches(path, glob) for glob in settings.exclude)


def left_out_by_path(path: PurePath, settings: Settings) -> bool:
    if is_filtered_out(path, settings) or _TEMPLATE_FOLDERS.intersection(path.parts):
        return True
    name = path.name.partition(".")[0]
    at_top = len(path.parts) == 1
    if path.parts[0].lower() == "templates" or (at_top and name.lower() in ("readme", "index")):
        return True
    return bool(_NOT_POSTS.fullmatch(name)) and (at_top or name == "_index")


def _is_kept_back(header: Header) -> bool:
    return bool(header.text("clone")) and not is_set(header, "clone")


def left_out_by_header(header: Header) -> bool:
    if _is_kept_back(header):
        return True
    is_template = bool(re.fullmatch(r"\{\{.*\}\}|<%.*%>", header.text("title")))
    return is_template or header.text("layout") in _LIST_LAYOUTS or "pagination" in header.values


def _matches(path: PurePath, glob: str) -> bool:
    """A glob matches a file, or any folder above it; `**/` may stand for no folder at all."""
    glob = glob.replace("\\", "/").removeprefix("./").strip("/")
    candidates = [str(path), *map(str, path.parents[:-1]), *(() if "/" in glob else path.parts)]
    return any(fnmatchcase(c, g) for c in candidates for g in (glob, glob.replace("**/", "")))
