"""The passage that a tap on a citation shows."""

import pytest
from cloneapp.answering.proof import proofs

from tests.support import HTMX, ask

FILLER = " ".join(f"Sentence {word} is about gardening and nothing else at all." for word in "abcdefghijklmnop")


def shown(clone, question):
    done = ask(clone, question)
    return proofs(done.text, done.sources, clone.library.index())


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("I live in Leeds [0].", ["Location: Leeds, UK"]),
        ("Ich wohne in Leeds [0].", ["Location: Leeds, UK"]),
        ("I am in Leeds and free from March 2027 [0].", ["Availability: from March 2027", "Location: Leeds, UK"]),
        ("I want Rust next [0]. Kafka replays [1]. I only work fully remote [0].",
         ["I want to learn Rust.", "Remote work: fully remote only"]),
        ("Yes, gladly [0].", []),
        ("Ich habe 9 Katzen [0].", []),
        ("Ich bin ab 2027 frei [0].", ["Availability: from March 2027"]),
    ],
)  # fmt: skip
def test_the_persona_shows_only_the_lines_that_bear_on_the_answer(site, claude, make_clone, answer, lines):
    claude.says(answer)
    about = shown(make_clone(), "Have you used Kafka?")[0]
    assert (about.source.title, sorted(about.paragraphs)) == ("About", lines)


def test_a_quoted_line_of_the_persona_is_its_own_proof(site, make_clone):
    (about,) = shown(make_clone(), "When could you start?")
    assert about.paragraphs == ("Availability: from March 2027",)


def test_a_long_section_shows_the_sentence_and_the_code_that_were_used(site, claude, make_clone):
    body = f"{FILLER} Zstd halved our backups. {FILLER}\n\n```sh\ntar --zstd -cf backup.tar\n```\n"
    site.post("en/zstd.md", body, title="Zstd")
    claude.says("My backups halved with Zstd, by `tar --zstd -cf backup.tar` [1].")
    (proof,) = shown(make_clone(), "Zstd?")
    assert (proof.paragraphs, proof.code) == (("Zstd halved our backups.",), "tar --zstd -cf backup.tar")


@pytest.mark.parametrize(("ending", "code"), [("", "zstd -19 backup.tar"), ("\n\nIt took an hour.", "")])
def test_a_passage_that_ends_on_a_colon_shows_the_code_that_follows(site, make_clone, ending, code):
    site.post(
        "en/zstd.md", f"I compress my backups with Zstd:\n\n```sh\nzstd -19 backup.tar\n```{ending}", title="Zstd"
    )
    (proof,) = shown(make_clone(), "Have you used Zstd?")
    assert (proof.paragraphs[0], proof.code) == ("I compress my backups with Zstd:", code)


def test_a_short_section_is_shown_whole_in_its_paragraphs(site, claude, make_clone):
    site.post("en/zstd.md", "Zstd is fast. It is small.\n\n- Level 3 for logs\n- Level 19 for backups", title="Zstd")
    claude.says("It is fast [1].")
    (proof,) = shown(make_clone(), "Zstd?")
    assert proof.paragraphs == ("Zstd is fast. It is small.", "Level 3 for logs", "Level 19 for backups")


def test_a_source_that_is_gone_has_no_lines(site, make_clone):
    done = ask(make_clone(), "Why did you pick Kafka?")
    (site.path / "posts/en/kafka.md").unlink()
    assert [proof.paragraphs for proof in proofs(done.text, done.sources, make_clone().library.index())] == [()]


def test_a_saved_answer_has_its_proof(site, claude, make_client):
    claude.says("Python and PostgreSQL [0].")
    client = make_client()
    for _ in range(2):
        stream = client.post("/en/ask", data={"question": "What is your stack?"}, headers=HTMX).text
        assert "<p>Python and PostgreSQL every day.</p>" in stream
    assert len(claude.answers) == 1


def test_a_passage_stays_text(site, make_client):
    site.post("en/tags.md", "Svelte has `<script>` blocks, and I write &lt;img src=x&gt; in them.", title="Svelte")
    stream = make_client().post("/en/ask", data={"question": "Have you used Svelte?"}, headers=HTMX).text
    assert "<code>&lt;script&gt;</code> blocks, and I write &lt;img src=x&gt;" in stream.partition("<figure")[2]
