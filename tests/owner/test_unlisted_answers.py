"""An answer that is "only when asked" is told to whoever asks, and is shown nowhere else."""

import json
import re

import pytest

from tests.support import HTMX, PERSONA, api_events, ask, converse, on_screen, run
from tests.teaching import Owner, suggestions

ANSWERS, LIST = "content/answers/en.md", "/owner/answers"
WHY, BECAUSE = "Why are you leaving Zebra Ltd?", "My zebra manager dropped Kafka and Python."
FILE = f"## Do you drive?\n\nI cycle.\n\n## {WHY} {{# only when asked #}}\n\n{BECAUSE}\n\n## Pay? {{# only when asked #}}\n\n£9."


def public_pages(client):
    routes = client.application.url_map
    for rule in routes.iter_rules():
        if "GET" in rule.methods and rule.arguments <= {"locale"} and not rule.rule.startswith("/owner"):
            yield client.get(rule.build(dict.fromkeys(rule.arguments, "en"))[1], follow_redirects=True).text


def test_a_new_answer_is_only_when_asked_and_a_stored_one_stays_on_the_page(site, client):
    site.write(ANSWERS, "## Do you drive?\n\nI cycle.")
    Owner(client).write(WHY, BECAUSE)
    assert "I cycle." in client.get("/en/answers").text
    assert "zebra" not in "".join(public_pages(client)).lower()
    assert BECAUSE in ask(client.clone, WHY).text


@pytest.mark.parametrize(
    "written",
    [
        f"## {WHY}\n{{# Only when asked #}}\n{BECAUSE}",
        f"## {WHY}\n\n{BECAUSE}\n\n{{# only-when-asked #}}",
        f"{{# only when asked #}}\n\n## {WHY}\n\n{BECAUSE}",
        f"### {WHY} {{# only when asked #}}\r\n\r\n{BECAUSE}",
        f"## {WHY} {{# only when asked #}}\n\nOld.\n\n## {WHY}\n\n{BECAUSE}",
    ],
)
def test_the_mark_may_be_typed_by_hand(site, client, written):
    site.write(ANSWERS, written)
    assert client.get("/en/answers").status_code == 404
    assert "answers" not in client.get("/sitemap.xml").text
    assert BECAUSE in ask(client.clone, WHY).text


def test_a_citation_opens_that_answer_alone_and_is_noindex(site, client):
    site.write(ANSWERS, FILE)
    page = client.get(ask(client.clone, WHY).sources[0].url)
    assert BECAUSE in page.text
    assert [text for text in ("I cycle", "£9", 'rel="canonical"') if text in page.text] == []
    assert "noindex" in page.headers["X-Robots-Tag"]
    assert '<meta name="robots" content="noindex' in page.text
    assert client.get("/en/answers/why-are-you-leaving-zebra-ltd").status_code == 404


@pytest.mark.parametrize("has_key", [False, True])
def test_no_other_question_nor_a_fit_report_brings_it_up(site, make_client, request, has_key):
    claude = request.getfixturevalue("claude") if has_key else None
    site.write(ANSWERS, FILE)
    site.write("content/locales/en.toml", f'examples = ["{WHY}", "Do you drive?"]')
    client = make_client(monthly_budget_usd=1000)
    seen = [client.post("/en/fit", data={"offer": "Requirements\n- Kafka and Python\n- A manager"}).text]
    for question in ("Why did you pick Kafka?", "Do you know Python?", "Tell me about yourself"):
        seen += [client.post("/en/ask", data={"question": question}, headers=HTMX).text]
        seen += [json.dumps(api_events(client, question))]
    if claude:
        seen += [json.dumps(request) for request in claude.requests if request not in claude.routed]
    assert re.findall("(?i).{0,200}zebra.{0,50}", "".join(seen)) == []
    assert suggestions(client.get("/en/about").text) == ["Do you drive?"]


def test_claude_gets_it_when_the_router_picks_it_and_for_a_follow_up(site, claude, make_clone):
    site.write(ANSWERS, FILE)
    claude.picks(WHY)
    claude.says("My zebra manager dropped Kafka [1].")
    clone = make_clone()
    (done,) = converse(clone, "What makes you want a change?")
    assert done.sources[0].heading == WHY
    assert "£9" not in str(claude.answers[-1])
    claude.picks()
    converse(clone, WHY, "Really?")
    assert BECAUSE in str(claude.answers[-1]["system"])


def test_the_list_switches_an_answer_either_way(site, client):
    file, owner = site.write(ANSWERS, FILE), Owner(client)
    owner.do(owner.card(WHY, LIST), "Put it on my page")
    assert BECAUSE in client.get("/en/answers").text
    owner.do(owner.card(WHY, LIST), "Tell it only when asked")
    assert file.read_text() == FILE
    assert f"Only when asked:\n## {WHY}" in run("check", "--show", ANSWERS).output


def test_a_fact_moves_out_of_every_persona_and_is_still_told(sample, make_client):
    client = make_client()
    owner = Owner(client)
    before = {file: file.read_text() for file in (sample.path / "content/persona").iterdir()}
    owner.do(owner.card("Pay", f"{LIST}/facts"), "Tell this only when asked")
    for file, text in before.items():
        assert len(file.read_text().split("\n")) == len(text.split("\n")) - 2
        assert "700" not in client.get(f"/{file.stem}/about").text
    assert "€75,000" in ask(client.clone, "What are your salary expectations?").text
    assert "€700" in on_screen(ask(client.clone, "How much do you charge per day?"))
    assert "€700" not in on_screen(ask(client.clone, "What are you looking for?"))
    assert "salary" not in run("check").output
    owner.undo()
    assert {file: file.read_text() for file in before} == before


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        ("I like Go. My notice period is\nthree months. I like tea.\n", "I like Go. I like tea.\n"),
        ("| What | How |\n|---|---|\n| Notice | three months |\n", "| What | How |\n|---|---|\n"),
        ("<!-- Notice: three months -->\n\n* Notice: *three* months\n", "<!-- Notice: three months -->\n\n"),
    ],
)
def test_only_the_fact_leaves_the_persona(site, client, lines, left):
    persona = PERSONA.replace("- **Availability**: from March 2027\n", "") + "\n## More\n\n"
    file, owner = site.write("content/persona/en.md", persona + lines), Owner(client)
    owner.do(owner.card("Notice and availability", f"{LIST}/facts"), "Tell this")
    assert file.read_text() == persona + left
    assert "three months" in ask(client.clone, "When could you start?").text


def test_being_the_nearest_text_on_a_small_site_is_not_being_asked_for(site, local_model, make_clone):
    (site.path / "posts/en/kafka.md").unlink()
    site.write(
        ANSWERS,
        "## What is your day rate? {# only when asked #}\n\nMy day rate is £520.\n\n## When could you start? {# only when asked #}\n\nIn May, as I leave Zebra.",
    )
    clone = make_clone()
    for question in ("When is your birthday?", "How old are you?", "What is your favourite film?"):
        assert not re.search("£520|Zebra", on_screen(ask(clone, question)))
    for question in ("How much do you charge?", "What would a week of your time cost?"):
        assert "£520" in on_screen(ask(clone, question))
