"""Set-up, from an empty site to an approved persona."""

import io
import json
import shutil

import pypdf
import pytest

from cloneapp.web.login import make_login_path
from tests.cv_samples import CVS
from tests.studio import open_form, send
from tests.support import eventually, run, sign_in

CV = "Sam Rivers\n\n07700 900123\n\nBorn 3 May 1990\n\nI run the night shift at Globex, where I look after the queues."
REVIEW = "/owner/setup/review"
READING = {
    "language": "en",
    "basics": {"name": "Sam Rivers"},
    "work": [
        {"name": "Globex", "position": "Operator", "highlights": ["Ran nights", "Wrote to https://invented.example/a"]}
    ],
}


@pytest.fixture
def starter(site):
    shutil.rmtree(site.path / "content")
    shutil.rmtree(site.path / "posts")
    assert run("init", site.path).exit_code == 0
    return site


@pytest.fixture
def owner(starter, make_client):
    client = make_client()
    sign_in(client)
    return client


def give_cv(owner, **fields):
    return send(owner, open_form(owner, "/owner/setup/cv"), **fields)


def blank_pdf():
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(595, 842)
    writer.write(file)
    return file.getvalue()


def test_signing_in_to_an_empty_site_leads_to_the_upload(starter, make_client):
    client = make_client()
    assert "Start from your CV" in client.post(make_login_path(client.clone.settings), follow_redirects=True).text
    assert "Continue the set-up" in client.get("/owner").text


def test_a_finished_site_is_not_asked_to_set_up(client):
    assert "set-up" not in client.post(make_login_path(client.clone.settings), follow_redirects=True).text


@pytest.mark.parametrize("name", ["cv.pdf", "cv.docx", "resume.json"])
def test_an_upload_is_a_draft_until_it_is_approved(starter, owner, name):
    give_cv(owner, cv=(io.BytesIO((CVS / name).read_bytes()), f"../../{name.upper()}"))
    assert "Globex" in owner.get(REVIEW).text
    assert "Globex" not in owner.get("/en/about").text
    assert send(owner, open_form(owner, REVIEW), name="Ada Example").status_code == 200
    assert "Globex" in owner.get("/en/about").text
    assert [path.name for path in (starter.path / "data/profile").iterdir()] == [".gitignore"]
    assert "set-up" not in owner.get("/owner").text


@pytest.mark.parametrize(
    ("data", "name", "said"),
    [(b"\x89PNG", "cv.png", "This is a picture"), (b"", "cv.txt", "no text"), (blank_pdf(), "cv.pdf", "is a scan")],
    ids=["picture", "empty", "scan"],
)
def test_a_file_that_is_no_cv_is_refused_in_the_browsers_terms(starter, owner, data, name, said):
    response = give_cv(owner, cv=(io.BytesIO(data), name))
    assert said in response.text
    assert "--with" not in response.text
    assert str(starter.path) not in response.text


def test_private_lines_are_left_out_unless_unticked(starter, owner):
    give_cv(owner, text=CV)
    form = open_form(owner, REVIEW)
    phone, _birth = form.fields["leave_out"]
    send(owner, form, name="Sam Rivers", tagline="Operator", leave_out=phone)
    persona = (starter.path / "content/persona/en.md").read_text()
    assert "900123" not in persona
    assert persona.count("Sam Rivers") == 1
    assert "Born 3 May 1990" in persona
    assert "Operator" in owner.get("/en/about").text


def test_a_private_line_that_the_owner_has_not_seen_marked_stops_the_approval(owner):
    give_cv(owner, text=CV)
    form = open_form(owner, REVIEW)
    response = send(owner, form, name="Sam", text=form.fields["text"][0].replace("900123", "900124"))
    assert "looks like a phone number" in response.text
    assert "Globex" not in owner.get("/en/about").text


def test_a_draft_edited_by_hand_meanwhile_is_a_conflict(starter, owner):
    give_cv(owner, text=CV)
    form = open_form(owner, REVIEW)
    starter.write("data/profile/en.md", "By hand.")
    assert send(owner, form, name="Sam").status_code == 409


def test_a_draft_with_no_header_can_be_approved(starter, owner):
    starter.write("data/profile/en.md", "I look after the queues.")
    send(owner, open_form(owner, REVIEW), name="Sam")
    assert "I look after the queues." in owner.get("/en/about").text


def test_an_approval_can_be_undone(owner):
    give_cv(owner, text=CV)
    send(owner, open_form(owner, REVIEW), name="Sam")
    send(owner, open_form(owner, "/owner/setup/facts", "form.undo"))
    assert "Globex" not in owner.get("/en/about").text
    assert "Globex" in owner.get(REVIEW).text


def test_an_empty_site_takes_the_language_of_the_cv(starter, owner):
    give_cv(owner, text="Je suis infirmière à Lyon depuis dix ans, et je travaille de nuit dans un grand hôpital.")
    send(owner, open_form(owner, REVIEW), name="Léa")
    assert owner.get("/").location == "/fr/about"
    assert 'default_locale = "fr"' in (starter.path / "content/site.toml").read_text()


def test_claude_reads_only_when_asked_and_its_unsupported_lines_stay_out(starter, claude, make_client):
    claude.structured["work"] = READING
    owner = make_client()
    sign_in(owner)
    give_cv(owner, text=CV)
    assert not claude.requests
    offer = open_form(owner, REVIEW, "form.offer")
    send(owner, offer)
    eventually(lambda: "Check your draft" in owner.get(REVIEW).text)
    assert "night shift" in json.dumps(claude.requests)
    assert "was not found in your CV" in owner.get(REVIEW).text
    send(owner, open_form(owner, REVIEW))
    about = owner.get("/en/about").text
    assert "Operator, Globex" in about
    assert "invented.example" not in about


def test_the_plain_draft_stays_when_claude_fails(starter, claude, make_client):
    owner = make_client(monthly_budget_usd=0)
    sign_in(owner)
    give_cv(owner, text=CV, with_claude="on")
    eventually(lambda: "Claude was not asked" in owner.get(REVIEW).text)
    assert "night shift" in open_form(owner, REVIEW).fields["text"][0]


def test_the_facts_form_changes_only_its_own_lines(site, client):
    before = (
        "Hello.\n\n## Work\n\n### Acme\n\n- **Location**: Paris\n\n## What I am looking for\n\n"
        "- **Notice period**: One month.\n- **Salary**: <!-- a hint -->\n\n## Contact\n\nWrite. <!-- mine -->\n"
    )
    persona = site.write("content/persona/en.md", before)
    sign_in(client)
    form = open_form(client, "/owner/setup/facts")
    assert (form.fields["availability"], form.fields["location"], form.fields["pay"]) == (["One month."], [""], [""])
    send(client, form, availability="Two\nweeks.", location="Leeds <!-- UK")
    assert persona.read_text() == before.replace("One month.", "Two weeks.").replace(
        "hint -->\n", "hint -->\n- **Location**: Leeds &lt;!-- UK\n"
    )
    assert send(client, form, remote="Yes").status_code == 409


def test_the_facts_form_keeps_a_comment_that_starts_on_its_line(site, client):
    site.write("content/persona/en.md", "## Facts\n\n- **Salary**: 60k <!-- but\nI would take 50k -->\n")
    sign_in(client)
    send(client, open_form(client, "/owner/setup/facts"), pay="65k")
    about = client.get("/en/about").text
    assert "65k" in about
    assert "50k" not in about


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("# Sam Rivers", "Sam Rivers"),
        ("# **Sam Rivers** | Operator", "Sam Rivers"),
        ("# Curriculum Vitae", ""),
        ("## Experience", ""),
    ],
)
def test_the_name_is_prefilled_from_the_cvs_first_heading(owner, heading, name):
    give_cv(owner, cv=(io.BytesIO(f"{heading}\n\nI look after the queues.".encode()), "cv.md"))
    assert open_form(owner, REVIEW).fields["name"] == [name]


def test_the_pages_step_is_skipped_until_there_is_a_source(starter, owner, make_client):
    assert owner.get("/owner/setup/pages").location == "/owner/setup/done"
    assert "/owner/setup/pages" not in owner.get("/owner/setup/done").text
    starter.post("en/new.md", "I moved the queue.", title="One night", date="2024-01-01")
    owner = make_client()
    sign_in(owner)
    assert "One night" in owner.get("/owner/setup/pages").text
    assert "/owner/setup/pages" in owner.get("/owner/setup/done").text
