"""What became of one file of the blog."""

import datetime
from dataclasses import dataclass

from cloneapp.corpus.dates import ALWAYS, NEVER
from cloneapp.corpus.documents import Document, Problem, Status


@dataclass(frozen=True)
class PostFile:
    """A file with its post, or with the reason why it has none."""

    path: str
    status: Status
    post: Document | None = None
    problem: Problem | None = None
    reason: str = ""  # why it is a draft or skipped
    image_sources: tuple[str, ...] = ()  # the local images that it names, as written
    images: tuple[tuple[str, str], ...] = ()  # those that exist: as written, and the file under `posts_dir`
    authors: tuple[str, ...] = ()
    start: datetime.datetime = ALWAYS
    expiry: datetime.datetime = NEVER
    hides_folder: bool = False
    opt_in_key: str = ""  # such as `dg-publish`, which shows that only marked notes are published
    is_claimed: bool = False  # it has `clone: true` or a `published_url`, so no generator's habit leaves it out
    is_taken_in: bool = False  # it has `clone: true`, so it is used whoever wrote it
    translations: tuple[str, ...] = ()  # the `translation_key` of each post that it names as a translation

    def leave_out(self, status: Status, reason: str) -> "PostFile":
        """Return a copy without the post, and with the reason why it is not used."""
        return PostFile(self.path, status, reason=reason, opt_in_key=self.opt_in_key)
