"""The flip experiment in batches, written once for PyTorch, JAX and CuPy."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from accuracy import require_accurate
from frameworks import Array, Framework
from timing import Contender, timed

# Entries of a batch's bases, or pairs of its entries. A GPU's batch takes a few gigabytes.
BATCH_ENTRIES = {"cuda": 1 << 28, "cpu": 1 << 20}
BATCH_PAIRS = {"cuda": 1 << 30, "cpu": 1 << 22}
MOST_TRIALS = 65_535  # some batched routines put the batch on a grid's second axis
CHECKED_TRIALS = 4
PASSES = {"float64": (1,), "float32": (2, 3, 4, 6), "TF32": (3, 4, 5, 6, 8, 12, 24)}  # by the Gram matrix's precision

seeds = itertools.count()


def batched(name: str, size: int, batch_mean: Callable[[int], Array]) -> Contender:
    """Queues every batch before it waits for the sum."""

    def mean(units: int) -> float:
        batches = units // size
        return float(sum(batch_mean(next(seeds)) for _ in range(batches))) / batches

    return Contender(name, timed(mean), size)


def measure(framework: Framework, q: Array, fit: Array) -> tuple[Array, Array]:
    """The mean flip rate and the mean squared error."""
    trials, n = q.shape
    flips = framework.cast(framework.count_flips(q, fit), q.dtype)
    return flips / (trials * n * (n - 1) / 2), (((fit - q) ** 2).sum(1) / (q * q).sum(1)).mean()


def solve_batch(
    framework: Framework, trials: int, n: int, in_cell: Array, precision: str, passes: int, seed: int
) -> tuple[Array, ...]:
    """The measures, and then a few trials to check. One factor serves every cell, since `in_cell` (d × cells) masks
    the weights between the two triangular solves. Each pass after the first corrects with a float64 residual."""
    keys = framework.keys(seed, 2)
    q, narrow = framework.uniform(keys[0], (trials, 1, n)), framework.normal(keys[1], (trials, len(in_cell), n))
    wide = framework.cast(narrow, q.dtype)
    basis = wide if precision == "float64" else narrow
    factors = framework.cholesky(framework.gram(basis, tensor_cores=precision == "TF32"))

    def project(targets: Array) -> Array:
        gradients = framework.cast(wide @ targets.swapaxes(1, 2), basis.dtype)
        half = framework.solve_triangular(factors, gradients, transposed=False) * in_cell
        weights = framework.solve_triangular(factors, half, transposed=True)
        return framework.cast(weights, q.dtype).swapaxes(1, 2) @ wide

    fits = project(q)
    for _ in range(passes - 1):
        fits = fits + project(q - fits)
    qs = framework.xp.broadcast_to(q, fits.shape).reshape(-1, n)
    return *measure(framework, qs, fits.reshape(-1, n)), *(array[:CHECKED_TRIALS] for array in (narrow, q, fits))


def sample_batch(framework: Framework, trials: int, n: int, d: int, seed: int) -> tuple[Array, Array]:
    keys = framework.keys(seed, 3)
    q = framework.uniform(keys[0], (trials, n))
    noise = framework.cast(framework.normal(keys[1], (trials, n)), q.dtype)
    share = framework.beta(keys[2], d / 2, (n - d) / 2, (trials,))
    sq_q, cross, sq_noise = (q * q).sum(1), (q * noise).sum(1), (noise * noise).sum(1)
    scale = (share * (1 - share) * sq_q / (sq_noise - cross * cross / sq_q)) ** 0.5
    return measure(framework, q, (share - scale * cross / sq_q)[:, None] * q + scale[:, None] * noise)


def batch_size(device: str, n: int, columns: int, cells: int = 1) -> int:
    return max(1, min(MOST_TRIALS, BATCH_ENTRIES[device] // (n * columns), BATCH_PAIRS[device] // (cells * n**2)))


def lstsq_peer(
    n: int, dimensions: Sequence[int], precision: str, name: str, framework: Framework, device: str
) -> Contender:
    """Takes the fewest passes that reach qflip's accuracy."""
    trials = batch_size(device, n, dimensions[-1], len(dimensions))
    in_cell = framework.from_numpy(np.arange(dimensions[-1])[:, None] < np.array(dimensions))

    def compiled(passes: int) -> Callable[[int], Array]:
        return framework.compile(partial(solve_batch, framework, trials, n, in_cell, precision, passes))

    for passes in PASSES[precision]:
        batch = compiled(passes)
        bases, qs, fits = map(framework.to_numpy, batch(next(seeds))[2:])
        with suppress(ArithmeticError):
            for cell, d in enumerate(dimensions):
                require_accurate(bases[:, :d], qs[:, 0], fits[:, cell])
            break
    else:
        raise ArithmeticError(f"{precision} is not accurate enough after {passes} passes")
    return batched(f"{name} {precision} × {passes}", trials, lambda seed: batch(seed)[0])


def sample_peer(n: int, d: int, multiple: int, name: str, framework: Framework, device: str) -> Contender:
    """A larger batch hides more launches, but needs a slower, 64-bit index."""
    trials = multiple * batch_size(device, n, 1)
    batch = framework.compile(partial(sample_batch, framework, trials, n, d))
    return batched(f"{name}, batches of {trials:,}", trials, lambda seed: batch(seed)[0])
