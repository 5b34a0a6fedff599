import os
import shutil
import threading
from contextlib import ExitStack

import pytest
from werkzeug.serving import make_server

from tests.support import ROOT, free_port, require, run, running


@pytest.fixture
def check_behind(site, make_client, tmp_path, monkeypatch):
    """Runs `check --live` through the shipped nginx site, with each of `changes` made to it."""
    nginx = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx")

    def check(changes=None, path="", **settings):
        server, port = make_server("127.0.0.1", 0, make_client(**settings).application), free_port()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        text = (ROOT / "deploy/nginx.conf").read_text()
        local = {"listen [::]:80;": "", "listen 80": f"listen 127.0.0.1:{port}", ":8000": f":{server.server_port}"}
        for old, new in (local | (changes or {})).items():
            assert old in text
            text = text.replace(old, new)
        folders = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        config = (
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {text} }}"
        )
        monkeypatch.setenv("CLONE_PUBLIC_URL", f"http://127.0.0.1:{port}{path}")
        with ExitStack() as stack:
            stack.callback(server.shutdown)
            stack.enter_context(
                running([nginx, "-p", tmp_path, "-e", "stderr", "-c", site.write("nginx.conf", config)], port)
            )
            return run("check", "--live")

    return check


@pytest.mark.parametrize("changes", [{}, {"$proxy_add_x_forwarded_for": "$remote_addr"}])
def test_the_shipped_proxy_passes(check_behind, changes):
    result = check_behind(changes, trusted_proxies=1)
    assert "works, with the right trusted_proxies, and answers stream" in result.output
    assert "error: public_url" not in result.output


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"trusted_proxies": 0}, "visitors share one limit. Set trusted_proxies = 1"),
        ({}, {"trusted_proxies": 2}, "can choose their address and escape the limits. Set trusted_proxies = 1"),
        ({"$proxy_add_x_forwarded_for": '"$proxy_add_x_forwarded_for, 10.0.0.9"'}, {}, "Set trusted_proxies = 2"),
        ({"$proxy_add_x_forwarded_for": "$http_x_forwarded_for"}, {}, "no proxy adds X-Forwarded-For"),
        ({"Proto $scheme": "Proto https"}, {}, "X-Forwarded-Proto: http"),
        ({"proxy_http_version 1.1;": "proxy_ignore_headers X-Accel-Buffering;"}, {}, "the stream is buffered"),
        (
            {"proxy_http_version 1.1;": "return 301 https://clone.example.org;"},
            {},
            "redirects to https://clone.example.org",
        ),
        ({"proxy_http_version 1.1;": "return 502;"}, {}, "answers 502"),
        ({}, {"secret_key": "another site's"}, "not as this site"),
    ],
)
def test_what_is_wrong_is_named(check_behind, changes, options, message):
    result = check_behind(changes, **{"trusted_proxies": 1, **options})
    assert result.exit_code == 1
    assert message in result.output


def test_an_address_that_nothing_answers_is_an_error(site, monkeypatch):
    monkeypatch.setenv("CLONE_PUBLIC_URL", f"http://127.0.0.1:{free_port()}")
    assert "cannot be reached" in run("check", "--live").output
    assert "public_url" not in run("check").output


def test_a_visitor_cannot_use_the_probe(client):
    assert client.get("/healthz/probe", headers={"X-Clone-Probe": "guess"}).status_code == 404
