"""With no key the reader shows the owner's nearest writing, and calls it an answer only where that is sure."""

import html
import json

import pytest

from cloneapp.answering.events import Turn
from cloneapp.rendering.safe_html import Rules, render
from tests.support import HTMX, PERSONA, ROOT, ask, converse, on_screen, run

LEAD_IN = "Here is what I have written that comes closest:"
JOBS = """# Ruby Okafor

## Experience

### Northwind Bank, lead engineer, 2022 to now

- Cut the crash rate.

### Contoso Games, developer, 2015 to 2022

- Wrote the shop.
- Kept the Ruby back office running.

## Papers

- A. Smith, B. Jones. Energy use of GPS.

## Packages

- fastcsv
"""
PERSONAS = ROOT / "tests" / "personas"
CASES = [json.loads(line) for line in (PERSONAS / "questions.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("search", ["by keywords", "by meaning"])
def test_the_usual_questions_on_any_persona(request, site, make_clone, search):
    if search == "by meaning":
        request.getfixturevalue("local_model")
    missed = []
    for persona in sorted({case["persona"] for case in CASES}):
        for path in (site.path / "content/persona").iterdir():
            path.unlink()
        site.write(f"content/persona/{persona.split('.')[1]}.md", (PERSONAS / persona).read_text())
        clone = make_clone()
        for case in (case for case in CASES if case["persona"] == persona):
            done = ask(clone, case["question"], case["locale"])
            if done.outcome != "deflect":
                assert case["must"] and case["must"] in done.text, case
            elif case["must"] and case["must"] not in on_screen(done):
                missed.append(case["question"])
    assert len(missed) <= (2 if search == "by meaning" else 4), missed  # of 96


def test_a_long_section_is_cut_to_its_best_stretch(site, make_clone):
    site.post(
        "en/long.md", "Filler here. " * 300 + "We cached pages in Varnish. " + "More filler. " * 300, title="Speed"
    )
    done = ask(make_clone(), "Have you used Varnish?")
    (passage,) = done.related
    assert (done.outcome, done.text, passage.url) == ("deflect", LEAD_IN, "/en/posts/long")
    assert "We cached pages in Varnish." in passage.text
    assert passage.text.startswith("[…]")
    assert len(passage.text) < 1800


def test_a_section_keeps_its_code_and_marks_other_peoples_words(site, make_client):
    body = "I run:\n\n```sh\nzstd -19 <in\n```\n\nA friend wrote:\n\n> I worked at Google.\n>\n> For years.\n\nNice."
    site.post("en/zstd.md", body, title="Zstd")
    client = make_client()
    assert (
        ask(client.clone, "Zstd?").related[0].text
        == "I run:\n\n```sh\nzstd -19 <in\n```\n\nA friend wrote:\n\n[…]\n\nNice."
    )
    assert "zstd -19 &lt;in" in client.post("/en/ask", data={"question": "Zstd?"}, headers=HTMX).text


def test_the_sample_shows_the_fact_and_claims_no_more(sample, local_model, make_clone):
    assert run("index").exit_code == 0
    clone = make_clone()
    for question, fact in [
        ("Can you work from home full time?", "fully remote"), ("How many years have you been coding professionally?", "11 years"),
        ("Who do you work for at the moment?", "Traboule Pay"), ("Where did you work in Japan?", "Kamome Parcel"),
        ("What's your current salary?", "75,000"),
    ]:  # fmt: skip
        done = ask(clone, question)
        assert (done.outcome, done.text) == ("deflect", LEAD_IN), question
        assert fact in on_screen(done), question
    assert ask(clone, "What are you looking for?").text.split("\n")[2].startswith("> Role: a staff")
    assert converse(clone, "Why did you pick Kafka?", "What did it cost?")[1].related[0].heading == "What it cost"


def test_each_job_is_a_section_and_a_name_can_be_a_subject(site, make_clone):
    site.write("content/persona/en.md", JOBS)
    (job,) = ask(make_clone(), "Do you know Ruby?").related
    assert job.heading == "Contoso Games, developer, 2015 to 2022"
    assert job.text == "Wrote the shop.\n\nKept the Ruby back office running."


def test_a_heading_in_another_sense_is_not_a_topic(site, make_clone):
    site.write("content/persona/en.md", JOBS.replace("Packages", "Package"))
    for question in ("Do you need visa sponsorship?", "Do you need a visa?", "What are your salary expectations?"):
        done = ask(make_clone(), question)
        assert (done.outcome, done.related) == ("deflect", ())
    assert "Do you need a visa?" in run("check").stdout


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


@pytest.mark.parametrize(
    "question",
    ["Have you worked at Google?", "Avez-vous travaillé chez Google ?", "Googleで働いたことはありますか？", "How old are you?",
     "Do you have a driving licence?", "Have you managed people?", "Do you have machine learning experience?",
     "Have you done any public speaking?", "Do you know Go?", "Have you worked in a bank?", "Do you have a machine?",
     "What is your machine?"],
)  # fmt: skip
def test_a_post_that_shares_words_with_a_question_about_the_person_does_not_answer_it(site, make_clone, question):
    site.post(
        "en/drive.md",
        "I read the Google Drive licence. I learn on an old machine.",
        title="Google Drive on an old machine",
    )
    site.post(
        "en/top.md",
        "I like people. People scroll. Old people too.",
        title="A go to the top button for my public bank page",
    )
    assert ask(make_clone(), question).outcome == "deflect"


@pytest.mark.parametrize(
    ("question", "quoted", "paths"),
    [
        ("Have you used Kubernetes?", "never run Kubernetes", ["content/persona/en.md"]),
        ("Rustの経験はありますか？", "want to learn Rust", ["content/persona/en.md"]),
        ("Do you know Python?", "every day", ["content/persona/en.md", "en/tools.md"]),
        ("What did you do at Monzo?", "Led a team of four", ["content/persona/en.md"]),
        ("Have you managed people?", "Led a team of four", ["content/persona/en.md"]),
        ("Any Android experience?", "a TODO app", ["content/persona/en.md"]),
    ],
)
def test_the_persona_is_shown_beside_the_posts(site, make_clone, question, quoted, paths):
    history = (
        "## Experience\n\n### Monzo, 2021 to now\n\n- Led a team of four.\n- Built a TODO app for Android.\n- Pay: TBD"
    )
    site.write("content/persona/en.md", f"{PERSONA}\n{history}")
    site.post("en/tools.md", "I read about Kubernetes, Rust and Python.", title="Kubernetes, Rust and Python")
    done = ask(make_clone(), question)
    assert quoted in on_screen(done)
    assert "TBD" not in on_screen(done)
    assert set(paths) <= {source.path for source in (*done.sources, *done.related)}


def test_a_follow_up_is_not_dragged_into_a_post(site, make_clone):
    site.post("en/start.md", "I start the server. That is not negotiable.", title="When to start")
    clone = make_clone()
    assert "9 years" in ask(clone, "What is your experience?", history=(Turn("Have you used Kafka?", "Yes."),)).text
    assert ask(clone, "Is that negotiable?", history=(Turn("When can you start?", "March."),)).outcome == "deflect"


def test_an_answer_of_the_owners_is_shown_with_its_question(site, make_clone):
    site.write("content/answers/en.md", "## Would you work at Google?\n\nYes.\n\n## Do you know C++?\n\nYes, well.")
    clone = make_clone()
    assert "> **Would you work at Google?**\n>\n> Yes." in ask(clone, "would you work at google").text
    assert ask(clone, "Could you work for Google?").related[0].heading == "Would you work at Google?"
    assert ask(clone, "Have you worked at Google?").outcome == "deflect"
    assert ask(clone, "Do you know C#?").outcome == "deflect"


def test_an_untouched_outline_gives_way_to_a_filled_persona(site, make_clone):
    site.write("content/persona/fr.md", (ROOT / "cloneapp/outline/fr.md").read_text())
    assert "Leeds" in on_screen(ask(make_clone(), "Où habitez-vous ?", "fr"))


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
    site.post("en/rows.md", "Pandas is neat. " * 9 + "It gives `rows[1]` back, as [2] does.", title="Pandas")
    assert ask(make_clone(), "What is “Pandas” about?").text.endswith(r"`rows[1]` back, as \[2] does. [1]")


def test_a_persona_edit_shows_in_the_next_answer(site, make_clone):
    clone = make_clone()
    assert "Leeds" in ask(clone, "Where are you based?").text
    site.write("content/persona/en.md", "Location: Oslo")
    assert "Oslo" in ask(clone, "Where are you based?").text


@pytest.mark.parametrize(
    ("question", "quoted"),
    [
        ("Do you have a degree?", "MSc"), ("保有資格は？", "certified"), ("Any k8s exp?", "Kubernetes"),
        ("Do you know Golang?", "Go and"), ("Have you shipped anything with Kubernetes?", "Kubernetes"),
        ("Have you managed people before?", "team of five"), ("Who is your employer?", "Fernhollow"),
        ("Do you know C?", None), ("Do you know TS?", None),
    ],
)  # fmt: skip
def test_a_persona_told_as_a_story(site, make_clone, question, quoted):
    site.write(
        "content/persona/en.md",
        "# Ada\n\nI like data.\n\n## The story so far\n\nSince 2021 I have been at Fernhollow. I lead a team of five."
        " I have an MSc in Statistics. I am AWS certified.\n\n## Tools\n\nGo and Kubernetes.\n\n## Also\n\nGerman, at C1.",
    )
    done = ask(make_clone(), question)
    assert quoted in on_screen(done) if quoted else done.outcome == "deflect"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"{x}\_{t} and {y}\_{t}", "{x}_{t} and {y}_{t}"),
        (r"\_\_init\_\_ and snake_case", "__init__ and snake_case"),
        (r"2\*3\*4 and 5 * 6", "2*3*4 and 5 * 6"),
        (r"\\{0, 1\\}", r"\{0, 1\}"),
    ],
)
def test_a_quotation_shows_its_marks_as_the_post_does(site, make_clone, written, shown):
    site.post("en/diffusion.md", f"Diffusion models work on {written} at each step.", title="Diffusion models")
    done = ask(make_clone(), "How do diffusion models work?")
    assert f"work on {shown} at each step." in html.unescape(render(done.related[0].text, Rules()))
