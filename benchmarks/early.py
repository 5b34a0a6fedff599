"""How often the early start is kept: `python -m benchmarks.early SITE QUESTIONS`.

QUESTIONS is a file for `cloneapp eval`. The fake router picks each question's first expected post.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.keyed import faked, numbers
from cloneapp.answering import pipeline
from cloneapp.answering.events import Question, Turn
from cloneapp.clone import Clone
from cloneapp.evaluation.cases import Case, read_cases
from cloneapp.monitoring.stages import Stage
from tests.fakes import FakeClaude, triaged


def fate_of_start(clone: Clone, claude: FakeClaude, case: Case) -> str:
    posts = numbers(clone, (case.expect or [])[:1])
    claude.structured["verdict"] = triaged(language=case.locale, query=case.question, posts=posts)
    history = tuple(Turn(question, "An answer.") for question in case.before)
    events = pipeline.answer(clone, Question(case.question, case.locale, history))
    (query,) = (event for event in events if isinstance(event, Stage) and event.name == "query")
    return query.detail["early_start"]


def main(site: str, questions: str) -> None:
    with faked(site) as (clone, claude):
        by_kind = defaultdict(Counter)
        for case in read_cases(Path(questions)):
            by_kind[case.kind][fate_of_start(clone, claude, case)] += 1
        for kind, fates in by_kind.items():
            print(f"{kind}: {fates['kept']} of {fates.total()} kept, {fates['cancelled']} cancelled", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
