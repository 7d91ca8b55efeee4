// A fusion may have limits, which tell its kernel how much of the result anything reads. They are
// its last operands, s32 scalars that its body ignores. Its `dimensions` has a pair of numbers for
// each: a dimension and a period.
#ifndef KILN_COMPILER_HLO_LIMITS_H_
#define KILN_COMPILER_HLO_LIMITS_H_

#include "compiler/hlo/module.h"

enum {
  HLO_MOST_LIMITS = HLO_MAX_RANK / 2,
  // In place of a dimension: how many keys attention takes, or how many elements a sort orders.
  // What is past this limit may not have been computed, so a kernel must keep to it.
  HLO_LENGTH_LIMIT = -1,
  // In place of a dimension, for attention that reads a cache: from this key on, a score of 0 has a
  // logit of at most HLO_HIDING_LOGIT. The kernel reads no further unless such a logit would count.
  HLO_SHOWN_LIMIT = -2,
  HLO_HIDING_LOGIT = -9000,  // Some models mask with -10,000, which bf16 rounds.
};

// Index i along the dimension is needed if i % period is less than the operand, which is from 0 to
// the period. The dimension is the result's, or for attention that of its second dot.
typedef struct HloLimit {
  int dimension;
  int64_t period;
  int operand;
} HloLimit;

static inline int hlo_limit_count(const Hlo *x) {
  return x->opcode == HLO_FUSION ? x->dimensions.count / 2 : 0;
}

static inline HloLimit hlo_limit(const Hlo *fusion, int i) {
  const int64_t *pair = fusion->dimensions.at + i + i;
  return (HloLimit){(int)pair[0], pair[1], fusion->operand_count - hlo_limit_count(fusion) + i};
}

// The same elements in other dimensions. For a period that spans `span` elements in row-major
// order, this is the dimension in which it ends, or -1.
static inline int hlo_dimension_of_span(Dims dims, int64_t span) {
  int64_t stride = 1;
  for (int d = dims.count - 1; d >= 0; stride *= dims.at[d--]) {
    if (span > stride && span <= stride * dims.at[d])
      return span % stride == 0 && stride * dims.at[d] % span == 0 ? d : -1;
  }
  return -1;
}

#endif
