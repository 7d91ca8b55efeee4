#include "compiler/hlo/library_call.h"

bool hlo_fits_library(const Hlo *x) {
  for (int k = 0; k < x->operand_count; ++k) {
    if (hlo_element_count(x->operands[k]) > INT32_MAX || x->operands[k]->opcode == HLO_WIDEN)
      return false;
  }
  return hlo_element_count(x) <= INT32_MAX;
}

bool hlo_is_depthwise(const Hlo *x) {
  if (x->opcode != HLO_CONVOLUTION) return false;
  const int64_t groups = x->attributes.convolution->feature_groups;
  return groups > 1 && groups == hlo_dim(x->operands[0], -1);
}

bool hlo_is_for_library(const Hlo *x, bool prefers_libraries) {
  enum { LEAST_SIDE = 256 };
  const double least_products = 1 << 30;
  if (!hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) || !hlo_fits_library(x)) return false;
  if (prefers_libraries || hlo_type(x) == HLO_F64) return true;
  const int64_t columns = hlo_dim(x, -1);
  const int64_t terms = x->opcode == HLO_DOT
                            ? hlo_dim(x->operands[0], x->attributes.dot->lhs_contracting.at[0])
                            : hlo_element_count(x->operands[1]) / columns;
  if ((double)hlo_element_count(x) * (double)terms < least_products) return false;
  if (x->precision == HLO_MAY_ROUND_TO_TF32) return true;
  return x->opcode == HLO_DOT && terms >= LEAST_SIDE && columns >= LEAST_SIDE;
}

bool hlo_is_library_call(const Hlo *x, bool prefers_libraries) {
  if (x->opcode == HLO_CONVOLUTION) return x->attributes.convolution->is_library_call;
  return x->opcode == HLO_DOT ? hlo_is_for_library(x, prefers_libraries) : hlo_is_batch_norm(x);
}

// With the channels last, the batch keeps its own size: cuDNN limits it, and is slow on tiny
// images.
BatchNormImages hlo_batch_norm_images(const Hlo *batch_norm) {
  const Dims sizes = hlo_dims(batch_norm->operands[0]);
  const int feature = batch_norm->attributes.batch_norm.feature_index;
  const int64_t after = dims_product(dims_slice(sizes, feature + 1, sizes.count));
  if (after == 1 && feature > 1) {
    return (BatchNormImages){true, sizes.at[0], sizes.at[feature],
                             dims_product(dims_slice(sizes, 1, feature))};
  }
  return (BatchNormImages){false, dims_product(dims_slice(sizes, 0, feature)), sizes.at[feature],
                           after};
}
