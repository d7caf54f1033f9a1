"""Qualifies a machine for qflip. Keeps each stage's log, ends with a table, and exits with status 1 if any failed."""

import argparse
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tables
from agreement_stage import agreement
from large_stage import large
from profile_stage import profile
from program import BENCH, PROGRAM, read_rows, require_program
from resume_stage import resume
from sanitizer_stage import sanitize
from sharing_stages import ranks, wheel
from stage import Failed, Skipped, Stage, require


def one_command(arguments: str) -> Callable[[Stage], str]:
    def run(stage: Stage) -> str:
        stage.run(stage.qflip(arguments, "."))
        return ""

    return run


def tests(stage: Stage) -> str:
    """All but the one that repeats `doctor`."""
    environment = {name: value for name, value in os.environ.items() if name != "QFLIP_REQUIRE_GPU"}
    if stage.on_gpu:
        environment["QFLIP_REQUIRE_GPU"] = "1"
    output = stage.run(
        [PROGRAM.with_name("qflip_tests"), "--gtest_filter=Gpu.*-Gpu.MatchesTheReference"], environment=environment
    )
    passed, skipped = (
        int(found[1]) if (found := re.search(rf"\[ +{outcome} +\] (\d+) test", output)) else 0
        for outcome in ("PASSED", "SKIPPED")
    )
    summary = f"{passed} passed, {skipped} skipped"
    if skipped and not stage.on_gpu:
        raise Skipped(summary)
    require(passed > 0 and not skipped, summary)
    return summary


def bench(stage: Stage) -> str:
    seconds = min(55, (stage.deadline - time.monotonic()) / 2)  # warming a GPU up can take as long again
    one_command(f"bench --seconds {seconds:.0f}")(stage)
    stage.report.append(tables.heading("rates", "Workload", "Device", "A second", "Over the CPU", "Of the ceiling"))
    for row in read_rows(stage.folder / "results.csv"):
        rate, speed_up, share = (float(row[column] or "nan") for column in ("rate", "speed_up", "ceiling_share"))
        cells = f"{rate:.3g} {row['unit']}", f"{speed_up:.3g}×" if row["speed_up"] else "", f"{share:.0%}"
        stage.report.append(tables.row(row["workload"], row["device"], *cells))
    return ""


def peers(stage: Stage) -> str:
    pace = [] if stage.on_gpu else ["--quick"]
    output = stage.run([sys.executable, BENCH / "compare.py", "--device", stage.device, "--variants", *pace])
    stage.report.append("\n" + output.strip())
    return f"targets: {output.count(tables.MET)} met, {output.count(tables.MISSED)} missed"


# Each with its share of the time. Those down to `ranks` decide whether the numbers are right, and have 175 s together.
STAGES: dict[str, tuple[Callable[[Stage], str], int]] = {
    "doctor": (one_command("doctor"), 25),
    "agreement": (agreement, 20),
    "tests": (tests, 25),
    "memcheck": (sanitize, 28),
    "racecheck": (sanitize, 30),
    "initcheck": (sanitize, 25),
    "wheel": (wheel, 15),
    "ranks": (ranks, 7),
    "large": (large, 25),
    "resume": (resume, 20),
    "reproduce": (one_command("reproduce --check"), 30),
    "textbook": (one_command("reproduce textbook --check"), 30),
    "bench": (bench, 50),
    "profile": (profile, 70),
    "peers": (peers, 180),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)} (default: all)")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the logs (default: a new folder under runs/)")
    parser.add_argument("--seconds", type=float, default=580, metavar="S", help="for all the stages (default: 580)")
    options = parser.parse_args()
    if unknown := [name for name in options.stages if name not in STAGES]:
        parser.error(f"expected {', '.join(STAGES)}, but got {unknown[0]}")
    options.stages = list(dict.fromkeys(options.stages or STAGES))
    require_program(parser)
    try:
        if options.out is None:
            Path("runs").mkdir(exist_ok=True)
            options.out = Path(tempfile.mkdtemp(prefix=time.strftime("qualify-%Y%m%d-%H%M%S-"), dir="runs"))
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"--out: {error}")
    if earlier := [name for name in options.stages if (options.out / f"{name}.log").exists()]:
        parser.error(f"--out: {options.out} already holds {earlier[0]}.log; name another folder")
    return options


def offer_python_cuda_libraries() -> None:
    """Some machines have cuBLAS and cuSOLVER only as PyTorch's packages. A toolkit's own come first, by RPATH."""
    folders = [str(file.parent) for root in sys.path for file in Path(root).glob("nvidia/*/lib/libcusolver.so*")]
    if folders:
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *folders]))


def describe_machine(stage: Stage) -> list[str]:
    commands: list[list[str | Path]] = [
        [PROGRAM, "--version"],
        ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"],
    ]
    lines = []
    for command in commands:
        try:
            lines.append(stage.run(command).strip())
        except (Failed, OSError) as error:
            lines.append(f"{Path(command[0]).name}: {error}")
    return lines


def run_stage(stage: Stage) -> tuple[str, str]:
    try:
        return "passed", STAGES[stage.name][0](stage)
    except Skipped as reason:
        return "skipped", str(reason)
    except (Failed, OSError, ValueError, KeyError) as error:  # the last three from a missing or malformed file
        return "FAILED", str(error)


def main() -> int:
    options = parse_arguments()
    offer_python_cuda_libraries()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore it
    deadline = time.monotonic()
    machine = describe_machine(Stage("machine", options.device, options.out / "machine", deadline + 10))
    rows, reports = [], []
    for name in options.stages:
        # What a stage leaves of its time goes to the next.
        deadline += options.seconds * STAGES[name][1] / sum(STAGES[other][1] for other in options.stages)
        stage, start = Stage(name, options.device, options.out / name, deadline), time.monotonic()
        print(f"{name}, with {deadline - start:.0f} s to run", file=sys.stderr, flush=True)
        outcome, note = run_stage(stage)
        stage.log(f"{outcome} {note}")
        reports += stage.report
        rows.append((name, outcome, f"{time.monotonic() - start:.0f}", note.replace("|", "/")[:120]))
    table = [
        tables.heading("qualification", "Stage", "Outcome", "Seconds", "Note"),
        *(tables.row(*row) for row in rows),
    ]
    summary = "\n".join([*machine, f"Device: {options.device}. Logs: {options.out}", *reports, *table])
    print(summary)
    (options.out / "summary.md").write_text(summary + "\n", encoding="utf-8")
    return int(any(row[1] == "FAILED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
