"""qflip alone: two threads against one, and the time of the smallest run."""

import statistics
from pathlib import Path

import tables
from cases import scaling_cases
from qflip_runs import qflip_contender, run_qflip
from timing import Pace, Timing, take_turns

TARGET = 1.85
TINY_SWEEP = "sweep --n 20 --d 6 --trials 10"
MOST_MILLISECONDS = 20


def print_scaling(pace: Pace, folder: Path) -> None:
    print(tables.heading("scaling", "Case", "1 thread, /s", "2 threads, /s", "Speed-up (range)", "Target"))
    for name, case in scaling_cases(folder).items():
        one, two = (qflip_contender(case, "cpu", threads) for threads in (1, 2))
        together = two.calibrate(pace.seconds)
        alone = Timing(one.name, together.units)
        take_turns([(one, alone), (two, together)], pace.rounds)
        rates = [tables.rate(timing, case.items) for timing in (alone, together)]
        tables.print_row(name, *rates, *tables.against_target(tables.speed_ups(together, alone), TARGET))
    times = [1e3 * run_qflip(TINY_SWEEP.split(), "cpu", 2, ("results.csv", "flip_mean")).seconds for _ in range(21)]
    target = tables.verdict(f"under {MOST_MILLISECONDS} ms", statistics.median(times) < MOST_MILLISECONDS)
    print(f"\n`{TINY_SWEEP}`, from start to finish: {tables.with_range(times, ' ms')}. Target: {target}.")
