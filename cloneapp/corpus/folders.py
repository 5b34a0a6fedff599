"""Leaves a post out because of other files: its folder's, a vault's opt-in marks, or the blog's usual author.

In a vault, only marked notes are published. Removing the last mark must not publish all the others.
"""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter, ValidationError

from cloneapp.corpus import flags, headers
from cloneapp.corpus.generators import Generator, GeneratorConfig, is_bare_vault
from cloneapp.corpus.headers import MAX_HEADER_CHARS, NOTEBOOKS, Header, Unreadable, flatten
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.publication import is_bundle_index, is_kept_back
from cloneapp.languages.folding import fold
from cloneapp.settings import Settings

log = logging.getLogger(__name__)
_KEYS_BY_FOLDER = TypeAdapter(dict[str, str])
_USED_BEFORE = "notes here have opted in before"

DATA_SUFFIXES = (".json", ".yml", ".yaml", ".11tydata.js", ".11tydata.cjs", ".11tydata.mjs")
# Eleventy's file is named after its folder. The others are Quarto's, Material's, Lume's, Nuxt's and Docusaurus's.
_FOLDER_DATA = re.compile(
    r"(?:.*/)?(?:([^/]+)/\1\.(?:json|ya?ml|11tydata\.(?:json|ya?ml|[cm]?js))"
    r"|(?:_metadata|\.meta|_data|_dir|_category_)\.(?:ya?ml|json))"
)
_DATA_FLAG = re.compile(r"""(?:^|[{,])[ \t]*+["']?(\w++)["']?\s*+:\s*+(true|false)\b""", re.M)
_JEKYLL_NAME = re.compile(r"\d{2,4}-\d\d?-\d\d?-.")
_QIITA_KEYS = ("organizationurlname", "ignorepublish")
_TO_LET_IN = "To use it anyway, give it clone: true."

_Name = frozenset[str]  # its words, so that "Example, Ada" is "Ada Example"
_NOT_THE_NAME = re.compile(r"<[^<>]*>|\([^()]*\)|^(?:(?:written |posted )?by|par)\b|\.md$|^.*/(?=[\w.-]+$)")
_BETWEEN_NAMES = re.compile(r"[;&、]| (?:and|et|with|avec) ", re.I)
_MAX_AUTHORS, _NAME_CHARS = 50, 200


@dataclass(frozen=True)
class OptIn:
    """The key by which a note asks to be published, and how we know that the others do not."""

    key: str
    evidence: str
    is_marked: bool = False  # a note has the key now

    @property
    def reason(self) -> str:
        """What the owner is told about a note that lacks the key."""
        return (
            f"Only notes that opt in are used, since {self.evidence}. Give it {self.key}: true, "
            "or set publish_unmarked = true in site.toml to use every note."
        )


def find_opt_in_key(header: Header, generator: Generator) -> str:
    """Return the key, if any, by which this note shows that only marked notes of its vault are published."""
    if header.texts("dgpublish"):
        return "dg-publish"
    if flags.is_set(header, "publish"):
        return "publish"
    # Outside a vault, `share: true` turns on a theme's share buttons.
    return "share" if generator == "obsidian" and flags.is_set(header, "share") else ""


def find_opt_in(
    files: Iterable[PostFile], config: GeneratorConfig, settings: Settings, before: OptIn | None
) -> OptIn | None:
    """Return how the notes under `posts_dir` opt in, or None if they need not. `before` is the last result."""
    if settings.publish_unmarked:
        return None
    if marked := next((file for file in files if file.opt_in_key), None):
        return OptIn(marked.opt_in_key, f"{marked.path} has {marked.opt_in_key}", is_marked=True)
    if config.opt_in_key:
        return OptIn(config.opt_in_key, "Quartz has ExplicitPublish on")
    if config.generator == "obsidian" and is_bare_vault(settings.posts):
        return OptIn("publish", "posts_dir is a whole Obsidian vault")
    if before and (before.is_marked or before.evidence == _USED_BEFORE):
        return OptIn(before.key, _USED_BEFORE)
    key = _read_record(settings).get(str(settings.posts_dir))
    return OptIn(key, _USED_BEFORE) if key else None


def record_opt_in(opt_in: OptIn | None, settings: Settings) -> None:
    """Note in `data/` that this folder's notes opt in, for the processes that start after the last mark has gone."""
    if not opt_in or not opt_in.is_marked:
        return
    record, folder = _read_record(settings), str(settings.posts_dir)
    if folder not in record:
        try:
            settings.data.mkdir(exist_ok=True)
            _locate_record(settings).write_text(json.dumps({**record, folder: opt_in.key}) + "\n")
        except OSError as error:
            log.warning("%s cannot be written (%s). Make data/ writable.", _locate_record(settings), error.strerror)


def _locate_record(settings: Settings) -> Path:
    return settings.data / "opt-in.json"


def _read_record(settings: Settings) -> dict[str, str]:
    """Return the key of each `posts_dir` whose notes have opted in. A damaged record counts for the present one."""
    path = _locate_record(settings)
    if not os.path.exists(path):  # noqa: PTH110 (`Path.exists` raises for a folder that may not be entered)
        return {}
    try:
        return _KEYS_BY_FOLDER.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return {str(settings.posts_dir): "publish"}


def is_folder_data(path: str) -> bool:
    """Return whether the file gives its keys to every post in its folder."""
    return bool(_FOLDER_DATA.fullmatch(path))


def data_hides_folder(file: Path, settings: Settings) -> bool:
    """Return whether a folder's data file keeps it unpublished.

    Of JSON and JavaScript, only true and false are read.
    """
    try:
        text = headers.read_text(file)
        if file.suffix in (".yml", ".yaml"):
            unfenced = re.sub(r"^---.*", "", text, flags=re.M)
            header, _ = headers.parse(f"---\n{unfenced}\n---\n")
        else:
            header = Header(flatten(dict(_DATA_FLAG.findall(text))))
    except Unreadable:
        return may_hide_folder(file)
    return _hides_pages(header, settings) or bool(flags.find_stray_flag(header, "", settings.ignored_flags))


def index_hides_folder(header: Header, body: str, settings: Settings) -> bool:
    """Return whether a section index keeps the pages under it unpublished, as Zola and Hugo's `cascade` do."""
    cascade = header.values.get("cascade")
    for table in cascade if isinstance(cascade, list) else [cascade]:
        if isinstance(table, dict) and _hides_pages(Header(flatten(table)), settings):
            return True
    # On a section, `render = false` and the like are about its own page alone.
    if flags.find_stray_flag(header, body, (*settings.ignored_flags, "render", "permalink", "share")):
        return True
    return bool(flags.find_hiding_flag(header.without(settings.ignored_flags))) or is_kept_back(header)


def _hides_pages(header: Header, settings: Settings) -> bool:
    return bool(flags.find_draft_flag(header.without(settings.ignored_flags))) or is_kept_back(header)


def may_hide_folder(file: Path) -> bool:
    """Return whether a file that cannot be parsed holds a word that could hide its folder."""
    try:
        if not file.is_file():
            return True
        with file.open("rb") as opened:
            start = opened.read(MAX_HEADER_CHARS).replace(b"\0", b"").lower()
    except OSError:
        return True
    return any(word.encode() in start for word in (*flags.HIDING_FLAGS, "publish", "status", "cascade", "clone"))


def explain_unbuilt(root: Path, path: str, header: Header, config: GeneratorConfig, settings: Settings) -> str:
    """Return why the generator publishes nothing for this file; empty when it does, or cannot be told."""
    if flags.is_set(header, "clone"):
        return ""
    if reason := config.explain_unpublished(
        path, config.inherit_defaults(path, header).without(settings.ignored_flags)
    ):
        return f"{reason} {_TO_LET_IN}"
    file, generator = root / path, config.generator
    if generator == "jekyll" and "_posts" in file.parts and not _JEKYLL_NAME.match(file.name):
        return f"Jekyll ignores a post whose name does not start with a date. {_TO_LET_IN}"
    is_qiita = generator == "qiita" or any(key in header.values for key in _QIITA_KEYS)
    is_qiita = is_qiita or {"private", "updatedat"} <= header.values.keys()
    if is_qiita and "id" in header.values and not header.text("id"):
        return f"It has no id, so it was never sent to Qiita. {_TO_LET_IN}"
    return ""


def apply_folder_rules(files: list[PostFile], generator: Generator, opt_in: OptIn | None) -> list[PostFile]:
    """Return the files, with each post that another file keeps unpublished turned into a draft or a skipped file."""
    indexes = list(filter(_is_bundle, files))
    bundles = {_get_folder(file): file.path for file in indexes if _get_folder(file).name != "content"}
    draft_bundles = {_get_folder(file): file.path for file in indexes if file.status == "draft" or file.hides_folder}
    sections = {_get_folder(file): file.path for file in files if file.hides_folder and not _is_bundle(file)}
    paths = {file.path for file in files}

    def judge(file: PostFile) -> PostFile:
        place = PurePosixPath(file.path)
        hiding_file = _find_nearest(place, sections)
        # A draft bundle takes its parts, but not its translations, nor the bundles in it.
        if not hiding_file and not is_bundle_index(place):
            hiding_file = _find_nearest(place, draft_bundles)
        if hiding_file:
            return file.leave_out("draft", f"{hiding_file} keeps its folder unpublished.")
        if place.suffix.lower() in NOTEBOOKS and _list_rendered_paths(place) & paths:
            return file.leave_out("skipped", "The Markdown that was rendered from it is read instead.")
        if file.is_claimed:
            return file
        if opt_in and not file.opt_in_key:
            return file.leave_out("draft", opt_in.reason)
        if generator == "hugo" and (
            bundle := _find_nearest(place.parent if is_bundle_index(place) else place, bundles)
        ):
            return file.leave_out("skipped", f"Hugo takes it as a part of {bundle}, with no page. {_TO_LET_IN}")
        return file

    return [judge(file) if file.post else file for file in files]


def _get_folder(file: PostFile) -> PurePosixPath:
    return PurePosixPath(file.path).parent


def _find_nearest(place: PurePosixPath, by_folder: Mapping[PurePosixPath, str]) -> str:
    """Return the value for the nearest folder above `place`; empty when there is none."""
    if not by_folder:
        return ""
    return next((by_folder[folder] for folder in place.parents if folder in by_folder), "")


def _list_rendered_paths(source: PurePosixPath) -> set[str]:
    """Return the paths that the Markdown made from a notebook may have."""
    return {str(source.with_suffix(".md")), str(source.with_suffix(".markdown"))}


def _is_bundle(file: PostFile) -> bool:
    return is_bundle_index(PurePosixPath(file.path))


def read_authors(header: Header) -> tuple[str, ...]:
    """Return the authors that a header names."""
    written = header.listed("guestauthor") or header.listed("author", "authors")
    return tuple(dict.fromkeys(" ".join(name[:_NAME_CHARS].split()) for name in written[:_MAX_AUTHORS]))


def leave_out_guests(files: list[PostFile], own_names: Collection[str]) -> list[PostFile]:
    """Return one blog's files, with each post skipped that names neither the owner nor the usual author.

    The usual author is named on over half of the posts. With none, all stay: `author` may be a reviewed book's.
    """
    owner = _parse_names(own_names)
    named = {file.path: _parse_names(file.authors) for file in files if file.post and file.post.genre == "post"}
    counts = Counter(name for names in named.values() for name in names)
    usual = {name for name, count in counts.items() if 2 * count > len(named)}
    by_owner = sum(_has_match(names, owner) for names in named.values())  # under any spelling
    if not usual and 2 * by_owner <= len(named):
        return files
    hosts = owner | usual

    def judge(file: PostFile) -> PostFile:
        names = named.get(file.path)
        if not names or file.is_taken_in or _has_match(names, hosts):
            return file
        reason = (
            f"It is a guest's post, by {' and '.join(file.authors)}. "
            "To use it as yours, give it clone: true, or add the name to authors in site.toml."
        )
        return file.leave_out("skipped", reason)

    return [judge(file) for file in files]


def _parse_names(written: Iterable[str]) -> frozenset[_Name]:
    return frozenset(name for text in written for name in _split_names(text))


@lru_cache(maxsize=1024)
def _split_names(text: str) -> tuple[_Name, ...]:
    """Split "Ada Example and Bo Li" into two names. A comma between single words turns one name round."""
    names = []
    for part in _BETWEEN_NAMES.split(_NOT_THE_NAME.sub("", fold(text).strip())):
        pieces = [re.findall(r"[^\W_]+", piece) for piece in part.split(",")]
        names += pieces
        if len(pieces) == 2 and len(pieces[0]) == 1:
            names.append(pieces[1] + pieces[0])
    return tuple(frozenset(words) for words in names if words)


def _has_match(names: Iterable[_Name], known: Collection[_Name]) -> bool:
    return any(_is_same_person(name, other) for name in names for other in known)


def _is_same_person(name: _Name, known: _Name) -> bool:
    """Return whether `name` may be a spelling of `known`: "ada", "A. Example", "adaexample", "Dr Ada Example"."""
    if name <= known or (len(known) > 1 and known <= name):
        return True
    initials = {word[0] for word in known - name}
    if name & known and name - known <= initials:
        return True
    joined, other = sorted((name, known), key=len)
    if len(joined) > 1 or len(other) != 2:
        return False
    first, last = other
    return not joined.isdisjoint((first + last, last + first, first[0] + last, last[0] + first))
