// Scaled dot-product attention, and rotary position embeddings.
#ifndef KILN_COMPILER_IMPORT_NN_ATTENTION_H_
#define KILN_COMPILER_IMPORT_NN_ATTENTION_H_

#include "compiler/hlo/builder.h"

// From [batch, time, heads * width] to [batch, heads, time, width], and back.
Hlo *nn_split_heads(HloBuilder *b, Hlo *x, int64_t heads);
Hlo *nn_merge_heads(HloBuilder *b, Hlo *x);

// Multiplies each head of x, along its width, by the head of y that it shares with its neighbours,
// along dimension 2 or 3 of that. The result has the type of x.
Hlo *nn_multiply_heads(HloBuilder *b, Hlo *x, Hlo *y, int contracted);

typedef struct NnAttention {
  // Each is [batch, heads, time, width]. Neighbouring heads of the query may share a key and value.
  Hlo *query, *key, *value;
  Hlo *bias;      // Is broadcast to [batch, heads, queries, keys], and may be null.
  double scale;   // Zero stands for 1 / sqrt(width).
  float softcap;  // If it is positive, the products are squashed to within that magnitude.
  bool zeroes_blind_queries;  // A query whose every bias is -inf gets zeros, not NaN.
  bool softmax_is_f64;
} NnAttention;

// The stages, in order. f16 and bf16 are computed in f32, and the results are left so.
typedef struct NnAttended {
  Hlo *products, *capped, *logits, *weights;  // [batch, heads, queries, keys]
  Hlo *values;                                // [batch, heads, queries, the value's width]
} NnAttended;

NnAttended nn_attend(HloBuilder *b, const NnAttention *attention);

// Adds `penalty` to the bias where a key is not allowed.
void nn_mask_attention(HloBuilder *b, NnAttention *attention, Hlo *is_allowed, double penalty);
void nn_bias_attention(HloBuilder *b, NnAttention *attention, Hlo *bias);
// Lets each query see only `before` keys before its own position and `after` after it. A negative
// number is no limit. The first query is at `offset`, an integer scalar or [batch].
void nn_limit_attention(HloBuilder *b, NnAttention *attention, Hlo *offset, int64_t before,
                        int64_t after);
// Whether each key is among the first `lengths`, which is [batch]. It is [batch, 1, 1, keys].
Hlo *nn_is_key_within(HloBuilder *b, const NnAttention *attention, Hlo *lengths);

// Turns pairs from the start of the last dimension, one for each entry in the last dimension of
// the tables, which are broadcast. A pair is two neighbours, or has one element from each half.
Hlo *nn_rotate_pairs(HloBuilder *b, Hlo *x, Hlo *cosines, Hlo *sines, bool pairs_neighbours);

#endif
