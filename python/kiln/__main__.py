"""Tells a build where the wheel keeps the headers, the runtime and CMake's files."""

import argparse

from kiln._compiler import PREFIX

parser = argparse.ArgumentParser(prog="python -m kiln", description=__doc__)
parser.add_argument("--prefix", action="store_true", required=True, help="prints that folder")
parser.parse_args()
print(PREFIX)
