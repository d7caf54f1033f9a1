"""Races qflip against the fastest peer in each case of a group, and prints the group's table."""

import statistics
import subprocess
from dataclasses import dataclass

import tables
from cases import Case, Group
from cores import on_cores
from framework_runs import Findings, brief, time_frameworks
from qflip_runs import qflip_contender, start_up_seconds
from timing import Contender, Pace, Timing, fastest, lengthened, take_turns, units_lasting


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


def race_qflip(
    case: Case, theirs: list[Timing], rivals: list[tuple[Contender, Timing]], settings: Settings
) -> tuple[Timing, float]:
    """qflip's timing and the start-up subtracted from it. `rivals` take turns with it."""
    start_up = start_up_seconds(case, settings.device, settings.threads)
    qflip = qflip_contender(case, settings.device, settings.threads).less(start_up)
    seconds = max(settings.pace.seconds, 1.3 * start_up)  # or the noise in the start-up would swamp the rest
    ours = qflip.calibrate(seconds, units_lasting(theirs[0], seconds / 3, 1))
    require_agreement(case, ours, theirs)
    take_turns([(qflip, ours), *rivals], settings.pace.rounds)
    return ours, start_up


def race_cpu_peers(case: Case, settings: Settings) -> tuple[list[Timing], Timing, float]:
    """The peers' timings with the fastest first, and then what `race_qflip` returns."""
    peers = case.cpu_peers()
    for peer in peers.values():
        peer(1, 0)  # compiles
    with on_cores(peers, 1 if case.repeated else settings.threads) as contenders:
        best, heats = fastest(contenders, settings.pace)
        timing = lengthened(best, heats[0], settings.pace)
        return [timing, *heats[1:]], *race_qflip(case, heats, [(best, timing)], settings)


def race_group(title: str, group: Group, settings: Settings) -> bool:
    """Whether all that is installed ran and agreed. A missed target is not a failure."""
    findings = Findings()
    if settings.frameworks:
        findings = time_frameworks(group.cases, settings.device, settings.threads, settings.pace)
    unit = f"{group.unit}/s"
    print(
        tables.heading(title, "Case", f"qflip, {unit}", "Fastest peer", f"Peer, {unit}", "Speed-up (range)", "Target")
    )
    medians, notes = [], []
    for case in group.cases:
        try:
            if not settings.frameworks:
                theirs, ours, start_up = race_cpu_peers(case, settings)
            elif theirs := findings.timings.get(case.name, []):
                ours, start_up = race_qflip(case, theirs, [], settings)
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
        if start_up:
            notes.append(f"{case.name}: qflip's {start_up:.2f} s for a single trial or step is subtracted")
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
