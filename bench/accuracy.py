"""Holds a peer's least-squares fits to the accuracy that qflip promises."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def require_accurate(bases: NDArray[Any], qs: NDArray[Any], fits: NDArray[Any]) -> None:
    """`bases` is trials × d × N. The reference is a float64 solution, refined once."""
    bases = bases.astype(np.float64)
    gram = bases @ bases.mT
    exact = np.zeros(qs.shape)
    for _ in range(2):
        exact += (bases.mT @ np.linalg.solve(gram, bases @ (qs - exact)[..., None]))[..., 0]
    error = (np.linalg.norm(fits - exact, axis=1) / np.linalg.norm(exact, axis=1)).max()
    if not error <= 1e-8:
        raise ArithmeticError(f"a fit is {error:.1e} from the exact projection")
