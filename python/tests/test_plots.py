"""The matplotlib side of the plots. tests/plot_test.cpp checks their descriptions."""

import io
from pathlib import Path
from typing import Any

import pytest
from matplotlib import rc_context

import qflip


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("command", "keywords", "name"),
    [
        ("sweep", {"n": [9, 20, 30], "d": [1, 2, 3], "trials": 1}, "flips_map"),
        ("solve", {"env": "racetrack"}, "track"),
        ("learn", {"env": "walk5", "alpha": [50, 90], "agents": 2, "features": "hat:d=3"}, "sensitivity"),
        ("project", {"env": "two-state", "features": "random:d=2", "trials": 5}, "damage"),
        ("landscape", {"env": "two-state", "features": "random:d=2", "starts": 5}, "surface"),
    ],
)
def test_every_kind_of_plot_is_drawn_without_a_warning(command: str, keywords: dict[str, Any], name: str) -> None:
    figures = getattr(qflip, command)(**keywords).plot()
    assert figures[name].axes[0].has_data()
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_a_files_name_stays_text(tmp_path: Path) -> None:
    name = r"_$\nosuch{$.csv"
    (tmp_path / name).write_text("1\n2\n3\n4\n5\n")
    result = qflip.learn(env="walk5", features=[str(tmp_path / name), "tabular"], agents=2, episodes=5)
    picture = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        result.plot()["features"].savefig(picture, format="svg")
    assert name in picture.getvalue()
