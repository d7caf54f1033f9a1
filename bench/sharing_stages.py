"""A device that is shared: by two MPI ranks, and by the wheel and PyTorch in one process."""

import importlib.util
import json
import os
import shutil
import sys
import tempfile
import zipfile

from program import PROGRAM, first_difference
from stage import Skipped, Stage, require

JOBS = {
    "sweep": "sweep --n 100,400 --ratio 0.3,0.8 --trials 4000",
    "learn": "learn --env racetrack --algo q --alpha 0.1,0.5 --agents 500 --steps 5000 --points 2",
}

# Each uses cuBLAS and cuSOLVER after the other has. The arguments are the device, and which of them goes first.
BESIDE_PYTORCH = """
import sys

def ours():
    import qflip
    table = qflip.sweep(n=700, d=350, trials=50, device=sys.argv[1], quiet=True).table
    assert abs(table.rel_sq_error_mean[0] - 0.5) < 0.03, table

def theirs():
    import torch
    basis = torch.randn(300, 100, dtype=torch.float64, device=sys.argv[1])
    factor = torch.linalg.cholesky(basis.T @ basis)
    assert torch.allclose(factor @ factor.T, basis.T @ basis)

for step in 2 * ([ours, theirs] if sys.argv[2] == "qflip" else [theirs, ours]):
    step()
"""


def ranks(stage: Stage) -> str:
    if not (shutil.which("mpirun") and PROGRAM.with_name("libqflip_mpi.so").exists()):
        raise Skipped("needs mpirun and the MPI module")
    launcher = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2".split()
    one_card = {**os.environ, "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}

    def compare(name: str) -> None:
        alone, shared = stage.folder / f"{name}-alone", stage.folder / name
        stage.run(stage.qflip(f"{JOBS[name]} --no-plots", alone.name), environment=one_card)
        stage.run([*launcher, *stage.qflip(f"{JOBS[name]} --no-plots", name)], environment=one_card)
        record = json.loads((shared / "run.json").read_text(encoding="utf-8"))
        require([rank.startswith(stage.device) for rank in record["ranks"]] == [True, True], f"{record['ranks']}")
        difference = first_difference(alone / "results.csv", shared / "results.csv")
        require(not difference, difference)

    stage.run_each(JOBS, compare)
    return f"{len(JOBS)} jobs on two ranks"


def wheel(stage: Stage) -> str:
    """Takes the wheel beside the program that suits this Python, or else the qflip that is installed."""
    wheels = list(PROGRAM.parent.glob(f"qflip-*-cp{sys.version_info.major}{sys.version_info.minor}-*.whl"))
    missing = [name for name in ("torch", *([] if wheels else ["qflip"])) if importlib.util.find_spec(name) is None]
    if missing:
        raise Skipped(f"Python {sys.version.split()[0]} has no {' or '.join(missing)}")
    with tempfile.TemporaryDirectory() as site:
        for file in wheels[:1]:
            with zipfile.ZipFile(file) as archive:
                archive.extractall(site)
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([site, *sys.path])}
        stage.run_each(
            ("qflip", "torch"),
            lambda first: stage.run([sys.executable, "-c", BESIDE_PYTORCH, stage.device, first], 0, environment),
        )
    return "in either order"
