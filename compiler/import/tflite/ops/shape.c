// Ops that make, reshape, join, split or pad arrays. Levels are moved as they are.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/mirror.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/tflite/ops/levels.h"

// Replaces a -1 by the size that gives `count` elements.
static Dims resolve_open_size(TfliteOp *op, Dims dims, int64_t count) {
  const int open = dims_find(dims, -1);
  if (open >= 0) dims.at[open] = 1;
  for (int d = 0; d < dims.count; d++) {
    if (!tflite_check(op, dims.at[d] >= 0, "the new shape has a negative size")) return NO_DIMS;
  }
  const int64_t known = dims_product(dims);
  if (open >= 0) dims.at[open] = known == 0 ? 0 : count / known;
  return dims;
}

// The first converters put the shape in the options, and wrote that of a scalar as [0].
static void lower_reshape(TfliteOp *op) {
  enum { NEW_SHAPE };
  Hlo *x = tflite_input(op, 0);
  const Hlo *shape = tflite_optional_input(op, 1);
  const bool is_input =
      shape && hlo_rank(shape) == 1 && hlo_type_is(hlo_type(shape), HLO_KIND_SIGNED);
  Dims dims = is_input ? tflite_dims_input(op, 1)
                       : tflite_dims_of(op, flat_vector(op->options, NEW_SHAPE, 4));
  if (!is_input && dims_equal(dims, DIMS(0))) dims = NO_DIMS;
  tflite_set_output(op, 0,
                    hlo_reshape(op->builder, x, resolve_open_size(op, dims, hlo_element_count(x))));
}

static void lower_squeeze(TfliteOp *op) {
  enum { SQUEEZE_DIMS };
  Hlo *x = tflite_input(op, 0);
  Dims axes = tflite_dims_of(op, flat_vector(op->options, SQUEEZE_DIMS, 4)), kept = NO_DIMS;
  for (int i = 0; i < axes.count; i++) {
    axes.at[i] = tflite_axis(op, axes.at[i], hlo_rank(x));
    if (sized_dimension(x, axes.at[i])) x = sized_as_single(op->builder, x, axes.at[i]);
  }
  tflite_check(op, axes.count > 0 || !x->sizes,
               "it needs axes, since a size that varies may or may not be 1");
  for (int d = 0; d < hlo_rank(x); d++) {
    const bool goes = axes.count == 0 ? hlo_dim(x, d) == 1 : dims_find(axes, d) >= 0;
    if (!goes) dims_push(&kept, hlo_dim(x, d));
  }
  tflite_set_output(op, 0, hlo_reshape(op->builder, x, kept));
}

static void lower_expand_dims(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  const int axis = tflite_axis_input(op, 1, hlo_rank(x) + 1);
  tflite_set_output(op, 0, hlo_reshape(op->builder, x, dims_insert(hlo_dims(x), axis, 1)));
}

static void lower_transpose(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  Dims order = tflite_dims_input(op, 1);
  for (int i = 0; i < order.count; i++) order.at[i] = tflite_axis(op, order.at[i], hlo_rank(x));
  tflite_set_output(op, 0, hlo_transpose(op->builder, x, order));
}

static void lower_reverse(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, hlo_reverse(op->builder, x, tflite_axes_input(op, 1, hlo_rank(x))));
}

static void lower_shape(TfliteOp *op) {
  tflite_set_converted_output(op, 0, sized_shape(op->builder, tflite_input(op, 0)));
}

static void lower_rank(TfliteOp *op) {
  tflite_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S32, hlo_rank(tflite_input(op, 0))));
}

static void lower_broadcast_to(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  tflite_set_output(op, 0, hlo_broadcast_to(op->builder, x, tflite_sizes_input(op, 1)));
}

static void lower_broadcast_args(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_full(b, HLO_PRED, tflite_sizes_input(op, 0), 0);
  const Hlo *both = hlo_and(b, x, hlo_full(b, HLO_PRED, tflite_sizes_input(op, 1), 0));
  tflite_set_converted_output(op, 0, hlo_int_vector(b, HLO_S64, hlo_dims(both)));
}

static void lower_fill(TfliteOp *op) {
  const Dims dims = tflite_sizes_input(op, 0);
  tflite_set_output(op, 0, hlo_broadcast_to(op->builder, tflite_scalar_input(op, 1), dims));
}

static void lower_zeros_like(TfliteOp *op) {
  const Dims dims = hlo_dims(tflite_input(op, 0));
  tflite_set_output(op, 0, hlo_broadcast_to(op->builder, tflite_zero_of_input(op, 0), dims));
}

static void lower_range(TfliteOp *op) {
  HloBuilder *b = op->builder;
  const double first = tflite_number_input(op, 0), limit = tflite_number_input(op, 1);
  const double step = tflite_number_input(op, 2);
  Hlo *start = tflite_scalar_input(op, 0), *delta = tflite_scalar_input(op, 2);
  const double steps =
      hlo_type(start) == HLO_F32 ? (float)(limit - first) / (float)step : (limit - first) / step;
  if (!tflite_check(op, steps >= 0 && steps <= INT32_MAX,
                    "a delta of %g does not lead from start to limit", step))
    return;
  Hlo *offsets = hlo_mul(b, hlo_iota(b, hlo_type(start), DIMS((int64_t)ceil(steps)), 0), delta);
  tflite_set_output(op, 0, hlo_add(b, start, offsets));
}

static void lower_tile(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const Dims copies = tflite_sizes_input(op, 1);
  if (!tflite_check(op, copies.count == hlo_rank(x), "it needs a multiple for each dimension"))
    return;
  for (int d = 0; d < copies.count && !hlo_failed(b); d++) {
    if (copies.at[d] == 1) continue;
    Dims dims = hlo_dims(x);
    x = hlo_broadcast(b, x, dims_insert(dims, d, copies.at[d]),
                      dims_complement(dims.count + 1, DIMS(d)));
    dims.at[d] = dims_product(DIMS(dims.at[d], copies.at[d]));
    x = hlo_reshape(b, x, dims);
  }
  tflite_set_output(op, 0, x);
}

// An input, in the output's scale. Only in models of uint8 can the two differ.
static Hlo *joined_input(TfliteOp *op, int index) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, index);
  if (!tflite_input_has_levels(op, index) || !tflite_is_quantised(tflite_output_tensor(op, 0)))
    return x;
  const NnAffine from = tflite_input_affine(op, index), to = tflite_output_affine(op);
  if (from.scale == to.scale && from.zero_point == to.zero_point) return x;
  tflite_check(op, hlo_type_bytes(from.type) == 1, "input %d must have the output's scale", index);
  const float factor = from.scale * (1 / to.scale);
  Hlo *table = hlo_scale(b, hlo_convert(b, tflite_all_levels(b, from.type), HLO_F32), factor);
  table =
      hlo_unary(b, HLO_ROUND_NEAREST_AFZ, hlo_offset(b, table, (float)-from.zero_point * factor));
  return tflite_look_up(op, hlo_convert(b, hlo_offset(b, table, to.zero_point), to.type), x);
}

// x[:i], some rows, and x[i + their count:] are an update of x. The converter writes a loop's lists
// so.
static bool update_rows(TfliteOp *op, int64_t axis) {
  if (op->node->inputs.count != 3) return false;
  const TfliteRows *head = tflite_input_value(op, 0).rows, *tail = tflite_input_value(op, 2).rows;
  if (!head || !tail || !head->are_before || tail->are_before || head->whole != tail->whole)
    return false;
  Hlo *rows = tflite_input(op, 1);
  int64_t gap;
  if (axis != 0 || !index_term_distance(head->index, tail->index, &gap) || gap != hlo_dim(rows, 0))
    return false;
  nn_check_dims(op->builder, "the rows", rows,
                dims_insert(dims_erase(hlo_dims(head->whole), 0), 0, gap));
  Hlo *start = index_term_value(op->builder, head->index);
  tflite_set_output(op, 0, hlo_dynamic_update_in_dim(op->builder, head->whole, rows, 0, start));
  return true;
}

static void lower_concatenation(TfliteOp *op) {
  enum { AXIS, FUSED_ACTIVATION };
  HloBuilder *b = op->builder;
  tflite_check(op, tflite_activation_option(op, FUSED_ACTIVATION) == TFLITE_NO_ACTIVATION,
               "a fused activation is not supported");
  if (update_rows(op, tflite_int_option(op, AXIS))) return;
  const int axis = tflite_axis(op, tflite_int_option(op, AXIS), hlo_rank(tflite_input(op, 0)));
  const int count = op->node->inputs.count;
  Hlo **parts = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) parts[i] = joined_input(op, i);
  if (!hlo_failed(b)) tflite_set_output(op, 0, hlo_concatenate(b, parts, count, axis));
}

static void lower_pack(TfliteOp *op) {
  enum { AXIS = 1 };
  HloBuilder *b = op->builder;
  const Dims dims = hlo_dims(tflite_input(op, 0));
  const int axis = tflite_axis(op, tflite_int_option(op, AXIS), dims.count + 1);
  const int count = op->node->inputs.count;
  Hlo **parts = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) {
    nn_check_dims(b, "every input", tflite_input(op, i), dims);
    parts[i] = hlo_reshape(b, joined_input(op, i), dims_insert(dims, axis, 1));
  }
  if (!hlo_failed(b)) tflite_set_output(op, 0, hlo_concatenate(b, parts, count, axis));
}

static void lower_unpack(TfliteOp *op) {
  enum { AXIS = 1 };
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input(op, 0);
  const int axis = tflite_axis(op, tflite_int_option(op, AXIS), hlo_rank(x));
  const int count = op->node->outputs.count;
  if (!tflite_check(op, hlo_dim(x, axis) == count, "the axis must have size %d", count)) return;
  for (int i = 0; i < count; i++) {
    tflite_set_output(
        op, i,
        hlo_reshape(b, hlo_slice_in_dim(b, x, axis, i, i + 1), dims_erase(hlo_dims(x), axis)));
  }
}

static void lower_split(TfliteOp *op) {
  Hlo *x = tflite_input(op, 1);
  const int axis = tflite_axis_input(op, 0, hlo_rank(x)), count = op->node->outputs.count;
  tflite_check(op, !sized_dimension(x, axis), "it cannot split a dimension whose size varies");
  if (!tflite_check(op, count > 0 && hlo_dim(x, axis) % count == 0,
                    "the axis does not divide into %d parts", count))
    return;
  const int64_t size = hlo_dim(x, axis) / count;
  for (int i = 0; i < count; i++)
    tflite_set_output(op, i, hlo_slice_in_dim(op->builder, x, axis, i * size, (i + 1) * size));
}

// One size may be -1, for what the others leave.
static void lower_split_by_sizes(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  const int axis = tflite_axis_input(op, 2, hlo_rank(x)), count = op->node->outputs.count;
  tflite_check(op, !sized_dimension(x, axis), "it cannot split a dimension whose size varies");
  nn_check_dims(op->builder, "the sizes", tflite_index_input(op, 1), DIMS(count));
  const HloLiteral *sizes = tflite_constant_input(op, 1);
  int64_t rest = hlo_dim(x, axis), start = 0;
  for (int i = 0; sizes && i < count; i++) {
    const int64_t size = hlo_literal_get_int(sizes, i);
    if (!tflite_check(op, size >= -1 && size <= rest, "the sizes do not fit the axis")) return;
    if (size > 0) rest -= size;
  }
  for (int i = 0; sizes && i < count; i++) {
    const int64_t given = hlo_literal_get_int(sizes, i), size = given < 0 ? rest : given;
    tflite_set_output(op, i, hlo_slice_in_dim(op->builder, x, axis, start, start + size));
    if (hlo_failed(op->builder)) return;
    start += size;
  }
  tflite_check(op, start == hlo_dim(x, axis), "the sizes do not fit the axis");
}

static void lower_pad(TfliteOp *op) {
  Hlo *x = tflite_input(op, 0);
  Hlo *value = tflite_has_input(op, 2) ? tflite_scalar_input(op, 2) : tflite_zero_of_input(op, 0);
  Dims before, after;
  tflite_margins_input(op, 1, hlo_rank(x), &before, &after);
  tflite_set_output(op, 0,
                    hlo_pad(op->builder, x, value, before, after, dims_filled(hlo_rank(x), 0)));
}

static void lower_mirror_pad(TfliteOp *op) {
  enum { MODE };
  Hlo *x = tflite_input(op, 0);
  Dims before, after;
  tflite_margins_input(op, 1, hlo_rank(x), &before, &after);
  const NnMirror mirror = tflite_byte_option(op, MODE) ? NN_REPEAT_BORDERS : NN_REFLECT;
  tflite_set_output(op, 0, nn_mirror_pad(op->builder, x, before, after, mirror));
}

static const TfliteLowering LOWERINGS[] = {
    {"BROADCAST_ARGS", lower_broadcast_args, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"BROADCAST_TO", lower_broadcast_to, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"CONCATENATION", lower_concatenation, 0, TFLITE_CONCATENATION_OPTIONS, TFLITE_QUANTISED},
    {"EXPAND_DIMS", lower_expand_dims, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"FILL", lower_fill, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"MIRROR_PAD", lower_mirror_pad, 0, TFLITE_MIRROR_PAD_OPTIONS, TFLITE_QUANTISED},
    {"PACK", lower_pack, 0, TFLITE_PACK_OPTIONS, TFLITE_QUANTISED},
    {"PAD", lower_pad, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"PADV2", lower_pad, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RANGE", lower_range, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
    {"RANK", lower_rank, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"RESHAPE", lower_reshape, 0, TFLITE_RESHAPE_OPTIONS, TFLITE_QUANTISED},
    {"REVERSE_V2", lower_reverse, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SHAPE", lower_shape, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SPLIT", lower_split, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SPLIT_V", lower_split_by_sizes, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"SQUEEZE", lower_squeeze, 0, TFLITE_SQUEEZE_OPTIONS, TFLITE_QUANTISED},
    {"TILE", lower_tile, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"TRANSPOSE", lower_transpose, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"UNPACK", lower_unpack, 0, TFLITE_UNPACK_OPTIONS, TFLITE_QUANTISED},
    {"ZEROS_LIKE", lower_zeros_like, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
};

const TfliteFamily tflite_shape_family = {"Shapes, joining and padding", LOWERINGS,
                                          COUNT_OF(LOWERINGS)};
