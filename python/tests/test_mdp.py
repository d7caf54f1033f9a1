"""MDPs from arrays and from Gymnasium, against value iteration in NumPy."""

from typing import Any

import gymnasium
import numpy as np
import pytest
from numpy.typing import NDArray
from scipy import sparse

import qflip

RANDOM = np.random.default_rng(2)
P = RANDOM.dirichlet(np.ones(4), (3, 4))  # by action, state and next state
R = RANDOM.normal(size=(4, 3))


def iterate_values(moves: NDArray[np.float64], rewards: NDArray[np.float64], gamma: float) -> NDArray[np.float64]:
    q = np.zeros(rewards.shape)
    for _ in range(round(np.log(1e-14) / np.log(gamma))):
        q = rewards + gamma * (moves @ q.max(axis=1)).T
    return q


def q_of(*arguments: Any, **keywords: Any) -> NDArray[np.float64]:
    return qflip.solve(env=qflip.Mdp(*arguments, gamma=0.9, **keywords)).q


def test_every_layout_gives_the_values_of_value_iteration() -> None:
    q = iterate_values(P, R, 0.9)
    matrices = [sparse.csr_matrix(matrix) for matrix in P]
    by_transition = RANDOM.normal(size=P.shape)
    by_transition += (R.T - (P * by_transition).sum(axis=2))[:, :, None]
    for found in (
        q_of(P, rewards=R, axes="ast"),
        q_of(P.swapaxes(0, 1), rewards=R, axes="sat"),
        q_of(P.swapaxes(0, 1).tolist(), rewards=R.tolist()),
        -q_of(P, costs=-R),
        q_of(matrices, rewards=R),
        q_of(P, rewards=by_transition),
        q_of(P.swapaxes(0, 1), rewards=by_transition.swapaxes(0, 1)),
        q_of(matrices, rewards=[sparse.coo_array(matrix) for matrix in by_transition]),
    ):
        np.testing.assert_allclose(found, q, atol=1e-9)
    np.testing.assert_allclose(q_of(P, rewards=R[:, 0]), iterate_values(P, R[:, [0, 0, 0]], 0.9), atol=1e-9)


def test_terminal_states_and_unavailable_actions_have_no_value() -> None:
    moves = np.pad(P, [(0, 0), (0, 1), (0, 1)])  # the last state is terminal, and never entered
    rewards = np.pad(R, [(0, 1), (0, 0)])
    moves[1, 2] = 0
    rewards[2, 1] = rewards[0, 0] = rewards[:4, 2] = -np.inf
    expected = iterate_values(moves, rewards, 0.9)
    expected[np.isinf(expected)] = expected[4] = np.nan
    np.testing.assert_allclose(q_of(moves, rewards=rewards), expected, atol=1e-9)


def test_the_start_and_the_discount_come_with_the_mdp_unless_given() -> None:
    start = np.array([0.7, 0, 0.2, 0.1])
    mdp = qflip.Mdp(P, rewards=R, gamma=0.9, start=start)
    values = iterate_values(P, R, 0.9).max(axis=1)

    def value(**keywords: Any) -> float:
        return qflip.solve(env=mdp, **keywords).table.start_value[0]

    assert value() == pytest.approx(start @ values)
    assert value(start=[1, 3]) == pytest.approx(values[[1, 3]].mean())
    assert value(start=[0.25, 0.75, 0, 0]) == pytest.approx(values[:2] @ [0.25, 0.75])
    assert value(start="uniform", gamma=0.5) == pytest.approx(iterate_values(P, R, 0.5).max(axis=1).mean())
    assert qflip.project(env=mdp, features="tabular").table.policy_value_median[0] == pytest.approx(start @ values)


def test_q_counts_states_from_0() -> None:
    np.testing.assert_allclose(qflip.solve(env="walk5").q, np.arange(1, 6)[:, None] / 6)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(P=P * 0.9), "`P`: the probabilities of state 0, action 0 sum to 0.9"),
        (dict(P=-P), "`P`: expected probabilities"),
        (dict(P=P * np.nan), "`P`: expected probabilities"),
        (dict(P=P * 0), "`P`: the probabilities of state 0, action 0 sum to 0,"),
        (dict(P=P[0]), "`P`: expected three axes"),
        (dict(P=np.full((4, 4, 4), 0.25)), "`axes` is required"),
        (dict(axes="sat"), "`P`: with `axes` sat"),
        (dict(axes="tsa"), "`axes`"),
        (dict(rewards=R.T), "`rewards`: expected the shape"),
        (dict(rewards=R + np.inf), "`rewards`: state 0, action 0 has inf"),
        (dict(costs=R), "one of `rewards` and `costs`"),
        (dict(gamma=1.5), "`gamma`"),
    ],
)
def test_a_bad_mdp_is_refused(keywords: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        qflip.Mdp(**dict[str, Any](P=P, rewards=R, gamma=0.9) | keywords)


def make(name: str, **keywords: Any) -> Any:
    """The latest version that this Gymnasium has."""
    return gymnasium.make(max(known for known in gymnasium.registry if known.startswith(name + "-v")), **keywords)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("FrozenLake", {}),
        ("Taxi", {}),
        ("Taxi", {"is_rainy": True}),
        ("CliffWalking", {}),
        ("CliffWalkingSlippery", {}),
    ],
)
def test_gymnasiums_tables_give_the_values_of_value_iteration(name: str, keywords: dict[str, Any]) -> None:
    env = make(name, **keywords)
    states, actions = env.observation_space.n, env.action_space.n
    moves, rewards = np.zeros((actions, states, states)), np.zeros((states, actions))
    for state, action in np.ndindex(states, actions):
        for chance, following, reward, terminated in env.unwrapped.P[state][action]:
            moves[action, state, following] += 0 if terminated else chance
            rewards[state, action] += chance * reward
    q = iterate_values(moves, rewards, 0.8)
    start = env.unwrapped.initial_state_distrib
    for _ in range(2):
        solved = qflip.solve(env=qflip.Mdp.from_gymnasium(env, gamma=0.8))
        np.testing.assert_allclose(solved.q, q, atol=1e-8)
        assert solved.table.start_value[0] == pytest.approx(start @ q.max(axis=1))
        start[:] = RANDOM.dirichlet(np.ones(states))


def test_plots_and_errors_name_the_environment() -> None:
    env = make("FrozenLake")
    figure = qflip.solve(env=qflip.Mdp.from_gymnasium(env, gamma=0.9)).plot()["values"]
    assert any("FrozenLake" in text.get_text() for text in figure.texts)
    env.unwrapped.P[1][2].pop()
    with pytest.raises(ValueError, match="`env`: <FrozenLake.*state 1, action 2 sum to 0.66"):
        qflip.solve(env=qflip.Mdp.from_gymnasium(env, gamma=0.9))


def test_an_environment_that_its_table_does_not_describe_is_refused() -> None:
    doubled = gymnasium.wrappers.TransformReward(make("FrozenLake"), lambda reward: 2 * float(reward))
    for env, message in [
        (gymnasium.wrappers.TimeLimit(doubled, 9), "TransformReward"),
        (make("Blackjack"), "no table"),
        (make("Taxi", fickle_passenger=True), "fickle"),
    ]:
        with pytest.raises(ValueError, match=message):
            qflip.Mdp.from_gymnasium(env, gamma=0.9)
    with pytest.raises(ValueError, match="from_gymnasium"):
        qflip.solve(env=make("FrozenLake"), gamma=0.9)
