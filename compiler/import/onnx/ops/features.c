// The numeric ops of ai.onnx.ml that scikit-learn's scalers and linear models become. Their inputs
// have a row for each example, and a column for each feature.
#include <math.h>

#include "compiler/import/math/special.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

static Hlo *features_input(OnnxOp *op, int most_rank) {
  return hlo_convert(op->builder, onnx_input_in_ranks(op, 0, 1, most_rank), HLO_F32);
}

static Hlo *floats_attr(OnnxOp *op, const char *name, double fallback) {
  const float *values;
  int count = onnx_attr_float_list(op, name, &values);
  if (count == 0) return hlo_scalar(op->builder, HLO_F32, fallback);
  return hlo_constant(op->builder, hlo_literal_from(HLO_F32, DIMS(count), values));
}

static Hlo *for_each_column(HloBuilder *b, Hlo *values, const Hlo *x) {
  return hlo_broadcast_to(b, hlo_convert(b, values, hlo_type(x)), hlo_dims(x));
}

static void lower_scaler(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  if (hlo_type(x) != HLO_F64) x = hlo_convert(b, x, HLO_F32);
  x = hlo_sub(b, x, for_each_column(b, floats_attr(op, "offset", 0), x));
  x = hlo_mul(b, x, for_each_column(b, floats_attr(op, "scale", 1), x));
  onnx_set_output(op, 0, hlo_convert(b, x, HLO_F32));
}

static void lower_normalizer(OnnxOp *op) {
  enum { MAX, L1, L2 };
  HloBuilder *b = op->builder;
  Hlo *x = features_input(op, 2);
  int kind = onnx_attr_choice(op, "norm", "MAX L1 L2"), last = hlo_rank(x) - 1;
  Hlo *terms = kind == MAX ? x : kind == L1 ? hlo_abs(b, x) : hlo_square(b, x);
  Hlo *norm = hlo_reduce_with(b, kind == MAX ? HLO_MAXIMUM : HLO_ADD, terms, DIMS(last));
  if (kind == L2) norm = hlo_sqrt(b, norm);
  norm = hlo_except(b, norm, hlo_compare_to(b, HLO_EQ, norm, 0), 1);
  onnx_set_output(op, 0, hlo_div(b, x, hlo_broadcast(b, norm, hlo_dims(x), dims_range(0, last))));
}

static void lower_binarizer(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  if (hlo_type(x) != HLO_F32) x = hlo_convert(b, x, HLO_F64);
  onnx_set_narrowed_output(op, 0,
                           hlo_compare_to(b, HLO_GT, x, onnx_attr_float(op, "threshold", 0)));
}

static void lower_imputer(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *is_missing, *values;
  if (hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) {
    onnx_require_attr(op, "imputed_value_floats");
    values = floats_attr(op, "imputed_value_floats", 0);
    float missing = onnx_attr_float(op, "replaced_value_float", 0);
    is_missing = isnan(missing) ? hlo_is_nan(b, x) : hlo_compare_to(b, HLO_EQ, x, missing);
  } else {
    const int64_t *list;
    int count = onnx_attr_int_list(op, "imputed_value_int64s", &list);
    if (!nn_check(b, count > 0, "it has no 'imputed_value_int64s'")) return;
    values = hlo_constant(b, hlo_literal_from(HLO_S64, DIMS(count), list));
    Hlo *missing = hlo_scalar_int(b, hlo_type(x), onnx_attr_int(op, "replaced_value_int64", 0));
    is_missing = hlo_compare(b, HLO_EQ, x, missing);
  }
  onnx_set_output(op, 0, hlo_select(b, is_missing, for_each_column(b, values, x), x));
}

static Hlo *at_least_matrix(HloBuilder *b, Hlo *x) {
  return hlo_rank(x) == 1 ? hlo_reshape(b, x, DIMS(1, hlo_dim(x, 0))) : x;
}

static void lower_feature_extractor(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = at_least_matrix(b, onnx_input_in_ranks(op, 0, 1, HLO_MAX_RANK));
  Hlo *columns =
      onnx_positive_indices(op, onnx_flattened(b, onnx_input(op, 1)), x, DIMS(hlo_rank(x) - 1));
  onnx_set_output(op, 0, nn_gather(b, x, columns, hlo_rank(x) - 1, 0));
}

static Hlo *post_transform(OnnxOp *op, Hlo *scores) {
  enum { NONE, SOFTMAX, LOGISTIC, PROBIT };
  switch (onnx_attr_choice(op, "post_transform", "NONE SOFTMAX LOGISTIC PROBIT")) {
    case SOFTMAX:
      return nn_softmax(op->builder, scores, 1).probabilities;
    case LOGISTIC:
      return hlo_unary(op->builder, HLO_LOGISTIC, scores);
    case PROBIT:
      return math_normal_quantile(op->builder, scores);
    default:
      return scores;
  }
}

static void lower_linear_regressor(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = at_least_matrix(b, features_input(op, 2));
  onnx_require_attr(op, "coefficients");
  Dims dims = DIMS(onnx_attr_int(op, "targets", 1), hlo_dim(x, 1));
  Hlo *weights = hlo_reshape(b, floats_attr(op, "coefficients", 0), dims);
  Hlo *y = hlo_matmul(b, x, hlo_matrix_transpose(b, weights));
  y = hlo_add(b, y, for_each_column(b, floats_attr(op, "intercepts", 0), y));
  onnx_set_output(op, 0, post_transform(op, y));
}

static const OnnxLowering LOWERINGS[] = {
    {"ArrayFeatureExtractor", lower_feature_extractor, .inputs = {2, 2}},
    {"Binarizer", lower_binarizer, .inputs = {1, 1}, .attributes = "threshold"},
    {"Imputer", lower_imputer, .inputs = {1, 1},
     .attributes =
         "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"},
    {"LinearRegressor", lower_linear_regressor, .inputs = {1, 1},
     .attributes = "coefficients intercepts post_transform targets"},
    {"Normalizer", lower_normalizer, .inputs = {1, 1}, .attributes = "norm"},
    {"Scaler", lower_scaler, .inputs = {1, 1}, .attributes = "offset scale"},
};

const OnnxFamily onnx_feature_family = {"Classical machine learning", LOWERINGS,
                                        COUNT_OF(LOWERINGS), "ai.onnx.ml"};
