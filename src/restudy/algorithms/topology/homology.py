"""Homology of a simplicial complex over the integers modulo a prime, by elimination."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

Simplex = tuple[int, ...]


@dataclass(frozen=True)
class Homology:
    """One dimension of a complex. `generators` has a column for each hole and a row for each simplex."""

    simplices: list[Simplex]
    boundary: np.ndarray
    reduced: np.ndarray
    cycles: int
    generators: np.ndarray

    @property
    def betti(self) -> int:
        return self.generators.shape[1]


def closure(simplices: Iterable[Sequence[int]]) -> list[list[Simplex]]:
    """The simplices and all their faces: a sorted list for each dimension."""
    faces: dict[int, set[Simplex]] = {}
    for simplex in simplices:
        for size in range(1, len(simplex) + 1):
            faces.setdefault(size, set()).update(combinations(sorted(simplex), size))
    return [sorted(faces[size]) for size in sorted(faces)]


def boundary_matrix(faces: Sequence[Simplex], simplices: Sequence[Simplex], field: int) -> np.ndarray:
    """A column for each simplex, holding (-1)^i in the row of the face that lacks its i-th vertex."""
    row_of = {face: row for row, face in enumerate(faces)}
    matrix = np.zeros((len(faces), len(simplices)), int)
    for column, simplex in enumerate(simplices if faces else []):
        for i in range(len(simplex)):
            matrix[row_of[simplex[:i] + simplex[i + 1 :]], column] = (-1) ** i % field
    return matrix


def reduce_columns(matrix: np.ndarray, field: int) -> tuple[np.ndarray, np.ndarray, set[int]]:
    """Subtract earlier columns from later ones until no two end in the same row.

    Returns the reduced matrix R, the column operations V with R = matrix @ V, and the rows in which columns end.
    """
    reduced, operations = np.array(matrix % field, order="F"), np.eye(matrix.shape[1], dtype=int, order="F")
    ending_in: dict[int, int] = {}
    for column in range(matrix.shape[1]):
        while reduced[:, column].any():
            row = int(np.flatnonzero(reduced[:, column])[-1])
            earlier = ending_in.setdefault(row, column)
            if earlier == column:
                break
            factor = reduced[row, column] * pow(int(reduced[row, earlier]), -1, field)
            for part in (reduced, operations):
                part[:, column] = (part[:, column] - factor * part[:, earlier]) % field
    return reduced, operations, set(ending_in)


def homology(simplices: list[list[Simplex]], field: int = 2) -> list[Homology]:
    """The homology in each dimension of a complex, given as `closure` returns it.

    A column that reduces to zero marks a cycle. That cycle is a hole unless a reduced boundary from one dimension up
    ends in the same simplex.
    """
    groups = []
    filled: set[int] = set()
    for dimension in reversed(range(len(simplices))):
        boundary = boundary_matrix(simplices[dimension - 1] if dimension else [], simplices[dimension], field)
        reduced, operations, endings = reduce_columns(boundary, field)
        cycles = np.flatnonzero(~reduced.any(axis=0)).tolist()
        holes = [column for column in cycles if column not in filled]
        groups.append(Homology(simplices[dimension], boundary, reduced, len(cycles), operations[:, holes]))
        filled = endings
    return groups[::-1]


def alternating_sum(counts: Iterable[int]) -> int:
    """The Euler characteristic, from either the simplex counts or the Betti numbers."""
    return sum((-1) ** dimension * count for dimension, count in enumerate(counts))
