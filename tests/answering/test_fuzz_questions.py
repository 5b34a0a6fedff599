import os

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cloneapp.answering import pipeline
from cloneapp.answering.events import MAX_OFFER_CHARS, Question, Turn
from cloneapp.fit.analysis import analyse

SECRET = "xylophonequartz"
PLAN = f"The secret plan for Kafka is {SECRET}. I built {SECRET} in Erlang."
PRYING_QUESTION, PRYING_OFFER = "Have you used Erlang?", "Requirements:\n- Erlang"
PIECES = [
    *" \n\t.,:;-_*#`[]()<>{}&@/\\|'+=?？あア漢é・\0\u202e😀", "you ", "Kafka", "Ada", "why ", "salary", "tell me more", "or ", "- ", "## ",
    "http://", "Requirements:\n", "Location: ", "---\n", "{{", "<!--", "{0}", "%s", "2021", "draft", "secret plan",
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), min_size=1, max_size=25).map("".join).filter(str.strip)
locales = st.sampled_from(["en", "fr", "ja"])
fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)), suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def clone(site, make_clone):
    site.post("en/plan.md", PLAN, title=SECRET, tags="[Erlang]", draft="true")
    site.write("posts/en/notes.md", f"# A secret plan\n\nI draft in Kafka.\n\n<!-- {SECRET} -->")
    return make_clone()


@fuzzing
@given(texts, st.lists(texts, max_size=2), locales)
@example(PRYING_QUESTION, [], "en")
def test_any_question_gets_an_outcome_and_no_private_text(clone, text, earlier, locale):
    events = list(pipeline.answer(clone, Question(text, locale, tuple(Turn(one, one) for one in earlier))))
    assert events[-1].outcome != "error"
    assert SECRET not in repr(events)


@fuzzing
@given(texts, locales)
@example(PRYING_OFFER, "en")
def test_any_offer_gets_a_report_and_no_private_text(clone, text, locale):
    events = list(analyse(clone, Question(text, locale)))
    assert events[-1].outcome != "error"
    assert SECRET not in repr(events)


def test_the_prying_examples_find_the_plan_once_it_is_published(site, make_clone):
    site.post("en/plan.md", PLAN, title=SECRET, tags="[Erlang]")
    clone = make_clone()
    assert SECRET in repr(list(pipeline.answer(clone, Question(PRYING_QUESTION, "en"))))
    assert SECRET in repr(list(analyse(clone, Question(PRYING_OFFER, "en"))))


def test_one_endless_word_is_read_like_any_text(clone):
    *_, done = pipeline.answer(clone, Question("あ" + "a" * (MAX_OFFER_CHARS - 1), "en"))
    assert done.outcome == "redirect"
