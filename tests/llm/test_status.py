"""Claude is on, or off because…, until…: the same everywhere, and told the first time."""

import html
import json
import re
import time

import httpx
import pytest

from cloneapp import SetupError
from cloneapp.answering.status import current_status
from cloneapp.store import spend
from cloneapp.store.spend import Call, Usage
from tests.fakes import KEY, VOYAGE_KEY, Loopback, Reply
from tests.support import ask, chat_body, eventually, free_port, run, serving, sign_in

QUESTION = "Did you pick Kafka to replay events?"
WRITER, ROUTER = "claude-sonnet-5-6", "claude-haiku-5-5"
# The environment, the state of the fake, the reason, and a word of the fix.
LASTING = {
    "wrong key": ({"ANTHROPIC_API_KEY": KEY + "x"}, {}, "key_rejected", "ANTHROPIC_API_KEY"),
    "key in curly quotes": ({"ANTHROPIC_API_KEY": f"“{KEY}”"}, {}, "key_rejected", "ANTHROPIC_API_KEY"),
    "no workspace": ({}, {"workspace": "wrkspc_1"}, "workspace", "ANTHROPIC_WORKSPACE_ID"),
    "workspace's name": ({"ANTHROPIC_WORKSPACE_ID": "Default"}, {}, "workspace", "ANTHROPIC_WORKSPACE_ID"),
    "other workspace": ({"ANTHROPIC_WORKSPACE_ID": "wrkspc_2"}, {"workspace": "wrkspc_1"}, "workspace", "wrkspc_"),
    "no credit": ({}, {"account": "no_credit"}, "no_credit", "Add credit"),
    "payment failed": ({}, {"account": "payment_failed"}, "no_credit", "payment"),
    "own limit": ({}, {"account": "own_limit"}, "provider_limit", "Raise that limit"),
    "workspace limit": ({}, {"account": "workspace_limit"}, "provider_limit", "Raise that limit"),
    "tier limit": ({}, {"account": "tier_limit"}, "provider_limit", "Raise that limit"),
    "on hold": ({}, {"account": "on_hold"}, "account_on_hold", "appeal"),
    "forbidden": ({}, {"account": "forbidden"}, "not_permitted", "another model"),
    "retired": ({}, {"retired": {WRITER}}, "unknown_model", "set model to"),
}


@pytest.fixture
def receiver(monkeypatch):
    with_url = Loopback()
    monkeypatch.setenv("CLONE_NOTIFY_URLS", with_url.url.replace("http", "json"))
    yield with_url
    with_url.close()


@pytest.fixture(params=LASTING)
def lasting(request, claude, monkeypatch):
    """Sets up a lasting error, and gives its reason and a word of its fix."""
    environment, state, reason, fix = LASTING[request.param]
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    vars(claude).update(state)
    return reason, fix


def alerts(receiver, clone):
    clone.alerts.send_due()

    def are_all_sent():
        with clone.store.read() as connection:
            return not connection.exec_driver_sql("SELECT count(due) FROM alerts").scalar()

    eventually(are_all_sent)
    return [json.loads(body)["message"] for _, body in receiver.requests]


def told_everywhere(client):
    """The sentence that the overview, `report` and `check` all give."""
    sign_in(client)
    shown = html.unescape(re.search(r'id="status">.*?(Claude is .*?)</p>', client.get("/owner").text)[1])
    assert shown in run("report").output.splitlines()
    assert shown in run("check").output.splitlines()
    return shown


def use_up(clone, usd, *keys):
    call = Call("", "answer", "m", Usage(), int(usd * 1e6), estimated=True)
    spend.reserve(clone.store, [call], {key(time.time()): 10**12 for key in keys}, seconds=-1)


def test_on(site, claude, make_client):
    client = make_client()
    assert told_everywhere(client) == f"Claude is on ({WRITER})."
    assert client.get("/healthz").json["claude"] == {"on": True}
    assert claude.requests == []


def test_no_key_is_no_fault(site, receiver, make_client):
    client = make_client()
    ask(client.clone, QUESTION)
    health = client.get("/healthz").json
    assert (health["status"], health["claude"]) == ("ready", {"on": False, "reason": "no_key"})
    assert told_everywhere(client).startswith("Claude is off, because there is no key, until you put ANTHROPIC_API_KEY")
    assert alerts(receiver, client.clone) == []


def test_a_lasting_error_is_told_everywhere_the_first_time(site, lasting, receiver, make_client, caplog):
    reason, fix = lasting
    one, other = make_client(), make_client()
    assert ask(one.clone, QUESTION, visitor="v").micros <= 100  # the router's call at most
    health = other.get("/healthz").json
    assert (health["claude"], "model" in health["degraded"]) == ({"on": False, "reason": reason}, True)
    sentence = told_everywhere(other)
    assert re.match(f"Claude is off, because .+, until .+{fix}", sentence)
    assert caplog.messages.count(sentence) == 1
    ask(other.clone, QUESTION, visitor="v")
    assert alerts(receiver, one.clone) == [sentence]
    assert not re.search(f"UPSTREAM|{KEY}", caplog.text + sentence)


def test_the_first_call_that_succeeds_turns_it_on_again(site, database, claude, make_clone, caplog):
    caplog.set_level("INFO")
    one, other = make_clone(), make_clone()
    for claude.account, reason in (("no_credit", "no_credit"), ("own_limit", "provider_limit")):
        ask(one, QUESTION)
        assert current_status(other).claude.reason == reason
    claude.account = None
    assert ask(one, QUESTION).writer == "claude"
    assert (current_status(other).is_on, caplog.messages[-1]) == (True, "Claude is on again.")


def test_a_new_key_starts_with_no_fault(site, claude, make_clone):
    ask(make_clone(anthropic_api_key="old"), QUESTION)
    assert not current_status(make_clone(anthropic_api_key="old")).is_on
    assert current_status(make_clone()).is_on


@pytest.mark.parametrize(
    ("status", "reason"), [(400, "bad_request"), (429, "rate_limited"), (500, "failing"), (529, "overloaded")]
)
def test_a_failure_that_may_pass_counts_the_third_time_in_a_row(site, claude, make_client, status, reason):
    claude.script = [Reply(status=status)]
    client, seen = make_client(), []
    for _ in range(3):
        ask(client.clone, QUESTION)
        health = client.get("/healthz").json
        seen.append((health["degraded"], health["claude"].get("reason")))
    assert seen == [(["model"], None), (["model"], None), (["model"], reason)]


def test_a_retired_router_leaves_claude_on(site, claude, receiver, make_client):
    claude.retired = {ROUTER}
    client = make_client(review_model=WRITER)
    assert ask(client.clone, QUESTION).writer == "claude"
    health = client.get("/healthz").json
    assert (health["claude"], health["degraded"]) == ({"on": True}, ["router"])
    (alert,) = alerts(receiver, client.clone)
    assert re.match("The router is off, because .* set triage_model to", alert)
    assert alert in run("report").output


def test_a_rejected_embedding_key(site, voyage, receiver, make_client, monkeypatch):
    assert run("index").exit_code == 0
    monkeypatch.setenv("VOYAGE_API_KEY", VOYAGE_KEY + "x")
    client = make_client()
    ask(client.clone, QUESTION)
    assert client.get("/healthz").json["degraded"] == ["embeddings"]
    (alert,) = alerts(receiver, client.clone)
    assert re.match("Search by meaning is off, because the service rejected the key, .* VOYAGE_API_KEY", alert)
    assert alert in run("check").output


def test_the_days_share_runs_out_and_comes_back(site, claude, receiver, make_client, monkeypatch):
    monkeypatch.setenv("CLONE_MONTHLY_BUDGET_USD", "2")
    claude.script = [Reply(output_tokens=3000)]
    client = make_client()
    while client.get("/healthz").json["claude"]["on"]:
        assert ask(client.clone, QUESTION, visitor=str(len(claude.requests))).writer == "claude"
    health = client.get("/healthz").json
    assert (health["claude"]["reason"], health["degraded"]) == ("daily_share", ["budget"])
    tomorrow = time.time() + 86_400
    sentence = told_everywhere(client)
    assert f"until {spend.day_key(tomorrow)} at 00:00 UTC. To go on sooner, raise daily_share" in sentence
    assert alerts(receiver, client.clone) == [sentence]
    assert ask(client.clone, "Kafka?", visitor="new").micros == 0
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert current_status(client.clone).is_on


@pytest.mark.parametrize("model", [WRITER, "claude-unheard-of"])
def test_a_budget_too_small_for_one_answer_names_one_that_is_enough(
    site, claude, receiver, make_client, monkeypatch, model
):
    monkeypatch.setenv("CLONE_MONTHLY_BUDGET_USD", "0.2")
    monkeypatch.setenv("CLONE_MODEL", model)
    client = make_client()
    assert client.get("/healthz").json["claude"] == {"on": False, "reason": "budget_too_small"}
    sentence = told_everywhere(client)
    assert alerts(receiver, client.clone) == [sentence]
    assert ("to prices" in sentence) == (model != WRITER)
    enough = make_client(monthly_budget_usd=int(re.search(r"monthly_budget_usd to (\d+)", sentence)[1]))
    assert [ask(enough.clone, QUESTION, visitor="v").writer for _ in range(2)] == ["claude", "claude"]


def test_a_budget_that_is_raised_and_spent_again_is_told_again(site, claude, receiver, make_clone):
    for budget in (5, 10):
        clone = make_clone(monthly_budget_usd=budget)
        use_up(clone, 4.4, spend.month_key)
        assert ask(clone, QUESTION).writer == "claude"
        use_up(clone, 0.57, spend.month_key)
        assert [ask(clone, QUESTION).writer for _ in range(2)] == ["quotes", "quotes"]
    told = alerts(receiver, clone)
    assert [re.search(r"\$[\d.]*\d", alert)[0] for alert in told] == ["$5", "$5.00", "$10", "$10.00"]
    assert re.search(r"until \d{4}-\d\d-01 at 00:00 UTC", told[-1])


def test_one_visitors_spent_share_leaves_claude_on(site, claude, make_clone):
    clone = make_clone()
    use_up(clone, 0.5, lambda now: f"{spend.day_key(now)}/v")
    assert (ask(clone, QUESTION, visitor="v").writer, current_status(clone).is_on) == ("quotes", True)


def test_serve_prints_what_another_process_found(site, claude):
    claude.account = "no_credit"
    run("ask", QUESTION)
    with serving(site.path) as server:
        (sentence,) = (line for line in run("check").output.splitlines() if line.startswith("Claude is off"))
        assert f"  Writer: quotes\n  {sentence}\n" in server.log.read_text()
        claude.account = None
        httpx.post(f"{server.url}/api/chat", json=chat_body(QUESTION), timeout=60)
        assert f"Claude is on ({WRITER})." in run("report").output


def test_the_workspace_is_read_from_the_env_file_and_sent(site, claude, make_clone):
    claude.workspace = "wrkspc_01AbC"
    site.write(".env", 'ANTHROPIC_WORKSPACE_ID=" wrkspc_01AbC "\r\n')
    assert ask(make_clone(), QUESTION).cause == ""
    site.write(".env", "ANTHROPIC_WORKSPACE_ID=“wrkspc_01AbC”")
    with pytest.raises(SetupError, match="ANTHROPIC_WORKSPACE_ID"):
        make_clone()


def test_live_tries_each_service_once_and_says_what_it_cost(site, claude, voyage, receiver, make_clone):
    claude.retiring = {ROUTER: "2027-03-01"}
    result = run("check", "--live")
    assert result.exit_code == 0
    assert [len(requests) for requests in (claude.answers, claude.routed, claude.checks)] == [1, 1, 1]
    assert (len(voyage.requests), len(receiver.requests)) == (1, 1)
    assert re.search(rf"model {WRITER}: works, in [\d.]+ s, for \$0.002160.\n", result.output)
    assert "It retires on 2027-03-01: set triage_model to" in result.output
    assert f"These calls cost ${make_clone().budget.spent_this_month() / 1e6:.6f}." in result.output


def test_live_fails_when_the_server_refuses_a_schema(site, claude):
    claude.structured.update(verdict=Reply(status=400), verdicts=Reply(status=400))
    result = run("check", "--live")
    assert result.exit_code == 1
    assert re.findall(r"^error: (\w+)", result.output, re.M) == ["triage_model", "review_model"]


def test_live_names_the_mend(site, lasting):
    result = run("check", "--live", "--json")
    assert result.exit_code == 1
    assert re.search(f"^error: model {WRITER}: .*{lasting[1]}", result.stderr, re.M)
    assert not re.search(f"UPSTREAM|{KEY}", result.output)
    assert [json.loads(line)["path"] for line in result.stdout.splitlines()] == ["en/kafka.md"]


def test_live_names_each_service_that_cannot_be_reached(site, claude, voyage, monkeypatch):
    voyage.always = 400
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("CLONE_NOTIFY_URLS", f"json://127.0.0.1:{free_port()}/SECRET")
    result = run("check", "--live")
    errors = [line for line in result.output.splitlines() if line.startswith("error")]
    mends = [*["ANTHROPIC_BASE_URL"] * 3, "set embeddings_model", "CLONE_NOTIFY_URLS"]
    assert all(fix in error for fix, error in zip(mends, errors, strict=True))
    assert (result.exit_code, "SECRET" in result.output) == (1, False)
    assert "but its last call failed" in result.output


def test_live_clears_a_fault_that_has_been_mended(site, claude):
    claude.account = "no_credit"
    run("check", "--live")
    claude.account = None
    assert "Claude is off" in run("check").output
    assert "Claude is on" in run("check", "--live").output


def test_live_keeps_to_the_budget(site, claude, monkeypatch):
    monkeypatch.setenv("CLONE_MONTHLY_BUDGET_USD", "0")
    result = run("check", "--live")
    assert (result.exit_code, "not tried" in result.output, claude.requests) == (1, True, [])


def test_init_writes_a_private_env_file_once(tmp_path, make_clone):
    file = tmp_path / ".env"
    assert f"ANTHROPIC_API_KEY goes in {file}" in run("init", tmp_path).output
    assert (file.stat().st_mode & 0o777, make_clone().model) == (0o600, None)
    file.write_text(file.read_text().replace("# ANTHROPIC_API_KEY=", f"ANTHROPIC_API_KEY={KEY}"))
    run("init", tmp_path)
    assert make_clone().settings.claude_key == KEY
