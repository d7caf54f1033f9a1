"""The flip experiment in NumPy, SciPy and Numba: draw a batch of q, project or sample, and count."""

import statistics
import timeit
from collections.abc import Callable
from functools import cache, partial

import inversions
import lstsq_peer
import numba
import numpy as np
from accuracy import require_accurate
from cores import Peer
from inline_random import fill_normals
from racetrack import Reals

BATCH_ENTRIES = 1 << 15  # hides Python's overhead, and stays in the cache
MOST_FOR_LOOPS = 32  # d
MOST_FOR_ALL_PAIRS = 400  # N; about where sorting catches up

Fit = Callable[[int, Reals, Reals], None]  # from a seed and a row of q for each trial, fills the fits


@numba.njit(fastmath=True)
def sum_sq_errors(qs: Reals, fits: Reals) -> float:
    total = 0.0
    for trial in range(len(qs)):
        sq_error = sq_length = 0.0
        for i in range(qs.shape[1]):
            sq_error += (fits[trial, i] - qs[trial, i]) ** 2
            sq_length += qs[trial, i] ** 2
        total += sq_error / sq_length
    return total


def flip_rate(n: int, fit: Fit, trials: int, seed: int) -> float:
    """The entries of a fit are exchangeable, so q is sorted before it is fitted, and no order need be kept."""
    rng = np.random.Generator(np.random.SFC64(seed))
    batch = min(trials, max(1, BATCH_ENTRIES // n))
    buffers = np.empty((2, batch, n))
    count = inversions.by_all_pairs if n <= MOST_FOR_ALL_PAIRS else inversions.by_sorting
    flips = 0
    for done in range(0, trials, batch):
        qs, fits = buffers[:, : trials - done]
        rng.random(out=qs).sort(axis=1)
        fit(int(rng.integers(1 << 63)), qs, fits)
        sum_sq_errors(qs, fits)  # qflip reports it too
        flips += count(fits)
    return flips / (trials * n * (n - 1) / 2)


@numba.njit(fastmath=True)
def fit_from_shares(seed: int, qs: Reals, fits: Reals, shares: Reals) -> None:
    fill_normals(np.uint64(seed), fits.reshape(-1))
    for trial, share in enumerate(shares):
        q, noise = qs[trial], fits[trial]
        sq_q = sq_noise = cross = 0.0
        for i in range(len(q)):
            sq_q += q[i] ** 2
            sq_noise += noise[i] ** 2
            cross += q[i] * noise[i]
        scale = np.sqrt(share * (1 - share) * sq_q / (sq_noise - cross**2 / sq_q))
        for i in range(len(q)):
            noise[i] = (share - scale * cross / sq_q) * q[i] + scale * noise[i]


def sample(d: int, seed: int, qs: Reals, fits: Reals) -> None:
    trials, n = qs.shape
    fit_from_shares(seed, qs, fits, np.random.default_rng(seed).beta(d / 2, (n - d) / 2, trials))


def sample_peers(n: int, d: int) -> dict[str, Peer]:
    return {"NumPy and Numba": partial(flip_rate, n, partial(sample, d))}


def lstsq_peers(n: int, d: int) -> dict[str, Peer]:
    """Each is first held to qflip's accuracy on a few trials."""
    ways = {}
    for name, precision, dtype in (("SciPy float32, refined", "s", np.float32), ("SciPy float64", "d", np.float64)):
        ways[name] = partial(lstsq_peer.project_by_cholesky, np.empty((d, n), dtype), *lstsq_peer.routines(precision))
    if d <= MOST_FOR_LOOPS:
        ways["Numba Gram–Schmidt"] = partial(lstsq_peer.project_by_loops, np.empty((d, n)))
    qs, fits = np.random.default_rng(0).random((2, 1, n))
    for fit in ways.values():
        for seed in range(max(1, min(20, 100_000 // (n * d)))):
            fit(seed << 40, qs, fits)
            require_accurate(fit.args[0][None], qs, fits)
    return {name: partial(flip_rate, n, fit) for name, fit in ways.items()}


@cache
def grid_peers(n: int, dimensions: range) -> dict[str, Peer]:
    """Solves each cell in turn, by the variant that is fastest for it."""

    def cost(peer: Peer) -> float:
        return min(timeit.repeat(partial(peer, 3, 0), number=1, repeat=3))

    cells = [min(lstsq_peers(n, d).values(), key=cost) for d in dimensions]

    def mean_rate(trials: int, seed: int) -> float:
        return statistics.fmean(cell(trials, seed * len(cells) + number) for number, cell in enumerate(cells))

    return {"SciPy, cell by cell": mean_rate}
