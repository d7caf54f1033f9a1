"""A finite MDP from arrays or from Gymnasium, as the table of transitions that the library reads."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from qflip._arrays import is_sparse, real_array, real_csr

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TOLERANCE = 1e-5  # of a sum of probabilities, as in a file

# These leave an environment's observations, actions and rewards alone.
_PASSIVE_WRAPPERS = {"Autoreset", "HumanRendering", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"}
_PASSIVE_WRAPPERS |= {"RecordVideo", "RenderCollection", "TimeLimit"}


def _lists_sparse(value: object) -> bool:
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
    return listed and any(is_sparse(matrix) for matrix in value)  # type: ignore[attr-defined]


def _by_action(keyword: str, value: Any, axes: str | None) -> list[Any]:
    """A square matrix for each action, dense or CSR."""
    if _lists_sparse(value):
        matrices = [real_csr(keyword, m) if is_sparse(m) else real_array(keyword, m) for m in value]
    else:
        array = real_array(keyword, value)
        if array.ndim != 3:
            raise ValueError(f"`{keyword}`: expected three axes, or a list of sparse matrices, but got {array.shape}")
        matrices = list(array.swapaxes(0, 1) if axes == "sat" else array)
    shapes = {matrix.shape for matrix in matrices}
    if len(shapes) != 1 or shapes != {matrices[0].shape[:1] * 2} or matrices[0].shape[0] == 0:
        raise ValueError(f"`{keyword}`: with `axes` {axes}, expected a square matrix for each action, but got {shapes}")
    return matrices


def _find_axes(P: Any, axes: str | None) -> str:
    allowed = ["ast"] if _lists_sparse(P) else ["ast", "sat"]
    if axes is None:
        shape: tuple[int, ...] = () if _lists_sparse(P) else P.shape
        if len(shape) == 3 and shape[0] == shape[1] == shape[2] > 1:
            raise ValueError('`axes` is required with as many actions as states: "ast" for P[a, s, t], or "sat"')
        return "sat" if len(shape) == 3 and shape[0] == shape[2] != shape[1] else "ast"
    if axes not in allowed:
        raise ValueError(f"`axes`: expected {' or '.join(allowed)}, but got {axes!r}")
    return axes


def _payoffs_by_action(keyword: str, value: Any, axes: str, states: int, actions: int) -> list[Any]:
    """For each action, a vector by state or a matrix by state and next state."""
    array = None if _lists_sparse(value) else real_array(keyword, value)
    if array is None or array.ndim == 3:
        matrices = _by_action(keyword, value if array is None else array, axes)
        if (len(matrices), matrices[0].shape[0]) == (actions, states):
            return matrices
    elif array.shape in ((states,), (states, actions)):
        return list(np.broadcast_to(array.T, (actions, states)))
    found = "" if array is None else f", but got {array.shape}"
    raise ValueError(f"`{keyword}`: expected the shape {(states, actions)}, {(states,)} or that of P{found}")


def _entries(matrix: Any, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
    if len(rows) == 0:
        return np.empty(0)
    return np.asarray(matrix[rows] if matrix.ndim == 1 else matrix[rows, columns]).ravel()


def _list_transitions(P: list[Any], payoffs: list[Any], keyword: str) -> NDArray[np.float64]:
    states = P[0].shape[0]
    unavailable = -np.inf if keyword == "rewards" else np.inf
    totals = [np.asarray(matrix.sum(axis=1)).ravel() for matrix in P]
    terminal = ~np.any(totals, axis=0)
    blocks = []
    for action, (matrix, payoff, total) in enumerate(zip(P, payoffs, totals, strict=True)):
        state, following = matrix.nonzero()
        chance = _entries(matrix, state, following)
        if not np.all(chance >= 0):
            raise ValueError(f"`P`: expected probabilities, but action {action} has {chance.min()}")
        # A pair without outcomes gets a row too, so that its payoff can mark it as not available.
        empty = np.flatnonzero(total == 0)
        state, following, chance = np.r_[state, empty], np.r_[following, empty], np.r_[chance, np.zeros(len(empty))]
        paid = _entries(payoff, state, following)
        if np.any(bad := ~np.isfinite(paid) & (paid != unavailable)):
            raise ValueError(
                f"`{keyword}`: state {state[bad][0]}, action {action} has {paid[bad][0]}; "
                f"expected a number, or {unavailable} for an action that is not available"
            )
        kept = ~terminal[state] | (paid != 0)
        if np.any(bad := kept & (paid != unavailable) & ~(np.abs(total[state] - 1) <= _TOLERANCE)):
            first = state[bad][0]
            raise ValueError(
                f"`P`: the probabilities of state {first}, action {action} sum to {total[first]:.8g}, not to 1"
            )
        blocks.append(np.column_stack([state, np.full(len(state), action), following, chance, paid])[kept])
    table = np.concatenate(blocks)
    if len(table) == 0:
        raise ValueError("`P`: every state is terminal")
    if terminal[-1]:  # the library counts the states up to the last that a row names
        table = np.vstack([table, [table[0, 0], table[0, 1], states - 1, 0, 0]])
    return table[np.argsort(table[:, 0], kind="stable")]


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _require_true_table(env: Any) -> None:
    """Refuses an environment whose steps do not follow its P."""
    while env is not getattr(env, "unwrapped", env):
        if (name := type(env).__name__) not in _PASSIVE_WRAPPERS:
            raise ValueError(f"`env`: the table P does not show what {name} does; to ignore that, pass env.unwrapped")
        env = env.env
    if not hasattr(env, "P"):
        raise ValueError(
            f"`env`: {type(env).__name__} has no table of transitions P, as the toy-text environments have"
        )
    if getattr(env, "fickle_passenger", False):
        raise ValueError("`env`: a fickle passenger's changes of mind are not in Taxi's table, and are not Markov")


class Mdp:
    """A finite Markov decision process, for `env=`.

    Parameters
    ----------
    P
        Transition probabilities: an array of three axes, or a list of SciPy sparse matrices, one for each action.
        A state whose probabilities and payoffs are all 0 is terminal, as is one that only loops to itself for nothing.
    rewards, costs
        One of them, as R[s, a], as R[s], or laid out as P. A reward of -inf, or a cost of inf, marks an action that is
        not available.
    gamma
        The discount, from 0 to 1.
    axes
        "ast" for P[a, s, s'], or "sat" for P[s, a, s']. It may be left out where the shape tells.
    start
        A state, a list of equally likely states, "uniform", or an array with a probability for each state.
    name
        What plots and messages call it.
    """

    name: str
    states: int
    actions: int
    gamma: float
    start: Any
    sense: Literal["reward", "cost"]
    _transitions: NDArray[np.float64]
    _header: list[str]

    def __init__(
        self,
        P: Any,
        *,
        rewards: Any = None,
        costs: Any = None,
        gamma: float,
        axes: Literal["ast", "sat"] | None = None,
        start: Any = 0,
        name: str = "env",
    ) -> None:
        if (rewards is None) == (costs is None):
            raise ValueError("give one of `rewards` and `costs`")
        self.name = name
        keyword, payoff = ("costs", costs) if rewards is None else ("rewards", rewards)
        P = P if _lists_sparse(P) else real_array("P", P)
        order = _find_axes(P, axes)
        matrices = _by_action("P", P, order)
        payoffs = _payoffs_by_action(keyword, payoff, order, matrices[0].shape[0], len(matrices))
        self._set(_list_transitions(matrices, payoffs, keyword), "cost" if rewards is None else "reward", gamma, start)

    @classmethod
    def from_gymnasium(cls, env: Any, gamma: float, start: Any = None) -> Mdp:
        """The table `P` of a tabular environment, such as FrozenLake, Taxi or CliffWalking.

        `start` is the environment's own distribution by default. Nothing is earned after a terminated transition.
        A time limit is no part of the MDP: learners take it as `max_episode_steps`.
        """
        _require_true_table(env)
        env = getattr(env, "unwrapped", env)
        if start is None and not hasattr(env, "initial_state_distrib"):
            raise ValueError("`start` is required, since the environment has no initial_state_distrib")
        try:
            rows = [
                (state, action, following, chance, reward, terminated)
                for state, choices in _items(env.P)
                for action, outcomes in _items(choices)
                for chance, following, reward, terminated in outcomes
            ]
            table = np.array(rows, dtype=np.float64).reshape(len(rows), -1)
        except (TypeError, ValueError):
            raise ValueError("`env`: expected P[s][a] to list (probability, next state, reward, terminated)") from None
        mdp = cls.__new__(cls)
        mdp.name = env.spec.id.rpartition("/")[2] if getattr(env, "spec", None) else "env"
        mdp._set(
            table, "reward", gamma, real_array("start", env.initial_state_distrib).copy() if start is None else start
        )
        return mdp

    def _set(self, table: NDArray[np.float64], sense: Literal["reward", "cost"], gamma: float, start: Any) -> None:
        if not isinstance(gamma, Real) or not 0 <= gamma <= 1:
            raise ValueError(f"`gamma`: expected a number from 0 to 1, but got {gamma!r}")
        self._transitions = table
        self._header = ["state", "action", "next", "probability", sense, "terminated"][: table.shape[1]]
        self.states = int(max(table[:, 0].max(), table[:, 2].max())) + 1
        self.actions = int(table[:, 1].max()) + 1
        self.gamma, self.start, self.sense = float(gamma), start, sense

    def __repr__(self) -> str:
        return (
            f"<qflip.Mdp of {self.states} states and {self.actions} actions, with {self.sense}s and gamma {self.gamma}>"
        )
