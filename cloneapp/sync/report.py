"""What one run did with one source."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from cloneapp.sync.page.reading import LeftOut


@dataclass
class Report:
    """What was added, changed, removed and left out. Each list holds addresses, unless it says otherwise."""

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
        """How many posts the source gave in this run."""
        return len(self.added) + len(self.changed) + self.unchanged

    @property
    def found_nothing(self) -> bool:
        """Whether the source gave no post, lost none, and has none that another source holds."""
        return not (self.post_count or self.removed or self.withheld or LeftOut.OTHER_SOURCE in self.left_out)
