"""Random numbers that Numba inlines. NumPy's generators cost a call through a pointer for each number."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from racetrack import Reals

TAIL = 3.6541528853610088  # where the lowest of the ziggurat's 256 layers ends
LAYER_AREA = 0.00492867323399


def layer_widths() -> Reals:
    widths = [LAYER_AREA / np.exp(-(TAIL**2) / 2), TAIL]
    while len(widths) < 256:
        widths.append(np.sqrt(-2 * np.log(LAYER_AREA / widths[-1] + np.exp(-(widths[-1] ** 2) / 2))))
    return np.array([*widths, 0.0])


WIDTHS = layer_widths()
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


@numba.njit
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """SplitMix64: the new state, and 64 bits."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits ^ (bits >> np.uint64(31))


@numba.njit
def next_uniforms(state: np.uint64) -> tuple[np.uint64, float, float]:
    state, bits = next_bits(state)
    return state, float(np.int64(bits >> np.uint64(32))) * 2.0**-32, float(np.uint32(bits)) * 2.0**-32


@numba.njit(fastmath=True, error_model="numpy")
def fill_normals(state: np.uint64, normals: NDArray[Any]) -> np.uint64:
    """Marsaglia and Tsang's ziggurat. Returns the new state."""
    for i in range(len(normals)):
        while True:
            state, bits = next_bits(state)
            layer = np.int64(bits & np.uint64(255))
            x = float(np.int64(bits) >> 11) * 2.0**-52 * WIDTHS[layer]
            if abs(x) < WIDTHS[layer + 1]:
                break
            state, u, v = next_uniforms(state)
            if layer == 0:
                while 2 * np.log(1 - v) > -((np.log(1 - u) / TAIL) ** 2):
                    state, u, v = next_uniforms(state)
                x = np.copysign(TAIL - np.log(1 - u) / TAIL, x)
                break
            if HEIGHTS[layer] + u * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < np.exp(-x * x / 2):
                break
        normals[i] = x
    return state
