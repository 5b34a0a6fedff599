"""The input cost of a cold three-question conversation: `python -m benchmarks.cost POSTS_DIR Q1 Q2 Q3`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.sites import make_site
from cloneapp.answering import pipeline
from cloneapp.answering.events import Question, Turn
from cloneapp.billing import prices
from cloneapp.clone import Clone
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.settings import load_settings
from cloneapp.store.spend import MICROS, Usage


def conversation_usd(clone: Clone, asked: list[str], *, whole_sections: bool) -> float:
    """Tokens are estimated. The first block is written to the cache once, then read."""
    history, micros = (), 0
    for text in asked:
        request = pipeline.preview(clone, Question(text, "en", history)).request
        first, second = (estimate_tokens(block["text"]) for block in request.system)
        if whole_sections:
            second = sum(estimate_tokens(hit.passage.text) for hit in clone.library.retrieve("en", text, 8))
        rest = second + estimate_tokens(str(request.messages))
        usage = Usage(rest, cache_read_tokens=first) if history else Usage(rest, cache_write_tokens=first)
        micros += prices.cost(usage, prices.CHAT[clone.settings.model])
        history = (*history, Turn(text, "word " * 120))
    return micros / MICROS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site, posts, asked = make_site(Path(folder), 0), Path(sys.argv[1]).resolve(), sys.argv[2:]
        ours = conversation_usd(Clone(load_settings(site, posts_dir=posts)), asked, whole_sections=False)
        full = conversation_usd(
            Clone(load_settings(site, posts_dir=posts, digest_tokens=10**9)), asked, whole_sections=True
        )
    print(f"${ours:.4f}, against ${full:.4f} for the full digest and eight whole sections: {ours / full:.0%}")
