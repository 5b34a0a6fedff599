import json

import pytest

from tests.support import ROOT, ask

PERSONAS = ROOT / "tests" / "personas"
CASES = [json.loads(line) for line in (PERSONAS / "questions.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("persona", sorted({case["persona"] for case in CASES}))
def test_the_usual_questions_on_any_persona(site, make_clone, persona):
    (site.path / "content/persona/en.md").unlink()
    site.write(f"content/persona/{persona.split('.')[1]}.md", (PERSONAS / persona).read_text())
    clone = make_clone()
    for case in (case for case in CASES if case["persona"] == persona):
        done = ask(clone, case["question"], case["locale"])
        assert case["must"] in done.text if case["must"] else done.outcome == "deflect", case


def test_a_quotation_is_a_few_sentences_with_its_source(site, make_clone):
    site.post("en/long.md", "Filler here. " * 99 + "We cached pages in Varnish. " + "More filler. " * 99, title="Speed")
    done = ask(make_clone(), "Have you used Varnish?")
    assert done.text.startswith("Quoting what I wrote:\n\n> We cached pages in Varnish.")
    assert len(done.text) < 150
    assert [source.url for source in done.sources] == ["/en/posts/long"]


@pytest.mark.parametrize(
    "question",
    ["Have you used Terraform?", "Why did you leave Google?", "Do you know Scala?", "Can you use Excel?",
     "Any Spring experience?", "What is your salary?", "Do you have experience with payroll?", "What do you think of cron?"],
)  # fmt: skip
def test_no_unrelated_quotation(site, make_clone, question):
    site.post("en/link.md", "A scalar is excellent in spring.\n\n> I left Google for Terraform.", title="A link")
    clone = make_clone()
    done = ask(clone, question)
    assert (done.outcome, done.sources) == ("deflect", ())
    assert [ask(clone, suggestion).outcome for suggestion in done.suggestions] == ["answer"] * 3


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
def test_suggestions_can_be_answered_even_with_an_empty_persona(site, make_clone, locale):
    site.write("content/persona/en.md", "")
    clone = make_clone()
    assert [ask(clone, text, locale).outcome for text in ask(clone, "Cobol?", locale).suggestions] == ["answer"] * 3


def test_the_digest_answers_for_breadth(site, make_clone):
    site.post("en/new.md", "Docker again.", title="Newest", date="2024-01-01", tags="kafka")
    clone = make_clone()
    assert "kafka, queues" in ask(clone, "What do you write about?").text
    assert [source.title for source in ask(clone, "latest posts").sources] == ["Newest", "Why we picked Kafka"]
    assert [source.title for source in ask(clone, "List everything you wrote about Docker").sources] == ["Newest"]


def test_goals_are_quoted_open_and_done(site, make_clone):
    site.write("data/todos.json", '{"items": [{"text": "Learn Go", "done": true, "id": 1}, {"text": "Learn Zig"}]}')
    assert "> Learn Go (done)\n>\n> Learn Zig" in ask(make_clone(), "What are your goals?").text


def test_the_owners_text_is_never_a_citation(site, make_clone):
    site.post("en/rows.md", "Pandas gives `rows[1]` back.", title="Pandas")
    assert ask(make_clone(), "Pandas?").text.endswith("`rows[1]` back. [1]")


def test_a_persona_edit_shows_in_the_next_answer(site, make_clone):
    clone = make_clone()
    assert "Leeds" in ask(clone, "Where are you based?").text
    site.write("content/persona/en.md", "Location: Oslo")
    assert "Oslo" in ask(clone, "Where are you based?").text
