"""How often the early start is kept, and what it saves: `python -m benchmarks.early SITE QUESTIONS`.

QUESTIONS is a file for `cloneapp eval`. The fake router picks each question's first expected post.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.keyed import faked, numbers
from benchmarks.services import FIRST_TOKEN_SECONDS
from benchmarks.sites import ROOT
from benchmarks.visitors import fetch
from cloneapp.answering import pipeline
from cloneapp.answering.events import Question, Turn
from cloneapp.clone import Clone
from cloneapp.evaluation.cases import Case, read_cases
from cloneapp.monitoring.stages import Stage
from tests.fakes import FakeClaude, Reply, triaged
from tests.support import free_port, running

_TIMED = 15


def route(clone: Clone, claude: FakeClaude, case: Case, seconds: float, name: str = "experience") -> None:
    posts = numbers(clone, (case.expect or [])[:1])
    reply = triaged(route=name, language=case.locale, query=case.question, posts=posts)
    claude.structured["verdict"] = Reply([json.dumps(reply)], pause=seconds)


def fate_of_start(clone: Clone, claude: FakeClaude, case: Case) -> str:
    route(clone, claude, case, seconds=0)
    history = tuple(Turn(question, "An answer.") for question in case.before)
    events = pipeline.answer(clone, Question(case.question, case.locale, history))
    (query,) = (event for event in events if isinstance(event, Stage) and event.name == "query")
    return query.detail["early_start"]


def first_words_ms(app: str, clone: Clone, claude: FakeClaude, cases: list[Case], routes: list[str]) -> list[float]:
    """For each route that the router may name, the median under gunicorn. The first round only warms it up."""
    claude.says("Yes, I have. ", "It went well.", pause=FIRST_TOKEN_SECONDS)
    port, medians = free_port(), []
    command = [sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{port}", app]
    environment = {**os.environ, "CLONE_TRUSTED_PROXIES": "1"}
    with running(command, port, cwd=ROOT, env=environment, stderr=subprocess.DEVNULL):
        for name in [routes[0], *routes]:
            times = []
            for case in cases:
                route(clone, claude, case, FIRST_TOKEN_SECONDS, name)
                asked = case.question + "?" * len(medians)  # so that no round finds its vector already made
                times.append(asyncio.run(fetch(port, asked, whole=False, locale=case.locale)).first_ms)
            medians.append(statistics.median(times))
    return medians[1:]


def main(site: str, questions: str) -> None:
    with faked(site) as (clone, claude):
        by_kind, kept = defaultdict(Counter), []
        for case in read_cases(Path(questions)):
            fate = fate_of_start(clone, claude, case)
            by_kind[case.kind][fate] += 1
            if fate == "kept" and not case.before:
                kept.append(case)
        for kind, fates in by_kind.items():
            print(f"{kind}: {fates['kept']} of {fates.total()} kept, {fates['cancelled']} cancelled", flush=True)
        (bare,) = first_words_ms("benchmarks.relay:app", clone, claude, kept[:5], ["experience"])
        ours = first_words_ms("wsgi:app", clone, claude, kept[:_TIMED], ["experience", "opinion"])
    for label, ms in zip(("kept", "cancelled"), ours, strict=True):
        print(f"First words when the start is {label}: {ms:.0f} ms against {bare:.0f} ({ms / bare:.2f} times)")


if __name__ == "__main__":
    main(*sys.argv[1:])
