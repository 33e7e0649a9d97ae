"""Free space as a graph small enough to solve, however large its image."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from beag_studies.hitting import hitting_times, hitting_times_from

TARGET_PATCHES = 30_000


@dataclass(frozen=True)
class Patches:
    """A patch is a connected part of one square block of pixels, so that coarsening neither
    opens a thin wall nor closes a narrow door. All lengths are in pixels."""

    side: int
    number: np.ndarray  # [rows, columns]: each pixel's patch, or -1
    areas: np.ndarray  # [patches]
    centres: np.ndarray  # [patches, 2] row and column; a pixel's centre is at +0.5
    borders: sparse.csr_matrix  # [patches, patches]: the length that two patches share

    @classmethod
    def cover(cls, region: np.ndarray, target_count: int = TARGET_PATCHES) -> "Patches":
        side = math.ceil(math.sqrt(region.sum() / target_count))
        # Blank lines between the blocks let one labelling pass treat each by itself.
        rows, columns = (np.arange(size) + np.arange(size) // side for size in region.shape)
        spread = np.zeros((rows[-1] + 1, columns[-1] + 1), bool)
        spread[np.ix_(rows, columns)] = region
        labels, count = ndimage.label(spread)
        number = labels[np.ix_(rows, columns)] - 1

        inside = number[region]
        areas = np.bincount(inside)
        sums = [np.bincount(inside, axis + 0.5) for axis in np.nonzero(region)]
        borders = sparse.csr_matrix((count, count))
        for near, far in (number[:-1], number[1:]), (number[:, :-1], number[:, 1:]):
            cross = (near != far) & (near >= 0) & (far >= 0)
            pairs = (near[cross], far[cross])
            borders += sparse.csr_matrix((np.ones(cross.sum()), pairs), shape=borders.shape)
        return cls(side, number, areas, np.transpose(sums / areas), borders + borders.T)

    def walk_steps(self, targets: np.ndarray) -> np.ndarray:
        """[patches] expected steps to reach `targets` [patches] bool, for a walk that tries one
        of the four neighbouring pixels each step and stays put if it is blocked."""
        return hitting_times(self.borders / (4 * self.side), targets, self.areas.astype(float))

    def walk_steps_from(self, patch: int) -> np.ndarray:
        """[patches] expected steps of the same walk from `patch` to each patch."""
        return hitting_times_from(self.borders / (4 * self.side), patch, self.areas.astype(float))

    def distances_from(self, patch: int) -> np.ndarray:
        """[patches] shortest paths in eight directions."""
        tails, heads = (self.borders + self.borders @ self.borders).nonzero()
        lengths = np.linalg.norm(self.centres[tails] - self.centres[heads], axis=1)
        graph = sparse.csr_matrix((lengths, (tails, heads)), shape=self.borders.shape)
        distances: np.ndarray = dijkstra(graph, indices=patch)
        return distances

    def image(self, values: np.ndarray) -> np.ndarray:
        """[rows, columns] of `values` [patches]; NaN outside the region."""
        return np.append(values, np.nan).astype(np.float32)[self.number]
