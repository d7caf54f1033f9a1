"""Compares the device's tables with those of the CPU's general engine, which draws the same random numbers."""

import json
import re

from engine_jobs import LIMITS, engines, small_jobs
from program import PROGRAM, first_difference
from stage import Stage, require


def agreement(stage: Stage) -> str:
    # In control, float32 may break a near-tie the other way, and the trajectories then part.
    jobs = {
        name: job for name, job in small_jobs(stage.device).items() if not re.match("control.*mixed", name)
    } | LIMITS
    used: set[str] = set()

    def compare(name: str) -> None:
        ours, theirs = stage.folder / name, stage.folder / f"{name}-reference"
        output = stage.run(stage.qflip(f"{jobs[name]} --no-plots", name))
        require("self-check" not in output, "an engine failed its self-check")
        plain = re.sub(r" --(engine|precision) \S+", "", jobs[name])
        stage.run([PROGRAM, *f"{plain} --no-plots --device cpu --engine general --out".split(), theirs])
        used.update(json.loads((ours / "run.json").read_text(encoding="utf-8"))["engines"])
        for table in ("results.csv", "by_ratio.csv", "weights.csv"):
            if (theirs / table).exists():
                difference = first_difference(ours / table, theirs / table, 1e-3 if "mixed" in name else 1e-6)
                require(not difference, f"{table}: {difference}")

    stage.run_each(jobs, compare)
    unused = sorted(set(engines(stage.device)) - used)
    require(not unused, f"no job used {', '.join(unused)}")
    return f"{len(jobs)} jobs, {len(used)} engines"
