"""usage: tools/tensorflow-python tests/plans/strip_weights.py FOLDER...

Copies models that bench/export_models.py wrote into graphs/, without the values of their weights.
"""

import shutil
import sys
from pathlib import Path

import tensorflow as tf

MOST_KEPT_BYTES = 8

for folder in map(Path, sys.argv[1:]):
    graph = tf.compat.v1.GraphDef.FromString((folder / "graph.pb").read_bytes())
    config = (folder / "config.pbtxt").read_text()
    names = {
        n.name: n.name if f'"{n.name}"' in config else str(i) for i, n in enumerate(graph.node)
    }
    for node in graph.node:
        node.name = names[node.name]
        node.ClearField("experimental_debug_info")
        node.attr.pop("_output_shapes", None)
        for i, source in enumerate(node.input):
            name = source.lstrip("^").partition(":")[0]
            node.input[i] = source.replace(name, names[name], 1)
        if node.op == "Const":
            tensor = node.attr["value"].tensor
            if tensor.dtype == tf.float32 and len(tensor.tensor_content) > MOST_KEPT_BYTES:
                tensor.ClearField("tensor_content")
    graphs = Path(__file__).with_name("graphs")
    (graphs / f"{folder.name}.pb").write_bytes(graph.SerializeToString(deterministic=True))
    shutil.copyfile(folder / "config.pbtxt", graphs / f"{folder.name}.config.pbtxt")
