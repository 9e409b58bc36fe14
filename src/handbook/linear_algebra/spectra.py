"""What eigenvalues say about a matrix and its powers, and how they are computed."""

import numpy as np
from scipy import linalg

from handbook.linear_algebra.parts import TALL, A, B, equal, table, together, vector_text
from restudy import Figure, Result
from restudy.algorithms.matrices.iterations import power_method, qr_iteration, svd_by_deflation
from restudy.analyses.matrices.matrix import agreement, draw_matrices, orthogonality_loss, relative_error
from restudy.reporting import figures

DESIGN = np.array([[4.0, 1, 0], [1, 3, 1], [0, 1, 2], [1, 0, 1]])
GRAM = DESIGN.T @ DESIGN


def eigenvalue_facts() -> Result:
    """Diagonalize matrices, find one that cannot be, and read a linear system's fate from its eigenvalues."""
    return together(_diagonalized(), _multiplicities(), _dynamics())


def _diagonalized() -> Result:
    rows, checks = [], []
    for name, matrix, (values, vectors) in ("A", A, np.linalg.eig(A)), ("B", B, np.linalg.eigh(B)):
        minors = (np.trace(matrix) ** 2 - np.trace(matrix @ matrix)) / 2
        polynomial = np.array([1, -np.trace(matrix), minors, -linalg.det(matrix)])
        values, vectors = values.real, vectors.real
        spectra = np.sort(np.roots(polynomial).real), np.sort(values)
        rows.append((name, vector_text(polynomial), *map(vector_text, spectra), values.sum(), np.trace(matrix)))
        error = relative_error((vectors * values**20) @ linalg.inv(vectors), np.linalg.matrix_power(matrix, 20))
        checks.append(agreement(f"power_{name}", f"VΛ²⁰V⁻¹ = {name}²⁰", error, "roots"))
    right = linalg.svd(TALL)[2]
    checks += [
        agreement("orthogonal", "B's eigenvectors are orthonormal", orthogonality_loss(vectors), "roots"),
        equal(
            "gram",
            "A Gram matrix's eigenpairs are the squared singular values with the right singular vectors",
            TALL.T @ TALL @ right.T,
            right.T * linalg.svdvals(TALL) ** 2,
            "roots",
        ),
    ]
    headers = ["matrix", "coefficients", "roots", "eigenvalues", "sum", "trace"]
    return Result(tables={"roots": table(rows, headers, "Characteristic polynomials, from λ³ down.")}, checks=checks)


def _multiplicities() -> Result:
    rows = []
    for name, matrix in {
        "Identity": np.eye(2),
        "Jordan block, rows (1, 1) and (0, 1)": np.triu(np.ones((2, 2))),
    }.items():
        algebraic, geometric = (
            np.isclose(linalg.eigvals(matrix), 1).sum(),
            linalg.null_space(matrix - np.eye(2)).shape[1],
        )
        rows.append((name, algebraic, geometric, bool(algebraic == geometric)))
    headers = ["matrix", "algebraic", "geometric", "has an eigenbasis"]
    return Result(tables={"jordan": table(rows, headers, "The multiplicities of the eigenvalue 1.")})


def _dynamics() -> Result:
    from scipy.integrate import solve_ivp

    figure, (left, right) = figures.panels(2, height=2.7)
    for radius, style in (0.9, "-"), (1.1, "--"):
        matrix = np.array([[radius, 2], [0, 0.7]])
        left.semilogy(
            [linalg.norm(np.linalg.matrix_power(matrix, k) @ [0, 1]) for k in range(41)], style, label=f"ρ = {radius}"
        )
    left.set(title="Repeated products", xlabel="Step k", ylabel="Length of Aᵏx")
    system, force, start = np.array([[-2.0, 1], [2, -3]]), np.array([1.0, 4]), np.array([3.0, 0])
    times, (values, vectors) = np.linspace(0, 4, 21), np.linalg.eig(system)
    rest = -linalg.solve(vectors, force) / values
    decoupled = rest + (linalg.solve(vectors, start) - rest) * np.exp(np.outer(times, values))
    exact = (decoupled @ vectors.T).real
    stepped = solve_ivp(lambda _, x: system @ x + force, (0, 4), start, t_eval=times, rtol=1e-10, atol=1e-12).y.T
    right.plot(times, exact, label=["x₁", "x₂"])
    right.plot(times, stepped, "k.", markersize=3)
    right.set(title="A forced system", xlabel="Time", ylabel="State")
    left.legend()
    right.legend()
    caption = (
        "Left: A has the rows (ρ, 2) and (0, 0.7). Right: lines from the eigenvectors, dots from Runge-Kutta steps."
    )
    return Result(
        values={"rates": vector_text(np.sort(values.real)), "rest": vector_text((vectors @ rest).real)},
        figures={"dynamics": Figure(figure, caption, "A length that grows, one that decays, and two settling curves.")},
        checks=[agreement("integrator", "The two solutions agree", relative_error(stepped, exact), "dynamics", 1e-8)],
    )


def eigenvalue_iterations() -> Result:
    """Watch the power method, its variants and the QR algorithm converge to LAPACK's eigenvalues."""
    return together(_power(), _qr_algorithm())


def _power(steps: int = 15, shift: float = 5, guess: float = 8) -> Result:
    truth, start = linalg.eigvalsh(GRAM)[::-1], np.ones(3)
    plain = power_method(lambda v: DESIGN.T @ (DESIGN @ v), start, steps)
    shifted = power_method(lambda v: GRAM @ v - shift * v, start, steps)
    factors = linalg.lu_factor(GRAM - guess * np.eye(3))
    inverse = power_method(lambda v: linalg.lu_solve(factors, v), start, steps)
    estimates = {"Largest entry": plain.scalings, f"Largest entry, shifted by {shift}": shifted.scalings + shift}
    errors = {
        name: np.abs(found - truth[0]) for name, found in (estimates | {"Rayleigh quotient": plain.rayleigh}).items()
    }
    u, singular, v_t = svd_by_deflation(DESIGN, start, 40)
    found = [
        (f"Shifted by {shift}", shifted.rayleigh[-1] + shift, truth[0]),
        (f"Inverse iteration near {guess}", guess + 1 / inverse.rayleigh[-1], truth[1]),
        *((f"Deflation, term {k + 1}", singular[k] ** 2, truth[k]) for k in range(3)),
    ]
    rows = [(*row, abs(row[1] - row[2])) for row in found]
    rate, rayleigh_rate = (errors[name][-3] / errors[name][-4] for name in ("Largest entry", "Rayleigh quotient"))
    caption = "The error in the largest eigenvalue."
    return Result(
        values={"ratio": truth[1] / truth[0], "rate": rate, "rayleigh_rate": rayleigh_rate},
        tables={"variants": table(rows, ["variant", "eigenvalue", "LAPACK", "difference"], "The variants' results.")},
        figures={
            "power": figures.lines(range(1, steps + 1), errors, xlabel="Step", ylabel="Error", caption=caption, log="y")
        },
        checks=[
            equal(
                "vectors",
                "Deflation finds LAPACK's vectors but for signs",
                np.abs(v_t @ linalg.svd(DESIGN)[2].T),
                np.eye(3),
                "variants",
            ),
            equal("svd", "Its terms are an SVD of X", (u * singular) @ v_t, DESIGN, "variants"),
        ],
    )


def _qr_algorithm() -> Result:
    iterates, truth = qr_iteration(GRAM, 30), linalg.eigvalsh(GRAM)[::-1]
    diagonals, below = iterates.diagonal(0, 1, 2), abs(iterates.diagonal(-1, 1, 2))
    rows = [(k, *diagonals[k], *below[k]) for k in (0, 1, 2, 5, 10, 30)]
    headers = ["step", "a₁₁", "a₂₂", "a₃₃", "|a₂₁|", "|a₃₂|"]
    return Result(
        tables={"qr": table(rows, headers, "The diagonal and the subdiagonal under the QR algorithm.")},
        figures={
            "gram": draw_matrices(
                {"X": DESIGN, "XᵀX": GRAM, "Eigenvalues": truth}, "The example, with LAPACK's eigenvalues."
            )
        },
        checks=[equal("qr", "The last diagonal holds LAPACK's eigenvalues", diagonals[-1], truth, "qr")],
    )
