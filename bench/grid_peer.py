"""A grid of d from one basis and one factorisation, as qflip does it, in SciPy and Numba."""

from functools import partial

import inversions
import numpy as np
from accuracy import require_accurate
from cores import Peer
from flip_peer import sum_sq_errors
from inline_random import fill_normals
from lstsq_peer import Matrix
from racetrack import Reals
from scipy.linalg import get_blas_funcs, get_lapack_funcs


def project_nested(basis: Matrix, in_cell: Matrix, q: Reals) -> Reals:
    """A row for each cell. The leading block of L factors the leading block of GᵀG, so masking between the two
    triangular solves gives each cell its own weights. In float32 they are refined with float64 residuals."""
    syrk, trsm = get_blas_funcs(("syrk", "trsm"), (basis,))
    [potrf] = get_lapack_funcs(("potrf",), (basis,))
    factor, _ = potrf(syrk(1, basis.T, trans=1, lower=1), lower=1, overwrite_a=1, clean=0)
    wide = basis.astype(np.float64, copy=False)
    fits, gradients, sq_before = np.zeros((len(in_cell), len(q))), (wide @ q)[:, None], 0.0
    for _ in range(8):
        half = trsm(1, factor, gradients, lower=1) * in_cell.T
        step = trsm(1, factor, half, lower=1, trans_a=1, overwrite_b=1).T @ wide
        fits += step
        sq_step = step[-1] @ step[-1]  # the widest cell is the slowest to converge
        if basis.itemsize == 8 or sq_step**2 <= 1e-19 * sq_before * (q @ q):
            break
        gradients, sq_before = ((q - fits) @ wide.T).T, sq_step
    return fits


def mean_rate(basis: Matrix, in_cell: Matrix, trials: int, seed: int) -> float:
    cells, n = len(in_cell), basis.shape[1]
    rng = np.random.Generator(np.random.SFC64(seed))
    flips = 0
    for _ in range(trials):
        q = np.sort(rng.random(n))
        fill_normals(rng.integers(1 << 63, dtype=np.uint64), basis.reshape(-1))
        fits = project_nested(basis, in_cell, q)
        sum_sq_errors(np.broadcast_to(q, fits.shape), fits)  # qflip reports it too
        flips += inversions.by_all_pairs(fits)
    return flips / (trials * cells * n * (n - 1) / 2)


def peers(n: int, dimensions: range) -> dict[str, Peer]:
    found: dict[str, Peer] = {}
    rng = np.random.default_rng(0)
    for name, dtype in (("float32, refined", np.float32), ("float64", np.float64)):
        basis, q = rng.standard_normal((dimensions[-1], n)).astype(dtype), rng.random(n)
        in_cell = (np.arange(len(basis)) < np.array(dimensions)[:, None]).astype(dtype)
        for d, fit in zip(dimensions, project_nested(basis, in_cell, q), strict=True):
            require_accurate(basis[None, :d], q[None], fit[None])
        found[f"SciPy {name}, one factor"] = partial(mean_rate, basis, in_cell)
    return found
