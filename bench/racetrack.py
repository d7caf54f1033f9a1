"""The racetrack's reachable states, in the subset of NumPy that Numba can compile."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Reals = NDArray[np.float64]

WALL, ROAD, START, FINISH = range(4)
UNTRIED, FINISHES, CRASHES = -3, -2, -1
COAST = 4
SLIP = 0.1
SABES_TRACK = ["#####FFF#"] + ["#####...#"] * 4 + ["#S......#"] * 4


class Racetrack(NamedTuple):
    """`following[s, a]` is a state, or len(cars) for the finish, or len(cars) + 1 for a crash."""

    cars: Ints  # row, column and their speeds
    following: Ints
    starts: int  # the first states


def drive(grid: Ints, row: int, column: int, down: int, across: int) -> int:
    n, m, i, j = abs(down), abs(across), 0, 0
    while i < n or j < m:
        lead = (2 * i + 1) * m - (2 * j + 1) * n
        i += lead <= 0
        j += lead >= 0
        cell = grid[row + i * np.sign(down), column + j * np.sign(across)]
        if cell in (WALL, FINISH):
            return cell
    return ROAD


def explore(grid: Ints, limit: int) -> Racetrack:
    """Breadth first. Up to nine states share each move, so its landing is remembered."""
    index = np.full((*grid.shape, 2 * limit + 1, 2 * limit + 1), -1, np.int32)
    landing = np.full(index.shape, UNTRIED, np.int32)
    cars = np.empty((index.size, 4), np.int32)
    following = np.empty((index.size, 9), np.int32)
    count = 0
    for row, column in np.argwhere(grid == START):
        cars[count] = (row, column, 0, 0)
        index[row, column, limit, limit] = count
        count += 1
    starts, state = count, 0
    while state < count:
        row, column = cars[state, 0], cars[state, 1]
        for action in range(9):
            down = min(limit, max(-limit, cars[state, 2] + action // 3 - 1))
            across = min(limit, max(-limit, cars[state, 3] + action % 3 - 1))
            move = (row, column, down + limit, across + limit)
            if landing[move] == UNTRIED:
                outcome = drive(grid, row, column, down, across)
                landing[move] = FINISHES if outcome == FINISH else CRASHES
                if outcome == ROAD:
                    car = (row + down, column + across, down + limit, across + limit)
                    if index[car] < 0:
                        index[car] = count
                        cars[count] = (row + down, column + across, down, across)
                        count += 1
                    landing[move] = index[car]
            following[state, action] = landing[move]
        state += 1
    for state in range(count):
        for action in range(9):
            following[state, action] += (count + 2) * (following[state, action] < 0)
    return Racetrack(cars[:count], following[:count], starts)


def build(rows: list[str], limit: int, search: Callable[[Ints, int], Racetrack] = explore) -> Racetrack:
    return search(np.pad(np.array([["#.SF".index(cell) for cell in row] for row in rows], np.int32), 1), limit)


def sabes_track() -> Racetrack:
    return build(SABES_TRACK, 4)
