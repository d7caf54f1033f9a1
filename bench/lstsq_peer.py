"""Projections on Gaussian bases, in compiled loops. Each leaves its last basis, d × N, in `basis`."""

import ctypes
from typing import Any

import numba
import numpy as np
from inline_random import fill_normals
from numba.extending import get_cython_function_address
from numpy.typing import NDArray
from racetrack import Reals

Matrix = NDArray[Any]  # float32 or float64


def routines(precision: str) -> tuple[Any, ...]:
    """SciPy's syrk, potrf and trsv, callable from Numba without Python's overhead. `precision` is "s" or "d"."""
    return tuple(
        ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(
            get_cython_function_address(f"scipy.linalg.cython_{module}", precision + name)
        )
        for module, name, arguments in (("blas", "syrk", 10), ("lapack", "potrf", 5), ("blas", "trsv", 8))
    )


@numba.njit(fastmath=True, error_model="numpy")
def orthogonalise(basis: Reals, q: Reals, fit: Reals) -> None:
    """Modified Gram–Schmidt, in place."""
    d, n = basis.shape
    fit[:] = 0
    for j in range(d):
        sq_length = along_q = 0.0
        for i in range(n):
            sq_length += basis[j, i] ** 2
            along_q += basis[j, i] * (q[i] - fit[i])
        inverse = 1 / sq_length
        for i in range(n):
            fit[i] += along_q * inverse * basis[j, i]
        for k in range(j + 1, d):
            along = 0.0
            for i in range(n):
                along += basis[j, i] * basis[k, i]
            for i in range(n):
                basis[k, i] -= along * inverse * basis[j, i]


@numba.njit
def project_by_loops(basis: Reals, seed: int, qs: Reals, fits: Reals) -> None:
    """For bases so small that calling BLAS costs more than the arithmetic."""
    random = np.uint64(seed)
    for trial in range(len(qs)):
        random = fill_normals(random, basis.reshape(-1))
        orthogonalise(basis, qs[trial], fits[trial])


@numba.njit(fastmath=True)
def project_by_cholesky(basis: Matrix, syrk: Any, potrf: Any, trsv: Any, seed: int, qs: Reals, fits: Reals) -> None:
    """The normal equations in the basis's precision. In float32 they are refined with float64 residuals."""
    d, n = basis.shape
    random = np.uint64(seed)
    gram, weights, step = np.empty((d, d), basis.dtype), np.empty(d, basis.dtype), np.empty(n)
    rows, columns, one, info = np.array([[n], [d], [1], [0]], np.int32)
    alpha, beta = np.array([[1], [0]], basis.dtype)
    lower, plain, transposed = np.array([[ord("L")], [ord("N")], [ord("T")]], np.uint8)
    for trial in range(len(qs)):
        q, fit = qs[trial], fits[trial]
        random = fill_normals(random, basis.reshape(-1))
        syrk(
            lower.ctypes, transposed.ctypes, columns.ctypes, rows.ctypes, alpha.ctypes,
            basis.ctypes, rows.ctypes, beta.ctypes, gram.ctypes, columns.ctypes,
        )  # fmt: skip
        potrf(lower.ctypes, columns.ctypes, gram.ctypes, columns.ctypes, info.ctypes)
        fit[:] = 0
        converged, sq_before = False, 0.0
        for refinement in range(8 if info[0] == 0 else 0):
            for i in range(n):
                step[i] = q[i] - fit[i]
            for j in range(d):
                gradient = 0.0
                for i in range(n):
                    gradient += basis[j, i] * step[i]
                weights[j] = gradient
            for operation in (plain, transposed):
                trsv(
                    lower.ctypes, operation.ctypes, plain.ctypes, columns.ctypes,
                    gram.ctypes, columns.ctypes, weights.ctypes, one.ctypes,
                )  # fmt: skip
            step[:] = 0
            for j in range(d):
                weight = np.float64(weights[j])
                for i in range(n):
                    step[i] += weight * basis[j, i]
            sq_step = sq_fit = 0.0
            for i in range(n):
                fit[i] += step[i]
                sq_step += step[i] ** 2
                sq_fit += fit[i] ** 2
            # The steps shrink geometrically, so the last two predict the error that is left.
            converged = basis.itemsize == 8 or (refinement > 0 and sq_step**2 <= 1e-21 * sq_before * sq_fit)
            if converged:
                break
            sq_before = sq_step
        if not converged:
            orthogonalise(basis.astype(np.float64), q, fit)
