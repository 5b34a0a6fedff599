"""Which of the owner's words stand beside a line of an offer, with no key."""

import pytest

from cloneapp.answering.events import Question
from cloneapp.fit.analysis import analyse
from tests.support import run


def quoted_beside(clone, *lines, locale="en"):
    *_, report, _ = analyse(clone, Question("\n".join(lines), locale))
    return [" ".join(evidence.quotation for evidence in row.evidence) for row in report.rows]


@pytest.fixture(params=["keywords", "meaning"])
def camille(request, sample, make_clone):
    """The sample site, with and without the local model."""
    if request.param == "meaning":
        request.getfixturevalue("local_model")
        run("index")
    return make_clone()


def test_a_line_gets_what_bears_on_it_or_nothing(camille):
    expected = {
        "Strong IT security knowledge": None,
        "Experience with JavaScript": None,
        "Experience in sales": None,
        "Call with a recruiter (30 min)": None,
        "Go beyond what is asked": None,
        "Hi Camille,": None,
        "Start in March": None,
        "What you need to succeed in this role:": None,
        "Knowledge of Postgres": "PostgreSQL",
        "comfortable in python": "Python",
        "Experience in insurance or payments": "payments",
        "Fluent English": "English (fluent",
        "A degree in computer science": "Master's",
        "The right to work in the EU": "no visa in the EU",
        "Kubernetes in production": "I have never run Kubernetes",
    }
    for quoted, (line, words) in zip(quoted_beside(camille, *expected), expected.items(), strict=True):
        assert words in quoted if words else not quoted, line


@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
@pytest.mark.parametrize("spell", [str, str.upper])
def test_each_skill_of_the_samples_persona_is_found(sample, make_clone, locale, spell):
    skills = "Python SQL Go Flask SQLAlchemy htmx pytest PostgreSQL Kafka Redis Docker Linux Kubernetes Rust".split()
    quoted = quoted_beside(make_clone(), *map(spell, skills), locale=locale)
    assert [skill for skill, words in zip(skills, quoted, strict=True) if skill not in words] == []


def test_each_thing_that_a_line_names_gets_its_own_words(site, make_clone):
    (quoted,) = quoted_beside(make_clone(), "They need Python, Kafka and Kubernetes.")
    assert "Python and PostgreSQL every day." in quoted
    assert "I picked Kafka" in quoted
    assert "I have never run Kubernetes." in quoted


def test_the_persona_comes_before_a_post(site, make_clone):
    site.post("en/k8s.md", "I read that Kubernetes schedules pods on nodes.", title="Kubernetes")
    assert quoted_beside(make_clone(), "Kubernetes") == ["I have never run Kubernetes."]


def test_other_peoples_words_code_and_opinions_are_no_evidence(site, make_clone):
    site.post("en/a.md", "> Every day I use Terraform on all of our servers.\n\n```\nI ran Terraform here for a year\n```", title="Terraform")  # fmt: skip
    site.write("content/opinions/en/terraform.md", "# Terraform\n\nI think that Terraform is a very good tool.")
    assert quoted_beside(make_clone(), "Experience with Terraform") == [""]


@pytest.mark.parametrize(
    ("line", "is_found"),
    [("Stored at 4 °C, in the dark", False), ("Series C funding", False), ("Ada, C, Zig", True), ("Modern C++", True), ("Java", False)],
)  # fmt: skip
def test_short_names_match_only_themselves(site, make_clone, line, is_found):
    site.write("content/persona/en.md", "- **Languages**: C, C++, JavaScript")
    assert bool(quoted_beside(make_clone(), line)[0]) == is_found


def test_a_job_is_cited_by_its_own_heading(site, make_clone):
    site.write("content/persona/en.md", "## Work\n\n### Engineer, Globex (2019 – 2023)\n\n- Moved billing to Oracle")
    *_, report, _ = analyse(make_clone(), Question("Experience with Oracle", "en"))
    assert report.rows[0].source.label == "About › Work › Engineer, Globex (2019 – 2023)"
