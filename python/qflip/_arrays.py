"""Arrays of any kind, to and from the library's. One of float64 is shared, whatever its order."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qflip import _core

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


def is_sparse(value: object) -> bool:
    # A module that nobody has imported has no instances, and importing it would take a while.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def _require_real(keyword: str, dtype: Any) -> None:
    if dtype.kind not in "biuf":
        raise ValueError(f"`{keyword}`: expected real numbers, but got values of type {dtype}")


def real_array(keyword: str, value: Any) -> NDArray[np.float64]:
    """A masked or missing entry becomes NaN."""
    if is_pandas(value):
        for dtype in set(value.dtypes) if value.ndim == 2 else [value.dtype]:
            _require_real(keyword, dtype)
        value = value.astype(np.float64) if np.any(value.dtypes != np.float64) else value
    elif is_sparse(value):
        value = value.toarray()
    elif hasattr(value, "detach"):  # a tensor of PyTorch
        value = value.detach().cpu().double()
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{keyword}`: expected an array of numbers: {error}") from None
    _require_real(keyword, array.dtype)
    array = np.require(array, np.float64, ["ALIGNED"])
    mask = getattr(value, "_mask", None) if isinstance(value, np.ndarray) else None
    return array if mask is None else np.where(mask, np.nan, array)


def real_csr(keyword: str, value: Any) -> Any:
    """With each entry once, and in order. The caller's matrix stays as it is."""
    _require_real(keyword, value.dtype)
    matrix = value.tocsr().astype(np.float64, copy=False)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _require_order(keyword: str, labels: pd.Index[Any], what: str) -> None:
    numbered = all(labels.get_level_values(level).dtype.kind in "iu" for level in range(labels.nlevels))
    if numbered and not labels.is_monotonic_increasing:
        raise ValueError(
            f"`{keyword}`: its {what} are not in the order of their labels; sort them with .sort_index(), "
            "or use .to_numpy() if they stand as they should"
        )


def _lists_pairs(frame: pd.DataFrame) -> bool:
    return {"state", "action"} <= {str(name).lower() for name in [*frame.columns, *frame.index.names]}


def _from_pandas(keyword: str, value: Any) -> tuple[NDArray[np.float64], list[str]]:
    """The numbers and their header. An index is data only in a list of states and actions."""
    frame = value.to_frame(keyword if value.name is None else value.name) if value.ndim == 1 else value
    if keyword != "features" and _lists_pairs(frame):
        frame = frame.reset_index([name for name in frame.index.names if str(name).lower() in ("state", "action")])
    elif keyword != "env":
        _require_order(keyword, frame.index, "rows")
    if frame.columns.dtype.kind not in "iu":
        return real_array(keyword, frame), [str(name) for name in frame.columns]
    if keyword != "features":
        _require_order(keyword, frame.columns, "columns")
    return real_array(keyword, frame), []


def require_same_labels(values: Mapping[str, Any]) -> None:
    """Rows count by position, so tables that label the same rows in different orders would be misread."""
    indexes = [(keyword, value.index) for keyword, value in values.items() if is_pandas(value)]
    for k, (keyword, index) in enumerate(indexes):
        for other_keyword, other in indexes[:k]:
            if len(index) == len(other) and not index.equals(other) and set(index) == set(other):
                raise ValueError(
                    f"`{other_keyword}` and `{keyword}` have their rows in different orders; use .reindex()"
                )


def to_core(keyword: str, value: Any) -> _core.Array:
    if is_sparse(value) and value.ndim == 2:
        matrix = real_csr(keyword, value)
        return _core.Array.sparse(
            matrix.shape[1],
            np.ascontiguousarray(matrix.data[: matrix.nnz]),
            np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32),
            np.ascontiguousarray(matrix.indptr, np.int64),
        )
    array, header = _from_pandas(keyword, value) if is_pandas(value) else (real_array(keyword, value), [])
    if array.ndim not in (1, 2):
        hint = (
            "; for phi[s, a, :], pass phi.reshape(-1, phi.shape[2])" if (keyword, array.ndim) == ("features", 3) else ""
        )
        raise ValueError(f"`{keyword}`: expected one or two axes, but got the shape {array.shape}{hint}")
    return _core.Array.dense(array if array.ndim == 2 else array[:, np.newaxis], header)


def from_core(array: _core.Array) -> Any:
    """A read-only view, or a SciPy CSR array."""
    if not array.is_sparse:
        return array.matrix
    from scipy.sparse import csr_array

    return csr_array((array.entries, array.column_of, array.first_entry), (array.rows, array.columns), copy=True)
