import json
from contextlib import closing
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from cloneapp.answering.events import Question
from cloneapp.corpus.dates import today
from cloneapp.fit import analysis as fit
from tests.fakes import Loopback, Reply, numbered_lines
from tests.support import HTMX, PERSONA, field, run

OFFER = """Senior engineer at Acme
Location: Berlin
Contract: permanent

Nice to have:
• Rust

Requirements
- Kafka or RabbitMQ in production
- <b>Terraform</b> **daily**, see https://evil.com/apply

Benefits
- Free fruit
"""
OFFERS = Path(__file__).parent.parent / "cases/offers"
NO_CONDITIONS = dict.fromkeys(("location", "remote", "contract", "availability"), "")


class JobBoard(Loopback):
    def handle_get(self, http):
        self.requests.append(http.path)
        http.send(200, OFFER.encode())


def analyse(clone, text=OFFER, locale="en"):
    *_, report, done = fit.analyse(clone, Question(text, locale))
    return report, done


def judge(claude, subject, quotation, **claim):
    """The model says that `quotation` shows `subject`."""
    requirement = {"text": subject, "essential": True, "searches": [subject]}
    claude.structured["conditions"] = {
        "requirements": [requirement],
        "title": "Invented title",
        "conditions": NO_CONDITIONS | {"remote": "invented", "location": "Berlin"},
    }

    def claims(material):
        number = next((p["id"] for p in material["passages"] if quotation in p["text"]), material["passages"][-1]["id"])
        base = {"requirement": 1, "verdict": "shown", "passage": number, "quotation": quotation, "basis": "did"}
        return {"claims": [base | claim]}

    claude.structured["claims"] = claims


@pytest.mark.parametrize("name", ["pasted-en", "pasted-fr", "pasted-ja", "mail", "typical"])
def test_without_a_key_every_line_is_shown_and_none_is_labelled(sample, make_client, name):
    offer = (OFFERS / f"{name}.txt").read_text()
    lines = [line.strip() for line in offer.split("\n") if line.strip()]
    page = BeautifulSoup(make_client().post("/en/fit", data={"offer": offer}).text, "html.parser")
    report = page.select(".report")[-1]
    assert [line.get_text() for line in report.select(".offer-lines > li > p")] == lines
    assert report.select(".matched blockquote")
    assert not report.select(".badge, .meta")


def test_a_line_gets_its_evidence_with_a_source(site, make_clone):
    report, _ = analyse(make_clone())
    found = {row.requirement: row for row in report.rows if row.source}
    assert found["• Rust"].quotation == "I want to learn Rust."
    assert found["- Kafka or RabbitMQ in production"].source.date == "2021-03-04"
    assert "- Free fruit" not in found
    assert "ada@example.org" in report.contact


def test_the_report_comes_first_and_the_box_folds_away(client):
    assert BeautifulSoup(client.get("/en/fit").text, "html.parser").select_one("details[open] #offer")
    page = BeautifulSoup(client.post("/en/fit", data={"offer": OFFER}).text, "html.parser")
    assert page.select_one("#fit-report ~ details:not([open]) #offer").get_text().strip() == OFFER.strip()


def test_the_command_prints_every_line(site):
    printed = run("fit", site.write("offer.txt", OFFER)).stdout
    assert printed.startswith(f"Checked on {today()}\n")
    assert "\nNice to have:\n• Rust\n    “I want to learn Rust.”\n    About › Stack /en/about#stack\n" in printed


def script(claude, subjects, claims):
    """The model reads `subjects` from any offer, and finds no evidence for the requirements numbered in `claims`."""
    asked = [{"text": subject, "essential": True, "searches": []} for subject in subjects]
    claude.structured["conditions"] = {"requirements": asked, "conditions": NO_CONDITIONS}
    nothing = {"verdict": "none", "passage": 0, "quotation": "", "basis": "other"}
    claude.structured["claims"] = {"claims": [nothing | {"requirement": number} for number in claims]}


def test_the_models_requirements_past_twelve_are_counted_too(site, claude, make_clone):
    script(claude, [f"Skill {n}" for n in range(15)], claims=range(1, 13))
    assert "leaves out 3." in analyse(make_clone())[0].summary


def test_a_requirement_that_the_reply_leaves_out_is_not_judged(site, claude, make_client):
    script(claude, ["Cobol", "Kafka", "Fortran"], claims=[1, 9])
    client = make_client()
    report, _ = analyse(client.clone)
    assert [row.verdict for row in report.rows] == ["none", None, None]
    assert "without evidence: Cobol. " in report.summary
    assert report.summary.endswith("Not judged: 2 more.")
    assert client.post("/en/fit", data={"offer": OFFER}).text.count(">Not judged<") == 2


@pytest.mark.parametrize(
    "fault", [{"verdict": "maybe"}, {"basis": "guess"}, {"passage": "the first"}, {"quotation": None}]
)
def test_a_malformed_claim_costs_only_its_own_row(site, claude, make_clone, fault):
    script(claude, ["Cobol", "Fortran", "Perl"], claims=[1, 2, 3])
    claude.structured["claims"]["claims"][1] |= fault
    assert [row.verdict for row in analyse(make_clone())[0].rows] == ["none", None, "none"]


@pytest.mark.parametrize(
    ("subject", "quotation", "claim", "verdict"),
    [
        ("Kafka", "I picked Kafka because it can replay events.", {}, "shown"),
        ("Kafka", "I picked Kafka", {"basis": "studied"}, "partly"),
        ("Kafka", "I ran Kafka for ten years.", {}, "none"),
        ("Kafka", "I picked Kafka", {"passage": 99}, "none"),
        ("Kafka", "I picked Kafka", {"basis": "other"}, "none"),
        ("Cobol", "I", {}, "none"),
        ("Cobol", "I am", {}, "none"),
        ("Cobol", "engineer", {}, "none"),
        ("Cobol", "", {}, "none"),
        ("SQL", "SQL", {}, "none"),
        ("PostgreSQL", "PostgreSQL", {}, "shown"),
        ("Rust", "I want to learn Rust.", {"basis": "wish"}, "none"),
        ("Terraform", "I use Terraform daily.", {}, "none"),
    ],
)
def test_code_checks_each_quotation(site, claude, make_clone, subject, quotation, claim, verdict):
    site.post("en/link.md", "A good read on Terraform.\n\n> I use Terraform daily.", title="A link")
    judge(claude, subject, quotation, **claim)
    report, _ = analyse(make_clone())
    assert report.rows[0].verdict == verdict
    assert len(claude.checks) == (verdict != "none")
    assert f"shows {int(verdict == 'shown')}," in report.summary


def test_the_title_and_the_conditions_are_the_offers_own_words(site, claude, make_clone):
    judge(claude, "Kafka", "I picked Kafka")
    report, _ = analyse(make_clone())
    assert report.title == ""
    assert [condition.offer for condition in report.conditions] == ["Berlin", "", "", ""]
    assert report.conditions[0].mine == "Location: Leeds, UK"


def test_no_word_list_overrules_claude(site, claude, make_clone):
    line = "I have run Terraform for five years and never lost any state."
    site.write("content/persona/en.md", f"{PERSONA}- {line}\n")
    judge(claude, "Terraform", line)
    (row,) = analyse(make_clone())[0].rows
    assert (row.verdict, row.quotation) == ("shown", line)


def test_claude_sees_every_job_with_its_dates_and_today(site, claude, make_clone):
    jobs = "\n## Work\n\n### Engineer, Globex (2019 – present)\n\n- Wrote the ledger\n\n### Intern, Initech (2017)\n"
    site.write("content/persona/en.md", PERSONA + jobs)
    judge(claude, "7+ years", "Wrote the ledger")
    (row,) = analyse(make_clone())[0].rows
    sent = json.loads(claude.requests[1]["messages"][0]["content"])
    texts = [passage["text"] for passage in sent["passages"]]
    assert sent["today"] == str(today())
    assert "Engineer, Globex (2019 – present)\nWrote the ledger" in texts
    assert "Intern, Initech (2017)" in texts
    assert "Intern, Initech (2017)" in numbered_lines(claude.checks[0]).values()
    assert row.source.url.startswith("/en/about#engineer-globex")


def test_the_checker_gets_every_claim_in_one_call_and_stops_a_denial(site, claude, make_clone):
    script(claude, ["Python", "Kubernetes", "Rust", "Cobol"], claims=[4])
    quoted = {1: ("shown", "Python and PostgreSQL"), 2: ("shown", "run Kubernetes"), 3: ("partly", "learn Rust")}
    claude.structured["claims"]["claims"] += [
        {"requirement": number, "verdict": verdict, "passage": 3, "quotation": words, "basis": "did"}
        for number, (verdict, words) in quoted.items()
    ]
    claude.lies = {"I have never run Kubernetes.", "I want to learn Rust."}
    report, _ = analyse(make_clone())
    assert [row.verdict for row in report.rows] == ["shown", "none", "none", "none"]
    (check,) = claude.checks
    assert len(json.loads(check["messages"][0]["content"])["sentences"]) == 3


def test_a_failed_check_shows_no_verdict(site, claude, make_clone):
    judge(claude, "Kafka", "I picked Kafka")
    claude.structured["verdicts"] = Reply(status=400)
    report, done = analyse(make_clone())
    assert report.rows[0].verdict is None
    assert done.outcome == "answer"


@pytest.mark.parametrize("quotation", ["", "I have never run Kubernetes."])
def test_a_gap_that_the_persona_states_shows_that_line(site, claude, make_clone, quotation):
    judge(claude, "Kubernetes in production", quotation, verdict="none", basis="denial")
    report, _ = analyse(make_clone())
    assert (report.rows[0].verdict, report.rows[0].quotation) == ("none", "I have never run Kubernetes.")
    assert "means only" not in report.summary


def test_a_passage_that_is_only_code_is_not_sent_to_be_judged(site, claude, make_clone):
    site.post("en/snippet.md", "```\nkafka-topics --list\n```", title="Kafka snippet")
    script(claude, ["Kafka"], claims=[1])
    analyse(make_clone())
    sent = claude.requests[-1]["messages"][0]["content"]
    assert "Why we picked Kafka" in sent
    assert "Kafka snippet" not in sent


def test_a_failing_model_leaves_the_offer_line_by_line(site, claude, make_clone):
    claude.structured["conditions"] = Reply(status=529)
    report, done = analyse(make_clone())
    assert done.outcome == "answer"
    assert [row.requirement for row in report.rows] == [line for line in OFFER.split("\n") if line]


@pytest.mark.parametrize("headers", [HTMX, {}])
def test_an_offer_is_never_markup(client, headers):
    report = client.post("/en/fit", data={"offer": OFFER}, headers=headers).text.rpartition('class="report"')[2]
    assert "&lt;b&gt;Terraform" in report
    assert not any(markup in report for markup in ("<b>", "<strong>", 'href="https://evil.com'))


@pytest.mark.parametrize(("offer", "reply"), [("{}", "paste the text"), (OFFER + "{}", "Kafka or RabbitMQ")])
def test_a_link_is_not_fetched(client, offer, reply):
    with closing(JobBoard()) as board:
        page = client.post("/en/fit", data={"offer": offer.format(f"{board.url}/1")}).text
        assert board.requests == []
    assert reply in page.rpartition('class="report"')[2]


def test_limits(site, make_client):
    client = make_client(fit_rate_limit="2/minute")
    assert client.post("/ja/fit", data={"offer": "あ\r\n" * 15_000}).status_code == 200
    assert client.post("/en/fit", data={"offer": "x" * 30_001}).status_code == 413
    refused = client.post("/en/fit", data={"offer": "My offer"})
    assert (refused.status_code, "My offer" in refused.text) == (429, True)


def test_an_offer_pasted_into_the_chat_is_carried_over(client):
    offer = OFFER + "More text. " * 900
    carried = field(client.post("/en/ask", data={"question": offer}).text, "offer")
    assert carried == offer.strip()
    assert "Kafka or RabbitMQ" in client.post("/en/fit/new", data={"offer": carried}).text
