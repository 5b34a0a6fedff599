"""The one way in which the studio changes a file."""

import errno
import os
import subprocess

import pytest

from cloneapp.owner import editing
from cloneapp.owner.editing import Conflict, Edit, NotSaved, change_files, read_file
from cloneapp.settings import load_settings
from tests.studio import open_form, send
from tests.support import field, sign_in

STYLE, FRENCH = "content/style.md", "content/persona/fr.md"


@pytest.fixture
def settings(site):
    site.write(STYLE, "Dry.")
    token = editing.undo_key.set(b"k" * 32)
    yield load_settings(site.path)
    editing.undo_key.reset(token)


def save(settings, text, name=STYLE):
    change_files(settings, "Saved your tone", Edit(name, text, read_file(settings, name).version))


def test_an_edit_made_elsewhere_is_not_overwritten(site, settings):
    opened = read_file(settings, STYLE)
    site.write(STYLE, "By hand.")
    with pytest.raises(Conflict) as conflict:
        change_files(settings, "Saved", Edit("content/new.md", "New.", "none"), Edit(STYLE, "Warm.", opened.version))
    assert conflict.value.text == "By hand."
    assert (site.path / STYLE).read_text() == "By hand."
    assert not (site.path / "content/new.md").exists()


def test_a_double_click_saves_once_and_can_be_undone(site, settings):
    edit = Edit(STYLE, "Warm.", read_file(settings, STYLE).version)
    change_files(settings, "Saved", edit)
    change_files(settings, "Saved", edit)
    editing.undo(settings, editing.find_last_change(settings).id)
    assert (site.path / STYLE).read_text() == "Dry."


def test_a_full_disk_changes_no_file(site, settings, monkeypatch):
    room = iter([True])

    def fsync(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(NotSaved, match="disk is full"):
        save(settings, "Warm.")
    assert (site.path / STYLE).read_text() == "Dry."
    assert not list(site.path.rglob("*.new"))


def test_a_link_and_its_permissions_are_kept(site, settings):
    real = site.write("elsewhere/style.md", "Linked.")
    real.chmod(0o640)
    (site.path / STYLE).unlink()
    (site.path / STYLE).symlink_to(real)
    save(settings, "Warm.")
    assert real.read_text() == "Warm."
    assert real.stat().st_mode & 0o777 == 0o640


def save_french(client, text):
    send(client, open_form(client, "/owner/persona?locale=fr"), text=text)
    return open_form(client, "/owner", "form.undo")


def test_undo_and_redo(site, client):
    sign_in(client)
    send(client, save_french(client, "Bonjour."))
    assert not (site.path / FRENCH).exists()
    assert "Undone: Saved your persona" in client.get("/owner").text
    send(client, open_form(client, "/owner", "form.undo"))
    assert (site.path / FRENCH).read_text() == "Bonjour.\n"


@pytest.mark.parametrize("by_hand", [True, False])
def test_undo_leaves_a_later_edit_alone(site, client, by_hand):
    sign_in(client)
    undo = save_french(client, "Bonjour.")
    if by_hand:
        site.write(FRENCH, "Plus tard.\n")
    else:
        save_french(client, "Plus tard.")
    assert "can no longer be undone" in send(client, undo).text
    assert (site.path / FRENCH).read_text() == "Plus tard.\n"


def test_only_the_browser_that_made_a_change_can_read_its_copy(site, client, make_client):
    csrf = sign_in(client)["csrf"]
    site.write(FRENCH, "Un secret.")
    undo = save_french(client, "Rien.")
    other = make_client()
    assert "can no longer be undone" in send(other, undo, **sign_in(other)).text
    assert subprocess.run(["grep", "-rq", csrf, site.path], check=False).returncode == 1


def test_the_copy_expires(site, settings, monkeypatch):
    save(settings, "Warm.")
    editing.erase_expired_copy(settings)
    assert editing.find_last_change(settings)
    monkeypatch.setattr(editing, "UNDO_SECONDS", -1)
    assert not editing.find_last_change(settings)
    editing.erase_expired_copy(settings)
    assert not list(site.path.glob("data/undo/*.enc"))


def test_an_ended_session_keeps_the_text_without_javascript(site, client):
    form = {"csrf": "old", "locale": "en", "question": "Rates?", "answer": "£650 <b>a day</b>."}
    response = client.post("/owner/inbox", data=form)
    assert response.status_code == 403
    assert "£650 &lt;b&gt;a day&lt;/b&gt;.</textarea>" in response.text
    csrf = sign_in(client)
    assert field(client.post("/owner/inbox", data=form).text, "csrf") == csrf["csrf"]
    assert not (site.path / "content/answers/en.md").exists()
