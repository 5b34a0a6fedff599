import io
import json
import os
import sqlite3
import stat
import subprocess
import sys
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import chat_body, run

LEAD = {"name": "Sam", "email": "sam@example.org", "message": "Shall we talk on Monday?"}
MANIFEST = "cloneapp-backup.json"


@pytest.fixture
def away(tmp_path_factory):
    """A folder outside the site."""
    return tmp_path_factory.mktemp("away")


@pytest.fixture
def archive(site, away):
    back_up(away / "site.tar.gz")
    return away / "site.tar.gz"


def back_up(path):
    result = run("backup", path)
    assert result.exit_code == 0, result.output
    return result.output


def names_in(path):
    with tarfile.open(path) as archive:
        return archive.getnames()


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(site, table):
    with closing(sqlite3.connect(site / "data/clone.db")) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()


def pack(path, *members, **manifest):
    """Write an archive by hand. A member is a name and its bytes, or a TarInfo."""
    with tarfile.open(path, "w:gz") as archive:
        for member in [(MANIFEST, json.dumps({"format": 1, **manifest}).encode()), *members]:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
            else:
                info = tarfile.TarInfo(member[0])
                info.size = len(member[1])
                archive.addfile(info, io.BytesIO(member[1]))
    return path


def refusal(archive, folder):
    before = files_of(folder)
    result = run("restore", archive, folder)
    assert result.exit_code == 1
    assert files_of(folder) == before
    return result.output


@pytest.fixture
def starter(away):
    assert run("init", away / "starter").exit_code == 0
    return away / "starter"


def test_a_served_site_comes_back_with_its_leads_questions_and_spend(site, claude, make_client, away):
    client = make_client()
    client.post("/api/chat", json=chat_body("Why did you pick Kafka?"))
    assert client.post("/en/contact", data=LEAD).status_code == 303
    back_up(away / "site.tar.gz")
    assert run("restore", away / "site.tar.gz", away / "new").exit_code == 0
    for table in ("leads", "questions", "calls", "totals"):
        assert rows(away / "new", table) == rows(site.path, table) != []
    assert (away / "new/data/secret_key").read_text() == (site.path / "data/secret_key").read_text()


def test_files_keep_their_bytes_times_and_privacy(site, away):
    site.write(".env", "CLONE_API_TOKEN=hunter2\n").chmod(0o600)
    os.utime(site.write("posts/ja/日本語 " + "長" * 60 + ".md", "こんにちは"), (1e9, 1e9))
    site.write("static/me.png", b"\x89PNG\0")
    (site.path / "content/answers").mkdir()
    os.link(site.path / "static/me.png", site.path / "static/twin.png")
    back_up(away / "site.tar.gz")
    run("restore", away / "site.tar.gz", away / "new")
    assert files_of(away / "new") == files_of(site.path)
    assert next((away / "new/posts/ja").iterdir()).stat().st_mtime == 1e9
    assert (away / "new/content/answers").is_dir()
    for path in (away / "new/.env", away / "site.tar.gz"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_store_is_copied_at_one_moment_while_it_is_written(site, client, away):
    stop = threading.Event()

    def write_pairs():
        with closing(sqlite3.connect(site.path / "data/clone.db")) as connection:
            number = 0
            while not stop.wait(0.001):
                number += 1
                with connection:
                    connection.execute("INSERT INTO totals VALUES (?, 1)", (f"a{number}",))
                    connection.execute("INSERT INTO totals VALUES (?, -1)", (f"b{number}",))

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        while not rows(site.path, "totals"):
            pass
        back_up(away / "site.tar.gz")
    finally:
        stop.set()
        writer.join()
    run("restore", away / "site.tar.gz", away / "new")
    amounts = [micros for _, micros in rows(away / "new", "totals")]
    assert amounts
    assert sum(amounts) == 0
    assert [name for name in names_in(away / "site.tar.gz") if "clone.db" in name] == ["data/clone.db"]


def test_caches_and_earlier_backups_stay_out(site):
    for name in ("data/cache/posts.zip", "__pycache__/wsgi.pyc", ".venv/pyvenv.cfg", "data/embeddings/en.bin"):
        site.write(name, "x")
    back_up(site.path / "monday.tar.gz")
    said = back_up(site.path / "tuesday.tar.gz")
    files = [name for name in names_in(site.path / "tuesday.tar.gz") if "." in name]
    assert files == [MANIFEST, "content/persona/en.md", "data/embeddings/en.bin", "posts/en/kafka.md"]
    assert ".venv: a virtual environment" in said
    assert "monday.tar.gz: an earlier backup" in said


def test_what_is_outside_is_named_on_both_sides(site, away, monkeypatch):
    (away / "blog").mkdir()
    (away / "notes.txt").write_text("private")
    (site.path / "content/notes.txt").symlink_to(away / "notes.txt")
    site.write("content/site.toml", f'posts_dir = "{away / "blog"}"\n')
    monkeypatch.setenv("CLONE_DATABASE_URL", "postgresql://clone:hunter2@db.invalid/clone")
    said = back_up(away / "site.tar.gz")
    (away / "blog").rmdir()
    restored = run("restore", away / "site.tar.gz", away / "new").output
    for output in (said, restored):
        assert f"posts_dir: {away / 'blog'} is outside" in output
        assert "PostgreSQL" in output
        assert "content/notes.txt: a link" in output
        assert "CLONE_DATABASE_URL" in output
        assert "hunter2" not in output
    assert "will not start until you fix this:\n  Bad setting posts_dir" in restored
    assert not (away / "new/content/notes.txt").exists()


def test_secrets_are_named_and_not_shown(site, client, away):
    site.write(".env", "ANTHROPIC_API_KEY=sk-hunter2\n# VOYAGE_API_KEY=\n")
    said = back_up(away / "site.tar.gz")
    assert ".env: ANTHROPIC_API_KEY\n" in said
    assert "data/secret_key" in said
    assert "hunter2" not in said


def test_a_linked_data_folder_and_links_inside_are_held_as_files(site, away, make_client):
    (away / "state").mkdir()
    (site.path / "data").symlink_to(away / "state")
    (site.path / "content/persona/fr.md").symlink_to("en.md")
    (site.path / "content/loop").symlink_to(".")
    (site.path / "content/self").symlink_to("self")
    make_client().post("/en/contact", data=LEAD)
    back_up(away / "site.tar.gz")
    run("restore", away / "site.tar.gz", away / "new")
    assert len(rows(away / "new", "leads")) == 1
    assert "Ada Example" in (away / "new/content/persona/fr.md").read_text()


def test_a_site_moves_through_a_pipe(site, away):
    command = [sys.executable, "-m", "cloneapp"]
    packed = subprocess.run([*command, "backup", "-"], capture_output=True, check=True).stdout
    subprocess.run([*command, "restore", "-", away / "new"], input=packed, capture_output=True, check=True)
    assert files_of(away / "new") == files_of(site.path)


@pytest.mark.parametrize("name", ["static/site.tar.gz", "content/persona/en.md", "nowhere/site.tar.gz"])
def test_a_backup_is_not_published_and_overwrites_no_other_file(site, name):
    (site.path / "static").mkdir()
    before = files_of(site.path)
    assert run("backup", site.path / name).exit_code == 1
    assert files_of(site.path) == before


@pytest.mark.parametrize("content", [b"", b"junk" * 2000])
def test_a_broken_store_does_not_replace_the_last_good_backup(site, archive, content):
    good = archive.read_bytes()
    site.write("data/clone.db", content)
    result = run("backup", archive)
    assert result.exit_code == 1
    assert "clone.db" in result.output
    assert files_of(archive.parent) == {archive.name: good}


def test_a_starter_that_has_only_been_served_is_replaced(site, archive, starter, clones):
    from cloneapp import create_app

    app = create_app(starter)
    clones.append(app.extensions["cloneapp"])
    for path in ("/en/about", "/healthz"):
        assert app.test_client().get(path).status_code == 200
    assert run("restore", archive, starter).exit_code == 0
    assert (starter / "content/persona/en.md").read_text() == (site.path / "content/persona/en.md").read_text()
    assert not (starter / "content/site.toml").exists()


def test_an_archive_in_the_folder_itself_is_restored_and_kept(archive, monkeypatch):
    monkeypatch.setenv("CLONE_SITE", str(archive.parent))
    assert run("restore", archive).exit_code == 0
    assert sorted(path.name for path in archive.parent.iterdir()) == ["content", "posts", "site.tar.gz"]


@pytest.mark.parametrize(
    "name", ["content/persona/en.md", ".env", "posts/new.md", "data/profile/en.md", "data/clone.db.old"]
)
def test_a_starter_with_any_work_in_it_is_refused(archive, starter, name):
    (starter / name).parent.mkdir(exist_ok=True)
    (starter / name).write_text("# Mine\n")
    assert name in refusal(archive, starter)


def test_a_starter_with_a_lead_is_refused(archive, starter, clones):
    from cloneapp import create_app

    app = create_app(starter)
    clones.append(app.extensions["cloneapp"])
    app.test_client().post("/en/contact", data=LEAD)
    assert "it holds leads" in run("restore", archive, starter).output
    assert len(rows(starter, "leads")) == 1


def test_init_does_not_make_a_starter_of_a_real_site(site, archive):
    run("init", site.path)
    assert "not an untouched starter" in refusal(archive, site.path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<html>502</html>",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4],
        lambda data: data[:-8] + bytes([data[-8] ^ 1]) + data[-7:],
        lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:],
    ],
)
def test_a_damaged_archive_is_refused(archive, starter, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    assert "Nothing was changed" in refusal(archive, starter)


def test_another_archive_is_refused_and_leaves_no_folder(site, away):
    with tarfile.open(away / "other.tar.gz", "w:gz") as other:
        other.add(site.path / "content", "content")
    assert "not made by cloneapp backup" in refusal(away / "other.tar.gz", away / "new")
    assert not (away / "new").exists()


@pytest.mark.parametrize("name", ["../escaped", "content/../../../../escaped", "{away}/escaped"])
def test_a_path_that_leaves_the_folder_is_refused(away, starter, name):
    archive = pack(away / "bad.tar.gz", (name.format(away=away), b"x"))
    assert "leaves the site's folder" in refusal(archive, starter)
    assert not list(away.rglob("escaped"))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_links_and_devices_are_refused(away, starter, kind):
    member = tarfile.TarInfo("static")
    member.type, member.linkname = kind, str(away)
    assert "not a plain file" in refusal(pack(away / "bad.tar.gz", member, ("static/escaped", b"x")), starter)
    assert not (away / "escaped").exists()


@pytest.mark.parametrize("members", [[], [("data/clone.db", b"")], [("data/clone.db", b"junk" * 2000)]])
def test_an_archive_with_a_broken_store_is_refused(away, starter, members):
    assert "damaged" in refusal(pack(away / "bad.tar.gz", *members, store="data/clone.db"), starter)


def test_a_newer_format_or_store_is_refused(site, client, away, starter):
    assert "newer cloneapp" in refusal(pack(away / "next.tar.gz", format=2), starter)
    with closing(sqlite3.connect(site.path / "data/clone.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    back_up(away / "site.tar.gz")
    assert "newer cloneapp" in refusal(away / "site.tar.gz", starter)


def test_a_failure_half_way_puts_the_starter_back(archive, starter, monkeypatch):
    rename = Path.rename

    def fail_on_posts(source, target):
        if source.parts[-2:] == ("new", "posts"):
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_on_posts)
    assert "No space left" in refusal(archive, starter)
