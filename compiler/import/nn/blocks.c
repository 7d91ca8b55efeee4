#include "compiler/import/nn/blocks.h"

#include <inttypes.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

static int64_t divide_dimension(HloBuilder *b, const Hlo *x, int dimension, int64_t divisor) {
  int64_t size = hlo_dim(x, dimension);
  nn_check(b, size % divisor == 0, "a size of %" PRId64 " is not a multiple of %" PRId64, size,
           divisor);
  return size / divisor;
}

static Hlo *regroup(HloBuilder *b, Hlo *x, Dims split, Dims order, Dims merged) {
  return hlo_reshape(b, hlo_transpose(b, hlo_reshape(b, x, split), order), merged);
}

Hlo *nn_space_to_depth(HloBuilder *b, Hlo *x, int64_t block) {
  int64_t batch = hlo_dim(x, 0), depth = hlo_dim(x, 3);
  int64_t height = divide_dimension(b, x, 1, block), width = divide_dimension(b, x, 2, block);
  if (hlo_failed(b)) return x;
  return regroup(b, x, DIMS(batch, height, block, width, block * depth), DIMS(0, 1, 3, 2, 4),
                 DIMS(batch, height, width, block * block * depth));
}

Hlo *nn_depth_to_space(HloBuilder *b, Hlo *x, int64_t block) {
  int64_t batch = hlo_dim(x, 0), height = hlo_dim(x, 1), width = hlo_dim(x, 2);
  int64_t depth = divide_dimension(b, x, 3, block * block);
  if (hlo_failed(b)) return x;
  return regroup(b, x, DIMS(batch, height, width, block, block * depth), DIMS(0, 1, 3, 2, 4),
                 DIMS(batch, height * block, width * block, depth));
}

// The two views of an array whose spatial dimensions are cut into blocks.
typedef struct BatchBlocks {
  Dims space;        // [batch, count0 * block0, ..., rest...]
  Dims space_split;  // [batch, count0, block0, ..., the rest as one]
  Dims order;        // From that to [block0, ..., batch, count0, ..., the rest as one]
  Dims batched;      // [block0 * ... * batch, count0, ..., rest...]
} BatchBlocks;

// `counts` is `batched`, with the original batch size.
static BatchBlocks batch_blocks(Dims counts, Dims block) {
  BatchBlocks views = {.space = counts, .space_split = DIMS(counts.at[0]), .batched = counts};
  Dims kept = DIMS(0);
  for (int i = 0; i < block.count; i++) {
    views.space.at[i + 1] *= block.at[i];
    views.batched.at[0] *= block.at[i];
    views.space_split = dims_concat(views.space_split, DIMS(counts.at[i + 1], block.at[i]));
    dims_push(&kept, 2 * i + 1);
    dims_push(&views.order, 2 * i + 2);
  }
  dims_push(&views.space_split, dims_product(dims_slice(counts, block.count + 1, counts.count)));
  dims_push(&kept, 2 * block.count + 1);
  views.order = dims_concat(views.order, kept);
  return views;
}

// From the spatial dimensions to all of them.
static Dims widen_margins(Dims margins, int rank) {
  return dims_concat(dims_insert(margins, 0, 0), dims_filled(rank - margins.count - 1, 0));
}

static bool check_block(HloBuilder *b, const Hlo *x, Dims block) {
  enum { MAX_SPATIAL_RANK = HLO_MAX_RANK / 2 - 1 };
  nn_check(b, block.count < hlo_rank(x), "block_shape is too long for the input");
  nn_check(b, block.count <= MAX_SPATIAL_RANK, "block_shape is longer than %d", MAX_SPATIAL_RANK);
  return nn_check(b, dims_product(block) > 0, "block_shape must be positive");
}

Hlo *nn_space_to_batch(HloBuilder *b, Hlo *x, Dims block, Dims before, Dims after) {
  if (!check_block(b, x, block)) return x;
  before = widen_margins(before, hlo_rank(x));
  after = widen_margins(after, hlo_rank(x));
  x = hlo_pad(b, x, hlo_scalar_like(b, x, 0), before, after, dims_filled(hlo_rank(x), 0));
  Dims counts = hlo_dims(x);
  for (int i = 0; i < block.count; i++) {
    counts.at[i + 1] = divide_dimension(b, x, i + 1, block.at[i]);
  }
  if (hlo_failed(b)) return x;
  BatchBlocks views = batch_blocks(counts, block);
  return regroup(b, x, views.space_split, views.order, views.batched);
}

Hlo *nn_batch_to_space(HloBuilder *b, Hlo *x, Dims block, Dims before, Dims after) {
  if (!check_block(b, x, block)) return x;
  Dims counts = hlo_dims(x);
  counts.at[0] = divide_dimension(b, x, 0, dims_product(block));
  if (hlo_failed(b)) return x;
  BatchBlocks views = batch_blocks(counts, block);
  x = regroup(b, x, dims_select(views.space_split, views.order), dims_inverse(views.order),
              views.space);
  Dims starts = widen_margins(before, counts.count), limits = widen_margins(after, counts.count);
  for (int d = 0; d < limits.count; d++) limits.at[d] = views.space.at[d] - limits.at[d];
  return hlo_slice(b, x, starts, limits, dims_filled(limits.count, 1));
}
