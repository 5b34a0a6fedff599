"""The encoder against sentence-transformers, and the vectors of short texts."""

import json
import shutil

import numpy as np
import pytest

from cloneapp.retrieval.local import embedding_cache, model_files
from cloneapp.retrieval.local.encoder import Encoder
from tests.support import ROOT, lines, run

MODELS = ROOT / "tests/models"
TEXTS = json.loads((MODELS / "texts.json").read_text(encoding="utf-8"))


def cosines(matrix, reference):
    return (matrix * np.load(MODELS / f"{reference}.npy")).sum(axis=1)


@pytest.fixture
def encoded(monkeypatch):
    """Every text that reaches the model."""
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, batch: texts.extend(batch) or encode(self, batch))
    return texts


def test_the_default_model_agrees_with_sentence_transformers(local_model):
    encoder = model_files.load_encoder(local_model, ROOT)
    assert cosines(encoder.encode(TEXTS), "granite").min() > 0.9999
    assert cosines(np.concatenate([encoder.encode([text]) for text in TEXTS]), "granite").min() > 0.9999


def test_a_mean_pooled_bert_agrees_with_sentence_transformers(tmp_path):
    assert cosines(Encoder(MODELS / "tiny", tmp_path).encode(TEXTS), "tiny").min() > 0.99999


def test_layers_are_converted_once_and_again_when_cut(tmp_path):
    Encoder(MODELS / "tiny", tmp_path)
    (converted,) = tmp_path.iterdir()
    written = converted.stat().st_mtime_ns
    Encoder(MODELS / "tiny", tmp_path)
    assert converted.stat().st_mtime_ns == written
    converted.write_bytes(b"cut")
    assert cosines(Encoder(MODELS / "tiny", tmp_path).encode(TEXTS), "tiny").min() > 0.99999


def test_a_cache_that_cannot_be_written_changes_no_vector(tmp_path):
    (tmp_path / "file").touch()
    assert cosines(Encoder(MODELS / "tiny", tmp_path / "file").encode(TEXTS), "tiny").min() > 0.99999


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", '{"model_type": "modernbert"}', "its architecture is modernbert"),
        ("config.json", '{"model_type": "bert", "hidden_act": "silu"}', "hidden_act is silu"),
        ("config.json", "{", "config.json is not JSON"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "pools by max"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', "models.Dense"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("tokenizer.json", "{}", "cannot be read"),
        ("model.safetensors", None, "has no model.safetensors"),
    ],
)
def test_an_unusable_model_is_named_and_leaves_keywords(site, tiny_model, name, content, cause, caplog):
    file = site.path / tiny_model / name
    file.write_text(content) if content else file.unlink()
    result = run("index")
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert lines(run("search", "--json", "Kafka"))[0]["hits"][0]["path"] == "en/kafka.md"
    assert cause in run("check").stdout


def test_a_mistyped_folder_is_named(site, monkeypatch):
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "./modles/tiny")
    assert "modles/tiny is not a folder" in run("index").stderr


def test_meanings_need_the_local_model(site, make_clone, tiny_model):
    assert make_clone().library.index().embedding_cache.embed(["a", "b", "a"]).shape == (3, 16)
    for other in ({"local_model": ""}, {"local_model": "example/absent"}, {"voyage_api_key": "pa-1"}):
        assert make_clone(**other).library.index().embedding_cache is None


def test_odd_texts_get_unit_vectors(site, make_clone, tiny_model):
    vectors = make_clone().library.index().embedding_cache.embed
    assert np.allclose(np.linalg.norm(vectors(["", "\0", "\ud800", "a" * 100_000]), axis=1), 1)
    assert vectors([]).shape == (0, 16)


def test_a_question_is_embedded_once_and_never_written(site, make_clone, tiny_model, encoded):
    run("index")
    library = make_clone().library
    library.index().embedding_cache.embed(["Why Kafka?"])
    assert library.retrieve("en", "Why Kafka?", 8)[0].similarity is not None
    assert encoded.count("Why Kafka?") == 1
    assert not list(site.path.glob("data/cache/meanings-*"))


@pytest.mark.parametrize(
    ("between", "times"),
    [
        (lambda cache: None, 1),
        (shutil.rmtree, 2),
        (lambda cache: next(cache.glob("*.bin")).write_bytes(b"cut"), 2),
        (lambda cache: shutil.rmtree(cache) or cache.touch(), 2),
    ],
    ids=["kept", "deleted", "cut", "not writable"],
)
def test_fixed_vectors_outlive_the_process(site, make_clone, tiny_model, encoded, between, times):
    first = make_clone().library.index().embedding_cache.embed_and_persist(["one", "two"])
    embedding_cache._recent.clear()
    between(site.path / "data/cache")
    again = make_clone().library.index().embedding_cache.embed_and_persist(["two", "three", "one"])
    assert np.allclose(again[[2, 0]], first, atol=1e-5)
    assert encoded.count("one") == times


def test_the_default_model_finds_a_paraphrase_in_any_language(site, make_clone, local_model):
    site.post("en/drive.md", "My car broke down on the motorway.", title="Stranded")
    run("index")
    library = make_clone().library
    for locale, query in [("en", "automobile trouble"), ("fr", "une voiture en panne"), ("ja", "車の故障")]:
        assert library.retrieve(locale, query, 8)[0].passage.document.slug == "drive"
    assert library.retrieve("en", "sourdough recipe", 8) == []


def test_a_copy_of_the_default_model_keeps_its_min_similarity(site, make_clone, local_model):
    (site.path / "copy").symlink_to(model_files.find(local_model, ROOT))
    index = make_clone(local_model="copy").library.index()
    assert index.embedding_cache
    assert index.min_similarity == 0.6
