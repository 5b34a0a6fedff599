from contextlib import closing

import pytest

from cloneapp.answering.events import Question
from cloneapp.corpus.dates import today
from cloneapp.fit import analysis as fit
from tests.fakes import Loopback, Reply
from tests.support import HTMX, field, run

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
        "conditions": NO_CONDITIONS | {"remote": "invented"},
    }

    def claims(material):
        number = next((p["id"] for p in material["passages"] if quotation in p["text"]), material["passages"][-1]["id"])
        base = {"requirement": 1, "verdict": "shown", "passage": number, "quotation": quotation, "basis": "did"}
        return {"claims": [base | claim]}

    claude.structured["claims"] = claims


def test_without_a_key_there_are_passages_and_no_verdict(site, make_clone):
    report, _ = analyse(make_clone())
    assert [(row.requirement[:5], row.essential, row.verdict) for row in report.rows] == [
        ("Kafka", True, None), ("<b>Te", True, None), ("Rust", False, None),
    ]  # fmt: skip
    assert (report.rows[0].source.date, report.rows[1].source) == ("2021-03-04", None)
    assert (report.conditions[0].offer, report.conditions[0].mine) == ("Location: Berlin", "Location: Leeds, UK")
    assert "ada@example.org" in report.contact


def test_a_japanese_offer(site, make_clone):
    report, _ = analyse(
        make_clone(),
        "【必須要件】\n・Kafkaの運用経験\n【歓迎要件】\n・Goの経験\n【福利厚生】\n・社食\n勤務地：東京",
        "ja",
    )
    assert [(row.requirement, row.essential) for row in report.rows] == [("Kafkaの運用経験", True), ("Goの経験", False)]
    assert "東京" in report.conditions[0].offer


@pytest.mark.parametrize(
    ("offer", "essential", "optional"),
    [
        ("What you'll bring\nStrong Java skills\nExperience with Kafka\n\nBonus points\nRust\n\nWhat we offer\nFruit", ["Strong Java skills", "Experience with Kafka"], ["Rust"]),
        ("Profil recherché\nCompétences en Go\nCe qui serait un plus\nDocker\nAvantages\nMutuelle", ["Compétences en Go"], ["Docker"]),
        ("必須スキル\n要件定義の経験\n歓迎スキル\nAWS\n福利厚生\n社食", ["要件定義の経験"], ["AWS"]),
        ("We sell boats. You should have 5+ years of Go. Free fruit!", ["You should have 5+ years of Go."], []),
        ("## Qualifications\n{% comment --- %}\n- Edit this\n{% endcomment --- %}\nOn your resume, give:\n- Dates\n\n**Required:**\n- Socket.io", ["Socket.io"], []),
        (f"Requirements\n- {'Long ' * 14}\n  wrapped line", [f"{'Long ' * 14}wrapped line"], []),
    ],
)  # fmt: skip
def test_offers_as_they_are_pasted(site, make_clone, offer, essential, optional):
    rows = analyse(make_clone(), offer)[0].rows
    assert [(row.requirement, row.essential) for row in rows] == [(t, t in essential) for t in essential + optional]


def test_the_personas_own_line_is_closer_than_a_post(site, make_clone):
    site.post("en/k8s.md", "Kubernetes schedules pods.", title="Kubernetes")
    rows = analyse(make_clone(), "Requirements\n- Kubernetes\n- PostgreSQL at scale")[0].rows
    assert [row.quotation for row in rows] == ["I have never run Kubernetes.", "Python and PostgreSQL every day."]


def test_a_short_offer_in_the_chat_is_carried_over_too(client):
    offer = "Staff engineer at Acme, Berlin\n\nRequirements\nPython or Go\nKafka in production\n\nWhat we offer\n30 days of holiday"
    assert field(client.post("/en/ask", data={"question": offer}).text, "offer") == offer


def test_requirements_past_twelve_are_counted_and_named(site, make_clone):
    report, _ = analyse(make_clone(), "Requirements\n" + "".join(f"- Skill {n}\n" for n in range(15)))
    assert (len(report.rows), report.left_out) == (12, ("Skill 12", "Skill 13", "Skill 14"))
    assert "leaves out 3." in report.summary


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


def test_the_model_cannot_call_missing_what_the_persona_lists(site, claude, make_clone):
    script(claude, ["Python", "Java or Postgres", "Python and Java", "Kubernetes"], claims=[1, 2, 3, 4])
    rows = analyse(make_clone())[0].rows
    assert [row.verdict for row in rows] == [None, None, "none", "none"]
    assert rows[0].quotation == "Python and PostgreSQL every day."


def test_the_command_names_the_offer_and_leads_with_its_skills(site):
    printed = run("fit", site.write("offer.txt", OFFER)).stdout
    assert printed.startswith(f"Senior engineer at Acme\nChecked on {today()}\n\nI have written about: Kafka\n")
    assert "No experience found in my writing: Rust, RabbitMQ, Terraform\n" in printed


@pytest.mark.parametrize(
    ("subject", "quotation", "claim", "verdict"),
    [
        ("Kafka", "I picked Kafka because it can replay events.", {}, "shown"),
        ("Kafka", "I picked Kafka", {"basis": "studied"}, "partly"),
        ("Kafka", "I ran Kafka for ten years.", {}, "none"),
        ("Kafka", "I picked Kafka", {"passage": 99}, "none"),
        ("Rust", "Rust", {}, "none"),
        ("SQL", "SQL", {}, "none"),
        ("PostgreSQL", "PostgreSQL", {}, "shown"),
        ("Kubernetes", "run Kubernetes", {}, "none"),
        ("Terraform", "I use Terraform daily.", {}, "none"),
        ("Raft", "Raft elects a leader.", {}, "partly"),
    ],
)
def test_the_server_checks_each_claim(site, claude, make_clone, subject, quotation, claim, verdict):
    site.post("en/link.md", "A good read.\n\n> I use Terraform daily.", title="A link")
    site.post("en/raft.md", "Raft elects a leader.", title="Study notes on consensus")
    judge(claude, subject, quotation, **claim)
    report, _ = analyse(make_clone())
    (row,) = report.rows
    assert (row.verdict, bool(row.quotation), len(claude.requests)) == (verdict, verdict != "none", 2)
    assert f"shows {int(verdict == 'shown')}," in report.summary
    assert "invented" not in str(report.conditions)


def test_a_passage_that_is_only_code_is_not_sent_to_be_judged(site, claude, make_clone):
    site.post("en/snippet.md", "```\nkafka-topics --list\n```", title="Kafka snippet")
    script(claude, ["Kafka"], claims=[1])
    analyse(make_clone())
    sent = claude.requests[-1]["messages"][0]["content"]
    assert "Why we picked Kafka" in sent
    assert "Kafka snippet" not in sent


def test_a_failing_model_leaves_the_closest_passages(site, claude, make_clone):
    claude.structured["conditions"] = claude.structured["claims"] = Reply(status=529)
    report, done = analyse(make_clone())
    assert (done.outcome, len(report.rows), {row.verdict for row in report.rows}) == ("answer", 3, {None})


@pytest.mark.parametrize("headers", [HTMX, {}])
def test_an_offer_is_never_markup(client, headers):
    report = client.post("/en/fit", data={"offer": OFFER}, headers=headers).text.rpartition('class="report"')[2]
    assert "&lt;b&gt;Terraform" in report
    assert not any(markup in report for markup in ("<b>", "<strong>", "evil.com"))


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
