"""Every post under `posts_dir` and `data/synced`, read again only where a file has changed."""

import datetime
import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

from cloneapp.corpus import synced
from cloneapp.corpus.dates import ALWAYS, NEVER
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.folders import (
    DATA_SUFFIXES,
    OptIn,
    apply_folder_rules,
    find_opt_in,
    is_folder_data,
    leave_out_guests,
)
from cloneapp.corpus.generators import read_generator_config
from cloneapp.corpus.headers import MARKDOWN
from cloneapp.corpus.links import make_page_url
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.posts import BlogFolder, read_post
from cloneapp.corpus.publication import (
    describe_unmatched,
    explain_draft_path,
    explain_non_post_path,
    is_bundle_index,
    is_filtered_out,
    is_folder_index,
)
from cloneapp.settings import Settings

Stamp = tuple[int, int, int, int]  # modified, changed, size, inode
_NEVER_ENTERED = {".git", ".venv", "node_modules"}
_OTHER_FORMATS = (
    ".rst", ".adoc", ".asciidoc", ".ipynb", ".html", ".htm", ".org", ".textile", ".typ", ".mdoc", ".docx",
    ".xml", ".wxr", ".zip", ".json",
)  # fmt: skip
_EXPORT_NAME = re.compile("ghost|export|backup|posts|feed", re.I)  # most JSON is no export


def scan_files(root: Path, suffixes: tuple[str, ...] = MARKDOWN) -> dict[str, Stamp]:
    """Return a stamp for each file under `root`, by relative path. Linked folders are not entered."""
    stamps = {}
    folders = [(str(root), "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _NEVER_ENTERED:
                    folders.append((entry.path, f"{prefix}{entry.name}/"))
            elif entry.name.lower().endswith(suffixes) and (found := stamp_file(entry.path)):
                stamps[prefix + entry.name] = found
    return stamps


def stamp_file(path: str | Path) -> Stamp | None:
    """Return a value that changes when the file does.

    Return None for anything but a plain file, since reading a pipe would never end.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time of a scan)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def fingerprint(parts: Iterable[object]) -> str:
    """Return a short hash of the parts' texts."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(f"{part}\0".encode(errors="replace"))
    return digest.hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class Blog:
    """Every file of the blog at one moment."""

    files: tuple[PostFile, ...] = ()  # by path, each with its present status
    posts: tuple[Document, ...] = ()  # published, newest first
    fingerprint: str = ""
    valid_until: datetime.datetime = ALWAYS  # when the next post is due to appear or expire
    locales: frozenset[str] = frozenset()
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    read: Mapping[str, PostFile] = field(default_factory=dict)  # each file as judged by itself
    config_key: str = ""  # a fingerprint of the generator's rules and our filters, under which `read` was judged
    config_problem: Problem | None = None
    own_names: frozenset[str] = frozenset()
    opt_in: OptIn | None = None
    is_behind: bool = False  # `files` lacks the additions and edits that are in `read`

    @cached_property
    def by_slug(self) -> dict[tuple[str, str], PostFile]:
        """The published files, by locale and slug."""
        return {(file.post.locale, file.post.slug): file for file in self.files if file.post}

    @cached_property
    def images(self) -> frozenset[str]:
        """The paths of the images that published posts show."""
        return frozenset(path for file in self.files for _, path in file.images)

    @cached_property
    def pages(self) -> frozenset[Document]:
        """Those of `posts` that are pages, projects or papers."""
        return frozenset(post for post in self.posts if post.genre != "post")

    @property
    def problems(self) -> list[Problem]:
        return list(filter(None, (self.config_problem, *(file.problem for file in self.files))))


def read_blog(
    settings: Settings, locales: Collection[str], now: datetime.datetime, before: Blog, names: Collection[str] = ()
) -> Blog:
    """Return the blog as it is on disk, or `before` itself when nothing has changed. `names` are the personas'."""
    root = settings.posts
    stamps = _scan_blog(root, settings)
    folder = BlogFolder(root, read_generator_config(root), settings, locales)
    config_key = fingerprint([folder.config, settings.include, settings.exclude])
    own_names = frozenset(filter(None, (settings.name, *settings.authors, *names)))
    can_reuse = frozenset(locales) == before.locales and config_key == before.config_key
    is_same = can_reuse and stamps == before.stamps and own_names == before.own_names
    if is_same and now < before.valid_until and not before.is_behind:
        return before
    read = {}
    for path in sorted(stamps):
        is_unchanged = can_reuse and before.stamps.get(path) == stamps[path]
        read[path] = before.read[path] if is_unchanged else _read_file(path, folder)
    own = [_apply_schedule(now, file) for file in read.values() if not synced.is_synced(file.path)]
    fetched = [file for file in read.values() if synced.is_synced(file.path)]
    opt_in = find_opt_in(own, folder.config, settings, before.opt_in)
    judged = leave_out_guests(apply_folder_rules(own, folder.config.generator, opt_in), own_names)
    judged += synced.join_translations(_leave_out_synced_guests(fetched, own_names))
    files = _assign_addresses([file for file in judged if file.path.lower().endswith(MARKDOWN)])
    due = (time for file in read.values() for time in (file.start, file.expiry) if time > now)
    blog = Blog(
        valid_until=min(due, default=NEVER),
        locales=frozenset(locales),
        stamps=stamps,
        read=read,
        config_key=config_key,
        config_problem=folder.config.problem,
        own_names=own_names,
        opt_in=opt_in,
    )
    return _replace_files(blog, files)


def _leave_out_synced_guests(files: list[PostFile], own_names: Collection[str]) -> list[PostFile]:
    """Leave out the guests of each source, which is a blog with a usual author of its own. `files` are by path."""
    by_source = groupby(files, key=lambda file: file.path.removeprefix(synced.PREFIX).partition("/")[0])
    return [file for _, source_files in by_source for file in leave_out_guests(list(source_files), own_names)]


def describe_unread(settings: Settings) -> str:
    """Return two sentences on the files under `posts_dir` in formats that we do not read; empty when there are none."""
    counts = _count_other_formats(scan_files(settings.posts, _OTHER_FORMATS), settings)
    if not counts:
        return ""
    listed = ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common())
    return f"Not read: {listed}. For such posts, run cloneapp sync with your site's address or built folder."


def _count_other_formats(paths: Iterable[str], settings: Settings) -> Counter[str]:
    """Count, by extension, the files that could be published writing."""
    counts: Counter[str] = Counter()
    for place in map(PurePosixPath, paths):
        is_data = place.suffix.lower() == ".json" and not _EXPORT_NAME.search(place.name)
        if not (
            is_data or explain_draft_path(place) or explain_non_post_path(place) or is_filtered_out(place, settings)
        ):
            counts[place.suffix.lower()] += 1
    return counts


def describe_unmatched_globs(settings: Settings) -> list[str]:
    """Return a sentence for each glob of `include` and `exclude` that matches no file and no synced address."""
    if not settings.include and not settings.exclude:
        return []
    return list(
        describe_unmatched(settings, scan_files(settings.posts, ("",)), synced.read_visited_addresses(settings))
    )


def apply_removals_only(before: Blog, latest: Blog) -> Blog:
    """Keep the posts of `before` that `latest` still publishes. This is for a folder that keeps changing."""
    published = {post.path for post in latest.posts}
    files = tuple(file for file in before.files if not file.post or file.path in published)
    return _replace_files(replace(latest, is_behind=True), files)


def _replace_files(blog: Blog, files: tuple[PostFile, ...]) -> Blog:
    """Return the blog with these files, their posts and their fingerprint."""
    posts = [file.post for file in files if file.post]
    posts.sort(key=lambda post: post.date or datetime.date.min, reverse=True)
    parts: list[object] = []
    for post in posts:
        parts += (post.path, post.title, post.date, post.tags, post.excerpt, post.url, post.body)
        parts += (post.genre, post.updated, post.categories)
    return replace(blog, files=files, posts=tuple(posts), fingerprint=fingerprint(parts))


def _scan_blog(root: Path, settings: Settings) -> dict[str, Stamp]:
    stamps = {}
    for path, file_stamp in scan_files(root, MARKDOWN + DATA_SUFFIXES).items():
        is_read = path.lower().endswith(MARKDOWN) or is_folder_data(f"{root.name}/{path}")
        if is_read and not synced.is_synced(path):  # `posts_dir` may be the site's own folder
            stamps[path] = file_stamp
    return stamps | synced.select_files(scan_files(synced.locate_synced_folder(settings), (".md",)), settings)


def _read_file(path: str, folder: BlogFolder) -> PostFile:
    try:
        path.encode()
        if synced.is_synced(path):
            return synced.read_synced(path, folder.settings, folder.locales)
        return read_post(path, folder)
    except Exception as error:  # one bad file never stops the rest
        name = path.encode(errors="replace").decode()
        place = PurePosixPath(name)
        may_hide = is_folder_index(place) or is_bundle_index(place) or not name.lower().endswith(MARKDOWN)
        message = f"The file cannot be read ({type(error).__name__}). Check its name and its header."
        return PostFile(name, "error", problem=Problem(name, message, fatal=True), hides_folder=may_hide)


def _apply_schedule(now: datetime.datetime, file: PostFile) -> PostFile:
    """Return the file, or a draft in its place when `now` is before its date or past its expiry."""
    if now < file.start:
        return file.leave_out("draft", "Its date is still to come. It appears then.")
    if now >= file.expiry:
        return file.leave_out("draft", "Its expiry date has passed.")
    return file


def _assign_addresses(files: list[PostFile]) -> tuple[PostFile, ...]:
    """Give each post its own URL. The oldest keeps a shared slug, so links outlive later posts."""
    taken: set[tuple[str, str]] = set()
    wanted = {(file.post.locale, file.post.slug) for file in files if file.post}
    addressed = {}
    for file in sorted(files, key=_get_sort_date):
        if post := file.post:
            slug = post.slug
            if (post.locale, slug) in taken:
                slug = f"{post.slug}-{post.date}"
                if not post.date or (post.locale, slug) in taken or (post.locale, slug) in wanted:
                    slug = f"{post.slug}-{fingerprint([post.path])[:6]}"
            taken.add((post.locale, slug))
            url = post.url or make_page_url(post.locale, slug)
            addressed[file.path] = replace(file, post=replace(post, slug=slug, url=url))
    return tuple(addressed.get(file.path, file) for file in files)


def _get_sort_date(file: PostFile) -> datetime.date:
    return file.post.date if file.post and file.post.date else datetime.date.max
