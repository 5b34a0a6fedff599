"""Reading a CV or an export with no model: formats, private-looking lines and bad files."""

import json
import zipfile

import docx
import pypdf
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, strategies

from cloneapp.corpus import prose
from cloneapp.cv.text import escape
from cloneapp.rendering.safe_html import Rules, render
from tests.cv_samples import CVS, LINKEDIN, draft_of, japanese_word_form, linkedin_zip, word_with_a_sidebar
from tests.support import run


def draft_from(tmp_path, text, name="cv.txt"):
    (tmp_path / name).write_bytes(text.encode())
    assert run("init", tmp_path, "--cv", tmp_path / name).exit_code == 0
    return draft_of(tmp_path).read_text()


@pytest.mark.parametrize(
    ("name", "language", "lines"),
    [
        ("cv.pdf", "en", ["Staff engineer, Globex, 2019 to 2023", "Snowflake"]),
        ("cv.docx", "en", ["Developer, Initech", "- Built the nightly payment run in Python", "Ada Example · ada@example.org · 07700 900123"]),
        ("date-ranges.txt", "en", ["2018/09 - 2025/11", "2015/10 - 2018/07"]),
        ("date-gutter.pdf", "fr", ["2019 – Aujourd’hui", "2016 – 2019", "Mai – Août 2015"]),
        ("rirekisho.pdf", "ja", ["2013 4 株式会社サンプル 入社"]),
        ("resume.json", "en", ['name: "Ada Example"', "- **Data**: Airflow, Snowflake", "### Staff engineer, Globex (01/2019 – present)"]),
        ("html-in-summary.json", "en", ["I build payment systems.", "Since 2018."]),
        ("title-as-name.docx", "en", ['name: ""']),
    ],
)  # fmt: skip
def test_a_cv_becomes_a_draft_in_its_language(tmp_path, name, language, lines):
    run("init", tmp_path, "--cv", CVS / name)
    draft = (tmp_path / f"data/profile/{language}.md").read_text().split("\n")
    assert [line for line in lines if line not in draft] == []


@pytest.mark.parametrize("name", ["plain.txt", "date-ranges.txt"])
def test_every_word_of_a_text_reaches_the_page(tmp_path, make_client, name):
    run("init", tmp_path, "--cv", CVS / name)
    run("profile", "--approve", "--name", "Bo")
    page = BeautifulSoup(make_client().get("/en/about").text, "html.parser")
    shown = iter(page.select_one(".prose").get_text(" ").split())
    words = [word for word in (CVS / name).read_text().split() if any(map(str.isalnum, word))]
    assert [word for word in words if word not in shown] == []


def test_word_tables_and_page_headers_are_read(tmp_path):
    run("init", tmp_path, "--cv", word_with_a_sidebar(tmp_path / "cv.docx"))
    draft = draft_of(tmp_path).read_text()
    assert "Tomasz Wieczorek" in draft
    assert "Android Developer 2016 – 2021\n\nKurier24, Warsaw\n\n- Cut the crash rate" in draft
    run("profile", japanese_word_form(tmp_path / "form.docx"))
    assert "2020 10 ミナト決済株式会社 入社" in draft_of(tmp_path).read_text()


def test_hidden_text_is_not_read(tmp_path):
    document = docx.Document()
    document.add_paragraph("Engineer at Acme").add_run(" who was fired").font.hidden = True
    document.save(tmp_path / "cv.docx")
    (tmp_path / "cv.md").write_text("---\nname: Bo Li\nsalary: fired\n---\nI write Go. <!-- fired -->")
    run("init", tmp_path)
    run("profile", tmp_path / "cv.docx", tmp_path / "cv.md")
    kept = "".join(path.read_text() for path in (tmp_path / "data/profile").iterdir())
    assert 'name: "Bo Li"' in kept
    assert "Engineer at Acme" in kept
    assert "fired" not in kept


def test_a_text_saved_on_windows_gives_the_same_draft(tmp_path):
    text = (CVS / "plain.txt").read_text()
    assert draft_from(tmp_path, "\ufeff" + text.replace("\n", "\r\n")) == draft_from(tmp_path, text)


@pytest.mark.parametrize(
    "line",
    [
        "Leeds, UK, +44 (0)113 496 0123", "Tel. 030/12345678", "06.12.34.56.78", "０９０－１２３４－５６７８", "https://wa.me/447700900123",
        "14 Kingsway, Leeds", "14 Church Hill", "LS1 4AB", "Keizersgracht 123", "3 rue des Pins", "44000 Nantes", "Denver, CO 80202", "東京都港区芝1-2-3",
        "I live at 9 Elm Road, Leeds.", "Born 12 March 1990", "Née le 3 mai 1991", "34 ans", "1990年11月23日生", "Familienstand: ledig", "References:",
    ],
)  # fmt: skip
def test_a_private_looking_line_is_pointed_out_and_kept(tmp_path, line):
    (tmp_path / "cv.txt").write_text(f"Bo Li\n\n{line}\n\nEngineer at Acme")
    said = run("init", tmp_path, "--cv", tmp_path / "cv.txt").stdout
    assert "  line 8, " in said
    assert draft_of(tmp_path).read_text().split("\n")[7] == line


@pytest.mark.parametrize(
    "line",
    ["2018/09 - 2025/11", "09.2018 - 11.2025", "2018-09 - 2025-11", "Served 12 000 000 requests in 2019-2021", "Passed ISO 27001", "Address validation for 14 countries", "10 ans d'expérience", "https://linkedin.com/in/bo-482133770"],
)  # fmt: skip
def test_dates_and_figures_are_not_pointed_out(tmp_path, line):
    (tmp_path / "cv.txt").write_text(line)
    assert "look private" not in run("init", tmp_path, "--cv", tmp_path / "cv.txt").stdout


def test_only_the_listed_fields_of_a_json_resume_are_read(tmp_path):
    basics = {"name": "Bo Li", "phone": "555-0123", "birthDate": "1990", "secret": "hunter2", "location": {"address": "9 Elm Road", "city": "Leeds"}}  # fmt: skip
    (tmp_path / "cv.json").write_text(json.dumps({"basics": basics, "references": [{"name": "Al Roe"}]}))
    said = run("init", tmp_path, "--cv", tmp_path / "cv.json").stdout
    kept = "".join(path.read_text() for path in (tmp_path / "data/profile").iterdir())
    assert "Leeds" in kept
    assert [text for text in ("555", "1990", "hunter2", "Elm", "Roe") if text in kept] == []
    assert "phone: 555-0123" in said
    assert "address: 9 Elm Road" in said


def test_a_json_resume_as_people_write_it(tmp_path):
    resume = {
        "basics": {"name": "Bo Li", "website": "bo.example", "location": "Leeds", "summary": "I use List<String> &amp; <i>Go</i>."},
        "work": [{"company": "Acme", "position": "Engineer", "startDate": 2019, "endDate": "2021-03-01", "highlights": "Wrote the ledger"}, None],
        "volunteer": {"organization": "Code Club", "position": "Tutor", "endDate": None},
        "awards": [{"title": "Best paper", "awarder": "ACM", "date": "2020-06"}],
        "skills": ["Go", "SQL"],
    }  # fmt: skip
    draft = draft_from(tmp_path, json.dumps(resume), "cv.json")
    assert "I use List&lt;String> & Go." in draft
    assert "### Engineer, Acme (2019 – 03/2021)\n\n- Wrote the ledger" in draft
    assert "- Tutor, Code Club" in draft
    assert "- Best paper, ACM (06/2020)" in draft
    assert "- Go, SQL" in draft
    assert "- **Location**: Leeds" in draft
    assert "https://bo.example" in draft


def test_a_job_with_no_details_stays_on_the_page(tmp_path, make_client):
    work = [{"name": "Acme", "highlights": ["Wrote the ledger"]}, {"name": "Initech", "endDate": "2018"}, {"name": "Hooli"}]  # fmt: skip
    draft_from(tmp_path, json.dumps({"basics": {"name": "Bo"}, "work": work}), "cv.json")
    run("profile", "--approve")
    page = make_client().get("/en/about").text
    assert [name for name in ("Acme", "Initech", "Hooli") if name not in page] == []


@pytest.mark.parametrize("folder", ["", "Basic_LinkedInDataExport/", None], ids=["zip", "nested", "unpacked"])
def test_a_linkedin_export(tmp_path, folder):
    export = linkedin_zip(tmp_path / "export.zip", folder=folder or "")
    if folder is None:
        with zipfile.ZipFile(export) as archive:
            archive.extractall(export := tmp_path / "export")
    run("init", tmp_path / "site", "--cv", export)
    draft = draft_of(tmp_path / "site").read_text()
    assert 'name: "Ada Example"' in draft
    assert "### Staff engineer, Globex, Leeds (Jan 2020 – present)\n\nI lead billing.\n\n- Moved it" in draft
    assert "### Developer, Initech (Mar 2015 – Dec 2019)" in draft
    assert "- BSc, University of Leeds (2011 – 2014)" in draft
    assert "- **Web**: https://ada.example\n" in draft
    assert "English (Native)" in draft
    stored = "".join(path.read_text() for path in (tmp_path / "site").rglob("*") if path.is_file())
    assert "SECRET" not in stored


def test_a_resume_and_an_export_together(tmp_path):
    run("init", tmp_path)
    export = linkedin_zip(tmp_path / "export.zip")
    run("profile", CVS / "resume.json", export, export)
    draft = draft_of(tmp_path).read_text()
    assert "ada@example.org" in draft
    assert draft.count("Initech") == 1
    assert draft.count("## Experience") == 1


_MARKS = ["<!--", "-->", "{#", "#}", "{{<", "{%", "%%", "[", "]", "(x)", "![", "[[", "{.hidden}", "<b>", "&amp;", "&#60;", "*", "_", "`", "```", "~~", "$", "$$", "\\", "#", "- ", "1. ", "> ", ":::", "!!! private", "---", "===", "|", "data:a,b", "export const a", "[^1]", " ", "a", "1"]  # fmt: skip


@given(strategies.lists(strategies.sampled_from(_MARKS), min_size=1, max_size=8), strategies.sampled_from(["", "- ", "### "]))  # fmt: skip
def test_any_text_is_shown_as_written(marks, block):
    text = " ".join("".join(marks).split())
    html = render(prose.clean(f"Before\n\n{block}{escape(text)}\n\nAfter"), Rules(lambda _: None, is_page=True))
    page = BeautifulSoup(html, "html.parser")
    assert not text or page.get_text(" ").split() == ["Before", *text.split(), "After"]


def test_a_cv_cannot_set_header_keys_or_hide_text(tmp_path, make_client):
    basics = {"name": 'Bo"\ndraft: true', "label": "Dev <!-- x", "summary": "---\nsample: true\n---\n\n{# <script>Kept"}
    draft_from(tmp_path, json.dumps({"basics": basics, "work": [{"name": "Last", "startDate": "2020"}]}), "cv.json")
    run("profile", "--approve")
    page = BeautifulSoup(make_client().get("/en/about").text, "html.parser")
    assert all(text in page.get_text() for text in ("Dev <!-- x", "{# <script>Kept", "Last"))
    assert not page.select(".sample, .prose script")


def _pdf(path, pages=1, password=None, source=None):
    writer = pypdf.PdfWriter(clone_from=source)
    for _ in range(0 if source else pages):
        writer.add_blank_page(595, 842)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)


def _zip(files, compression=zipfile.ZIP_DEFLATED):
    def write(path):
        with zipfile.ZipFile(path, "w", compression) as archive:
            for name, text in files.items():
                archive.writestr(name, text)

    return write


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", _pdf, "--with-claude"), ("locked.pdf", lambda path: _pdf(path, password="x"), "encrypted"), ("book.pdf", lambda path: _pdf(path, 21), "over 20 pages"),
        ("cut.pdf", b"%PDF-1.7\n1 0", "damaged"), ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Word .doc"), ("cv.docx", b"words", "not a Word document"),
        ("bomb.docx", _zip({"word/document.xml": " " * 6_000_000}), "too large"), ("huge.pdf", lambda path: path.write_bytes(b" " * 20_000_001), "over 20 MB"),
        ("long.txt", b"word " * 13_000, "60,000"), ("cv.png", b"\x89PNG", "picture"), ("cv.odt", b"PK\3\4", ".odt"), ("cv.json", b'{"basics": ', "Line 1"),
        ("list.json", b"[1]", "not a JSON Resume"), ("other.json", b'{"a": 1}', "not a JSON Resume"), ("empty.md", b"\n", "no text"), ("latin.txt", b"caf\xe9", "UTF-8"),
        ("cut.zip", b"PK\3\4", "damaged"), ("photos.zip", _zip({"a.jpg": ""}), "no Profile.csv"), ("bomb.zip", _zip({"Profile.csv": " " * 2_000_000}), "over 1 MB"),
        ("many.zip", _zip(dict.fromkeys(map(str, range(10_001)), "")), "over 10,000 files"), ("odd.zip", _zip(LINKEDIN, zipfile.ZIP_BZIP2), "Unpack it"),
        ("excel.zip", _zip({"Positions.csv": "Company Name;Title\nAcme;Dev"}), "Company Name"), ("latin.zip", _zip({"Profile.csv": b"caf\xe9"}), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_bad_file_is_named_with_its_fix_and_nothing_is_written(tmp_path, name, content, message):
    path = tmp_path / name
    content(path) if callable(content) else path.write_bytes(content)
    result = run("init", tmp_path / "new", "--cv", path)
    assert result.exit_code != 0
    assert name in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "new").exists()


def test_a_pdf_that_opens_with_no_password_is_read(tmp_path):
    _pdf(tmp_path / "cv.pdf", password="", source=CVS / "cv.pdf")
    run("init", tmp_path, "--cv", tmp_path / "cv.pdf")
    assert "Globex" in draft_of(tmp_path).read_text()
