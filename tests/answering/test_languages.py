import pytest

from tests.support import ask

BLOGS = {
    "de": {
        "Sauerteig": "Ich backe jeden Sonntag Brot. Meinen Sauerteig füttere ich zweimal täglich mit Roggenmehl und Wasser.",
        "Nachtzüge": "Im Sommer bin ich mit dem Nachtzug nach Wien gefahren. Die Züge waren pünktlich und die Betten bequem.",
    },
    "zh": {
        "数据库迁移": "去年我把公司的数据库迁移到了新的服务器。迁移过程中最难的是保证数据不丢失。",
        "学做面包": "我每个周末都在家里烤面包。面团需要发酵十二个小时，味道才会好。",
    },
    "es": {
        "Mi huerto": "Desde hace tres años cultivo tomates en el balcón. Los riego por la noche para que no se quemen las hojas.",
        "La bicicleta": "Voy al trabajo en bicicleta todos los días. Tardo veinte minutos y llego de mejor humor que en metro.",
    },
}


@pytest.mark.parametrize(
    ("language", "question", "title", "words"),
    [
        ("de", "Womit fütterst du deinen Sauerteig?", "Sauerteig", "Roggenmehl"),
        ("de", "War der Zug nach Wien pünktlich?", "Nachtzüge", "pünktlich"),
        ("zh", "你的数据库迁移最难的是什么？", "数据库迁移", "数据不丢失"),
        ("zh", "面团要发酵多久？", "学做面包", "十二个小时"),
        ("es", "¿Cuándo riegas los tomates?", "Mi huerto", "por la noche"),
    ],
)
def test_a_blog_needs_no_locale_file(site, make_clone, language, question, title, words):
    for number, (heading, text) in enumerate(BLOGS[language].items()):
        site.post(f"{number}.md", text, title=heading)
    done = ask(make_clone(), question, "en")
    source = done.related[0]
    assert (done.language, source.title) == (language, title)
    assert source.url.startswith(f"/{language}/posts/")
    assert words in source.text


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("你住在哪里？", "zh"),
        ("¿Por qué elegiste Kafka?", "es"),
        ("Где вы живёте?", "ru"),
        ("Kafka를 왜 선택했나요?", "ko"),
    ],
)
def test_claude_is_told_the_questions_own_language(site, claude, make_clone, question, language):
    assert ask(make_clone(triage_model=""), question, "en").language == language
    assert f"'{language}'" in claude.answers[-1]["system"][-1]["text"]


def test_a_locale_file_translates_what_it_has_and_the_rest_is_english(site, make_client):
    site.write("content/locales/de.toml", '[text]\nsend = "Senden"\ndeflect = "Das finde ich nicht."')
    client = make_client()
    assert ">Deutsch<" in client.get("/en/about").text
    page = client.get("/de/about").text
    assert "Senden" in page
    assert "Ask my clone" in page
    assert "Das finde ich nicht." in client.post("/de/ask", data={"question": "Züchten Sie Bienen?"}).text


def test_one_of_a_thing_is_singular(site, make_clone):
    corpus = make_clone().library.corpus
    assert corpus.say("en", "meta_identity", count=1).endswith(" 1 post.")
    assert corpus.say("en", "meta_identity", count=2).endswith(" 2 posts.")
    assert corpus.say("fr", "notice_kept", days=1).endswith(" 1 jour.")
