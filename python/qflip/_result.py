"""What a command returns. pandas and matplotlib are imported only once a table or a plot is asked for."""

from __future__ import annotations

import base64
import html
import io
import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from qflip import _core
from qflip._arrays import from_core, to_core
from qflip._names import spell, spelled_errors

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from numpy.typing import NDArray


def _cells(table: _core.DataFrame) -> dict[str, Any]:
    return {column.name: column.cells for column in table.columns}


def _data_frame(table: _core.DataFrame) -> pd.DataFrame:
    import pandas as pd

    def with_gaps(cells: Any) -> Any:
        return [text or np.nan for text in cells] if isinstance(cells, list) else cells

    return pd.DataFrame({name: with_gaps(cells) for name, cells in _cells(table).items()}, copy=True)


class Figures(dict[str, "Figure"]):
    """matplotlib figures by name, which a notebook shows."""

    def _repr_html_(self) -> str:
        images = []
        for name, figure in self.items():
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=100)
            source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
            images.append(f'<img alt="{html.escape(name)}" style="max-width: 100%" src="{source}">')
        return "\n".join(images)


class Result:
    """The tables, arrays, summary and plots of a run. A notebook shows its summary and its plots."""

    def __init__(self, result: _core.Result, actions: int = 0) -> None:
        self._result = result
        self._actions = actions  # of an Mdp, whose last actions may be available nowhere

    @property
    def command(self) -> str:
        """The name of the command that was run."""
        return self._result.command

    @property
    def summary(self) -> str:
        """What the command line prints."""
        return spell(self._result.summary)

    @property
    def checks_passed(self) -> bool:
        """False if `doctor`, `bench` or `reproduce` found something wrong."""
        return self._result.checks_passed

    @cached_property
    def record(self) -> dict[str, Any]:
        """run.json: the settings, the seed, the inputs' checksums, the version and the device."""
        return json.loads(self._result.record or "{}")

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each CSV file of the run, by its name without .csv. NaN means "does not apply"."""
        return {name: _data_frame(table) for name, table in self._result.tables.items()}

    @property
    def table(self) -> pd.DataFrame:
        """results.csv."""
        if "results" not in self.tables:
            raise AttributeError(f"this run has no table of results; it has {list(self.tables) or 'only a summary'}")
        return self.tables["results"]

    @cached_property
    def arrays(self) -> dict[str, Any]:
        """Each .npy or .npz file of the run, by its name: a read-only NumPy array, or a SciPy CSR array."""
        return {name: from_core(array) for name, array in self._result.arrays.items()}

    @cached_property
    def q(self) -> NDArray[np.float64]:
        """Of `solve`: the optimal Q-values, by state and action. NaN marks an action that is not available."""
        tables = self._result.tables
        if "q" not in tables:
            raise AttributeError("only solve gives q, and not with `no_tables`")
        pairs, states = _cells(tables["q"]), _cells(tables["states"])["state"]
        q = np.full((len(states), max(pairs["action"].max() + 1, self._actions)), np.nan)
        q[pairs["state"] - states[0], pairs["action"]] = pairs["q"]
        return q

    def plot(self) -> Figures:
        """The run's plots, as matplotlib figures by name."""
        from qflip._plots import draw

        # From the run's own numbers, whatever the caller has done to `tables`.
        tables = {name: _data_frame(table) for name, table in self._result.tables.items()}
        return Figures(draw(json.loads(self._result.plots()), tables))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the folder that the command line would. Replacing a run that is there takes `overwrite`."""
        with spelled_errors({}):
            self._result.save(folder, overwrite)

    def __repr__(self) -> str:
        return self.summary.rstrip() or f"<qflip.Result of {self.command}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>\n" + (self.plot()._repr_html_() if self._result.record else "")

    def __getstate__(self) -> tuple[Any, ...]:
        """Lets a result come back from another process."""
        names = ("command", "summary", "record", "checkpoint", "checks_passed")
        tables = {name: _cells(table) for name, table in self._result.tables.items()}
        arrays = {name: from_core(array) for name, array in self._result.arrays.items()}
        return {name: getattr(self._result, name) for name in names}, tables, arrays, self._actions

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        def column(name: str, cells: Any) -> _core.Column:
            return _core.Column(name, cells if isinstance(cells, list) else cells.tolist())

        plain, tables, arrays, self._actions = state
        self._result = _core.Result()
        self._result.tables = {name: _core.DataFrame(list(map(column, t, t.values()))) for name, t in tables.items()}
        self._result.arrays = {name: to_core(name, array) for name, array in arrays.items()}
        for name, value in plain.items():
            setattr(self._result, name, value)


def load(folder: str | os.PathLike[str]) -> Result:
    """A finished run, from the folder that `save`, `out=` or the command line wrote."""
    with spelled_errors({}):
        return Result(_core.load(folder))
