"""The C++ library's public API. Its errors name fields in backticks, as the command line spells them."""

import enum
import os
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

version: str

class FieldType(enum.Enum):
    flag = 0
    number = 1
    numbers = 2
    choice = 3
    choices = 4
    text = 5
    input = 6
    inputs = 7

class Field:
    name: str
    type: FieldType
    placeholder: str
    help: str
    fallback: str
    choices: list[str]
    alias: str

class CommandInfo:
    name: str
    summary: str
    example: str
    fields: list[Field]
    positional: str

class Array:
    name: str
    rows: int
    columns: int
    is_sparse: bool
    matrix: NDArray[np.float64]
    entries: NDArray[np.float64]
    column_of: NDArray[np.int32]
    first_entry: NDArray[np.int64]
    @staticmethod
    def dense(values: NDArray[np.float64], header: Sequence[str], /) -> Array: ...
    @staticmethod
    def sparse(
        columns: int, entries: NDArray[np.float64], column_of: NDArray[np.int32], first_entry: NDArray[np.int64], /
    ) -> Array: ...

class Column:
    name: str
    cells: NDArray[np.int64] | NDArray[np.float64] | list[str]
    def __init__(self, name: str, cells: list[int] | list[float] | list[str], /) -> None: ...

class DataFrame:
    columns: list[Column]
    def __init__(self, columns: list[Column], /) -> None: ...

class Result:
    command: str
    tables: dict[str, DataFrame]
    arrays: dict[str, Array]
    summary: str
    record: str
    checkpoint: bytes
    checks_passed: bool
    def plots(self) -> str: ...
    def save(self, folder: str | os.PathLike[str], overwrite: bool, /) -> None: ...

class Call:
    share_done: float
    def __init__(self, command: str, settings: Mapping[str, Sequence[bytes | Array]], /) -> None: ...
    def wait(self, seconds: float, /) -> bool: ...
    def stop(self) -> None: ...
    def take_result(self) -> Result: ...
    def take_warnings(self) -> list[str]: ...

def commands() -> list[CommandInfo]: ...
def load(folder: str | os.PathLike[str], /) -> Result: ...
def run_command_line(words: list[bytes], /) -> int: ...
