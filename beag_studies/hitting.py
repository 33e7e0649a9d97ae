"""Expected hitting times of a random walk, by sparse solves."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu


def hitting_times(
    rates: sparse.csr_matrix, targets: np.ndarray, masses: np.ndarray | None = None
) -> np.ndarray:
    """[nodes] expected time until the walk first reaches one of `targets` [nodes] bool.

    The walk goes from i to j at `rates[i, j] / masses[i]`, so with unit masses a transition
    matrix gives steps. Every node must lead to a target.
    """
    others = np.flatnonzero(~targets)
    masses = np.ones(len(targets)) if masses is None else masses
    times = np.zeros(len(targets))
    times[others] = _grounded_laplacian(rates, others).solve(masses[others])
    return times


def hitting_times_from(rates: sparse.csr_matrix, start: int, masses: np.ndarray) -> np.ndarray:
    """[nodes] expected time from `start` until the walk first reaches each node.

    For symmetric `rates`, where a round trip takes the total mass times the effective
    resistance. That costs a solve per node, so it suits a few thousand.
    """
    others = np.delete(np.arange(len(masses)), start)
    laplacian = _grounded_laplacian(rates, others)
    resistances = [laplacian.solve(1.0 * (others == node))[at] for at, node in enumerate(others)]
    times = np.zeros(len(masses))
    times[others] = masses.sum() * np.array(resistances) - laplacian.solve(masses[others])
    return times


def _grounded_laplacian(rates: sparse.csr_matrix, kept: np.ndarray) -> SuperLU:
    laplacian = sparse.diags(rates @ np.ones(rates.shape[0])) - rates
    return splu(laplacian.tocsr()[kept][:, kept].tocsc(), permc_spec="MMD_AT_PLUS_A")
