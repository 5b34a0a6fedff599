import dataclasses
import datetime
import errno
import os
import random
import shutil
import zipfile

import pytest
from filelock import FileLock

from cloneapp.corpus import blog
from cloneapp.corpus.dates import now
from cloneapp.retrieval import debounce, keywords, library, post_cache
from cloneapp.retrieval.keywords import hash_term
from cloneapp.retrieval.library import Library
from cloneapp.settings import Settings, load_settings
from tests.support import ROOT

SECRET = "zyzzyva"
CACHE = "data/cache/posts.zip"


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(debounce, "DEBOUNCE_SECONDS", 0)


@pytest.fixture
def files_read(monkeypatch):
    """The paths that are read from here on."""
    paths, read_post = [], blog.read_post
    monkeypatch.setattr(blog, "read_post", lambda path, folder: paths.append(path) or read_post(path, folder))
    return paths


def load(site, **settings):
    return Library(load_settings(site.path, **settings))


def load_cold(site, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(post_cache.PostCache, "load", lambda _: (blog.Blog(), keywords.TermTable()))
        patch.setattr(post_cache.PostCache, "update", lambda *_: None)
        return load(site, **settings)


def described(loaded):
    """All that a load yields, in a form that can be compared."""
    index = loaded.index()
    queries = ("kafka", "queue replay", "転職", "fromage", "trip", SECRET)
    return {
        "files": [dataclasses.asdict(file) for file in index.corpus.blog.files],
        "fingerprint": index.corpus.fingerprint,
        "valid_until": index.corpus.blog.valid_until,
        "hits": [[(hit.passage.url, hit.score) for hit in loaded.retrieve("en", query, 50)] for query in queries],
    }


def holds_secret(site):
    """Whether any file of the cache has the word, as text or as a term."""
    stored = b"".join(path.read_bytes() for path in (site.path / "data/cache").glob("*"))
    return SECRET.encode() in stored or hash_term(SECRET).to_bytes(8, "little", signed=True) in stored


def test_a_second_start_reads_and_counts_only_what_changed(site, files_read, monkeypatch):
    site.post("en/edited.md", "Bicycles.")
    load(site)
    site.post("en/edited.md", "Tricycles.")
    files_read.clear()
    tokenized, tokenize = [], keywords.tokenize
    monkeypatch.setattr(keywords, "tokenize", lambda text, code: tokenized.append(text) or tokenize(text, code))
    loaded = load(site)
    assert files_read == ["en/edited.md"]
    assert "Tricycles" in str(tokenized)
    assert "replay" not in str(tokenized)
    assert loaded.retrieve("en", "replay", 1)[0].passage.document.slug == "kafka"


def test_an_unchanged_site_is_not_written_again(site):
    load(site)
    before = blog.stamp_file(site.path / CACHE)
    load(site).refresh()
    assert before is not None
    assert blog.stamp_file(site.path / CACHE) == before


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(site):
    file = site.post("en/note.md", SECRET, draft="no ")
    load(site)
    before = file.stat()
    site.post("en/note.md", SECRET, draft="yes")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load(site).retrieve("en", SECRET, 1) == []


def test_nothing_unpublished_is_stored_not_even_a_name(site):
    site.post(f"en/{SECRET}.md", SECRET, draft="true")
    site.post(f"_drafts/{SECRET}.md", SECRET)
    site.post("en/later.md", SECRET, date="2999-01-01")
    site.post("en/broken.md", f"---\ntitle: [{SECRET}\n---\n")
    site.post("en/kept/_index.md", "", draft="true")
    site.post("en/kept/one.md", SECRET)
    site.post("en/open.md", f"Shown. <!-- {SECRET} -->\n\n<div hidden>{SECRET} ![]({SECRET}.png)</div>", memo=SECRET)
    load(site)
    assert b"Shown." in (site.path / CACHE).read_bytes()
    assert not holds_secret(site)


WITHDRAWALS = {
    "flagged": lambda site: site.post("en/notes/one.md", SECRET, draft="true"),
    "deleted": lambda site: (site.path / "posts/en/notes/one.md").unlink(),
    "made private": lambda site: site.post("en/notes/one.md", f"Shown. <!-- {SECRET} -->"),
    "section hidden": lambda site: site.post("en/notes/_index.md", "", draft="true"),
    "folder data": lambda site: site.write("posts/en/notes/notes.json", '{"draft": true}'),
    "another opts in": lambda site: site.post("en/other.md", "Chosen.", publish="true"),
    "all gone": lambda site: shutil.rmtree(site.path / "posts"),
}


@pytest.mark.parametrize("is_running", [True, False], ids=["while serving", "between starts"])
@pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)
def test_a_withdrawn_post_leaves_the_cache(site, withdraw, is_running):
    site.post("en/notes/one.md", SECRET)
    loaded = load(site)
    assert holds_secret(site)
    withdraw(site)
    if is_running:
        loaded.refresh()
    else:
        loaded = load(site)
    assert loaded.retrieve("en", SECRET, 1) == []
    assert not holds_secret(site)


def test_a_post_that_expires_leaves_the_cache(site, monkeypatch):
    site.post("en/offer.md", SECRET, expiryDate=(now() + datetime.timedelta(days=5)).date())
    load(site)
    assert holds_secret(site)
    monkeypatch.setattr(library, "now", lambda: now() + datetime.timedelta(days=10))
    assert load(site).retrieve("en", SECRET, 1) == []
    assert not holds_secret(site)


def test_a_post_that_a_setting_excludes_leaves_the_cache(site):
    site.post("en/notes/one.md", SECRET)
    load(site)
    assert load(site, exclude=["notes"]).retrieve("en", SECRET, 1) == []
    assert not holds_secret(site)


def test_a_worker_that_is_behind_cannot_put_a_withdrawn_post_back(site):
    site.post("en/one.md", SECRET)
    first = load(site)
    outdated = (site.path / CACHE).read_bytes()
    site.post("en/one.md", SECRET, draft="true")
    first.refresh()
    site.write(CACHE, outdated)
    first.refresh()
    assert not holds_secret(site)


def test_a_withdrawal_during_another_processs_writing_is_made_up_for(site):
    site.post("en/one.md", SECRET)
    loaded = load(site)
    site.post("en/one.md", SECRET, draft="true")
    with FileLock(site.path / "data/cache/.posts.lock"):
        loaded.refresh()
    loaded.refresh()
    assert not holds_secret(site)


def test_what_a_killed_writer_left_is_removed(site):
    site.write("data/cache/.posts.zip.0123", SECRET)
    load(site)
    assert not holds_secret(site)


def test_other_code_reads_every_post_again(site, files_read, monkeypatch, tmp_path):
    package = tmp_path / "package"
    source = site.write("package/corpus/flags.py", "HIDING = 1")
    monkeypatch.setattr(post_cache, "_PROGRAM", post_cache.fingerprint_program(package))
    load(site)
    source.write_text("HIDING = 2")
    monkeypatch.setattr(post_cache, "_PROGRAM", post_cache.fingerprint_program(package))
    load(site)
    assert files_read == ["en/kafka.md", "en/kafka.md"]


@pytest.mark.parametrize("name", ["_config.yml", "content/locales/it.toml"], ids=["generator", "locale"])
def test_a_new_generator_or_locale_reads_every_post_again(site, files_read, name):
    load(site)
    site.write(name, "")
    load(site)
    assert files_read == ["en/kafka.md", "en/kafka.md"]


def test_another_time_zone_reads_every_post_again(site, files_read, monkeypatch):
    for hours in (1, 2):
        zone = datetime.timezone(datetime.timedelta(hours=hours))
        monkeypatch.setattr(post_cache, "now", lambda zone=zone: now().astimezone(zone))
        load(site)
    assert files_read == ["en/kafka.md", "en/kafka.md"]


def test_the_key_covers_every_setting_that_the_reading_of_a_post_uses(site):
    shutil.copytree(ROOT / "tests/cases/posts", site.path / "posts/cases")
    site.write("data/synced/blog/one.md", "---\npublished_url: https://example.org/one\n---\nText.")
    settings, used = load_settings(site.path, post_url="https://example.org/{locale:optional}/{slug}"), set()

    class Spy:
        def __getattr__(self, name):
            used.add(name)
            return getattr(settings, name)

    blog.read_blog(Spy(), ["en"], now(), blog.Blog())
    applied_at_each_start = {"publish_unmarked", "name", "authors", "posts_dir", "sources"}
    assert (used & set(Settings.model_fields)) - applied_at_each_start == set(post_cache.READING_SETTINGS) - {"posts"}


def _with_flipped_byte(data):
    at = data.index(b"replay events")
    return data[:at] + b"R" + data[at + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1], _with_flipped_byte],
    ids=["empty", "cut", "noise", "one byte"],
)
def test_a_damaged_cache_is_replaced(site, files_read, damage):
    expected = described(load(site))
    site.write(CACHE, damage((site.path / CACHE).read_bytes()))
    assert described(load(site)) == expected
    assert zipfile.ZipFile(site.path / CACHE).testzip() is None
    load(site)
    assert files_read == ["en/kafka.md", "en/kafka.md"]


@pytest.mark.parametrize(
    "obstruct",
    [
        lambda site: site.write("data/cache", "a file"),
        lambda site: site.write(f"{CACHE}/inside", "a folder"),
        lambda site: os.mkfifo(site.write("data/cache/other", "").with_name("posts.zip")),
    ],
    ids=["a file for the folder", "a folder for the file", "a pipe"],
)
def test_a_cache_that_cannot_be_opened_changes_nothing(site, obstruct):
    obstruct(site)
    loaded = load(site)
    loaded.refresh()
    assert described(loaded) == described(load_cold(site))


def refuse(*_, **__):
    raise OSError(errno.EROFS, "Read-only file system")


def test_a_full_disk_still_lets_a_withdrawn_post_go(site, monkeypatch):
    site.post("en/one.md", SECRET)
    loaded = load(site)
    monkeypatch.setattr(os, "fsync", refuse)
    site.post("en/one.md", SECRET, draft="true")
    loaded.refresh()
    assert not holds_secret(site)


def test_a_read_only_cache_is_used_and_never_serves_a_withdrawn_post(site, files_read, monkeypatch, caplog):
    site.post("en/one.md", SECRET)
    load(site)
    site.post("en/one.md", SECRET, draft="true")
    files_read.clear()
    monkeypatch.setattr(post_cache, "FileLock", refuse)
    monkeypatch.setattr(os, "unlink", refuse)
    loaded = load(site)
    loaded.refresh()
    assert files_read == ["en/one.md"]
    assert loaded.retrieve("en", SECRET, 1) == []
    assert sum("Delete it." in message for message in caplog.messages) == 1


PATHS = ("en/a.md", "fr/a.md", "en/trip/index.md", "en/trip/part.md", "it/b.md", "notes/a.mdx", "_posts/c.md")
HEADERS = (
    {}, {"title": "Queue", "tags": "[kafka, trip]"}, {"date": "2020-01-02T03:04+09:00"}, {"date": "soon"},
    {"draft": "true"}, {"date": "2999-01-01"}, {"expiryDate": "2998-01-01"}, {"slug": "a", "author": "Bo"},
    {"translationKey": "trip"}, {"hidden": "true"}, {"publish": "true"},
)  # fmt: skip
LINES = (
    "Kafka can replay a queue.", "## Trip", "来年は転職を考えています。", "Le fromage est très bon en été 🧀.", "![A](/a.png)",
    f"<!-- {SECRET} -->", "```\nreplay()\n```", "A line\u2028separator.", "",
)  # fmt: skip
OTHER_FILES = {
    "posts/a.png": "image",
    "posts/notes/_index.md": "---\ndraft: true\n---\n",
    "posts/en/trip/trip.json": '{"draft": true}',
    "hugo.toml": "",
    "_config.yml": "",
    "content/locales/it.toml": "",
    "data/synced/blog/one.md": "---\npublished_url: https://example.org/trip/one\n---\nKafka.",
    "data/synced/blog/two.md": "---\npublished_url: https://example.org/queue/two\nlang: fr\n"
    "translations: [https://example.org/trip/one]\n---\nFromage.",
}
SETTINGS = (
    {}, {"exclude": ["notes"]}, {"ignored_flags": ["hidden"]}, {"default_locale": "fr"}, {"publish_unmarked": True},
    {"post_url": "https://example.org/{year}/{slug}"},
)  # fmt: skip


def write_post(site, path, rng):
    site.post(path, "\n\n".join(rng.sample(LINES, rng.randint(1, len(LINES)))), **rng.choice(HEADERS))


def change_one_file(site, rng):
    if rng.random() < 0.3:
        write_post(site, rng.choice(PATHS), rng)
        return
    name = rng.choice([*OTHER_FILES, *(f"posts/{path}" for path in PATHS)])
    if (site.path / name).exists():
        (site.path / name).unlink()
    elif name in OTHER_FILES:
        site.write(name, OTHER_FILES[name])


@pytest.mark.parametrize("seed", range(8))
def test_after_any_changes_a_cached_load_equals_a_cold_one(site, files_read, seed):
    rng, settings, reads_spared = random.Random(seed), {}, 0
    for path in PATHS:
        write_post(site, path, rng)
    for _ in range(15):
        for _ in range(rng.randint(0, 6)):
            change_one_file(site, rng)
        if rng.random() < 0.3:
            settings = rng.choice(SETTINGS)
        files_read.clear()
        cached = described(load(site, **settings))
        cached_reads = len(files_read)
        files_read.clear()
        assert cached == described(load_cold(site, **settings))
        assert not holds_secret(site)
        reads_spared += len(files_read) - cached_reads
    assert reads_spared > 0
