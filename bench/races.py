"""Races qflip against the fastest peer in each case of a group, and prints the group's table."""

import statistics
import subprocess
from dataclasses import dataclass

import tables
from cases import Case, Group
from cores import on_cores
from framework_runs import Findings, brief, time_frameworks
from qflip_runs import qflip_contender
from timing import Pace, Timing, fastest, lengthened, take_turns, units_lasting

GPU_SECONDS = 1.5  # for qflip, so that the noise in its start-up is small


@dataclass
class Settings:
    device: str
    threads: int
    pace: Pace
    frameworks: bool
    show_variants: bool


def require_agreement(case: Case, ours: Timing, peers: list[Timing]) -> None:
    for peer in peers:
        our, their = ours.runs[0].result, peer.runs[0].result
        if not abs(our - their) <= 5 * case.spread * (1 / ours.units + 1 / peer.units) ** 0.5:
            raise ArithmeticError(f"qflip gave {our}, but {peer.name} gave {their}")


def race_cpu_peers(case: Case, settings: Settings) -> tuple[Timing, list[Timing]]:
    """qflip's timing, and the peers' with the fastest first."""
    pace, peers = settings.pace, case.cpu_peers()
    for peer in peers.values():
        peer(1, 0)  # compiles
    qflip = qflip_contender(case, "cpu", settings.threads)
    with on_cores(peers, 1 if case.repeated else settings.threads) as contenders:
        best, theirs = fastest(contenders, pace)
        ours = qflip.calibrate(pace.seconds, units_lasting(theirs[0], pace.seconds, 1))
        require_agreement(case, ours, theirs)
        theirs[0] = lengthened(best, theirs[0], pace)
        take_turns([(qflip, ours), (best, theirs[0])], pace.rounds)
    return ours, theirs


def race_timed_peers(case: Case, theirs: list[Timing], settings: Settings) -> Timing:
    qflip = qflip_contender(case, settings.device, settings.threads)
    seconds = GPU_SECONDS if settings.device == "cuda" else settings.pace.seconds
    # A short first run, in case qflip is much the slower.
    ours = qflip.calibrate(seconds, units_lasting(theirs[0], seconds / 2, 1))
    require_agreement(case, ours, theirs)
    take_turns([(qflip, ours)], settings.pace.rounds)
    return ours


def race_group(title: str, group: Group, settings: Settings) -> bool:
    """Whether all that is installed ran and agreed. A missed target is not a failure."""
    findings = Findings()
    if settings.frameworks:
        findings = time_frameworks(group.cases, settings.device, settings.threads, settings.pace)
    unit = f"{group.unit}/s"
    tables.print_heading(title, "Case", f"qflip, {unit}", "Fastest peer", f"Peer, {unit}", "Speed-up (range)", "Target")
    medians, notes = [], []
    for case in group.cases:
        try:
            if not settings.frameworks:
                ours, theirs = race_cpu_peers(case, settings)
            elif theirs := findings.timings.get(case.name, []):
                ours = race_timed_peers(case, theirs, settings)
            else:
                continue
        except ModuleNotFoundError as error:
            findings.absences.append(f"The peer is left out: {error.name} is not installed")
            break
        except (ArithmeticError, subprocess.CalledProcessError) as error:
            findings.failures.append(f"{case.name} failed: {brief(error)}")
            continue
        ratios = tables.speed_ups(ours, theirs[0])
        medians.append(statistics.median(ratios))
        rates = tables.rate(ours, case.items), theirs[0].name, tables.rate(theirs[0], case.items)
        tables.print_row(case.name, *rates, *tables.against_target(ratios, case.target))
        if settings.show_variants and theirs[1:]:
            others = (f"{other.name} {tables.rate(other, case.items)}" for other in theirs[1:])
            notes.append(f"Slower at {case.name}: {'; '.join(others)}")
    if group.mean_target and medians:
        mean = statistics.geometric_mean(medians)
        target = tables.verdict(f"{group.mean_target:g}×", mean >= group.mean_target)
        tables.print_row("Geometric mean", "", "", "", f"{mean:.2f}×", target)
    if notes := notes + findings.absences + findings.failures:
        print("", *(f"- {note}." for note in notes), sep="\n", flush=True)
    return bool(medians) and not findings.failures
