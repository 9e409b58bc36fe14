"""Whole trees of clusters: drawn, cut and compared."""

import re
from collections import Counter
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from restudy.algorithms.clustering import trees, validation
from restudy.analyses.checks import rows_left_out
from restudy.analyses.clustering.catalogue import fit_clusters, look_up
from restudy.analyses.clustering.drawing import cluster_names
from restudy.analyses.clustering.fitters import Settings
from restudy.analyses.clustering.space import Distance, Missing, Scale, measure
from restudy.columns import complete_rows
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

Linkage = Literal["single", "complete", "average", "centroid", "ward", "diana"]
_MOST_DRAWN = 3000
_MOST_TEXTS = 100
_LEAST_WORDS = 500
_WORD = re.compile(r"[^\W\d_]+")


def cluster_trees(
    data: pd.DataFrame,
    rng: np.random.Generator,
    outcome: str | None = None,
    id: str | None = None,
    *,
    linkages: list[Linkage],
    k: int,
    columns: list[str] | None = None,
    distance: Distance | None = None,
    scale: Scale = "sd",
    missing: Missing = "drop",
) -> Result:
    """Draw the dendrograms and banners of up to 3,000 rows, cut each tree, and measure how far the trees differ.

    Ward's linkage is SciPy's, which is R's ward.D2. For labels and profiles, give the linkage to `cluster`.

    linkages: The trees to build. diana splits from the top, and the rest merge from the bottom.
    k: The number of clusters to cut each tree into. The first tree is also cut into twice as many.
    """
    space = measure(data, columns, [outcome, id], distance, scale, missing)
    space.require_at_most(_MOST_DRAWN, "A dendrogram", "Use `cluster` with k_means or clara.")
    if not linkages:
        raise StudyError("Name at least one linkage.", ("linkages",))
    cuts = {name: fit_clusters(space, Settings(name, k), rng).labels for name in linkages}
    finer = fit_clusters(space, Settings(linkages[0], 2 * k), rng).labels
    titles = {name: look_up(name).title[0].upper() + look_up(name).title[1:] for name in cuts}
    summaries = {name: _summary(space.trees[name], labels, space.distances) for name, labels in cuts.items()}
    cophenetic = {name: hierarchy.cophenet(space.trees[name]) for name in cuts}
    pairs = {
        (a, b): (trees.robinson_foulds(space.trees[a], space.trees[b]), np.corrcoef(cophenetic[a], cophenetic[b])[0, 1])
        for a, b in combinations(cuts, 2)
    }

    nesting = pd.crosstab(cluster_names(cuts[linkages[0]]), cluster_names(finer))
    nesting = nesting.rename(columns="Fine {}".format).rename_axis(index="Coarse", columns=None)
    summary = pd.DataFrame(summaries.values(), pd.Index(titles.values(), name="Tree"))
    tables = {
        "trees": Table(summary, f"Each tree, cut into {k} clusters.", row_level=False),
        "nesting": Table(
            nesting, f"{titles[linkages[0]]}, cut into {k} and into {2 * k}.", row_level=False, counts=list(nesting)
        ),
    }
    if pairs:
        rows = [(titles[a], titles[b], *found) for (a, b), found in pairs.items()]
        frame = pd.DataFrame(rows, columns=["first", "second", "Robinson–Foulds distance", "cophenetic_correlation"])
        tables["differences"] = Table(frame, "How far each pair of trees differs.", row_level=False)
    values = {f"{name}.{key}": value for name, found in summaries.items() for key, value in found.items()}
    for (a, b), (apart, correlation) in pairs.items():
        values |= {f"{a}.{b}.distance": apart, f"{a}.{b}.correlation": correlation}

    dendrograms, above = figures.panels(len(cuts), columns=2, height=2.1)
    banners, below = figures.panels(len(cuts), columns=2, height=1.7)
    for upper, lower, (name, labels) in zip(above, below, cuts.items(), strict=True):
        draw_dendrogram(upper, space.trees[name], labels)
        draw_banner(lower, space.trees[name])
        upper.set_title(titles[name])
        lower.set_title(titles[name])
    return Result(
        values={"n": len(space)} | values,
        tables=tables,
        figures={
            "dendrograms": Figure(dendrograms, f"The trees, with {k} clusters in colour.", "Dendrograms.", True),
            "banners": Figure(
                banners, "Banners: the height at which each row joins the next one.", "Rows of bars.", True
            ),
        },
        checks=space.checks,
        methods=space.description,
    )


def _summary(tree: np.ndarray, labels: np.ndarray, distances: np.ndarray) -> dict[str, object]:
    steps = np.diff(tree[:, 2])
    return {
        "top_height": tree[-1, 2],
        "sizes": listing(np.bincount(labels), most=6),
        "silhouette": validation.silhouettes(distances, labels)[0].mean(),
        "inversions": (steps < 0).sum(),
        "clusters_at_widest_gap": len(tree) - steps.argmax(),
    }


def draw_dendrogram(axes: Axes, tree: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Colour the links within each cluster. Returns the rows' order from left to right."""
    order = hierarchy.leaves_list(tree)
    places, heights, clusters, links = list(np.argsort(order)), [0.0] * len(order), list(labels), []
    for (a, b), height in zip(tree[:, :2].astype(int), tree[:, 2], strict=True):
        links.append([(places[a], heights[a]), (places[a], height), (places[b], height), (places[b], heights[b])])
        places.append((places[a] + places[b]) / 2)
        heights.append(height)
        clusters.append(clusters[a] if clusters[a] == clusters[b] else -1)
    colours = [f"C{cluster % 8}" if cluster >= 0 else "black" for cluster in clusters[len(order) :]]
    axes.add_collection(LineCollection(links, colors=colours, linewidths=0.7 if len(order) > 40 else 1.2))
    axes.set(xlim=(-1, len(order)), ylim=(0, 1.05 * max(heights)), xticks=[], ylabel="Height")
    return order


def draw_banner(axes: Axes, tree: np.ndarray) -> None:
    """A bar between each two neighbouring leaves, up to the height at which they join."""
    position = np.argsort(hierarchy.leaves_list(tree))
    last, heights = list(position), np.zeros(len(tree))
    for (a, b), height in zip(tree[:, :2].astype(int), tree[:, 2], strict=True):
        heights[last[a]] = height
        last.append(last[b])
    axes.stairs(heights, fill=True)
    axes.set(xticks=[], ylabel="Height")


def cluster_by_style(data: pd.DataFrame, *, text: str, name: str, k: int = 2, words: int = 50) -> Result:
    """Join up to 100 texts by their use of the commonest words (Burrows's delta), and flag those that stand apart.

    The tree is by average linkage. A text stands apart if the distance to its nearest is beyond Tukey's upper fence.

    text: The column of texts, best a thousand words or more each.
    name: The column that names them.
    k: The number of clusters to colour.
    words: How many of the commonest words to count.
    """
    rows = complete_rows(data, [text, name], least=4)
    if len(rows) > _MOST_TEXTS or not 1 <= k < len(rows) or words < 1:
        raise StudyError(f"It takes at most {_MOST_TEXTS} texts, a `k` below their number, and positive `words`.")
    counts = [Counter(_WORD.findall(str(sample).casefold())) for sample in rows[text]]
    lengths, names = np.array([count.total() for count in counts]), rows[name].astype(str).to_numpy()
    if not lengths.all():
        raise TooLittleData(f"There are no words in {listing(names[lengths == 0])}.")
    commonest = [word for word, _ in sum(counts, Counter[str]()).most_common(words)]
    rates = np.array([[count[word] for word in commonest] for count in counts]) / lengths[:, None]
    rates = rates[:, np.ptp(rates, axis=0) > 0]
    if not rates.size:
        raise TooLittleData("The texts all use the commonest words alike.")
    scores = rates / rates.std(axis=0, ddof=1)
    delta = cdist(scores, scores, "cityblock") / scores.shape[1]
    tree, nearest = trees.build_tree(delta, "average"), np.sort(delta, axis=1)[:, 1]
    lower, upper = np.quantile(nearest, [0.25, 0.75])
    apart, labels = nearest > upper + 1.5 * (upper - lower), trees.cut(tree, k)

    figure, axes = figures.canvas(height=3.6)
    order = draw_dendrogram(axes, tree, labels)
    ticks = [figures.shorten(one, 30) + (" *" if flagged else "") for one, flagged in zip(names, apart, strict=True)]
    axes.set_xticks(range(len(order)), np.array(ticks)[order], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_ylabel("Burrows's delta")
    texts = pd.DataFrame({"text": names, "words": lengths, "cluster": labels + 1, "nearest": nearest, "apart": apart})
    caption = f"The texts, joined by their use of {scores.shape[1]} common words. A star marks one that stands apart."
    finding, remedy = (
        f"The shortest text has {lengths.min():,} words.",
        f"Rates from under {_LEAST_WORDS} are mostly noise.",
    )
    return Result(
        values={"n": len(rows), "apart": listing(names[apart]) or "none"},
        tables={"texts": Table(texts, "Each text's cluster.", shown=False, row_level=True)},
        figures={"tree": Figure(figure, caption, "A dendrogram with named leaves.", row_level=True)},
        checks=[
            rows_left_out(data, rows),
            Check("long_enough", lengths.min() >= _LEAST_WORDS, finding, remedy, int(lengths.min())),
        ],
    )
