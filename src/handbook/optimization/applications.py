"""Images as linear programmes, and decisions that guard against the worst case."""

from typing import Any

import cvxpy as cp
import networkx as nx
import numpy as np

from handbook.optimization.parts import claim, solved, table
from restudy import Figure, Result
from restudy.reporting import figures


def _strip(images: dict[str, np.ndarray], caption: str) -> Figure:
    figure, grid = figures.panels(len(images), height=2.1)
    for axes, (title, image) in zip(grid, images.items(), strict=True):
        axes.pcolormesh(image, cmap="gray", vmin=-0.2, vmax=1.2)
        axes.set(title=title, aspect="equal", xticks=[], yticks=[])
    return Figure(figure, caption, "A bright disc, the same with noise, and what was recovered.")


def images(rng: np.random.Generator) -> Result:
    """Segment and restore a noisy picture of a disc."""
    side, smooth = 18, 0.4
    truth = 1.0 * (np.hypot(*(np.indices((side, side)) - 8.5)) < 6)
    noisy = truth + rng.normal(0, 0.3, truth.shape)
    u = cp.Variable(truth.shape)
    variation = cp.sum(cp.abs(u[1:] - u[:-1])) + cp.sum(cp.abs(u[:, 1:] - u[:, :-1]))
    solved(cp.sum(cp.abs(u - noisy)) + 0.8 * variation)
    restored = np.array(u.value)

    as_object, as_ground = np.rint(1000 * abs(noisy - 1)), np.rint(1000 * abs(noisy))
    graph = nx.grid_2d_graph(side, side).to_directed()
    nx.set_edge_attributes(graph, 1000 * smooth, "capacity")
    for pixel in np.ndindex(truth.shape):
        graph.add_edge("object", pixel, capacity=as_ground[pixel])
        graph.add_edge(pixel, "ground", capacity=as_object[pixel])
    cut, (inside, _) = nx.minimum_cut(graph, "object", "ground")
    mask = np.reshape([1.0 * (pixel in inside) for pixel in np.ndindex(truth.shape)], truth.shape)
    misfit = cp.sum(cp.multiply(as_object, u) + cp.multiply(as_ground, 1 - u)) / 1000
    relaxed = solved(misfit + smooth * variation, [u >= 0, u <= 1])
    return Result(
        values={
            "cut": cut / 1000,
            "wrong": (mask != truth).sum(),
            "wrong_by_threshold": ((noisy > 0.5) != truth).sum(),
            "error_before": abs(noisy - truth).mean(),
            "error_after": abs(restored - truth).mean(),
        },
        figures={
            "mask": _strip({"Truth": truth, "Noisy": noisy, "Minimum cut": mask}, "Object or background?"),
            "restored": _strip({"Truth": truth, "Noisy": noisy, "Restored": restored}, "Total-variation denoising."),
        },
        checks=[claim("cut_is_lp", np.isclose(relaxed, cut / 1000), "The minimum cut equals the LP's optimum")],
    )


def worst_cases(rng: np.random.Generator) -> Result:
    """Train a classifier against shifted inputs, and order stock against reweighted demand."""
    side, radius = np.repeat([-1, 1], 100), 0.3
    X = side[:, None] * [1.5, 0.25] + rng.normal(size=(200, 2)) * [1, 0.1]
    w, intercept = cp.Variable(2), cp.Variable()
    margin = cp.multiply(side, X @ w + intercept)
    losses = [cp.sum(cp.pos(1 - margin + r * cp.norm1(w))) / 200 + 0.01 * cp.sum_squares(w) for r in (0, radius)]
    classifiers: list[tuple[Any, ...]] = []
    for name, loss in zip(["Nominal", "Robust"], losses, strict=True):
        solved(loss)
        turned = margin.value <= radius * np.abs(w.value).sum()
        classifiers.append((name, *(each.value for each in losses), (margin.value <= 0).mean(), turned.mean()))

    n, short = 20, 4
    seen, order, threshold = cp.Parameter(n), cp.Variable(), cp.Variable()
    cost = cp.maximum(short * (seen - order), order - seen)
    # The worst mean under weights of at most 2/n is the mean of the dearer half: a conditional value at risk.
    objectives = {"Nominal": cp.sum(cost) / n, "Robust": threshold + 2 * cp.sum(cp.pos(cost - threshold)) / n}
    samples, fresh, stock = rng.gamma(4, 25, (30, n)), rng.gamma(4, 25, 20_000), []
    for name, objective in objectives.items():
        problem, outcomes = cp.Problem(cp.Minimize(objective)), []
        for seen.value in samples:
            promised = problem.solve(solver=cp.CLARABEL)
            gap = fresh - order.value
            paid = [np.maximum(short * excess, -excess).mean() for excess in (gap, gap + 0.3 * fresh)]
            outcomes.append((order.value, promised, *paid))
        stock.append((name, *np.mean(outcomes, axis=0)))
    return Result(
        values={"given_up": classifiers[1][1] - classifiers[0][1], "gained": classifiers[0][2] - classifiers[1][2]},
        tables={
            "classifiers": table(
                classifiers,
                ["classifier", "nominal_loss", "worst_loss", "error_rate", "worst_error_rate"],
                "Two linear classifiers on their 200 simulated training points.",
            ),
            "stock": table(
                stock,
                ["rule", "order", "cost_promised", "cost_on_new_demand", "cost_if_demand_grows"],
                "Means over 30 samples of 20 demands. In the last column demand is 30% higher.",
            ),
        },
    )
