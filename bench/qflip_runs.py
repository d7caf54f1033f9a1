"""Times qflip through its command line."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from cases import Case
from program import PROGRAM, read_column
from timing import Contender, Run


def run_qflip(arguments: Sequence[str], device: str, threads: int, result: tuple[str, str]) -> Run:
    """From start to exit, files included."""
    with tempfile.TemporaryDirectory() as folder:
        common = ["--device", device, "--threads", str(threads), "--quiet", "--no-plots", "--out", folder]
        start = time.perf_counter()
        subprocess.run([str(PROGRAM), *arguments, *common], check=True)
        seconds = time.perf_counter() - start
        table, column = result
        return Run(seconds, statistics.fmean(read_column(Path(folder) / table, column)))


def qflip_contender(case: Case, device: str, threads: int) -> Contender:
    def run(units: int) -> Run:
        if not case.repeated:
            return run_qflip([*case.command, str(units)], device, threads, case.result)
        runs = [run_qflip(case.command, device, threads, case.result) for _ in range(units)]
        return Run(sum(run.seconds for run in runs), runs[0].result)

    return Contender("qflip", run, 1 if case.repeated else case.grain * threads)


def start_up_seconds(case: Case, device: str, threads: int) -> float:
    """What is subtracted: a GPU's start-up, and the exact answers of `learn`, which no peer works out."""
    if device == "cpu" and case.one_step is None:
        return 0
    return min(run_qflip([*(case.one_step or case.command), "1"], device, threads, case.result).seconds for _ in (0, 1))
