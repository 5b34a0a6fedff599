"""`cloneapp init --from`: a new site from a published one."""

import json
from contextlib import closing

import pytest

from cloneapp.clone import Clone
from cloneapp.settings import load_settings
from tests.published import Published, page
from tests.support import ask, run


def test_init_from_a_site_gives_a_clone_that_cites_it(tmp_path, clones):
    introduction = "Je suis développeuse à Lyon, et je construis des systèmes de paiement."
    with closing(Published()) as web:
        head = '<meta name="author" content="Ada Exemple"><meta name="description" content="Paiements &quot;fiables&quot;">'
        web.pages["/"] = page("Accueil", head=head, lang="fr")
        web.pages["/kafka/"] = page(
            "Kafka", '<h2 id="sec:1">Rejouer</h2><p>Kafka rejoue les événements.</p>', lang="fr"
        )
        web.pages["/a-propos/"] = page("À propos", f"<p>{introduction}</p>", lang="fr")
        web.publish("kafka", "a-propos")
        assert run("init", tmp_path / "new", "--from", web.url).exit_code == 0
        assert run("init", tmp_path / "named", "--from", web.url, "--name", "Ada").exit_code == 0
        assert run("init", tmp_path / "none", "--from", f"{web.url}/missing/").exit_code == 1
    settings = load_settings(tmp_path / "new")
    assert (settings.name, settings.tagline, settings.default_locale) == ("Ada Exemple", 'Paiements "fiables"', "fr")
    assert list(settings.links.values()) == [f"{web.url}/"]
    assert [source.source for source in settings.sources] == [web.url]
    assert introduction in (tmp_path / "new/content/persona/fr.md").read_text()
    assert load_settings(tmp_path / "named").name == "Ada"
    assert not (tmp_path / "none/content").exists()
    clones.append(Clone(settings))
    assert f"{web.url}/kafka/#sec%3A1" in repr(ask(clones[0], "Kafka rejoue les événements ?", "fr"))


@pytest.mark.parametrize(
    ("description", "headline", "tagline"),
    [
        ("Quietly brilliant", "Back-end engineer", "Back-end engineer"),
        ("", "Back-end engineer", "Back-end engineer"),
        ("Quietly brilliant", "", "Quietly brilliant"),
        ("We moved the parcel tracker to a …", "", "Ada's blog"),
    ],
)
def test_init_prints_the_tagline_that_the_page_shows(
    tmp_path, other_web, clones, monkeypatch, description, headline, tagline
):
    other_web.pages["/"] = page("Welcome", head=f'<meta name="description" content="{description}">', date="")
    other_web.publish("a")
    cv = tmp_path / "resume.json"
    cv.write_text(json.dumps({"basics": {"name": "Ada Example", "label": headline, "summary": "I build things."}}))
    assert f"Tagline: {tagline}\n" in run("init", tmp_path / "new", "--from", other_web.url, "--cv", cv).output
    monkeypatch.setenv("CLONE_SITE", str(tmp_path / "new"))
    run("profile", "--approve")
    clones.append(Clone(load_settings(tmp_path / "new")))
    assert clones[0].library.corpus.tagline("en") == tagline
