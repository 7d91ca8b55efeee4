// The fused attention ops that ONNX Runtime's optimisers leave in a model.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/onnx/ops/heads.h"
#include "compiler/import/onnx/ops/layer.h"
#include "compiler/import/onnx/ops/quantised.h"

// A vector holds each sequence's end, and then perhaps each one's start. A mask of a higher rank is
// positive for each key, or each query and key, that is allowed.
static Hlo *allowed_keys(OnnxOp *op, const NnAttention *a, Hlo *mask) {
  HloBuilder *b = op->builder;
  int64_t batch = hlo_dim(a->query, 0), queries = hlo_dim(a->query, 2), keys = hlo_dim(a->key, 2);
  if (dims_equal(hlo_dims(mask), DIMS(batch))) return nn_is_key_within(b, a, mask);
  if (dims_equal(hlo_dims(mask), DIMS(2 * batch))) {
    Hlo *is_early = nn_is_key_within(b, a, hlo_slice_in_dim(b, mask, 0, batch, 2 * batch));
    return hlo_and(b, nn_is_key_within(b, a, hlo_slice_in_dim(b, mask, 0, 0, batch)),
                   hlo_not(b, is_early));
  }
  nn_check(b, hlo_rank(mask) == 2 || hlo_rank(mask) == 3, "a mask of shape %s is not supported",
           dims_string(b->arena, hlo_dims(mask)));
  if (sized_dimension(mask, -1)) keys = hlo_dim(mask, -1);  // Its bound may be another.
  int64_t rows = hlo_rank(mask) == 3 ? queries : 1;
  mask =
      hlo_broadcast_to(b, mask, hlo_rank(mask) == 3 ? DIMS(batch, rows, keys) : DIMS(batch, keys));
  return hlo_compare_to(b, HLO_GT, hlo_reshape(b, mask, DIMS(batch, 1, rows, keys)), 0);
}

// `mask` and `bias` are inputs' numbers. Returns the heads side by side.
static Hlo *attend(OnnxOp *op, NnAttention *a, Hlo *past, int mask, int bias) {
  HloBuilder *b = op->builder;
  a->scale = onnx_attr_float(op, "scale", 0);
  if (onnx_has_input(op, mask)) {
    nn_mask_attention(b, a, allowed_keys(op, a, onnx_integer_input(op, mask)),
                      onnx_attr_float(op, "mask_filter_value", -10000));
  }
  if (onnx_has_input(op, bias)) nn_bias_attention(b, a, onnx_real_input(op, bias));
  if (onnx_attr_bool(op, "unidirectional", false) && hlo_dim(a->query, 2) > 1) {
    Hlo *queries = sized_dimension(a->query, 2);  // One query alone sees every key.
    if (queries)
      past = hlo_select(b, hlo_compare_to(b, HLO_EQ, queries, 1), sized_size(b, a->key, 2), past);
    nn_limit_attention(b, a, past, -1, 0);
  }
  return nn_merge_heads(b, nn_attend(b, a).values);
}

void onnx_split_in_three(HloBuilder *b, Hlo *x, Dims widths, Hlo **parts) {
  int64_t begin = 0, total = hlo_dim(x, -1);
  for (int i = 0; i < 3; i++) {
    bool fits = widths.count == 3 && widths.at[i] > 0 && widths.at[i] <= total - begin &&
                (i < 2 || begin + widths.at[i] == total);
    nn_check(b, fits, "a width of %lld is not a query, a key and a value of widths %s",
             (long long)total, dims_string(b->arena, widths));
    int64_t end = fits ? begin + widths.at[i] : begin;
    parts[i] = hlo_slice_in_dim(b, x, hlo_rank(x) - 1, begin, end);
    begin = end;
  }
}

static Hlo *element(HloBuilder *b, Hlo *x, int axis, int index) {
  x = hlo_slice_in_dim(b, x, axis, index, index + 1);
  return hlo_failed(b) ? x : hlo_reshape(b, x, dims_erase(hlo_dims(x), axis));
}

// The rest of Attention and QAttention, once they have their query, key and value.
static void attend_to_self(OnnxOp *op, Hlo **parts, int past_index, int mask, int bias) {
  HloBuilder *b = op->builder;
  nn_check(b, !onnx_attr_bool(op, "do_rotary", false), "do_rotary is not supported");
  nn_check(b, !onnx_attr_bool(op, "past_present_share_buffer", false),
           "past_present_share_buffer is not supported");
  for (int i = 0; i < 3; i++)
    parts[i] = nn_split_heads(b, parts[i], onnx_count_attr(op, "num_heads"));
  NnAttention a = {.query = parts[0], .key = parts[1], .value = parts[2]};
  Hlo *both = onnx_optional_input(op, past_index);
  if (both) nn_check_leading_dims(b, "the past", both, DIMS(2));
  Hlo *past = onnx_prepend_past(op, &a, both ? element(b, both, 0, 0) : NULL,
                                both ? element(b, both, 0, 1) : NULL);
  onnx_set_output(op, 0, hlo_convert(b, attend(op, &a, past, mask, bias), hlo_type(a.query)));
  if (!onnx_output_is_used(op, 1)) return;
  Hlo *present = hlo_concatenate(b, HLO_LIST(a.key, a.value), 0);
  onnx_set_output(op, 1, hlo_reshape(b, present, dims_insert(hlo_dims(a.key), 0, 2)));
}

static void lower_attention(OnnxOp *op) {
  enum { X, WEIGHTS, BIAS, MASK, PAST, ATTENTION_BIAS, PAST_LENGTH };
  HloBuilder *b = op->builder;
  onnx_refuse_input(op, PAST_LENGTH, "past_sequence_length");
  Hlo *x = onnx_real_input(op, X), *weights = onnx_real_input(op, WEIGHTS), *parts[3],
      *biases[3] = {0};
  onnx_check_rank(op, "the weights", weights, 2);
  Dims widths = onnx_attr_ints(op, "qkv_hidden_sizes", dims_filled(3, hlo_dim(weights, 1) / 3));
  Hlo *bias = onnx_layer_parameter(op, BIAS, DIMS(hlo_dim(weights, 1)), x);
  // Three products, as before the optimiser joined them, so that no activation has to be cut.
  onnx_split_in_three(b, weights, widths, parts);
  if (bias) onnx_split_in_three(b, bias, widths, biases);
  for (int i = 0; i < 3; i++)
    parts[i] = nn_scale_and_shift(b, onnx_matmul(b, x, parts[i]), NULL, biases[i]);
  attend_to_self(op, parts, PAST, MASK, ATTENTION_BIAS);
}

static void lower_quantised_attention(OnnxOp *op) {
  enum { BIAS = 2, X_SCALE, WEIGHT_SCALE, MASK, X_ZERO_POINT, WEIGHT_ZERO_POINT, PAST, ABSENT };
  HloBuilder *b = op->builder;
  Hlo *all = onnx_dequantised_matmul(op, X_SCALE, WEIGHT_SCALE, X_ZERO_POINT, WEIGHT_ZERO_POINT),
      *parts[3];
  Hlo *bias = onnx_real_input(op, BIAS);
  all = hlo_convert(b, nn_scale_and_shift(b, all, NULL, bias), hlo_type(bias));
  onnx_split_in_three(b, all, dims_filled(3, hlo_dim(all, -1) / 3), parts);
  attend_to_self(op, parts, PAST, MASK, ABSENT);
}

// Input `index` as [batch, heads, time, width]. One that is left out is packed into an earlier one,
// which is then [batch, time, heads, 2 or 3, width].
static Hlo *projected_heads(OnnxOp *op, int index, int64_t heads) {
  HloBuilder *b = op->builder;
  int holder = index;
  while (!onnx_has_input(op, holder)) holder--;
  Hlo *x = onnx_real_input(op, holder);
  if (hlo_rank(x) == 5) {
    nn_check(b, hlo_dim(x, 3) == 3 - holder, "packed input %d must hold %d tensors", holder,
             3 - holder);
    x = hlo_transpose(b, element(b, x, 3, index - holder), DIMS(0, 2, 1, 3));
  } else {
    x = onnx_real_input(op, index);
    if (hlo_rank(x) != 4 || index == 0) x = nn_split_heads(b, x, heads);
  }
  nn_check(b, hlo_dim(x, 1) == heads, "num_heads does not match input %d", holder);
  return x;
}

static void lower_multi_head_attention(OnnxOp *op) {
  enum { QUERY, KEY, VALUE, BIAS, MASK, ATTENTION_BIAS, PAST_KEY, PAST_VALUE, PAST_LENGTH, BEAMS };
  HloBuilder *b = op->builder;
  onnx_refuse_input(op, PAST_LENGTH, "past_sequence_length");
  onnx_refuse_input(op, BEAMS, "cache_indirection");
  nn_check(b, !onnx_output_is_used(op, 3), "the output qk is not supported");
  int64_t heads = onnx_count_attr(op, "num_heads");
  Hlo *parts[3], *biases[3];
  Dims widths = NO_DIMS;
  for (int i = 0; i < 3; i++) {
    parts[i] = projected_heads(op, i, heads);
    dims_push(&widths, dims_product(DIMS(heads, hlo_dim(parts[i], 3))));
  }
  if (onnx_has_input(op, BIAS)) {
    onnx_split_in_three(b, onnx_real_input(op, BIAS), widths, biases);
    // A key and a value that come with their heads apart are cached, and have their biases already.
    bool is_cached = onnx_has_input(op, KEY) && hlo_rank(onnx_input(op, KEY)) == 4;
    for (int i = 0; i < (is_cached ? 1 : 3); i++) {
      parts[i] =
          hlo_add(b, parts[i], hlo_reshape(b, biases[i], DIMS(heads, 1, hlo_dim(parts[i], 3))));
    }
  }
  NnAttention a = {.query = parts[QUERY], .key = parts[KEY], .value = parts[VALUE]};
  Hlo *past = onnx_prepend_past(op, &a, onnx_optional_input(op, PAST_KEY),
                                onnx_optional_input(op, PAST_VALUE));
  onnx_set_narrowed_output(op, 0, attend(op, &a, past, MASK, ATTENTION_BIAS));
  onnx_set_output(op, 1, a.key);
  onnx_set_output(op, 2, a.value);
}

#define ATTRIBUTES "mask_filter_value num_heads scale unidirectional"

static const OnnxLowering LOWERINGS[] = {
    {"Attention", lower_attention, .inputs = {2, 7},
     .attributes =
         ATTRIBUTES " do_rotary past_present_share_buffer qkv_hidden_sizes rotary_embedding_dim"},
    {"MultiHeadAttention", lower_multi_head_attention, .inputs = {1, 10}, .attributes = ATTRIBUTES},
    {"QAttention", lower_quantised_attention, .inputs = {5, 9},
     .attributes = ATTRIBUTES " do_rotary past_present_share_buffer"},
};

const OnnxFamily onnx_runtime_attention_family = {"ONNX Runtime's attention", LOWERINGS,
                                                  COUNT_OF(LOWERINGS), ONNX_RUNTIME_DOMAIN};
