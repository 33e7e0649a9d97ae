"""Expected hitting times of a random walk, by one sparse solve."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve


def hitting_times(
    rates: sparse.csr_matrix, targets: np.ndarray, masses: np.ndarray | None = None
) -> np.ndarray:
    """[nodes] expected time until the walk first reaches one of `targets` [nodes] bool.

    The walk goes from i to j at `rates[i, j] / masses[i]`, so with unit masses a transition
    matrix gives steps. Every node must lead to a target.
    """
    others = np.flatnonzero(~targets)
    laplacian = sparse.diags(rates @ np.ones(len(targets))) - rates
    masses = np.ones(len(targets)) if masses is None else masses
    times = np.zeros(len(targets))
    if len(others):
        system = laplacian.tocsr()[others][:, others].tocsc()
        times[others] = spsolve(system, masses[others], permc_spec="MMD_AT_PLUS_A")
    return times
