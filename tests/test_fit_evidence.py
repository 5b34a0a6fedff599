"""Which passage stands beside a requirement with no key, and which skills count as written about."""

import pytest

from cloneapp.answering.events import Question
from cloneapp.fit.analysis import analyse
from cloneapp.fit.skills import lexicon_with
from tests.support import run


def report_on(clone, *requirements, locale="en"):
    offer = "Requirements\n" + "".join(f"- {requirement}\n" for requirement in requirements)
    *_, report, _ = analyse(clone, Question(offer, locale))
    return report


def skills(report):
    return [skill.name for skill in report.skills_found], list(report.skills_not_found)


@pytest.fixture(params=["keywords", "meaning"])
def camille(request, sample, make_clone):
    """The sample site, with and without the local model."""
    if request.param == "meaning":
        request.getfixturevalue("local_model")
        run("index")
    return make_clone()


def test_a_row_shows_what_bears_on_it_or_nothing(camille):
    expected = {
        "Strong IT security knowledge": None,
        "LLM workflow design patterns": None,
        "Resolving sensitive IT issues": None,
        "Experience with JavaScript": None,
        "Unit testing in React": None,
        "Experience in sales": None,
        "comfortable in python": "Python",
        "Writing automated tests": "integration tests",
        "leading teams, technical mentorship": "mentored",
        "Experience in insurance or payments": "payments",
        "Fluent English": "English (fluent",
        "A degree in computer science": "Master's",
    }
    rows = report_on(camille, *expected).rows
    assert [row.requirement for row in rows] == list(expected)
    for row, words in zip(rows, expected.values(), strict=True):
        assert words in row.quotation if words else row.source is None, row


def test_the_persona_is_not_crowded_out_by_posts(camille):
    asked = ["Background in payments", "Logistics experience would be a big plus", "The right to work in the EU"]
    payments, permit, logistics = report_on(camille, *asked).rows
    assert "logistics and payments" in payments.quotation
    assert "logistics and payments" in logistics.quotation
    assert "no visa in the EU" in permit.quotation


def test_meaning_finds_a_passage_in_other_words(sample, local_model, make_clone):
    run("index")
    (row,) = report_on(make_clone(), "Reducing container image size").rows
    assert row.source.path.endswith("docker-images.md")


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
@pytest.mark.parametrize("spell", [str, str.lower, str.upper])
def test_no_skill_of_the_samples_persona_is_missing(sample, make_clone, locale, spell):
    listed = ["Python", "SQL", "Go", "Flask", "SQLAlchemy", "htmx", "pytest", "PostgreSQL", "Kafka", "Redis", "Docker"]
    listed += ["Linux", "Ansible", "GitLab CI", "Prometheus"]
    report = report_on(make_clone(), *map(spell, [*listed, "Kubernetes", "Rust"]), locale=locale)
    assert skills(report) == (listed, ["Kubernetes", "Rust"])
    assert all(row.source for row in report.rows)


@pytest.mark.parametrize(
    ("lines", "found", "not_found"),
    [
        ("Postgres and Golang.", ["PostgreSQL", "Go"], []),
        ("Python daily, but never Rust.", ["Python"], ["Rust"]),
        ("Rust looks neat, but I have never used it.", [], ["Rust"]),
        ("- Gaps: Rust, Java\n- Daily: Python", ["Python"], ["Rust", "Java"]),
        ("Python rather than Java.", ["Python"], ["Java"]),
        ("- Tools: Inkscape, KiCad, ffmpeg", ["Inkscape", "KiCad", "ffmpeg"], []),
        ("JavaScript, C++ and English at C1.", ["JavaScript", "C++"], ["Java", "C"]),
        ("- PostgreSQL", ["SQL"], ["MySQL"]),
    ],
)
def test_what_a_persona_claims(site, make_clone, lines, found, not_found):
    site.write("content/persona/en.md", f"I am Ada.\n\n## Skills\n\n{lines}\n")
    assert skills(report_on(make_clone(), *found, *not_found)) == (found, not_found)


@pytest.mark.parametrize(
    ("title", "body", "is_found"),
    [
        ("Forms", "I built a form that works without JavaScript.", False),
        ("Forms", "We used htmx instead of JavaScript for this form.", False),
        ("Life without JavaScript", "This form needs only a browser and a server.", False),
        ("Forms", "I want to learn JavaScript this coming winter.", False),
        ("Forms", "Many sites load too much JavaScript these days.", False),
        ("Forms", "That old browser had JavaScript installed.", False),
        ("Forms", "> I wrote the whole thing in JavaScript.", False),
        ("An editor for JavaScript, Python, PHP and Go", "Its suggestions were really impressive.", False),
        ("Forms", "I wrote the whole validation in JavaScript.", True),
        ("Dates in JavaScript", "Months are counted from zero, and days are not.", True),
    ],
)
def test_a_post_counts_for_real_use(site, make_clone, title, body, is_found):
    site.post("en/forms.md", body, title=title)
    report = report_on(make_clone(), "Experience with JavaScript")
    assert (bool(report.skills_found), report.rows[0].quotation) == (is_found, body if is_found else "")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Go the extra mile, and excel at our go-to-market", []),
        ("React to incidents in a Series C company with R&D", []),
        ("The rest of the team will go far in spring", []),
        ("C'est un plus, see index.html", []),
        ("An NVIDIA DGX Spark, AWS Lambda and uglify-js", ["AWS", "Lambda"]),
        ("Req ID: R-204817, hexdump -C, C_INCLUDE_PATH, {{ slug }} .html", []),
        ("go, rust or c", ["Go", "Rust", "C"]),
        ("C/C++, C#, ASP.NET, Node.js, k8s, Python3", ["C", "C++", "C#", ".NET", "Node.js", "Kubernetes", "Python"]),
        ("ＰｙｔｈｏｎやGo言語での開発", ["Python", "Go"]),
    ],
)
def test_a_name_is_told_from_a_word(text, names):
    assert [skill.name for skill in lexicon_with().named_in(text)] == names


def test_a_post_on_a_namesake_is_no_use_of_the_tool(site, make_clone):
    site.post("en/box.md", "I installed Tailscale on the Spark a while ago.", title="My NVIDIA DGX Spark")
    site.post("en/dump.md", "The C here stands for the word canonical.", title="hexdump -C")
    assert skills(report_on(make_clone(), "Spark", "C")) == ([], ["Spark", "C"])


def test_a_tool_that_the_offer_waives_is_not_listed(site, make_clone):
    assert skills(report_on(make_clone(), "Python. You don't need Terraform.")) == (["Python"], [])


def test_an_unknown_tool_is_known_by_its_neighbours(site, make_clone):
    report = report_on(make_clone(), "Kafka, Pulsar or Redpanda", "You admire Acme")
    assert skills(report) == (["Kafka"], ["Pulsar", "Redpanda"])
