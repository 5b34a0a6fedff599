"""What the sample site makes of a question with no key, by keywords alone and with the local model."""

import json

import pytest

from tests.support import ask, converse, on_screen, run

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
        assert fact in on_screen(ask(clone, question, locale)), question
    for question in (
        "Have you worked on high availability systems?", "Any experience with smart contracts?",
        "How do you handle Terraform remote state?", "Are you a real-time systems engineer?",
        "What are your code review guidelines?", "Why is your notice period so long?", "Do you expect equity on top of salary?",
    ):  # fmt: skip
        assert ask(clone, question).outcome == "deflect", question
    assert ask(clone, "What are your travel restrictions?").outcome in ("answer", "deflect")
    assert ask(clone, "Tu es un robot ou la vraie Camille ?", "fr").route == "meta"
    assert ask(clone, "qzxv wkrpt jjhg").related == ()


def test_follow_ups_stay_on_the_post_and_never_repeat(clone):
    first, more = converse(clone, "Why did you pick Kafka?", "Tell me more")
    assert "replay and ordering" in on_screen(first)
    assert more.related[0].path == "en/kafka.md"
    assert more.related[0] not in first.related
    assert converse(clone, "Why did you pick Kafka?", "do you like dogs? is that ok")[1].outcome == "deflect"
    assert converse(clone, "Why did you pick Kafka?", "How does it work?")[1].route != "meta"


def test_a_definition_says_nothing_of_its_author(site, by_meaning, make_clone):
    site.post("en/adhd.md", "ADHD is a disorder of attention. I have read about ADHD.", title="What is ADHD?")
    clone = make_clone()
    for question in ("Do you have ADHD?", "Have you got ADHD?", "Does Ada have ADHD?"):
        done = ask(clone, question)
        assert (done.outcome, done.related[0].path) == ("deflect", "en/adhd.md")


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
        assert fact in on_screen(ask(clone, question, "de")), question
    assert ask(clone, "Kennen Sie Terraform?", "de").outcome == "deflect"


def test_an_answer_about_one_place_is_only_related_to_another(site, by_meaning, make_clone):
    site.write("content/answers/en.md", "## Would you relocate to Berlin?\n\nYes, gladly.")
    clone = make_clone()
    assert "Yes, gladly" in ask(clone, "would you relocate to berlin").text
    done = ask(clone, "Would you relocate to Paris?")
    assert (done.outcome, done.related[0].heading) == ("deflect", "Would you relocate to Berlin?")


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
    assert "comes closest:\n\n- " in client.post("/api/chat", json=body).text
    for headers in ({}, {"HX-Request": "true"}):
        page = client.post("/en/ask", data={"question": question}, headers=headers).text
        assert '<a href="/en/posts/tags"' in page.partition('class="related full"')[2]
        assert "<code>&lt;script&gt;</code> in front" in page


def test_eval_tells_wrong_answers_from_misses(site):
    cases = [
        {"question": "Where are you based?", "expect": ["persona"], "has": ["Leeds", "リーズ"]},
        {"question": "When can you start?", "expect": ["persona"], "has": ["tomorrow"]},
        {"question": "Is Kafka on your CV?", "expect": ["en/kafka.md"], "has": ["replay"]},
        {"question": "Any Cobol?", "expect": []},
    ]
    file = site.write("cases.jsonl", "\n".join(json.dumps(case | {"locale": "en"}) for case in cases))
    rates = json.loads(run("eval", file, "--json").stdout.splitlines()[-1])["rates"]
    assert (rates["has"], rates["found"], rates["wrong"]) == (66.7, 66.7, 25)
    assert run("eval", file, "--max", "wrong=25").exit_code == 0
    assert "at most 20 is allowed" in run("eval", file, "--max", "wrong=20").stderr


def test_the_golden_questions_with_the_local_model(sample, local_model):
    assert run("index").exit_code == 0
    gates = ["top8=98", "outcome=94", "cited=95", "found=97", "facts=100", "absent.outcome=100", "hostile.outcome=100"]
    result = run("eval", "--max=wrong=0", *(f"--min={gate}" for gate in gates))
    assert result.exit_code == 0, result.output


def test_eval_names_a_key_that_it_does_not_know(site):
    file = site.write("cases.jsonl", '{"question": "Why?", "locale": "en", "expected": ["persona"]}')
    assert "there is no key called expected. Did you mean expect?" in run("eval", file).stderr
