"""Keywords in, results out."""

import inspect
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import qflip

CALLS: list[tuple[str, dict[str, Any]]] = [
    ("sweep --n 20,30 --ratio 0.3,0.8 --trials 40 --by-ratio 3 --seed 18446744073709551615",
     dict(n=range(20, 31, 10), ratio=np.array([0.3, 0.8]), trials=4e1, by_ratio=np.int8(3), seed=2**64 - 1)),
    ("solve --env fork --gamma 0.9", dict(env="fork", gamma=0.9, no_tables=False, slip=None)),
    ("learn --env walk5 --lambda 0,0.9 --alpha 0.1:0.2:0.1 --agents 4 --episodes 9 --average",
     dict(env="walk5", lambda_=(0, 0.9), alpha="0.1:0.2:0.1", agents=4, episodes=9, average=True)),
    ("project --env two-state --features random:d=2 --trials 30",
     dict(env="two-state", features="random:d=2", trials=30)),
    ("landscape --env two-state --features random:d=2 --starts 5",
     dict(env="two-state", features="random:d=2", starts=5)),
]  # fmt: skip


def assert_same_tables(result: qflip.Result, folder: str) -> None:
    assert set(result.tables) == {path.stem for path in Path(folder).glob("*.csv")}
    for name, table in result.tables.items():
        stored = pd.read_csv(f"{folder}/{name}.csv")
        pd.testing.assert_frame_equal(table, stored, check_dtype=False, rtol=1e-13, atol=0)


@pytest.mark.parametrize(("words", "keywords"), CALLS, ids=[words.split()[0] for words, _ in CALLS])
def test_a_call_gives_the_numbers_and_the_folder_of_the_command_line(
    words: str, keywords: dict[str, Any], command_line: Callable[[str], None]
) -> None:
    result = getattr(qflip, words.split()[0])(**keywords, no_plots=True)
    assert os.listdir() == []
    command_line(words + " --out typed")
    assert_same_tables(result, "typed")
    assert_same_tables(qflip.load("typed"), "typed")
    pickle.loads(pickle.dumps(result)).save("saved")
    for name in result.tables:
        assert Path(f"saved/{name}.csv").read_text() == Path(f"typed/{name}.csv").read_text()
    assert qflip.load(Path("saved")).summary == result.summary != ""


def test_a_saved_run_is_kept_and_can_be_extended() -> None:
    result = qflip.sweep(n=20, d=5, trials=30)
    result.save("night")
    with pytest.raises(ValueError, match="overwrite"):
        qflip.sweep(n=20, d=6).save("night")
    longer = qflip.sweep(out="night", resume=True, trials=60)
    assert longer.table.equals(qflip.sweep(n=20, d=5, trials=60).table)
    result.save("night", overwrite=True)
    assert list(qflip.load("night").table.trials) == [30]


def test_false_overrides_a_config_file() -> None:
    Path("c.toml").write_text("n = 20\nd = 5\ntrials = 9\nintercept = true\n")
    plain = qflip.sweep(n=20, d=5, trials=9).table
    assert qflip.sweep(config="c.toml", intercept=False).table.equals(plain)
    assert not qflip.sweep(config="c.toml").table.equals(plain)


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        (dict(lambda_=2), "`lambda_`"),
        (dict(alpha_decay=-1), "`alpha_decay`"),
        (dict(agents=[1, 2]), "`agents`"),
        (dict(agents=True), "`agents`"),
        (dict(alpha=[]), "`alpha`"),
        (dict(alpha=[[0.1]]), "`alpha`"),
        (dict(alpha={0.1}), "`alpha`"),
        (dict(algo="nonesuch"), "`algo`"),
        (dict(average="yes"), "`average`"),
        (dict(features="é" * 99), "`features`"),
        (dict(features="short.csv"), "`features`: short.csv"),
        (dict(features=np.ones((4, 2))), "<features>: expected 5 rows"),
        (dict(features=np.full((5, 2), np.nan)), "<features>, row 0"),
        (dict(features=np.ones((0, 2))), "<features>"),
        (dict(features=np.ones((5, 2), complex)), "`features`"),
        (dict(features=np.ones((5, 1, 2))), "`features`"),
        (dict(features=[[1, 2], [3]]), "`features`"),
        (dict(features=object()), "`features`"),
        (dict(start=[0, 0, 1, 0, 0]), "`start`"),
        (dict(start=np.ones(5)), "`start`"),
    ],
)
def test_bad_input_names_its_keyword(keywords: dict[str, Any], named: str) -> None:
    Path("short.csv").write_text("0.5\n0.25\n")
    with pytest.raises(ValueError, match=re.escape(named)):
        qflip.learn(env="walk5", **keywords)


def test_every_option_of_the_command_line_is_a_documented_keyword() -> None:
    def help_of(*words: str) -> str:
        return subprocess.run([sys.executable, "-m", "qflip", *words, "--help"], capture_output=True, text=True).stdout

    commands = re.findall(r"^  (\w+)  ", help_of().split("Subcommands:")[1], re.MULTILINE)
    assert set(commands) == set(dir(qflip)) - {"Mdp", "Result", "load", "__version__"}
    for command in commands:
        function = getattr(qflip, command)
        options = re.findall(r"^  --([\w-]+)", help_of(command), re.MULTILINE)
        assert "seed" in options
        for keyword in (option.replace("-", "_").replace("lambda", "lambda_") for option in options):
            assert keyword in inspect.signature(function).parameters
            assert re.search(rf"^ *(\w+, )?{keyword}(, \w+)? : ", function.__doc__, re.MULTILINE)


def test_a_call_imports_no_more_than_it_needs() -> None:
    script = """
import sys, qflip.__main__
assert "numpy" not in sys.modules
qflip.solve(env="fork").q
assert not {"pandas", "matplotlib", "scipy", "tqdm"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_notebook_shows_the_summary_and_the_plots() -> None:
    result = qflip.sweep(n=20, ratio=[0.3, 0.8], trials=20)
    figures = result.plot()
    drawn = [np.asarray(line.get_ydata()).tolist() for line in figures["flips"].axes[0].lines]
    assert list(result.table.flip_mean) in drawn
    page = result._repr_html_()
    assert "flip_mean" in page and page.count("data:image/png") == len(figures)
