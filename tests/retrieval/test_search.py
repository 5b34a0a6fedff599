import json

import numpy as np
import pytest

from cloneapp.answering.events import Turn
from cloneapp.retrieval import build, library
from cloneapp.retrieval.embedders import EmbeddingFailed, RemoteEmbedder
from tests.support import ask, events_of


def found(clone, query, locale="en"):
    return [hit.passage.document.slug for hit in clone.library.retrieve(locale, query, 8, clone.spending().meter)]


def index(clone, locale="en", report=lambda _: None):
    passages = [p for p in clone.library.index().passages if p.document.locale == locale]
    count = build.build_index(
        clone.library.folder, locale, passages, clone.library.embedder, clone.spending().meter, report
    )
    clone.library.refresh()
    return count


@pytest.fixture
def blog(site):
    site.post("en/cpp.md", "I write C++ daily.", title="Templates")
    site.post("en/c.md", "I write C daily. C is small. C is fast.", title="Pointers")
    site.post("en/sharp.md", "We ship C# now.", title="Records")
    site.post("en/dotnet.md", "We ship on .NET now.", title="Runtime")
    site.post("en/drive.md", "My car broke down.", title="Driving")
    site.post("fr/ete.md", "Les développeurs migrent l'été.", title="Vacances")
    site.post("ja/job.md", "来年は転職を考えています。Ｒｕｓｔも好きです。", title="近況")
    return site


@pytest.mark.parametrize(
    ("locale", "query", "first"),
    [
        ("en", "C++", "cpp"), ("en", "C#", "sharp"), ("en", ".NET", "dotnet"), ("en", "C", "c"),
        ("en", "replaying", "kafka"), ("en", "kafak", "kafka"), ("en", "ＫＡＦＫＡ", "kafka"), ("en", "Leeds", "persona"),
        ("fr", "developpeur", "ete"), ("ja", "転職", "job"), ("ja", "Kafkaを使った？", "kafka"), ("ja", "C#の経験", "sharp"),
    ],
)  # fmt: skip
def test_keywords(blog, make_clone, locale, query, first):
    assert found(make_clone(), query, locale)[0] == first


@pytest.mark.parametrize("query", ["Terraform", "Have you used Salesforce?", "the of and", "?!"])
def test_nothing_relevant_gives_nothing(blog, make_clone, query):
    assert found(make_clone(), query) == []


def test_the_visitors_language_wins_and_translations_take_no_slot(site, make_clone):
    site.post("fr/kafka.md", "Nous avons choisi Kafka.", title="Kafka")
    hits = make_clone().library.retrieve("fr", "Kafka", 8)
    assert {hit.passage.document.path for hit in hits} == {"fr/kafka.md"}


@pytest.mark.parametrize(
    ("before", "question", "path"),
    [
        (["Have you used Kafka?"], "Why did you pick it?", "en/kafka.md"),
        (["Have you used Kafka?", "Why?"], "Tell me more", "en/kafka.md"),
        (["Have you used Kafka?"], "What about C#?", "en/sharp.md"),
        (["Have you used Kafka?"], "Do you know C#, and do you like it?", "en/sharp.md"),
        (["Have you used Kafka?"], "By the way, did that car break down?", "en/drive.md"),
    ],
)
def test_follow_ups(blog, make_clone, before, question, path):
    events = events_of(make_clone(), question, history=tuple(Turn(text, "…") for text in before))
    assert next(e for e in events if getattr(e, "name", "") == "retrieve").detail["hits"][0]["path"] == path


def test_vectors_find_by_meaning(blog, voyage, make_clone):
    clone = make_clone()
    assert found(clone, "automobile") == []
    index(clone)
    assert found(clone, "automobile") == found(clone, "voiture", "fr") == ["drive"]
    assert [request["input_type"] for request in voyage.requests] == ["document", "query", "query"]
    assert any(text.startswith("Why we picked Kafka › Replay\n") for text in voyage.texts)
    manifest = json.loads((clone.library.folder / "en.json").read_text())
    matrix = np.fromfile(clone.library.folder / "en.bin", "<f4").reshape(manifest["count"], manifest["dim"])
    assert np.allclose(np.linalg.norm(matrix, axis=1), 1)


def test_only_what_changed_is_embedded(blog, voyage, make_clone):
    assert index(make_clone()) == 10
    assert index(make_clone()) == 0
    blog.post("en/drive.md", "My car broke down.", title="A new title")
    assert index(make_clone()) == 1


def test_drafts_and_comments_reach_neither_the_service_nor_the_index(site, voyage, make_clone):
    site.post("en/draft.md", "HIDDEN", draft="true")
    site.post("en/note.md", "Shown. <!-- HIDDEN -->")
    index(make_clone())
    assert "Shown" in str(voyage.texts)
    assert "HIDDEN" not in str(voyage.texts) + (site.path / "data/embeddings/en.json").read_text()


def test_the_free_tier_is_waited_out_in_smaller_batches(site, voyage, make_clone, monkeypatch):
    waits = []
    monkeypatch.setattr(build, "sleep", waits.append)
    for number in range(30):
        site.post(f"en/{number}.md", f"word{number} " * 500)
    voyage.token_limit, voyage.statuses = 10_000, [429, 429, 503, 429]
    clone = make_clone()
    assert index(clone) == len(clone.library.index().passages)
    assert sum(waits) > 40


def test_an_interrupted_build_resumes(blog, voyage, make_clone, monkeypatch):
    monkeypatch.setattr(RemoteEmbedder, "batch_size", 2)

    def interrupt(progress):
        if progress.done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index(make_clone(), report=interrupt)
    index(make_clone())
    assert len(voyage.texts) == len(set(voyage.texts)) == 10


def test_a_wrong_key_stops_at_once(blog, voyage, make_clone, monkeypatch):
    waits = []
    monkeypatch.setattr(build, "sleep", waits.append)
    with pytest.raises(EmbeddingFailed, match="401"):
        index(make_clone(voyage_api_key="wrong"))
    assert waits == []


def test_a_server_that_does_not_embed_is_not_waited_for(blog, voyage, make_clone, monkeypatch):
    waits = []
    monkeypatch.setattr(build, "sleep", waits.append)
    voyage.statuses = [501]
    with pytest.raises(EmbeddingFailed, match="501"):
        index(make_clone())
    assert waits == []


def test_atlas_keys_go_to_their_own_host(site, make_clone):
    assert RemoteEmbedder(make_clone(voyage_api_key="al-1").settings, "voyage-4").url.startswith(
        "https://ai.mongodb.com/"
    )


@pytest.mark.parametrize(
    ("name", "damage"),
    [("en.bin", lambda b: b[:-4]), ("en.bin", lambda b: b[::-1]), ("en.bin", lambda b: b""), ("en.json", lambda b: b[:50])],
    ids=["cut", "mismatched", "empty", "not json"],
)  # fmt: skip
def test_a_bad_index_costs_depth_and_one_line(blog, voyage, make_clone, caplog, name, damage):
    index(make_clone())
    file = blog.path / "data/embeddings" / name
    file.write_bytes(damage(file.read_bytes()))
    clone = make_clone()
    clone.library.health.warn()
    assert (found(clone, "automobile"), found(clone, "Kafka")[0]) == ([], "kafka")
    assert sum("en index is unusable" in message for message in caplog.messages) == 1


def test_an_index_with_only_the_documented_keys_loads(blog, voyage, make_clone):
    index(make_clone())
    file = blog.path / "data/embeddings/en.json"
    file.write_text(json.dumps({key: json.loads(file.read_text())[key] for key in ("model", "dim", "count", "chunks")}))
    assert found(make_clone(), "automobile") == ["drive"]


def test_a_stale_index_never_brings_a_deleted_post_back(blog, voyage, make_clone):
    clone = make_clone()
    index(clone)
    (blog.path / "posts/en/drive.md").unlink()
    blog.post("en/new.md", "Bicycles are fine.")
    clone.library.refresh()
    assert (found(clone, "automobile"), found(clone, "bicycles")) == ([], ["new"])
    assert clone.library.health.states()[0].state == "stale"


@pytest.mark.parametrize(
    ("fault", "seconds", "reason"),
    [({"always": 429}, 10, "answered 429"), ({"delay": 2}, 0.1, "over 100 ms"), ({"dimensions": 8}, 10, "dimension")],
)
def test_a_failing_service_leaves_keywords(blog, voyage, make_clone, monkeypatch, caplog, fault, seconds, reason):
    monkeypatch.setattr(library, "EMBEDDING_SECONDS", seconds)
    clone = make_clone()
    index(clone)
    vars(voyage).update(fault)
    assert all(ask(clone, text).related[0].path == "en/kafka.md" for text in ("Why Kafka?", "Kafka replay"))
    (warning,) = [message for message in caplog.messages if "keywords alone" in message]
    assert reason in warning
