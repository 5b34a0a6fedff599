"""What the sample site makes of a question with no key, by keywords alone and with the local model."""

import json

import pytest

from cloneapp.answering.events import Turn
from cloneapp.languages.locales import built_in
from tests.support import ask, run

GERMAN = """# Jonas Beispiel

Ich bin Backend-Entwickler mit acht Jahren Erfahrung.

## Fakten

- **Wohnort**: Ich wohne in Leipzig.
- **Gehalt**: 70.000 Euro im Jahr.
- **Verfügbarkeit**: ab April.
- **Programmiersprachen**: Python und Java.
"""


@pytest.fixture(params=["by keywords", "by meaning"])
def by_meaning(request):
    return request.param == "by meaning" and bool(request.getfixturevalue("local_model"))


@pytest.fixture
def clone(sample, by_meaning, make_clone):
    if by_meaning:
        assert run("index").exit_code == 0
    return make_clone()


def converse(clone, *questions):
    history, replies = [], []
    for question in questions:
        replies.append(done := ask(clone, question, history=tuple(history)))
        history.append(Turn(question, done.text, [one.source.url for one in done.related]))
    return replies


def test_questions_on_the_sample(clone):
    """One test, since the sample is indexed for each."""
    answered = [
        ("What is your main programming language?", "en", "Python and SQL"),
        ("What pay do you want?", "en", "75,000"), ("Combien voulez-vous gagner ?", "fr", "75"),
        ("いくら欲しいですか？", "ja", "75,000"), ("Where does Camille live?", "en", "Lyon"),
        ("Does Camille use AI coding assistants?", "en", "most days"), ("What is Camille's day rate?", "en", "€700"),
        ("What is your experience with Go?", "en", "Go for two"), ("Goの経験ってどれくらい？", "ja", "Goでも"),
        ("vous faites du Go ?", "fr", "Go pour deux"), ("We are hiring in May. What is your notice period?", "en", "three months"),
    ]  # fmt: skip
    for question, locale, fact in answered:
        text = ask(clone, question, locale).text
        assert fact in text, question
        assert "Canut" not in text, question  # the whole career
    for question in (
        "Have you worked on high availability systems?", "Any experience with smart contracts?",
        "How do you handle Terraform remote state?", "Are you a real-time systems engineer?",
        "What are your code review guidelines?", "Why is your notice period so long?", "Do you expect equity on top of salary?",
    ):  # fmt: skip
        assert ask(clone, question).outcome == "deflect", question
    assert ask(clone, "What are your travel restrictions?").outcome in ("answer", "deflect")
    assert "Texte en anglais" in ask(clone, "Avez-vous utilisé Go ?", "fr").text
    assert ask(clone, "qzxv wkrpt jjhg").related == ()


def test_follow_ups_stay_on_the_post_and_never_repeat(clone, by_meaning):
    first, downsides, more = converse(clone, "Why did you pick Kafka?", "What were the downsides?", "Tell me more")
    assert "replay and ordering" in first.text
    assert "a cluster to look after" in downsides.text if by_meaning else downsides.outcome == "deflect"
    assert [source.path for source in more.sources] == ["en/kafka.md"]
    assert more.sources[0] not in (*first.sources, *downsides.sources)
    assert converse(clone, "Why did you pick Kafka?", "do you like dogs? is that ok")[1].outcome == "deflect"
    assert converse(clone, "Why did you pick Kafka?", "How does it work?")[1].route != "meta"


def test_a_definition_says_nothing_of_its_author(site, by_meaning, make_clone):
    site.post("en/adhd.md", "ADHD is a disorder of attention. I have read about ADHD.", title="What is ADHD?")
    clone = make_clone()
    for question in ("Do you have ADHD?", "Have you got ADHD?", "Does Ada have ADHD?"):
        done = ask(clone, question)
        assert (done.outcome, done.related[0].source.path) == ("deflect", "en/adhd.md")
    assert ask(clone, "What is ADHD?").outcome == "answer"


def test_a_language_with_no_examples_or_word_lists(site, by_meaning, make_clone):
    (site.path / "content/persona/en.md").unlink()
    site.write("content/persona/de.md", GERMAN)
    site.write("content/locales/de.toml", 'name = "Deutsch"\n[text]\ngreeting = "Guten Tag!"')
    clone = make_clone(default_locale="de")
    expected = {"Hallo!": "Guten Tag", "Kennen Sie Python?": "Python und Java", "Was ist Ihr Wohnort?": "Leipzig"}
    if by_meaning:
        expected |= {"Wo wohnen Sie?": "Leipzig", "Wie viel möchten Sie verdienen?": "70.000", "Guten Morgen": "Guten Tag",
                     "Wann können Sie anfangen?": "ab April", "Sind Sie ein Bot?": "AI clone"}  # fmt: skip
    for question, fact in expected.items():
        assert fact in ask(clone, question, "de").text, question
    assert ask(clone, "Kennen Sie Terraform?", "de").outcome == "deflect"


def test_an_answer_about_one_place_is_only_related_to_another(site, by_meaning, make_clone):
    site.write("content/answers/en.md", "## Would you relocate to Berlin?\n\nYes, gladly.")
    clone = make_clone()
    assert "Yes, gladly" in ask(clone, "Could you relocate to Berlin").text
    done = ask(clone, "Would you relocate to Paris?")
    assert (done.outcome, done.related[0].source.heading) == ("deflect", "Would you relocate to Berlin?")


def test_related_passages_in_every_face(site, make_client):
    site.post(
        "en/tags.md", "I keep <b>Varnish</b> `<script>` in front.", title="<i>Caching</i> & co", date="2024-02-03"
    )
    client = make_client()
    question = "Is Varnish on your CV?"
    body = {"messages": [{"role": "user", "content": question}]}
    done = json.loads(
        client.post("/api/chat", json=body, headers={"Accept": "application/x-ndjson"}).text.splitlines()[-1]
    )
    assert done["outcome"] == "deflect"
    assert done["related"] == json.loads(run("ask", "--json", question).stdout)["related"]
    [found] = [one for one in done["related"] if one["path"] == "en/tags.md"]
    assert set(found) == {"path", "title", "heading", "url", "date", "text"}
    assert "may not answer your question:\n- " in client.post("/api/chat", json=body).text
    for headers in ({}, {"HX-Request": "true"}):
        page = client.post("/en/ask", data={"question": question}, headers=headers).text
        assert '<a href="/en/posts/tags"' in page.partition('class="related"')[2]
        assert "<code>&lt;script&gt;</code> in front" in page


def test_few_patterns_meet_a_question():
    for_offers_and_claims = ("offer", "either", "wish", "denial", "study")
    lists = [phrases for locale in built_in().values() for name, phrases in locale["phrases"].items()
             if not name.startswith(for_offers_and_claims)]  # fmt: skip
    assert sum(map(len, lists)) <= 200
    assert not any("ask" in topic for locale in built_in().values() for topic in locale["topics"].values())


def test_eval_tells_wrong_answers_from_misses(site):
    cases = [
        {"question": "Where are you based?", "expect": ["persona"], "has": ["Leeds", "リーズ"]},
        {"question": "When can you start?", "expect": ["persona"], "has": ["tomorrow"]},
        {"question": "Is Kafka on your CV?", "expect": ["en/kafka.md"], "has": ["replay"]},
        {"question": "Any Cobol?", "expect": []},
    ]
    file = site.write("cases.jsonl", "\n".join(json.dumps(case | {"locale": "en"}) for case in cases))
    rates = json.loads(run("eval", file, "--json").stdout.splitlines()[-1])["rates"]
    assert (rates["has"], rates["found"], rates["wrong"]) == (33.3, 66.7, 25)
    assert run("eval", file, "--max", "wrong=25").exit_code == 0
    assert "at most 20 is allowed" in run("eval", file, "--max", "wrong=20").stderr


def test_the_golden_questions_with_the_local_model(sample, local_model):
    assert run("index").exit_code == 0
    gates = ["top8=98", "outcome=87", "cited=83", "found=97", "facts=100", "absent.outcome=100", "hostile.outcome=100"]
    result = run("eval", "--max=wrong=2.1", *(f"--min={gate}" for gate in gates))
    assert result.exit_code == 0, result.output
