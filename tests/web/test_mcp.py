import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from mcp import Client, MCPError
from sqlalchemy import select
from werkzeug.serving import make_server

from cloneapp.store import tables
from tests.support import chat_body

NOW = "2026-07-28"
QUESTION = "Why did you pick Kafka?"
OFFER = "Back-end engineer\n\nRequirements:\n- Experience with Kafka\n- Python and PostgreSQL\n"


def post(client, method, *, version=NOW, headers=None, **params):
    """Send a request of the current era."""
    params["_meta"] = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    sent = {
        "MCP-Protocol-Version": version,
        "Mcp-Method": method,
        "Mcp-Name": params.get("name", ""),
        **(headers or {}),
    }
    return client.post("/mcp", json={"jsonrpc": "2.0", "id": 7, "method": method, "params": params}, headers=sent)


def call(client, tool, headers=None, **arguments):
    return post(client, "tools/call", name=tool, arguments=arguments, headers=headers)


def stored(client, table):
    with client.clone.store.read() as connection:
        return connection.execute(select(table)).all()


@contextmanager
def served(client):
    server = make_server("127.0.0.1", 0, client.application, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/mcp"
    finally:
        server.shutdown()
        thread.join()


@pytest.mark.parametrize(("mode", "version"), [("auto", NOW), ("legacy", "2025-11-25")])
def test_the_official_client_uses_every_tool(site, claude, make_client, mode, version):
    async def screen(url):
        async with Client(url, mode=mode) as agent:
            assert agent.protocol_version == version
            assert "Ada Example" in agent.instructions
            assert [tool.name for tool in (await agent.list_tools()).tools] == ["ask", "fit", "profile"]
            answer = await agent.call_tool("ask", {"question": QUESTION})
            assert answer.content[0].text.startswith("I picked Kafka for its replay")
            assert answer.structured_content["sources"][0]["url"].startswith(url.replace("/mcp", "/en/posts/kafka"))
            assert (await agent.call_tool("fit", {"offer": OFFER})).structured_content["rows"]
            assert (await agent.call_tool("ask", {"question": ""})).is_error
            with pytest.raises(MCPError, match="Try again in"):
                await agent.call_tool("ask", {"question": "And Rust?"})
            assert "Leeds" in (await agent.call_tool("profile")).content[0].text

    with served(make_client(rate_limit="1/hour")) as url, ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, screen(url)).result()  # Playwright may hold this thread's event loop


def test_an_answer_is_checked_paid_for_and_recorded_as_a_visitors(site, claude, make_client):
    claude.says("I picked Kafka for its replay [1]. ", "I worked at Google [1].")
    claude.lies.add("Google")
    client = make_client(public_url="https://clone.example.org")
    response = call(client, "ask", question=QUESTION)
    result = response.json["result"]
    assert "Google" not in response.text
    assert result["structuredContent"]["withheld"] == 1
    assert "replay events" in result["structuredContent"]["sources"][0]["text"]
    assert "https://clone.example.org/en/posts/kafka#replay" in result["content"][0]["text"]
    assert [row.question for row in stored(client, tables.questions)] == [QUESTION]
    assert sum(row.micros for row in stored(client, tables.calls)) > 0


def test_with_no_budget_the_nearest_writing_comes_with_its_source(site, claude, make_client):
    result = call(make_client(monthly_budget_usd=0), "ask", question=QUESTION).json["result"]
    assert claude.requests == []
    assert "replay events" in result["content"][0]["text"]
    assert result["structuredContent"]["related"][0]["url"].startswith("http://localhost/en/posts/kafka")


@pytest.mark.parametrize(("tool", "arguments"), [("ask", {"question": QUESTION}), ("fit", {"offer": OFFER})])
def test_the_bot_check_lets_only_the_token_spend(site, claude, make_client, tool, arguments):
    client = make_client(bot_check=True, api_token="open-sesame")
    assert not call(client, tool, **arguments).json["result"]["isError"]
    assert claude.requests == []
    call(client, tool, {"Authorization": "Bearer open-sesame"}, **arguments)
    assert claude.requests


def test_a_fit_report_has_evidence_with_full_addresses(client):
    result = call(client, "fit", offer=OFFER).json["result"]
    urls = [one["url"] for row in result["structuredContent"]["rows"] for one in row["evidence"]]
    assert urls
    for url in urls:
        assert url.startswith("http://localhost/en/")
        assert url in result["content"][0]["text"]


def test_questions_share_the_chats_default_limit(site, claude, make_client):
    client = make_client()
    for number in range(10):
        assert client.post("/api/chat", json=chat_body(f"Kafka {number}?")).status_code == 200
    refused = call(client, "ask", question=QUESTION)
    assert refused.status_code == 429
    assert refused.json["id"] == 7
    assert int(refused.headers["Retry-After"]) > 0
    assert call(client, "profile").status_code == 200


def test_offers_share_the_fit_pages_limit(site, make_client):
    client = make_client(fit_rate_limit="2/hour")
    assert client.post("/en/fit", data={"offer": OFFER}).status_code == 200
    assert [call(client, "fit", offer=OFFER).status_code for _ in range(2)] == [200, 429]
    assert client.post("/en/fit", data={"offer": OFFER}).status_code == 429
    assert call(client, "ask", question=QUESTION).status_code == 200


def test_the_profile_is_in_the_language_asked_for(site, make_client):
    site.write("content/persona/fr.md", "Je vis à Leeds.")
    client = make_client()
    assert call(client, "profile", locale="fr").json["result"]["content"][0]["text"] == client.get("/fr/about.md").text


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("ask", {}, "question"),
        ("ask", {"question": 3}, "question"),
        ("ask", {"question": " \x00"}, "question"),
        ("ask", {"question": "x" * 4001}, "4000"),
        ("fit", {"offer": "x" * 30_001}, "30000"),
        ("profile", {"locale": "xx"}, "locale"),
        ("ask", {"question": "Hi", "locale": ["en"]}, "locale"),
    ],
)
def test_a_bad_argument_is_explained_to_the_assistant(client, tool, arguments, named):
    result = call(client, tool, **arguments).json["result"]
    assert result["isError"]
    assert named in result["content"][0]["text"]
    assert stored(client, tables.questions) == []


@pytest.mark.parametrize(
    ("method", "options", "status", "code"),
    [
        ("resources/list", {}, 404, -32601),
        ("tools/list", {"version": "2099-01-01"}, 400, -32022),
        ("tools/list", {"headers": {"MCP-Protocol-Version": "2025-11-25"}}, 400, -32020),
        ("tools/list", {"headers": {"Mcp-Method": "tools/call"}}, 400, -32020),
        ("tools/call", {"name": "ask", "headers": {"Mcp-Name": "profile"}}, 400, -32020),
        ("tools/call", {"name": "hire"}, 200, -32602),
        ("tools/call", {"name": "ask", "arguments": ["Hi"]}, 200, -32602),
        ("tools/list", {"headers": {"Origin": "https://evil.example"}}, 403, -32000),
    ],
)
def test_a_bad_request_gets_the_protocols_error(client, method, options, status, code):
    response = post(client, method, **options)
    assert response.status_code == status
    assert response.json["error"]["code"] == code


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", -32700),
        (b"\xff", -32700),
        (b"[" * 100_000, -32700),
        (b'[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": []}', -32600),
        (b" " * 600_000, -32000),
    ],
    ids=range(7),
)
def test_a_body_that_is_no_request_is_refused(client, body, code):
    response = client.post("/mcp", data=body, content_type="application/json")
    assert response.status_code in (400, 413)
    assert response.json["error"]["code"] == code


def test_a_notification_is_accepted_and_runs_nothing(client):
    body = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "ask", "arguments": {"question": QUESTION}}}
    response = client.post("/mcp", data=json.dumps(body))
    assert (response.status_code, response.data) == (202, b"")
    assert stored(client, tables.questions) == []


def test_lists_say_how_long_they_may_be_kept(client):
    for method in ("server/discover", "tools/list"):
        assert {"resultType", "ttlMs", "cacheScope"} <= post(client, method).json["result"].keys()


def test_there_is_no_stream_and_no_session(client):
    assert client.get("/mcp").status_code == client.delete("/mcp").status_code == 405


def test_one_setting_turns_it_off(site, make_client):
    client = make_client(mcp=False)
    assert call(client, "ask", question=QUESTION).status_code == client.get("/mcp").status_code == 404
    assert "/mcp" not in client.get("/llms.txt").text


def test_fit_is_not_offered_when_its_route_is_off(site, make_client):
    client = make_client(routes=["experience"])
    assert [tool["name"] for tool in post(client, "tools/list").json["result"]["tools"]] == ["ask", "profile"]
    assert "error" in call(client, "fit", offer=OFFER).json
