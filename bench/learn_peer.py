"""Racetrack learners as Numba loops, in float64. Each returns its weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from cores import Peer
from inline_random import next_uniforms
from learn_cases import DENSE_FEATURES, EPSILON, TILINGS, Learner, dense_features, tile_features
from racetrack import COAST, SLIP, Ints, Racetrack, Reals

# Inlined by Numba itself, since a call would count references to every array passed.
inlined = numba.njit(inline="always", fastmath=True)


@inlined
def move(following: Ints, starts: int, state: int, action: int, random: np.uint64) -> tuple[np.uint64, int, int]:
    """The generator's state, the next state, and the state to go on from, which is a start after the finish."""
    random, slip, restart = next_uniforms(random)
    after = int(following[state, COAST if slip < SLIP else action])
    if after < len(following):
        return random, after, after
    start = int(restart * starts)
    return random, after if after == len(following) else start, start


@inlined
def least(values: Reals, row: int) -> float:
    best = values[row, 0]
    for action in range(1, 9):
        best = min(best, values[row, action])
    return best


@inlined
def greedy(values: Reals, row: int, pick: float, tied: Ints) -> int:
    best, ties = least(values, row), 0
    for action in range(9):
        tied[np.uint64(ties)] = action
        ties += values[row, action] == best
    return tied[int(pick * ties)]


@numba.njit(fastmath=True)
def q_learning(following: Ints, starts: int, alpha: float, steps: int, seed: int) -> Reals:
    q, tied = np.zeros((len(following) + 1, 9)), np.empty(9, np.int64)
    random, state = np.uint64(seed), seed % starts
    for _ in range(steps):
        random, explore, pick = next_uniforms(random)
        action = int(pick * 9) if explore < EPSILON else greedy(q, state, pick, tied)
        random, after, resumed = move(following, starts, state, action, random)
        q[state, action] += alpha * (1 + least(q, after) - q[state, action])
        state = resumed
    return q[:-1]


@numba.njit(fastmath=True)
def td_dense(features: Reals, following: Ints, starts: int, alpha: float, steps: int, seed: int) -> Reals:
    weights = np.zeros(features.shape[1])
    random, state = np.uint64(seed), seed % starts
    for _ in range(steps):
        random, pick, _ = next_uniforms(random)
        random, after, resumed = move(following, starts, state, int(pick * 9), random)
        error = 1.0
        for j in range(DENSE_FEATURES):
            error += weights[j] * (features[after, j] - features[state, j])
        for j in range(DENSE_FEATURES):
            weights[j] += alpha * error * features[state, j]
        state = resumed
    return weights


@inlined
def tile_error(tiles: Ints, weights: Reals, state: int, after: int) -> float:
    error = 1.0
    for k in range(TILINGS):
        error += weights[tiles[after, k]] - weights[tiles[state, k]]
    return error


@numba.njit(fastmath=True)
def td_tiles(tiles: Ints, count: int, following: Ints, starts: int, alpha: float, steps: int, seed: int) -> Reals:
    weights = np.zeros(count + 1)
    random, state = np.uint64(seed), seed % starts
    for _ in range(steps):
        random, pick, _ = next_uniforms(random)
        random, after, resumed = move(following, starts, state, int(pick * 9), random)
        change = alpha * tile_error(tiles, weights, state, after)
        for k in range(TILINGS):
            weights[tiles[state, k]] += change
        state = resumed
    return weights[:-1]


@numba.njit(fastmath=True)
def td_lambda_tiles(
    decay: float, tiles: Ints, count: int, following: Ints, starts: int, alpha: float, steps: int, seed: int
) -> Reals:
    """Lists the tiles with a trace, and drops those below 2⁻⁴⁰ as qflip does."""
    weights, traces = np.zeros(count + 1), np.empty(count)
    listed, places, length = np.empty(count, np.uint32), np.full(count, -1, np.int32), 0
    random, state = np.uint64(seed), seed % starts
    for step in range(steps):
        random, pick, _ = next_uniforms(random)
        random, after, resumed = move(following, starts, state, int(pick * 9), random)
        change = alpha * tile_error(tiles, weights, state, after)
        for k in range(TILINGS):
            tile = tiles[state, k]
            if places[tile] < 0:
                places[tile], listed[length], traces[length] = length, tile, 0
                length += 1
            traces[places[tile]] += 1
        for place in range(length):
            weights[listed[place]] += change * traces[place]
        for place in range(length):
            traces[place] *= decay
        if after != resumed or step % 32 == 0:
            floor, before, length = 2.0**-40 if after == resumed else np.inf, length, 0
            for place in range(before):
                kept = traces[place] > floor
                places[listed[place]] = length if kept else -1
                listed[length], traces[length] = listed[place], traces[place]
                length += kept
        state = resumed
    return weights[:-1]


def sarsa(value: Any, add: Any) -> Any:
    """The loop for one kind of features, given its two operations. Exploring needs only one action's value."""

    @numba.njit(fastmath=True)
    def learn(
        features: Any, shape: tuple[int, int], following: Ints, starts: int, alpha: float, steps: int, seed: int
    ) -> Reals:
        weights, values, tied = np.zeros(shape), np.empty((1, 9)), np.empty(9, np.int64)
        random, state, action = np.uint64(seed), seed % starts, seed // starts % 9
        for _ in range(steps):
            random, after, resumed = move(following, starts, state, action, random)
            random, explore, pick = next_uniforms(random)
            if explore < EPSILON:
                chosen = int(pick * 9)
                future = value(features, weights, resumed, chosen)
            else:
                for other in range(9):
                    values[0, other] = value(features, weights, resumed, other)
                chosen = greedy(values, 0, pick, tied)
                future = values[0, chosen]
            error = 1 + (future if after == resumed else 0.0) - value(features, weights, state, action)
            add(features, weights, state, action, alpha * error)
            state, action = resumed, chosen
        return weights

    return learn


@inlined
def dense_value(features: Reals, weights: Reals, state: int, action: int) -> float:
    total = 0.0
    for j in range(DENSE_FEATURES):
        total += weights[action, j] * features[state, j]
    return total


@inlined
def dense_add(features: Reals, weights: Reals, state: int, action: int, change: float) -> None:
    for j in range(DENSE_FEATURES):
        weights[action, j] += change * features[state, j]


@inlined
def tile_value(tiles: Ints, weights: Reals, state: int, action: int) -> float:
    total = 0.0
    for k in range(TILINGS):
        total += weights[tiles[state, k], action]
    return total


@inlined
def tile_add(tiles: Ints, weights: Reals, state: int, action: int, change: float) -> None:
    for k in range(TILINGS):
        weights[tiles[state, k], action] += change


def loop_for(learner: Learner, track: Racetrack) -> Callable[..., Reals]:
    dense, (signed_tiles, count) = dense_features(track), tile_features(track)
    # The finish has a tile of its own, whose weight stays zero. Unsigned indices spare Numba a test.
    tiles = np.vstack([signed_tiles, [count] * TILINGS]).astype(np.uint32)
    if learner.trace_decay:
        return partial(td_lambda_tiles, learner.trace_decay, tiles, count)
    return {
        ("q", "tabular"): partial(q_learning),
        ("td", "dense"): partial(td_dense, dense),
        ("td", "tiles"): partial(td_tiles, tiles, count),
        ("sarsa", "dense"): partial(sarsa(dense_value, dense_add), dense, (9, DENSE_FEATURES)),
        ("sarsa", "tiles"): partial(sarsa(tile_value, tile_add), tiles, (count, 9)),
    }[learner.algo, learner.features]


def peers(learner: Learner, steps: int, track: Racetrack) -> dict[str, Peer]:
    learn = partial(loop_for(learner, track), track.following, track.starts, learner.alpha, steps)

    def mean_weight(agents: int, seed: int) -> float:
        return float(np.mean([learn(own).mean() for own in np.random.default_rng(seed).integers(1 << 62, size=agents)]))

    return {"Numba": mean_weight}
