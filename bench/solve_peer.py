"""A track's optimal values in Numba: a breadth-first search, then Gauss–Seidel."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import racetrack
from cores import Peer
from numba.extending import register_jitable
from racetrack import COAST, SLIP, Ints, Racetrack, Reals

register_jitable(racetrack.drive)
explore = numba.njit(racetrack.explore)


@numba.njit(fastmath=True, nogil=True)
def sweep(following: Ints, values: Reals, first: int, end: int) -> tuple[float, float]:
    """Farthest states first. Returns the largest change and the largest value."""
    moves = following.view(np.uint32)  # unsigned, to spare Numba's test for a negative index
    change = largest = 0.0
    for state in range(end - 1, first - 1, -1):
        best = values[moves[state, 0]]
        for action in range(1, 9):
            best = min(best, values[moves[state, action]])
        value = 1 + (1 - SLIP) * best + SLIP * values[moves[state, COAST]]
        change, largest = max(change, abs(value - values[state])), max(largest, value)
        values[state] = value
    return change, largest


def optimal_values(track: Racetrack, threads: int = 1) -> Reals:
    """From above, to qflip's bound on the error. Each thread sweeps a range of states in place."""
    count = len(track.cars)
    values = np.full(count + 2, 1e4)
    values[count] = 0
    edges = [count * part // threads for part in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        sweep_range = partial(sweep, track.following, values)
        while True:
            parts = (pool.map if threads > 1 else map)(sweep_range, edges[:-1], edges[1:])
            change, largest = map(max, zip(*parts, strict=True))
            values[-1] = values[: track.starts].sum() / track.starts
            if change * largest <= 1e-11:
                return values


def start_value(rows: list[str], threads: int, repeats: int, _seed: int) -> float:
    limit = int((2 * max(len(rows), len(rows[0]))) ** 0.5) + 1  # no car can go faster
    for _ in range(repeats):
        values = optimal_values(racetrack.build(rows, limit, explore), threads)
    return float(values[-1])


def peers(rows: list[str], threads: int) -> dict[str, Peer]:
    """These share one track between the cores, since a user has only one to solve."""
    names = {threads: f"Numba, {threads} threads", 1: "Numba"}
    return {name: partial(start_value, rows, count) for count, name in names.items()}
