"""The learners that are compared, and the features that both sides use."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from racetrack import Ints, Racetrack, Reals

EPSILON = 0.3
DENSE_FEATURES = 80
TILINGS, TILES = 8, 4


class Learner(NamedTuple):
    """TD evaluates the random policy, and the others are ε-greedy."""

    algo: str
    features: str
    alpha: float
    spread: float  # bounds the standard deviation of one learner's mean weight
    trace_decay: float = 0


TABULAR_Q = Learner("q", "tabular", 0.1, spread=0.015)
DENSE_TD = Learner("td", "dense", 0.01, spread=2)
LEARNERS = {
    "Q-learning, tabular": TABULAR_Q,
    "TD(0), dense": DENSE_TD,
    "TD(0), tiles": Learner("td", "tiles", 0.01, spread=0.025),
    "TD(0.9), tiles": Learner("td", "tiles", 0.002, spread=0.06, trace_decay=0.9),
    "SARSA(0), dense": Learner("sarsa", "dense", 0.01, spread=1.3),
    "SARSA(0), tiles": Learner("sarsa", "tiles", 0.01, spread=0.0015),
}


def dense_features(track: Racetrack) -> Reals:
    """With a last row of zeros, for the finish."""
    features = np.random.default_rng(0).random((len(track.cars) + 1, DENSE_FEATURES)) / 4
    features[-1] = 0
    return features


def tile_features(track: Racetrack) -> tuple[Ints, int]:
    """Each state's tile in each of qflip's tilings, and the number of tiles."""
    offsets = track.cars - track.cars.min(0)
    halves = 2 * (offsets.max(0) + 1)
    columns, count = [], 0
    for tiling in range(TILINGS):
        shifts = tiling * (2 * np.arange(4) + 1) % TILINGS
        extents = TILES + (shifts > 0)
        places = ((2 * offsets + 1) * TILES * TILINGS + shifts * halves) // (halves * TILINGS)
        columns.append(count + np.ravel_multi_index(tuple(places.T), tuple(extents)))
        count += int(extents.prod())
    return np.column_stack(columns).astype(np.int32), count


def learn_command(learner: Learner, steps: int, track: Racetrack, folder: Path) -> list[str]:
    """Ends in the option that takes the number of learners. One point, since the peers measure no curve."""
    features = {"tabular": "tabular", "tiles": f"tile:tilings={TILINGS},tiles={TILES}"}.get(learner.features)
    if features is None:
        features = str(folder / "dense.npy")
        np.save(features, dense_features(track)[np.lexsort(track.cars.T[::-1])])  # in qflip's order of states
    options = "--policy random" if learner.algo == "td" else f"--epsilon {EPSILON} --greedy-agents 0"
    if learner.trace_decay:
        options += f" --lambda {learner.trace_decay}"
    command = f"learn --env racetrack --algo {learner.algo} --alpha {learner.alpha} {options} --steps {steps}"
    return [*command.split(), "--points", "1", "--features", features, "--agents"]
