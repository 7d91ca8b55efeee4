"""Writes small archives in the form that NumPy gives to those of more than 2 GiB."""

import pathlib
import zipfile

import numpy as np

zipfile.ZIP64_LIMIT = 10
ARRAYS = {"dense/kernel": np.float32([[1, 2], [3, 4]]), "dense/bias": np.float32([[10, 20]])}
np.savez(pathlib.Path(__file__).with_name("zip64.npz"), **ARRAYS)
np.savez_compressed(pathlib.Path(__file__).with_name("zip64_compressed.npz"), **ARRAYS)
