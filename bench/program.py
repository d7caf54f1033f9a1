"""Finds the qflip program and reads its tables."""

import argparse
import csv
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
    with table.open(encoding="utf-8") as rows:
        return [float(row[column]) for row in csv.DictReader(rows)]
