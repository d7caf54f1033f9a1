"""Runs every engine and every rule under one of compute-sanitizer's tools."""

from engine_jobs import small_jobs
from stage import Failed, Skipped, Stage, toolkit_program


def sanitize(stage: Stage) -> str:
    """The stage's name is the tool's."""
    if not stage.on_gpu:
        raise Skipped("needs a GPU")
    sanitizer = toolkit_program("compute-sanitizer")
    if sanitizer is None:
        raise Failed("compute-sanitizer is not on the PATH or in /usr/local/cuda/bin")
    prefix = [sanitizer, "--tool", stage.name, "--error-exitcode", "99"]
    if stage.name == "racecheck":  # the libraries' kernels would take most of the time
        prefix += ["--kernel-name", "kns=qflip"]
    jobs = small_jobs(stage.device)
    stage.run_each(jobs, lambda name: stage.run([*prefix, *stage.qflip(f"{jobs[name]} --no-plots", name)]))
    return f"{len(jobs)} commands"
