"""How well a fit report reads job offers with no key: `python -m benchmarks.fit SITE [LABELS]`.

Each line of the labels names an offer's `file` beside it, its `locale`, and a few words from each of its `essential`
and `optional` requirements. Every row is printed with its passage, for a reader to judge.
"""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from cloneapp.answering.events import Question
from cloneapp.clone import Clone
from cloneapp.fit.analysis import analyse
from cloneapp.fit.report import Report
from cloneapp.settings import load_settings

_LABELS = Path(__file__).parent / "offers/labels.jsonl"


def _report_on(offer: str, locale: str, clone: Clone) -> Report:
    *_, report, _ = analyse(clone, Question(offer, locale, may_spend=False))
    assert isinstance(report, Report)
    return report


def _score(report: Report, labels: dict[str, Any]) -> Counter[str]:
    """Prints the report's rows, and counts those that hold a labelled requirement."""
    asked = labels["essential"] + labels["optional"]
    counts = Counter(rows=len(report.rows), asked=len(asked))
    for row in report.rows:
        held = [words for words in asked if words in row.requirement]
        is_essential = any(words in labels["essential"] for words in held)
        if not held:
            mark = "NOT ASKED"
        elif row.essential != is_essential:
            mark = "WRONG RANK"
        else:
            mark = "ok"
        counts[mark] += 1
        print(f"  [{mark}] {row.requirement}")
        if row.source:
            counts["passages"] += 1
            print(f"      {row.source.label}: {row.quotation}")
    listed = " ".join([*(row.requirement for row in report.rows), *report.left_out])
    for words in asked:
        if words not in listed:
            counts["missed"] += 1
            print(f"  [MISSED] {words}")
    print(f"  Found: {', '.join(skill.name for skill in report.skills_found)}")
    print(f"  Not found: {', '.join(report.skills_not_found)}")
    return counts


def main() -> None:
    file = Path(sys.argv[2]) if len(sys.argv) > 2 else _LABELS
    total: Counter[str] = Counter()
    with closing(Clone(load_settings(Path(sys.argv[1])))) as clone:
        clone.library.queries.warm_up()
        for labels in map(json.loads, file.read_text().splitlines()):
            report = _report_on((file.parent / labels["file"]).read_text(), labels["locale"], clone)
            print(f"{labels['file']}: {report.title}")
            total += _score(report, labels)
    print(
        f"{total['rows'] - total['NOT ASKED']} of {total['rows']} rows are requirements, "
        f"{total['WRONG RANK']} of them wrongly essential or optional; "
        f"{total['asked'] - total['missed']} of {total['asked']} requirements are listed; "
        f"{total['passages']} rows have a passage"
    )


if __name__ == "__main__":
    main()
