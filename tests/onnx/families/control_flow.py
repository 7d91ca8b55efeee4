"""If, Loop, Scan, sequences and optionals."""

import numpy as np
from cases import Case, array, const, floats, graph, ints, op

FOREVER = 2**63 - 1


def branch(name: str, first: str, second: str, *inputs: object) -> Case:
    """x0 is the condition. One branch gives `a`, and the other `b`."""
    branches = f"then_branch = t () => (a) {{ {first} }}, else_branch = e () => (b) {{ {second} }}"
    return graph(name, f"y = If <{branches}> (x0)", *inputs)


def loop(results: str, inputs: str, carried: str, gives: str, nodes: str) -> str:
    """The body sees the trip as `i` and the condition as `c`."""
    signature = f"(int64 i, bool c, {carried}) => ({gives})"
    return f"{results} = Loop <body = b {signature} {{ {nodes} }}> ({inputs})"


def padded_doubles(x: np.ndarray, bound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.zeros((6, *x.shape), x.dtype)
    for row in rows:
        x = row[:] = x + x
        if x.sum() >= bound:
            break
    return x, rows


ONE = "one = Constant <value_int = 1> ()"
GOES_ON = "d = Identity(c)"
ADD_TRIP = f"{GOES_ON} f = Cast <to = 1> (i) p = Mul(x2, f) w = Add(v, p) s = Neg(w)"
DOUBLE_WHILE_SMALL = (
    "w = Add(v, v) t = ReduceSum <keepdims = 0> (w) d = Less(t, x3) s = Identity(w)"
)
GROW = f"{GOES_ON} w = Concat <axis = 0> (v, x2)"
SUMS = "body = b (s, e) => (t, o) { t = Add(s, e) o = Mul(t, e) }"
PAIR = "s = SequenceConstruct(x0, x1)"
JOIN = "y = ConcatFromSequence <axis = 0> (t)"
SMALL = array([0.5, 1.0])

BRANCHES = [
    *(
        branch("if", "a = Add(x1, x2)", "b = Mul(x1, x1)", array(truth), floats(3), floats(3))
        for truth in (True, False)
    ),
    branch(
        "if_vector", "a = Identity(x1)", "b = Identity(x2)", array([False]), floats(2), [1.0, 2.0]
    ),
    branch("if_constant", "a = Concat <axis = 0> (x1, x1)", "b = Neg(x1)", const(True), floats(3)),
    branch("if_dead_branch", "a = Nonsense(x1)", "b = Neg(x1)", const(False), floats(3)).like(
        np.negative
    ),
    branch(
        "if_dead_shapes", "a = Neg(x1)", "b = Add(x1, x2)", const(True), floats(3), [1.0, 2.0]
    ).like(np.negative),
    branch("if_shapes", "a = Concat <axis = 0> (x1, x1)", "b = Neg(x1)", array(True), floats(3)),
    branch("if_float", "a = Neg(x1)", "b = Neg(x1)", floats(), floats(3)).refused(
        "must be one bool"
    ),
    *(
        branch(
            "if_nested",
            """n = Neg(x2) a = If <then_branch = u () => (p) { p = Add(n, x2) },
                                   else_branch = v () => (q) { q = Mul(n, x3) }> (x1)""",
            "b = Abs(x2)",
            array(True),
            array(truth),
            floats(2, 2),
            const(floats(2)),
        )
        for truth in (True, False)
    ),
    graph(
        "if_sequence",
        f"""t = If <then_branch = u () => (a) {{ a = SequenceConstruct(x1, x2) }},
                    else_branch = v () => (b) {{ n = Neg(x1) b = SequenceConstruct(n, x2) }}> (x0)
            {JOIN}""",
        array(False),
        floats(2),
        floats(3),
    ),
]

LOOPS = [
    *(
        graph(
            "loop_counted",
            loop("y, z", 'x0, "", x1', "v", "d, w, s", ADD_TRIP),
            trips,
            floats(2, 3),
            floats(3),
            outputs="y z",
        ).by_runtime()
        for trips in (1, 5, 300)
    ),
    graph(
        "loop_no_trips",
        loop("y, z", 'x0, "", x1', "v", "d, w, s", ADD_TRIP),
        0,
        floats(3),
        floats(3),
        outputs="y z",
    ).like(lambda v, _: (v, np.zeros((0, 3), np.float32))),
    *(
        graph(
            "loop_limit_from_data",
            loop("y, z", 'x0, "", x1', "v", "d, w, s", ADD_TRIP),
            array(trips),
            floats(3),
            floats(3),
        ).by_runtime()
        for trips in (-1, 0, 4)
    ),
    graph(
        "loop_scan_limit",
        loop("y, z", 'x0, "", x1', "v", "d, w, s", ADD_TRIP),
        array(4),
        floats(3),
        floats(3),
        outputs="z",
    ).refused("--input_value=x0:VALUE"),
    *(
        graph(
            "loop_while",
            loop("y, z", "x0, x1, x2", "v", "d, w, s", DOUBLE_WHILE_SMALL),
            limit,
            array(starts),
            SMALL,
            array(40.0),
        ).by_runtime()
        for limit, starts in [(FOREVER, True), (FOREVER, False), (2, True)]
    ),
    graph(
        "loop_no_limit",
        loop("y, z", '"", x1, x2', "v", "d, w, s", DOUBLE_WHILE_SMALL),
        None,
        const(True),
        SMALL,
        array(40.0),
    ).by_runtime(),
    graph(
        "loop_break",
        loop("y, z", 'x0, "", x2', "v", "d, w, s", DOUBLE_WHILE_SMALL),
        20,
        None,
        SMALL,
        array(40.0),
    ).by_runtime(),
    graph(
        "loop_padded",
        loop("y, z", "x0, x1, x2", "v", "d, w, s", DOUBLE_WHILE_SMALL),
        6,
        const(True),
        SMALL,
        array(10.0),
        outputs="y z",
    ).like(padded_doubles),
    graph(
        "loop_unbounded_scan",
        loop("y, z", "x0, x1, x2", "v", "d, w, s", DOUBLE_WHILE_SMALL),
        FOREVER,
        const(True),
        SMALL,
        array(10.0),
        outputs="z",
    ).refused("--bound=y:N"),
    graph(
        "loop_counts_itself",
        loop(
            "n, y, z",
            "x0, x1, x2, x3",
            "k, v",
            "d, m, w, s",
            f"{ONE} m = Add(k, one) d = Less(m, x4) w = Sin(v) s = Neg(w)",
        ),
        FOREVER,
        const(True),
        0,
        floats(3),
        4,
        outputs="n y z",
    ).by_runtime(),
    graph(
        "loop_grows", loop("y", 'x0, "", x1', "v", "d, w", GROW), 4, floats(1, 2), floats(2, 2)
    ).by_runtime(),
    graph(
        "loop_grows_with_data",
        loop("y", 'x0, "", x1', "v", "d, w", GROW),
        array(4),
        floats(1, 2),
        floats(2, 2),
    ).refused("--bound=y:N"),
    graph(
        "loop_appends",
        "e = SequenceEmpty() "
        + loop(
            "t", 'x0, "", e', "v", "d, w", f"{GOES_ON} r = Gather(x1, i) w = SequenceInsert(v, r)"
        )
        + JOIN,
        9,
        floats(9, 2),
    ).by_runtime(),
    graph(
        "loop_carries_sequence",
        f"{PAIR} "
        + loop(
            "t",
            'x2, "", s',
            "v",
            "d, w",
            f"{GOES_ON} a = SequenceAt(v, x3) b = SequenceAt(v, x4) "
            "n = Add(a, b) w = SequenceConstruct(b, n)",
        )
        + JOIN,
        floats(2),
        floats(2),
        array(5),
        0,
        1,
    ).by_runtime(),
    graph(
        "loop_gives_shape",
        loop("n, u", 'x0, "", x1, x2', "k, v", "d, m, w", f"{GOES_ON} m = Add(k, i) w = Sin(v)")
        + " y = Tile(u, n)",
        3,
        [1],
        floats(2),
    ).by_runtime(),
    graph(
        "loop_nested",
        loop(
            "y, z",
            'x0, "", x1',
            "v",
            "d, w, s",
            f"""{GOES_ON} w = Loop <body = inner (int64 j, bool e, u) => (g, r) {{
                  g = Identity(e) k = Mul(i, j) f = Cast <to = 1> (k)
                  p = Mul(f, x2) r = Add(u, p) }}> (i, "", v)
                s = Neg(w)""",
        ),
        5,
        floats(2),
        floats(2),
        outputs="y z",
    ).by_runtime(),
    graph(
        "loop_draws_afresh",
        loop("y", 'x0, "", x1', "v", "d, w", f"{GOES_ON} r = RandomUniformLike(v) w = Sub(r, v)")
        + " z = Cast <to = 9> (y)",
        2,
        np.zeros(4, np.float32),
        outputs="z",
    ).like(lambda _: np.ones(4, bool)),
    graph(
        "loop_never_ends", loop("y", '"", "", x0', "v", "d, w", f"{GOES_ON} w = Neg(v)"), floats(2)
    ).refused("it never ends"),
    graph(
        "loop_wrong_body",
        loop("y", 'x0, "", x1, x1', "v", "d, w", f"{GOES_ON} w = Neg(v)"),
        2,
        floats(2),
    ).refused("its body has 3 inputs and 2 outputs"),
]

SCANS = [
    *(
        graph(
            "scan",
            f"y, z = Scan <num_scan_inputs = 1, {SUMS}> (x0, x1)",
            floats(3),
            floats(length, 3),
            outputs="y z",
        )
        for length in (1, 7)
    ),
    graph(
        "scan_axes",
        f"""y, z = Scan <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
                         scan_output_axes = [1], scan_output_directions = [1], {SUMS}> (x0, x1)""",
        floats(2, 3),
        floats(2, 3, 4),
        outputs="y z",
    ).by_runtime(),
    graph(
        "scan_stateless",
        "y = Scan <num_scan_inputs = 2, "
        "body = b (p, q) => (o) { t = MatMul(p, x2) o = Add(t, q) }> (x0, x1)",
        floats(4, 3),
        floats(4, 2),
        const(floats(3, 2)),
    ).by_runtime(),
    graph(
        "scan_batched",
        f'y, z = Scan <num_scan_inputs = 1, directions = [1], {SUMS}> ("", x0, x1)',
        floats(2, 3),
        floats(2, 4, 3),
        outputs="y z",
        opset=8,
    ).by_runtime(),
    graph(
        "scan_lengths",
        "y = Scan <num_scan_inputs = 2, body = b (p, q) => (o) { o = Add(p, q) }> (x0, x1)",
        floats(4, 2),
        floats(3, 2),
    ).refused("differ in the length"),
]

SEQUENCES = [
    *(
        graph(
            "insert",
            f"{PAIR} t = SequenceInsert(s, x2, x3) {JOIN}",
            floats(1),
            floats(2),
            floats(3),
            position,
        )
        for position in (0, 1, -1)
    ),
    graph(
        "append_twice",
        f"""{PAIR} r = SequenceInsert(s, x0) t = SequenceInsert(r, x1) u = SequenceInsert(r, x2)
            {JOIN} z = ConcatFromSequence <axis = 0> (u) n = SequenceLength(r)""",
        floats(1),
        floats(2),
        floats(3),
        outputs="y z n",
    ),
    graph(
        "insert_type", f"{PAIR} t = SequenceInsert(s, x2) {JOIN}", floats(1), floats(2), ints(3)
    ).refused("cannot hold int64"),
    graph("erase_last", f"{PAIR} t = SequenceErase(s) {JOIN}", floats(1), floats(2)),
    graph("erase", f"{PAIR} t = SequenceErase(s, x2) {JOIN}", floats(1), floats(2), -2),
    graph("erase_empty", f"s = SequenceEmpty() t = SequenceErase(s) {JOIN}").refused(
        "out of range"
    ),
    graph("at", f"{PAIR} y = SequenceAt(s, x2)", floats(1), floats(2), -1),
    *(
        graph("at_data", f"{PAIR} y = SequenceAt(s, x2)", floats(2), floats(2), array(i))
        for i in (1, -2)
    ),
    graph("at_range", f"{PAIR} y = SequenceAt(s, x2)", floats(1), floats(2), 2).refused(
        "out of range"
    ),
    graph(
        "stack",
        f"{PAIR} y = ConcatFromSequence <axis = -1, new_axis = 1> (s)",
        floats(2, 3),
        floats(2, 3),
    ).by_runtime(),
    graph("split", f"t = SplitToSequence <axis = 1, keepdims = 0> (x0) {JOIN}", floats(2, 3)),
    graph(
        "split_size",
        "t = SplitToSequence <axis = -1> (x0, x1) y = SequenceAt(t, x2)",
        floats(2, 7),
        3,
        -1,
    ),
    graph(
        "split_list",
        "t = SplitToSequence(x0, x1) y = SequenceAt(t, x2)",
        ints(6, 2),
        [1, 0, 3, 2],
        2,
    ),
    graph("split_sum", f"t = SplitToSequence(x0, x1) {JOIN}", floats(6), [1, 3]).refused(
        "does not add up"
    ),
    graph(
        "map",
        f"{PAIR} t = SequenceMap <body = b (p, q) => (o) {{ o = Mul(p, q) }}> (s, x2) {JOIN}",
        floats(2),
        floats(3),
        floats(1),
    ).like(lambda a, b, c: np.concatenate([a, b]) * c),
    op("SequenceConstruct", floats(2), floats(1, 3)).like(lambda a, b: (a, b)),
    graph("not_a_tensor", f"{PAIR} y = Neg(s)", floats(1), floats(2)).refused(
        "but is a sequence of 2"
    ),
    graph(
        "optional",
        "o = Optional(x0) y = OptionalGetElement(o) z = OptionalHasElement(o)",
        floats(2),
        outputs="y z",
    ).by_runtime(),
    graph("optional_empty", "o = Optional <type = float[2]> () y = OptionalHasElement(o)").like(
        lambda: False
    ),
    graph("optional_get", "o = Optional <type = float[2]> () y = OptionalGetElement(o)").refused(
        "is empty"
    ),
]

CASES = BRANCHES + LOOPS + SCANS + SEQUENCES
