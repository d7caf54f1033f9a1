"""What the Python package adds to a run: a tiny call's time, a large array's copies, and the wait after Ctrl-C.

Run it with a Python that has qflip. It needs 3 GB of memory, and ends with status 1 if a figure is past its limit.
"""

import argparse
import itertools
import multiprocessing
import os
import resource
import signal
import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

import qflip


def milliseconds(call: Callable[[], object], repeats: int = 200) -> float:
    call()
    return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def copies(command: str, gigabytes: float, order: Literal["C", "F"]) -> float:
    """By how many times the features' size a call raises the peak of a new process. They have 1000 columns.

    Only ten states are visited, so that the exact fit's own matrices are small.
    """
    states = np.arange(round(gigabytes * 1e9 / 8000))
    moves = sparse.csr_array((np.ones(len(states)), (states, (states + 1) % 10)), shape=(len(states),) * 2)
    env = qflip.Mdp([moves], rewards=np.ones(len(states)), gamma=0.5)
    features = np.full((len(states), 1000), 0.5, order=order)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    others = {"weighting": "visits"} if command == "project" else {"agents": 1, "steps": 10}
    getattr(qflip, command)(env=env, features=features, quiet=True, **others)
    return 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / features.nbytes


def seconds_to_stop(call: Callable[[], object]) -> float:
    delay = 0.5
    began = time.perf_counter()
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - began - delay
    raise RuntimeError("the run ended before it was interrupted")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1, help="the size of the large array")
    gigabytes = parser.parse_args().gigabytes
    q, features = np.random.default_rng(0).random((2, 10, 3))
    tiny = {
        "sweep": partial(qflip.sweep, n=10, d=3, trials=10),
        "solve": partial(qflip.solve, env="two-state"),
        "project": partial(qflip.project, q=q, features=features, sense="cost"),
        "learn": partial(qflip.learn, env="walk5", agents=2, episodes=10),
    }
    figures = [(f"tiny {name}, ms", milliseconds(call), 2.0) for name, call in tiny.items()]
    version = partial(subprocess.run, [sys.executable, "-m", "qflip", "--version"], capture_output=True, check=True)
    figures.append(("qflip --version, ms", milliseconds(version, 20), 100))
    for command, order in itertools.product(("project", "learn"), "CF"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            count = pool.apply(copies, (command, gigabytes, order))
        figures.append((f"{command}, copies of {gigabytes:g} GB in {order} order", count, 1.25))
    endless = partial(qflip.sweep, n=400, d=200, trials=10**9, quiet=True)
    figures.append(("from Ctrl-C to the prompt, s", seconds_to_stop(endless), 1))
    for name, figure, limit in figures:
        print(f"{name:36} {figure:7.3f}" + ("" if figure < limit else f"   over the limit of {limit}"))
    return int(any(figure >= limit for _, figure, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
