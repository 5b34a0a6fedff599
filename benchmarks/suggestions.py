"""Follows the suggested questions with no key, and counts those that get an answer.

python -m benchmarks.suggestions SITE [SITE ...]
"""

import random
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from cloneapp.answering import pipeline
from cloneapp.answering.events import Done, Question, Turn
from cloneapp.answering.history import remember
from cloneapp.answering.suggestions import list_examples, list_post_questions, suggest_next_questions
from cloneapp.clone import Clone
from cloneapp.settings import load_settings

_POSTS, _TURNS = 8, 3  # for each language: conversations that start from a post, and the turns of each


@dataclass
class _Tally:
    asked: int = 0
    answered: int = 0
    repeated: int = 0  # an answer that the conversation already had
    milliseconds: list[float] = field(default_factory=list)


def _ask(clone: Clone, question: Question) -> Done:
    *_, done = pipeline.answer(clone, question)
    assert isinstance(done, Done)
    return done


def _follow(clone: Clone, texts: tuple[str, ...], locale: str, chance: random.Random, tally: _Tally) -> None:
    """Asks every question on offer, then goes on from one of them."""
    history: tuple[Turn, ...] = ()
    for _ in range(_TURNS):
        questions = [Question(text, locale, history, id=str(chance.random())) for text in texts]
        replies = [(question, _ask(clone, question)) for question in questions]
        if not replies:
            return
        tally.asked += len(replies)
        tally.answered += sum(done.outcome == "answer" for _, done in replies)
        tally.repeated += sum(done.text == turn.answer for _, done in replies for turn in history)
        question, done = chance.choice(replies)
        started = time.process_time()
        texts = suggest_next_questions(question, done, clone.library.index())
        tally.milliseconds.append((time.process_time() - started) * 1000)
        history = remember(question, done, clone.library.corpus)


def main() -> None:
    for site in sys.argv[1:]:
        clone = Clone(load_settings(Path(site), anthropic_api_key=""))
        index, chance, tally = clone.library.index(), random.Random(0), _Tally()
        for locale in index.corpus.written_locales:
            _follow(clone, list_examples(index, locale), locale, chance, tally)
            posts = index.corpus.posts(locale)
            for post in chance.sample(posts, min(_POSTS, len(posts))):
                _follow(clone, tuple(list_post_questions(post, index.corpus, locale)), locale, chance, tally)
        print(
            f"{site}: {tally.answered} of {tally.asked} answered, {tally.repeated} repeated; "
            f"choosing took {statistics.median(tally.milliseconds):.0f} ms (at most {max(tally.milliseconds):.0f})"
        )
        clone.close()


if __name__ == "__main__":
    main()
