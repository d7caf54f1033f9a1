"""Interrupts a sweep, resumes it, and compares it with one that ran through."""

import time

from program import first_difference
from stage import Stage, require
from timing import Contender, Run

SWEEP = "sweep --n 200,400 --ratio 0.3,0.8 --no-plots --trials"
WORK_SECONDS = 4


def resume(stage: Stage) -> str:
    def run_through(trials: int) -> Run:
        start = time.monotonic()
        stage.run(stage.qflip(f"{SWEEP} {trials} --overwrite", "whole"))
        return Run(time.monotonic() - start, 0)

    start_up = run_through(1).seconds
    whole = Contender("", run_through).less(start_up).calibrate(WORK_SECONDS, 20_000 if stage.on_gpu else 200)
    command = stage.qflip(f"{SWEEP} {whole.units}", "resumed")
    stage.run(command, status=130, interrupt_after=start_up + whole.runs[0].seconds / 2)
    stage.run([*command, "--resume"])
    one, other = (stage.folder / name / "results.csv" for name in ("whole", "resumed"))
    # A GPU's last digits depend on where its batches begin.
    require(
        not first_difference(one, other) if stage.on_gpu else one.read_bytes() == other.read_bytes(),
        "the results differ",
    )
    return f"{whole.units:,} trials, {'close' if stage.on_gpu else 'the same bytes'}"
