import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command_line() -> Callable[[str], None]:
    """The program that was built beside the package, or else the package's own command."""
    program = [os.environ["QFLIP_PROGRAM"]] if "QFLIP_PROGRAM" in os.environ else [sys.executable, "-m", "qflip"]

    def run(words: str) -> None:
        subprocess.run([*program, *words.split(), "--quiet", "--no-plots"], check=True)

    return run
