"""`cloneapp init --cv`: formats, layouts, private details and bad files."""

import json
import shutil
import zipfile
from pathlib import Path

import pypdf
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, strategies
from playwright.sync_api import sync_playwright

from cloneapp.corpus import prose
from cloneapp.cv.files import read_cv
from cloneapp.cv.layout import TextRun, reading_order
from cloneapp.cv.persona import escape
from cloneapp.rendering.safe_html import Rules, render
from tests.cv_samples import japanese_word_form, word_with_a_sidebar
from tests.support import require, run

CVS = Path(__file__).parent / "cases/cvs"
# Each CV's language, lines that its persona has, and text that it must not have.
EXPECTED = {
    "cv.pdf": ("en", ["## Skills", "### Staff engineer, Globex, 2019 to 2023", "I built efficient financial workflows for the office of the CFO, and I migrated the whole billing system to PostgreSQL without any downtime for our customers."], ["S K"]),
    "cv.docx": ("en", ["- **Location**: Leeds", "### Developer, Initech, 2015 – 2019", "- Built the nightly payment run in Python"], ["Example Row", "900123"]),
    "resume.json": ("en", ['name: "Ada Example"', "- **Data**: Airflow, Snowflake", "- Moved billing to PostgreSQL"], []),
    "plain.txt": ("en", ["- **Location**: Toronto, ON", "- Built a design system in React and TypeScript that is now used by eleven government services"], ["0134", "request"]),
    "notes.md": ("en", ["### Freelance penetration tester, 2017 – 2020", "- **Code**: Python, Rust", "- **Web**: https://github.com/inesf"], ["912", "90k", "Area"]),
    "sidebar.en.html": ("en", ['tagline: "Senior Platform Engineer"', "- **Location**: Bristol", "### Site Reliability Engineer, Northwind Energy, Bristol, Sep 2017 – Feb 2021", "- Ran the Kafka clusters that carried 2,500,000 meter readings an hour, and built the tooling to rebalance them safely."], ["Marlborough", "Flat", "BS6", "7700", "Osei"]),
    "classic.en.html": ("en", ["- **Mobile**: Core ML, TensorFlow Lite", "### Lakeside Analytics, Madison, WI, Data Analyst, 2016 – 2018", "- **Web**: https://linkedin.com/in/marcus-oneill-48213377"], ["Larimer", "80202", "0182", "Page"]),
    "columns.fr.html": ("fr", ["- **Localisation** : Nantes", "- **Langages** : Python, SQL, Scala", "Ingénieure data depuis dix ans, je conçois des plateformes analytiques fiables pour le commerce et la santé. Je recherche un poste de lead data en CDI, avec trois jours de télétravail par semaine."], ["Tanneurs", "44000", "56 78", "34 ans"]),
    "table.de.html": ("de", ['name: "Jonas Brückner"', "- **Wohnort**: Leipzig", "- Master of Science, Informatik, Technische Universität Dresden, 10/2008 – 09/2013"], ["Hafen", "04109", "555", "1988", "verheiratet", "12.11"]),
    "table.ja.html": ("ja", ['name: "高橋 美咲"', "- **居住地**：長崎県長崎市", "- GoとPostgreSQLによる決済APIの設計と開発を担当し、月間300万件の取引を処理する基盤を無停止で移行"], ["万才町", "850", "5678"]),
    "margin.en.html": ("en", ['name: "Hannah van der Meer"', "## Experience", "- **Location**: Utrecht, Netherlands", "### Lead Researcher, City of Utrecht, 2021–present"], ["gracht", "3511", "5678"]),
    "export.en.html": ("en", ["- Apache Spark, Data Modeling, Scala", "- **Web**: https://www.linkedin.com/in/arjun-raghavan"], ["98765", "Page", "- Pune"]),
    "sidebar.fr.html": ("fr", ["### Développeur full stack, Voltéo, Lyon, Mars 2022 – aujourd’hui", "- **Localisation** : Lyon"], ["Pins", "Jaurès", "1995", "33 44"]),
    "sidebar.docx": ("en", ['name: "Tomasz Wieczorek"', "- **Location**: New York, NY", "### Android Developer, Kurier24, Warsaw, 2016 – 2021"], ["23rd", "12B", "555", "1991", "Whitlock"]),
    "form.docx": ("ja", ['name: "佐藤 健太"', "## 免許・資格", "- ミナト決済株式会社 入社, 2020/10"], ["梅田", "ハイツ", "1992", "5432"]),
}  # fmt: skip


@pytest.fixture(scope="module")
def cvs(tmp_path_factory):
    """Each CV's file by name, with the HTML ones printed by Chromium."""
    folder = tmp_path_factory.mktemp("cvs")
    files = {path.name: path for path in CVS.iterdir()}
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        for path in CVS.glob("*.html"):
            files[path.name] = folder / f"{path.stem}.pdf"
            page.set_content(path.read_text())
            page.pdf(path=files[path.name], format="A4", print_background=True)
    words = (word_with_a_sidebar(folder / "sidebar.docx"), japanese_word_form(folder / "form.docx"))
    return files | {path.name: path for path in words}


def persona_from(tmp_path, text, name="cv.txt"):
    (tmp_path / name).write_text(text)
    assert run("init", tmp_path, "--cv", tmp_path / name).exit_code == 0
    return next((tmp_path / "content/persona").iterdir()).read_text()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_cv_becomes_a_persona(tmp_path, cvs, name):
    language, lines, private = EXPECTED[name]
    run("init", tmp_path, "--cv", cvs[name])
    persona = (tmp_path / f"content/persona/{language}.md").read_text()
    assert [line for line in lines if line not in persona.split("\n")] == []
    assert [text for text in private if text in persona] == []


@pytest.mark.parametrize(
    ("name", "question", "has"),
    [
        ("cv.docx", "When could you start?", "two months"), ("cv.docx", "Where are you based?", "Leeds"),
        ("sidebar.en.html", "Where have you worked?", "Oakfield"), ("sidebar.en.html", "Do you need a visa?", "British"),
        ("columns.fr.html", "Quelles langues parlez-vous ?", "maternelle"), ("table.de.html", "When could you start?", "drei Monate"),
        ("table.de.html", "Who are you?", "Softwarearchitekt"), ("table.ja.html", "Where have you worked?", "西海ソフト"),
    ],
)  # fmt: skip
def test_its_facts_answer_the_usual_questions(tmp_path, cvs, name, question, has):
    run("init", tmp_path, "--cv", cvs[name])
    assert has in run("ask", question).stdout


def test_a_title_set_as_a_list_item_stays_with_its_row():
    def at(text, left, y, *, is_bullet=False):
        return TextRun(text, left, left + 5 * len(text), y, 10, is_bold=False, ends_bold=False, is_bullet=is_bullet)

    lines = reading_order([at("Acme", 40, 100, is_bullet=True), at("Leeds", 500, 100), at("Shipped it", 50, 130, is_bullet=True)])  # fmt: skip
    assert [(line.cells, line.is_bullet) for line in lines] == [(("Acme", "Leeds"), False), (("Shipped it",), True)]


def test_a_jobs_title_says_nothing_of_what_is_wanted(tmp_path):
    persona_from(tmp_path, "Bo Li\n\nEXPERIENCE\nContract engineer, Acme Pay, Remote, 2019 - 2022\n- Wrote the ledger")
    open_questions = run("check").stdout
    for question in ("What are your salary expectations?", "Are you open to remote work?", "Permanent or freelance?"):
        assert ">" not in run("ask", question).stdout
        assert question in open_questions
    assert "What is your experience?" not in open_questions


def test_a_job_with_no_details_stays_on_the_page(tmp_path, make_client):
    persona_from(
        tmp_path, "Bo Li\n\nEXPERIENCE\nEngineer, Acme, 2019 - 2022\n- Wrote the ledger\nIntern, Initech, 2018"
    )
    assert "Intern, Initech, 2018" in make_client().get("/en/about").text


@pytest.mark.parametrize(
    ("line", "private"),
    [
        ("Leeds, UK, +44 (0)113 496 0123, bo@example.org", "0123"), ("Tel. 030/12345678", "5678"), ("M: 0412 345 678", "345"), ("Phone 555-0123", "0123"),
        ("14 Kingsway, Leeds", "Kingsway"), ("Keizersgracht 123, 1015 CJ Amsterdam", "gracht"), ("Calle Mayor 5, 28013 Madrid", "Mayor"),
        ("Address: Rose Cottage, Mill Lane, Otley", "Mill"), ("ul. Marszałkowska 10/4, 00-590 Warszawa", "Marsz"), ("12 EXAMPLE ROW\nLEEDS\nLS1 4AB", "ROW"),
        ("I live at 9 Elm Road, Leeds, with my family.", "Elm"), ("You can call me on 07700 900123 at any time.", "900123"), ("Address:\nRose Cottage\nMill Lane\nOtley LS21 1AA", "Mill"),
        ("Born 12 March 1990 in Hull", "1990"), ("Née le 3 mai 1991", "1991"), ("DOB 1990-03-12", "1990"), ("https://wa.me/447700900123", "900123"),
        ("SKILLS\nPython\nReferee: Al Roe, al@example.org", "Roe"), ("SKILLS\nPython\n\nReferees\nAl Roe, Acme", "Roe"), ("SKILLS\nPython\nReferences:\nAl Roe, Acme", "Roe"),
        ("SKILLS\nPython\nBo Li · 9 Elm Road · 07700 900123", "Elm"),
    ],
)  # fmt: skip
def test_private_details_are_left_out(tmp_path, line, private):
    assert private in line
    persona = persona_from(tmp_path, f"Bo Li\n{line}\n\nEXPERIENCE\nEngineer, Acme, 2019 - 2022")
    assert private not in persona
    assert "Engineer, Acme, 2019 - 2022" in persona
    assert read_cv(tmp_path / "cv.txt").left_out, "the owner is not told"


@pytest.mark.parametrize(
    "line",
    [
        "Served 12 000 000 requests a day in 2019-2021", "Passed ISO 27001 and SOC 2", "Published as ISBN 978-1-4920-5620-5", "Won 3 Wall Street clients",
        "Moved 40 Google Drive accounts", "Address validation for 14 countries", "Mobile: shipped the app", "Encadrement de 3 cours de Python", "Reference: architecture for 5 teams", "Recommendations: Core service for the home page",
    ],
)  # fmt: skip
def test_what_only_looks_private_stays(tmp_path, line):
    persona = persona_from(tmp_path, f"Bo Li\n\nEXPERIENCE\nEngineer, Acme, 2019 - 2022\n- {line}")
    assert line in persona.replace("**", "").replace(" :", ":")


def test_init_says_what_was_left_out_and_how_to_put_it_back(tmp_path):
    said = run("init", tmp_path, "--cv", CVS / "cv.docx").stdout
    assert "phone number: 07700 900123" in said
    assert "street address: 12 Example Row" in said
    assert "To put one back" in said
    with (tmp_path / "content/persona/en.md").open("a") as persona:
        persona.write("- **Phone**: 07700 900123\n")
    assert "07700 900123" in run("ask", "How can I reach you?").stdout


def test_a_second_init_says_what_it_did(tmp_path):
    run("init", tmp_path, "--cv", CVS / "resume.json")
    persona = tmp_path / "content/persona/en.md"
    first = persona.read_text()
    assert "already holds this CV" in run("init", tmp_path, "--cv", CVS / "resume.json").stdout
    said = run("init", tmp_path, "--cv", CVS / "cv.docx").stdout
    assert "not in use yet" in said
    assert "_en.cv.md" in said
    assert persona.read_text() == first
    assert "Initech" in persona.with_name("_en.cv.md").read_text()
    assert "Initech" not in run("prompt").stdout


_MARKS = ["<!--", "-->", "{#", "#}", "{{<", "{%", "%%", "[", "]", "(x)", "![", "[[", "{.hidden}", "<b>", "&amp;", "&#60;", "*", "_", "`", "```", "~~", "$", "$$", "\\", "#", "- ", "1. ", "> ", ":::", "!!! private", "---", "===", "|", "data:a,b", "export const a", "[^1]", " ", "a", "1"]  # fmt: skip


@given(strategies.lists(strategies.sampled_from(_MARKS), min_size=1, max_size=8), strategies.sampled_from(["", "- ", "### "]))  # fmt: skip
def test_any_text_is_shown_as_written(marks, block):
    text = " ".join("".join(marks).split())
    html = render(prose.clean(f"Before\n\n{block}{escape(text)}\n\nAfter"), Rules(lambda _: None, is_page=True))
    page = BeautifulSoup(html, "html.parser")
    assert not text or page.get_text(" ").split() == ["Before", *text.split(), "After"]


def test_a_cv_cannot_set_header_keys_or_hide_text(tmp_path, make_client):
    basics = {"name": 'Bo"\ndraft: true', "label": "Dev <!-- x", "summary": "---\nsample: true\n---\n\n{# <b>Kept</b>"}
    persona_from(tmp_path, json.dumps({"basics": basics, "work": [{"name": "Last", "startDate": "2020"}]}), "cv.json")
    page = BeautifulSoup(make_client().get("/en/about").text, "html.parser")
    assert all(text in page.get_text() for text in ("Dev <!-- x", "{# <b>Kept</b>", "Last"))
    assert not page.select(".sample, .prose b")


def _pdf(path, pages=1, password=None, source=None):
    writer = pypdf.PdfWriter(clone_from=source)
    for _ in range(0 if source else pages):
        writer.add_blank_page(595, 842)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)


def _bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 6_000_000)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", _pdf, "scan"), ("locked.pdf", lambda path: _pdf(path, password="x"), "encrypted"), ("book.pdf", lambda path: _pdf(path, 21), "over 20 pages"),
        ("cut.pdf", b"%PDF-1.7\n1 0", "damaged"), ("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Word .doc"), ("cv.docx", b"words", "not a Word document"), ("bomb.docx", _bomb, "too large"),
        ("huge.pdf", lambda path: path.write_bytes(b" " * 20_000_001), "over 20 MB"), ("long.txt", b"word " * 13_000, "60,000"), ("cv.png", b"\x89PNG", "picture"), ("cv.odt", b"PK\3\4", ".odt"),
        ("cv.json", b'{"basics": ', "Line 1"), ("list.json", b"[1]", "not a JSON Resume"), ("empty.md", b"\n", "no text"), ("latin.txt", b"caf\xe9", "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_a_bad_file_is_named_with_its_mend_and_nothing_is_written(tmp_path, name, content, message):
    path = tmp_path / name
    content(path) if callable(content) else path.write_bytes(content)
    result = run("init", tmp_path / "new", "--cv", path)
    assert result.exit_code != 0
    assert name in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "new").exists()


def test_a_pdf_that_opens_with_no_password_is_read(tmp_path):
    _pdf(tmp_path / "cv.pdf", password="", source=CVS / "cv.pdf")
    assert read_cv(tmp_path / "cv.pdf").name == "Ada Example"
