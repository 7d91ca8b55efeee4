// cuBLAS may sum all the terms of an f32 dot in one chain, which drifts. This cuts a long one into
// a batch of short dots, whose results a reduce then sums. That also gives a small result enough
// work to fill the GPU.
#include "compiler/hlo/library_call.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

enum { MOST_UNSPLIT_TERMS = 16384, LEAST_PART_TERMS = 1024 };

// The first `parts * terms` along the contracted dimension, as two dimensions.
static Hlo *in_parts(HloBuilder *b, Hlo *x, int64_t dimension, int64_t parts, int64_t terms) {
  Dims sizes = dims_insert(hlo_dims(x), (int)dimension, parts);
  sizes.at[dimension + 1] = terms;
  return hlo_reshape(b, hlo_slice_in_dim(b, x, dimension, 0, parts * terms), sizes);
}

static Hlo *split(HloRewriter *rewriter, Hlo *x) {
  const Device *device = rewriter->context;
  if (x->opcode != HLO_DOT || hlo_type(x) != HLO_F32 ||
      !hlo_is_for_library(x, device->gpu.prefers_libraries))
    return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo *lhs = x->operands[0], *rhs = x->operands[1];
  const HloDotDims *dims = x->attributes.dot;
  const int64_t left = dims->lhs_contracting.at[0], right = dims->rhs_contracting.at[0];
  const int64_t depth = hlo_dim(lhs, left);
  // The partial results then take no more room than the larger operand.
  const int64_t terms = max_int(LEAST_PART_TERMS, min_int(hlo_dim(x, -2), hlo_dim(x, -1)));
  const int64_t parts = depth / terms;
  if (depth <= MOST_UNSPLIT_TERMS || parts < 2) return NULL;
  const HloDotDims batched = {dims_concat(dims->lhs_batch, DIMS(left)), DIMS(left + 1),
                              dims_concat(dims->rhs_batch, DIMS(right)), DIMS(right + 1)};
  Hlo *left_parts = in_parts(b, lhs, left, parts, terms);
  Hlo *partial = hlo_dot(b, left_parts, in_parts(b, rhs, right, parts, terms), &batched);
  Hlo *sum = hlo_reduce_with(b, HLO_ADD, partial, DIMS(dims->lhs_batch.count));
  if (parts * terms == depth) return sum;
  Hlo *left_rest = hlo_slice_in_dim(b, lhs, left, parts * terms, depth);
  return hlo_add(
      b, sum, hlo_dot(b, left_rest, hlo_slice_in_dim(b, rhs, right, parts * terms, depth), dims));
}

bool split_long_dots(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, split, (void *)device, diagnostics);
}
