"""Times qflip beside the fastest of its peers, and prints a Markdown table for each group.

Exits with status 1 if a side fails, the two disagree, or a group has no peer installed; not if a target is missed.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from program import require_program
from timing import Pace

CPU_GROUPS = ["lstsq", "grid", "sample", "learners", "solve", "mdps", "fits", "scaling"]
FRAMEWORK_GROUPS = ["lstsq", "grid", "sample", "learners"]
BLAS_THREADS = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"]
FULL_PACE, QUICK_PACE, GPU_PACE = Pace(0.5, 5), Pace(0.12, 3), Pace(0.3, 3)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(CPU_GROUPS)}, or an lstsq cell as N,d")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, metavar="T", help="cores for each side (default: 1, or all with cuda)")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds on the CPU")
    parser.add_argument("--frameworks", action="store_true", help="run the GPU's peers, even on the CPU")
    parser.add_argument("--variants", action="store_true", help="also list the slower peers")
    options = parser.parse_args()

    options.frameworks |= options.device == "cuda"
    if options.threads is None:
        options.threads = len(os.sched_getaffinity(0)) if options.device == "cuda" else 1
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    known = FRAMEWORK_GROUPS if options.frameworks else CPU_GROUPS
    options.cells, named = [], []
    for word in options.groups:
        if (cell := re.fullmatch(r"(\d+),(\d+)", word)) and 0 < int(cell[2]) < int(cell[1]):
            options.cells.append((int(cell[1]), int(cell[2])))
        elif word not in known:
            parser.error(f"expected {', '.join(known)} or N,d with 0 < d < N, but got {word}")
        named.append("lstsq" if cell else word)
    options.groups = list(dict.fromkeys(named)) or known
    require_program(parser)
    return options


def main() -> int:
    options = parse_arguments()
    # Peers spread whole trials over the cores, as qflip does. BLAS reads these when NumPy is first imported.
    os.environ.update(dict.fromkeys(BLAS_THREADS, str(options.threads if options.frameworks else 1)))
    import cases
    from mdp_races import race_mdps
    from races import Settings, race_group
    from scaling import print_scaling

    pace = GPU_PACE if options.device == "cuda" else QUICK_PACE if options.quick else FULL_PACE
    settings = Settings(options.device, options.threads, pace, options.frameworks, options.variants)
    print(f"Device: {options.device}. Threads: {options.threads}. Each figure is the median of {pace.rounds} rounds.")
    print("qflip's time is its whole command's, except as noted. A peer is timed after it has compiled.", flush=True)
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        groups = {
            "lstsq": lambda: cases.lstsq(options.cells, options.frameworks),
            "grid": lambda: cases.grid(options.frameworks),
            "sample": lambda: cases.sample(options.frameworks),
            "learners": lambda: cases.learners(options.frameworks, Path(folder)),
            "solve": lambda: cases.solve(options.threads, Path(folder)),
            "fits": lambda: cases.fits(),
        }
        for name in options.groups:
            if name == "scaling":
                print_scaling(pace, Path(folder))
            elif name == "mdps":
                race_mdps(Path(folder), options.quick)
            else:
                passed &= race_group(name, groups[name](), settings)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
