"""What one run did with one source."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from cloneapp.sync.page.reading import LeftOut


@dataclass
class Report:
    """Each list holds addresses."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    left_out: defaultdict[LeftOut, list[str]] = field(default_factory=lambda: defaultdict(list))
    failures: list[str] = field(default_factory=list)  # a sentence for each page that could not be read
    withheld: list[str] = field(default_factory=list)  # too many to remove without --force
    languages: Counter[str] = field(default_factory=Counter)  # of the posts that were read
    authors: Counter[str] = field(default_factory=Counter)

    @property
    def post_count(self) -> int:
        return len(self.added) + len(self.changed) + self.unchanged
