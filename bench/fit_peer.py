"""Racetrack fits in NumPy, SciPy and Numba, from drawing the Gaussians to the fitted policy's value."""

from functools import partial

import numba
import numpy as np
from cores import Peer
from racetrack import COAST, SLIP, Ints, Racetrack, Reals, sabes_track
from scipy.linalg import blas, lapack
from solve_peer import optimal_values

ACCELERATIONS = np.array([(a // 3 - 1, a % 3 - 1) for a in range(9)], float)


@numba.njit(fastmath=True)
def damage(q: Reals, fit: Reals) -> tuple[float, float, float, float]:
    error = flips = changed = regrets = 0.0
    for state in range(len(q)):
        for i in range(9):
            error += (fit[state, i] - q[state, i]) ** 2
            for j in range(i):
                rise = q[state, i] - q[state, j]
                flips += (abs(rise) > 1e-8) & (rise * (fit[state, i] - fit[state, j]) < 0)
        regret = q[state, np.argmin(fit[state])] - q[state].min()
        changed += regret > 1e-8
        regrets += regret > 0.3
    return error, flips / 36 / len(q), changed / len(q), regrets / len(q)


@numba.njit(fastmath=True)
def policy_value(following: Ints, starts: Ints, fit: Reals) -> float:
    """On the reachable states. Each attempt ends at the finish or in a crash, so the sweeps converge quickly."""
    end = len(following)
    order = np.empty(end, np.int64)
    order[: len(starts)] = starts
    moves = np.full((end, 2), -1)
    moves[starts] = 0
    count, done = len(starts), 0
    while done < count:
        state = order[done]
        done += 1
        moves[state] = (following[state, np.argmin(fit[state])], following[state, COAST])
        for after in moves[state]:
            if after < end and moves[after, 0] < 0:
                moves[after, 0] = 0
                order[count] = after
                count += 1
    cost, finished, left = np.zeros(end + 2), np.zeros(end + 2), np.ones(end + 2)
    finished[end], left[end], left[end + 1] = 1, 0, 0
    for _ in range(400):
        for state in order[count - 1 :: -1]:
            usual, slipped = moves[state]
            cost[state] = 1 + (1 - SLIP) * cost[usual] + SLIP * cost[slipped]
            finished[state] = (1 - SLIP) * finished[usual] + SLIP * finished[slipped]
            left[state] = (1 - SLIP) * left[usual] + SLIP * left[slipped]
        if left[starts].max() < 1e-14:
            return cost[starts].sum() / max(finished[starts].sum(), 1e-300)
        if (moves[order[:count], 0] == order[:count]).any():
            break
    return np.inf


@numba.njit(fastmath=True)
def fill_gaussians(by_distance: Reals, places: Ints, centres: Ints, by_state: Reals) -> None:
    """From a factor for each axis, which spares all the exponentials."""
    factors = np.empty((4, places.max() + 1, len(centres)))
    for axis, place, j in np.ndindex(factors.shape):
        factors[axis, place, j] = by_distance[abs(place - centres[j, axis])]
    for state in range(len(places)):
        row, column, down, across = places[state]
        for j in range(len(centres)):
            by_state[state, j] = (
                factors[0, row, j] * factors[1, column, j] * factors[2, down, j] * factors[3, across, j]
            )


class Fitter:
    def __init__(self, track: Racetrack, d: int, width: float) -> None:
        self.track, self.d = track, d
        self.starts = np.arange(track.starts, dtype=np.int32)
        self.cells = np.unique(track.cars[:, :2], axis=0)
        values = optimal_values(track)
        self.q = 1 + (1 - SLIP) * values[track.following] + SLIP * values[track.following[:, [COAST]]]
        self.matrix = np.empty((*self.q.shape, d))
        self.by_state = np.empty((len(track.cars), d))
        self.lowest = track.cars.min(0)
        self.places = track.cars - self.lowest
        self.mixing = np.exp(-((ACCELERATIONS[:, None] - ACCELERATIONS) ** 2).sum(2) / (2 * width**2))
        self.by_distance = np.exp(-((np.arange(32) / width) ** 2) / 2)

    def draw(self, rng: np.random.Generator) -> tuple[Reals, Reals]:
        """A Gaussian is the product of a factor for the state and one for the action."""
        points = rng.choice(len(self.cells) * 729, self.d, replace=False)
        cell, down, across, action = np.unravel_index(points, (len(self.cells), 9, 9, 9))
        centres = np.column_stack([self.cells[cell], down - 4, across - 4]) - self.lowest
        fill_gaussians(self.by_distance, self.places, centres, self.by_state)
        return self.by_state, self.mixing[:, action]

    def fit_dense(self, by_state: Reals, by_action: Reals) -> Reals:
        """Forms the matrix of all pairs; syrk, Cholesky and one refinement."""
        features = np.multiply(by_state[:, None], np.ascontiguousarray(by_action), out=self.matrix).reshape(-1, self.d)
        factor, _ = lapack.dpotrf(blas.dsyrk(1.0, features.T), overwrite_a=True, clean=False)
        fit = np.zeros(self.q.size)
        for _ in range(2):
            fit += features @ lapack.dpotrs(factor, (self.q.ravel() - fit) @ features)[0]
        return fit.reshape(self.q.shape)

    def fit_factored(self, by_state: Reals, by_action: Reals) -> Reals:
        """As qflip does: the Gram matrix is the entrywise product of the two factors' own."""
        gram = blas.dsyrk(1.0, by_state.T)
        gram *= by_action.T @ by_action
        factor, _ = lapack.dpotrf(gram, overwrite_a=True, clean=False)
        fit = np.zeros(self.q.shape)
        for _ in range(2):
            gradient = (((self.q - fit).T @ by_state) * by_action).sum(0)
            fit += by_state @ (by_action * lapack.dpotrs(factor, gradient)[0]).T
        return fit

    def run(self, factored: bool, trials: int, seed: int) -> float:
        """The mean flip rate."""
        rng = np.random.default_rng(seed)
        flips = 0.0
        for _ in range(trials):
            fit = (self.fit_factored if factored else self.fit_dense)(*self.draw(rng))
            flips += damage(self.q, fit)[1]
            policy_value(self.track.following, self.starts, fit)
        return flips / trials


def peers(d: int, width: float, form: str) -> dict[str, Peer]:
    return {f"SciPy, {form}": partial(Fitter(sabes_track(), d, width).run, form == "factored")}
