"""The clone hands over the CV, the booking page, the form, the fit page and links, with and without a key."""

import re

import pytest

from tests.support import HTMX, api_events, ask, chat_body

TALK = "I spoke about replay at QueueCon, and the [video of my talk](https://video.example/talk) is online."


@pytest.fixture
def client(site, make_client):
    site.write("static/ada cv.pdf", b"%PDF")
    site.post("en/talk.md", f"{TALK}\n\n> See [my shop](https://shop.example/).", title="Speaking at QueueCon")
    return lambda: make_client(
        cv="ada cv.pdf", booking_url="https://cal.example/ada", links={"GitHub": "https://code.example/ada"}
    )


def citing(label):
    def reply(request):
        number = re.search(rf"^\[(\d+)\] {label}", "".join(block["text"] for block in request["system"]), re.M)[1]
        return f"You can't find it easier than below [{number}]."

    return reply


@pytest.mark.parametrize(
    ("question", "locale", "url"),
    [
        ("Can I have your CV?", "en", "/static/ada%20cv.pdf"), ("could you send over a resume", "en", "/static/ada%20cv.pdf"),
        ("Auriez-vous un CV à m'envoyer ?", "fr", "/static/ada%20cv.pdf"), ("履歴書をもらえますか", "ja", "/static/ada%20cv.pdf"),
        ("Can we schedule a call?", "en", "https://cal.example/ada"), ("How do I get in touch?", "en", "/en/contact"),
        ("Are you on GitHub?", "en", "https://code.example/ada"), ("Is your QueueCon talk online?", "en", "https://video.example/talk"),
    ],
)  # fmt: skip
def test_the_reader_offers_it(client, question, locale, url):
    done = ask(client().clone, question, locale)
    assert url in [action.url for action in done.actions]
    assert "shop.example" not in repr(done)


def test_the_cv_is_a_download_in_every_face(client):
    client = client()
    page = client.post("/en/ask", data={"question": "Can I have your CV?"}).text
    assert client.get(re.search(r'class="button" href="([^"]*)" download', page)[1]).data == b"%PDF"
    text = client.post("/api/chat", json=chat_body("Can I have your CV?")).text
    assert "Download my CV: http://localhost/static/ada%20cv.pdf" in text
    assert api_events(client, "Can I have your CV?")[-1]["actions"][0]["kind"] == "cv"


def test_with_no_cv_none_is_offered(site, make_clone):
    assert ask(make_clone(), "Can I have your CV?").actions == ()


@pytest.mark.parametrize(
    ("label", "href"),
    [("Download my CV", "/static/ada%20cv.pdf"), ("Book a call", "https://cal.example/ada"), ("Leave a message", "/en/contact?after="),
     ("Check a job offer", "/en/fit"), ("GitHub", "https://code.example/ada"), ("video of my talk", "https://video.example/talk")],
)  # fmt: skip
def test_claude_hands_it_over_by_id(claude, client, label, href):
    claude.says(citing(label))
    stream = client().post("/en/ask", data={"question": "Your QueueCon talk?"}, headers=HTMX).text
    assert f'href="{href}' in stream.partition('class="actions"')[2].partition("</p>")[0]
    assert "easier than below.</p>" in stream


def test_a_dropped_sentence_hands_nothing_over(claude, client):
    claude.says("I spoke at QueueCon. ", citing("Book a call"))
    claude.lies = {"easier"}
    assert ask(client().clone, "Your QueueCon talk?").actions == ()


def test_a_link_with_a_vague_label_is_offered_by_the_text_above_it(site, claude, make_clone):
    papers = [f"### On pattern {n}\n\n[PDF](https://papers.example/{n})" for n in range(40)]
    papers.append("### Replaying queues at scale\n\n[Video](https://video.example/v1)")
    site.write("content/persona/en.md", "\n\n".join(["# Ada Example", "## Papers", *papers]))
    claude.says(citing(r"Video: a link to \S+ \(beside: Replaying queues at scale\)"))
    done = ask(make_clone(), "Is there a recording on replaying queues?")
    assert [action.url for action in done.actions] == ["https://video.example/v1"]
