// Moves blocks of an image into its batch and back, which is how TensorFlow dilates a convolution.
// It takes one dimension at a time.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/shapes.h"

static HloVector sizes_of_each(HloBuilder *b, const Hlo *x) {
  HloVector sizes = {0};
  for (int d = 0; d < hlo_rank(x); d++) VECTOR_PUSH(b->arena, &sizes, sized_size(b, x, d));
  return sizes;
}

static Hlo *reshaped(HloBuilder *b, Hlo *x, HloVector sizes) {
  for (int d = 0; d < sizes.count; d++) sizes.at[d] = hlo_reshape(b, sizes.at[d], DIMS(1));
  return sized_reshape(b, x, hlo_concatenate(b, sizes.at, sizes.count, 0), false);
}

// Into two, of which the one at `place` has that size.
static Hlo *split(HloBuilder *b, Hlo *x, int dimension, int place, int64_t block) {
  const HloVector old = sizes_of_each(b, x);
  HloVector sizes = {0};
  for (int d = 0; d < old.count; d++) {
    VECTOR_PUSH(b->arena, &sizes,
                d == dimension ? hlo_binary_int(b, HLO_DIVIDE, old.at[d], block) : old.at[d]);
    if (d != dimension) continue;
    VECTOR_PUSH(b->arena, &sizes, sizes.at[d]);
    sizes.at[place] = hlo_scalar_int(b, HLO_S64, block);
  }
  return reshaped(b, x, sizes);
}

static Hlo *merge_with_next(HloBuilder *b, Hlo *x, int dimension) {
  HloVector sizes = sizes_of_each(b, x);
  sizes.at[dimension] = hlo_mul(b, sizes.at[dimension], sizes.at[dimension + 1]);
  for (int d = dimension + 2; d < sizes.count; d++) sizes.at[d - 1] = sizes.at[d];
  sizes.count--;
  return reshaped(b, x, sizes);
}

static Dims with_first(int rank, int dimension) {
  return dims_insert(dims_erase(dims_range(0, rank), dimension), 0, dimension);
}

static bool check(HloBuilder *b, const Hlo *x, Dims block, const Hlo *margins) {
  if (block.count >= hlo_rank(x) || hlo_rank(x) == HLO_MAX_RANK || dims_product(block) <= 0 ||
      margins->sizes || !dims_equal(hlo_dims(margins), DIMS(block.count, 2)))
    hlo_fail(b, "the block and its margins do not fit the input");
  return !hlo_failed(b);
}

Hlo *sized_space_to_batch(HloBuilder *b, Hlo *x, Dims block, Hlo *margins, Hlo *value) {
  for (int i = block.count - 1; i >= 0 && check(b, x, block, margins); i--) {
    Hlo *before = sized_entry(b, margins, 2L * i);
    x = sized_pad(b, x, i + 1, before, sized_entry(b, margins, 2L * i + 1), SIZED_PAD_CONSTANT,
                  value);
    x = split(b, x, i + 1, i + 2, block.at[i]);
    if (hlo_failed(b)) break;
    x = hlo_transpose(b, x, with_first(hlo_rank(x), i + 2));
    if (!hlo_failed(b)) x = merge_with_next(b, x, 0);
  }
  return x;
}

Hlo *sized_batch_to_space(HloBuilder *b, Hlo *x, Dims block, Hlo *margins) {
  for (int i = 0; i < block.count && check(b, x, block, margins); i++) {
    x = split(b, x, 0, 0, block.at[i]);
    if (hlo_failed(b)) break;
    x = hlo_transpose(b, x, dims_inverse(with_first(hlo_rank(x), i + 2)));
    if (!hlo_failed(b)) x = merge_with_next(b, x, i + 1);
    if (hlo_failed(b)) break;
    Hlo *begin = sized_entry(b, margins, 2L * i), *size = sized_size(b, x, i + 1);
    x = sized_slice(b, x, i + 1, begin, hlo_sub(b, size, sized_entry(b, margins, 2L * i + 1)), 1);
  }
  return x;
}
