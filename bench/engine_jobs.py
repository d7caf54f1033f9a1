"""Small jobs that between them use every engine and every learning rule. The program itself says which there are."""

import re
import subprocess

from program import PROGRAM

LEARN = "learn --env cliff --gamma 0.9 --epsilon 0.2 --agents 5 --steps 60 --points 2"
FEATURES = "--features tabular --features tile:tilings=8,tiles=3 --features random:d=20,100"
SWEEPS = {
    "short": "--n 20 --d 6,19 --by-ratio 4 --actions 5",
    "walked": "--n 300,1100 --d 30,90 --by-ratio 4 --actions 5 --intercept",
    "rank-deficient": "--n 60 --d 50 --basis sparse --density 0.03",
    "sampled": "--n 40,100,600,140000 --ratio 0.3 --method sample",
}
OTHERS = {
    **{f"fast-{name}": f"sweep {options} --trials 3" for name, options in SWEEPS.items()},
    **{f"general-{name}": f"sweep {options} --trials 3 --engine general" for name, options in SWEEPS.items()},
    "grid": "sweep --n 301 --ratio 0.1:0.9:0.2 --trials 3 --engine grid",
    "grid-tf32": "sweep --n 700 --d 100,530 --trials 2 --engine grid-tf32",
    "grid-cusolver": "sweep --n 1300 --d 1024 --trials 1 --engine grid-cusolver",
    "unbatched-cholesky": "sweep --n 1100 --d 1024 --trials 1 --engine general",
    "boltzmann": "learn --env racetrack --algo q --explore boltzmann --agents 3 --steps 40 --points 2",
    "replay": f"{LEARN} --features random:d=300 --replay 2 --average",
    "off-policy": f"{LEARN} --algo td,tdc,etd,lstd --behaviour random {FEATURES}",
    "network": f"{LEARN} --algo mc,td --hidden 4",
    "deep-q": f"{LEARN} --algo q --hidden 4 --replay 2 --target-period 7",
    "gaussian-fits": "project --env racetrack --features rbf:d=20,width=2 --trials 3",
    "random-fits": "project --env racetrack --features random:d=8 --trials 3",
    "general-fits": "project --env racetrack --features random:d=8 --trials 3 --engine general",
    "landscape": "landscape --env two-state --features random:d=2 --starts 4",
}

# Each size at which docs/engines.md has an engine, or a kernel of one, change, and the next.
WIDTHS = "--features random:d=32,33,128,129,512,513 --features tile:tilings=8,9,32,33,tiles=3"
LIMITS = {
    "sample-n": "sweep --n 128,129,256,257,512,513,1024,1025 --ratio 0.3 --method sample --trials 40",
    "fit-n": "sweep --n 1024,1025,2048,2049 --d 20 --trials 20",
    **{f"fit-d-{d}": f"sweep --n 300 --d {d} --trials 20" for d in (32, 33, 64, 65, 128, 129)},
    **{f"tf32-d-{d}": f"sweep --n 1000 --d {d} --trials 5" for d in (511, 512)},
    "tf32-ratio": "sweep --n 590,610 --d 545 --trials 5",
    **{f"cells-{cells}": f"sweep --n 200 --d 130:{129 + cells}:1 --trials 5" for cells in (32, 33)},
    "evaluation-widths": f"{LEARN} --algo td --lambda 0,0.5 {WIDTHS}",
    "control-widths": f"{LEARN} --algo q {WIDTHS}",
    **{f"network-inputs-{d}": f"{LEARN} --hidden 32 --features random:d={d}" for d in (248, 249)},
    **{
        f"learners-{count}": f"learn --env cliff --algo q --agents {count} --steps 60 --points 2"
        for count in (8191, 8192)
    },
}


def refusal(arguments: str) -> str:
    """What qflip says against a dry run. Empty if it has no objection."""
    command = [str(PROGRAM), *arguments.split(), "--dry-run", "--quiet"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def accepted_names(arguments: str) -> list[str]:
    """From the message that refuses an unknown one."""
    message = refusal(f"{arguments} unknown")
    if not (names := re.search(r"(?:any of|device has) (.+), but got", message)):
        raise ValueError(message.strip())
    return names[1].split(", ")


def engines(device: str) -> list[str]:
    return accepted_names(f"sweep --n 2 --d 1 --device {device} --engine")


def small_jobs(device: str) -> dict[str, str]:
    """A rule is one of control if it cannot share a run with td."""
    rules = accepted_names("learn --algo")
    control = [rule for rule in rules if refusal(f"{LEARN} --device cpu --algo td,{rule}")]
    evaluation = [rule for rule in rules if rule not in control]
    jobs = {
        f"{kind}-{traces}-{precision}": f"{LEARN} --algo {algo} --lambda {decay} {FEATURES} --precision {precision}"
        for kind, algo in (("evaluation", ",".join(evaluation)), ("control", ",".join(control)))
        for traces, decay in (("plain", 0), ("traced", 0.5))
        for precision in ("double", "mixed")
    }
    known = engines(device)
    for engine in known:  # the learners', some of which only far larger jobs would choose
        if not re.search("sample|fit|grid|lanes|resident|network", engine):
            algo = "q,sarsa" if engine.startswith("table") else "td"
            jobs[f"forced-{engine}"] = f"{LEARN} --algo {algo} {FEATURES} --engine {engine}"
    jobs["general-control"] = f"{LEARN} --algo q,sarsa --lambda 0,0.5 {FEATURES} --engine general"
    return jobs | {name: job for name, job in OTHERS.items() if "--engine" not in job or job.split()[-1] in known}
