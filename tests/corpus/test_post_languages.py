"""A post and a persona are in the language that they are written in."""

import pytest

from tests.corpus.test_posts import TEXT, blog, read
from tests.support import ask

GERMAN = "Ich habe unsere Warteschlange auf RabbitMQ umgestellt, weil die Zustellung damit viel zuverlässiger ist."
TEXTS = {
    "de": GERMAN,
    "zh": "我把我们的消息队列迁移到了新的系统，并且让所有的消费者保持幂等。",
    "it": "Ho spostato la nostra coda di messaggi su un nuovo sistema, perché quello vecchio era troppo lento.",
    "es": "He trasladado nuestra cola de mensajes a un sistema nuevo, porque el anterior era demasiado lento.",
    "ja": "Kafka と RabbitMQ を比べて、キューを移行しました。",
    "en": TEXT,
}


@pytest.mark.parametrize("language", TEXTS)
def test_the_text_tells_its_language(site, language):
    assert read(site, "a.md", TEXTS[language], default_locale="fr").post.locale == language


@pytest.mark.parametrize("text", ["OK", "Kafka 3.2", "```\nls -l\n```", "https://example.org/der/die/das"])
def test_a_text_that_is_too_short_is_in_the_sites_language(site, text):
    assert read(site, "a.md", text, default_locale="fr").post.locale == "fr"


@pytest.mark.parametrize(
    ("original", "translation", "text", "language"),
    [
        ("trip/index.md", "trip/index.es.md", TEXTS["es"], "es"),
        ("trip/index.md", "trip/index.ca.md", "Hola", "ca"),
        ("trip/index.md", "trip/index.zh-Hans-CN.md", TEXTS["zh"], "zh"),
        ("trip.md", "trip.pt-BR.md", "Olá", "pt"),
        ("en/trip.md", "de/trip.md", GERMAN, "de"),
        ("trip.md", "gl/trip.md", "---\nlang: gl\n---\nOla", "gl"),
    ],
)
def test_a_path_names_any_language_and_its_translations(site, original, translation, text, language):
    first, second = read(site, original, TEXT).post, read(site, translation, text).post
    assert (second.locale, second.slug, second.translation_key) == (language, "trip", first.translation_key)


@pytest.mark.parametrize("name", ["it/a.md", "cs/a.md", "hr/a.md", "go/a.md", "deploy.pl.md"])
def test_a_subject_is_not_taken_for_a_language(site, name):
    post = read(site, name, TEXT).post
    assert (post.locale, post.translation_key) == ("en", name.removesuffix(".md"))


def test_a_language_with_no_locale_file_is_searched_cited_and_shown(site, make_client):
    site.post("queue.md", GERMAN, title="Umstieg auf RabbitMQ")
    client = make_client()
    done = ask(client.clone, "Warum hast du die Warteschlange auf RabbitMQ umgestellt?")
    assert (done.language, done.related[0].url) == ("de", "/de/posts/queue")
    assert "Warteschlange" in client.get("/de/posts/queue").text
    assert {post.locale for post in blog(site).posts} == {"en", "de"}


def test_a_persona_is_in_its_own_language_whatever_its_file_is_called(site, make_client):
    more = "Ich arbeite seit neun Jahren als Entwicklerin in Leipzig und suche eine neue Stelle in einem kleinen Team."
    site.write("content/persona/en.md", f"{GERMAN} {more}")
    client = make_client()
    assert list(client.clone.library.corpus.profile.personas) == ["de"]
    assert all("Leipzig" in client.get(f"/{locale}/about").text for locale in ("en", "de"))
