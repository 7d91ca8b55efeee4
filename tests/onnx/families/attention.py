import numpy as np
from cases import array, bools, const, floats, ints, op

RUNTIME = "com.microsoft"
PADDING = array([[1, 1, 1], [1, 1, 0]], np.int32)


def attention(*rest, keys=3, **attributes):
    return op(
        "Attention",
        floats(2, 4, 3, 2),
        floats(2, 2, keys, 2),
        floats(2, 2, keys, 3),
        *rest,
        **attributes,
    )


def linear(*rest, queries=2, values=2, **attributes):
    inputs = floats(2, 3, queries * 2), floats(2, 3, 4) / 2, floats(2, 3, values * 3)
    return op(
        "LinearAttention",
        *inputs,
        *rest,
        q_num_heads=queries,
        kv_num_heads=2,
        opset=29,
        **attributes,
    )


def fused(*rest, width=12, **attributes):
    return op(
        "Attention",
        floats(2, 3, 4),
        const(floats(4, width) / 2),
        const(floats(width)),
        *rest,
        num_heads=2,
        domain=RUNTIME,
        **attributes,
    )


def multi_head(*inputs, **attributes):
    return op("MultiHeadAttention", *inputs, num_heads=2, domain=RUNTIME, **attributes)


def grouped(queries, past, last_positions, *rest, is_packed=False, **attributes):
    """Its heads have 16 elements, which is the least that ONNX Runtime rotates."""
    batch = len(last_positions)
    inputs = (
        [floats(batch, queries, 64), None, None]
        if is_packed
        else [floats(batch, queries, width) for width in (32, 16, 16)]
    )
    pasts = [floats(batch, 1, past, 16) for _ in range(2)]
    lengths = array(last_positions, np.int32), const(past + queries, np.int32)
    return op(
        "GroupQueryAttention",
        *inputs,
        *pasts,
        *lengths,
        *rest,
        num_heads=2,
        kv_num_heads=1,
        outputs=3,
        domain=RUNTIME,
        **attributes,
    )


CASES = [
    attention(),
    attention(
        floats(3, 3),
        is_causal=1,
        scale=0.3,
        softcap=1.0,
        qk_matmul_output_mode=1,
        outputs="y _ _ scores",
    ),
    attention(
        array([[True, False, True], [False] * 3, [True] * 3]),
        qk_matmul_output_mode=3,
        outputs="y _ _ weights",
    ).by_reference(),
    attention(
        bools(2, 1, 3, 5), floats(2, 2, 2, 2), floats(2, 2, 2, 3), is_causal=1, outputs=3
    ).by_reference(),
    attention(floats(3, 4), None, None, array([2, 4]), keys=5, is_causal=1).by_reference(),
    attention(keys=6, left_window_size=1, right_window_size=2, opset=25),
    op(
        "Attention",
        *(floats(1, 3, 4, dtype=np.float16) for _ in range(3)),
        q_num_heads=2,
        kv_num_heads=2,
    ),
    op(
        "RotaryEmbedding", floats(2, 2, 3, 4), floats(5, 2), floats(5, 2), ints(2, 3, low=0, high=5)
    ),
    op(
        "RotaryEmbedding",
        floats(2, 3, 12),
        floats(2, 3, 2),
        floats(2, 3, 2),
        num_heads=2,
        rotary_embedding_dim=4,
        interleaved=1,
    ),
    linear(update_rule="linear", queries=4, outputs=2),
    linear(floats(2, 2, 2, 3), floats(2, 3, 4, high=0), floats(2, 3, 1, low=0, high=1), outputs=3),
    linear(
        None,
        floats(2, 3, 4, high=0),
        update_rule="gated",
        values=4,
        v_num_heads=4,
        scale=0.5,
        outputs=2,
    ),
    op("RotaryEmbedding", floats(2, 3, 8), array([1]), floats(5, 2), floats(5, 2), domain=RUNTIME),
    op(
        "RotaryEmbedding",
        floats(2, 2, 3, 4),
        ints(2, 3, low=0, high=5),
        floats(5, 2),
        floats(5, 2),
        interleaved=1,
        domain=RUNTIME,
    ),
    fused(),
    fused(PADDING, None, floats(1, 2, 3, 3), scale=0.25),
    fused(array([3, 2], np.int32), width=14, qkv_hidden_sizes=[4, 4, 6]),
    fused(array([3, 3, 0, 1], np.int32), mask_filter_value=-2.0),
    fused(ints(2, 3, 3, low=0, high=2, dtype=np.int32) | np.eye(3, dtype=np.int32)),
    fused(None, floats(2, 2, 2, 2, 2), unidirectional=1, outputs=2),
    multi_head(
        floats(2, 2, 4), floats(2, 3, 4), floats(2, 3, 6), floats(14), PADDING, floats(2, 1, 2, 3)
    ),
    multi_head(
        floats(2, 2, 4), floats(2, 2, 3, 2), floats(2, 2, 3, 2), floats(12), array([1, 3], np.int32)
    ),
    multi_head(
        *(floats(2, 2, 4) for _ in range(3)),
        floats(12),
        None,
        None,
        floats(2, 2, 3, 2),
        floats(2, 2, 3, 2),
        unidirectional=1,
        outputs=3,
    ),
    grouped(3, 0, [2], softcap=2.0),
    grouped(1, 3, [3, 1], floats(6, 8), floats(6, 8), do_rotary=1),
    grouped(
        2,
        3,
        [4],
        floats(6, 8),
        floats(6, 8),
        do_rotary=1,
        rotary_interleaved=1,
        local_window_size=2,
        is_packed=True,
    ),
    attention(None, floats(2, 2, 2, 2)).refused("must be given together"),
    attention(qk_matmul_output_mode=4).refused("must be from 0 to 3"),
    op("Attention", *(floats(1, 3, 4) for _ in range(3)), q_num_heads=3, kv_num_heads=1).refused(
        "cannot be split into 3 heads"
    ),
    op("RotaryEmbedding", floats(1, 1, 3, 4), floats(1, 3, 3), floats(1, 3, 3)).refused(
        "half as many"
    ),
    linear(outputs=2).refused("the gated rules take decay"),
    fused(do_rotary=1).refused("do_rotary is not supported"),
    fused(qkv_hidden_sizes=[4, 4, 2**62]).refused("is not a query, a key and a value"),
]
