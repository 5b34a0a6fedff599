"""Records the requests that a command makes, and replays replies that someone else wrote for them.

    python -m benchmarks.stand_in FOLDER cloneapp eval drafts.jsonl

Each request without a reply becomes `FOLDER/NAME.request.md`, and meanwhile gets the test fake's reply. Have a
model that sees nothing else write `NAME.reply.txt`, and run the command again, until no request is new. A
cached system block that many requests share is written once, as `block-HASH.md`.
"""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.fakes import KEY, FakeClaude, Reply


class StandIn(FakeClaude):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.unanswered: set[str] = set()

    def _reply_to(self, request: dict) -> Reply:
        first, *others = (block["text"] for block in request["system"])
        block = f"block-{_hash(first)}.md"
        messages = [f"# {message['role']}\n\n{message['content']}" for message in request["messages"]]
        text = "\n\n".join([f"# system\n\n(The system prompt begins with the text of {block}.)", *others, *messages])
        name = _hash(text)
        if (reply := self.folder / f"{name}.reply.txt").exists():
            return Reply(reply.read_text().splitlines(keepends=True), pause=0.05)
        (self.folder / block).write_text(first)
        (self.folder / f"{name}.request.md").write_text(text)
        self.unanswered.add(name)
        return super()._reply_to(request)


def _hash(text: str) -> str:
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()[:10]


def main(folder: str, *command: str) -> None:
    with closing(StandIn(Path(folder))) as stand_in:
        settings = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": stand_in.url, "CLONE_MONTHLY_BUDGET_USD": "10000"}
        subprocess.run(command, env=os.environ | settings, check=False)
    if stand_in.unanswered:
        sys.exit(f"{len(stand_in.unanswered)} requests in {folder} have no reply yet, so these results mean nothing.")


if __name__ == "__main__":
    main(*sys.argv[1:])
