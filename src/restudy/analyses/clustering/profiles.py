"""What sets each cluster apart."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from restudy.analyses.clustering.drawing import MOST_SHOWN, cluster_names
from restudy.analyses.clustering.space import Space
from restudy.analyses.eda.table_one import pooled
from restudy.columns import as_category, kind, label
from restudy.reporting.numbers import fixed, percent
from restudy.result import Table

_MOST_LEVELS = 8
_NOTICEABLE = 0.5  # standard deviations from the overall mean


class Features(NamedTuple):
    """The numbers, and an indicator for each level of a category, under their labels."""

    values: pd.DataFrame
    levels: list[str]


def features(space: Space) -> Features:
    numbers, indicators = {}, {}
    for title, (name, column) in zip(space.names, space.rows.items(), strict=True):
        title = str(name) if space.names.count(title) > 1 else title
        if kind(column) == "number":
            numbers[title] = column.astype(float)
            continue
        levels = pooled(as_category(column), _MOST_LEVELS)
        for level in levels.dropna().drop_duplicates().sort_values():
            indicators[f"{title}: {level}"] = (levels == level).astype(float).where(column.notna())
    return Features(pd.DataFrame(numbers | indicators).reset_index(drop=True), list(indicators))


def sizes(labels: np.ndarray, prefix: str = "") -> dict[str, int]:
    """The first clusters' sizes, as values."""
    counts = np.bincount(labels[labels >= 0])[:MOST_SHOWN].tolist()
    return {f"{prefix}size_{place}": size for place, size in enumerate(counts, 1)}


def standardized_means(values: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """A row for each cluster, and a column for each feature."""
    means = values.groupby(labels).mean().drop(index=-1, errors="ignore")
    return (means - values.mean()) / values.std()


def profile_table(features: Features, labels: np.ndarray) -> Table:
    values, levels = features
    means = standardized_means(values, labels)
    means[levels] = values[levels].groupby(labels).mean()
    frame = means.rename(index=lambda cluster: f"Cluster {cluster + 1}").T.rename_axis("Column")
    cells = [[percent(cell) if name in levels else fixed(cell, 2) for cell in row] for name, row in frame.iterrows()]
    display = pd.DataFrame(cells, frame.index, frame.columns).iloc[:, :MOST_SHOWN].reset_index()
    caption = "Each cluster's means, in standard deviations from the overall mean"
    caption += ", and its share of each level." if levels else "."
    note = f"The {MOST_SHOWN} largest clusters are shown." if len(means) > MOST_SHOWN else ""
    return Table(frame, caption, note, display, row_level=False)


def telling_numbers(features: Features, labels: np.ndarray, most: int = 4) -> pd.DataFrame:
    """The numbers with the largest share of their variance between the clusters."""
    numbers = features.values.drop(columns=features.levels)
    between = np.bincount(labels[labels >= 0]) @ standardized_means(numbers, labels).fillna(0) ** 2
    return numbers[between.nlargest(most).index]


def descriptions(features: Features, labels: np.ndarray) -> list[str]:
    """A working name for each cluster, from the two features in which it is most unusual."""
    (values, levels), names = features, []
    for _, means in standardized_means(values, labels).iterrows():
        strength = means.abs().mask(means.index.isin(levels) & (means < 0))
        marked = strength[strength >= _NOTICEABLE].nlargest(2).index
        words = [name if name in levels else f"{name} {'high' if means[name] > 0 else 'low'}" for name in marked]
        names.append(", ".join(words) or "Near the average")
    return names


def examples(space: Space, labels: np.ndarray, names: pd.Series, central: np.ndarray) -> Table:
    """The rows at the positions `central`, with their first few values."""
    rows = space.rows.iloc[central, :6].reset_index(drop=True)
    front = {"Cluster": labels[central] + 1, label(space.rows, str(names.name)): names.iloc[central].to_numpy()}
    frame = pd.concat([pd.DataFrame(front), rows.drop(columns=list(front), errors="ignore")], axis=1)
    return Table(frame, "The most central row of each cluster.", row_level=True)


def cross_table(labels: np.ndarray, category: pd.Series) -> tuple[pd.DataFrame, int]:
    """Clusters against a category, and the number of clustered rows outside their cluster's commonest level."""
    clusters, levels = cluster_names(labels), as_category(category)
    clustered = pd.crosstab(clusters, levels.array).drop(index="noise", errors="ignore")
    shown = pd.crosstab(clusters, pooled(levels, _MOST_LEVELS).array)
    shown = shown.set_axis(list(map(str, shown.columns)), axis=1).rename_axis(index="Cluster")
    return shown, int((clustered.sum(axis=1) - clustered.max(axis=1)).sum())
