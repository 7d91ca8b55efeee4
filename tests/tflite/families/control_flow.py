"""Branches, loops, resource variables, and models as a whole."""

import dataclasses

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from cases import (
    Case,
    Graph,
    Node,
    Tensor,
    array,
    filled,
    floats,
    graph,
    handle,
    model,
    node,
    op,
    out,
    packed,
    stored_model,
    weights,
)

S32 = np.int32


def vector(size: int = 3) -> Tensor:
    return Tensor(shape=[size])


def function(name: str) -> Graph:
    x = vector()
    last = node(name, x)
    return Graph([x], [last], last.outputs)


def branch(condition: bool, otherwise: Graph) -> Case:
    choice = node(
        "IF",
        array([condition], np.bool_),
        floats(3),
        to=out(),
        options="If",
        thenSubgraphIndex=1,
        elseSubgraphIndex=2,
    )
    return model("IF", graph(choice), function("EXP"), otherwise)


def longer() -> Graph:
    x = vector()
    last = node("TILE", x, [2])
    return Graph([x], [last], last.outputs)


def loop_inputs(*others: Tensor) -> list[Tensor]:
    return [Tensor(S32), *others]


def below(limit: int, *others: Tensor) -> Graph:
    inputs = loop_inputs(*others)
    test = node("LESS", inputs[0], limit, to=out(np.bool_))
    return Graph(inputs, [test], test.outputs)


def loop(*inputs: object, to: list[Tensor]) -> Node:
    return node(
        "WHILE",
        *inputs,
        to=[out(S32), *to],
        options="While",
        condSubgraphIndex=1,
        bodySubgraphIndex=2,
    )


def counted_loop(name: str, operand: object) -> Case:
    i, x = loop_inputs(vector())
    count, change = node("ADD", i, 1), node(name, x, operand)
    body = Graph([i, x], [count, change], count.outputs + change.outputs)
    return model(
        "WHILE", graph(loop(array(1, S32), floats(3), to=[out()])), below(4, vector()), body
    )


def list_loop() -> Case:
    """Writes row i of a list as the converter does, by slices whose sizes depend on i."""
    i, rows = loop_inputs(Tensor(shape=[4, 2]))
    count = node("ADD", i, 1)
    here, after = (node("RESHAPE", index, [1]) for index in (i, *count.outputs))
    size = node("CONCATENATION", *here.outputs, [-1], options="Concatenation")
    begin = node("CONCATENATION", *after.outputs, [0], options="Concatenation")
    head, tail = (
        node("SLICE", rows, [0, 0], *size.outputs),
        node("SLICE", rows, *begin.outputs, [-1, -1]),
    )
    row = node("SUM", rows, [0], options="Reducer", keepDims=True)
    joined = node(
        "CONCATENATION", *head.outputs, *row.outputs, *tail.outputs, options="Concatenation"
    )
    body = Graph(
        [i, rows],
        [count, here, after, size, begin, head, tail, row, joined],
        count.outputs + joined.outputs,
    )
    return model(
        "list", graph(loop(0, floats(4, 2), to=[out()])), below(4, Tensor(shape=[4, 2])), body
    )


def variable(name: str) -> Node:
    return node("VAR_HANDLE", to=handle(), options="VarHandle", container="", sharedName=name)


def assign(target: Tensor, value: object) -> Node:
    return node("ASSIGN_VARIABLE", target, value, to=[])


def read(source: Tensor) -> Node:
    return node("READ_VARIABLE", source, to=vector())


def initialiser() -> Graph:
    total, gain = variable("total"), variable("gain")
    return Graph(
        [],
        [
            total,
            gain,
            assign(*total.outputs, [1.0, 2.0, 3.0]),
            assign(*gain.outputs, [0.5, 2.0, -1.0]),
        ],
        [],
    )


def call_once(subgraph: int) -> Node:
    return node("CALL_ONCE", to=[], options="CallOnce", initSubgraphIndex=subgraph)


def accumulation(x: Tensor, total: Tensor) -> list[Node]:
    """total += gain * x"""
    gain = variable("gain")
    factor, old = read(*gain.outputs), read(total)
    term = node("MUL", x, *factor.outputs)
    new = node("ADD", *old.outputs, *term.outputs)
    return [gain, factor, old, term, new, assign(total, *new.outputs)]


def accumulator(initialised: bool = True) -> Case:
    total = variable("total")
    start = [call_once(1)] if initialised else []
    return model(
        "variables",
        graph(*start, total, *accumulation(floats(3), *total.outputs), read(*total.outputs)),
        initialiser(),
    )


def accumulator_in_loop() -> Case:
    i, x = loop_inputs(vector())
    count, inner, outer = node("ADD", i, 1), variable("total"), variable("total")
    body = Graph([i, x], [count, inner, *accumulation(x, *inner.outputs)], [*count.outputs, x])
    main = graph(call_once(3), outer, loop(0, floats(3), to=[out()]), read(*outer.outputs))
    return model("variables", main, below(3, vector()), body, initialiser())


def composite(subgraph: int) -> Case:
    x = array([0.5, 1, -2])
    call = node(
        "STABLEHLO_COMPOSITE", x, options="StableHLOComposite", decompositionSubgraphIndex=subgraph
    )
    return model("composite", graph(call), function("SIN")).valued_as(op("SIN", x))


def data_after_the_model(missing: int = 0) -> Case:
    """As a model of more than 2 GiB is stored."""
    main = graph(node("MUL", floats(4), weights(np.float32, 4)))
    plain, stored, offset = model("appended", main), stored_model(main), 512
    data = stored.buffers[1].data.tobytes()
    stored.buffers[1] = filled(schema.BufferT(), offset=offset, size=len(data))
    contents = packed(stored).ljust(offset, b"\0") + data[missing:]
    return dataclasses.replace(plain, model=contents).valued_as(plain)


def unsupported() -> Case:
    nodes = [node(name, floats(3)) for name in ("MaxUnpooling2D", "FlexErf")]
    return model("unsupported", graph(*nodes))


def truncated() -> Case:
    whole = op("MUL", floats(4), weights(np.float32, 4))
    return dataclasses.replace(whole, name="truncated", model=whole.model[:-40])


def wrongly_stored(**fields: object) -> Case:
    constant = dataclasses.replace(weights(np.float32, 4), stored=fields)
    return model("stored", graph(node("MUL", floats(4), constant)))


def assigning_condition() -> Case:
    condition, total = below(3, vector()), variable("total")
    condition.nodes += [total, assign(*total.outputs, condition.inputs[1])]
    inputs = loop_inputs(vector())
    main = graph(call_once(3), loop(0, floats(3), to=[out()]))
    return model("variables", main, condition, Graph(inputs, [], inputs), initialiser())


CASES = [
    *(branch(condition, function("NEG")) for condition in (True, False)),
    branch(True, longer()),
    counted_loop("MUL", 1.5),
    counted_loop("TILE", [2]).refused("--bound="),
    list_loop(),
    accumulator(),
    accumulator(initialised=False).refused("'gain' is read before it has a value"),
    accumulator_in_loop(),
    assigning_condition().refused("a condition that assigns a variable"),
    composite(1),
    composite(0).refused("without end"),
    composite(2).refused("a subgraph that it does not have"),
    data_after_the_model(),
    data_after_the_model(missing=1).refused("truncated or damaged"),
    truncated().refused("truncated or damaged"),
    unsupported().refused(
        "2 unsupported ops (`kiln ops --format=tflite` lists the supported ones):\n"
        "  FlexErf: a TensorFlow op; compile the SavedModel that the model was converted from\n"
        "  MaxUnpooling2D: a custom op, whose code is not in the file"
    ),
    wrongly_stored(shape=[5]).refused("has 16 bytes of data, but float32[5] takes 20"),
    wrongly_stored(buffer=0).refused("has no data"),
    wrongly_stored(type=schema.TensorType.STRING).refused("is of type string"),
    wrongly_stored(externalBuffer=1).refused("in another file"),
]
