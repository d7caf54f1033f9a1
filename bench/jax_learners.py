"""Racetrack learners in JAX, in float64: vmap over the learners inside a scan over the steps."""

from functools import partial

import jax
import jax.numpy as jnp
from array_flips import batched
from frameworks import Array, Framework
from learn_cases import DENSE_FEATURES, EPSILON, Learner, dense_features
from racetrack import COAST, SLIP, Racetrack
from timing import Contender

AGENTS = {"cuda": 32_768, "cpu": 64}

Agent = tuple[Array, Array]  # weights and state


def move(track: Racetrack, state: Array, action: Array, slip: Array, restart: Array) -> tuple[Array, Array]:
    """The next state, and the state to go on from, which is a start after the finish."""
    end = len(track.cars)
    start = (restart * track.starts).astype(jnp.int32)
    after = jnp.asarray(track.following)[state, jnp.where(slip < SLIP, COAST, action)]
    return jnp.where(after > end, start, after), jnp.where(after >= end, start, after)


def q_step(track: Racetrack, alpha: float, agent: Agent, uniforms: Array) -> Agent:
    q, state = agent
    slip, restart, explore, pick = uniforms
    values = q[state]
    allowed = jnp.cumsum((values == values.min()) | (explore < EPSILON), dtype=jnp.int32)
    action = (allowed <= pick * allowed[-1]).sum(dtype=jnp.int32)
    after, resumed = move(track, state, action, slip, restart)
    change = alpha * (1 + q[after].min() - values[action])
    # Every read comes before the write, or XLA might copy the tables at each step.
    action, change, resumed = jax.lax.optimization_barrier((action, change, resumed))
    return q.at[state, action].add(change), resumed


def td_step(track: Racetrack, alpha: float, agent: Agent, uniforms: Array) -> Agent:
    weights, state = agent
    slip, restart, pick = uniforms
    features = jnp.asarray(dense_features(track))
    after, resumed = move(track, state, (pick * 9).astype(jnp.int32), slip, restart)
    error = 1 + (weights * (features[after] - features[state])).sum()
    return weights + alpha * error * features[state], resumed


def mean_weight(learner: Learner, steps: int, track: Racetrack, agents: int, seed: int) -> Array:
    tabular = learner.features == "tabular"
    step = jax.vmap(partial(q_step if tabular else td_step, track, learner.alpha))
    first_key, step_key = jax.random.split(jax.random.key(seed))

    def advance(everyone: Agent, key: Array) -> tuple[Agent, None]:
        return step(everyone, jax.random.uniform(key, (agents, 4 if tabular else 3), jnp.float32)), None

    weights = jnp.zeros((agents, len(track.cars) + 1, 9) if tabular else (agents, DENSE_FEATURES))
    states = jax.random.randint(first_key, (agents,), 0, track.starts, jnp.int32)
    (weights, _), _ = jax.lax.scan(advance, (weights, states), jax.random.split(step_key, steps))
    return (weights[:, :-1] if tabular else weights).mean()


def peer(learner: Learner, steps: int, track: Racetrack, name: str, framework: Framework, device: str) -> Contender:
    agents = AGENTS[device]
    return batched(name, agents, framework.compile(partial(mean_weight, learner, steps, track, agents)))
