// Attention and rotary embeddings.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/ops/heads.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/sizes/shapes.h"

Hlo *onnx_prepend_past(OnnxOp *op, NnAttention *a, Hlo *keys, Hlo *values) {
  HloBuilder *b = op->builder;
  nn_check(b, !keys == !values, "the past keys and values must be given together");
  if (!keys || !values) return hlo_scalar_int(b, HLO_S64, 0);
  a->key = onnx_append(op, 1, keys, a->key, 2);
  a->value = onnx_append(op, 2, values, a->value, 2);
  return sized_size(b, keys, 2);
}

static Hlo *heads_of(OnnxOp *op, int index, const char *count_name) {
  Hlo *x = onnx_real_input(op, index);
  if (hlo_rank(onnx_input(op, 0)) == 3)
    return nn_split_heads(op->builder, x, onnx_count_attr(op, count_name));
  nn_check(op->builder, onnx_attr_int(op, count_name, hlo_dim(x, 1)) == hlo_dim(x, 1),
           "%s does not match input %d", count_name, index);
  return x;
}

// One that is too short leaves out the last keys.
static void apply_mask(HloBuilder *b, NnAttention *a, Hlo *mask) {
  NnAttention masked = {.query = a->query};
  if (hlo_type(mask) == HLO_PRED) {
    nn_mask_attention(b, &masked, mask, -INFINITY);
  } else {
    nn_bias_attention(b, &masked, mask);
  }
  Hlo *bias = masked.bias;
  int64_t missing = hlo_dim(a->key, 2) - hlo_dim(bias, -1);
  if (hlo_rank(bias) > 0 && (sized_dimension(a->key, 2) || sized_dimension(bias, -1))) {
    const int last = hlo_rank(bias) - 1;
    Hlo *after = hlo_sub(b, sized_size(b, a->key, 2), sized_size(b, bias, last));
    bias = sized_pad(b, bias, last, hlo_scalar_int(b, HLO_S64, 0), after, SIZED_PAD_CONSTANT,
                     hlo_lowest(b, hlo_type(bias)));
  } else if (missing > 0 && hlo_rank(bias) > 0) {
    bias = hlo_pad_in_dim(b, bias, hlo_lowest(b, hlo_type(bias)), hlo_rank(bias) - 1, 0, missing);
  }
  nn_bias_attention(b, a, bias);
}

static void lower_attention(OnnxOp *op) {
  enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, LENGTHS };
  HloBuilder *b = op->builder;
  NnAttention a = {
      .scale = onnx_attr_float(op, "scale", 0),
      .softcap = onnx_attr_float(op, "softcap", 0),
      .softmax_is_f64 = onnx_attr_type(op, "softmax_precision", ONNX_FLOAT) == ONNX_DOUBLE};
  nn_check(b, a.scale != 0 || !onnx_has_attr(op, "scale"), "scale cannot be zero");
  a.query = heads_of(op, QUERY, "q_num_heads");
  a.key = heads_of(op, KEY, "kv_num_heads");
  a.value = heads_of(op, VALUE, "kv_num_heads");
  Hlo *offset = onnx_prepend_past(op, &a, onnx_optional_input(op, PAST_KEY),
                                  onnx_optional_input(op, PAST_VALUE));
  if (onnx_has_input(op, MASK)) apply_mask(b, &a, onnx_input(op, MASK));
  if (onnx_has_input(op, LENGTHS)) {
    nn_check(b, !onnx_has_input(op, PAST_KEY), "nonpad_kv_seqlen cannot be given with past keys");
    Hlo *lengths = onnx_integer_input(op, LENGTHS);
    nn_mask_attention(b, &a, nn_is_key_within(b, &a, lengths), -INFINITY);
    offset = hlo_sub(b, lengths, sized_size(b, a.query, 2));
  }
  int64_t before = onnx_attr_int(op, "left_window_size", -1),
          after = onnx_attr_int(op, "right_window_size", -1);
  nn_check(b, before >= -1 && after >= -1, "a window's size must be at least -1");
  a.zeroes_blind_queries = a.bias || before >= 0;  // Otherwise every query sees the first key.
  nn_limit_attention(b, &a, offset, before, onnx_attr_bool(op, "is_causal", false) ? 0 : after);

  NnAttended s = nn_attend(b, &a);
  onnx_set_narrowed_output(
      op, 0, hlo_rank(onnx_input(op, QUERY)) == 3 ? nn_merge_heads(b, s.values) : s.values);
  onnx_set_output(op, 1, a.key);
  onnx_set_output(op, 2, a.value);
  Hlo *stages[] = {s.products, s.capped, s.logits, s.weights};
  int64_t stage = onnx_attr_int(op, "qk_matmul_output_mode", 0);
  if (nn_check(b, stage >= 0 && stage < COUNT_OF(stages),
               "qk_matmul_output_mode must be from 0 to 3")) {
    onnx_set_narrowed_output(op, 3, stages[stage]);
  }
}

static Hlo *angles_by_token(OnnxOp *op, Hlo *table, Hlo *positions, Hlo *x) {
  HloBuilder *b = op->builder;
  onnx_check_rank(op, "a table of cosines or sines", table, positions ? 2 : 3);
  if (positions) table = nn_gather(b, table, positions, 0, 0);
  if (hlo_rank(table) >= 2 && hlo_dim(table, -2) != 1) {
    Hlo *heads = x;
    sized_match(b, &heads, 2, &table, hlo_rank(table) - 2);
  }
  table = hlo_broadcast_to(b, table, DIMS(hlo_dim(x, 0), hlo_dim(x, 2), hlo_dim(table, -1)));
  return hlo_reshape(b, hlo_convert(b, table, hlo_type(x)),
                     DIMS(hlo_dim(x, 0), 1, hlo_dim(x, 2), hlo_dim(table, -1)));
}

Hlo *onnx_rotate_heads(OnnxOp *op, Hlo *x, Hlo *cosines, Hlo *sines, Hlo *positions,
                       bool pairs_neighbours) {
  HloBuilder *b = op->builder;
  onnx_check_rank(op, "the input", x, 4);
  nn_check_dims(b, "the sines", sines, hlo_dims(cosines));
  Hlo *wide = hlo_widen(b, x);
  wide = nn_rotate_pairs(b, wide, angles_by_token(op, cosines, positions, wide),
                         angles_by_token(op, sines, positions, wide), pairs_neighbours);
  return hlo_convert(b, wide, hlo_type(x));
}

// `heads` is for an input of rank 3.
static void rotate(OnnxOp *op, int64_t heads, int first_table, Hlo *positions) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_real_input(op, 0), *cosines = onnx_real_input(op, first_table);
  bool is_merged = hlo_rank(x) == 3;
  if (is_merged) x = nn_split_heads(b, x, heads);
  int64_t width = onnx_attr_int(op, "rotary_embedding_dim", 0);
  if (width == 0) width = hlo_dim(x, 3);
  nn_check(b, width == 2 * hlo_dim(cosines, -1),
           "to rotate %lld elements, the tables' rows must have half as many, not %lld",
           (long long)width, (long long)hlo_dim(cosines, -1));
  x = onnx_rotate_heads(op, x, cosines, onnx_real_input(op, first_table + 1), positions,
                        onnx_attr_bool(op, "interleaved", false));
  onnx_set_output(op, 0, is_merged ? nn_merge_heads(b, x) : x);
}

static void lower_rotary_embedding(OnnxOp *op) {
  rotate(op, onnx_attr_int(op, "num_heads", 0), 1,
         onnx_has_input(op, 3) ? onnx_integer_input(op, 3) : NULL);
}

// ONNX Runtime's takes the heads' width from the tables if need be, and may give just the first
// position.
static void lower_runtime_rotary_embedding(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *positions = onnx_integer_input(op, 1);
  nn_check(b, onnx_attr_float(op, "scale", 1) == 1, "a scale other than 1 is not supported");
  nn_check(b, !onnx_attr_bool(op, "is_packed_batching", false),
           "is_packed_batching is not supported");
  if (hlo_rank(positions) < 2) {
    positions = hlo_add(b, hlo_iota(b, HLO_S64, DIMS(hlo_dim(x, -2)), 0),
                        hlo_reshape(b, positions, NO_DIMS));
  }
  int64_t heads = onnx_attr_int(op, "num_heads", 0), width = 2 * hlo_dim(onnx_input(op, 2), -1);
  rotate(op, heads == 0 && width > 0 ? hlo_dim(x, -1) / width : heads, 2, positions);
}

#define ROTARY_ATTRIBUTES "interleaved num_heads rotary_embedding_dim"

static const OnnxLowering LOWERINGS[] = {
    {"Attention", lower_attention, .since = 23, .inputs = {3, 7},
     .attributes = "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
                   "right_window_size scale softcap softmax_precision"},
    {"RotaryEmbedding", lower_rotary_embedding, .since = 23, .inputs = {3, 4},
     .attributes = ROTARY_ATTRIBUTES},
};

const OnnxFamily onnx_attention_family = {"Attention", LOWERINGS, COUNT_OF(LOWERINGS), NULL};

static const OnnxLowering RUNTIME_LOWERINGS[] = {
    {"RotaryEmbedding", lower_runtime_rotary_embedding, .inputs = {4, 4},
     .attributes = ROTARY_ATTRIBUTES " is_packed_batching scale"},
};

const OnnxFamily onnx_runtime_rotary_family = {"ONNX Runtime's rotary embedding", RUNTIME_LOWERINGS,
                                               COUNT_OF(RUNTIME_LOWERINGS), ONNX_RUNTIME_DOMAIN};
