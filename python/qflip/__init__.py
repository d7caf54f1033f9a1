"""What approximating a value function does to the decisions made from it.

    flips = qflip.sweep(n=[100, 400], ratio=[0.3, 0.8])
    lake = qflip.Mdp.from_gymnasium(gymnasium.make("FrozenLake-v1"), gamma=0.99)
    qflip.project(env=lake, features=phi).table

Each command of the program is a function here, whose keywords are its options. It returns a Result.
"""

from importlib import import_module

__all__ = ["Mdp", "Result", "load", "sweep", "solve", "learn", "project", "landscape"]
__all__ += ["reproduce", "report", "bench", "doctor"]

_MODULES = {"Mdp": "_mdp", "Result": "_result", "load": "_result"}


def __getattr__(name: str) -> object:
    # Nothing is imported before its first use, so that the `qflip` command does not wait for NumPy.
    if name == "__version__":
        return import_module("qflip._core").version
    if name not in __all__:
        raise AttributeError(f"module 'qflip' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module("qflip." + _MODULES.get(name, "_commands")), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
