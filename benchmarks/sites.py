"""Sites to measure on: a generated blog, or any blog's folder."""

import itertools
import random
import re
import shutil
from pathlib import Path

import numpy as np

from cloneapp.corpus.documents import Document
from cloneapp.retrieval.library import Library
from cloneapp.retrieval.vector_file import write_vectors

ROOT = Path(__file__).parent.parent
DIMENSIONS = 1024


def _vocabulary() -> list[str]:
    """The sample site's words, commonest first, then invented ones for the long tail."""
    text = " ".join(path.read_text() for path in sorted((ROOT / "posts/en").glob("*.md")))
    words = re.findall(r"[a-z]+", text.lower())
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    invented = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
    return sorted(set(words), key=lambda word: (-words.count(word), word)) + random.Random(0).sample(invented, 30_000)


def make_site(folder: Path, posts: int) -> Path:
    """Ten sections a post and 120 words a section, drawn by Zipf's law."""
    shutil.copytree(ROOT / "content/persona", folder / "content/persona")
    (folder / "posts/en").mkdir(parents=True)
    rng, words = random.Random(1), _vocabulary()
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence() -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=12)).capitalize() + "."

    for number in range(posts):
        title, tags = " ".join(rng.sample(words[100:5000], 4)), ", ".join(rng.sample(words[100:160], 2))
        body = "".join(f"## Part {n}\n\n{' '.join(sentence() for _ in range(10))}\n\n" for n in range(10))
        header = f"title: {title}\ndate: {2010 + number % 16}-03-{number % 28 + 1:02}\ntags: [{tags}]"
        (folder / f"posts/en/{number}.md").write_text(f"---\n{header}\n---\n{body}")
    return folder


def add_vectors(library: Library) -> None:
    """Random unit vectors cost as much to scan as real ones."""
    passages = library.index().passages
    for locale in {passage.document.locale for passage in passages}:
        own = [passage for passage in passages if passage.document.locale == locale]
        matrix = np.random.default_rng(0).standard_normal((len(own), DIMENSIONS), np.float32)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        write_vectors(library.folder, locale, library.settings.embeddings_model, own, matrix)
    library.refresh()


def sourced_questions(library: Library, count: int) -> dict[str, Document]:
    """Distinct first questions, each with the post that it is drawn from.

    Two in three use words of its title. The others use words from inside it, which search often finds elsewhere too.
    """
    rng, found = random.Random(2), dict[str, Document]()
    frames = ("What did you learn about {}?", "Have you written about {}?", "How did you approach {}?")
    posts = [post for post in library.corpus.blog.posts if post.sections]
    while len(found) < count:
        post = rng.choice(posts)
        text = post.title if len(found) % 3 else rng.choice(post.sections).text
        words = re.findall(r"\w{1,20}", text)
        found[rng.choice(frames).format(" ".join(rng.sample(words, min(len(words), 4))))] = post
    return found


def questions(library: Library, count: int) -> list[str]:
    """Distinct first questions about the blog."""
    return list(sourced_questions(library, count))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(len(values) * share)] if values else float("nan")
