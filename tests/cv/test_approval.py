"""A draft of the persona stays private until `cloneapp profile --approve`."""

import subprocess

import pytest

from cloneapp.cli import profile
from tests.cv_samples import CVS, draft_of
from tests.published import page
from tests.support import PERSONA, run, serving


@pytest.fixture
def at_terminal(monkeypatch):
    monkeypatch.setattr(profile, "_is_at_terminal", lambda: True)


def files_holding(site, text):
    files = (path for path in site.rglob("*") if path.is_file())
    return sorted(str(path.relative_to(site)) for path in files if text.encode() in path.read_bytes())


@pytest.mark.parametrize(
    ("name", "locale", "private"),
    [("three-line-address.docx", "en", "Church Hill"), ("rirekisho.pdf", "ja", "1990"), ("resume.json", "en", "Ada Example")],
)  # fmt: skip
def test_nothing_is_public_before_approval(tmp_path, make_client, name, locale, private):
    assert run("init", tmp_path, "--cv", CVS / name).exit_code == 0
    client = make_client()
    about = client.get(f"/{locale}/about")
    assert about.status_code == 200
    assert private not in about.text
    assert private not in run("prompt").stdout
    assert private not in run("ask", "Where do you live?").stdout
    assert files_holding(tmp_path, private) == [f"data/profile/{locale}.md", "data/profile/source.txt"]


def test_git_ignores_the_draft(site):
    run("profile", CVS / "cv.docx")
    subprocess.run(["git", "init", "-q"], cwd=site.path, check=True)
    listed = subprocess.run(["git", "status", "-suall"], cwd=site.path, check=True, capture_output=True, text=True)
    assert "posts/" in listed.stdout
    assert "data/profile" not in listed.stdout


def test_approval_publishes_the_edited_draft_and_deletes_the_source(tmp_path, make_client):
    run("init", tmp_path, "--cv", CVS / "three-line-address.docx")
    draft = draft_of(tmp_path)
    draft.write_bytes(b"\xef\xbb\xbf" + draft.read_bytes().replace(b"14 Church Hill", b"").replace(b"\n", b"\r\n"))
    assert run("profile", "--approve", stdin="Marta O.\n").exit_code == 0
    about = make_client().get("/en/about").text
    assert "<h1>Marta O.</h1>" in about
    assert "Airflow" in about
    assert "download" not in about
    assert files_holding(tmp_path, "Church Hill") == []
    assert [path.name for path in (tmp_path / "content/persona").iterdir()] == ["en.md"]


def test_a_missing_name_is_asked_for(tmp_path):
    run("init", tmp_path, "--cv", CVS / "title-as-name.docx")
    result = run("profile", "--approve")
    assert result.exit_code == 1
    assert "--name" in result.stderr
    assert "Northwind" not in run("prompt").stdout


def test_a_name_that_the_site_has_is_not_asked_for(tmp_path):
    run("init", tmp_path, "--cv", CVS / "title-as-name.docx", "--name", "Ada Example")
    assert run("profile", "--approve").exit_code == 0


def test_the_samples_name_is_not_taken(sample):
    run("profile", CVS / "title-as-name.docx")
    assert "--name" in run("profile", "--approve").stderr


def test_approval_names_the_personas_that_stay_in_use(sample):
    run("profile", CVS / "resume.json")
    assert "Still in use: content/persona/fr.md, content/persona/ja.md." in run("profile", "--approve").stdout


@pytest.mark.parametrize(("setting", "is_told"), [("", True), ('cv = "cv.pdf"', False)])
def test_approval_says_how_to_offer_a_cv(site, setting, is_told):
    site.write("content/site.toml", setting)
    run("profile", CVS / "resume.json")
    assert ("put it in static/" in run("profile", "--approve").stdout) == is_told


def test_the_persona_stays_in_use_and_is_then_copied(site):
    run("profile", CVS / "resume.json")
    assert "fully remote only" in run("prompt").stdout
    assert "_en.old.md" in run("profile", "--approve").stdout
    assert "fully remote only" not in run("prompt").stdout
    run("profile", CVS / "cv.docx")
    run("profile", "--approve")
    assert (site.path / "content/persona/_en.old.md").read_text() == PERSONA
    assert "Snowflake" in (site.path / "content/persona/_en.old2.md").read_text()


def test_a_second_draft_keeps_the_edits_to_the_first(site):
    run("profile", CVS / "resume.json")
    draft_of(site.path).write_text("My own words.")
    run("profile")
    assert draft_of(site.path).read_text() == "My own words."
    assert "en.old.md" in run("profile", CVS / "resume.json").stdout
    assert files_holding(site.path, "My own words.") == ["data/profile/en.old.md"]


def test_a_terminal_confirms_private_looking_lines(site, at_terminal):
    run("profile", CVS / "cv.docx")
    refused = run("profile", "--approve", stdin="n\n")
    assert "07700 900123" in refused.stdout
    assert (site.path / "content/persona/en.md").read_text() == PERSONA
    assert run("profile", "--approve", stdin="y\n").exit_code == 0


@pytest.mark.parametrize(("text", "message"), [("---\nname: a: b\n---\nHi", "en.md"), ("", "nothing to publish")])
def test_a_broken_draft_replaces_nothing(site, text, message):
    run("profile", CVS / "resume.json")
    draft_of(site.path).write_text(text)
    assert message in run("profile", "--approve").stderr
    assert (site.path / "content/persona/en.md").read_text() == PERSONA


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "nothing to draft from"), (["--approve"], "No draft"), ([CVS / "cv.pdf", "--approve"], "Make the draft first")],
)  # fmt: skip
def test_a_command_with_nothing_to_work_on(site, arguments, message):
    assert message in run("profile", *arguments).stderr


def test_serve_says_what_is_waiting(tmp_path):
    run("init", tmp_path, "--cv", CVS / "resume.json")
    with serving(tmp_path) as server:
        assert "cloneapp profile --approve" in server.log.read_text()


def test_synced_pages_alone_and_with_a_cv(site, web):
    web.pages["/about/"] = page("About", "<p>I look after the payment systems of a small bank in Leeds.</p>")
    web.publish("about", "kafka")
    run("sync", web.url)
    run("profile")
    draft = draft_of(site.path).read_text()
    assert "small bank in Leeds" in draft
    assert "kafka" not in draft.lower()
    run("profile", CVS / "resume.json", "--pages")
    draft = draft_of(site.path).read_text()
    assert "small bank in Leeds" in draft
    assert "Globex" in draft
