"""Times each framework in a process of its own, whose exit frees the card before the next side runs."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

from cases import Case
from frameworks import FRAMEWORKS
from timing import Contender, Pace, Timing, fastest, lengthened, take_turns


@dataclass
class Findings:
    timings: dict[str, list[Timing]] = field(default_factory=dict)  # by case; only a framework's best has all rounds
    absences: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def brief(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def time_framework(name: str, cases: list[Case], device: str, threads: int, pace: Pace) -> Findings:
    if device == "cpu":  # JAX has no other limit on its threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    try:
        framework = FRAMEWORKS[name](device)
    except ModuleNotFoundError as error:
        return Findings(absences=[f"{name} is left out: {error.name} is not installed"])
    except NotImplementedError as error:
        return Findings(absences=[f"{name} is left out: {error}"])
    findings = Findings()
    for case in cases:
        contenders: list[Contender] = []
        for make in case.framework_peers[name]:
            try:
                contender = make(name, framework, device)
                contender.run(contender.grain)  # compiles, and fills the memory pool
                contenders.append(contender)
            except Exception as error:
                findings.failures.append(f"{name} failed at {case.name}: {brief(error)}")
        if contenders:
            best, heats = fastest(contenders, pace)
            heats[0] = lengthened(best, heats[0], pace)
            take_turns([(best, heats[0])], pace.rounds)
            findings.timings[case.name] = heats
    return findings


def time_frameworks(cases: list[Case], device: str, threads: int, pace: Pace) -> Findings:
    """Each case's timings begin with the fastest."""
    merged = Findings()
    for name in cases[0].framework_peers:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                found = process.submit(time_framework, name, cases, device, threads, pace).result()
            except Exception as error:
                found = Findings(failures=[f"{name} failed: {brief(error)}"])
        merged.absences += found.absences
        merged.failures += found.failures
        for case, timings in found.timings.items():
            merged.timings.setdefault(case, []).extend(timings)
    for timings in merged.timings.values():
        timings.sort(key=lambda timing: (len(timing.runs) < pace.rounds, timing.cost()))
    return merged
