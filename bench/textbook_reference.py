"""Prints the values that `qflip reproduce textbook --check` expects of Figures 9.1 to 9.10 and 11.2 to 11.6.

It shares no code and no random numbers with qflip. The values are kept in host/checks/reproduce/textbook.cpp.
"""

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

STATES = 1000
START = 499
JUMP = 100


def solve_walk() -> tuple[Floats, Floats]:
    """The true values of the 1000-state walk, and the visits to each state in an episode."""
    gap = np.abs(np.subtract.outer(np.arange(STATES), np.arange(STATES)))
    system = np.eye(STATES) - ((gap > 0) & (gap <= JUMP)) / (2 * JUMP)
    left_exits = np.maximum(JUMP - np.arange(STATES), 0) / (2 * JUMP)
    visits = np.linalg.inv(system).astype(np.float64)
    return visits @ (left_exits[::-1] - left_exits), visits[START]


@numba.njit
def walk(random: np.random.Generator, path: Integers) -> tuple[int, float]:
    """Fills `path` with an episode's states, and returns their number and the final reward."""
    state, length = START, 0
    while 0 <= state < STATES:
        path[length] = state
        length += 1
        jump = int(random.random() * 2 * JUMP) - JUMP
        state += jump + (jump >= 0)
    return length, 1.0 if state > 0 else -1.0


@numba.njit(fastmath=True)
def monte_carlo(random: np.random.Generator, columns: Integers, entries: Floats, alpha: float) -> Floats:
    """The values after 5,000 episodes of gradient Monte Carlo. A state's features are `entries`, at `columns`."""
    weights = np.zeros(columns.max() + 1)
    path = np.zeros(100_000, np.int64)
    for _ in range(5000):
        length, reward = walk(random, path)
        for state in path[:length]:
            error = reward
            for k in range(columns.shape[1]):
                error -= weights[columns[state, k]] * entries[state, k]
            for k in range(columns.shape[1]):
                weights[columns[state, k]] += alpha * error * entries[state, k]
    return np.array([(weights[columns[state]] * entries[state]).sum() for state in range(STATES)])


@numba.njit
def n_step_error(random: np.random.Generator, truth: Floats, n: int, alpha: float) -> float:
    """The unweighted error of n-step TD on 20 groups of states, averaged over the first 10 episodes."""
    weights = np.zeros(20)
    path = np.zeros(100_000, np.int64)
    total = 0.0
    for _ in range(10):
        length, reward = walk(random, path)
        for t in range(length):
            target = weights[path[t + n] // 50] if t + n < length else reward
            weights[path[t] // 50] += alpha * (target - weights[path[t] // 50])
        total += np.sqrt(np.mean((np.repeat(weights, 50) - truth) ** 2))
    return total / 10


def report(name: str, samples: list[float]) -> None:
    print(f"{name}: mean {np.mean(samples):.5f}, deviation {np.std(samples, ddof=1):.3g}, of {len(samples)} runs")


def walk_figures() -> None:
    random = np.random.default_rng(1)
    truth, visits = solve_walk()
    mu = visits / visits.sum()
    limit = np.average(truth[:100], weights=mu[:100])
    print(f"9.1 first weight: {limit * (1 - (1 - 2e-5) ** (100_000 * visits[:100].sum())):.5f}")
    report("9.2 n = 4, alpha = 0.4", [n_step_error(random, truth, 4, 0.4) for _ in range(10_000)])

    def learn(name: str, columns: Integers, entries: Floats, alpha: float) -> None:
        runs = (monte_carlo(random, columns, entries, alpha) for _ in range(150))
        report(name, [float(np.sqrt(mu @ (values - truth) ** 2)) for values in runs])

    x = np.linspace(0, 1, STATES)[:, None]
    for order in (5, 20):
        powers = np.tile(np.arange(order + 1), (STATES, 1))
        learn(f"9.5 polynomials, {order}", powers, x**powers, 1e-4)
        learn(f"9.5 Fourier, {order}", powers, np.cos(np.pi * powers * x), 5e-5)
    for count in (1, 50):
        tilings = np.arange(count)
        tiles = 6 * tilings + (np.arange(STATES)[:, None] + 4 * tilings) // 200
        learn(f"9.10 tilings, {count}", tiles, np.ones(tiles.shape), 1e-4 / count)


def baird_figures() -> None:
    """The errors after 100 and 1,000 expected updates."""
    phi = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
    following = 0.99 * np.tile(np.eye(7)[6], (7, 1))
    mu = np.full(7, 1 / 7)
    emphasis = np.linalg.solve(np.eye(7) - following.T, mu)
    for name, alpha, weighting, eta in (("11.2", 0.01, mu, 0), ("11.5", 0.005, mu, 10), ("11.6", 0.03, emphasis, 0)):
        w, h = np.array([1.0] * 6 + [10.0, 1.0]), np.zeros(8)
        for step in range(1, 1001):
            delta, guess = following @ phi @ w - phi @ w, phi @ h
            w = w + alpha * (phi.T @ (weighting * delta) - (following @ phi).T @ (mu * guess))
            h = h + eta * alpha * phi.T @ (mu * (delta - guess))
            if step in (100, 1000):
                print(f"{name} expected update, step {step}: {np.sqrt(mu @ (phi @ w) ** 2):.8g}")
    growth = np.linalg.eigvals(phi.T @ np.diag(mu) @ (following @ phi - phi)).real.max()
    print(f"11.2 growth rate: {growth:.8g}")


if __name__ == "__main__":
    baird_figures()
    walk_figures()
