"""The checker's prompt on third-person sentences that people labelled: `python -m benchmarks.entailment FILE`.

Each line of FILE has a `sentence`, its `passage`, and whether it is `supported`.
It needs a key, or `benchmarks.stand_in`.
"""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from cloneapp.answering.checker import Checker, Line, Writing
from cloneapp.clone import Clone
from cloneapp.llm.budget import OWNER
from cloneapp.settings import load_settings


def main(file: str) -> None:
    counts = Counter[tuple[bool, bool]]()  # by the label, and whether the sentence would be shown
    with closing(Clone(load_settings())) as clone:
        for row in map(json.loads, Path(file).read_text().splitlines()):
            writing = Writing("post", "", [Line(line) for line in row["passage"].splitlines() if line.strip()])
            checker = Checker(clone.model, clone.settings.checker_model, [], [writing])
            (verdict,) = checker.check([row["sentence"]], clone.allowance("", OWNER))
            counts[row["supported"], verdict.label != "unsupported"] += 1
    print(f"False sentences shown: {counts[False, True]} of {counts[False, True] + counts[False, False]}")
    print(f"True sentences dropped: {counts[True, False]} of {counts[True, True] + counts[True, False]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
