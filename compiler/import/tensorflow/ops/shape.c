// Ops that read a shape, compute with shapes, or change a shape and keep the elements.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/tensorflow/ops/inputs.h"

static Hlo *sizes_constant(TfOp *op, Dims sizes) {
  HloType type = tf_attr_type(op, "out_type", HLO_S32);
  for (int i = 0; i < sizes.count; i++) {
    tf_check(op, type != HLO_S32 || sizes.at[i] <= INT32_MAX,
             "%" PRId64 " does not fit in int32; set out_type to int64", sizes.at[i]);
  }
  return hlo_int_vector(op->builder, type, sizes);
}

static void lower_shape(TfOp *op) {
  for (int i = 0; i < op->input_count; i++) {
    tf_set_output(op, i, sizes_constant(op, hlo_dims(tf_input(op, i))));
  }
}

static void lower_size(TfOp *op) {
  Hlo *size = sizes_constant(op, DIMS(hlo_element_count(tf_input(op, 0))));
  tf_set_output(op, 0, hlo_reshape(op->builder, size, NO_DIMS));
}

static void lower_rank(TfOp *op) {
  tf_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S32, hlo_rank(tf_input(op, 0))));
}

// As in TensorFlow, a -1 beside a 0 is worked out from the sizes that are not 0.
static int64_t inferred_size(Dims from, Dims others) {
  bool skip_zeros = dims_find(others, 0) >= 0;
  double size = 1;
  for (int i = 0; i < from.count; i++) {
    if (from.at[i] != 0 || !skip_zeros) size *= (double)from.at[i];
  }
  double divisor = 1;
  for (int i = 0; i < others.count; i++) {
    if (others.at[i] > 0) divisor *= (double)others.at[i];
  }
  return (int64_t)fmin(size / divisor, 0x1p62);
}

static void lower_reshape(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims requested = tf_dims_input(op, 1);
  Dims dims = requested;
  int unknown = dims_find(dims, -1);
  if (unknown >= 0) dims.at[unknown] = inferred_size(hlo_dims(x), dims_erase(dims, unknown));
  double count = 1;
  for (int i = 0; i < dims.count; i++) count *= dims.at[i] < 0 ? NAN : (double)dims.at[i];
  if (count != (double)hlo_element_count(x)) {
    hlo_fail(b, "cannot reshape %s, which has %" PRId64 " elements, to %s",
             dims_string(b->arena, hlo_dims(x)), hlo_element_count(x),
             dims_string(b->arena, requested));
  }
  tf_set_output(op, 0, hlo_reshape(b, x, dims));
}

static void lower_quantized_reshape(TfOp *op) {
  lower_reshape(op);
  for (int i = 1; i <= 2; i++) tf_set_output(op, i, tf_one_element_input(op, i + 1));
}

static void lower_expand_dims(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  int axis = tf_axis_input(op, 1, hlo_rank(x) + 1);
  tf_set_output(op, 0, hlo_reshape(op->builder, x, dims_insert(hlo_dims(x), axis, 1)));
}

static void lower_squeeze(TfOp *op) {
  Hlo *x = tf_input(op, 0);
  Dims axes = tf_attr_ints(op, "squeeze_dims", NO_DIMS);
  for (int i = 0; i < axes.count; i++) {
    int axis = tf_axis(op, axes.at[i], hlo_rank(x));
    if (sized_dimension(x, axis)) x = sized_as_single(op->builder, x, axis);
    tf_check(op, hlo_dim(x, axis) == 1, "cannot squeeze dimension %d, whose size is not 1", axis);
    axes.at[i] = axis;
  }
  tf_check(op, axes.count > 0 || !x->sizes,
           "it needs axes, since a size that varies may or may not be 1");
  Dims kept = NO_DIMS;
  for (int d = 0; d < hlo_rank(x); d++) {
    bool squeezed = axes.count ? dims_find(axes, d) >= 0 : hlo_dim(x, d) == 1;
    if (!squeezed) dims_push(&kept, hlo_dim(x, d));
  }
  tf_set_output(op, 0, hlo_reshape(op->builder, x, kept));
}

enum { PLAIN, CONJUGATE };

static void lower_transpose(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  Dims permutation = tf_dims_input(op, 1);
  for (int i = 0; i < permutation.count; i++) {
    permutation.at[i] = tf_axis(op, permutation.at[i], hlo_rank(x));
  }
  x = hlo_transpose(b, x, permutation);
  tf_set_output(op, 0, op->variant == CONJUGATE ? hlo_conjugate(b, x) : x);
}

static void lower_broadcast_to(TfOp *op) {
  tf_set_output(op, 0, hlo_broadcast_to(op->builder, tf_input(op, 0), tf_shape_input(op, 1)));
}

// Reads two shapes, extends them to one rank, and returns the shape that both broadcast to.
static Dims broadcast_shape_inputs(TfOp *op, Dims shapes[2]) {
  Dims x = tf_shape_input(op, 0);
  Dims y = tf_shape_input(op, 1);
  int rank = x.count > y.count ? x.count : y.count;
  shapes[0] = dims_concat(dims_filled(rank - x.count, 1), x);
  shapes[1] = dims_concat(dims_filled(rank - y.count, 1), y);
  Dims result = shapes[0];
  for (int d = 0; d < rank; d++) {
    int64_t other = shapes[1].at[d];
    if (result.at[d] == 1) result.at[d] = other;
    if (other != 1 && other != result.at[d]) {
      Arena *arena = op->builder->arena;
      hlo_fail(op->builder, "shapes %s and %s do not broadcast", dims_string(arena, x),
               dims_string(arena, y));
    }
  }
  return result;
}

static void lower_broadcast_args(TfOp *op) {
  Dims shapes[2];
  Dims result = broadcast_shape_inputs(op, shapes);
  tf_set_output(op, 0, hlo_int_vector(op->builder, hlo_type(tf_input(op, 0)), result));
}

static void lower_broadcast_gradient_args(TfOp *op) {
  Dims shapes[2];
  int rank = broadcast_shape_inputs(op, shapes).count;
  bool identical = dims_equal(shapes[0], shapes[1]) &&
                   hlo_element_count(tf_input(op, 0)) == hlo_element_count(tf_input(op, 1));
  for (int i = 0; i < 2; i++) {
    Dims summed = NO_DIMS;
    for (int d = 0; d < rank && !identical; d++) {
      if (shapes[i].at[d] == 1) dims_push(&summed, d);
    }
    tf_set_output(op, i, hlo_int_vector(op->builder, hlo_type(tf_input(op, 0)), summed));
  }
}

static void lower_concat_offset(TfOp *op) {
  int rank = tf_shape_input(op, 1).count;
  int axis = tf_axis_input(op, 0, rank);
  Dims offset = dims_filled(rank, 0);
  for (int i = 1; i < op->input_count; i++) {
    Dims shape = tf_shape_input(op, i);
    if (!tf_check(op, shape.count == rank, "the shapes differ in rank")) return;
    tf_set_output(op, i - 1, hlo_int_vector(op->builder, hlo_type(tf_input(op, i)), offset));
    offset.at[axis] += shape.at[axis];
  }
}

// For each letter of `letters`, its position in `format`.
static Dims format_positions(TfOp *op, const char *letters, const char *format) {
  Dims positions = NO_DIMS;
  for (const char *letter = letters; *letter; letter++) {
    const char *found = strchr(format, *letter);
    bool valid = found && strlen(letters) == strlen(format) && strlen(format) <= HLO_MAX_RANK;
    if (!tf_check(op, valid, "%s is not a permutation of %s", letters, format)) break;
    dims_push(&positions, found - format);
  }
  return positions;
}

static void lower_data_format_dim_map(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_kind(op, 0, HLO_KIND_SIGNED);
  Dims map = format_positions(op, tf_attr_string(op, "src_format", "NHWC"),
                              tf_attr_string(op, "dst_format", "NCHW"));
  Hlo *dimension = hlo_select(b, hlo_compare_to(b, HLO_LT, x, 0), hlo_offset(b, x, map.count), x);
  tf_set_output(op, 0, hlo_take(b, hlo_int_vector(b, hlo_type(x), map), dimension, 0));
}

// A vector that is two shorter than the format holds only the spatial dimensions.
static const char *format_for_length(TfOp *op, const char *format, int64_t length) {
  if (length + 2 != (int64_t)strlen(format)) return format;
  Text spatial = {.arena = op->builder->arena};
  for (const char *letter = format; *letter; letter++) {
    if (*letter != 'N' && *letter != 'C') text_append_bytes(&spatial, letter, 1);
  }
  return text_string(&spatial);
}

static void lower_data_format_vec_permute(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input_of_min_rank(op, 0, 1);
  const char *from = format_for_length(op, tf_attr_string(op, "src_format", "NHWC"), hlo_dim(x, 0));
  const char *to = format_for_length(op, tf_attr_string(op, "dst_format", "NCHW"), hlo_dim(x, 0));
  Dims sources = format_positions(op, to, from);
  tf_check_leading_dims(op, "the input", x, DIMS(sources.count));
  tf_set_output(op, 0, hlo_take(b, x, hlo_int_vector(b, HLO_S32, sources), 0));
}

static const TfLowering LOWERINGS[] = {
    {"BroadcastArgs", lower_broadcast_args, 0, NULL},
    {"BroadcastGradientArgs", lower_broadcast_gradient_args, 0, "r0 r1"},
    {"BroadcastTo", lower_broadcast_to, 0, NULL},
    {"ConcatOffset", lower_concat_offset, 0, NULL},
    {"ConjugateTranspose", lower_transpose, CONJUGATE, NULL},
    {"DataFormatDimMap", lower_data_format_dim_map, 0, NULL},
    {"DataFormatVecPermute", lower_data_format_vec_permute, 0, NULL},
    {"ExpandDims", lower_expand_dims, 0, NULL},
    {"QuantizedReshape", lower_quantized_reshape, 0, "output output_min output_max"},
    {"Rank", lower_rank, 0, NULL},
    {"Reshape", lower_reshape, 0, NULL},
    {"Shape", lower_shape, 0, NULL},
    {"ShapeN", lower_shape, 0, NULL},
    {"Size", lower_size, 0, NULL},
    {"Squeeze", lower_squeeze, 0, NULL},
    {"Transpose", lower_transpose, PLAIN, NULL},
};

const TfFamily tf_shape_family = {"Shapes", LOWERINGS, COUNT_OF(LOWERINGS)};
