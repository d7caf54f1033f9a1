"""Formats results as Markdown."""

import statistics

from timing import Timing

MET, MISSED = ", met", ", **missed**"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(title: str, *columns: str) -> str:
    return f"\n## {title}\n\n{row(*columns)}\n{'|---' * len(columns)}|"


def print_row(*cells: str) -> None:
    print(row(*cells), flush=True)


def rate(timing: Timing, items: int) -> str:
    per_second = items / timing.cost()
    scale, suffix = next(step for step in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (0, "")) if per_second >= step[0])
    return f"{per_second / max(scale, 1):#.3g}".rstrip(".") + suffix


def speed_ups(ours: Timing, theirs: Timing) -> list[float]:
    return [their / our for our, their in zip(ours.costs(), theirs.costs(), strict=True)]


def with_range(values: list[float], unit: str = "×") -> str:
    return f"{statistics.median(values):.2f}{unit} ({min(values):.2f}–{max(values):.2f})"


def verdict(target: str, met: bool) -> str:
    return target + (MET if met else MISSED)


def against_target(ratios: list[float], target: float) -> tuple[str, str]:
    return with_range(ratios), verdict(f"{target:g}×", statistics.median(ratios) >= target)
