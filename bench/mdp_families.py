"""Families of MDPs of any size, each of which suits another method of solving."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from racetrack import Reals

Ints = NDArray[np.int64]


@dataclass
class Mdp:
    following: Ints  # by state, action and outcome
    probabilities: Reals  # likewise
    rewards: Reals  # by state and action

    def save(self, path: Path) -> None:
        states, actions = np.indices(self.rewards.shape)[..., None]
        columns = np.broadcast_arrays(states, actions, self.following, self.probabilities, self.rewards[..., None])
        with path.open("w", encoding="utf-8") as file:
            file.write("state,action,next,probability,reward\n")
            for first in range(0, len(self.rewards), 10_000):
                cells = (map(str, column[first : first + 10_000].ravel().tolist()) for column in columns)
                file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def make_mdp(following: Ints, probabilities: list[float] | Reals, rewards: Reals) -> Mdp:
    shape = following.shape
    return Mdp(following, np.broadcast_to(probabilities, shape), np.broadcast_to(rewards, shape[:2]))


def grid(states: int) -> Mdp:
    """From corner to corner at −1 a step. A step goes to either side one time in ten."""
    side = round(states**0.5)
    row, column = np.divmod(np.arange(side * side)[:, None, None], side)
    way = np.array([[0, 1, 3], [1, 2, 0], [2, 3, 1], [3, 0, 2]])
    down, across = np.array([0, 1, 0, -1])[way], np.array([1, 0, -1, 0])[way]
    following = (row + down).clip(0, side - 1) * side + (column + across).clip(0, side - 1)
    following[-1] = side * side - 1
    return make_mdp(following, [0.8, 0.1, 0.1], np.append(np.full(side * side - 1, -1.0), 0)[:, None])


def chain(states: int) -> Mdp:
    """Left or right, the wrong way one time in ten. The ends pay 0.3 and 1, and the ids are shuffled."""
    ids = np.append(0, 1 + np.random.default_rng(0).permutation(states - 1))
    place = np.argsort(ids)
    following = ids[(place[:, None, None] + [[-1, 1], [1, -1]]).clip(0, states - 1)]
    return make_mdp(following, [0.9, 0.1], (0.3 * (place == 0) + (place == states - 1))[:, None])


def queue(states: int) -> Mdp:
    """Each waiting job costs 0.01, and the faster of two rates of service costs 5."""
    length = np.arange(states)[:, None]
    following = (length[..., None] + [[1, -1, 0]] * 2).clip(0, states - 1)
    return make_mdp(following, np.array([[0.38, 0.35, 0.27], [0.38, 0.6, 0.02]]), -0.01 * length - [0, 5])


def random(states: int) -> Mdp:
    """Five actions, each with a uniform reward and 20 outcomes anywhere."""
    generator = np.random.default_rng(0)
    counts = 1 + generator.multinomial(10**6 - 20, generator.dirichlet(np.ones(20), (states, 5)))
    return Mdp(generator.integers(0, states, counts.shape), counts / 10**6, generator.random((states, 5)).round(6))
