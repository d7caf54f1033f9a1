"""Runs a command, shows its progress, and stops it at Ctrl-C."""

from __future__ import annotations

import atexit
import os
import warnings
from collections.abc import Mapping
from typing import Any

from qflip import _core
from qflip._mdp import Mdp
from qflip._names import keyword_of, spell, spelled_errors
from qflip._result import Result
from qflip._settings import to_settings

_SILENT_SECONDS = 0.5
_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 0.7

# Runs that were interrupted inside a step that cannot be cut short, such as a large factorisation. They end after it.
_stopping: set[_core.Call] = set()


@atexit.register
def _wait_for_stopping_runs() -> None:
    for running in _stopping:
        while not running.wait(_POLL_SECONDS):
            pass


def _progress_bar(command: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a notebook without ipywidgets gets a bar of text
        from tqdm.auto import tqdm

    return tqdm(desc=command, total=1.0, leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}")


def _follow(running: _core.Call, command: str, quiet: bool) -> None:
    for _ in range(round(_SILENT_SECONDS / _POLL_SECONDS)):
        if running.wait(_POLL_SECONDS):
            return
    bar = None if quiet else _progress_bar(command)
    try:
        while not running.wait(_POLL_SECONDS):
            if bar is not None:
                bar.update(min(running.share_done, 1.0) - bar.n)
    finally:
        if bar is not None:
            bar.close()


def call(command: str, keywords: Mapping[str, Any]) -> Result:
    _stopping.difference_update([running for running in list(_stopping) if running.wait(0)])
    settings = to_settings(command, keywords)
    running = _core.Call(command, settings)
    try:
        _follow(running, command, bool(keywords["quiet"]))
    except BaseException:
        running.stop()
        _stopping.add(running)
        if running.wait(_SECONDS_TO_STOP):
            _stopping.discard(running)
        raise
    finally:
        for text in running.take_warnings():
            warnings.warn(spell(text), RuntimeWarning, stacklevel=3)
    files = {
        os.fsdecode(item): keyword_of(name)
        for name, items in settings.items()
        for item in items
        if isinstance(item, bytes)
    }
    mdp = keywords.get("env")
    if isinstance(mdp, Mdp):
        files[f"<{mdp.name}>"] = "env"
    with spelled_errors(files):
        return Result(running.take_result(), mdp.actions if isinstance(mdp, Mdp) else 0)
