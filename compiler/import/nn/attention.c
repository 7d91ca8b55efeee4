#include "compiler/import/nn/attention.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/sizes/sizes.h"

Hlo *nn_split_heads(HloBuilder *b, Hlo *x, int64_t heads) {
  if (!nn_check(b, hlo_rank(x) == 3 && heads > 0 && hlo_dim(x, 2) % heads == 0,
                "%s cannot be split into %lld heads", dims_string(b->arena, hlo_dims(x)),
                (long long)heads)) {
    return x;
  }
  x = hlo_reshape(b, x, DIMS(hlo_dim(x, 0), hlo_dim(x, 1), heads, hlo_dim(x, 2) / heads));
  return hlo_transpose(b, x, DIMS(0, 2, 1, 3));
}

Hlo *nn_merge_heads(HloBuilder *b, Hlo *x) {
  Dims merged =
      DIMS(hlo_dim(x, 0), hlo_dim(x, 2), dims_product(DIMS(hlo_dim(x, 1), hlo_dim(x, 3))));
  return hlo_reshape(b, hlo_transpose(b, x, DIMS(0, 2, 1, 3)), merged);
}

static bool check_operands(HloBuilder *b, const NnAttention *a) {
  int64_t batch = hlo_dim(a->query, 0), heads = hlo_dim(a->key, 1), keys = hlo_dim(a->key, 2);
  nn_check(b, hlo_rank(a->query) == 4, "the query must be [batch, heads, time, width]");
  nn_check_dims(b, "the key", a->key, DIMS(batch, heads, keys, hlo_dim(a->query, 3)));
  nn_check_dims(b, "the value", a->value, DIMS(batch, heads, keys, hlo_dim(a->value, 3)));
  return nn_check(b, heads > 0 && hlo_dim(a->query, 1) % heads == 0,
                  "%lld heads of the query cannot share %lld of the key",
                  (long long)hlo_dim(a->query, 1), (long long)heads);
}

// The heads of x that share one of y become more rows of one product, so y is not repeated. Rows
// whose number varies cannot be merged with those heads.
Hlo *nn_multiply_heads(HloBuilder *b, Hlo *x, Hlo *y, int contracted) {
  if (hlo_failed(b)) return x;
  const Dims heads = DIMS(hlo_dim(x, 0), hlo_dim(x, 1), hlo_dim(x, 2));
  Dims rows = DIMS(hlo_dim(x, 1) / hlo_dim(y, 1), hlo_dim(x, 2));
  if (!sized_dimension(x, 2)) rows = DIMS(dims_product(rows));
  rows = dims_concat(DIMS(hlo_dim(x, 0), hlo_dim(y, 1)), rows);
  x = hlo_reshape(b, x, dims_concat(rows, DIMS(hlo_dim(x, 3))));
  y = hlo_convert(b, y, hlo_type(x));
  sized_match(b, &x, rows.count, &y, contracted);
  HloDotDims dims = {DIMS(0, 1), DIMS(rows.count), DIMS(0, 1), DIMS(contracted)};
  Hlo *product = hlo_at_default_precision(hlo_dot(b, x, y, &dims));
  return hlo_reshape(b, product, dims_concat(heads, DIMS(hlo_dim(product, -1))));
}

// Gives a bias the sizes of the scores, along the dimensions that it does not broadcast.
static Hlo *fit_bias(HloBuilder *b, Hlo *bias, Hlo **scores) {
  for (int back = 1; back <= hlo_rank(bias) && back <= hlo_rank(*scores); back++) {
    if (hlo_dim(bias, -back) != 1)
      sized_match(b, scores, hlo_rank(*scores) - back, &bias, hlo_rank(bias) - back);
  }
  return bias;
}

NnAttended nn_attend(HloBuilder *b, const NnAttention *a) {
  check_operands(b, a);
  NnAttended s;
  double scale = a->scale != 0 ? a->scale : 1 / sqrt((double)hlo_dim(a->query, 3));
  s.products = hlo_scale(b, nn_multiply_heads(b, hlo_widen(b, a->query), a->key, 3), scale);
  s.capped = s.products;
  if (a->softcap > 0) {
    s.capped = hlo_scale(b, hlo_unary(b, HLO_TANH, hlo_scale(b, s.products, 1.0 / a->softcap)),
                         a->softcap);
  }
  Hlo *bias = a->bias ? fit_bias(b, a->bias, &s.capped) : NULL;
  s.logits = bias ? hlo_add(b, s.capped, hlo_broadcast_to(b, bias, hlo_dims(s.capped))) : s.capped;
  Hlo *logits = a->softmax_is_f64 ? hlo_convert(b, s.logits, HLO_F64) : s.logits;
  s.weights = hlo_convert(b, nn_softmax(b, logits, 3).probabilities, hlo_type(s.logits));
  s.values = nn_multiply_heads(b, s.weights, a->value, 2);
  if (bias && a->zeroes_blind_queries) {
    bias = hlo_reshape(b, bias, hlo_matrix_dims(bias, hlo_dim(bias, -2), hlo_dim(bias, -1)));
    Hlo *sees = hlo_compare_to(b, HLO_NE, hlo_reduce_to_column(b, HLO_MAXIMUM, bias), -INFINITY);
    s.weights = hlo_keep_where(b, sees, s.weights);
    s.values = hlo_keep_where(b, sees, s.values);
  }
  return s;
}

void nn_bias_attention(HloBuilder *b, NnAttention *a, Hlo *bias) {
  bias = hlo_convert(b, bias, hlo_type_widened(hlo_type(a->query)));
  a->bias = a->bias ? hlo_add(b, a->bias, bias) : bias;
}

void nn_mask_attention(HloBuilder *b, NnAttention *a, Hlo *is_allowed, double penalty) {
  Hlo *zero = hlo_scalar(b, hlo_type_widened(hlo_type(a->query)), 0);
  nn_bias_attention(b, a, hlo_select(b, is_allowed, zero, hlo_like(b, zero, penalty)));
}

void nn_limit_attention(HloBuilder *b, NnAttention *a, Hlo *offset, int64_t before, int64_t after) {
  Dims grid = DIMS(hlo_dim(a->query, 2), hlo_dim(a->key, 2));
  offset = hlo_convert(b, offset, HLO_S32);
  if (hlo_rank(offset) > 0) offset = hlo_reshape(b, offset, DIMS(hlo_dim(a->query, 0), 1, 1, 1));
  Hlo *lead =
      hlo_sub(b, hlo_iota(b, HLO_S32, grid, 1), hlo_add(b, hlo_iota(b, HLO_S32, grid, 0), offset));
  lead = sized_attach(b, lead, hlo_rank(lead) - 2, sized_dimension(a->query, 2));
  lead = sized_attach(b, lead, hlo_rank(lead) - 1, sized_dimension(a->key, 2));
  if (before >= 0 && before < INT32_MAX) {
    nn_mask_attention(b, a, hlo_compare_to(b, HLO_GE, lead, (double)-before), -INFINITY);
  }
  if (after >= 0 && after < INT32_MAX) {
    nn_mask_attention(b, a, hlo_compare_to(b, HLO_LE, lead, (double)after), -INFINITY);
  }
}

Hlo *nn_is_key_within(HloBuilder *b, const NnAttention *a, Hlo *lengths) {
  Dims dims = DIMS(hlo_dim(a->query, 0), 1, 1, hlo_dim(a->key, 2));
  nn_check_dims(b, "the lengths", lengths, DIMS(dims.at[0]));
  Hlo *keys =
      sized_attach(b, hlo_iota(b, hlo_type(lengths), dims, 3), 3, sized_dimension(a->key, 2));
  return hlo_compare(b, HLO_LT, keys, hlo_broadcast(b, lengths, dims, DIMS(0)));
}

// The pairs get a dimension of size 2, along which a reversal swaps their elements. So the whole
// rotation is elementwise.
Hlo *nn_rotate_pairs(HloBuilder *b, Hlo *x, Hlo *cosines, Hlo *sines, bool pairs_neighbours) {
  int last = hlo_rank(x) - 1, axis = last + pairs_neighbours;
  int64_t pairs = hlo_dim(cosines, -1), width = hlo_dim(x, -1);
  if (!nn_check(b, last >= 0 && 2 * pairs <= width,
                "a head of width %lld does not have %lld pairs to rotate", (long long)width,
                (long long)pairs)) {
    return x;
  }
  Hlo *turned = hlo_slice_in_dim(b, x, last, 0, 2 * pairs);
  Dims angles = dims_concat(dims_slice(hlo_dims(x), 0, last), DIMS(pairs));
  Dims paired = dims_insert(angles, axis, 2), others = dims_complement(last + 2, DIMS(axis));
  cosines = hlo_broadcast(b, hlo_broadcast_to(b, cosines, angles), paired, others);
  sines = hlo_broadcast(b, hlo_broadcast_to(b, sines, angles), paired, others);
  sines =
      hlo_negate_where(b, sines, hlo_compare_to(b, HLO_EQ, hlo_iota(b, HLO_S32, paired, axis), 0));
  Hlo *y = hlo_reshape(b, turned, paired);
  y = hlo_add(b, hlo_mul(b, y, cosines), hlo_mul(b, hlo_reverse(b, y, DIMS(axis)), sines));
  y = hlo_reshape(b, y, hlo_dims(turned));
  if (2 * pairs == width) return y;
  return hlo_concatenate(b, HLO_LIST(y, hlo_slice_in_dim(b, x, last, 2 * pairs, width)), last);
}
