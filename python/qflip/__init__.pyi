from qflip._commands import *  # noqa: F403
from qflip._mdp import Mdp as Mdp
from qflip._result import Result as Result
from qflip._result import load as load

__version__: str
