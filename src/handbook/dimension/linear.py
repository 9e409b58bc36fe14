"""Demonstrations of the linear methods."""

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist

from handbook.dimension.shapes import random_basis
from restudy import Check, Figure, Result, Table
from restudy.algorithms.dimension import factorization
from restudy.analyses.dimension.low_rank import low_rank_approximation
from restudy.columns import numeric_rows
from restudy.reporting import figures


def curse(rng: np.random.Generator, *, sites: int = 60) -> Result:
    """Measure neighbourhoods and Delaunay triangulations of uniform points in cubes of rising dimension."""
    rows = []
    for dimension in range(2, 8):
        distances = pdist(rng.random((1000, dimension)))
        cells = len(Delaunay(rng.random((sites, dimension))).simplices)
        rows.append((dimension, 999 * np.mean(distances < 0.2), 10**dimension, cells))
    table = pd.DataFrame(rows, columns=["dimension", "neighbours", "points_for_a_grid", "delaunay_simplices"])
    caption = (
        "In the unit cube: the mean number of neighbours within 0.2 among 1,000 points, the points in a grid of "
        f"spacing 0.1, and the simplices between {sites} sites."
    )
    return Result(
        values={f"neighbours_{row[0]}": row[1] for row in rows} | {f"simplices_{row[0]}": row[3] for row in rows},
        tables={"growth": Table(table, caption, row_level=False)},
    )


def three_routes_to_pca(data: pd.DataFrame, *, pixels: int = 64, images: int = 30) -> Result:
    """Compute the components of a wide table by the SVD, from the covariance and from the rows' inner products."""
    wide = numeric_rows(data, [], also=data.columns[:pixels], least=images).head(images).to_numpy(float)
    centred = wide - wide.mean(axis=0)
    _, singular, right = np.linalg.svd(centred, full_matrices=False)
    direct, snapshot = np.linalg.eigh(centred.T @ centred), np.linalg.eigh(centred @ centred.T)
    leading, total = [-1, -2], (centred**2).sum()
    routes = {
        "Thin SVD": (singular[:2] ** 2, right[:2].T),
        "Direct": (direct.eigenvalues[leading], direct.eigenvectors[:, leading]),
        "Snapshot": (
            snapshot.eigenvalues[leading],
            centred.T @ snapshot.eigenvectors[:, leading] / np.sqrt(snapshot.eigenvalues[leading]),
        ),
    }
    basis = factorization.signed(right[:2].T)
    figure, grid = figures.panels(3, height=2.1, sharey=True)
    rows, gap = [], 0.0
    for axes, (name, (squares, vectors)) in zip(grid, routes.items(), strict=True):
        loadings = factorization.signed(vectors)
        figures.points(axes, *(centred @ loadings).T)
        axes.set(title=name, xlabel="PC1", ylabel="PC2" if axes is grid[0] else "")
        rows.append((name, *(squares / total), *loadings.max(axis=0)))
        gap = max(gap, np.abs(loadings - basis).max())
    scores = centred @ basis
    kept, residual = (scores**2).sum(), ((centred - scores @ basis.T) ** 2).sum()
    uncentred = (np.linalg.svdvals(wide)[2:] ** 2).sum()
    rival = ((centred @ (centred / np.linalg.norm(centred, axis=1, keepdims=True)).T) ** 2).sum(axis=0).max()
    claims = {
        "same_loadings": (gap < 1e-9, "The three routes give the same loadings to nine decimals."),
        "pythagoras": (
            np.isclose(kept + residual, total),
            f"Squared scores ({kept:,.0f}) and residuals ({residual:,.0f}) add up to the total ({total:,.0f}).",
        ),
        "maximal": (
            rival <= singular[0] ** 2,
            f"PC1 holds {singular[0] ** 2 / total:.1%} of the variance; the best direction through a row, "
            f"{rival / total:.1%}.",
        ),
        "uncorrelated": (abs(np.corrcoef(scores.T)[0, 1]) < 1e-9, "The scores are uncorrelated to nine decimals."),
        "centring": (residual <= uncentred, f"The uncentred SVD of rank two leaves more: {uncentred:,.0f}."),
    }
    table = pd.DataFrame(rows, columns=["route", "share_1", "share_2", "largest_loading_1", "largest_loading_2"])
    return Result(
        tables={"routes": Table(table, f"Three routes, on {images} images of {pixels} pixels.", row_level=False)},
        figures={"scores": Figure(figure, "The scores by each route.", "Three identical scatter plots.", True)},
        checks=[
            Check(key, holds, text, "Suspect the linear algebra library.") for key, (holds, text) in claims.items()
        ],
    )


def two_spectra(rng: np.random.Generator, *, columns: int = 40) -> Result:
    """Compare a spectrum of five signals over faint noise with one that decays like 1/k."""
    order = np.arange(1, columns + 1)
    spectra = {"fast": np.where(order <= 5, 0.5**order, 0.0002), "heavy": 1 / order}
    figure, (left, right) = figures.panels(2)
    rows = {}
    for (name, spectrum), style in zip(spectra.items(), ["o-", "s--"], strict=True):
        points = rng.normal(size=(2000, columns)) * np.sqrt(spectrum) @ random_basis(columns, columns, rng)
        variances = factorization.principal_components(points).variances
        rotated = [(points @ random_basis(columns, columns, rng)).var(axis=0) for _ in range(50)]
        left.semilogy(order, variances, style, markersize=2.5, label=name)
        right.plot(order, variances.cumsum() / variances.sum(), style, markersize=2.5)
        rows[name] = {
            "flattens_at": factorization.flattening_point(variances),
            "count_for_95": factorization.components_for(variances),
            "entropy_of_PCA": factorization.variance_entropy(variances),
            "least_of_50_other_bases": min(map(factorization.variance_entropy, rotated)),
        }
    left.set(xlabel="Component", ylabel="Eigenvalue")
    left.legend()
    right.set(xlabel="Components kept", ylabel="Share of the variance")
    figures.reference_line(right, y=0.95)
    table = pd.DataFrame.from_dict(rows, orient="index").reset_index(names="spectrum")
    return Result(
        values={f"{name}.{key}": value for name, row in rows.items() for key, value in row.items()},
        tables={"spectra": Table(table, "Where to cut each spectrum, and its entropy.", row_level=False)},
        figures={"scree": Figure(figure, "A fast and a heavy-tailed spectrum.", "Two falling and two rising lines.")},
    )


def _pictures(images: dict[str, np.ndarray], columns: int, caption: str, alt: str) -> Figure:
    figure, grid = figures.panels(len(images), columns, height=6.8 / columns)
    for axes, (title, image) in zip(grid, images.items(), strict=True):
        axes.imshow(image, cmap="gray")
        axes.set_title(title)
        axes.set_axis_off()
    return Figure(figure, caption, alt)


def lit_ball(*, frames: int = 60, side: int = 40) -> Result:
    """Render a matt ball as a lamp circles in front of it, and find the components of the frames."""
    x, y = np.meshgrid(*[np.linspace(-1.05, 1.05, side)] * 2)
    normals = np.stack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))], axis=-1) * (x**2 + y**2 < 1)[..., None]
    angles = np.linspace(0, 2 * np.pi, frames, endpoint=False)
    lamps = np.column_stack([1.5 * np.cos(angles), np.sin(angles), np.ones(frames)])
    images = np.maximum(lamps @ normals.reshape(-1, 3).T, 0)
    variances, axes = factorization.principal_components(images)
    scores = (images - images.mean(axis=0)) @ axes[:, :3]
    shown = {"Frame 1": images[0], "Frame 21": images[20], "Mean": images.mean(axis=0)}
    shown |= {"PC1": axes[:, 0], "PC2": axes[:, 1]}
    plane, flat = figures.canvas(height=2.4)
    flat.plot(*scores.T[:2], "o-", markersize=3)
    flat.set(xlabel="PC1", ylabel="PC2", aspect="equal")
    loop, space = figures.canvas(projection="3d")
    space.plot(*scores.T, "o-", markersize=3)
    space.set(xlabel="PC1", ylabel="PC2", zlabel="PC3")
    pictures = {title: image.reshape(side, side) for title, image in shown.items()}
    return Result(
        values={"pixels": side**2, "rank": len(variances), "share_2": variances[:2].sum() / variances.sum()},
        figures={
            "images": _pictures(
                pictures, 5, "Two rendered frames, the mean and two eigenimages.", "Five shaded discs."
            ),
            "plane": Figure(plane, f"The {frames} frames in their first two components.", "An oval of points."),
            "loop": Figure(
                loop, "The frames of the lit ball in three components.", "A closed loop, bent like a saddle."
            ),
        },
    )


def digit_parts(data: pd.DataFrame, *, rank: int = 10) -> Result:
    """Factor 8 by 8 images into non-negative parts, and draw the parts."""
    pixels = list(data.columns[:64])
    result = low_rank_approximation(data, rank=rank, algorithm="nmf", columns=pixels)
    parts = result.tables["parts"].frame.reindex(columns=pixels, fill_value=0).to_numpy().reshape(rank, 8, 8)
    pictures = {f"Part {number}": part for number, part in enumerate(parts, 1)}
    figure = _pictures(pictures, 5, "The non-negative parts of the digits. White is ink.", "Small images of strokes.")
    return Result(values=result.values, figures={"parts": figure}, checks=result.checks)


def with_gaps(data: pd.DataFrame, rng: np.random.Generator, *, share: float) -> pd.DataFrame:
    """Blank a share of the numbers at random."""
    numbers = data.select_dtypes("number")
    return data.assign(**numbers.mask(rng.random(numbers.shape) < share))


def tensor_approximations(rng: np.random.Generator, *, side: int = 12, noise: float = 0.1) -> Result:
    """Fit CP and Tucker models to a sum of three outer products with noise."""
    signal = np.einsum("ir,jr,kr->ijk", *rng.normal(size=(3, side, 3)))
    tensor = signal + rng.normal(0, noise * signal.std(), signal.shape)
    rows, settled = [], []
    for rank in (1, 2, 3):
        polyadic, converged = factorization.canonical_polyadic(tensor, rank)
        fits = polyadic, factorization.tucker(tensor, rank)
        errors = [np.linalg.norm(tensor - fit) / np.linalg.norm(tensor) for fit in fits]
        rows.append((rank, *errors, 3 * side * rank, 3 * side * rank + rank**3))
        settled.append(converged)
    table = pd.DataFrame(rows, columns=["rank", "error_of_CP", "error_of_Tucker", "size_of_CP", "size_of_Tucker"])
    return Result(
        values={"cp": rows[-1][1], "tucker": rows[-1][2], "cells": tensor.size},
        tables={"errors": Table(table, "Relative error, and the count of numbers stored.", row_level=False)},
        checks=[Check("converged", all(settled), "" if all(settled) else "A CP fit was still moving.", "Sweep more.")],
    )
