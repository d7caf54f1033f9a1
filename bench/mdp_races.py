"""`solve` on MDP files: how its time grows with the states, and beside its peers. All times are the CPU's."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import mdp_families
import tables
from mdp_families import Mdp
from mdp_peers import Peers, mdpsolver_peers, scipy_peers
from program import PROGRAM, read_column

MOST_GROWTH = 20  # for ten times the states
TARGET = 2
FAMILIES = {"Grid": mdp_families.grid, "Chain": mdp_families.chain, "Queue": mdp_families.queue}
RACES: list[tuple[str, Callable[[int], Mdp], list[float], Callable[[Mdp, float], Peers]]] = [
    ("Grid", mdp_families.grid, [0.9999], scipy_peers),
    ("Random", mdp_families.random, [0.9, 0.99, 0.999], mdpsolver_peers),
]


def seconds_to_solve(path: Path, gamma: float, rounds: int, only_reads: bool = False) -> float:
    """The least of some rounds. A start that is no state is refused as soon as the file has been read."""
    command = [str(PROGRAM), "solve", "--env", str(path), "--gamma", str(gamma), "--out", str(path.parent / "solved")]
    command += ["--overwrite", "--no-tables", "--no-plots", "--quiet", "--start", "-1" if only_reads else "0"]
    times = []
    for _ in range(rounds):
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL if only_reads else None)
        _, status, usage = os.wait4(process.pid, 0)
        if (code := os.waitstatus_to_exitcode(status)) != (2 if only_reads else 0):
            raise subprocess.CalledProcessError(code, command)
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def print_growth(path: Path, sizes: list[int], rounds: int) -> None:
    print(tables.heading("mdps, by size", "Family", *(f"{size:,} states, s" for size in sizes), "Growth", "Target"))
    for name, family in FAMILIES.items():
        times = []
        for size in sizes:
            family(size).save(path)
            times.append(seconds_to_solve(path, 0.9999, rounds))
        growth = max(after / before for before, after in zip(times, times[1:], strict=False))
        verdict = tables.verdict(f"{MOST_GROWTH}× at most", growth <= MOST_GROWTH)
        tables.print_row(name, *(f"{seconds:.3f}" for seconds in times), f"{growth:.1f}×", verdict)


def fastest_peer(peers: Peers, start_value: float) -> tuple[float, str]:
    times = []
    for name, set_up in peers.items():
        solve = set_up()
        start = time.process_time()
        value = solve()[0]
        times.append((time.process_time() - start, name))
        if not abs(value - start_value) <= 1e-9 * abs(start_value):
            raise ArithmeticError(f"qflip gave {start_value}, but {name} gave {value}")
    return min(times)


def race_mdps(folder: Path, quick: bool) -> None:
    """A peer is handed its MDP, so the time that qflip takes to read the file is shown apart."""
    path, rounds = folder / "mdp.csv", 3
    print_growth(path, [10**4, 10**5] if quick else [10**4, 10**5, 10**6], 1)
    columns = "Case", "Reading, s", "Solving, s", "Fastest peer", "Peer, s", "Speed-up", "Target"
    print(tables.heading("mdps, beside the peers", *columns))
    for name, family, discounts, peers in RACES:
        mdp = family(10**4 if quick else 10**5)
        mdp.save(path)
        reading = seconds_to_solve(path, 0, rounds, only_reads=True)
        for gamma in discounts:
            ours = seconds_to_solve(path, gamma, rounds) - reading
            if ours <= 0:
                tables.print_row(f"{name}, γ = {gamma}", f"{reading:.2f}", "lost in the noise", "", "", "", "")
                continue
            start_value = read_column(folder / "solved" / "results.csv", "start_value")[0]
            theirs, peer = fastest_peer(peers(mdp, gamma), start_value)
            verdict = tables.verdict(f"{TARGET}×", theirs >= TARGET * ours)
            cells = f"{reading:.2f}", f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.1f}×", verdict
            tables.print_row(f"{name}, {len(mdp.rewards):,} states, γ = {gamma}", *cells)
