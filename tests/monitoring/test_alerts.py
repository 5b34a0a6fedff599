import email
import json

import httpx
import pytest
from aiosmtpd.controller import Controller
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from sqlalchemy import update

from cloneapp import SetupError
from cloneapp.store import tables
from tests.fakes import Loopback, Reply
from tests.support import STAGES, ask, eventually, free_port, serving

LEAD = {"name": "Rae\nBcc: x@example.org", "email": "rae@example.org", "message": "Hi @everyone <!channel>"}


@pytest.fixture
def receiver():
    server = Loopback()
    server.notify_url = server.url.replace("http", "json")
    server.titles = lambda: [json.loads(body)["title"].removeprefix("cloneapp: ") for _, body in server.requests]
    yield server
    server.close()


def test_a_lead_is_told_once_however_many_workers_and_pings_nobody(site, database, receiver, make_client):
    workers = [make_client(notify_urls=receiver.notify_url) for _ in range(2)]
    for worker in workers:
        worker.post("/en/contact", data=LEAD)
    eventually(lambda: receiver.requests)
    for worker in workers:
        worker.clone.alerts.send_due()
    ((_, body),) = receiver.requests
    assert json.loads(body)["message"].endswith("(rae@example.org)\n\nHi ＠everyone ‹!channel›")


@pytest.mark.parametrize("letter", ["a", "é", "長", "🚀"])
def test_the_longest_lead_fits_ntfy_and_keeps_its_link(site, receiver, make_client, letter):
    url = receiver.url.replace("http", "ntfy") + "/topic?mode=private"
    client = make_client(notify_urls=url, public_url="https://clone.example.org")
    client.post("/en/contact", data=LEAD | {"name": letter * 200, "message": letter * 5000})
    ((_, body),) = eventually(lambda: receiver.requests)
    message = json.loads(body)["message"]
    assert len(body) < 8192
    assert len(message.encode()) < 4096
    assert message.endswith(f"{letter}…\n\nhttps://clone.example.org/owner/leads")


def test_mail_is_retried_across_a_restart_and_gains_no_header(site, make_client, make_clone):
    port, mail = free_port(), []
    url = f"mailto://127.0.0.1:{port}?from=clone@example.org&to=ada@example.org"
    before = make_client(notify_urls=url)
    before.post("/en/contact", data=LEAD)
    before.clone.close()
    before.clone.alerts.send_due()

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            mail.append(envelope)
            return "250 OK"

    smtp = Controller(Inbox(), hostname="127.0.0.1", port=port, ready_timeout=30)
    smtp.start()
    after = make_clone(notify_urls=url)
    with after.store.write() as connection:
        connection.execute(update(tables.alerts).where(tables.alerts.c.due.is_not(None)).values(due=0))
    after.alerts.send_due()
    smtp.stop()
    (envelope,) = mail
    assert (envelope.rcpt_tos, email.message_from_bytes(envelope.content)["Bcc"]) == (["ada@example.org"], None)


def test_the_budget_is_told_at_80_and_100(site, claude, receiver, make_clone):
    claude.script = [Reply(usage={"input_tokens": 4000})]
    clone = make_clone(notify_urls=receiver.notify_url, monthly_budget_usd=0.4, daily_share=1)
    for _ in range(45):
        ask(clone, "Kafka?")
        clone.alerts.send_due()
        assert ("the budget is 80% spent" in receiver.titles()) == (clone.budget.spent_this_month() >= 320_000)
    assert receiver.titles() == ["the budget is 80% spent", "the budget is 100% spent"]


def test_a_rejected_key_and_a_jump_in_failures(site, claude, receiver, make_clone):
    claude.script = [Reply(status=401)]
    clone = make_clone(notify_urls=receiver.notify_url)
    for _ in range(8):
        ask(clone, "Kafka?", visitor="v")
    clone.alerts.send_due()
    assert receiver.titles() == ["a key was rejected", "failures are up"]


def test_a_bad_url_is_named_by_its_place_only(site, make_clone):
    with pytest.raises(SetupError, match="URL 1") as error:
        make_clone(notify_urls="nope://SECRET")
    assert "SECRET" not in str(error.value)


def test_one_trace_a_question_with_a_span_a_stage(site, claude, receiver):
    with serving(site.path, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, OTEL_BSP_SCHEDULE_DELAY="1000") as server:
        httpx.post(f"{server.url}/en/ask", data={"question": "Kafka PRIVATE?"})

        def spans():
            batches = [ExportTraceServiceRequest.FromString(body) for _, body in receiver.requests]
            return [span for batch in batches for span in batch.resource_spans[0].scope_spans[0].spans]

        eventually(lambda: len(spans()) == 7)
        assert [span.name for span in spans()] == [*STAGES, "question"]
        assert len({span.trace_id for span in spans()}) == 1
        assert "claude-sonnet-5-6" in str(spans()[4])
        assert "PRIVATE" not in str(spans())
        receiver.close()
        assert "for its replay" in httpx.post(f"{server.url}/en/ask", data={"question": "Kafka?"}).text
