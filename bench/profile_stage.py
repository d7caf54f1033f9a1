"""Each kind of work's kernels by their share of the GPU's time, from Nsight Compute."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

import tables
from stage import Skipped, Stage, require, toolkit_program

LEARN = "learn --env racetrack --epsilon 0.3 --agents 16384 --points 1"
# The workloads of `qflip bench`, each long enough to outweigh its self-check.
WORKLOADS = {
    "lstsq-small": "sweep --n 32 --d 10 --trials 1e6",
    "lstsq-paper": "sweep --n 400 --d 120 --trials 5e4",
    "lstsq-large": "sweep --n 2000 --d 600 --trials 1000",
    "grid-paper": "sweep --n 420 --ratio 0.05:0.95:0.05 --trials 4000",
    "grid-large": "sweep --n 2000 --ratio 0.1:0.9:0.1 --trials 200",
    **{
        f"basis-{kind}": f"sweep --n 400 --d 120 --trials 5e4 --basis {kind}"
        for kind in ("rademacher", "uniform", "sparse")
    },
    "sample-paper": "sweep --n 400 --d 120 --trials 1e6 --method sample",
    "sample-large": "sweep --n 1e6 --ratio 0.3 --trials 100 --method sample",
    "histogram": "sweep --n 400 --d 120,320 --by-ratio 100 --trials 8000",
    "fits": "project --env racetrack --features rbf:d=100,width=2 --trials 10000",
    "tabular": f"{LEARN} --algo q --steps 20000",
    "sparse": f"{LEARN} --features tile:tilings=8,tiles=3 --steps 20000",
    "traces": f"{LEARN} --features tile:tilings=8,tiles=3 --lambda 0.9 --steps 5000",
    "dense": f"{LEARN} --features rbf:d=100,width=2 --steps 20000",
    "lstd": f"{LEARN} --algo lstd --features poly:degree=3 --steps 2000",
}


def short_name(kernel: str) -> str:
    """Without namespaces or arguments. A general kernel goes by the function that holds its lambda."""
    kernel = re.sub(r"^void |\(anonymous namespace\)::|<unnamed>::", "", kernel)
    if general := re.match(r"(?:\w+::)*run_(?:teams|resident)<(?:(?:\(bool\))?\w+, )?(?:void )?(.*)", kernel):
        kernel = general[1]
    while (plainer := re.sub(r"<[^<>]*>", "", kernel)) != kernel:
        kernel = plainer
    return re.sub(r"^(?:(?:qflip|cuda|cub|detail|CUB_\w+)::)+", "", kernel.partition("(")[0])[:60]


def time_by_kernel(report: Iterable[str]) -> Counter[str]:
    nanoseconds: Counter[str] = Counter()
    for launch in csv.DictReader(line for line in report if line.startswith('"')):
        nanoseconds[short_name(launch["Kernel Name"])] += round(float(launch["Metric Value"].replace(",", "")))
    return nanoseconds


def profile(stage: Stage) -> str:
    profiler = toolkit_program("ncu")
    if not (stage.on_gpu and profiler):
        raise Skipped("needs a GPU and ncu")
    stage.report.append(tables.heading("kernels", "Workload", "GPU time, ms", "Kernels with 3% of it or more"))
    options = "--metrics gpu__time_duration.sum --clock-control none --cache-control none --csv --print-units base"
    for name, job in WORKLOADS.items():
        command = [
            profiler,
            *options.split(),
            "--print-kernel-base",
            "demangled",
            *stage.qflip(f"{job} --no-plots", name),
        ]
        times = time_by_kernel(stage.run(command).splitlines())
        require(times.total() > 0, f"{name}: ncu timed no kernel")
        shares = [(kernel, time / times.total()) for kernel, time in times.most_common()]
        listed = "; ".join(f"`{kernel}` {share:.0%}" for kernel, share in shares if share >= 0.03)
        stage.report.append(tables.row(name, f"{times.total() / 1e6:.3g}", listed))
    return f"{len(WORKLOADS)} workloads"
