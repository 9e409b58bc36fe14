"""Text as words, stems, k-grams and sparse counts."""

import re
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np
from scipy import sparse

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")


def words(text: str) -> list[str]:
    """In lower case and without punctuation. Words of one letter are kept."""
    return _WORD.findall(text.casefold().replace("’", "'"))


def word_grams(text: str, k: int) -> list[str]:
    """Every run of k words. A text of fewer words is its own only gram."""
    tokens = words(text)
    return [" ".join(tokens[start : start + k]) for start in range(max(len(tokens) - k, 0) + 1)] if tokens else []


def character_grams(text: str, k: int) -> list[str]:
    """Every run of k characters. A shorter text is its own only gram."""
    return [text[start : start + k] for start in range(max(len(text) - k, 0) + 1)] if text else []


def count_matrix(documents: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
    """A row of counts for each document, and the terms of the columns in the order in which they first occur."""
    places: dict[str, int] = {}
    columns, ends = array("i"), [0]
    for terms in documents:
        columns.extend(places.setdefault(term, len(places)) for term in terms)
        ends.append(len(columns))
    counts = sparse.csr_array((np.ones(len(columns), np.int32), columns, ends), shape=(len(ends) - 1, len(places)))
    counts.sum_duplicates()
    return counts, list(places)


def porter_stems(vocabulary: Sequence[str]) -> list[str]:
    """Porter's stems of English words, from the full-text search that comes with SQLite."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("""CREATE VIRTUAL TABLE words USING fts5(word, tokenize="porter ascii tokenchars ''''")""")
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        database.executemany("INSERT INTO words VALUES (?)", [(word,) for word in vocabulary])
        return [stem for (stem,) in database.execute("SELECT term FROM stems ORDER BY doc")]


def context_means(documents: Sequence[Sequence[str]], vocabulary: Sequence[str], window: int) -> sparse.csr_array:
    """For each word, the mean count of every word within `window` places of it. No window crosses documents."""
    places = {word: place for place, word in enumerate(vocabulary)}
    codes = np.array([places.get(word, -1) for document in documents for word in [*document, *[""] * window]])
    counts = sparse.csr_array((len(places), len(places)))
    for offset in range(1, window + 1):
        before, after = codes[:-offset], codes[offset:]
        both = (before >= 0) & (after >= 0)
        counts += sparse.csr_array((np.ones(both.sum()), (before[both], after[both])), shape=counts.shape)
    occurrences = np.bincount(codes[codes >= 0], minlength=len(places))
    return sparse.diags_array(1 / occurrences) @ (counts + counts.T)
