"""What PyTorch, JAX and CuPy each spell in their own way. Making one imports it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Shape = tuple[int, ...]


def count_all_pairs(q: Array, fit: Array, int32: Any) -> Array:
    """For a compiler that fuses the comparisons into the sum, so that the N × N table is never stored."""
    return ((q[:, :, None] < q[:, None, :]) & (fit[:, :, None] > fit[:, None, :])).sum((1, 2), dtype=int32).sum()


class Framework(ABC):
    """Only JAX uses the keys, since the others' generators keep their own state."""

    xp: Any  # the array module

    def keys(self, seed: int, count: int) -> Any:
        return [None] * count

    def compile(self, function: Callable[[int], Any]) -> Callable[[int], Any]:
        return function

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def to_numpy(self, array: Array) -> Any:
        return np.asarray(array)

    def count_flips(self, q: Array, fit: Array) -> Array:
        return count_all_pairs(q, fit, np.int32)

    def cholesky(self, grams: Array) -> Array:
        return self.xp.linalg.cholesky(grams)

    def from_numpy(self, array: Any) -> Array:
        return self.xp.asarray(array)

    @abstractmethod
    def gram(self, bases: Array, tensor_cores: bool) -> Array: ...

    @abstractmethod
    def solve_triangular(self, lower: Array, columns: Array, transposed: bool) -> Array: ...

    @abstractmethod
    def uniform(self, key: Any, shape: Shape) -> Array:
        """In float64."""

    @abstractmethod
    def normal(self, key: Any, shape: Shape) -> Array:
        """In float32, as qflip's bases are."""

    @abstractmethod
    def beta(self, key: Any, a: float, b: float, shape: Shape) -> Array:
        """In float64."""


class PyTorch(Framework):
    def __init__(self, device: str) -> None:
        import torch

        self.xp, self.device = torch, device
        torch.set_num_threads(len(os.sched_getaffinity(0)))
        self.count = count_all_pairs
        if device == "cuda":
            self.count = torch.compile(count_all_pairs, dynamic=False)
            torch._dynamo.config.suppress_errors = True  # without a compiler, warn and run unfused

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def to_numpy(self, array: Array) -> Any:
        return array.cpu().numpy()

    def count_flips(self, q: Array, fit: Array) -> Array:
        return self.count(q, fit, self.xp.int32)

    def cholesky(self, grams: Array) -> Array:
        return self.xp.linalg.cholesky_ex(grams).L

    def from_numpy(self, array: Any) -> Array:
        return self.xp.as_tensor(array, device=self.device)

    def gram(self, bases: Array, tensor_cores: bool) -> Array:
        self.xp.backends.cuda.matmul.allow_tf32 = tensor_cores
        return bases @ bases.mT

    def solve_triangular(self, lower: Array, columns: Array, transposed: bool) -> Array:
        return self.xp.linalg.solve_triangular(lower.mT if transposed else lower, columns, upper=transposed)

    def uniform(self, key: Any, shape: Shape) -> Array:
        return self.xp.rand(shape, dtype=self.xp.float64, device=self.device)

    def normal(self, key: Any, shape: Shape) -> Array:
        return self.xp.randn(shape, device=self.device)

    def beta(self, key: Any, a: float, b: float, shape: Shape) -> Array:
        shapes = [self.xp.full(shape, value, dtype=self.xp.float64, device=self.device) for value in (a, b)]
        return self.xp.distributions.Beta(*shapes, validate_args=False).sample()


class Jax(Framework):
    def __init__(self, device: str) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ["JAX_PLATFORMS"] = device  # fail, rather than fall back to the CPU
        import jax
        import jax.scipy.linalg

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp = jax, jax.numpy

    def keys(self, seed: int, count: int) -> Any:
        return self.jax.random.split(self.jax.random.key(seed), count)

    def compile(self, function: Callable[[int], Any]) -> Callable[[int], Any]:
        return self.jax.jit(function)

    def cholesky(self, grams: Array) -> Array:
        return self.jax.lax.linalg.cholesky(grams, symmetrize_input=False)

    def gram(self, bases: Array, tensor_cores: bool) -> Array:
        return self.xp.matmul(bases, bases.mT, precision="tensorfloat32" if tensor_cores else "highest")

    def solve_triangular(self, lower: Array, columns: Array, transposed: bool) -> Array:
        return self.jax.scipy.linalg.solve_triangular(lower, columns, trans=int(transposed), lower=True)

    def uniform(self, key: Any, shape: Shape) -> Array:
        return self.jax.random.uniform(key, shape, self.xp.float64)

    def normal(self, key: Any, shape: Shape) -> Array:
        return self.jax.random.normal(key, shape, self.xp.float32)

    def beta(self, key: Any, a: float, b: float, shape: Shape) -> Array:
        return self.jax.random.beta(key, a, b, shape, self.xp.float64)


class CuPy(Framework):
    FLIPS_WITH_LATER_ENTRIES = """
        const double own_q = q[i], own_fit = fit[i];
        const ptrdiff_t end = (i / length + 1) * length;
        int count = 0;
        for (ptrdiff_t j = i + 1; j < end; ++j) count += (own_q - q[j]) * (own_fit - fit[j]) < 0;
        flips = count;
    """

    def __init__(self, device: str) -> None:
        if device != "cuda":
            raise NotImplementedError("it runs only on a GPU")
        import cupy
        from cupyx.scipy.linalg import solve_triangular

        self.xp, self.solve = cupy, solve_triangular
        self.rng = cupy.random.RandomState(0)
        self.count = cupy.ElementwiseKernel(
            "raw float64 q, raw float64 fit, int32 length", "int32 flips", self.FLIPS_WITH_LATER_ENTRIES, "count_flips"
        )

    def to_numpy(self, array: Array) -> Any:
        return array.get()

    def count_flips(self, q: Array, fit: Array) -> Array:
        return self.count(q.ravel(), fit.ravel(), np.int32(q.shape[1]), size=q.size).sum()

    def gram(self, bases: Array, tensor_cores: bool) -> Array:
        linalg = self.xp._core._routines_linalg
        linalg.set_compute_type(np.float32, linalg.COMPUTE_TYPE_TF32 if tensor_cores else linalg.COMPUTE_TYPE_DEFAULT)
        return bases @ bases.swapaxes(1, 2)

    def solve_triangular(self, lower: Array, columns: Array, transposed: bool) -> Array:
        return self.solve(lower, columns, trans=int(transposed), lower=True)

    def uniform(self, key: Any, shape: Shape) -> Array:
        return self.rng.random_sample(shape)

    def normal(self, key: Any, shape: Shape) -> Array:
        return self.rng.standard_normal(shape, dtype=np.float32)

    def beta(self, key: Any, a: float, b: float, shape: Shape) -> Array:
        return self.rng.beta(a, b, shape)


FRAMEWORKS: dict[str, Callable[[str], Framework]] = {"PyTorch": PyTorch, "JAX": Jax, "CuPy": CuPy}
