"""One OpenTelemetry trace a question, when the standard variables ask for it, in the environment or `.env`."""

import importlib
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

from cloneapp import SetupError
from cloneapp.background import PerProcess
from cloneapp.monitoring.stages import Stage
from cloneapp.store.questions import Record
from cloneapp.store.spend import MICROS, Call, Usage
from cloneapp.variables import read_dotenv

log = logging.getLogger(__name__)
_NEEDS_EXTRA = "OTEL_EXPORTER_OTLP_ENDPOINT needs the traces extra. Install cloneapp[traces]."
_STAGE_OF_CALL = {"triage": "guard", "embedding": "retrieve", "review": "review", "requirements": "query"}


class Traces:
    """Sends traces. With no endpoint set it does nothing, and imports nothing."""

    def __init__(self, site: Path) -> None:
        written = {name: value for name, value in read_dotenv(site).items() if name.startswith("OTEL_")}
        self._is_on = _is_requested({**written, **os.environ})
        if self._is_on:
            try:
                importlib.import_module("opentelemetry.exporter.otlp.proto.http.trace_exporter")  # before the fork
            except ImportError:
                if _is_requested(os.environ):
                    raise SetupError(_NEEDS_EXTRA) from None
                log.warning("Traces are off. %s", _NEEDS_EXTRA)  # .env may be shared with another program
                self._is_on = False
        self._tracer = PerProcess(lambda: _make_tracer(written))

    def send(self, record: Record, stages: Sequence[tuple[Stage, float]], calls: Sequence[Call], ended: float) -> None:
        """Send a question's trace, made from the measured times. It holds no text of the visitor's."""
        if not self._is_on:
            return
        from opentelemetry import trace

        tracer = self._tracer.get()
        shared = {"session.id": record.conversation, "langfuse.trace.name": "question"}
        about = {f"cloneapp.{key}": getattr(record, key) for key in ("id", "locale", "route", "outcome", "writer")}
        root = tracer.start_span("question", attributes=shared | about, start_time=int(record.at * 1e9))
        if record.outcome == "error":
            root.set_status(trace.StatusCode.ERROR, record.cause)
        for stage, finished in stages:
            made = [call for call in calls if _STAGE_OF_CALL.get(call.purpose, "answer") == stage.name]
            start = int((finished - stage.ms / 1000) * 1e9)
            attributes = shared | (_describe_calls(made) if made else {})
            span = tracer.start_span(
                stage.name, trace.set_span_in_context(root), attributes=attributes, start_time=start
            )
            span.end(int(finished * 1e9))
        root.end(int(ended * 1e9))


def _is_requested(variables: Mapping[str, str]) -> bool:
    endpoint = variables.get("OTEL_EXPORTER_OTLP_ENDPOINT") or variables.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    return bool(endpoint) and variables.get("OTEL_TRACES_EXPORTER") != "none"


def _describe_calls(calls: Sequence[Call]) -> dict[str, Any]:
    """Return span attributes that add up a stage's calls, such as a cancelled start and the answer after it."""
    usage = Usage(*map(sum, zip(*(astuple(call.usage) for call in calls), strict=True)))
    return {
        "gen_ai.request.model": calls[-1].model,
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
        "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
        "langfuse.observation.usage_details": json.dumps(
            {k.removesuffix("_tokens"): v for k, v in asdict(usage).items()}
        ),
        "langfuse.observation.cost_details": json.dumps({"total": sum(call.micros for call in calls) / MICROS}),
    }


def _make_tracer(written: Mapping[str, str]) -> Any:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    # The SDK reads only the environment. This runs in a worker, so a reload still sees changes to .env.
    for name, value in written.items():
        os.environ.setdefault(name, value)
    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "cloneapp")})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider.get_tracer("cloneapp")
