"""Documents as words, counts and k-grams, and the distances between them."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from restudy.algorithms.distances import text
from restudy.algorithms.distances.geometry import kl_divergences
from restudy.analyses.distances import inputs
from restudy.errors import StudyError, TooLittleData, unknown
from restudy.options import require_positive
from restudy.reporting.figures import shorten
from restudy.result import Result, Table

_MOST_DOCUMENTS = 5000
_MOST_LISTED = 12


def normalize_text(
    data: pd.DataFrame, *, column: str, lemmas: str | None = None, show: list[str] | None = None
) -> Result:
    """Count an English text's vocabulary without its stop words, and then by stems, six letters or lemmas.

    lemmas: A CSV file with the columns `word` and `lemma`. A word that it lacks stays as it is.
    show: Words to follow through each step. Default: the first eight.
    """
    rows, left_out = inputs.usable_texts(data, column)
    counts = Counter(word for document in rows[column] for word in text.words(document))
    shown = text.words(" ".join(show or [])) or list(counts)[:8]
    stop_words = _stop_words()
    kept = sorted({*counts, *shown} - stop_words)
    steps = {
        "as written": {word: word for word in [*counts, *shown]},
        "no stop words": {word: word for word in kept},
        "porter stems": dict(zip(kept, text.porter_stems(kept), strict=True)),
        "six letters": {word: word[:6] for word in kept},
    }
    if lemmas:
        if not Path(lemmas).is_file():
            raise StudyError(f"There is no file '{lemmas}'.", ("lemmas",))
        dictionary = pd.read_csv(lemmas, dtype=str, keep_default_na=False)
        if not {"word", "lemma"} <= set(dictionary):
            raise StudyError("The file of lemmas needs the columns `word` and `lemma`.", ("lemmas",))
        lemma_of = dict(zip(dictionary.word, dictionary.lemma, strict=True))
        steps["lemmas"] = {word: lemma_of.get(word, word) for word in kept}
    sizes = pd.DataFrame(
        [
            (name, sum(counts[word] for word in forms), len({forms[word] for word in counts if word in forms}))
            for name, forms in steps.items()
        ],
        columns=["step", "tokens", "vocabulary"],
    )
    samples = pd.DataFrame({name: [forms.get(word) for word in shown] for name, forms in steps.items()})
    return Result(
        values={name.replace(" ", "_"): size for name, size in zip(sizes.step, sizes.vocabulary, strict=True)},
        tables={
            "samples": Table(samples, "Some words after each step.", row_level=False),
            "sizes": Table(
                sizes, "All words, and the different ones. The later steps are alternatives.", row_level=False
            ),
        },
        checks=[left_out],
    )


def term_document_matrix(data: pd.DataFrame, *, column: str, by: str | None = None, id: str | None = None) -> Result:
    """Count each word in each document, and compare counts, Boolean entries and unit lengths as ways to match them.

    `counts.csv` lists the entries that are not zero, with rows counted from 0.

    by: A category. For up to 5,000 documents, a table says how often the nearest document shares its level.
    """
    rows, left_out = inputs.usable_texts(data, column, by)
    counts, terms = text.count_matrix(map(text.words, rows[column]))
    common_first = np.argsort(-counts.sum(axis=0), kind="stable")
    picked = common_first[np.unique(np.geomspace(1, len(terms), 6).astype(int)) - 1]
    names = [shorten(name, 16) for name in inputs.row_names(data, rows.index[:5], id)]
    corner = pd.DataFrame(counts[:5][:, picked].toarray().T, pd.Index(np.take(terms, picked), name="word"), names)
    cells = counts.tocoo()
    entries = pd.DataFrame({"row": rows.index[cells.row], "word": pd.Categorical.from_codes(cells.col, terms)})
    values = {"documents": len(rows), "terms": len(terms), "zeros": 1 - counts.nnz / (len(rows) * len(terms))}
    tables = {
        "corner": Table(corner, "A corner of the matrix, from the commonest word to a rare one.", row_level=True),
        "counts": Table(entries.assign(times=cells.data), "The matrix's entries.", shown=False, row_level=True),
    }
    if by:
        inputs.require_at_most(len(rows), _MOST_DOCUMENTS, "documents", "Leave out `by`, or use nearest_neighbours.")
        shares = _weighting_shares(counts.astype(float), rows[by])
        values |= {f"{entry}.{rule}": share for entry, row in shares.iterrows() for rule, share in row.items()}
        caption = f"The share of documents whose nearest document has their '{by}', by Euclidean distance."
        tables["weightings"] = Table(shares, caption, row_level=False)
    return Result(values=values, tables=tables, checks=[left_out])


def _weighting_shares(counts: sparse.csr_array, classes: pd.Series) -> pd.DataFrame:
    from sklearn.metrics import euclidean_distances
    from sklearn.preprocessing import normalize

    shares = {
        name: [inputs.same_class_share(euclidean_distances(form), classes) for form in (matrix, normalize(matrix))]
        for name, matrix in {"counts": counts, "Boolean": counts.sign()}.items()
    }
    return pd.DataFrame(shares, ["as_they_are", "unit_length"]).T.rename_axis("entries")


def compare_texts(
    data: pd.DataFrame, *, column: str, smoothing: float = 0.01, gram: int = 2, id: str | None = None
) -> Result:
    """Tabulate the distances between up to 12 texts: by their word counts, as distributions, and by their k-grams.

    smoothing: What is added to every count for the Kullback-Leibler divergence.
    gram: The number of words in a run.
    """
    rows, left_out = inputs.usable_texts(data, column)
    inputs.require_at_most(len(rows), _MOST_LISTED, "texts", "near_duplicates and nearest_neighbours scale.")
    require_positive(smoothing=smoothing, gram=gram)
    texts, names = list(rows[column]), inputs.row_names(data, rows.index, id)
    counts = text.count_matrix(map(text.words, texts))[0].toarray()
    divergences = kl_divergences(counts, smoothing)
    stop_words = _stop_words()
    runs = [set(text.word_grams(document, gram)) for document in texts]
    letters = ["".join(text.words(document)) for document in texts]

    def characters(forms: list[str], k: int) -> list[set[str]]:
        return [set(text.character_grams(form, k)) for form in forms]

    by_counts = {
        "euclidean": cdist(counts, counts),
        "cosine": cdist(counts, counts, "cosine").round(12),
    }
    by_words = {
        "single_words": _jaccard([set(text.words(document)) for document in texts]),
        "runs": _jaccard(runs),
        "runs_from_a_stop_word": _jaccard([{run for run in own if run.split()[0] in stop_words} for own in runs]),
    }
    by_characters = {
        "4_letters": _jaccard(characters(letters, 4)),
        "3_letters": _jaccard(characters(letters, 3)),
        "with_spaces": _jaccard(characters([" ".join(text.words(document)) for document in texts], 3)),
        "and_punctuation": _jaccard(characters([document.casefold() for document in texts], 3)),
        "and_case": _jaccard(characters(texts, 3)),
    }
    pairs = list(combinations(range(len(texts)), 2))

    def table(matrices: dict[str, np.ndarray], caption: str) -> Table:
        frame = pd.DataFrame({name: [matrix[pair] for pair in pairs] for name, matrix in matrices.items()})
        frame.insert(0, "pair", [f"{names[one]}, {names[other]}" for one, other in pairs])
        return Table(frame, caption, row_level=True)

    square = pd.DataFrame(divergences, pd.Index(names, name="from"), names)
    everything = by_counts | by_words | by_characters | {"kl": divergences, "kl_back": divergences.T}
    return Result(
        values={f"{names[i]}.{names[j]}.{key}": matrix[i, j] for key, matrix in everything.items() for i, j in pairs},
        tables={
            "counts": table(by_counts, "Distances between the texts' word counts."),
            "divergences": Table(square, "KL(row ‖ column) in nats, between smoothed word shares.", row_level=True),
            "words": table(by_words, f"Jaccard distances between the sets of words, and of runs of {gram} words."),
            "characters": table(by_characters, "Jaccard distances between runs of characters. The last three have 3."),
        },
        checks=[left_out],
    )


def _jaccard(sets: list[set[str]]) -> np.ndarray:
    return np.array([[len(a ^ b) / len(a | b) if a | b else np.nan for b in sets] for a in sets])


def cosine_query(
    data: pd.DataFrame, *, column: str, query: str, threshold: float = 0.5, id: str | None = None
) -> Result:
    """Rank documents by the cosine between their word counts and a query's, and recommend words from the matches.

    A word that the query lacks scores the sum, over the matches, of its unit-length entry times their cosine.

    threshold: The cosine from which a document is a match.
    """
    from sklearn.preprocessing import normalize

    rows, left_out = inputs.usable_texts(data, column)
    if not text.words(query):
        raise StudyError("The query has no words.", ("query",))
    counts, terms = text.count_matrix(map(text.words, [query, *rows[column]]))
    unit = normalize(counts.astype(float))
    asked, documents = unit[[0]].toarray()[0], unit[1:]
    cosines = documents @ asked
    matches = cosines >= threshold - 1e-12
    ranking = pd.DataFrame({"document": inputs.row_names(data, rows.index, id), "cosine": cosines, "match": matches})
    ranking = ranking.sort_values("cosine", ascending=False, kind="stable")
    scores = pd.Series(documents.T @ (cosines * matches), terms, name="score").rename_axis("word")
    best = scores[(asked == 0) & (scores > 0)].sort_values(ascending=False, kind="stable").head(_MOST_LISTED)
    return Result(
        values={"matches": matches.sum(), "best": ranking.document.iloc[0], "cosine": cosines.max()}
        | {"recommended": next(iter(best.index), None)},
        tables={
            "best": Table(ranking.head(_MOST_LISTED), f"The documents nearest to “{query}”.", row_level=True),
            "recommended": Table(best, "Words of the matches that the query lacks.", row_level=True),
            "ranking": Table(ranking, "Every document's cosine.", shown=False, row_level=True),
        },
        checks=[left_out],
    )


def word_vectors(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    column: str,
    show: list[str],
    window: int = 2,
    dimensions: int = 40,
    least: int = 10,
) -> Result:
    """Describe each word by the mean counts of the words around it, compress those, and list the nearest words.

    The square roots of the means are compressed by a truncated SVD, and compared by their cosine.

    show: The words whose neighbours are listed.
    window: How many words on either side count.
    least: How often a word must occur to get a vector.
    """
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    rows, left_out = inputs.usable_texts(data, column)
    require_positive(window=window, dimensions=dimensions)
    documents = [text.words(document) for document in rows[column]]
    counts = Counter(word for document in documents for word in document)
    vocabulary = [word for word, count in counts.items() if count >= least]
    if len(vocabulary) <= dimensions:
        raise TooLittleData(f"Only {len(vocabulary)} words occur {least} times, too few for {dimensions} dimensions.")
    contexts = text.context_means(documents, vocabulary, window).sqrt()
    vectors = normalize(TruncatedSVD(dimensions, random_state=int(rng.integers(2**31))).fit_transform(contexts))
    nearest = []
    for word in map(str.casefold, show):
        if word not in vocabulary:
            raise StudyError(unknown(f"word that occurs {least} times called", word, vocabulary), ("show",))
        cosines = pd.Series(vectors @ vectors[vocabulary.index(word)], vocabulary).drop(word)
        nearest.append((word, counts[word], ", ".join(cosines.nlargest(5).index)))
    table = pd.DataFrame(nearest, columns=["word", "occurrences", "nearest"])
    frame = pd.DataFrame(vectors, pd.Index(vocabulary, name="word")).add_prefix("v")
    return Result(
        values={"tokens": counts.total(), "words": len(vocabulary), "dimensions": dimensions},
        tables={
            "nearest": Table(table, "The words with the most similar contexts, the nearest first.", row_level=False),
            "vectors": Table(frame, "Each word's vector.", shown=False, row_level=False),
        },
        checks=[left_out],
    )


def spelling_suggestions(data: pd.DataFrame, *, column: str, show: list[str]) -> Result:
    """Suggest the words of a text that are fewest edits from given ones, without and with substitutions.

    show: The words to look up. Of equally near words, the commonest come first.
    """
    from rapidfuzz.distance import Indel, Levenshtein
    from rapidfuzz.process import extract

    rows, left_out = inputs.usable_texts(data, column)
    counts = Counter(word for document in rows[column] for word in text.words(document))
    vocabulary = [word for word, _ in counts.most_common()]
    table = pd.DataFrame({"typed": show})
    for name, edits in [("insert_or_delete", Indel), ("also_substitute", Levenshtein)]:
        found = [extract(word.casefold(), vocabulary, scorer=edits.distance, limit=3) for word in show]
        table[name] = [", ".join(f"{word} ({distance})" for word, distance, _ in nearest) for nearest in found]
    return Result(
        values={"vocabulary": len(vocabulary)},
        tables={"suggestions": Table(table, "The nearest words, with their numbers of edits.", row_level=False)},
        checks=[left_out],
    )


def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)
