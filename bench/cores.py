"""Spreads a peer's trials over cores. Processes, since OpenBLAS makes threads queue for its buffers."""

import itertools
import multiprocessing
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from timing import Contender, timed

Peer = Callable[[int, int], float]  # does a number of units from a seed, on one core, and returns their mean

inherited: dict[str, Peer] = {}  # forked workers find the peers here, already compiled
seeds = itertools.count()


def run_inherited(name: str, units: int, seed: int) -> float:
    return inherited[name](units, seed)


@contextmanager
def on_cores(peers: dict[str, Peer], cores: int) -> Iterator[list[Contender]]:
    inherited.clear()
    inherited.update(peers)
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:

        def spread(name: str, units: int) -> float:
            share = partial(run_inherited, name, units // cores)
            return statistics.fmean((pool.map if cores > 1 else map)(share, itertools.islice(seeds, cores)))

        if cores > 1:
            list(pool.map(abs, range(cores)))  # starts the workers
        yield [Contender(name, timed(partial(spread, name)), cores) for name in peers]
