"""Finds the qflip program and reads its tables."""

import argparse
import csv
import math
import os
import shutil
from pathlib import Path

BENCH = Path(__file__).resolve().parent


def find_program() -> Path:
    if named := os.environ.get("QFLIP"):
        return Path(shutil.which(named) or named).absolute()
    bundled = BENCH.parent / "qflip"
    return bundled if bundled.is_file() else BENCH.parent / "build" / "qflip"


PROGRAM = find_program()


def require_program(parser: argparse.ArgumentParser) -> None:
    if not (PROGRAM.is_file() and os.access(PROGRAM, os.X_OK)):
        parser.error(f"{PROGRAM} is not a program; build it, or name it in QFLIP")


def read_column(table: Path, column: str) -> list[float]:
    return [float(row[column]) for row in read_rows(table)]


def read_rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8") as rows:
        return list(csv.DictReader(rows))


def first_difference(one: Path, other: Path, tolerance: float = 1e-6) -> str:
    """Empty if two tables agree. A number may differ by `tolerance` of its size, or of 1 if it is smaller."""

    def close(a: str, b: str) -> bool:
        try:
            return a == b or math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=tolerance)
        except ValueError:
            return False

    first, second = read_rows(one), read_rows(other)
    if len(first) != len(second):
        return f"{len(first)} rows against {len(second)}"
    for number, (row, other_row) in enumerate(zip(first, second, strict=True), 1):
        for column, cell in row.items():
            if not close(cell, other_row[column]):
                return f"row {number} has {column} = {cell} against {other_row[column]}"
    return ""
