"""Runs the commands of one stage of a qualification, under its deadline and into its log."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from program import PROGRAM


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failed(complaint)


def toolkit_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(f"/usr/local/cuda/bin/{name}")


@dataclass
class Stage:
    name: str
    device: str
    folder: Path  # for the runs' results; the log lies beside it
    deadline: float  # by time.monotonic
    report: list[str] = field(default_factory=list)  # lines for the summary

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    def log(self, text: str) -> None:
        with self.folder.with_suffix(".log").open("a", encoding="utf-8") as log:
            log.write(text + "\n")

    def run(
        self,
        command: Sequence[str | Path],
        status: int = 0,
        environment: Mapping[str, str] | None = None,
        interrupt_after: float | None = None,
    ) -> str:
        """Returns the output, and fails unless the command exits with `status` in time."""
        words, start = [str(word) for word in command], time.monotonic()
        require(start < self.deadline, "out of time")
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, process_group=0
            )
            try:
                if interrupt_after is not None:
                    time.sleep(min(interrupt_after, self.deadline - start))
                    process.send_signal(signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(self.deadline - time.monotonic())
            finally:
                if late := process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)  # with its children, which may hold the card
                    process.wait()
            output.seek(0)
            text = output.read()
        ending = "out of time" if late else f"exit status {process.returncode}"
        self.log(f"$ {shlex.join(words)}\n{text}[{ending} after {time.monotonic() - start:.1f} s]\n")
        require(not late, ending)
        last_line = text.strip().rpartition("\n")[2]
        require(process.returncode == status, f"{ending}, not {status}: {last_line}")
        return text

    def run_each(self, names: Iterable[str], job: Callable[[str], object]) -> None:
        """Side by side, since most of a small job's time is start-up on the CPU. All run, whichever fail."""
        with ThreadPoolExecutor(min(12, len(os.sched_getaffinity(0)))) as pool:
            runs = {name: pool.submit(job, name) for name in names}
        failures = [f"{name}: {future.exception()}" for name, future in runs.items() if future.exception()]
        self.log("\n".join(failures))
        require(not failures, f"{len(failures)} of {len(runs)} failed; {''.join(failures[:1])}")

    def qflip(self, arguments: str, out: str) -> list[str | Path]:
        """The command that runs on this stage's device, into the folder `out` within its own."""
        return [PROGRAM, *arguments.split(), "--device", self.device, "--out", self.folder / out]
