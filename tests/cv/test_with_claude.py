"""`cloneapp profile --with-claude`, against the fake Claude."""

import base64
import json

import pypdf
import pytest

from cloneapp.cli import profile
from tests.cv_samples import CVS, draft_of, linkedin_zip
from tests.fakes import Reply, numbered_lines
from tests.published import page
from tests.support import PERSONA, run

GLOBEX = {"name": "Globex", "position": "Staff engineer", "startDate": "2019", "endDate": "2023", "highlights": ["Moved billing to PostgreSQL with no downtime"]}  # fmt: skip
READING = {
    "language": "en",
    "basics": {"name": "Ada Example", "label": "Back-end engineer", "email": "ada@example.org"},
    "work": [GLOBEX],
    "facts": [{"topic": "availability", "text": "two months’ notice"}],
    "leftOut": ["phone: 07700 900123"],
}


@pytest.fixture(autouse=True)
def _reads(claude):
    claude.structured["work"] = READING


@pytest.fixture
def scan(tmp_path):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(595, 842)
    writer.write(tmp_path / "scan.pdf")
    return tmp_path / "scan.pdf"


def test_claude_lays_out_the_cv(site, claude, make_clone):
    said = run("profile", CVS / "cv.docx", "--with-claude").stdout
    draft = draft_of(site.path).read_text()
    assert 'name: "Ada Example"\ntagline: "Back-end engineer"' in draft
    assert "### Staff engineer, Globex (2019 – 2023)\n\n- Moved billing to PostgreSQL with no downtime\n" in draft
    assert "- **Availability**: two months’ notice\n" in draft
    assert "900123" not in draft
    assert "phone: 07700 900123" in said
    assert make_clone().budget.spent_this_month() > 0
    assert "Globex" not in run("prompt").stdout


def test_each_line_is_checked_under_its_job_against_the_source(site, claude):
    run("profile", CVS / "cv.docx", "--with-claude")
    (check,) = claude.checks
    assert "2015 – 2019 Developer, Initech" in " ".join(numbered_lines(check).values())
    sentences = json.loads(check["messages"][0]["content"])["sentences"]
    assert "Staff engineer, Globex (2019 – 2023): Moved billing to PostgreSQL with no downtime" in sentences


@pytest.mark.parametrize(
    ("options", "is_terminal", "typed", "is_sent"),
    [([], False, "y\n", False), ([], True, "\n", False), ([], True, "y\n", True), (["--without-claude"], True, "y\n", False)],
)  # fmt: skip
@pytest.mark.parametrize("command", [["profile"], ["init", ".", "--cv"]])
def test_nothing_is_sent_without_consent(site, claude, monkeypatch, command, options, is_terminal, typed, is_sent):
    monkeypatch.chdir(site.path)
    monkeypatch.setattr(profile, "_is_at_terminal", lambda: is_terminal)
    assert run(*command, CVS / "cv.pdf", *options, stdin=typed).exit_code == 0
    assert bool(claude.requests) == is_sent


def test_an_export_by_itself_is_not_sent(site, claude):
    export = linkedin_zip(site.path / "export.zip")
    run("profile", export, "--with-claude")
    assert claude.requests == []
    run("profile", export, CVS / "cv.docx", "--with-claude")
    assert "Initech (Mar 2015" in str(claude.requests[0])
    assert "SECRET" not in str(claude.requests)


def test_a_pdf_is_sent_whole_and_not_kept(site, claude):
    run("profile", CVS / "cv.pdf", "--with-claude")
    document = claude.requests[0]["messages"][0]["content"][0]
    assert base64.b64decode(document["source"]["data"]) == (CVS / "cv.pdf").read_bytes()
    assert not [path for path in site.path.rglob("*") if path.is_file() and b"%PDF" in path.read_bytes()]


def test_a_scan_is_checked_against_its_transcript(tmp_path, claude, scan):
    claude.structured["work"] = {**READING, "transcript": ["Ada Example", "Staff engineer, Globex"]}
    said = run("init", tmp_path / "new", "--cv", scan, "--with-claude").stdout
    assert "own transcript" in said
    assert list(numbered_lines(claude.checks[0]).values()) == ["Ada Example", "Staff engineer, Globex"]
    assert "### Staff engineer, Globex (2019 – 2023)\n" in draft_of(tmp_path / "new").read_text()


def test_an_invented_line_is_flagged_and_held_back(site, claude):
    google = {"name": "Google", "startDate": "2010", "highlights": ["Built Bigtable --> speedily"]}
    globex = {**GLOBEX, "highlights": ["Led forty people", *GLOBEX["highlights"], "Won a prize"]}
    basics = {"name": "Dr Ada Lovelace", "label": "Visionary", "url": "https://github.com/ada"}
    claude.structured["work"] = {**READING, "basics": basics, "work": [globex, google]}
    claude.lies = {"Experience: Google", "forty", "prize", "Visionary"}
    said = run("profile", CVS / "cv.docx", "--with-claude").stdout
    assert ": - Led forty people" in said
    draft = draft_of(site.path)
    lines = draft.read_text().split("\n")
    draft.write_text("\n".join("- Won a prize" if "prize" in line else line for line in lines))
    run("profile", "--approve")
    prompt = run("prompt").stdout
    assert "Moved billing" in prompt
    assert "Won a prize" in prompt
    invented = ("Google", "Bigtable", "speedily", "forty", "Lovelace", "Visionary", "github.com/ada")
    assert [text for text in invented if text in prompt] == []
    assert "Led forty people" in (site.path / "content/persona/en.md").read_text()


def test_a_failed_check_passes_nothing(site, claude):
    claude.structured["verdicts"] = Reply(status=400)
    assert "check did not finish" in run("profile", CVS / "cv.docx", "--with-claude").stdout
    assert "nothing to publish" in run("profile", "--approve").stderr
    assert (site.path / "content/persona/en.md").read_text() == PERSONA


def test_a_long_cv_is_checked_whole(site, claude):
    claude.structured["work"] = {**READING, "work": [{**GLOBEX, "highlights": [f"Task {n}." for n in range(100)]}]}
    claude.lies = {"Task 99."}
    run("profile", CVS / "cv.docx", "--with-claude")
    assert [line[:10] for line in draft_of(site.path).read_text().split("\n") if "UNVERIFIED" in line] == ["- Task 99."]


def test_a_private_line_that_claude_kept_is_pointed_out(site, claude):
    claude.structured["work"] = {**READING, "basics": {"summary": "Call me on 07700 900123."}}
    assert "a phone number: Call me" in run("profile", CVS / "cv.docx", "--with-claude").stdout


def test_the_cap_stops_the_call(site, claude, monkeypatch):
    monkeypatch.setenv("CLONE_MONTHLY_BUDGET_USD", "0.05")
    assert "monthly_budget_usd" in run("profile", CVS / "cv.pdf", "--with-claude").stderr
    assert claude.requests == []


@pytest.mark.parametrize("reply", [Reply(status=400), Reply(["{"], then="max_tokens"), {"work": []}])
def test_a_failed_reading_changes_nothing_and_stops_no_init(tmp_path, claude, reply):
    claude.structured["work"] = reply
    assert run("init", tmp_path, "--cv", CVS / "cv.docx", "--with-claude").exit_code == 0
    whole = draft_of(tmp_path).read_text()
    assert "Initech" in whole
    assert run("profile", CVS / "cv.pdf", "--with-claude").exit_code == 1
    assert draft_of(tmp_path).read_text() == whole


def test_with_no_key_nothing_is_made(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY" in run("init", tmp_path / "new", "--cv", CVS / "cv.pdf", "--with-claude").stderr
    assert not (tmp_path / "new").exists()


def test_the_waiting_text_can_be_read_again(tmp_path, claude):
    run("init", tmp_path, "--cv", CVS / "cv.docx")
    run("profile", "--with-claude")
    assert "nightly payment run" in claude.requests[0]["messages"][0]["content"]


def test_init_gives_claude_the_cv_and_the_pages_but_no_post(tmp_path, claude, other_web):
    other_web.pages["/about/"] = page("About", "<p>I look after the payment systems of a small bank in Leeds.</p>")
    other_web.publish("about", "kafka")
    run("init", tmp_path / "new", "--from", other_web.url, "--cv", CVS / "cv.docx", "--with-claude")
    sent = json.loads(claude.requests[0]["messages"][0]["content"])["sources"]
    assert [source["name"] for source in sent] == ["cv.docx", f"{other_web.url}/about/"]
    assert "small bank" not in (tmp_path / "new/data/profile/source.txt").read_text()
