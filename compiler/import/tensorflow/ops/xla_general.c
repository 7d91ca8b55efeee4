// The ops of tensorflow.compiler.tf2xla that take dimension numbers or a function of scalars.
// Their promises about order only permit shortcuts, and are ignored.
#include "compiler/import/tensorflow/control_flow.h"
#include "compiler/import/tensorflow/ops/dimension_numbers.h"
#include "compiler/import/tensorflow/ops/inputs.h"

// The type to multiply in, so that an operand is not rounded on its way to a result of `type`.
static HloType widened_for(TfOp *op, HloType type, HloType operand) {
  if (operand == type || !hlo_type_is(operand, HLO_KIND_INEXACT)) return type;
  HloKind needed = hlo_type_is(operand, HLO_KIND_COMPLEX) ? HLO_KIND_COMPLEX : HLO_KIND_INEXACT;
  if (!tf_check(op, hlo_type_is(type, needed), "a product of %s cannot be %s",
                hlo_type_name(operand), hlo_type_name(type))) {
    return type;
  }
  if (hlo_type_component(operand) != HLO_F64) return hlo_type_widened(type);
  return hlo_type_is(type, HLO_KIND_COMPLEX) ? HLO_C128 : HLO_F64;
}

typedef struct Factors {
  Hlo *lhs, *rhs;  // Of one type.
  HloType result_type;
} Factors;

static Factors factor_inputs(TfOp *op) {
  Hlo *lhs = tf_input(op, 0), *rhs = tf_input(op, 1);
  HloType result_type = tf_attr_type(op, "preferred_element_type", hlo_type(lhs));
  HloType type = widened_for(op, widened_for(op, result_type, hlo_type(lhs)), hlo_type(rhs));
  return (Factors){hlo_convert(op->builder, lhs, type), hlo_convert(op->builder, rhs, type),
                   result_type};
}

static void set_product(TfOp *op, Hlo *product, HloType type) {
  if (tf_has_default_precision(op)) product = hlo_at_default_precision(product);
  tf_set_output(op, 0, hlo_convert(op->builder, product, type));
}

static void lower_dot(TfOp *op) {
  HloBuilder *b = op->builder;
  Factors factors = factor_inputs(op);
  HloDotDims dims = tf_dot_dimension_numbers(op);
  set_product(op, hlo_dot(b, factors.lhs, factors.rhs, &dims), factors.result_type);
}

// Strides or dilations. An empty list stands for ones.
static Dims steps_input(TfOp *op, int index, const HloWindow *window) {
  Dims steps = tf_dims_input(op, index);
  return steps.count > 0 ? steps : dims_filled(window->sizes.count, 1);
}

// Rows of low and high padding, which may be negative. A matrix without rows stands for zeros.
static void read_padding(TfOp *op, int index, HloWindow *window) {
  const HloLiteral *padding = tf_constant_input(op, index);
  int rank = window->sizes.count;
  if (dims_equal(padding->shape.dims, DIMS(0, 2)) ||
      !tf_check_dims(op, "the padding", tf_input(op, index), DIMS(rank, 2))) {
    return;
  }
  for (int64_t d = 0; d < rank; d++) {
    window->pad_low.at[d] = hlo_literal_get_int(padding, 2 * d);
    window->pad_high.at[d] = hlo_literal_get_int(padding, 2 * d + 1);
  }
}

static void lower_convolution(TfOp *op) {
  HloBuilder *b = op->builder;
  Factors factors = factor_inputs(op);
  HloConvolution convolution = tf_convolution_dimension_numbers(op);
  Dims sizes = NO_DIMS;
  for (int d = 0; d < convolution.kernel_layout.count - 2; d++) {
    dims_push(&sizes, hlo_dim(factors.rhs, convolution.kernel_layout.at[d]));
  }
  HloWindow *window = &convolution.window;
  *window = hlo_plain_window(sizes);
  window->strides = steps_input(op, 2, window);
  read_padding(op, 3, window);
  window->base_dilation = steps_input(op, 4, window);
  window->window_dilation = steps_input(op, 5, window);
  convolution.feature_groups = tf_size_input(op, 6);
  convolution.batch_groups = tf_attr_int(op, "batch_group_count", 1);
  set_product(op, hlo_convolution(b, factors.lhs, factors.rhs, &convolution), factors.result_type);
}

static HloComputation *binary_function(TfOp *op, const char *attribute, Hlo *x) {
  return tf_scalar_function(op, attribute, HLO_LIST(x, x));
}

static void lower_gather(TfOp *op) {
  HloIndexing indexing = tf_indexing_dimension_numbers(op);
  indexing.slice_sizes = tf_shape_input(op, 2);
  Hlo *x = tf_input(op, 0);
  tf_set_output(op, 0, hlo_gather(op->builder, x, tf_index_input(op, 1), &indexing));
}

static void lower_scatter(TfOp *op) {
  HloIndexing indexing = tf_indexing_dimension_numbers(op);
  Hlo *x = tf_input(op, 0), *indices = tf_index_input(op, 1), *updates = tf_input(op, 2);
  HloComputation *combiner = binary_function(op, "update_computation", x);
  tf_set_output(op, 0, hlo_scatter(op->builder, x, indices, updates, combiner, &indexing));
}

// From a result that is a tuple unless there is only one.
static void set_outputs(TfOp *op, Hlo *result, int count) {
  for (int i = 0; i < count; i++) {
    tf_set_output(op, i, count == 1 ? result : hlo_get_tuple_element(op->builder, result, i));
  }
}

static void lower_reduce(TfOp *op) {
  int count = op->input_count / 2;
  if (!tf_check(op, count > 0 && op->input_count % 2 == 0, "each array needs an initial value")) {
    return;
  }
  Hlo **inputs = tf_inputs(op, 0, op->input_count);
  int rank = hlo_rank(inputs[0]);
  tf_require_attr(op, "dimensions_to_reduce");
  Dims listed = tf_attr_ints(op, "dimensions_to_reduce", NO_DIMS);
  Dims ascending = dims_complement(rank, dims_complement(rank, listed));
  tf_check(op, ascending.count == listed.count,
           "the dimensions to reduce, %s, must be distinct and in range",
           dims_string(op->builder->arena, listed));
  HloComputation *reducer = tf_scalar_function(op, "reducer", inputs, op->input_count);
  set_outputs(op, hlo_reduce(op->builder, inputs, inputs + count, count, ascending, reducer),
              count);
}

static void lower_reduce_window(TfOp *op) {
  Hlo *x = tf_input(op, 0), *initial = tf_input(op, 1);
  HloWindow window = hlo_plain_window(tf_shape_input(op, 2));
  window.strides = steps_input(op, 3, &window);
  window.base_dilation = steps_input(op, 4, &window);
  window.window_dilation = steps_input(op, 5, &window);
  read_padding(op, 6, &window);
  HloComputation *reducer = binary_function(op, "computation", x);
  tf_set_output(op, 0, hlo_reduce_window(op->builder, &x, &initial, 1, &window, reducer));
}

static void lower_select_and_scatter(TfOp *op) {
  Hlo *x = tf_input(op, 0), *source = tf_input(op, 4), *initial = tf_input(op, 5);
  HloWindow window = hlo_plain_window(tf_shape_input(op, 1));
  window.strides = steps_input(op, 2, &window);
  read_padding(op, 3, &window);
  HloComputation *select = binary_function(op, "select", x);
  HloComputation *scatter = binary_function(op, "scatter", x);
  tf_set_output(op, 0,
                hlo_select_and_scatter(op->builder, x, source, initial, &window, select, scatter));
}

// The last input is the dimension.
static void lower_sort(TfOp *op) {
  int count = op->input_count - 1;
  if (!tf_check(op, count > 0, "it has too few inputs")) return;
  Hlo **arrays = tf_inputs(op, 0, count);
  int dimension = tf_axis_input(op, count, hlo_rank(arrays[0]));
  int parameter_count = 2 * count;
  Hlo **peers = ARENA_ARRAY(op->builder->arena, Hlo *, parameter_count);
  for (int i = 0; i < parameter_count; i++) peers[i] = arrays[i / 2];
  HloComputation *comparator = tf_scalar_function(op, "comparator", peers, parameter_count);
  set_outputs(op, hlo_sort(op->builder, arrays, count, dimension, comparator), count);
}

static const TfLowering LOWERINGS[] = {
    {"XlaConv", lower_convolution, 0, NULL},
    {"XlaConvV2", lower_convolution, 0, NULL},
    {"XlaDot", lower_dot, 0, NULL},
    {"XlaDotV2", lower_dot, 0, NULL},
    {"XlaGather", lower_gather, 0, NULL},
    {"XlaReduce", lower_reduce, 0, NULL},
    {"XlaReduceWindow", lower_reduce_window, 0, NULL},
    {"XlaScatter", lower_scatter, 0, NULL},
    {"XlaSelectAndScatter", lower_select_and_scatter, 0, NULL},
    {"XlaVariadicReduce", lower_reduce, 0, NULL},
    {"XlaVariadicReduceV2", lower_reduce, 0, NULL},
    {"XlaVariadicSort", lower_sort, 0, NULL},
};

const TfFamily tf_xla_general_family = {"XLA's contractions, indexing and reductions", LOWERINGS,
                                        COUNT_OF(LOWERINGS)};
