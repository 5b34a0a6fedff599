"""A site's languages at `init`, and personas that serve visitors of another language."""

import pytest

from cloneapp.settings import load_settings
from tests.cv_samples import linkedin_zip
from tests.support import ROOT, Site, run

GERMAN = "Wir haben die Datenbank am Wochenende umgezogen, und niemand hat etwas davon gemerkt. Das war der Plan."
CHINESE = "我们在周末迁移了数据库，没有任何用户发现。这篇文章记录了整个过程，以及我们从中学到的经验和教训。"
FRENCH = "Nous avons déplacé la base de données pendant le week-end, et personne ne s'en est aperçu."


@pytest.fixture
def bilingual(tmp_path):
    """An English CV on a French blog, and then one line in French."""
    site = Site(tmp_path)
    site.post("fr/base.md", FRENCH)
    run("init", tmp_path, "--posts", tmp_path / "posts", "--cv", ROOT / "tests/cases/cvs/resume.json")
    run("profile", ROOT / "tests/cases/cvs/resume.json", linkedin_zip(tmp_path / "export.zip"))
    run("profile", "--approve")
    persona = tmp_path / "content/persona/fr.md"
    persona.write_text(persona.read_text().replace("<!-- CDI, freelance -->", "CDI uniquement"))
    return site


@pytest.mark.parametrize(
    ("locale", "question", "has"),
    [
        ("fr", "Quelle est votre expérience ?", "Globex"), ("fr", "Où habitez-vous ?", "Leeds"), ("fr", "Connaissez-vous Snowflake ?", "Airflow"),
        ("fr", "CDI ou freelance ?", "CDI uniquement"), ("en", "Permanent or freelance?", "CDI uniquement"),
        ("fr", "Qui êtes-vous ?", "Back-end engineer"),
    ],
)  # fmt: skip
def test_quotes_come_from_any_persona(bilingual, locale, question, has):
    assert has in run("ask", question, "-l", locale).stdout


@pytest.mark.parametrize("locale", ["fr", "en"])
def test_the_prompt_and_the_about_page_hold_both(bilingual, make_client, locale):
    for text in (run("prompt", "-l", locale).stdout, make_client().get(f"/{locale}/about").text):
        assert text.count("Developer, Initech") == 1
        assert text.count("CDI uniquement") == 1
        assert "Ada Example" in text


def test_a_translation_is_not_sent_or_shown_twice(sample, make_client):
    assert run("prompt", "-l", "fr").stdout.count("</persona>") == 1
    assert make_client().get("/fr/about").text.count('<div class="prose"') == 1


def test_check_counts_every_persona(bilingual):
    said = run("check").stdout
    assert "Do you need a visa?" in said
    assert "Permanent or freelance?" not in said
    assert "Where are you based?" not in said


@pytest.mark.parametrize(("language", "text"), [("de", GERMAN), ("zh", CHINESE), ("fr", FRENCH)])
def test_the_default_language_is_the_blogs_own(tmp_path, make_client, language, text):
    Site(tmp_path).post("a.md", text * 3, title="A")
    said = run("init", tmp_path, "--posts", tmp_path / "posts", "--cv", ROOT / "tests/cases/cvs/cv.pdf").stdout
    assert load_settings(tmp_path).default_locale == language
    assert (f"content/locales/{language}.toml" in said) == (language != "fr")
    run("profile", "--approve", "--name", "Ada Example")
    assert "Globex" in make_client().get(f"/{language}/about").text
