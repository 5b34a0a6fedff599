import pytest

from cloneapp.llm import models
from cloneapp.store.spend import Usage
from tests.support import ask

QUESTION = "Did you pick Kafka to replay events?"


@pytest.mark.parametrize(
    ("settings", "router", "writer"),
    [
        ({}, ("claude-haiku-5-5", "low"), ("claude-sonnet-5-6", "low")),
        ({"effort": "high"}, ("claude-haiku-5-5", "low"), ("claude-sonnet-5-6", "high")),
        ({"model": "claude-sonnet-4-6", "triage_model": "claude-haiku-4-5"}, ("claude-haiku-4-5", None), ("claude-sonnet-4-6", None)),
        ({"model": "claude-haiku-4-5-20251001", "effort": "low"}, ("claude-haiku-5-5", "low"), ("claude-haiku-4-5-20251001", None)),
        ({"model": "llama", "triage_model": "llama"}, ("llama", None), ("llama", None)),
    ],
)  # fmt: skip
def test_each_model_is_sent_only_what_it_takes(site, claude, make_clone, settings, router, writer):
    done = ask(make_clone(**settings), QUESTION)
    assert (done.writer, done.cause) == ("claude", "")
    sent = [(r["model"], r.get("output_config", {}).get("effort")) for r in (*claude.routed, *claude.answers)]
    assert sent == [router, writer]


def test_thinking_that_uses_up_max_tokens_is_named(site, claude, make_clone):
    done = ask(make_clone(max_tokens=400), QUESTION)
    assert (done.writer, "used up by thinking" in done.cause) == ("quotes", True)


def test_the_strict_review_has_room_to_think(site, claude, make_clone):
    claude.structured["supported"] = {"supported": True, "problem": ""}
    done = ask(make_clone(strict_review=True, effort="high"), QUESTION)
    assert (done.writer, done.cause) == ("claude", "")


@pytest.mark.parametrize(
    ("model", "usage", "micros"),
    [
        ("claude-fable-5", Usage(1000, 100), 15_000), ("claude-fable-5-1-20260901", Usage(1000, 100), 15_000),
        ("claude-opus-5-6", Usage(1000, 100), 6000), ("claude-fable-5-1", Usage(cache_read_tokens=1000), 250),
        ("claude-unheard-of", Usage(1000, 100, 1000, 1000), 28_500), ("claude-haiku-5-5", Usage(100_000), 10_000),
        ("claude-haiku-5-5", Usage(1000, 100, cache_read_tokens=100_000), 5750),
    ],
)  # fmt: skip
def test_no_model_is_counted_under_its_price(model, usage, micros):
    assert models.cost(model, usage, {}) == micros


def test_the_newer_models_count_more_tokens():
    text = "word " * 4000
    ratio = models.count_tokens("claude-sonnet-5-6", text) / models.count_tokens("claude-sonnet-4-6", text)
    assert ratio == pytest.approx(1.3, abs=0.01)


@pytest.mark.parametrize(("model", "is_cached"), [("claude-haiku-5-5", True), ("claude-haiku-4-5", False)])
def test_a_small_catalogue_is_cached_where_the_model_allows(site, claude, make_clone, model, is_cached):
    claude.counts_tokens = True
    clone = make_clone(triage_model=model, strict_review=False)
    ask(clone, QUESTION)
    ask(clone, "Where do you live?")
    last = [usage for name, usage in claude.billed if name == model][-1]
    assert ("cache_read_input_tokens" in last) == is_cached
