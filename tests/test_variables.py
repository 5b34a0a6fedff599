"""Settings as owners really write them in `.env`, the environment and the shipped deployment files."""

import os
import re
import shlex
import shutil
import sys

import httpx
import pytest

from cloneapp import SetupError
from cloneapp.settings import load_settings
from tests.fakes import Loopback
from tests.support import ROOT, eventually, free_port, require, running, serving


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("CLONE_MONTHLY_BUDGET", "CLONE_MONTHLY_BUDGET_USD"),
        ("CLONE_BUDGET", "CLONE_MONTHLY_BUDGET_USD"),
        ("clone_montly_budget_usd", "CLONE_MONTHLY_BUDGET_USD"),
        ("CLONE_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"),
        ("CLONE_NOTIFY_URL", "CLONE_NOTIFY_URLS"),
    ],
)
@pytest.mark.parametrize("place", [".env", "environment"])
def test_an_unknown_variable_is_named_once_with_the_one_meant(site, monkeypatch, caplog, place, written, meant):
    if place == ".env":
        site.write(".env", f"{written}=PRIVATE")
    else:
        monkeypatch.setenv(written, "PRIVATE")
    for _ in range(2):
        assert load_settings().monthly_budget_usd == 10
    (message,) = caplog.messages
    assert message.endswith(f"{place}: there is no setting called {written}, so it is ignored. Did you mean {meant}?")
    assert "PRIVATE" not in message


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("MONTHLY_BUDGET_USD", "Did you mean CLONE_MONTHLY_BUDGET_USD?"),
        ("MONTHLY_BUDGET", "Did you mean CLONE_MONTHLY_BUDGET_USD?"),
        ("CLONEAPP_MONTHLY_BUDGET_USD", "Did you mean CLONE_MONTHLY_BUDGET_USD?"),
        ("ANTHROPIC_KEY", "Did you mean ANTHROPIC_API_KEY?"),
        ("CLONE_ZZZ", "Remove it."),
        ("CLONE_SITE", "Set it in the environment."),
    ],
)
def test_other_slips_in_dotenv(site, caplog, written, fix):
    site.write(".env", f"{written}=2")
    load_settings()
    (message,) = caplog.messages
    assert written in message
    assert message.endswith(fix)


def test_right_names_and_those_of_other_programs_pass_in_silence(site, caplog):
    site.write(
        ".env", "clone_top_k=2\nCLONE_API_TOKEN=a\nVOYAGE_API_KEY=b\nOPENAI_API_KEY=c\nOTEL_SERVICE_NAME=d\nPORT=1"
    )
    assert (load_settings().top_k, caplog.messages) == (2, [])


@pytest.mark.parametrize(
    ("file", "line", "proxies"),
    [
        ("content/site.toml", "", 1),
        ("content/site.toml", "trusted_proxies = 2", 2),
        ("content/site.toml", "trusted_proxies = 0", 0),
        (".env", "CLONE_TRUSTED_PROXIES=3", 3),
    ],
)
def test_the_shipped_unit_only_gives_trusted_proxies_a_default(site, monkeypatch, caplog, file, line, proxies):
    for assignments in re.findall(r"^Environment=(.*)", (ROOT / "deploy/cloneapp.service").read_text(), re.M):
        for assignment in shlex.split(assignments):
            monkeypatch.setenv(*assignment.split("=", 1))
    site.write(file, line)
    assert (load_settings().trusted_proxies, caplog.messages) == (proxies, [])


def test_the_documented_langfuse_lines_reach_the_receiver(site):
    receiver = Loopback()

    def note_headers(http, body):
        receiver.requests.append(
            (http.path, http.headers["Authorization"], http.headers["x-langfuse-ingestion-version"])
        )
        http.send(200, b"")

    receiver.handle = note_headers
    lines = "\n".join(re.findall(r"^OTEL_.*", (ROOT / "docs/deploying.md").read_text(), re.M))
    site.write(".env", lines.replace("https://cloud.langfuse.com", receiver.url).replace("TOKEN", "cGs6c2s+/w=="))
    with serving(site.path, OTEL_BSP_SCHEDULE_DELAY="50") as server:
        httpx.post(f"{server.url}/en/ask", data={"question": "Kafka?"}, timeout=30)
        eventually(lambda: receiver.requests)
    receiver.close()
    assert receiver.requests[0] == ("/api/public/otel/v1/traces", "Basic cGs6c2s+/w==", "4")


def test_traces_in_dotenv_without_their_extra_do_not_stop_the_start(site, make_clone, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.http.trace_exporter", None)
    site.write(".env", "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:9")
    make_clone()
    assert "Install cloneapp[traces]" in caplog.text
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:9")
    with pytest.raises(SetupError, match="traces extra"):
        make_clone()


def test_nginx_logs_no_address_or_login_link_while_the_app_is_down(site, tmp_path):
    nginx, port = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx"), free_port()
    shipped = (ROOT / "deploy/nginx.conf").read_text().replace("listen [::]:80;", "")
    shipped = shipped.replace("listen 80", f"listen 127.0.0.1:{port}").replace(":8000", f":{free_port()}")
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"""
        daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
        http {{ access_log access.log; {folders} {shipped} }}
    """
    with running([nginx, "-p", tmp_path, "-e", "stderr", "-c", site.write("nginx.conf", config)], port):
        assert httpx.get(f"http://127.0.0.1:{port}/owner/login/PRIVATE").status_code == 502
    assert (tmp_path / "error.log").read_text() + (tmp_path / "access.log").read_text() == ""


@pytest.mark.parametrize(
    "line",
    ["CLONE_MONTHLY_BUDGET_USD＝2", "CLONE_RETENTION_DAYS: 0", "CLONE_RETENTION_DAYS:0", "CLONE_RETENTION_DAYS 0",
     "set CLONE_RETENTION_DAYS=0", "CLONE_BOT_CHECK", 'ANTHROPIC_API_KEY="PRIVATE', "sk-ant-PRIVATE",
     "CLONE_NOTIFY_URLS＝json://host?key=PRIVATE", "\u200bCLONE_RETENTION_DAYS=0", "ＣＬＯＮＥ_RETENTION_DAYS=0"],
)  # fmt: skip
def test_a_line_that_cannot_be_read_is_refused_by_its_number(site, line):
    site.write(".env", f"# Keys\r\nCLONE_TOP_K=3\r\n\r\n{line}\r\nCLONE_NAME=Ada\r\n")
    with pytest.raises(SetupError, match=r"\.env: line 4 cannot be read") as refusal:
        load_settings()
    assert "PRIVATE" not in str(refusal.value)


def test_the_usual_forms_of_a_line_are_read(site):
    site.write(".env", "export CLONE_TOP_K = 3 # few\nPASSED_ON\nCLONE_NAME='Ada\nExample'\n  \nCLONE_PHOTO=\n")
    assert load_settings().top_k == 3


@pytest.mark.parametrize("table", ["links", "post_url", "prices.my-model"])
@pytest.mark.parametrize(
    "line", ['booking_url = "https://cal.example.org/ada"', "monthly_budget_usd = 2", 'exclude = ["diary"]', 'cv = "cv.pdf"']
)  # fmt: skip
def test_a_setting_below_a_table_is_to_be_moved_up(site, table, line):
    site.write("content/site.toml", f"[{table}]\n{line}\n")
    with pytest.raises(SetupError, match=re.escape(f"move {line.split()[0]} up, above [{table}]")):
        load_settings()


def test_a_link_may_be_called_cv(site):
    site.write("content/site.toml", '[links]\ncv = "/static/cv.pdf"\n')
    assert load_settings().links == {"cv": "/static/cv.pdf"}
