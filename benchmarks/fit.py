"""What a fit report shows with no key: `python -m benchmarks.fit SITE OFFER...`.

An offer's page language is the start of its file's name, as in `fr-01.txt`, or else English. Each line that got
evidence is printed with it, for a reader to judge whether it bears on the line.
"""

import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from cloneapp.answering.events import Question
from cloneapp.clone import Clone
from cloneapp.fit.analysis import analyse
from cloneapp.fit.report import Report
from cloneapp.settings import load_settings


def main(site: str, *offers: str) -> None:
    counts: Counter[str] = Counter()
    slowest = 0.0
    with closing(Clone(load_settings(Path(site)))) as clone:
        clone.library.queries.warm_up()
        for path in map(Path, offers):
            offer = path.read_text(encoding="utf-8")
            locale = path.name[:2] if path.name[:2] in clone.library.corpus.locales else "en"
            started = time.perf_counter()
            *_, report, _ = analyse(clone, Question(offer, locale, may_spend=False))
            slowest = max(slowest, time.perf_counter() - started)
            assert isinstance(report, Report)
            lines = Counter(line.strip() for line in offer.splitlines() if line.strip())
            counts.update(lines=lines.total(), lost=(lines - Counter(row.requirement for row in report.rows)).total())
            print(path.name)
            for row in report.rows:
                if row.evidence:
                    print(f"  {row.requirement}")
                for evidence in row.evidence:
                    counts["passages"] += 1
                    print(f"    {counts['passages']}. {evidence.quotation}")
    print(f"{counts['lost']} of {counts['lines']} lines lost; {counts['passages']} passages; slowest {slowest:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
