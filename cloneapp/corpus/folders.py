"""The rules by which other files, or the generator's habits, keep a post unpublished."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from cloneapp.corpus import flags, headers
from cloneapp.corpus.formats import NOTEBOOKS
from cloneapp.corpus.generators import Generator
from cloneapp.corpus.headers import MAX_HEADER_CHARS, Header, Unreadable, flatten
from cloneapp.corpus.opt_in import OptIn
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.publication import is_bundle_index, is_kept_back
from cloneapp.corpus.site_config import SiteConfig
from cloneapp.settings import Settings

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


def is_folder_data(path: str) -> bool:
    """Whether the file gives its keys to every post in its folder."""
    return bool(_FOLDER_DATA.fullmatch(path))


def data_hides_folder(file: Path, settings: Settings) -> bool:
    """Whether a folder's data file keeps it unpublished. Of JSON and JavaScript, only true and false are read."""
    try:
        text = headers.read_text(file)
        if file.suffix in (".yml", ".yaml"):
            unfenced = re.sub(r"^---.*", "", text, flags=re.M)
            header, _ = headers.parse(f"---\n{unfenced}\n---\n")
        else:
            header = Header(flatten(dict(_DATA_FLAG.findall(text))))
    except Unreadable:
        return may_hide_folder(file)
    return _hides_pages(header, settings) or bool(flags.stray_flag(header, "", settings.ignored_flags))


def index_hides_folder(header: Header, body: str, settings: Settings) -> bool:
    """Whether a section index keeps the pages under it unpublished, as Zola and Hugo's `cascade` do."""
    cascade = header.values.get("cascade")
    for table in cascade if isinstance(cascade, list) else [cascade]:
        if isinstance(table, dict) and _hides_pages(Header(flatten(table)), settings):
            return True
    # On a section, `render = false` and the like are about its own page alone.
    if flags.stray_flag(header, body, (*settings.ignored_flags, "render", "permalink", "share")):
        return True
    return bool(flags.hiding_flag(header.without(settings.ignored_flags))) or is_kept_back(header)


def _hides_pages(header: Header, settings: Settings) -> bool:
    return bool(flags.header_flag(header.without(settings.ignored_flags))) or is_kept_back(header)


def may_hide_folder(file: Path) -> bool:
    """For a file that cannot be read: whether it holds a word that could be hiding its folder."""
    try:
        if not file.is_file():
            return True
        with file.open("rb") as opened:
            start = opened.read(MAX_HEADER_CHARS).replace(b"\0", b"").lower()
    except OSError:
        return True
    return any(word.encode() in start for word in (*flags.HIDING_FLAGS, "publish", "status", "cascade", "clone"))


def why_never_built(root: Path, path: str, header: Header, config: SiteConfig, settings: Settings) -> str:
    """Why the generator publishes nothing for this file; empty when it does, or cannot be told."""
    if flags.is_set(header, "clone"):
        return ""
    if reason := config.why_unpublished(path, config.inherited(path, header).without(settings.ignored_flags)):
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
    """The files, with each post that another file keeps unpublished turned into a draft or a skipped file."""
    indexes = list(filter(_is_bundle, files))
    bundles = {_folder_of(file): file.path for file in indexes if _folder_of(file).name != "content"}
    draft_bundles = {_folder_of(file): file.path for file in indexes if file.status == "draft" or file.hides_folder}
    sections = {_folder_of(file): file.path for file in files if file.hides_folder and not _is_bundle(file)}
    paths = {file.path for file in files}

    def judged(file: PostFile) -> PostFile:
        place = PurePosixPath(file.path)
        hiding_file = _nearest(place, sections)
        # A draft bundle takes its parts, but not its translations, nor the bundles in it.
        if not hiding_file and not is_bundle_index(place):
            hiding_file = _nearest(place, draft_bundles)
        if hiding_file:
            return file.left_out("draft", f"{hiding_file} keeps its folder unpublished.")
        if place.suffix.lower() in NOTEBOOKS and _renderings(place) & paths:
            return file.left_out("skipped", "The Markdown that was rendered from it is read instead.")
        if file.is_claimed:
            return file
        if opt_in and not file.opt_in_key:
            return file.left_out("draft", opt_in.reason)
        if generator == "hugo" and (bundle := _nearest(place.parent if is_bundle_index(place) else place, bundles)):
            return file.left_out("skipped", f"Hugo takes it as a part of {bundle}, with no page. {_TO_LET_IN}")
        return file

    return [judged(file) if file.post else file for file in files]


def _folder_of(file: PostFile) -> PurePosixPath:
    return PurePosixPath(file.path).parent


def _nearest(place: PurePosixPath, by_folder: Mapping[PurePosixPath, str]) -> str:
    """The value for the nearest folder above `place`; empty when there is none."""
    if not by_folder:
        return ""
    return next((by_folder[folder] for folder in place.parents if folder in by_folder), "")


def _renderings(source: PurePosixPath) -> set[str]:
    """The paths that the Markdown made from a notebook may have."""
    return {str(source.with_suffix(".md")), str(source.with_suffix(".markdown"))}


def _is_bundle(file: PostFile) -> bool:
    return is_bundle_index(PurePosixPath(file.path))
