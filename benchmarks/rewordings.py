"""How many rewordings reach an answer from the inbox: `python -m benchmarks.rewordings [FILE]`.

Each line of the file has a `locale`, a `question` and its `answer`, rewordings under `same`, and questions under
`different` that must not get the answer. All the answers are published together on a copy of the sample site.

The thresholds were chosen on `rewordings.jsonl`, the default. `rewordings.blind.jsonl` was written without sight of
the code. Both are model-labelled.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from benchmarks.sites import ROOT
from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question
from cloneapp.clone import Clone
from cloneapp.owner.answer_files import Draft
from cloneapp.owner.answers import name_answers_file, plan_answer
from cloneapp.owner.editing import change_files
from cloneapp.settings import load_settings

Case = dict[str, Any]


@dataclass(frozen=True)
class Score:
    rewordings: int
    as_the_answer: int
    as_the_first_result: int
    different_questions: int
    wrongly_answered: int

    @property
    def reached(self) -> int:
        return self.as_the_answer + self.as_the_first_result


def read_cases(file: Path) -> list[Case]:
    return [json.loads(line) for line in file.read_text().splitlines()]


def publish(site: Path, cases: list[Case], *, is_unlisted: bool = False) -> None:
    """Adds each case's answer to the site, with no wording ticked."""
    settings = load_settings(site)
    for case in cases:
        draft = Draft(case["question"], case["answer"], is_unlisted=is_unlisted)
        change_files(settings, "Saved an answer", plan_answer(settings, name_answers_file(case["locale"]), draft))


def score(clone: Clone, cases: list[Case]) -> Score:
    """Asks every question of every case with no key, and counts those that meet the case's answer."""
    same = [_what_is_seen(clone, text, case) for case in cases for text in case["same"]]
    different = [_what_is_seen(clone, text, case) for case in cases for text in case["different"]]
    return Score(
        rewordings=len(same),
        as_the_answer=same.count("answer"),
        as_the_first_result=same.count("first"),
        different_questions=len(different),
        wrongly_answered=different.count("answer"),
    )


def _what_is_seen(clone: Clone, text: str, case: Case) -> Literal["answer", "first", "missed"]:
    *_, done = pipeline.answer(clone, Question(text, case["locale"], may_spend=False))
    assert isinstance(done, Done)
    if done.outcome == "answer" and any(source.heading == case["question"] for source in done.sources):
        return "answer"
    if done.related and done.related[0].heading == case["question"]:
        return "first"
    return "missed"


def _report(label: str, site: Path, cases: list[Case], **settings: str) -> None:
    with closing(Clone(load_settings(site, **settings))) as clone:
        found = score(clone, cases)
    print(
        f"{label}: {found.reached} of {found.rewordings} reached ({found.as_the_answer} as the answer); "
        f"{found.wrongly_answered} of {found.different_questions} different questions got it as an answer"
    )


def _index(site: Path) -> None:
    environment = {**os.environ, "CLONE_SITE": str(site)}
    subprocess.run([sys.executable, "-m", "cloneapp", "index"], env=environment, check=True, capture_output=True)


def main() -> None:
    file = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".jsonl")
    cases = read_cases(file)
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        for name in ("content", "posts"):
            shutil.copytree(ROOT / name, site / name)
        _index(site)
        publish(site, cases)
        _report("Local model, just published", site, cases)
        _index(site)
        _report("Local model, indexed", site, cases)
        _report("No model", site, cases, local_model="")
        publish(site, cases, is_unlisted=True)
        _index(site)
        _report("Only when asked, local model", site, cases)
        _report("Only when asked, no model", site, cases, local_model="")


if __name__ == "__main__":
    main()
