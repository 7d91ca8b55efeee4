// ONNX Runtime's GroupQueryAttention. Its past is a buffer, of which seqlens_k says how much each
// sequence fills. The present is as long as that buffer or as total_sequence_length, whichever is
// more. So one rule serves a past that grows and one of a fixed capacity.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/ops/heads.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/sizes/caches.h"

enum {
  QUERY,
  KEY,
  VALUE,
  PAST_KEY,
  PAST_VALUE,
  LAST_POSITIONS,
  TOTAL_LENGTH,
  COSINES,
  SINES,
  POSITIONS,
  ATTENTION_BIAS
};

static NnAttention grouped_heads(OnnxOp *op) {
  HloBuilder *b = op->builder;
  int64_t heads = onnx_count_attr(op, "num_heads"), shared = onnx_count_attr(op, "kv_num_heads");
  Hlo *parts[3];
  if (onnx_has_input(op, KEY)) {
    for (int i = 0; i < 3; i++) parts[i] = onnx_real_input(op, i);
  } else {
    int64_t width = hlo_dim(onnx_input(op, QUERY), -1) / (heads + 2 * shared);
    onnx_split_in_three(b, onnx_real_input(op, QUERY),
                        DIMS(heads * width, shared * width, shared * width), parts);
  }
  for (int i = 0; i < 3; i++) parts[i] = nn_split_heads(b, parts[i], i == QUERY ? heads : shared);
  return (NnAttention){.query = parts[QUERY],
                       .key = parts[KEY],
                       .value = parts[VALUE],
                       .scale = onnx_attr_float(op, "scale", 0),
                       .softcap = onnx_attr_float(op, "softcap", 0)};
}

// All are s64.
typedef struct Lengths {
  Hlo *total;        // A scalar: at least the longest sequence.
  Hlo *kept, *ends;  // For each sequence: its tokens before this run, and after it.
  Hlo *longest;      // Of the ends.
} Lengths;

static Lengths read_lengths(OnnxOp *op, Hlo *query) {
  HloBuilder *b = op->builder;
  Hlo *queries = sized_size(b, query, 2), *last = onnx_integer_input(op, LAST_POSITIONS);
  Lengths l = {.total = hlo_reshape(b, onnx_integer_input(op, TOTAL_LENGTH), NO_DIMS)};
  const HloLiteral *is_short = onnx_try_constant(op, hlo_compare(b, HLO_LT, l.total, queries));
  nn_check(b, !is_short || !hlo_literal_get_int(is_short, 0),
           "total_sequence_length is less than the number of queries");
  l.ends = hlo_offset(b, hlo_reshape(b, last, DIMS(hlo_dim(query, 0))), 1);
  l.longest = hlo_reduce_with(b, HLO_MAXIMUM, l.ends, DIMS(0));
  // A first prompt has no past, and may be padded at its end.
  l.kept = hlo_binary_int(b, HLO_MAXIMUM, hlo_sub(b, l.ends, queries), 0);
  l.kept = hlo_keep_where(b, hlo_compare(b, HLO_NE, l.total, queries), l.kept);
  return l;
}

static void rotate(OnnxOp *op, NnAttention *a, const Lengths *l) {
  HloBuilder *b = op->builder;
  Hlo *steps = hlo_iota(b, HLO_S64, DIMS(hlo_dim(a->query, 2)), 0);
  Hlo *positions = onnx_has_input(op, POSITIONS)
                       ? onnx_integer_input(op, POSITIONS)
                       : hlo_add(b, sized_attach(b, steps, 0, sized_dimension(a->query, 2)),
                                 hlo_reshape(b, l->kept, DIMS(hlo_dim(a->query, 0), 1)));
  Hlo *cosines = onnx_real_input(op, COSINES), *sines = onnx_real_input(op, SINES);
  const bool is_interleaved = onnx_attr_bool(op, "rotary_interleaved", false);
  a->query = onnx_rotate_heads(op, a->query, cosines, sines, positions, is_interleaved);
  a->key = onnx_rotate_heads(op, a->key, cosines, sines, positions, is_interleaved);
}

// Only the new rows are written. The others keep what they had.
static Hlo *update_cache(HloBuilder *b, Hlo *cache, Hlo *rows, const Lengths *l) {
  const int64_t capacity = hlo_dim(cache, 2);
  Hlo *old = sized_dimension(cache, 2);
  rows = hlo_convert(b, rows, hlo_type(cache));
  cache = sized_write_rows(b, sized_forget(b, cache, 2), rows, 2, l->kept);
  cache = sized_require_room(b, cache, l->longest, capacity);
  return old ? sized_cut(b, cache, 2, sized_length_up_to(b, hlo_max(b, old, l->total), capacity))
             : cache;
}

// Each sequence has what it keeps of its past, the new rows, and then zeros.
static Hlo *copy_and_extend(HloBuilder *b, Hlo *past, Hlo *rows, const Lengths *l) {
  Hlo *zero = hlo_scalar_like(b, rows, 0);
  if (!past) past = hlo_slice_in_dim(b, sized_forget(b, rows, 2), 2, 0, 0);
  const SizedLength length = sized_length(b, hlo_max(b, sized_size(b, past, 2), l->total));
  if (hlo_dim(past, 2) == 0 && !rows->sizes && !length.size && length.capacity == hlo_dim(rows, 2))
    return rows;
  past = sized_cut(b, sized_fill_past(b, past, 2, zero), 2,
                   (SizedLength){.capacity = length.capacity});
  const Dims grid = DIMS(hlo_dim(rows, 0), length.capacity);
  Hlo *is_kept = hlo_compare(b, HLO_LT, hlo_iota(b, HLO_S64, grid, 1),
                             hlo_broadcast(b, l->kept, grid, DIMS(0)));
  past = hlo_keep_where(b, hlo_broadcast(b, is_kept, hlo_dims(past), DIMS(0, 2)), past);
  return sized_cut(b, sized_write_rows(b, past, rows, 2, l->kept), 2, length);
}

// Sets output 1 or 2, and returns the part of it that attention reads.
static Hlo *set_present(OnnxOp *op, int output, Hlo *rows, const Lengths *l) {
  HloBuilder *b = op->builder;
  Hlo *past = onnx_optional_input(op, PAST_KEY + output - 1);
  if (past && !onnx_check_rank(op, "the past", past, 4)) return rows;
  Hlo *cache = onnx_buffer_to_update(op, output, past);
  Hlo *present = cache ? update_cache(b, cache, rows, l) : copy_and_extend(b, past, rows, l);
  onnx_set_output(op, output, cache ? hlo_convert(b, present, hlo_type(past)) : present);
  const HloLiteral *total = onnx_try_constant(op, l->total);
  if (total && !cache && !present->sizes)
    return hlo_slice_in_dim(b, present, 2, 0, hlo_literal_get_int(total, 0));
  if (onnx_attr_bool(op, "do_rotary", false) && !onnx_has_input(op, POSITIONS))
    present = sized_require_room(b, present, l->longest, hlo_dim(onnx_input(op, COSINES), 0));
  return sized_first(b, present, 2, l->longest);
}

static void add_bias(OnnxOp *op, NnAttention *a) {
  HloBuilder *b = op->builder;
  Hlo *bias = onnx_real_input(op, ATTENTION_BIAS);
  const SizedLength keys = {hlo_dim(a->key, 2), sized_dimension(a->key, 2), NULL};
  if (keys.size && onnx_check_rank(op, "the attention bias", bias, 4))
    bias = sized_cut(b, sized_require_at_least(b, bias, 3, keys), 3, keys);
  nn_bias_attention(b, a, bias);
}

static void lower_group_query_attention(OnnxOp *op) {
  HloBuilder *b = op->builder;
  nn_check(b, onnx_attr_int(op, "smooth_softmax", 0) != 1, "smooth_softmax is not supported");
  nn_check(b, !onnx_output_is_used(op, 3), "the output output_qk is not supported");
  nn_check(b, onnx_has_input(op, PAST_KEY) == onnx_has_input(op, PAST_VALUE),
           "the past keys and values must be given together");
  NnAttention a = grouped_heads(op);
  const int64_t window = onnx_attr_int(op, "local_window_size", -1);
  nn_check(b, window == -1 || window > 0, "local_window_size must be positive, or -1");
  if (hlo_failed(b)) return;
  sized_match(b, &a.query, 2, &a.key, 2);
  sized_match(b, &a.query, 2, &a.value, 2);
  nn_check(b,
           hlo_dim(a.key, 2) == hlo_dim(a.query, 2) && hlo_dim(a.value, 2) == hlo_dim(a.query, 2),
           "there must be as many new keys as queries");
  const Lengths l = read_lengths(op, a.query);
  if (onnx_attr_bool(op, "do_rotary", false)) rotate(op, &a, &l);
  if (hlo_failed(b)) return;
  a.key = set_present(op, 1, a.key, &l);
  a.value = set_present(op, 2, a.value, &l);
  if (onnx_has_input(op, ATTENTION_BIAS)) add_bias(op, &a);
  nn_mask_attention(b, &a, nn_is_key_within(b, &a, l.ends), -INFINITY);
  nn_limit_attention(b, &a, l.kept, window > 0 ? window - 1 : -1,
                     onnx_attr_bool(op, "causal", true) ? 0 : -1);
  a.zeroes_blind_queries = true;
  onnx_set_narrowed_output(op, 0, nn_merge_heads(b, nn_attend(b, &a).values));
}

static const OnnxLowering LOWERINGS[] = {
    {"GroupQueryAttention", lower_group_query_attention, .inputs = {1, 11},
     .attributes = "causal do_rotary kv_num_heads local_window_size num_heads qk_output "
                   "rotary_interleaved scale smooth_softmax softcap"},
};

const OnnxFamily onnx_runtime_grouped_attention_family = {
    "ONNX Runtime's grouped attention", LOWERINGS, COUNT_OF(LOWERINGS), ONNX_RUNTIME_DOMAIN};
