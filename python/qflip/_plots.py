"""Draws the library's descriptions of plots with matplotlib. docs/plots.md gives their fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

Description = Mapping[str, Any]

# Users' text is never mathematics, whatever dollar signs it holds.
_TEXT: dict[str, Any] = {"fontsize": 9, "parse_math": False, "usetex": False}
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "ring": "o", "cross": "x", "up": "^", "down": "v"}
_SHADES = LinearSegmentedColormap.from_list("qflip", ["#FDF6C3", "#A6D9B7", "#3FA6C4", "#2A4E9E"])
_COLOUR_BAR_WIDTH = 100


def draw(plots: list[dict[str, Any]], tables: Mapping[str, pd.DataFrame]) -> dict[str, Figure]:
    """A figure for each plot, by its name. None of them is known to pyplot."""
    figures = {}
    for plot in plots:
        width, height = plot["width"], plot["height"]
        figure = figures[plot["name"]] = Figure(figsize=(width / 100, height / 100))
        figure.text(14 / width, 1 - 20 / height, plot["title"], va="center", **{**_TEXT, "fontsize": 11})
        for k, line in enumerate(plot["caption"]):
            figure.text(14 / width, 1 - (41 + 18 * k) / height, line, va="center", color="#595959", **_TEXT)
        for panel in plot["panels"]:
            left, bottom, across, up = panel["box"]
            _draw_panel(figure.add_axes((left / width, bottom / height, across / width, up / height)), panel, tables)
    return figures


def _evaluate(table: pd.DataFrame, quantity: Description) -> pd.Series[float]:
    total = pd.Series(quantity["constant"], index=table.index, dtype=float)
    for column, factor in quantity["terms"]:
        total += factor * (pd.to_numeric(table[column], errors="coerce").astype(float) if column in table else np.nan)
    return total


def _points(series: Description, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = tables[series["table"]] if series["table"] else pd.DataFrame(series["data"])
    for test in series["where"]:
        if "text" in test:
            table = table[table[test["column"]].astype(str) == test["text"]]
        else:
            table = table[_evaluate(table, test["of"]).between(test["low"], test["high"])]
    names = [name for name in ("x", "y", "dx", "dy", "shade", "error") if series[name]]
    points = pd.DataFrame({name: _evaluate(table, series[name]) for name in names}).replace([-np.inf, np.inf], np.nan)
    return points.dropna(subset=[name for name in names if name != "error"]).sort_values("x", kind="stable")


def _draw_series(axes: Axes, series: Description, points: pd.DataFrame, shades: ScalarMappable | None) -> Any:
    """Returns what stands for the series in the legend."""
    x, y, dx, dy = (points[name].to_numpy() for name in ("x", "y", "dx", "dy"))
    mark, colour, marker = series["mark"], series["colour"], series["marker"]
    if mark == "boxes":
        corners = np.array([[x - dx, x + dx, x + dx, x - dx], [y - dy, y - dy, y + dy, y + dy]]).T
        fill = shades.to_rgba(points["shade"].to_numpy()) if shades and series["shade"] else colour
        return axes.add_collection(PolyCollection(list(corners), color=fill, linewidth=0.5))
    if series["error"] and mark == "line":
        axes.fill_between(x, y - points["error"], y + points["error"], color=colour, alpha=0.15, linewidth=0)
    elif series["error"] and (points["error"] > 0).any():
        axes.errorbar(x, y, points["error"], fmt="none", color=colour, linewidth=0.8, capsize=2)
    if mark == "arrows":
        axes.quiver(x, y, dx, dy, color=colour, angles="xy", scale_units="xy", scale=1, width=0.004, headwidth=4)
    if mark in ("segments", "arrows"):
        x, y = (np.column_stack([start, start + step, start * np.nan]).ravel() for start, step in ((x, dx), (y, dy)))
    return axes.plot(
        x,
        y,
        color=colour,
        linewidth=1.1,
        linestyle="none" if mark == "points" else series["dash"],
        marker=_MARKERS[marker] if mark in ("points", "joined") else "",
        markersize=6 if marker in ("ring", "cross", "up", "down") else 2 if len(x) > 60 else 3.5,
        fillstyle="none" if marker == "ring" else "full",
    )[0]


def _set_ticks(axis: Axis, description: Description) -> None:
    ticks = description["ticks"]
    axis.set_ticks([place for place, _ in ticks], [label for _, label in ticks], **_TEXT)
    axis.set_ticks([], minor=True)
    axis.set_label_text(description["label"], **_TEXT)


def _draw_panel(axes: Axes, panel: Description, tables: Mapping[str, pd.DataFrame]) -> None:
    x, y, shade, width = panel["x"], panel["y"], panel["shade"], panel["box"][2]
    shades = None
    if shade:
        shades = ScalarMappable((LogNorm if shade["log"] else Normalize)(shade["from"], shade["to"]), _SHADES)
        bar = axes.figure.colorbar(shades, cax=axes.inset_axes((1 + 12 / width, 0, 14 / width, 1)))
        _set_ticks(bar.ax.yaxis, shade)
    else:
        axes.grid(color="#E6E6E6", linewidth=0.5)
    axes.set(xscale="log" if x["log"] else "linear", yscale="log" if y["log"] else "linear", axisbelow=True)
    _set_ticks(axes.xaxis, x)
    _set_ticks(axes.yaxis, y)
    axes.set(xlim=(x["from"], x["to"]), ylim=(y["from"], y["to"]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(panel["title"], loc="left", **_TEXT)
    if not panel["shows_axes"]:
        axes.set_axis_off()
    for note in panel["notes"]:
        axes.text(note["x"], note["y"], note["text"], color=note["colour"], ha="center", va="center", **_TEXT)
    drawn = [(_draw_series(axes, one, _points(one, tables), shades), one["label"]) for one in panel["series"]]
    named = [(handle, label) for handle, label in drawn if label]
    if named:
        corner = (1 + (_COLOUR_BAR_WIDTH if shade else 0) / width, 1)
        # The labels come afterwards, since matplotlib leaves out one that starts with an underscore.
        handles = [handle for handle, _ in named]
        legend = axes.legend(
            handles, [" "] * len(named), loc="upper left", bbox_to_anchor=corner, frameon=False, fontsize=9
        )
        for text, (_, label) in zip(legend.get_texts(), named, strict=True):
            text.set(text=label, **_TEXT)
