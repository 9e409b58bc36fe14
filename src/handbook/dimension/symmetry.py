"""Bases that a symmetry chooses: shifts, flipped answers and permutations."""

from itertools import pairwise, permutations, product

import numpy as np
import pandas as pd
from scipy.linalg import circulant

from restudy import Check, Figure, Result, Table
from restudy.algorithms.dimension.scaling import classical_mds, walsh_hadamard
from restudy.columns import numeric_rows
from restudy.reporting import figures

_ORDERS = list(permutations(range(3)))


def fourier_image(data: pd.DataFrame, *, x: str, y: str, column: str, cycles: int = 6) -> Result:
    """Keep the low frequencies of a grid of values, and diagonalize the covariance of one row's cyclic shifts."""
    image = numeric_rows(data, [x, y, column]).pivot(index=y, columns=x, values=column).to_numpy(float)
    spectrum = np.fft.fftshift(np.fft.fft2(image))
    up, across = (np.arange(length) - length // 2 for length in image.shape)
    kept = np.hypot(up[:, None], across) <= cycles
    rebuilt = np.fft.ifft2(np.fft.ifftshift(spectrum * kept)).real
    figure, grid = figures.panels(4, columns=2, height=2.1)
    shown = {"Image": image, "Spectrum (log₁₀)": np.log10(np.abs(spectrum)), "Rebuilt": rebuilt}
    for axes, (title, picture) in zip(grid, (shown | {"Error": image - rebuilt}).items(), strict=True):
        figure.colorbar(axes.imshow(picture, origin="lower"), shrink=0.8)
        axes.set(title=title, xticks=[], yticks=[])

    row = image[len(image) // 2]
    waves = np.fft.fft(np.eye(len(row)), norm="ortho")
    rotated = np.abs(waves @ np.cov(circulant(row)) @ waves.conj().T)
    diagonal = np.allclose(rotated, np.diag(rotated.diagonal()), atol=1e-9)
    finding = f"In the Fourier basis, the covariance of the {len(row)} shifts of a row is diagonal to nine decimals."
    caption = f"An image rebuilt from the frequencies of at most {cycles} cycles."
    return Result(
        values={"kept": kept.sum(), "pixels": image.size, "variance_lost": (image - rebuilt).var() / image.var()},
        figures={"filter": Figure(figure, caption, "An image, its spectrum, a smoother copy and their difference.")},
        checks=[Check("fourier_is_pca", diagonal, finding, "Suspect the FFT.")],
    )


def walsh_energies(counts: np.ndarray) -> np.ndarray:
    """The squared Walsh coefficients of 2^q counts, summed by the number of questions that each involves."""
    return np.bincount(np.bitwise_count(np.arange(len(counts))), walsh_hadamard(counts[None])[0] ** 2)


def ranking_energies(counts: np.ndarray) -> dict[str, float]:
    """Project the counts of the six orders of three items on each isotypic subspace, by its character."""
    matrices = np.eye(3)[_ORDERS]
    characters = {
        "uniform": lambda _: 1,
        "positions": lambda matrix: np.trace(matrix) - 1,
        "parity": np.linalg.det,
    }
    energies = {}
    for name, character in characters.items():
        projection = np.array([[character(g @ h.T) for h in matrices] for g in matrices]) * character(np.eye(3)) / 6
        energies[name] = float(counts @ projection @ counts)
    return energies


def survey_spectra(rng: np.random.Generator, *, people: int = 2000) -> Result:
    """Decompose simulated yes-no answers with one linked pair of questions, and simulated rankings with a favourite."""
    answers = np.array(list(product([-1, 1], repeat=4)))
    odds = np.exp(0.3 * answers[:, 0] + 0.6 * answers[:, 1] * answers[:, 2])
    energies = walsh_energies(rng.multinomial(people, odds / odds.sum()))[1:]
    orders = pd.DataFrame({"order": range(1, 5), "energy": energies, "share": energies / energies.sum()})
    appeal = np.array([0.5 ** order.index(0) for order in _ORDERS])
    parts = ranking_energies(rng.multinomial(people, appeal / appeal.sum()))
    subspaces = pd.DataFrame({"subspace": list(parts), "dimension": [1, 4, 1], "energy": list(parts.values())})
    return Result(
        values={"pairs": orders.share[1], "positions": parts["positions"] / (parts["positions"] + parts["parity"])},
        tables={
            "orders": Table(orders, "Energy by order of interaction, without the constant.", row_level=False),
            "rankings": Table(subspaces, f"The energy of {people:,} rankings in each subspace.", row_level=False),
        },
    )


def _irreducible_basis() -> np.ndarray:
    """Columns: the trivial and sign representations of S₃, then the four matrix entries of the standard one."""
    plane = np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])
    matrices = np.eye(3)[_ORDERS]
    standard = (plane @ matrices @ plane.T).reshape(6, 4)
    return np.column_stack([np.ones(6), np.linalg.det(matrices), np.sqrt(2) * standard]) / np.sqrt(6)


def symmetric_components(rng: np.random.Generator, *, copies: int = 2) -> Result:
    """Augment data with the six permutations of three items, and split its covariance and an MDS by symmetry."""
    matrices = np.eye(3)[_ORDERS]
    regular = [[[np.array_equal(g @ h, k) for h in matrices] for k in matrices] for g in matrices]
    actions = [np.kron(action, np.eye(copies)) for action in regular]
    width = 6 * copies
    sample = rng.normal(size=(50, width)) @ rng.normal(size=(width, width))
    covariance = np.cov(np.vstack([sample @ action.T for action in actions]).T)
    basis = np.kron(_irreducible_basis(), np.eye(copies))
    adapted = basis.T @ covariance @ basis
    edges = copies * np.array([0, 1, 2, 4])
    blocks = [np.linalg.eigvalsh(adapted[low:high, low:high]) for low, high in pairwise(edges)]
    from_blocks = np.sort(np.concatenate([*blocks, blocks[-1]]))

    figure, (left, middle, right) = figures.panels(3, height=2.2)
    for axes, matrix, title in [(left, covariance, "Covariance"), (middle, adapted, "In the adapted basis")]:
        axes.imshow(matrix, cmap="RdBu", vmin=-np.abs(matrix).max(), vmax=np.abs(matrix).max())
        axes.set(title=title, xticks=[], yticks=[])
    for name, values, marker in zip(["trivial", "sign", "standard"], blocks, "os^", strict=True):
        places = np.isclose(from_blocks[::-1, None], values).any(axis=1)
        right.plot(np.flatnonzero(places) + 1, from_blocks[::-1][places], marker, markersize=4, label=name)
    right.set(title="Eigenvalues", xlabel="Component", xticks=range(2, width + 1, 2))
    right.legend()

    positions = np.argsort(_ORDERS)
    signs = np.sign(positions[:, [0, 0, 1]] - positions[:, [1, 2, 2]])
    swaps = (signs[:, None] != signs).sum(axis=2)
    eigenvalues = pd.Series(classical_mds(swaps, 2).eigenvalues.round(9), name="eigenvalue")
    table = eigenvalues.value_counts(sort=False).reset_index(name="multiplicity")
    commutes = all(np.allclose(action @ covariance, covariance @ action) for action in actions)
    same = np.allclose(from_blocks, np.linalg.eigvalsh(covariance))
    caption = "The covariance of the augmented data splits into blocks. White is zero."
    return Result(
        values={"saving": 6**3 / (1**3 + 1**3 + 2**3)},
        tables={"mds": Table(table, "MDS of the six rankings, by the number of adjacent swaps.", row_level=False)},
        figures={"blocks": Figure(figure, caption, "A full matrix, a block-diagonal one, and paired eigenvalues.")},
        checks=[
            Check("commutes", commutes, "The covariance commutes with all six permutations.", "Check the action."),
            Check("blocks", same, f"Three small blocks give all {width} eigenvalues.", "Check the basis."),
        ],
    )
