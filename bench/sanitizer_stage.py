"""Runs every family of kernels under one of compute-sanitizer's tools."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from stage import Failed, Skipped, Stage

LEARN = "learn --agents 3 --steps 40 --points 2"
SWEEPS = {
    "short": "--n 20 --d 6,19 --by-ratio 4 --actions 5",
    "walked": "--n 300,1100 --d 30,90 --by-ratio 4 --actions 5 --intercept",
    "rank-deficient": "--n 60 --d 50 --basis sparse --density 0.03",
    "sampled": "--n 40,100,600,140000 --ratio 0.3 --method sample",
}
COMMANDS = {
    **{f"fast-{name}": f"sweep {options} --trials 3" for name, options in SWEEPS.items()},
    **{f"general-{name}": f"sweep {options} --trials 3 --engine general" for name, options in SWEEPS.items()},
    "grid": "sweep --n 301 --ratio 0.1:0.9:0.2 --trials 3 --engine grid",
    "grid-tf32": "sweep --n 700 --d 100,530 --trials 2 --engine grid-tf32",
    "grid-cusolver": "sweep --n 1300 --d 1024 --trials 1 --engine grid-cusolver",
    "unbatched-cholesky": "sweep --n 1100 --d 1024 --trials 1 --engine general",
    "tabular-control": f"{LEARN} --env racetrack --algo q --explore boltzmann",
    "sparse-traces": f"{LEARN} --env racetrack --algo sarsa --lambda 0.9 --features tile:tilings=2,tiles=2",
    "dense-control": f"{LEARN} --env racetrack --algo residual-q --features rbf:d=40,width=2",
    "dense-replay": f"{LEARN} --env racetrack --features rbf:d=300,width=2 --replay 2 --average",
    "network": f"{LEARN} --env walk19 --algo mc --hidden 4",
    "lstd": f"{LEARN} --env boyan --algo lstd --lambda 0.5 --features hat:d=4",
    "rlstd": f"{LEARN} --env walk19 --algo rlstd --features random:d=8",
    "gaussian-fits": "project --env racetrack --features rbf:d=20,width=2 --trials 3",
    "random-fits": "project --env racetrack --features random:d=8 --trials 3",
    "landscape": "landscape --env two-state --features random:d=2 --starts 4",
}


def sanitize(stage: Stage) -> str:
    """The stage's name is the tool's."""
    if not stage.on_gpu:
        raise Skipped("needs a GPU")
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if sanitizer is None:
        raise Failed("compute-sanitizer is not on the PATH or in /usr/local/cuda/bin")
    prefix = [sanitizer, "--tool", stage.name, "--error-exitcode", "99"]
    if stage.name == "racecheck":  # the libraries' kernels would take most of the time
        prefix += ["--kernel-name", "kns=qflip"]

    def check(name: str) -> str:
        return stage.run([*prefix, *stage.qflip(f"{COMMANDS[name]} --no-plots", name)])

    # Side by side, since most of a command's time is start-up on the CPU.
    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        runs = {name: pool.submit(check, name) for name in COMMANDS}
    if failed := [name for name, future in runs.items() if future.exception()]:
        raise Failed(f"{len(failed)} of {len(COMMANDS)} failed; {failed[0]}: {runs[failed[0]].exception()}")
    return f"{len(COMMANDS)} commands"
