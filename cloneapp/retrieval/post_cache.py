"""Keeps the published posts and their terms in `data/cache/posts.zip`, so that a start reads only what has changed.

Nothing else is kept, not even a name. Drafts, and the files that can hide a folder, are judged again at every start.
"""

import logging
from dataclasses import replace

from filelock import FileLock, Timeout

from cloneapp.corpus.blog import Blog, Stamp, stamp
from cloneapp.corpus.links import find_images
from cloneapp.retrieval.cache_file import Contents, StoredPosts, read_contents, read_posts, write_posts
from cloneapp.retrieval.cache_key import cache_key
from cloneapp.retrieval.files import make_cache_folder, remove_unfinished
from cloneapp.retrieval.term_table import TermTable
from cloneapp.settings import Settings

log = logging.getLogger(__name__)


class PostCache:
    """One site's cache. No fault of the file is an error: at worst, the next start reads every post."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = settings.data / "cache" / "posts.zip"
        self._last_blog: Blog | None = None  # with the file's stamp, as the last update left them
        self._last_stamp: Stamp | None = None

    def load(self) -> tuple[Blog, TermTable]:
        """What `read_blog` and `Postings` may start from. Both are empty unless the file is whole and applies."""
        stored = read_posts(self._file, cache_key(self._settings))
        if not stored:
            self._remove()
            return Blog(), TermTable()
        # An image can come or go, and a link can come to lead out of the folder, while a post's stamp stays the same.
        root, read = self._settings.posts, {}
        for file in stored.files:
            if not (root / file.path).is_symlink():
                read[file.path] = replace(file, images=find_images(file.image_sources, file.path, root))
        blog = Blog(
            locales=frozenset(stored.contents.locales),
            stamps={path: stored.contents.stamps[path] for path in read},
            read=read,
            config_key=stored.contents.config_key,
        )
        return blog, stored.terms

    def update(self, blog: Blog, terms: TermTable) -> None:
        """Make the file hold the posts of `blog` and no others. It is cheap when nothing has changed."""
        if blog is self._last_blog and stamp(self._file) == self._last_stamp:
            return
        if not blog.posts and not self._file.parent.exists():
            return
        try:
            make_cache_folder(self._file.parent)
            with FileLock(self._file.with_name(".posts.lock"), timeout=0):
                remove_unfinished(self._file)
                self._replace_if_outdated(blog, terms)
                self._last_blog, self._last_stamp = blog, stamp(self._file)
        except Timeout:
            pass  # another process is writing, and the next call checks what it wrote
        except OSError:
            self._remove_unless_published(blog)
            self._last_blog, self._last_stamp = blog, stamp(self._file)

    def _replace_if_outdated(self, blog: Blog, terms: TermTable) -> None:
        if not blog.posts or blog.is_behind:
            self._remove()
        elif blog is self._last_blog:
            # Another process wrote it. Writing back would never end between two whose settings differ.
            self._remove_unless_published(blog)
        elif read_contents(self._file) != (contents := self._contents_of(blog)):
            self._remove()  # first, so that a withdrawn post is gone even if the writing fails
            files = [blog.read[post.path] for post in blog.posts]
            write_posts(self._file, StoredPosts(contents, files, terms))

    def _contents_of(self, blog: Blog) -> Contents:
        return Contents(
            key=cache_key(self._settings),
            locales=sorted(blog.locales),
            config_key=blog.config_key,
            stamps={post.path: blog.stamps[post.path] for post in blog.posts},
            translation_keys=[post.translation_key for post in blog.posts],
        )

    def _remove_unless_published(self, blog: Blog) -> None:
        """Remove the file unless each post in it is one that `blog` publishes, in the same version."""
        stored = read_contents(self._file)
        if not stored or not stored.stamps.items() <= self._contents_of(blog).stamps.items():
            self._remove()

    def _remove(self) -> None:
        try:
            self._file.unlink(missing_ok=True)
        except OSError as error:
            if stamp(self._file):
                log.warning("%s is out of date and cannot be removed (%s). Delete it.", self._file, error.strerror)
