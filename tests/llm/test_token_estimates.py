"""Our estimates against a real tokenizer's counts.

The counts in cases/token_counts.json are those of the one Claude tokenizer that is public, `anthropic_tokenizer.json`
as LiteLLM 1.108 ships it. It is older than today's models, so it checks the size of an estimate and no more.
"""

import json

import pytest

from cloneapp.corpus.prose import estimate_tokens
from cloneapp.llm.requests import task
from tests.support import ROOT

SAMPLES = json.loads((ROOT / "tests/cases/token_counts.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", SAMPLES)
def test_an_estimate_is_within_a_fifth_of_the_real_count(name):
    assert estimate_tokens(SAMPLES[name]["text"]) == pytest.approx(SAMPLES[name]["tokens"], rel=0.2)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("model", "factor"), [("claude-sonnet-4-6", 1), ("claude-sonnet-5-6", 1.3)])
def test_a_reservation_covers_the_real_count(name, model, factor):
    most = task("answer", model, 100, SAMPLES[name]["text"], "Hello").most_usage()
    assert most.cache_write_tokens >= SAMPLES[name]["tokens"] * factor


@pytest.mark.parametrize("name", SAMPLES)
def test_a_reservation_covers_the_visitors_text_at_a_token_a_byte(name):
    text = SAMPLES[name]["text"] * 10
    assert task("answer", "claude-sonnet-5-6", 100, "Reply.", text).most_usage().input_tokens >= len(text.encode())
