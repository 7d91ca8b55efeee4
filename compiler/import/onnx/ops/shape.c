// Ops that read a shape, or give the same elements another.
#include <inttypes.h>

#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/support/integer.h"

static Hlo *real_shape(OnnxOp *op) { return sized_shape(op->builder, onnx_input(op, 0)); }

static int64_t clamped_axis(int64_t axis, int64_t rank) {
  return clamp_int(axis < 0 ? axis + rank : axis, 0, rank);
}

static void lower_shape(OnnxOp *op) {
  Hlo *shape = real_shape(op);
  int64_t rank = hlo_dim(shape, 0);
  int64_t start = clamped_axis(onnx_attr_int(op, "start", 0), rank);
  int64_t end = clamped_axis(onnx_attr_int(op, "end", rank), rank);
  onnx_set_output(op, 0, hlo_slice_in_dim(op->builder, shape, 0, start, max_int(start, end)));
}

static void lower_size(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_reduce_with(op->builder, HLO_MULTIPLY, real_shape(op), DIMS(0)));
}

// In the request, -1 stands for what is left and, unless allowed, 0 for the input's own size.
static Dims requested_dims(OnnxOp *op, const Hlo *x) {
  HloBuilder *b = op->builder;
  Dims request = onnx_dims_input(op, 1), dims = request;
  bool copies_zeros = !onnx_attr_bool(op, "allowzero", false), ok = true;
  int inferred = dims_find(request, -1);
  for (int d = 0; d < dims.count; d++) {
    if (d == inferred) {
      dims.at[d] = 1;
    } else if (dims.at[d] == 0 && copies_zeros) {
      dims.at[d] = d < hlo_rank(x) ? hlo_dim(x, d) : -1;
    }
    ok &= dims.at[d] >= 0;
  }
  if (ok && inferred >= 0) {
    int64_t known = dims_product(dims);
    ok = known > 0;
    if (ok) dims.at[inferred] = hlo_element_count(x) / known;
  }
  if (!ok || dims_product(dims) != hlo_element_count(x)) {
    hlo_fail(b, "%s cannot be reshaped to %s", dims_string(b->arena, hlo_dims(x)),
             dims_string(b->arena, request));
  }
  return dims;
}

static void lower_reshape(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  onnx_set_output(op, 0, hlo_reshape(op->builder, x, requested_dims(op, x)));
}

static void lower_flatten(OnnxOp *op) {
  Hlo *x = onnx_input(op, 0);
  int rank = hlo_rank(x);
  int64_t given = onnx_attr_int(op, "axis", 1);
  int axis = given == rank ? rank : onnx_axis(op, given, rank);
  Dims dims = DIMS(dims_product(dims_slice(hlo_dims(x), 0, axis)),
                   dims_product(dims_slice(hlo_dims(x), axis, rank)));
  onnx_set_output(op, 0, hlo_reshape(op->builder, x, dims));
}

static void lower_squeeze(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims axes = NO_DIMS;
  onnx_moved_ints(op, "axes", 1, 13, &axes);
  if (axes.count == 0 && !onnx_has_input(op, 1)) {
    nn_check(b, !x->sizes, "it needs axes, since a size that varies may or may not be 1");
    for (int d = 0; d < hlo_rank(x); d++) {
      if (hlo_dim(x, d) == 1) dims_push(&axes, d);
    }
  }
  axes = onnx_axes(op, axes, hlo_rank(x));
  for (int i = 0; i < axes.count; i++) {
    int64_t axis = axes.at[i];
    if (sized_dimension(x, axis)) x = sized_as_single(b, x, axis);
    nn_check(b, hlo_dim(x, axis) == 1, "dimension %" PRId64 " has size %" PRId64 ", not 1", axis,
             hlo_dim(x, axis));
  }
  Dims kept = dims_complement(hlo_rank(x), axes);
  onnx_set_output(op, 0, hlo_reshape(b, x, dims_select(hlo_dims(x), kept)));
}

static void lower_unsqueeze(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims axes = NO_DIMS;
  nn_check(b, onnx_moved_ints(op, "axes", 1, 13, &axes), "it has no axes");
  int rank = hlo_rank(x) + axes.count;
  nn_check(b, rank <= HLO_MAX_RANK, "an array has at most %d dimensions", HLO_MAX_RANK);
  Dims kept = dims_complement(rank, onnx_axes(op, axes, rank)), dims = dims_filled(rank, 1);
  if (hlo_failed(b)) return;
  for (int d = 0; d < kept.count; d++) dims.at[kept.at[d]] = hlo_dim(x, d);
  onnx_set_output(op, 0, hlo_reshape(b, x, dims));
}

static void lower_transpose(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims reversed = NO_DIMS;
  for (int d = hlo_rank(x) - 1; d >= 0; d--) dims_push(&reversed, d);
  Dims order = onnx_axes(op, onnx_attr_ints(op, "perm", reversed), hlo_rank(x));
  nn_check(b, order.count == hlo_rank(x), "'perm' must have %d entries", hlo_rank(x));
  onnx_set_output(op, 0, hlo_transpose(b, x, order));
}

static void lower_expand(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  Dims dims = onnx_shape_input(op, 1);
  while (dims.count < hlo_rank(x)) dims = dims_insert(dims, 0, 1);
  for (int back = 1; back <= hlo_rank(x); back++) {
    if (dims.at[dims.count - back] == 1) dims.at[dims.count - back] = hlo_dim(x, -back);
  }
  onnx_set_output(op, 0, hlo_broadcast_to(b, x, dims));
}

// Whether a block's positions come before the channels (DCR) or after them (CRD).
typedef struct Blocks {
  int64_t size;
  bool are_outermost;
} Blocks;

static Blocks read_blocks(OnnxOp *op) {
  enum { LARGEST = 1 << 20 };
  onnx_require_attr(op, "blocksize");
  int64_t size = onnx_attr_int(op, "blocksize", 1);
  nn_check(op->builder, size > 0 && size <= LARGEST, "'blocksize' cannot be %" PRId64, size);
  return (Blocks){size, onnx_attr_choice(op, "mode", "DCR CRD") == 0};
}

// From (batch, channel, row, row in block, column, column in block) to the order in the depth.
static Dims depth_order(Blocks blocks) {
  return blocks.are_outermost ? DIMS(0, 3, 5, 1, 2, 4) : DIMS(0, 1, 3, 5, 2, 4);
}

static void lower_depth_to_space(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input_in_ranks(op, 0, 4, 4);
  Blocks blocks = read_blocks(op);
  if (hlo_failed(b)) return;
  int64_t size = blocks.size, channels = hlo_dim(x, 1) / (size * size);
  nn_check(b, channels * size * size == hlo_dim(x, 1), "the channels are not whole blocks");
  Dims space = DIMS(hlo_dim(x, 0), channels, hlo_dim(x, 2), size, hlo_dim(x, 3), size);
  Dims result = DIMS(hlo_dim(x, 0), channels, hlo_dim(x, 2) * size, hlo_dim(x, 3) * size);
  x = hlo_reshape(b, x, dims_select(space, depth_order(blocks)));
  x = hlo_transpose(b, x, dims_inverse(depth_order(blocks)));
  onnx_set_output(op, 0, hlo_reshape(b, x, result));
}

static void lower_space_to_depth(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input_in_ranks(op, 0, 4, 4);
  Blocks blocks = read_blocks(op);
  if (hlo_failed(b)) return;
  int64_t size = blocks.size, rows = hlo_dim(x, 2) / size, columns = hlo_dim(x, 3) / size;
  nn_check(b, rows * size == hlo_dim(x, 2) && columns * size == hlo_dim(x, 3),
           "the height and width are not whole blocks");
  Dims result = DIMS(hlo_dim(x, 0), dims_product(DIMS(hlo_dim(x, 1), size, size)), rows, columns);
  x = hlo_reshape(b, x, DIMS(hlo_dim(x, 0), hlo_dim(x, 1), rows, size, columns, size));
  onnx_set_output(op, 0, hlo_reshape(b, hlo_transpose(b, x, depth_order(blocks)), result));
}

#define MOVES .narrow = ONNX_MOVES_NARROW

static const OnnxLowering LOWERINGS[] = {
    {"DepthToSpace", lower_depth_to_space, .inputs = {1, 1}, .attributes = "blocksize mode", MOVES},
    {"Expand", lower_expand, .since = 8, .inputs = {2, 2}, MOVES},
    {"Flatten", lower_flatten, .inputs = {1, 1}, .attributes = "axis", MOVES},
    {"Reshape", lower_reshape, .inputs = {2, 2}, .attributes = "allowzero", MOVES},
    {"Shape", lower_shape, .inputs = {1, 1}, .attributes = "end start",
     .narrow = ONNX_READS_NARROW},
    {"Size", lower_size, .inputs = {1, 1}, .narrow = ONNX_READS_NARROW},
    {"SpaceToDepth", lower_space_to_depth, .inputs = {1, 1}, .attributes = "blocksize mode", MOVES},
    {"Squeeze", lower_squeeze, .inputs = {1, 2}, .attributes = "axes", MOVES},
    {"Transpose", lower_transpose, .inputs = {1, 1}, .attributes = "perm", MOVES},
    {"Unsqueeze", lower_unsqueeze, .inputs = {1, 2}, .attributes = "axes", MOVES},
};

const OnnxFamily onnx_shape_family = {"Shapes", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
