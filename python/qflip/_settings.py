"""From a call's keywords to the library's settings: text as on the command line, or arrays."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from qflip import _core
from qflip._arrays import is_pandas, require_same_labels, to_core
from qflip._core import FieldType
from qflip._mdp import Mdp
from qflip._names import keyword_of


@cache
def _fields_of(command: str) -> dict[str, tuple[str, FieldType]]:
    """By keyword: the field's name, or its alias, and its type."""
    (info,) = (info for info in _core.commands() if info.name == command)
    return {keyword_of(name): (name, field.type) for field in info.fields for name in (field.name, field.alias) if name}


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | os.PathLike | Real | np.bool_) or getattr(value, "ndim", None) == 0


def _word(keyword: str, value: Any) -> bytes:
    if isinstance(value, str | os.PathLike):
        word = os.fsencode(value)
        if b"\0" in word or b"\n" in word:
            raise ValueError(f"`{keyword}`: expected one line of text, but got {value!r}")
        return word
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value)).encode()
    raise ValueError(f"`{keyword}`: expected a number or text, but got {type(value).__name__}")


def _words(keyword: str, values: Any) -> list[bytes | _core.Array]:
    if not isinstance(values, Sequence | np.ndarray) and not is_pandas(values) or isinstance(values, bytes):
        raise ValueError(f"`{keyword}`: expected a value or a list of them, but got {type(values).__name__}")
    return [_word(keyword, value) for value in values]


def _input(keyword: str, value: Any) -> bytes | _core.Array:
    if isinstance(value, Mdp) and keyword == "env":
        table = _core.Array.dense(value._transitions, value._header)
        table.name = value.name
        return table
    if hasattr(value, "unwrapped"):
        raise ValueError(f"`{keyword}`: convert a Gymnasium environment with qflip.Mdp.from_gymnasium(env, gamma=...)")
    return _word(keyword, value) if _is_scalar(value) else to_core(keyword, value)


def _lists_inputs(value: object) -> bool:
    """True of a list of names and matrices, and false of a matrix that is written as a list of its rows."""
    return isinstance(value, list | tuple) and any(
        isinstance(item, str | os.PathLike) or getattr(item, "ndim", 0) == 2 for item in value
    )


def _lists_states(value: object) -> bool:
    if not isinstance(value, list | tuple | range) or not all(isinstance(item, Integral) for item in value):
        return False
    if len(set(value)) < len(value):
        raise ValueError("`start`: a list of integers names states, each once; give probabilities as floats")
    return True


def _items(keyword: str, kind: FieldType, value: Any) -> list[bytes | _core.Array]:
    if kind is FieldType.inputs and _lists_inputs(value):
        return [_input(keyword, item) for item in value]
    if kind in (FieldType.input, FieldType.inputs):
        if _lists_inputs(value):
            raise ValueError(f"`{keyword}`: this command takes one, but got a list of {len(value)}")
        return _words(keyword, value) if keyword == "start" and _lists_states(value) else [_input(keyword, value)]
    if _is_scalar(value) or kind not in (FieldType.numbers, FieldType.choices):
        return [_word(keyword, value)]
    return _words(keyword, value)


def to_settings(command: str, keywords: Mapping[str, Any]) -> dict[str, list[bytes | _core.Array]]:
    """A keyword of None is not given. An Mdp brings its discount and its start, unless those are given too."""
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    if isinstance(mdp := given.get("env"), Mdp):
        given = {"gamma": mdp.gamma, "start": mdp.start} | given
    require_same_labels(given)
    fields = _fields_of(command)
    settings = {}
    for keyword, value in given.items():
        name, kind = fields[keyword]
        items = _items(keyword, kind, value)
        # A flag that is off has something to say only to a config file that turns it on.
        if kind is not FieldType.flag or items != [b"false"] or "config" in given:
            settings[name] = items
    return settings
