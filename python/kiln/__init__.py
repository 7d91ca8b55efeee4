"""Compiles a machine-learning model ahead of time, and calls it on NumPy arrays.

model = kiln.compile(module, example)
model.verify()
print(model.benchmark())
"""

from kiln._compiler import Error
from kiln._library import Function, Library, Tensor, load
from kiln._model import Model, Profile, Timing, compile

__all__ = [
    "Error",
    "Function",
    "Library",
    "Model",
    "Profile",
    "Tensor",
    "Timing",
    "compile",
    "load",
]
