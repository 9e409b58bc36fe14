"""Barcodes put to work: as features, as a model of image patches, and as a summary of a flock."""

import numpy as np
import pandas as pd
from gudhi.representations import Landscape, PersistenceImage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d

from handbook.topology.sampled import glued_distances
from handbook.topology.samples import barcode_of, circle, noisy, spread_out
from restudy.algorithms.topology.persistence import betti_at, rips_barcode
from restudy.analyses.topology.display import bar_values, draw_barcode
from restudy.reporting import figures
from restudy.result import Figure, Result, Table

SAMPLES = 20
REACH = 0.12  # how far a bird sees, as a share of the arena's side


def diagrams_as_vectors(rng: np.random.Generator) -> Result:
    """Turn the loops of noisy circles and figures of eight into landscapes and images, and tell the two apart."""
    lobe = 0.6 * circle(25)
    shapes = {"Circle": circle(50), "Figure eight": np.vstack([lobe + np.array([side, 0]) for side in (-0.6, 0.6)])}
    diagrams = [barcode_of(noisy(rng, shape, 0.1))[1] for shape in shapes.values() for _ in range(SAMPLES)]
    scales = np.linspace(0, 1.8, 60)
    landscapes = Landscape(2, len(scales), sample_range=[0, 1.8], keep_endpoints=True).fit_transform(diagrams)
    landscapes /= np.sqrt(2)  # GUDHI measures a tent's height along the diagonal
    blur = PersistenceImage(0.1, weight=lambda bar: bar[1], resolution=[20, 20], im_range=[0, 1.5, 0, 1.5])
    images = blur.fit_transform(diagrams)

    curves, curve_axes = figures.panels(2, height=2.3, sharey=True)
    pixels, pixel_axes = figures.panels(2, height=2.6)
    for position, name in enumerate(shapes):
        own = slice(position * SAMPLES, (position + 1) * SAMPLES)
        for k, layer in enumerate(np.split(landscapes[own], 2, axis=1)):
            lines = curve_axes[position].plot(scales, layer.T, color=f"C{k}", linewidth=0.6, alpha=0.6)
            lines[0].set_label(("Largest tent", "Second largest")[k])
        curve_axes[position].set(title=name, xlabel="Scale")
        mean_image = images[own].mean(axis=0).reshape(20, 20)
        shading = pixel_axes[position].imshow(
            mean_image, extent=(0, 1.5, 0, 1.5), origin="lower", vmin=0, vmax=images.max()
        )
        pixel_axes[position].set(title=name, xlabel="Birth", ylabel="Length of the bar")
    curve_axes[0].set_ylabel("Height")
    curve_axes[1].legend()
    pixels.colorbar(shading, ax=pixel_axes, label="Weighted density")
    return Result(
        values={"n": len(diagrams), "landscape": _told_apart(landscapes), "image": _told_apart(images)},
        figures={
            "landscapes": Figure(
                curves, f"Landscapes of {SAMPLES} samples of each shape.", "One tall or two low tents."
            ),
            "images": Figure(
                pixels, "The mean persistence image of each shape.", "A bright spot in each of two grids."
            ),
        },
    )


def _told_apart(vectors: np.ndarray) -> int:
    """How many samples have one of their own shape as their nearest neighbour."""
    distances = squareform(pdist(vectors))
    np.fill_diagonal(distances, np.inf)
    shape = np.arange(len(vectors)) // SAMPLES
    return int(np.sum(shape[distances.argmin(axis=1)] == shape))


def image_patches(rng: np.random.Generator) -> Result:
    """Find the circle among a photograph's commonest high-contrast patches, and store them by their place on it."""
    brightness = np.log1p(load_sample_image("flower.jpg").mean(axis=2))
    patches = extract_patches_2d(brightness, (3, 3), max_patches=15_000, random_state=rng.integers(2**31)).reshape(
        -1, 9
    )
    patches -= patches.mean(axis=1, keepdims=True)
    contrast = np.linalg.norm(patches, axis=1)
    sharp = contrast > np.quantile(contrast, 0.8)
    patches = patches[sharp] / contrast[sharp, None]
    sparseness = KDTree(patches).query(patches, k=[100])[0][:, 0]
    dense = patches[sparseness < np.quantile(sparseness, 0.4)]
    scores = dense @ np.linalg.svd(dense - dense.mean(axis=0), full_matrices=False).Vh[:8].T
    barcode = barcode_of(spread_out(dense, 150))

    figure, (left, right) = figures.panels(2, height=3)
    figures.points(left, scores[:, 0], scores[:, 1])
    for x, y in circle(10).tolist():
        nearest = dense[np.argmax(scores[:, :2] @ np.array([x, y]))].reshape(3, 3)
        box = (1.3 * x - 0.12, 1.3 * x + 0.12, 1.3 * y - 0.12, 1.3 * y + 0.12)
        left.imshow(nearest, cmap="gray", vmin=-0.7, vmax=0.9, extent=box)
    left.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), xlabel="First component", ylabel="Second component")
    draw_barcode(right, barcode)
    caption = "The densest patches on two principal components, ten of them drawn, and the barcode of 150 landmarks."
    storage = _storage(scores)
    return Result(
        values={"n": len(dense), "saved": (storage["plain_bits"] - storage["circle_bits"]).mean()}
        | bar_values(barcode),
        figures={"circle": Figure(figure, caption, "A ring of points, beside a barcode with one long loop.")},
        tables={"storage": Table(storage, "Bits per patch, and root mean square error, by step.", row_level=False)},
    )


def _storage(scores: np.ndarray) -> pd.DataFrame:
    """Round the 8 principal components, or else an angle on the unit circle and the 7 numbers of the residual."""
    angle, radius = np.arctan2(scores[:, 1], scores[:, 0]), np.hypot(scores[:, 0], scores[:, 1])
    on_circle = np.column_stack([angle, radius - 1, scores[:, 2:]])
    rows = []
    for step in (0.5, 0.25, 0.1, 0.05):
        plain, coded = (step * np.round(numbers / step) for numbers in (scores, on_circle))
        direction = np.column_stack([np.cos(coded[:, 0]), np.sin(coded[:, 0])])
        restored = np.hstack([(1 + coded[:, [1]]) * direction, coded[:, 2:]])
        rows.append((step, _bits(plain), _error(plain, scores), _bits(coded), _error(restored, scores)))
    return pd.DataFrame(rows, columns=["step", "plain_bits", "plain_error", "circle_bits", "circle_error"])


def _bits(rounded: np.ndarray) -> float:
    """What an ideal code needs for a row, if it codes each column by itself."""
    return sum(entropy(np.unique(column, return_counts=True)[1], base=2) for column in rounded.T)


def _error(restored: np.ndarray, original: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.sum((restored - original) ** 2, axis=1))))


def flock(rng: np.random.Generator) -> Result:
    """Simulate Vicsek's flock on a square with glued sides, and count its components and loops over time."""
    places, headings = rng.uniform(size=(100, 2)), rng.uniform(0, 2 * np.pi, 100)
    snapshots, grid = figures.panels(3, height=2.3)
    panel_at, rows = dict(zip((0, 30, 200), grid, strict=True)), []
    for step in range(201):
        distances, directions = glued_distances(places, places), np.exp(1j * headings)
        if step % 5 == 0:
            barcode = rips_barcode(distances, max_scale=REACH)
            rows.append([step, *betti_at(barcode, REACH), abs(directions.mean())])
        if step in panel_at:
            panel_at[step].quiver(places[:, 0], places[:, 1], directions.real, directions.imag, color=figures.BLUE)
            panel_at[step].set(title=f"Step {step}", xlim=(0, 1), ylim=(0, 1), aspect="equal")
        headings = np.angle((distances <= REACH) @ directions) + rng.uniform(-0.3, 0.3, len(places))
        places = (places + 0.01 * np.column_stack([np.cos(headings), np.sin(headings)])) % 1
    history = pd.DataFrame(rows, columns=["step", "components", "loops", "alignment"])
    series = {"Components": history["components"], "Loops": history["loops"]}
    caption = f"The Betti numbers of the flock's Rips complex at scale {REACH}."
    ends = {"first": 0, "last": -1}
    return Result(
        values={f"{end}_{name}": history[name].iloc[row] for end, row in ends.items() for name in history.columns[1:]},
        figures={
            "birds": Figure(snapshots, "The birds and their headings.", "Scattered arrows gather and align."),
            "counts": figures.lines(history["step"], series, xlabel="Step", ylabel="Count", caption=caption),
        },
        tables={"history": Table(history, "The flock at every fifth step.", shown=False, row_level=False)},
    )
