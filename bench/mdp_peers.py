"""An MDP's optimal values by SciPy and by MDPSolver. Each peer is set up first, and only its solve is timed."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
from mdp_families import Mdp
from racetrack import Reals

Solve = Callable[[], Reals]
Peers = dict[str, Callable[[], Solve]]

ERROR = 1e-11  # as a share of a value, like qflip's


def by_scipy(mdp: Mdp, gamma: float, evaluates: bool) -> Solve:
    """Value iteration. If it `evaluates`, a sparse LU solves for the greedy policy after every 50 sweeps."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    states, actions, outcomes = mdp.following.shape
    weights, columns = (table.swapaxes(0, 1).ravel() for table in (gamma * mdp.probabilities, mdp.following))
    starts = np.arange(0, weights.size + 1, outcomes, dtype=np.int32)
    steps = sparse.csr_array((weights, columns.astype(np.int32), starts))
    rewards = mdp.rewards.T.ravel()

    def solve() -> Reals:
        values = np.zeros(states)
        for sweep in itertools.count(1):
            q = (rewards + steps @ values).reshape(actions, states)
            before, values = values, q.max(axis=0)
            if np.abs(values - before).max() <= ERROR * np.abs(rewards).max():
                break
            if evaluates and sweep % 50 == 0:
                pairs = q.argmax(axis=0) * states + np.arange(states)
                system = (sparse.eye_array(states) - steps[pairs]).tocsc()
                values = splu(system).solve(rewards[pairs])
        return values

    return solve


def by_mdpsolver(mdp: Mdp, gamma: float, algorithm: str) -> Solve:
    import mdpsolver

    model = mdpsolver.model()
    model.mdp(
        discount=gamma,
        rewards=mdp.rewards.tolist(),
        tranMatProbs=mdp.probabilities.tolist(),
        tranMatColumns=mdp.following.tolist(),
    )

    def solve() -> Reals:
        model.solve(algorithm, ERROR * mdp.rewards.max() / (1 - gamma), parallel=False, makeFinalCheck=False)
        return np.array(model.getValueVector())

    return solve


def scipy_peers(mdp: Mdp, gamma: float) -> Peers:
    names = {"SciPy, value iteration": False, "SciPy, policy iteration": True}
    return {name: partial(by_scipy, mdp, gamma, evaluates) for name, evaluates in names.items()}


def mdpsolver_peers(mdp: Mdp, gamma: float) -> Peers:
    return {f"MDPSolver, {name}": partial(by_mdpsolver, mdp, gamma, name) for name in ("mpi", "vi")}
