"""A model's structured reply is read however loosely it is written, and no reply raises."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cloneapp.answering import checker, router
from cloneapp.answering.events import Question
from cloneapp.fit import analysis
from cloneapp.fit.claims import Claim
from cloneapp.llm.response import read_reply
from tests.fakes import Reply
from tests.support import ask

TEXT = st.text(st.characters(), max_size=30) | st.sampled_from(["Kafka", "fr", "\ud83d", "\0", "{}", "[1]", "OK", ""])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=8,
)
NUMBER = st.integers(-2, 6) | st.integers()
WORDS = st.text(max_size=30) | st.sampled_from(["Kafka", "Python and PostgreSQL every day.", "ja", "(", "\0", ""])
ROUTED = st.fixed_dictionaries(
    {"verdict": st.sampled_from(["ok", "OK", "Unsafe", "off topic"])},
    optional={
        "route": st.sampled_from(["Fit", "meta", "opinion"]) | JSON,
        "language": WORDS | JSON,
        "query": WORDS | JSON,
        "terms": st.lists(WORDS) | JSON,
        "posts": st.lists(NUMBER) | JSON,
    },
)
CLAIM = st.fixed_dictionaries(
    {
        "requirement": NUMBER,
        "verdict": st.sampled_from(["Shown", "PARTLY", "none"]),
        "passage": NUMBER,
        "quotation": WORDS,
        "basis": st.sampled_from(["Did", "studied", "other"]),
    }
)
OFFER = st.fixed_dictionaries(
    {
        "requirements": st.lists(
            st.fixed_dictionaries({"text": WORDS, "essential": st.booleans(), "searches": st.lists(WORDS)}), max_size=4
        ),
        "conditions": st.fixed_dictionaries(dict.fromkeys(["location", "remote", "contract", "availability"], WORDS)),
    }
)
on_one_site = settings(
    max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


@pytest.mark.parametrize("shape", [router._Reply, checker._Reply, Claim])
@given(text=TEXT | (JSON | ROUTED | CLAIM).map(json.dumps), cut=st.none() | st.integers(0, 60))
def test_any_text_is_read_or_is_a_failure_of_the_model(shape, text, cut):
    assert isinstance(read_reply(text[:cut], shape), shape | None)


@pytest.mark.parametrize("text", ['{"a":' * 100_000 + "}", '{"posts": [' + "9" * 100_000 + "]}", "}{"], ids=len)
def test_an_outlandish_reply_is_a_failure_of_the_model(text):
    assert read_reply(text, router._Reply) is None


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ({"Verdict": "UNSAFE"}, "unsafe"),
        ({"verdict": " Off-Topic "}, "off_topic"),
        ({"verdict": "Unsafe", "route": "none", "posts": ["the first"], "terms": "none", "query": 0}, "unsafe"),
    ],
)
def test_a_verdict_outlives_its_case_and_the_other_fields(reply, verdict):
    assert read_reply(json.dumps(reply), router._Reply).verdict == verdict


def test_a_claim_is_read_whatever_its_case():
    written = {"Requirement": 1, "Verdict": "Shown", "passage": 2, "quotation": "I Did It.", "basis": "DID"}
    claim = read_reply(json.dumps(written), Claim)
    assert (claim.verdict, claim.basis, claim.quotation) == ("shown", "did", "I Did It.")


def test_no_routing_breaks_a_question(site, claude, make_clone):
    clone = make_clone(monthly_budget_usd=1000)

    @on_one_site
    @given(ROUTED)
    def answers(reply):
        claude.structured["verdict"] = Reply([json.dumps(reply)])
        calls_before = len(claude.routed)
        assert ask(clone, "Anything on dentistry?", visitor="v").outcome != "error"
        assert len(claude.routed) == calls_before + 1

    answers()


def test_no_reading_or_claim_breaks_a_fit_report(site, claude, make_clone):
    clone = make_clone(monthly_budget_usd=1000)

    @on_one_site
    @given(OFFER, st.lists(CLAIM, max_size=4))
    def reports(offer, claims):
        claude.structured.update(requirements=offer, claims={"claims": claims})
        *_, done = analysis.analyse(clone, Question("Requirements:\n- Python\n- Kafka", "en", visitor="v"))
        assert done.outcome != "error"

    reports()
    assert any('"claims"' in json.dumps(request["output_config"]) for request in claude.requests)
