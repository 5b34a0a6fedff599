"""What one run did with one source."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from cloneapp.sync.page.reading import LeftOut


@dataclass
class Report:
    """What was added, changed, removed and left out. Each list holds addresses, unless it says otherwise."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: dict[str, LeftOut] = field(default_factory=dict)  # taken out of use by this run, and why
    deleted: list[str] = field(default_factory=list)  # for good, by --force
    unchanged: int = 0
    left_out: defaultdict[LeftOut, list[str]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)  # a sentence for each page that could not be read
    error: str = ""  # what is wrong with the source as a whole
    is_urgent: bool = False  # the error is no passing outage
    had_posts: bool = False  # before this run, in use or kept aside
    languages: Counter[str] = field(default_factory=Counter)  # of the posts that were read
    authors: Counter[str] = field(default_factory=Counter)

    @property
    def post_count(self) -> int:
        """How many posts the source gave in this run."""
        return len(self.added) + len(self.changed) + self.unchanged

    @property
    def found_nothing(self) -> bool:
        """Whether the source has never given a post, and has none that another source holds."""
        is_kept_from_it = self.left_out.keys() & {LeftOut.OTHER_SOURCE, LeftOut.HELD_BACK}
        return not (self.post_count or self.had_posts or is_kept_from_it)
