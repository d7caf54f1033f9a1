"""Jobs that outgrow a grid's axis, the card's memory, or a batch."""

from program import read_column
from stage import Failed, Stage, require


def check_sweep(stage: Stage, name: str, n: int, d: int, trials: int, method: str = "lstsq") -> None:
    """The squared error of a trial is Beta((N−d)/2, d/2)."""
    stage.run(stage.qflip(f"sweep --n {n} --d {d} --trials {trials} --method {method} --no-plots", name))
    [error] = read_column(stage.folder / name / "results.csv", "rel_sq_error_mean")
    expected = 1 - d / n
    standard_error = (expected * (1 - expected) / (n / 2 + 1) / trials) ** 0.5
    require(abs(error - expected) < 5 * standard_error, f"rel_sq_error_mean is {error}, not near {expected}")


def many_trials(stage: Stage, name: str) -> None:
    for method in ("lstsq", "sample"):
        check_sweep(stage, f"{name}-{method}", 50, 15, 300_000 if stage.on_gpu else 70_000, method)


def beyond_memory(stage: Stage, name: str) -> None:
    n, d, trials = 2000, 600, 50
    if stage.on_gpu:
        mebibytes = stage.run(["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"])
        trials = int(1.2 * max(map(int, mebibytes.split())) * 2**20 / (4 * n * d))
    check_sweep(stage, name, n, d, trials)


def cannot_fit(stage: Stage, name: str) -> None:
    message = stage.run(stage.qflip("sweep --n 1e8 --d 40000 --trials 1", name), status=2)
    require("memory" in message, "refused, but not for its memory")


def one_large_basis(stage: Stage, name: str) -> None:
    n = 20_000 if stage.on_gpu else 2000
    check_sweep(stage, name, n, n // 2, 2)


def large(stage: Stage) -> str:
    jobs = (many_trials, beyond_memory, cannot_fit, one_large_basis)
    complaints = []
    for job in jobs:
        try:
            job(stage, job.__name__)
        except Failed as error:
            complaints.append(f"{job.__name__}: {error}")
    require(not complaints, "; ".join(complaints))
    return f"{len(jobs)} jobs" + ("" if stage.on_gpu else ", scaled down")
