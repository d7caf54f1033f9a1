"""The flip experiment in batches, written once for PyTorch, JAX and CuPy."""

import itertools
from collections.abc import Callable
from functools import partial

from accuracy import require_accurate
from frameworks import Array, Framework
from timing import Contender, timed

# Entries of a batch's bases, or pairs of its entries. A GPU's batch takes a few gigabytes.
BATCH_ENTRIES = {"cuda": 1 << 28, "cpu": 1 << 20}
BATCH_PAIRS = {"cuda": 1 << 30, "cpu": 1 << 22}
MOST_TRIALS = 65_535  # some batched routines put the batch on a grid's second axis
CHECKED_TRIALS = 4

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


def solve_batch(framework: Framework, trials: int, n: int, d: int, refined: bool, seed: int) -> tuple[Array, ...]:
    """The measures, and then a few trials to check. `refined` factors in float32, and corrects once in float64."""
    keys = framework.keys(seed, 2)
    q, narrow = framework.uniform(keys[0], (trials, n)), framework.normal(keys[1], (trials, d, n))
    wide = framework.cast(narrow, q.dtype)
    basis = narrow if refined else wide
    factors = framework.cholesky(basis @ basis.swapaxes(1, 2))

    def project(target: Array) -> Array:
        weights = framework.cholesky_solve(factors, framework.cast(wide @ target[:, :, None], basis.dtype))
        return (framework.cast(weights, q.dtype).swapaxes(1, 2) @ wide)[:, 0]

    fit = project(q)
    if refined:
        fit = fit + project(q - fit)
    return *measure(framework, q, fit), *(array[:CHECKED_TRIALS] for array in (narrow, q, fit))


def sample_batch(framework: Framework, trials: int, n: int, d: int, seed: int) -> tuple[Array, Array]:
    keys = framework.keys(seed, 3)
    q = framework.uniform(keys[0], (trials, n))
    noise = framework.cast(framework.normal(keys[1], (trials, n)), q.dtype)
    share = framework.beta(keys[2], d / 2, (n - d) / 2, (trials,))
    sq_q, cross, sq_noise = (q * q).sum(1), (q * noise).sum(1), (noise * noise).sum(1)
    scale = (share * (1 - share) * sq_q / (sq_noise - cross * cross / sq_q)) ** 0.5
    return measure(framework, q, (share - scale * cross / sq_q)[:, None] * q + scale[:, None] * noise)


def batch_size(device: str, n: int, columns: int) -> int:
    return max(1, min(MOST_TRIALS, BATCH_ENTRIES[device] // (n * columns), BATCH_PAIRS[device] // n**2))


def lstsq_peer(n: int, d: int, refined: bool, name: str, framework: Framework, device: str) -> Contender:
    trials = batch_size(device, n, d)
    batch = framework.compile(partial(solve_batch, framework, trials, n, d, refined))
    require_accurate(*map(framework.to_numpy, batch(next(seeds))[2:]))
    return batched(f"{name} {'float32, refined' if refined else 'float64'}", trials, lambda seed: batch(seed)[0])


def sample_peer(n: int, d: int, multiple: int, name: str, framework: Framework, device: str) -> Contender:
    """A larger batch hides more launches, but needs a slower, 64-bit index."""
    trials = multiple * batch_size(device, n, 1)
    batch = framework.compile(partial(sample_batch, framework, trials, n, d))
    return batched(f"{name}, batches of {trials:,}", trials, lambda seed: batch(seed)[0])
