"""The factors, the rank and the eigenvalues of a matrix that is given as a table's columns."""

from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd
from scipy import linalg

from restudy.analyses.matrices.matrix import (
    EPSILON,
    agreement,
    draw_matrices,
    is_symmetric,
    orthogonality_loss,
    relative_error,
    require_square,
    stored_matrix,
    whole_matrix,
)
from restudy.errors import StudyError
from restudy.reporting.numbers import number
from restudy.result import Check, Result, Table

Factorization = Literal["lu", "cholesky", "ldl", "qr", "pivoted_qr", "svd"]
_NEARLY_DEPENDENT = 1e6  # round-off splits a double eigenvalue's one vector into two that are about 1e-8 apart


def factorize_matrix(data: pd.DataFrame, *, columns: list[str], factorization: Factorization = "qr") -> Result:
    """Write a matrix as a product of triangular, diagonal or orthonormal factors, and multiply them back.

    Each factor is stored in full, under its letter. The figure shows 0 for an entry that is round-off beside the
    factor's largest.

    factorization: `lu` is for a square matrix, `cholesky` and `ldl` for a positive definite one. `qr`, `pivoted_qr`
        and `svd` take any shape, and give the reduced factors.
    """
    matrix = whole_matrix(data, columns)
    factors = _factors(matrix, factorization)
    error, product = relative_error(reduce(np.matmul, factors.values()), matrix), "".join(factors)
    checks = [agreement("reconstructs", f"{product} gives A back", error, "factors")]
    for name, factor in factors.items():
        if name in ("Q", "Vᵀ") or (name, factorization) == ("U", "svd"):
            loss = orthogonality_loss(factor.T if name == "Vᵀ" else factor)
            checks.append(agreement(f"orthonormal_{name[0]}", f"{name[0]} has orthonormal columns", loss, "factors"))
    return Result(
        values={"n": len(matrix), "error": error},
        tables={
            name.replace("ᵀ", "t"): stored_matrix(factor, f"The factor {name}.") for name, factor in factors.items()
        },
        figures={"factors": draw_matrices({"A": matrix} | factors, f"The factors of A = {product}.", row_level=True)},
        checks=checks,
    )


def _factors(matrix: np.ndarray, factorization: Factorization) -> dict[str, np.ndarray]:
    match factorization:
        case "lu":
            require_square(matrix, "LU", "Use `factorization: qr`.")
            return dict(zip("PLU", linalg.lu(matrix), strict=True))
        case "qr":
            return dict(zip("QR", linalg.qr(matrix, mode="economic"), strict=True))
        case "pivoted_qr":
            q, r, order = linalg.qr(matrix, mode="economic", pivoting=True)
            return {"Q": q, "R": r, "P": np.eye(len(order))[order]}
        case "svd":
            u, singular, v_t = linalg.svd(matrix, full_matrices=False)
            return {"U": u, "S": np.diag(singular), "Vᵀ": v_t}
    root = _cholesky(matrix)
    if factorization == "cholesky":
        return {"G": root, "Gᵀ": root.T}
    lower = root / np.diag(root)
    return {"L": lower, "D": np.diag(np.diag(root) ** 2), "Lᵀ": lower.T}


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    require_square(matrix, "Cholesky's method")
    if not is_symmetric(matrix):
        raise StudyError("The matrix is not symmetric. Put its rows in the columns' order, or use `factorization: lu`.")
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        smallest = number(linalg.eigvalsh(matrix)[0])
        raise StudyError(f"The matrix is not positive definite: its smallest eigenvalue is {smallest}.") from None


def matrix_rank_and_norms(data: pd.DataFrame, *, columns: list[str], tolerance: float | None = None) -> Result:
    """Find a matrix's rank from its singular values and from pivoted QR, with its norms and its null space.

    The columns are used in their own units, so one that is tiny beside the others counts as zero.

    tolerance: The share of the largest singular value that counts as zero. Default: the longer side times 2.2e-16.
        For measured entries, give their relative error.
    """
    matrix = whole_matrix(data, columns)
    if tolerance is not None and not 0 < tolerance < 1:
        raise StudyError(f"The tolerance must lie between 0 and 1, and is {tolerance}.", ("tolerance",))
    share = tolerance or max(matrix.shape) * EPSILON
    _, r, order = linalg.qr(matrix, mode="economic", pivoting=True)
    _, singular, v_t = linalg.svd(r[:, np.argsort(order)])
    diagonal = np.abs(np.diag(r))
    rank, qr_rank = (int(np.sum(sizes > share * sizes[0])) for sizes in (singular, diagonal))
    sizes = pd.DataFrame({"step": range(1, len(r) + 1), "singular_value": singular, "diagonal of R": diagonal})
    sizes["pivot_column"] = [columns[j] for j in order[: len(r)]]
    null_space = pd.DataFrame(v_t[rank:], columns=columns)
    return Result(
        values={
            "n": len(matrix),
            "rank": rank,
            "qr_rank": qr_rank,
            "threshold": share * singular[0],
            "spectral_norm": singular[0],
            "frobenius_norm": linalg.norm(matrix),
            "condition": singular[0] / singular[-1] if rank == len(singular) else None,
        },
        tables={
            "sizes": Table(sizes, f"Singular values beside pivoted QR. The rank is {rank}.", row_level=False),
            "null_space": Table(null_space, "Combinations of the columns that vanish.", shown=False, row_level=False),
        },
        checks=[
            Check(
                "clear_rank",
                rank == qr_rank,
                f"The singular values give rank {rank}, and pivoted QR gives {qr_rank}.",
                "A value lies near the tolerance, so the rank is a matter of choice. Go by the singular values.",
                about="sizes",
            )
        ],
    )


def matrix_eigenvalues(data: pd.DataFrame, *, columns: list[str]) -> Result:
    """Find a square matrix's eigenvalues and eigenvectors, largest modulus first, and check that they form a basis.

    columns: The matrix's columns, in the order of its rows.
    """
    matrix = whole_matrix(data, columns)
    require_square(matrix, "An eigendecomposition", "Use factorize_matrix with `factorization: svd`.")
    symmetric = is_symmetric(matrix)
    values, vectors = np.linalg.eigh(matrix) if symmetric else np.linalg.eig(matrix)
    order = np.argsort(-np.abs(values), kind="stable")
    values, vectors = values[order], vectors[:, order]
    residual = linalg.norm(matrix @ vectors - vectors * values) / linalg.norm(matrix)
    condition = np.linalg.cond(vectors)
    parts = {"real_part": values.real, "imaginary_part": values.imag, "modulus": np.abs(values)}
    drawn = {"Matrix": matrix, "Eigenvalues": values.real, "Eigenvectors": vectors.real}
    tables = {"vectors": stored_matrix(vectors.real, "The eigenvectors' real parts, one vector to a column.")}
    if values.imag.any():
        drawn |= {"Eigenvalues, imaginary part": values.imag, "Eigenvectors, imaginary part": vectors.imag}
        tables["vectors_imaginary"] = stored_matrix(vectors.imag, "The eigenvectors' imaginary parts.")
    basis = Check(
        "eigenbasis",
        condition < _NEARLY_DEPENDENT,
        f"The matrix of eigenvectors has a condition number of {number(condition)}.",
        "They are dependent or nearly so. Do not diagonalize with them, and expect few right digits in the values.",
        condition,
        "pairs",
    )
    return Result(
        values={"n": len(matrix), "symmetric": symmetric, "spectral_radius": abs(values[0]), "trace": np.trace(matrix)},
        tables=tables | {"eigenvalues": Table(pd.DataFrame(parts), "The eigenvalues.", shown=False, row_level=False)},
        figures={"pairs": draw_matrices(drawn, "The eigenvalues, and their vectors as columns.", row_level=True)},
        checks=[agreement("eigenpairs", "Av = λv for every pair", residual, "pairs"), basis],
    )
