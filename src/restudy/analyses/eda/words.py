"""The frequencies of the words in a column of text."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from restudy.columns import as_text, complete_rows, label
from restudy.errors import TooLittleData
from restudy.reporting import figures
from restudy.result import Figure, Result, Table

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")


def word_counts(texts: pd.Series) -> pd.Series:
    """How often each word occurs, in lower case, the commonest first and ties in alphabetical order."""
    counts = Counter(word for text in texts for word in _WORD.findall(as_text(text).casefold()))
    if len(counts) < 2:
        raise TooLittleData(f"The column '{texts.name}' has fewer than two different words.")
    return pd.Series(counts).sort_index().sort_values(ascending=False, kind="stable").rename_axis("word").rename("n")


def word_cloud(
    data: pd.DataFrame, rng: np.random.Generator, *, column: str, words: int = 80, ignore: list[str] | None = None
) -> Result:
    """Draw the commonest words of a text at sizes that follow their counts. Needs the extra `graphics`.

    words: How many to draw.
    ignore: Words to leave out. Default: common English ones, and single letters.
    """
    from wordcloud import STOPWORDS, WordCloud

    counts = word_counts(complete_rows(data, [column], least=1)[column])
    skipped = (
        counts.index.isin(STOPWORDS) | (counts.index.str.len() == 1)
        if ignore is None
        else counts.index.isin(map(str.casefold, ignore))
    )
    top = counts[~skipped].head(max(words, 1))
    if top.empty:
        raise TooLittleData("Every word is ignored.")
    seed = int(rng.integers(2**31))
    cloud = WordCloud(
        width=1260,
        height=540,
        background_color="white",
        max_words=len(top),
        relative_scaling=0.7,
        random_state=seed,
        color_func=lambda *_, **__: figures.BLUE,
    )
    figure, axes = figures.canvas(height=2.7)
    axes.imshow(cloud.generate_from_frequencies(top.to_dict()).to_array())
    axes.set_axis_off()
    caption = f"The {len(cloud.layout_)} commonest words in {label(data, column)}. Position means nothing."
    return Result(
        values={"commonest": top.index[0], "commonest_count": top.iloc[0]},
        tables={"words": Table(top, "The words' counts.", shown=False, row_level=False)},
        figures={"cloud": Figure(figure, caption, f"A word cloud, led by {', '.join(top.index[:5])}.")},
    )


def rank_frequency(data: pd.DataFrame, *, column: str, split_words: bool = True) -> Result:
    """Plot each item's count against its rank on log axes, with Zipf's curve c / rank.

    Both c and a free exponent are fitted by least squares on the logarithms, at ranks spaced evenly on that scale.

    split_words: Count the words in each cell. Otherwise each cell is one item.
    """
    cells = complete_rows(data, [column])[column]
    counts = word_counts(cells) if split_words else cells.map(as_text).astype(str).value_counts()
    if len(counts) < 3:
        raise TooLittleData("It takes at least three different items.")
    ranks = np.unique(np.geomspace(1, len(counts), 200).round().astype(int))
    table = pd.DataFrame({"rank": ranks, "n": counts.to_numpy()[ranks - 1]})
    spacing = np.gradient(np.log(ranks))
    constant = np.exp(np.average(np.log(table.n * ranks), weights=spacing))
    exponent = -np.polyfit(np.log(ranks), np.log(table.n), 1, w=np.sqrt(spacing))[0]
    figure, axes = figures.canvas(height=3)
    axes.loglog(ranks, table.n, "o", markersize=3, label="Observed")
    axes.loglog(ranks, constant / ranks, label=f"{constant:,.0f} / rank")
    axes.set(xlabel="Rank", ylabel="Count")
    axes.legend()
    caption = f"Count against rank for the {'words in' if split_words else 'values of'} {label(data, column)}."
    return Result(
        values={
            "items": len(counts),
            "total": counts.sum(),
            "constant": constant,
            "exponent": exponent,
            "share_seen_once": (counts == 1).mean(),
        },
        tables={"ranks": Table(table.assign(zipf=constant / ranks), caption, shown=False, row_level=False)},
        figures={"ranks": Figure(figure, caption, "Points falling along a straight line on log axes.")},
    )
