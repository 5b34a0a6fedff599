import pytest

from cloneapp.answering import fit
from cloneapp.answering.events import Question
from tests.fakes import Reply
from tests.support import HTMX, field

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


def test_at_most_twelve_requirements(site, make_clone):
    assert len(analyse(make_clone(), "Requirements\n" + "".join(f"- Skill {n}\n" for n in range(30)))[0].rows) == 12


@pytest.mark.parametrize(
    ("subject", "quotation", "claim", "verdict"),
    [
        ("Kafka", "I picked Kafka because it can replay events.", {}, "shown"),
        ("Kafka", "I picked Kafka", {"basis": "studied"}, "partly"),
        ("Kafka", "I ran Kafka for ten years.", {}, "none"),
        ("Kafka", "I picked Kafka", {"passage": 99}, "none"),
        ("Kafka", "I picked Kafka", {"requirement": 7}, "none"),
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


def test_a_failing_model_leaves_the_closest_passages(site, claude, make_clone):
    claude.structured["conditions"] = claude.structured["claims"] = Reply(status=529)
    report, done = analyse(make_clone())
    assert (done.outcome, len(report.rows), {row.verdict for row in report.rows}) == ("answer", 3, {None})


@pytest.mark.parametrize("headers", [HTMX, {}])
def test_an_offer_is_never_markup(client, headers):
    report = client.post("/en/fit", data={"offer": OFFER}, headers=headers).text.rpartition('class="report"')[2]
    assert "&lt;b&gt;Terraform" in report
    assert not any(markup in report for markup in ("<b>", "<strong>", "evil.com"))


def test_a_link_is_not_fetched(client):
    assert "paste the text" in client.post("/en/fit", data={"offer": "https://jobs.example/1"}).text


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
