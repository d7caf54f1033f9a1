"""Ctrl-C, other threads and the progress bar."""

import io
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

import qflip
from qflip import _call

# Each would take days.
ENDLESS: dict[str, dict[str, Any]] = {
    "sweep": dict(n=100, d=50, trials=10**9),
    "learn": dict(env="walk19", episodes=10**9, agents=1000),
    "project": dict(env="racetrack", features="rbf:d=20,width=1", trials=10**9),
}


class PressesCtrlC(io.StringIO):
    """Standard error, which sends the signal once it has shown a progress bar."""

    def write(self, text: str) -> int:
        if "%|" in text and "%|" not in self.getvalue():
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        return super().write(text)


@pytest.mark.parametrize("command", ENDLESS)
def test_ctrl_c_stops_a_run_and_the_next_one_works(command: str, monkeypatch: pytest.MonkeyPatch) -> None:
    """The signal comes from another Python thread, which could not run if the call held the GIL."""
    before = qflip.sweep(n=20, d=5, trials=9).table
    handler = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(sys, "stderr", PressesCtrlC())
    with pytest.raises(KeyboardInterrupt):
        getattr(qflip, command)(**ENDLESS[command], device="cpu")
    _call._wait_for_stopping_runs()
    assert signal.getsignal(signal.SIGINT) is handler
    assert qflip.sweep(n=20, d=5, trials=9).table.equals(before)


def test_a_short_call_prints_nothing(capfd: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_call, "_SILENT_SECONDS", 60)  # short, however busy the machine is
    qflip.sweep(n=20, d=5, trials=9)
    monkeypatch.setattr(_call, "_SILENT_SECONDS", 0)
    qflip.sweep(n=20, d=5, trials=9, quiet=True)
    assert capfd.readouterr() == ("", "")


def test_calls_from_several_threads_do_not_mix() -> None:
    def flips(seed: int) -> float:
        return qflip.sweep(q=[(k * (seed + 3)) % 23 for k in range(20)], d=5, trials=200, seed=seed).table.flip_mean[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(flips, range(12))) == [flips(seed) for seed in range(12)]
