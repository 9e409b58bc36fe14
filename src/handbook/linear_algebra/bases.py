"""Spans, orthonormal bases, and the factorizations that give them."""

import numpy as np
from scipy import linalg

from handbook.linear_algebra.parts import TALL, equal, table, together, vector_text
from restudy import Figure, Result
from restudy.algorithms.matrices.orthogonal import generalized_svd, givens_qr, gram_schmidt
from restudy.analyses.matrices.matrix import agreement, draw_matrices, orthogonality_loss, relative_error
from restudy.analyses.matrices.systems import by_normal_equations, by_qr
from restudy.reporting import figures

PLANE = np.array([[1.0, 2], [3, 4], [4, 1]])  # Phillips, section 3.4
POINTS = np.array([[-3.0, -5, 2], [3, 7, 1]])


def orthonormal_bases() -> Result:
    """Test membership of a span, project onto it, and orthonormalize columns in four ways."""
    return together(_span(), _subspaces(), _qr_factors(), _stability())


def _span() -> Result:
    rows = []
    for point in POINTS:
        weights, extended = linalg.lstsq(PLANE, point)[0], np.column_stack([PLANE, point])
        residual = round(linalg.norm(PLANE @ weights - point), 12)
        ranks = np.linalg.matrix_rank(extended), np.sum(np.abs(np.diag(linalg.qr(extended, pivoting=True)[1])) > 1e-12)
        rows.append((vector_text(point), vector_text(weights), residual, *ranks))
    headers = ["vector", "best coefficients", "residual", "rank of all three, SVD", "by pivoted QR"]
    return Result(tables={"span": table(rows, headers, "Is a vector in the span of (1, 3, 4) and (2, 4, 1)?")})


def _subspaces() -> Result:
    matrix = np.column_stack([PLANE, POINTS[0]])
    columns, rows, null = linalg.orth(matrix), linalg.orth(matrix.T), linalg.null_space(matrix)
    coordinates = POINTS @ columns
    projected = coordinates @ columns.T
    found = [
        (vector_text(point), vector_text(place), point @ point, place @ place, round(np.sum((point - image) ** 2), 12))
        for point, place, image in zip(POINTS, coordinates, projected, strict=True)
    ]
    headers = ["x", "coordinates Qᵀx", "squared length of x", "of the coordinates", "squared error"]
    drawn = {"A": matrix, "Column space, Q": columns, "Row space": rows, "Null space": null}
    loss = max(orthogonality_loss(columns), orthogonality_loss(np.hstack([rows, null])))
    return Result(
        tables={"projections": table(found, headers, "Two points projected onto the column space.")},
        figures={"bases": draw_matrices(drawn, "Orthonormal bases for a matrix of rank 2.")},
        checks=[
            agreement("orthonormal", "Q is orthonormal, and so are the other two bases together", loss, "bases"),
            equal("spans", "QQᵀA = A", columns @ columns.T @ matrix, matrix, "bases"),
            equal("null", "A sends the null space to zero", matrix @ null, 0, "bases"),
            equal(
                "normal", "Each error is perpendicular to the plane", (POINTS - projected) @ columns, 0, "projections"
            ),
        ],
    )


def _qr_factors() -> Result:
    q, r = gram_schmidt(TALL)
    steps = {"A": TALL, "a₂ − r₁₂q₁": TALL[:, 1] - r[0, 1] * q[:, 0], "Q": q, "R": r}
    (full_q, full_r), rotated = linalg.qr(TALL), givens_qr(TALL)[1]
    reduced_q, reduced_r = linalg.qr(TALL, mode="economic")
    drawn = {"Full Q": full_q, "Full R": full_r, "R by Givens": rotated, "Reduced Q": reduced_q, "Reduced R": reduced_r}
    both = [full_q @ full_r, reduced_q @ reduced_r]
    return Result(
        figures={
            "gram_schmidt": draw_matrices(steps, "Gram-Schmidt on two columns."),
            "householder": draw_matrices(drawn, "Householder's factors of the same A, and R by rotations."),
        },
        checks=[
            equal("gram_schmidt", "QR = A", q @ r, TALL, "gram_schmidt"),
            equal("householder", "Both pairs multiply to A", both, TALL, "householder"),
            agreement("orthogonal", "Q is orthogonal", orthogonality_loss(full_q), "householder"),
            equal("givens", "The two R agree but for signs", np.abs(rotated), np.abs(full_r), "householder"),
        ],
    )


def _stability() -> Result:
    losses, errors = [], []
    for count in 4, 7, 10:
        design, truth = np.vander(np.linspace(0, 1, 30), count), np.ones(count)
        bases = gram_schmidt(design), gram_schmidt(design, modified=True), np.linalg.qr(design), givens_qr(design)
        start = count - 1, np.linalg.cond(design)
        losses.append((*start, *(orthogonality_loss(q) for q, _ in bases)))
        errors.append(
            (*start, *(relative_error(way(design, design @ truth), truth) for way in (by_qr, by_normal_equations)))
        )
    first, ways = ["degree", "condition number"], ["classical", "modified", "Householder", "Givens"]
    return Result(
        tables={
            "losses": table(
                losses, first + ways, "The Frobenius norm of QᵀQ − I, for the powers of 30 points in [0, 1]."
            ),
            "errors": table(
                errors, [*first, "QR", "normal equations"], "The relative error of a polynomial's coefficients."
            ),
        }
    )


def rotate_stretch_rotate() -> Result:
    """Take a matrix apart by its SVD, and follow one unit vector through the three factors."""
    u, singular, v_t = linalg.svd(TALL, full_matrices=False)
    x = np.array([0.243, 0.97]) / np.hypot(0.243, 0.97)
    turns = np.linspace(0, 2 * np.pi, 100)
    circle = np.array([np.cos(turns), np.sin(turns)])
    figure, grid = figures.panels(3, height=2.1)
    maps = {"x": np.eye(2), "Rotated: Vᵀx": v_t, "Stretched: SVᵀx": singular[:, None] * v_t}
    for axes, (title, mapping) in zip(grid, maps.items(), strict=True):
        axes.plot(*mapping @ circle)
        axes.annotate("", mapping @ x, (0, 0), arrowprops={"arrowstyle": "->", "color": figures.ORANGE, "shrinkB": 0})
        axes.set(title=title, xlabel="First coordinate", ylabel="Second" if axes is grid[0] else "")
        axes.set_aspect("equal", adjustable="datalim")
    stages = {name: mapping @ x for name, mapping in maps.items()} | {"Placed in four dimensions: USVᵀx": TALL @ x}
    terms = sum(value * np.outer(left, right) for left, value, right in zip(u.T, singular, v_t, strict=True))
    rows = [(name, vector_text(vector), linalg.norm(vector)) for name, vector in stages.items()]
    return Result(
        values={"first": singular[0], "second": singular[1], "length": linalg.norm(TALL @ x)},
        tables={"stages": table(rows, ["stage", "vector", "length"], "One unit vector on its way through A.")},
        figures={
            "factors": draw_matrices({"A": TALL, "U": u, "S": np.diag(singular), "Vᵀ": v_t}, "A = USVᵀ."),
            "stages": Figure(figure, "The unit circle and x under Vᵀ and then S.", "Two circles and an ellipse."),
        },
        checks=[
            equal("terms", "The rank-one terms sum to A", terms, TALL, "factors"),
            agreement("orthonormal", "U and V are orthonormal", max(map(orthogonality_loss, (u, v_t))), "factors"),
            equal("gram", "AᵀA has the eigenvalues σ²", linalg.eigvalsh(TALL.T @ TALL)[::-1], singular**2, "factors"),
        ],
    )


def signal_separation(rng: np.random.Generator, *, length: int = 1000) -> Result:
    """Unmix three signals by the GSVD of their mixtures and the mixtures' successive differences."""
    time = np.linspace(0, 1, length)
    sources = {"Slow wave": np.sin(6 * np.pi * time), "Square wave": np.sign(np.sin(20 * np.pi * time + 0.1))}
    sources["Noise"] = rng.normal(size=length)
    mixed = np.column_stack(list(sources.values())) @ np.array([[1, 0.6, 0.8], [0.7, 1, -0.6], [0.8, -0.9, 1]])
    mixed -= mixed.mean(axis=0)
    found = generalized_svd(mixed, np.diff(mixed, axis=0))
    figure, grid = figures.panels(6, height=1.4, sharex=True)
    rows = []
    for k, (name, source) in enumerate(sources.items()):
        best_mixture = max(abs(np.corrcoef(source, column)[0, 1]) for column in mixed.T)
        rows.append(
            (name, found.cosines[k], found.sines[k], best_mixture, abs(np.corrcoef(source, found.u[:, k])[0, 1]))
        )
        for axes, title, signal in (grid[k], "Mixture", mixed), (grid[3 + k], "Separated", found.u):
            axes.plot(time, signal[:, k], linewidth=0.5)
            axes.set(title=f"{title} {k + 1}", yticks=[], xlabel="Time" if title == "Separated" else "")
    headers = ["source", "cosine", "sine", "best mixture", "separated"]
    return Result(
        values={"least_correlation": min(row[-1] for row in rows)},
        tables={
            "sources": table(rows, headers, "The last two columns are absolute correlations with the true source.")
        },
        figures={"signals": Figure(figure, "Three mixtures, and the columns of U.", "Noisy traces above clean ones.")},
    )
