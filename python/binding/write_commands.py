"""Writes qflip/_commands.py and its stub from the library's table of fields, so that an option is declared once.

Usage: write_commands.py FOLDER, where the extension has been built.
"""

import sys
import textwrap
from pathlib import Path

import qflip

FOLDER = Path(sys.argv[1])
qflip.__path__.append(str(FOLDER))

from qflip._core import CommandInfo, Field, FieldType, commands  # noqa: E402
from qflip._names import keyword_of, spell  # noqa: E402

OPENING = '''"""A function for each command. The build writes this file from the library's table of fields."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from qflip._call import call
from qflip._mdp import Mdp
from qflip._result import Result

__all__ = {names}

Text: TypeAlias = str | os.PathLike[str]
'''


def annotation(field: Field) -> str:
    literal = f"Literal{field.choices}"
    return {
        FieldType.flag: "bool",
        FieldType.number: "float",
        FieldType.numbers: "ArrayLike",
        FieldType.choice: literal,
        FieldType.choices: "str | Sequence[str]",
        FieldType.text: "Text",
        FieldType.input: "Text | Mdp | ArrayLike" if field.name == "env" else "Text | ArrayLike | Any",
        FieldType.inputs: "Text | ArrayLike | Sequence[Any] | Any",
    }[field.type]


def describe(field: Field) -> str:
    kind = {
        FieldType.numbers: 'number, list or "first:last:step"',
        FieldType.choices: "str or list of str",
        FieldType.input: f"{field.placeholder}, or {'Mdp' if field.name == 'env' else 'array'}",
        FieldType.inputs: f"{field.placeholder} or array, or a list of them",
        FieldType.number: "number",
        FieldType.flag: "bool",
    }.get(field.type, "str")
    names = ", ".join(keyword_of(name) for name in (field.name, field.alias) if name)
    default = f", default {field.fallback}" if field.fallback else ""
    return f"{names} : {kind}{default}\n" + textwrap.indent(textwrap.fill(spell(field.help) + ".", 100), "    ")


def define(command: CommandInfo, body: str) -> str:
    first: list[str] = []
    rest: list[str] = []
    for field in command.fields:
        for name in filter(None, (field.name, field.alias)):
            parameter = f"{keyword_of(name)}: {annotation(field)} | None = None"
            (first if name == command.positional else rest).append(parameter)
    text = "\n".join(
        [f"{command.summary}.", "", "Parameters", "----------", *map(describe, command.fields)]
        + ["", "Raises", "------", "ValueError", "    If a keyword's value or an input is bad.", ""]
    )
    docstring = textwrap.indent('"""' + text.replace("\\", "\\\\").replace('"""', "'''") + '"""', "    ")
    parameters = "".join(f"    {parameter},\n" for parameter in [*first, "*", *rest])
    return f"\n\ndef {command.name}(\n{parameters}) -> Result:\n{docstring}\n{body}"


opening = OPENING.format(names=[command.name for command in commands()])
functions = [define(command, f"    return call({command.name!r}, locals())\n") for command in commands()]
(FOLDER / "_commands.py").write_text(opening + "".join(functions), encoding="utf-8")
(FOLDER / "_commands.pyi").write_text(
    opening + "".join(define(command, "") for command in commands()), encoding="utf-8"
)
