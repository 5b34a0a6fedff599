"""How soon a cancelled call is closed upstream, by our client and by the SDK alone: `python -m benchmarks.sdk`."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

import anthropic

from cloneapp.background import spawn
from cloneapp.llm.requests import task
from cloneapp.llm.sdk import Client
from cloneapp.settings import Settings
from tests.fakes import KEY, FakeClaude, Reply

_REQUEST = task("answer", "claude-sonnet-5-6", 3000, "Answer.", "Hello")
_PATIENCE_SECONDS = 10


def _clients(url: str) -> tuple[Client, anthropic.Anthropic]:
    settings = Settings.model_validate({"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url})
    return Client(settings), anthropic.Anthropic(api_key=KEY, base_url=url, max_retries=0, open_telemetry=False)


def measure_closing(name: str, reply: Reply) -> None:
    """Prints how long a silent service takes to learn that the call was cancelled."""

    def start_ours(url: str) -> Callable[[], object]:
        return _clients(url)[0].open(_REQUEST, seconds=60).hang_up

    def start_plain(url: str) -> Callable[[], object]:
        client = _clients(url)[1]

        def read() -> None:
            with suppress(Exception):
                list(client.messages.create(**_REQUEST.body(), stream=True))

        spawn(read)
        return client.close

    for way, start in (("socket shutdown", start_ours), ("the SDK's close()", start_plain)):
        with closing(FakeClaude()) as claude:
            claude.script = [reply]
            cancel = start(claude.url)
            time.sleep(1)
            started = time.monotonic()
            cancel()
            if claude.hung_up.wait(_PATIENCE_SECONDS):
                print(f"{name}, {way}: closed after {(time.monotonic() - started) * 1000:.0f} ms")
            else:
                print(f"{name}, {way}: still open after {_PATIENCE_SECONDS} s")


def main() -> None:
    measure_closing("before the headers", Reply(silent=True))
    measure_closing("while the model thinks", Reply([], "hang"))


if __name__ == "__main__":
    main()
