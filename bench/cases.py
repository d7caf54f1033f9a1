"""What is compared: each group's qflip commands, peers and target. A peer's library is imported only to run it."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import racetrack
from frameworks import FRAMEWORKS
from learn_cases import DENSE_TD, LEARNERS, TABULAR_Q, Learner, learn_command

Cell = tuple[int, int]

CPU_CELLS = [(20, 1), (20, 10), (20, 19), (100, 5), (100, 30), (100, 95)]
CPU_CELLS += [(400, 20), (400, 120), (400, 320), (2000, 100), (2000, 600), (2000, 1900)]
GPU_CELLS = [(100, 30), (400, 120), (400, 320), (2000, 600)]
CPU_STEPS, GPU_STEPS = 100_000, 20_000  # for each learner


@dataclass(frozen=True)
class Lazy:
    """A function with its first arguments, whose module is imported at the call. It can be sent to a process."""

    module: str
    function: str
    arguments: tuple[Any, ...]

    def __call__(self, *more: Any) -> Any:
        return getattr(importlib.import_module(self.module), self.function)(*self.arguments, *more)


@dataclass
class Case:
    name: str
    command: list[str]  # ends in the option that takes the number of units, unless it is `repeated` for each
    target: float  # speed-up
    spread: float  # bounds the standard deviation of one unit's result
    cpu_peers: Callable[[], Any]  # makes the variants of a peer for one core, by name
    framework_peers: Mapping[str, Sequence[Lazy]] = field(default_factory=dict)  # the variants in each framework
    result: tuple[str, str] = ("results.csv", "flip_mean")  # the table and column whose mean is compared
    items: int = 1  # in a unit, such as a learner's steps
    grain: int = 1  # the fewest units that keep one of qflip's threads busy
    repeated: bool = False
    one_step: list[str] | None = None  # a learner's command, cut to a single step


@dataclass
class Group:
    unit: str
    cases: list[Case]
    mean_target: float | None = None  # for the geometric mean of the speed-ups


def lstsq_variants(n: int, dimensions: Sequence[int]) -> list[Lazy]:
    return [Lazy("array_flips", "lstsq_peer", (n, dimensions, way)) for way in ("float64", "float32", "TF32")]


def sweep_case(n: int, d: int, method: str, target: float) -> Case:
    if method == "lstsq":
        variants = lstsq_variants(n, [d])
    else:
        variants = [Lazy("array_flips", "sample_peer", (n, d, multiple)) for multiple in (1, 8)]
    return Case(
        f"N = {n:,}, d = {d:,}",
        f"sweep --n {n} --d {d} --method {method} --trials".split(),
        target,
        spread=0.5 / n**0.5,
        cpu_peers=Lazy("flip_peer", f"{method}_peers", (n, d)),
        framework_peers=dict.fromkeys(FRAMEWORKS, variants),
    )


def lstsq(cells: list[Cell], frameworks: bool) -> Group:
    if frameworks:
        return Group("trials", [sweep_case(n, d, "lstsq", 3) for n, d in cells or GPU_CELLS])
    return Group("trials", [sweep_case(n, d, "lstsq", 2) for n, d in cells or CPU_CELLS], mean_target=3)


def sample(frameworks: bool) -> Group:
    sizes = [400] if frameworks else [400, 10**4, 10**6, 10**7]
    return Group("trials", [sweep_case(n, n * 3 // 10, "sample", 3) for n in sizes])


def grid(frameworks: bool) -> Group:
    """The first case is like for like: both sides factor one basis for every d."""
    n, dimensions = 420, range(21, 420, 21)
    command = "sweep --n 420 --ratio 0.05:0.95:0.05 --method {} --trials"
    nested, separate = Lazy("grid_peer", "peers", (n, dimensions)), Lazy("flip_peer", "grid_peers", (n, dimensions))
    races = [
        ("lstsq", "one factor", 3, nested),
        ("lstsq", "each cell", 20, separate),
        ("sample", "each cell", 200, separate),
    ]
    cases = [
        Case(
            f"19 ratios at N = 420, {method} against {way}",
            command.format(method).split(),
            target,
            0.02,
            peers,
            items=19,
        )
        for method, way, target, peers in races
    ]
    cases[0].framework_peers = dict.fromkeys(FRAMEWORKS, lstsq_variants(n, dimensions))
    return Group("fits", cases[:1] if frameworks else cases)


def learner_case(name: str, learner: Learner, frameworks: bool, folder: Path) -> Case:
    track, steps = racetrack.sabes_track(), GPU_STEPS if frameworks else CPU_STEPS
    return Case(
        name,
        learn_command(learner, steps, track, folder),
        10 if frameworks else 2,
        learner.spread,
        cpu_peers=Lazy("learn_peer", "peers", (learner, steps, track)),
        framework_peers={"JAX": [Lazy("jax_learners", "peer", (learner, steps, track))]},
        result=("weights.csv", "weight_mean"),
        items=steps,
        grain=8,
        one_step=learn_command(learner, 1, track, folder),
    )


def learners(frameworks: bool, folder: Path) -> Group:
    chosen = {name: one for name, one in LEARNERS.items() if not frameworks or one in (TABULAR_Q, DENSE_TD)}
    return Group("steps", [learner_case(name, learner, frameworks, folder) for name, learner in chosen.items()])


def square_track(side: int, walls: int) -> list[str]:
    """From corner to corner. The walls reach in from the left and the right in turn."""
    rows = ["S" + "." * (side - 1)] + ["." * side] * (side - 2) + ["." * (side - 1) + "F"]
    for wall in range(walls):
        rows[(wall + 1) * side // (walls + 1)] = ("#" * (side * 3 // 4)).ljust(side, ".")[:: -1 if wall % 2 else 1]
    return rows


def solve(threads: int, folder: Path) -> Group:
    cases = []
    for side, walls, states in ((16, 0, "11k"), (32, 0, "97k"), (44, 2, "151k"), (68, 0, "984k")):
        rows, path = square_track(side, walls), folder / f"{side}.track"
        path.write_text("\n".join(rows), encoding="utf-8")
        name = f"{side} × {side}, {f'{walls} walls' if walls else 'open'}, {states} states"
        peers = Lazy("solve_peer", "peers", (rows, threads))
        command = ["solve", "--no-tables", "--env", str(path)]
        cases.append(Case(name, command, 2, 1e-10, peers, result=("results.csv", "start_value"), repeated=True))
    return Group("tracks", cases)


def fit_case(width: int, form: str) -> Case:
    command = f"project --env racetrack --features rbf:d=100,width={width} --trials".split()
    return Case(f"Width {width}, {form} peer", command, 5, 0.03, Lazy("fit_peer", "peers", (100, width, form)))


def fits() -> Group:
    return Group("fits", [fit_case(width, form) for width in (1, 3) for form in ("dense", "factored")])


def scaling_cases(folder: Path) -> dict[str, Case]:
    return {
        "lstsq, N = 20, d = 6": sweep_case(20, 6, "lstsq", 0),
        "lstsq, N = 2,000, d = 600": sweep_case(2000, 600, "lstsq", 0),
        "sample, N = 400": sweep_case(400, 120, "sample", 0),
        "sample, N = 1,000,000": sweep_case(10**6, 300_000, "sample", 0),
        "Q-learning, tabular": learner_case("", TABULAR_Q, False, folder),
        "TD(0), dense": learner_case("", DENSE_TD, False, folder),
        "Racetrack fits": fit_case(1, ""),
    }
