"""Every kind of array gives the numbers of the same table in a file."""

import gc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import qflip

RANDOM = np.random.default_rng(1)
Q = RANDOM.permutation(36).reshape(12, 3).astype(float)
# The first column counts the rows, which in a file would be taken for an index.
PHI = np.c_[np.arange(12), RANDOM.integers(0, 4, (12, 3))].astype(float)


def fit(q: Any = Q, features: Any = PHI, **others: Any) -> pd.DataFrame:
    return qflip.project(q=q, features=features, sense="reward", **others).table.drop(
        columns="features", errors="ignore"
    )


def with_duplicates(table: Any) -> Any:
    """Each entry in two halves, and the columns backwards."""
    rows, columns = table.shape
    halves = np.repeat(table[:, ::-1] / 2, 2, axis=1).ravel()
    places = np.tile(np.repeat(np.arange(columns)[::-1], 2), rows)
    return sparse.csr_matrix((halves, places, 2 * columns * np.arange(rows + 1)))


def unaligned(table: Any) -> Any:
    records = np.zeros(table.shape, [("tag", "u1"), ("value", "f8")])
    records["value"] = table
    return records["value"]


FORMS: dict[str, Callable[[Any], Any]] = {
    "fortran": np.asfortranarray,
    "backwards": lambda table: table[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda table: np.repeat(table, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "list": lambda table: table.tolist(),
    "rows": list,
    "frame": pd.DataFrame,
    "labelled": lambda table: pd.DataFrame(table, index=list("zyxwvutsrqpo")).add_prefix("c").astype("Int64"),
    "duplicates": with_duplicates,
    **{name: getattr(sparse, name) for name in ("csr_array", "csc_matrix", "coo_array", "lil_matrix")},
    **{name: np.vectorize(float, [np.dtype(name)]) for name in ("f2", "f4", ">f8", "g", "i1", "u8")},
}


def test_the_fit_is_numpys() -> None:
    fitted = PHI @ np.linalg.lstsq(PHI, Q, rcond=None)[0]
    row = fit().iloc[0]
    assert row.rel_sq_error_mean == pytest.approx(((fitted - Q) ** 2).sum() / (Q**2).sum(), rel=1e-12)
    assert row.changed_mean == pytest.approx(np.mean(fitted.argmax(1) != Q.argmax(1)), abs=1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_any_order_and_type_gives_the_same(form: str) -> None:
    assert fit(FORMS[form](Q), FORMS[form](PHI)).equals(fit())


def test_each_input_gives_what_its_file_does() -> None:
    policy = np.tile([0.25, 0.75], (2, 1))
    calls: list[tuple[Callable[..., qflip.Result], dict[str, Any]]] = [
        (qflip.sweep, dict(q=Q.ravel(), d=5, trials=9)),
        (qflip.sweep, dict(q=Q, d=5, trials=9, sense="cost")),
        (qflip.project, dict(q=Q, sense="cost", weights=PHI[:, 1], features=PHI > 1)),
        (qflip.project, dict(q=Q, sense="cost", coordinates=PHI[:, 1:3], features="poly:degree=1")),
        (qflip.learn, dict(env="two-state", policy=policy, start=np.array([0.9, 0.1]), features=policy[0], steps=50)),
        (qflip.landscape, dict(env="two-state", features=PHI[:4, :2], starts=3)),
    ]
    for function, keywords in calls:
        files = {name: f"{name}.npy" for name, value in keywords.items() if isinstance(value, np.ndarray)}
        for name, file in files.items():
            np.save(file, keywords[name])
        tables = [function(**given).table.select_dtypes("number") for given in (keywords, keywords | files)]
        assert tables[0].equals(tables[1])


def test_masked_and_missing_values_are_not_available() -> None:
    gaps = np.where(Q > 30, np.nan, Q)
    assert not fit(gaps).equals(fit())
    assert fit(np.ma.masked_greater(Q, 30)).equals(fit(gaps))
    assert fit(pd.DataFrame(gaps).astype("Int64")).equals(fit(gaps))


def test_a_list_of_pairs_is_read_by_its_names() -> None:
    pairs = pd.DataFrame(Q).rename_axis(index="state", columns="action").stack()
    assert fit(pairs).equals(fit())
    assert fit(pd.DataFrame({"q": pairs}).reset_index()[["q", "action", "state"]]).equals(fit())


def test_labels_that_contradict_the_positions_are_refused() -> None:
    frame = pd.DataFrame(Q)
    with pytest.raises(ValueError, match="`q`: its rows"):
        fit(frame.sort_values(by=frame.columns[0]))
    with pytest.raises(ValueError, match="`q`: its columns"):
        fit(frame[[1, 0, 2]])
    names = list("abcdefghijkl")
    with pytest.raises(ValueError, match="different orders"):
        fit(pd.DataFrame(Q, index=names), pd.DataFrame(PHI, index=names[::-1]))


def test_an_index_that_has_become_a_column_is_refused() -> None:
    pd.DataFrame(Q).to_csv("q.csv")
    with pytest.raises(ValueError, match="<q>: the column 'Unnamed: 0'"):
        fit(pd.read_csv("q.csv"))
    with pytest.raises(ValueError, match="<features>: the column 'index'"):
        fit(features=pd.DataFrame(PHI).reset_index())


def test_the_callers_arrays_stay_as_they_are() -> None:
    q = np.r_[Q[:-1], np.full((1, 3), np.nan)]  # the last state is terminal, so its features count as 0
    dense, unsorted = PHI.copy(), with_duplicates(PHI)
    assert fit(q, dense).equals(fit(q, unsorted))
    assert np.array_equal(dense, PHI) and np.array_equal(unsorted.indices, with_duplicates(PHI).indices)


def test_resuming_goes_by_an_arrays_numbers() -> None:
    q = Q.copy()
    qflip.sweep(q=q, sense="cost", d=5, trials=9, out="run", no_plots=True)
    qflip.sweep(q=np.asfortranarray(q), sense="cost", d=5, trials=20, out="run", no_plots=True, resume=True)
    q[3, 1] += 1
    with pytest.raises(ValueError, match="`q`.*checksum"):
        qflip.sweep(q=q, sense="cost", d=5, trials=30, out="run", no_plots=True, resume=True)
    with pytest.raises(ValueError, match="`q`: <q> was an array"):
        qflip.sweep(trials=30, out="run", resume=True)


def test_several_feature_sets_are_compared_and_come_back() -> None:
    sets = [PHI[:5, :2].copy(), sparse.eye(5, format="csr")]
    result = qflip.learn(env="walk5", features=[*sets, "hat:d=2"], agents=2, episodes=5)
    assert result.table.features.nunique() == 3
    features = result.arrays["features-0"]
    del result, sets
    gc.collect()
    assert np.array_equal(features, PHI[:5, :2])
