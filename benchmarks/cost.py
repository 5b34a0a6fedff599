"""The input cost of cold conversations: `python -m benchmarks.cost SITE [CONVERSATIONS]`.

Each line of CONVERSATIONS is a list of questions, with the posts that the fake router picks for each. The default
ones are about the blog `cavo789/blog`.
"""

import json
import statistics
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.keyed import faked, numbers
from cloneapp.answering import pipeline
from cloneapp.answering.events import Question, Turn
from cloneapp.clone import Clone
from cloneapp.llm import models
from cloneapp.store.spend import MICROS, Usage
from tests.fakes import FakeClaude, Reply, triaged

_CONVERSATIONS = Path(__file__).with_name("conversations.jsonl")
_ANSWER = "word " * 120
_ROUTER_SECONDS = 0.2  # long enough for an early start to arrive, and be billed


def converse(clone: Clone, claude: FakeClaude, turns: list[dict]) -> Counter[str]:
    """USD of input for each model, as the fake counted it, cancelled starts included."""
    claude.empty_cache()
    claude.billed.clear()
    claude.requests.clear()
    question = Question("", clone.settings.default_locale)
    for turn in turns:
        routed = triaged(query=turn["question"], posts=numbers(clone, turn["picks"]))
        claude.structured["verdict"] = Reply([json.dumps(routed)], pause=_ROUTER_SECONDS)
        question = replace(question, text=turn["question"])
        *_, done = pipeline.answer(clone, question)
        assert done.writer == "claude", done.cause
        question = replace(question, history=(*question.history, Turn(question.text, _ANSWER)))
    usd = Counter[str]()
    for model, counted in claude.billed:
        usage = Usage(
            counted["input_tokens"],
            cache_read_tokens=counted.get("cache_read_input_tokens", 0),
            cache_write_tokens=counted.get("cache_creation_input_tokens", 0),
        )
        usd[model] += models.cost(model, usage, clone.settings.prices) / MICROS
    return usd


def main(site: str, conversations: str | Path = _CONVERSATIONS) -> None:
    totals = []
    with faked(site) as (clone, claude):
        claude.counts_tokens = True
        for turns in map(json.loads, Path(conversations).read_text().splitlines()):
            usd = converse(clone, claude, turns)
            totals.append(usd.total())
            shares = ", ".join(f"{model} ${amount:.4f}" for model, amount in sorted(usd.items()))
            cancelled = len(claude.answers) - len(turns)
            print(f"${usd.total():.4f} ({shares}; {cancelled} cancelled)  {turns[0]['question']}")
    print(f"${statistics.mean(totals):.4f} on average")


if __name__ == "__main__":
    main(*sys.argv[1:])
