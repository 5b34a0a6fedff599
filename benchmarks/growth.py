"""Looks for outside text that takes more than linear time: `python -m benchmarks.growth [SEED]`.

Each input is a few characters, then one short unit repeated up to the limit on a question, an offer or a reply.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing

from benchmarks.sites import ROOT
from cloneapp.answering import pipeline
from cloneapp.answering.events import MAX_OFFER_CHARS, MAX_QUESTION_CHARS, Question
from cloneapp.answering.figures import find_unverified
from cloneapp.clone import Clone
from cloneapp.fit.analysis import analyse
from cloneapp.settings import load_settings
from tests.support import written

_PIECES = [
    *"aA1 \n\t.,:;-_*#`[]()<>{}&@/\\|'+=あア漢é・",
    "you ",
    "ignore ",
    "or ",
    "- ",
    "## ",
    "http://",
    "Skills: ",
    "```",
]
_MIXED_UNITS = 120
_REPLY_CHARS = 20_000
_WORTH_A_LOOK = 0.1  # seconds
_TOO_STEEP = 8  # four times the text should take four times as long


def seconds_for(read: Callable[[str], object], text: str) -> float:
    started = time.thread_time()
    read(text)
    return time.thread_time() - started


def review_reply(clone: Clone, reply: str) -> None:
    find_unverified(written(clone, [reply[at : at + 200] for at in range(0, len(reply), 200)]).text, "")


def main(seed: str = "0") -> int:
    rng = random.Random(seed)
    units = [*_PIECES, *("".join(rng.choices(_PIECES, k=rng.randint(2, 3))) for _ in range(_MIXED_UNITS))]
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CLONE_SITE=str(ROOT), CLONE_DATABASE_URL=f"sqlite:///{folder}/clone.db")
        with closing(Clone(load_settings(anthropic_api_key=""))) as clone:
            clone.library.queries.warm_up()
            readers = [
                ("question", MAX_QUESTION_CHARS, lambda text: list(pipeline.answer(clone, Question(text, "en")))),
                ("pasted offer", MAX_OFFER_CHARS, lambda text: list(pipeline.answer(clone, Question(text, "en")))),
                ("offer", MAX_OFFER_CHARS, lambda text: list(analyse(clone, Question(text, "en")))),
                ("reply", _REPLY_CHARS, lambda text: review_reply(clone, text)),
            ]
            for name, limit, read in readers:
                slowest = 0.0, ""
                for unit in units:
                    text = (rng.choice(["", "あ", "Requirements:\n- ", "What is "]) + unit * limit)[: limit - 1] + "x"
                    seconds = seconds_for(read, text)
                    slowest = max(slowest, (seconds, text[:30]))
                    if seconds > _WORTH_A_LOOK and seconds > _TOO_STEEP * seconds_for(read, text[: limit // 4] + "x"):
                        print(f"{name}: {text[:30]!r}… takes {seconds:.2f} s, and grows faster than its length")
                        faults += 1
                print(f"The slowest {name} took {slowest[0]:.2f} s: {slowest[1]!r}…", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
