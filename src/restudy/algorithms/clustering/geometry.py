"""What the Voronoi diagram of sites in the plane leads to."""

from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, HalfspaceIntersection


def delaunay_edges(sites: np.ndarray) -> set[tuple[int, int]]:
    return {edge for triangle in Delaunay(sites).simplices.tolist() for edge in combinations(sorted(triangle), 2)}


def gabriel_edges(sites: np.ndarray) -> set[tuple[int, int]]:
    """The pairs that are the diameter of a circle with no site inside, which would see them at an obtuse angle."""
    pairs = combinations(range(len(sites)), 2)
    return {(i, j) for i, j in pairs if (((sites - sites[i]) * (sites - sites[j])).sum(axis=1) >= 0).all()}


def natural_neighbours(sites: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The cell of a new point inside the sites' hull, and the polygon that it takes from each site's cell."""
    if Delaunay(sites).find_simplex(point) < 0:
        raise ValueError("The cell of a point outside the sites' convex hull has no finite area.")
    corners = HalfspaceIntersection(_nearer(point, sites), point).intersections
    cell = corners[ConvexHull(corners).vertices]
    taken = []
    for site in sites:
        polygon = cell
        for halfplane in _nearer(site, sites):
            polygon = _clip(polygon, halfplane)
        taken.append(polygon)
    return cell, taken


def area(polygon: np.ndarray) -> float:
    x, y = polygon.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def _nearer(site: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """For each rival, the (a, b, c) with ax + by + c <= 0 wherever the site is at least as near."""
    normals = rivals - site
    return np.column_stack([normals, -(normals * (rivals + site) / 2).sum(axis=1)])


def _clip(polygon: np.ndarray, halfplane: np.ndarray) -> np.ndarray:
    excess, kept = polygon @ halfplane[:2] + halfplane[2], []
    for end in range(len(polygon)):
        if excess[end - 1] * excess[end] < 0:
            share = excess[end - 1] / (excess[end - 1] - excess[end])
            kept.append(polygon[end - 1] + share * (polygon[end] - polygon[end - 1]))
        if excess[end] <= 0:
            kept.append(polygon[end])
    return np.array(kept).reshape(-1, 2)
