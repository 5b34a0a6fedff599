"""No one file breaks a page, a prompt or the start."""

import json
import os

import pytest

from tests.corpus.test_posts import TEXT, read
from tests.support import api_events, ask, run

LAUGHS = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcdefghijklmnop", "bcdefghijklmnopq", strict=True)
)
ODD_HEADERS = [
    r'title: "We launched \uD83D\uDE80"',
    r'title: "Half \uD83D"' "\n" r'name: "\uDE80"' "\n" r'tags: ["\uD83D"]' "\n" r'slug: "\uD83D"',
    r'title: "A \0 \e[2J"' "\n" r'description: "\uD83D"' "\n" r'date: "\uD83D"',
    r'title: "\UFFFFFFFF"',
    "title: " + "long " * 9000,
    "tags: [" + ", ".join(f"t{number}" for number in range(5000)) + "]",
    "title: '{name} {0} {'\nname: '{x}'\nslug: '../..'",
    "date: 0001-01-01T00:00+23:59\nreview_by: 9999-12-31",
    "title: [a, {b: c}]\ntags: {a: b}\ndate: {a: [b]}\nlang: []",
    "? [a]\n: b",
    LAUGHS + "tags: *q",
    "a: " + "[" * 5000,
]
DOCUMENTS = ["posts/a.md", "content/persona/en.md", "content/opinions/en/a.md", "content/answers/en.md"]
ODD_FILES = [
    *((path, f"---\n{header}\n---\n## Kafka\n\n{TEXT}") for path in DOCUMENTS for header in ODD_HEADERS),
    ("posts/a.md", '{"title": "\\ud83d", "n": ' + "9" * 5000 + "}\nx"),
    ("content/opinions/en/\udcff.md", TEXT),
    ("content/opinions/en/?.md", TEXT),
    ("content/persona/en.md", f"{TEXT}\n\n" * 20_000),
    ("content/style.md", "{name} " * 200_000),
    ("data/todos.json", "[" * 100_000),
    ("data/todos.json", '{"items": [{"text": "\\ud83d {x} \\u0000"}]}'),
    ("data/todos.json", json.dumps({"items": [{"text": TEXT}] * 20_000})),
    *(
        ("content/locales/en.toml", text)
        for text in (
            '[text]\nauthor = "{name}"', '[text]\nreply_in = "{name} {language}"', '[text]\ngreeting = "{name:d}"',
            '[text]\ngreeting = "{name!x}"', '[text]\ngreeting = "{name:{x}}"', 'role = "{name:d}"', 'role = "{"',
            "text = 1", "n = " + "9" * 5000, "[phrases]\nhostile = ['a{99999999999}']", "[phrases]\nhostile = ['(']",
            "[topics.pets]\nlabel = ['pets']", "[intents]\nunknown = ['Why did you pick Kafka?']",
        )
    ),
]  # fmt: skip


@pytest.mark.parametrize(("path", "text"), ODD_FILES, ids=range(len(ODD_FILES)))
def test_the_site_stands(site, make_client, claude, path, text):
    site.write(path, text)
    client = make_client(triage_model="")
    corpus = client.clone.library.corpus
    pages = ["/en/about", "/en/posts", "/healthz", *(one.url for one in (*corpus.blog.posts, *corpus.profile.notes))]
    assert {page: client.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
    for question in ("Hello", "Why did you pick Kafka?", "Warum hast du dich damals für Kafka entschieden?"):
        assert api_events(client, question)[-1]["outcome"] != "error"
    assert 0 < len(str(claude.requests[-1])) < 50_000
    assert "Persona" in run("check").output


def test_an_escaped_pair_is_its_emoji(site):
    assert read(site, "a.md", f"---\n{ODD_HEADERS[0]}\n---\n{TEXT}").post.title == "We launched 🚀"


def test_a_pipe_among_the_posts_is_not_waited_for(site, make_clone):
    os.mkfifo(site.path / "posts/pipe.md")
    assert len(make_clone().library.corpus.blog.files) == 1


@pytest.mark.parametrize("text", ["Hi from {nom}", "Hi {", "Hi }", "Hi {}", "Hi {name.x}", "Hi {name!x}"])
def test_a_locale_string_that_cannot_be_filled_is_named_at_the_start(site, make_client, caplog, text):
    site.write("content/locales/en.toml", f'[text]\ngreeting = "{text}"')
    client = make_client()
    assert "content/locales/en.toml:1: greeting" in caplog.text
    assert "Ada Example" in ask(client.clone, "Hello").text


@pytest.mark.parametrize("locale", ["EN", "en-US", "en_GB", " en ", "", None])
def test_a_goals_locale_as_typed(site, make_clone, locale):
    site.write("data/todos.json", json.dumps({"items": [{"text": "Learn Go", "locale": locale}]}))
    assert [goal.text for goal in make_clone().library.corpus.goals("en")] == ["Learn Go"]


def test_a_goals_locale_that_is_no_code_is_named(site):
    site.write("data/todos.json", '{"items": [{"text": "Learn Go", "locale": "English"}]}')
    assert "'English' is not a language code" in run("check").output


@pytest.mark.parametrize("path", DOCUMENTS[1:])
@pytest.mark.parametrize("top", ["---\ndraft: [true]\n---", "—\ndraft: true\n—", "\u200b---\ndraft: yes\n---"])
def test_a_draft_of_a_persona_an_opinion_or_answers(site, make_clone, path, top):
    site.write(path, f"{top}\n\n## Leaving\n\n{TEXT}")
    profile = make_clone().library.corpus.profile
    assert path not in {document.path for document in profile.documents}
    assert "draft" in profile.left_out[path]


def test_a_copy_of_the_persona_does_not_replace_it(site, make_clone):
    site.write("content/persona/en.old.md", "I work at my last job.")
    assert make_clone().library.corpus.persona("en").name == "Ada Example"
