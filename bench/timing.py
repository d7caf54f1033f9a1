"""Sizes a contender's runs to a length of time, and times them."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    result: float  # a mean over the units, which the other side should agree with


class Pace(NamedTuple):
    seconds: float  # of one timed run
    rounds: int


@dataclass
class Timing:
    name: str
    units: int  # trials or learners in each run
    runs: list[Run] = field(default_factory=list)

    def costs(self) -> list[float]:
        return [run.seconds / self.units for run in self.runs]

    def cost(self) -> float:
        return statistics.median(self.costs())


@dataclass
class Contender:
    name: str
    run: Callable[[int], Run]  # does that many units of work
    grain: int = 1  # units come in multiples of this, so that no core or batch is left half used

    def less(self, overhead: float) -> "Contender":
        def run(units: int) -> Run:
            seconds, result = self.run(units)
            return Run(seconds - overhead, result)

        return Contender(self.name, run, self.grain)

    def calibrate(self, seconds: float, units: int = 1) -> Timing:
        """Resizes a run from `units` until it lasts about `seconds`, or cannot be shorter, and returns the last."""
        while True:
            units = self.grain * math.ceil(units / self.grain)
            run = self.run(units)
            if run.seconds > 0.6 * seconds and (run.seconds < 2.5 * seconds or units == self.grain):
                return Timing(self.name, units, [run])
            units = math.ceil(units * seconds / max(run.seconds, seconds / 30))


def timed(work: Callable[[int], float]) -> Callable[[int], Run]:
    def run(units: int) -> Run:
        start = time.perf_counter()
        result = work(units)
        return Run(time.perf_counter() - start, result)

    return run


def fastest(contenders: Sequence[Contender], pace: Pace) -> tuple[Contender, list[Timing]]:
    """The winner of a short heat, and the timings of all, the winner's first."""
    heats = [(contender, contender.calibrate(pace.seconds / 4)) for contender in contenders]
    heats.sort(key=lambda heat: heat[1].cost())
    close = [heat for heat in heats if heat[1].cost() < 1.3 * heats[0][1].cost()]
    if len(close) > 1:  # one disturbed run must not rule out the best
        for contender, timing in close:
            timing.runs = [min(timing.runs[0], contender.run(timing.units))]
        heats.sort(key=lambda heat: heat[1].cost())
    return heats[0][0], [timing for _, timing in heats]


def take_turns(entries: Sequence[tuple[Contender, Timing]], rounds: int) -> None:
    """Alternates between the contenders, so that a busy machine slows them all."""
    for count in range(1, rounds + 1):
        for contender, timing in entries:
            if len(timing.runs) < count:
                timing.runs.append(contender.run(timing.units))


def units_lasting(timing: Timing, seconds: float, grain: int) -> int:
    return grain * max(1, round(seconds / timing.cost() / grain))


def lengthened(contender: Contender, heat: Timing, pace: Pace) -> Timing:
    """Sized for the timed rounds. A heat that is already long enough counts as the first of them."""
    units = units_lasting(heat, pace.seconds, contender.grain)
    return heat if units <= heat.units else Timing(heat.name, units)
