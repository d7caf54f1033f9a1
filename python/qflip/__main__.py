"""The `qflip` command, from the same compiled code as the functions."""

import os
import sys

from qflip._core import run_command_line


def main() -> int:
    return run_command_line([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
