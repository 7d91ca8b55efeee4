"""Runs families of cases in TensorFlow and writes data/FAMILY.cases. See README.md.

usage: generate.py [FAMILY...]
"""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3", CUDA_VISIBLE_DEVICES="")
sys.dont_write_bytecode = True

import case_file
import cases
import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla import tf2xla_pb2
from tensorflow.python.framework import meta_graph

HERE = Path(__file__).resolve().parent


class CaseGraph:
    """A case as a graph, with its config and the values to feed."""

    def __init__(self, case: cases.Case, jit_compile: bool = False) -> None:
        self.graph = tf.Graph()
        self.config = tf2xla_pb2.Config()
        self.feeds: list[tuple[tf.Tensor, np.ndarray]] = []
        self.variables: list[tuple[tf.Tensor, cases.Variable]] = []
        with self.graph.as_default():
            inputs = tf.nest.map_structure(self.add_input, (case.arguments, case.keywords))

            def build() -> list[tf.Tensor]:
                return self.as_fetches(case.build(*inputs[0], **inputs[1]))

            self.fetches = tf.function(build, jit_compile=True)() if jit_compile else build()
        for fetch in self.fetches:
            self.config.fetch.add(
                id={"node_name": fetch.op.name, "output_index": fetch.value_index}
            )

    def add_input(self, value: Any) -> Any:
        if isinstance(value, cases.Constant):
            return tf.constant(value.value, value.dtype)
        if isinstance(value, cases.Variable):
            return self.add_variable(value)
        if not isinstance(value, np.ndarray):
            return value
        feed = tf.compat.v1.placeholder(value.dtype, value.shape, f"x{len(self.feeds)}")
        self.config.feed.add(id={"node_name": feed.op.name}, shape=feed.shape.as_proto())
        self.feeds.append((feed, value))
        return feed

    def add_variable(self, variable: cases.Variable) -> tf.Tensor:
        name = f"v{len(self.variables)}"
        dtype, shape = tf.as_dtype(variable.value.dtype), tf.TensorShape(variable.value.shape)
        handle = tf.raw_ops.VarHandleOp(dtype=dtype, shape=shape, shared_name=name, name=name)
        self.config.variable.add(
            node_name=name,
            type=dtype.as_datatype_enum,
            shape=shape.as_proto(),
            readonly=variable.readonly,
        )
        self.variables.append((handle, variable))
        return handle

    @staticmethod
    def as_fetches(outputs: Any) -> list[tf.Tensor]:
        """An op without outputs is fetched through a constant that waits for it."""
        fetches = []
        for output in tf.nest.flatten(outputs):
            if isinstance(output, tf.Operation):
                with tf.control_dependencies([output]):
                    output = tf.constant(0)
            fetches.append(tf.convert_to_tensor(output))
        return fetches

    def serialized(self) -> bytes:
        """Without default attributes, as exporters write it."""
        holder = tf.compat.v1.MetaGraphDef(graph_def=self.graph.as_graph_def())
        meta_graph.strip_graph_default_valued_attrs(holder)
        return bytes(holder.graph_def.SerializeToString(deterministic=True))

    def arguments(self) -> list[np.ndarray]:
        return [value for _, value in self.feeds] + [v.value for _, v in self.variables]

    def run(self) -> list[np.ndarray]:
        """The fetches, then the new values of the writable variables."""
        options = tf.compat.v1.ConfigProto()
        options.graph_options.rewrite_options.disable_meta_optimizer = True
        with self.graph.as_default(), tf.compat.v1.Session(config=options) as session:
            for handle, variable in self.variables:
                session.run(tf.raw_ops.AssignVariableOp(resource=handle, value=variable.value))
            results = session.run(self.fetches, {feed.name: value for feed, value in self.feeds})
            for handle, variable in self.variables:
                if not variable.readonly:
                    read = tf.raw_ops.ReadVariableOp(resource=handle, dtype=variable.value.dtype)
                    results.append(session.run(read))
        return [np.asarray(result) for result in results]


def expected_results(case: cases.Case, graph: CaseGraph) -> list[np.ndarray]:
    if case.error:
        return []
    if case.reference:
        return [np.asarray(x) for x in tf.nest.flatten(case.reference(*graph.arguments()))]
    return (CaseGraph(case, jit_compile=True) if case.uses_xla else graph).run()


def encode(name: str, case: cases.Case) -> bytes:
    graph = CaseGraph(case)
    return case_file.encode(
        name,
        graph.serialized(),
        graph.config.SerializeToString(deterministic=True),
        case.error,
        case.tolerance,
        graph.arguments(),
        expected_results(case, graph),
    )


def write_family(family: str) -> bool:
    """Leaves out, and reports, the cases that TensorFlow rejects."""
    cases.reseed()
    listed = importlib.import_module(f"families.{family}").CASES
    encoded = []
    for name, case in zip(case_file.numbered(case.name for case in listed), listed, strict=True):
        try:
            encoded.append(encode(name, case))
        except (tf.errors.OpError, KeyError, TypeError, ValueError) as error:
            print(f"{family}: TensorFlow rejects {name}: {str(error)[:400]}", file=sys.stderr)
    size = (HERE / "data" / f"{family}.cases").write_bytes(b"".join(encoded))
    print(f"{family}: {len(encoded)} of {len(listed)} cases, {size} bytes")
    return len(encoded) == len(listed)


if __name__ == "__main__":
    case_file.write_families(HERE, write_family)
