"""What cold conversations cost, and the checks' part of it: `python -m benchmarks.cost SITE [CONVERSATIONS]`.

Each line of CONVERSATIONS is a list of questions, with the posts that the fake router picks for each. The default
ones are about the blog `cavo789/blog`. Each answer has five sentences, and is checked in three calls.
"""

import json
import statistics
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.keyed import faked, numbers
from cloneapp.answering import pipeline
from cloneapp.answering.events import Question
from cloneapp.answering.history import remember
from cloneapp.clone import Clone
from cloneapp.store.spend import MICROS
from tests.fakes import FakeClaude, Reply, triaged

_CONVERSATIONS = Path(__file__).with_name("conversations.jsonl")
_SENTENCE = "Then " + "some words " * 11 + "end [1]. "
_ANSWER = [_SENTENCE + "And", " so. " + _SENTENCE * 2 + "And", " so. " + _SENTENCE]
_ANSWER_TOKENS = 350  # with a little thinking
_ROUTER_SECONDS = 0.2  # long enough for an early start to arrive, and be billed


def converse(clone: Clone, claude: FakeClaude, turns: list[dict]) -> Counter[str]:
    """Return the USD for each purpose, as the ledger counts the fake's tokens, with cancelled starts."""
    claude.empty_cache()
    claude.says(*_ANSWER, pause=0.4, output_tokens=_ANSWER_TOKENS)
    question, usd = Question("", clone.settings.default_locale), Counter[str]()
    for turn in turns:
        routed = triaged(query=turn["question"], posts=numbers(clone, turn["picks"]))
        claude.structured["verdict"] = Reply([json.dumps(routed)], pause=_ROUTER_SECONDS)
        question = Question(turn["question"], question.locale, question.history)
        *_, done = pipeline.answer(clone, question)
        assert done.writer == "claude", done.cause
        with clone.store.read() as connection:
            calls = connection.exec_driver_sql(
                "SELECT purpose, micros FROM calls WHERE question_id = ?", (question.id,)
            )
            for purpose, micros in calls:
                usd[purpose] += micros / MICROS
        question = replace(question, history=remember(question, done, clone.library.corpus))
    return usd


def main(site: str, conversations: str | Path = _CONVERSATIONS) -> None:
    costs = []
    with faked(site) as (clone, claude):
        claude.counts_tokens = True
        for turns in map(json.loads, Path(conversations).read_text().splitlines()):
            costs.append(usd := converse(clone, claude, turns))
            shares = ", ".join(f"{purpose} ${amount:.4f}" for purpose, amount in sorted(usd.items()))
            print(f"${usd.total():.4f} ({shares})  {turns[0]['question']}")
    total, checks = statistics.mean(usd.total() for usd in costs), statistics.mean(usd["review"] for usd in costs)
    print(f"${total:.4f} on average, with {len(claude.checks)} checks, which add {checks / (total - checks):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
