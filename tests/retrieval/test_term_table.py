"""The keyword index against a plain count of the same terms."""

import random
from collections import Counter

import pytest

from cloneapp.corpus.documents import Document, Section
from cloneapp.retrieval.keywords import TermTable, hash_term, update_table
from cloneapp.retrieval.terms import tokenize

WORDS = ("kafka", "replaying", "queue", "C++", "転職", "の", "PostgreSQL", "été", "the")


def random_document(rng):
    texts = [" ".join(rng.choices(WORDS, k=rng.choice([0, 1, 5, 3000]))) for _ in range(rng.randint(0, 3))]
    sections = tuple(Section(heading="", anchor="", text=text) for text in texts)
    return Document("opinion", path="", locale="en", slug="", title="", body="", sections=sections, translation_key="")


def entries(table):
    return sorted(
        (int(key), int(table.rows[at]), int(table.counts[at]))
        for number, key in enumerate(table.keys)
        for at in range(table.starts[number], table.starts[number + 1])
    )


@pytest.mark.parametrize("seed", range(5))
def test_an_updated_table_holds_the_terms_of_its_documents_and_no_others(seed):
    rng, table, documents = random.Random(seed), TermTable(), []
    for _ in range(15):
        kept = rng.sample(documents, rng.randint(len(documents) // 2, len(documents)))
        documents = [*kept, *(random_document(rng) for _ in range(rng.randint(0, 2)))]
        table = update_table(table, documents)

        counted = [Counter(tokenize(section.text, "en")) for document in documents for section in document.sections]
        expected = [
            (hash_term(term), row, min(n, 255)) for row, terms in enumerate(counted) for term, n in terms.items()
        ]
        assert entries(table) == sorted(expected)
        assert table.keys.tolist() == sorted({key for key, _, _ in expected})
        assert table.lengths.tolist() == [terms.total() for terms in counted]
