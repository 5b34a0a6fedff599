"""How many rewordings reach an answer from the inbox: `python -m benchmarks.rewordings [FILE]`.

Each line of the file has a `locale`, a `question` and its `answer`, rewordings under `same`, and questions under
`different` that must not get the answer. All the answers are published together on a copy of the sample site.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.sites import ROOT
from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question
from cloneapp.clone import Clone
from cloneapp.reporting.publishing import add_answer
from cloneapp.settings import load_settings

Case = dict[str, Any]


def _what_is_seen(clone: Clone, text: str, case: Case) -> str:
    *_, done = pipeline.answer(clone, Question(text, case["locale"], may_spend=False))
    assert isinstance(done, Done)
    if done.outcome == "answer" and any(source.heading == case["question"] for source in done.sources):
        return "answer"
    return "first" if done.related and done.related[0].source.heading == case["question"] else "missed"


def _score(label: str, site: Path, cases: list[Case], **settings: str) -> None:
    clone = Clone(load_settings(site, **settings))
    same: Counter[str] = Counter()
    different: Counter[str] = Counter()
    for case in cases:
        same.update(_what_is_seen(clone, text, case) for text in case["same"])
        different.update(_what_is_seen(clone, text, case) for text in case["different"])
    clone.close()
    reached = same["answer"] + same["first"]
    print(
        f"{label}: {reached} of {same.total()} reached ({same['answer']} as the answer); "
        f"{different['answer']} of {different.total()} different questions got it as an answer"
    )


def _index(site: Path) -> None:
    environment = {**os.environ, "CLONE_SITE": str(site)}
    subprocess.run([sys.executable, "-m", "cloneapp", "index"], env=environment, check=True, capture_output=True)


def main() -> None:
    file = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".jsonl")
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        for name in ("content", "posts"):
            shutil.copytree(ROOT / name, site / name)
        _index(site)
        for case in cases:
            add_answer(load_settings(site), case["locale"], case["question"], case["answer"])
        _score("Local model, just published", site, cases)
        _index(site)
        _score("Local model, indexed", site, cases)
        _score("No model", site, cases, local_model="")


if __name__ == "__main__":
    main()
