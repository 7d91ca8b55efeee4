"""The wheel's commands. They are outside the package, so that they start without NumPy."""

import os
import sys

_PROGRAM = os.path.join(os.path.dirname(__file__), "kiln", "prefix", "bin", "kiln")


def kiln() -> None:
    os.execv(_PROGRAM, [_PROGRAM, *sys.argv[1:]])


def tfcompile() -> None:
    os.execv(_PROGRAM, ["tfcompile", *sys.argv[1:]])
