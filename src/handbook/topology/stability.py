"""What noise and outliers do to a barcode."""

import gudhi
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist, squareform

from handbook.topology.samples import barcode_of, circle, noisy
from restudy.algorithms.topology import persistence
from restudy.analyses.topology.display import draw_barcode
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

NOISE = (0.01, 0.03, 0.1, 0.3)


def hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    distances = cdist(first, second)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def bottleneck(first: persistence.Barcode, second: persistence.Barcode) -> float:
    """The largest bottleneck distance in any dimension."""
    return max(gudhi.bottleneck_distance(one, other, 0) for one, other in zip(first, second, strict=True))


def noise_and_outliers(rng: np.random.Generator) -> Result:
    """Test the two stability theorems, and then put one point at the centre of a circle."""
    ring = circle(60)
    grid = np.linspace(0, 2 * np.pi, 30)
    waves = np.outer(np.sin(2 * grid), np.cos(grid))
    rows = []
    for noise in NOISE:
        moved, changed = noisy(rng, ring, noise), noisy(rng, waves, noise)
        of_points = bottleneck(barcode_of(ring), barcode_of(moved))
        of_function = bottleneck(persistence.sublevel_barcode(waves), persistence.sublevel_barcode(changed))
        rows.append((noise, of_points, 2 * hausdorff(ring, moved), of_function, np.abs(changed - waves).max()))
    bounds = np.array(rows)
    held = np.all(bounds[:, [1, 3]] <= bounds[:, [2, 4]] + 1e-12)
    headings = ["noise", "Circle: bottleneck", "2 × Hausdorff", "Function: bottleneck", "Largest change"]
    caption = "Gaussian noise added to 60 points on a circle, and to sin 2x cos y on a grid, in dimensions 0 and 1."
    finding = "Both bounds hold at every level of noise." if held else "A bound is broken."
    figure, values = _one_outlier(ring)
    return Result(
        values=values,
        tables={"bounds": Table(pd.DataFrame(bounds, columns=headings), caption, row_level=False)},
        figures={"outlier": figure},
        checks=[Check("stability", held, finding, "Check the scale of the filtrations.", about="bounds")],
    )


def _one_outlier(ring: np.ndarray) -> tuple[Figure, dict[str, float]]:
    spoiled = np.vstack([ring, np.zeros(2)])
    figure, grid = figures.panels(4, columns=2, height=1.6, sharey=True)
    values = {"hausdorff": hausdorff(ring, spoiled)}
    for column, (key, name, points) in enumerate([("clean", "circle", ring), ("spoiled", "with its centre", spoiled)]):
        distances = squareform(pdist(points))
        delays = np.array([persistence.distance_to_measure(row, neighbours=5) for row in distances])
        barcodes = {
            ("rips", "Rips"): persistence.rips_barcode(distances),
            ("dtm", "Distance to measure"): persistence.delayed_rips_barcode(distances, delays),
        }
        for axes, ((short, title), barcode) in zip(grid[column::2], barcodes.items(), strict=True):
            draw_barcode(axes, barcode, end=2.3, most=8)
            axes.set(title=f"{title}, {name}", xlim=(-0.05, 2.4))
            values[f"{short}_{key}"] = persistence.lengths(barcode[1])[0]
    caption = "The longest bars of 60 points on a circle, without and with one more at the centre."
    return Figure(figure, caption, "The outlier halves the loop's bar in the upper row only."), values
