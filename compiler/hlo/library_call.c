#include "compiler/hlo/library_call.h"

bool hlo_fits_library(const Hlo *x) {
  for (int k = 0; k < x->operand_count; ++k) {
    if (hlo_element_count(x->operands[k]) > INT32_MAX) return false;
  }
  return hlo_element_count(x) <= INT32_MAX;
}

bool hlo_is_library_call(const Hlo *x) {
  if (x->opcode == HLO_CONVOLUTION) return x->attributes.convolution->is_library_call;
  if (x->opcode == HLO_DOT) return hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) && hlo_fits_library(x);
  return hlo_is_batch_norm(x);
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
