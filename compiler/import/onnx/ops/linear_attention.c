// LinearAttention: each head keeps a matrix, which every token decays, adds to and reads.
//
// In the loop a token's vectors have rank 4, and are broadcast against the state of [batch, heads,
// key's width, value's width]: keys and decays are columns, and values are rows.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/onnx/ops/layer.h"

// The op's inputs, and then the rest of what the loop carries. A sequence is [batch, time, ...].
enum { QUERY, KEY, VALUE, STATE, DECAY, RATE, OUTPUTS, HISTORY, CARRIED_COUNT };

typedef struct Rule {
  bool decays, corrects, records;
} Rule;

static Hlo *token(HloBuilder *b, Hlo *sequence, Hlo *time) {
  Hlo *x = hlo_dynamic_slice_in_dim(b, sequence, 1, time, 1);
  return hlo_failed(b) ? x : hlo_reshape(b, x, dims_erase(hlo_dims(x), 1));
}

static Hlo *record(HloBuilder *b, Hlo *sequence, Hlo *x, Hlo *time) {
  if (hlo_failed(b)) return x;
  x = hlo_reshape(b, hlo_convert(b, x, hlo_type(sequence)), dims_insert(hlo_dims(x), 1, 1));
  return hlo_dynamic_update_in_dim(b, sequence, x, 1, time);
}

static void step(HloBuilder *b, Hlo *time, Hlo **carried, const void *context) {
  const Rule *rule = context;
  Hlo *state = carried[STATE], *key = token(b, carried[KEY], time),
      *value = token(b, carried[VALUE], time);
  if (rule->decays) state = hlo_mul(b, state, token(b, carried[DECAY], time));
  if (rule->corrects) {
    Hlo *recalled = hlo_reduce_to_row(b, HLO_ADD, hlo_mul(b, state, key));
    value = hlo_mul(b, hlo_sub(b, value, recalled), token(b, carried[RATE], time));
  }
  carried[STATE] = state = hlo_add(b, state, hlo_mul(b, key, value));
  carried[OUTPUTS] =
      record(b, carried[OUTPUTS],
             hlo_at_default_precision(hlo_matmul(b, token(b, carried[QUERY], time), state)), time);
  if (rule->records) carried[HISTORY] = record(b, carried[HISTORY], state, time);
}

// Splits the last dimension of an input into [heads, rows, columns], and repeats each head.
static Hlo *by_head(OnnxOp *op, int index, Dims parts, int64_t repeats) {
  HloBuilder *b = op->builder;
  Hlo *query = onnx_input(op, QUERY), *x = hlo_convert(b, onnx_real_input(op, index), HLO_F32);
  Dims tokens = DIMS(hlo_dim(query, 0), hlo_dim(query, 1)), dims = dims_concat(tokens, parts);
  if (!nn_check_dims(b, arena_printf(b->arena, "input %d", index), x,
                     dims_concat(tokens, DIMS(dims_product(parts))))) {
    return x;
  }
  x = hlo_broadcast(b, hlo_reshape(b, x, dims), dims_insert(dims, 3, repeats), DIMS(0, 1, 2, 4, 5));
  dims.at[2] *= repeats;
  return hlo_reshape(b, x, dims);
}

static void lower_linear_attention(OnnxOp *op) {
  enum { GATED_DELTA, GATED, DELTA, LINEAR };
  HloBuilder *b = op->builder;
  int kind = onnx_attr_choice(op, "update_rule", "gated_delta gated delta linear");
  Rule rule = {kind == GATED_DELTA || kind == GATED, kind == GATED_DELTA || kind == DELTA,
               onnx_output_is_used(op, 2)};
  nn_check(b, onnx_has_input(op, DECAY) == rule.decays && onnx_has_input(op, RATE) == rule.corrects,
           "the gated rules take decay, the delta rules take beta, and no others do");
  int64_t query_heads = onnx_count_attr(op, "q_num_heads"),
          key_heads = onnx_count_attr(op, "kv_num_heads");
  bool repeats_keys = onnx_attr_int(op, "v_num_heads", 0) != 0;
  int64_t heads = repeats_keys ? onnx_count_attr(op, "v_num_heads") : key_heads;
  if (!nn_check(b,
                repeats_keys ? query_heads == key_heads && heads % key_heads == 0
                             : query_heads % key_heads == 0,
                "these numbers of heads do not fit each other")) {
    return;
  }
  Hlo *query = onnx_real_input(op, QUERY);
  int64_t batch = hlo_dim(query, 0), steps = hlo_dim(query, 1), readers = query_heads / key_heads;
  int64_t key_width = hlo_dim(query, 2) / query_heads,
          value_width = hlo_dim(onnx_input(op, VALUE), 2) / heads;
  Dims state = DIMS(batch, heads, key_width, value_width);

  Hlo *carried[CARRIED_COUNT], *zeros = hlo_full(b, HLO_F32, state, 0);
  carried[DECAY] = carried[RATE] = carried[HISTORY] = hlo_scalar(b, HLO_F32, 0);
  carried[QUERY] = by_head(op, QUERY, DIMS(key_heads, readers, key_width), heads / key_heads);
  carried[KEY] = by_head(op, KEY, DIMS(key_heads, key_width, 1), heads / key_heads);
  carried[VALUE] = by_head(op, VALUE, DIMS(heads, 1, value_width), 1);
  carried[STATE] =
      onnx_has_input(op, STATE) ? onnx_layer_parameter(op, STATE, state, zeros) : zeros;
  if (rule.decays) {
    bool is_by_head = hlo_dim(onnx_input(op, DECAY), 2) == heads;
    carried[DECAY] = hlo_exp(b, by_head(op, DECAY, DIMS(heads, is_by_head ? 1 : key_width, 1), 1));
  }
  if (rule.corrects)
    carried[RATE] =
        by_head(op, RATE, DIMS(hlo_dim(onnx_input(op, RATE), 2) == 1 ? 1 : heads, 1, 1), 1);
  HloType state_type = hlo_type(onnx_has_input(op, STATE) ? onnx_input(op, STATE) : query);
  carried[OUTPUTS] = hlo_full(b, HLO_F32, DIMS(batch, steps, heads, readers, value_width), 0);
  if (rule.records) carried[HISTORY] = hlo_full(b, state_type, dims_insert(state, 1, steps), 0);
  hlo_for(b, steps, carried, CARRIED_COUNT, step, &rule);

  float scale = onnx_attr_float(op, "scale", 0);
  Hlo *y = hlo_scale(b, carried[OUTPUTS], scale != 0 ? scale : 1 / sqrt((double)key_width));
  onnx_set_narrowed_output(
      op, 0,
      hlo_reshape(b, y, DIMS(batch, steps, dims_product(DIMS(heads, readers, value_width)))));
  onnx_set_output(op, 1, hlo_convert(b, carried[STATE], state_type));
  if (rule.records) onnx_set_output(op, 2, carried[HISTORY]);
}

static const OnnxLowering LOWERINGS[] = {
    {"LinearAttention", lower_linear_attention, .since = 27, .inputs = {3, 6},
     .attributes = "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
};

const OnnxFamily onnx_linear_attention_family = {"Linear attention", LOWERINGS, COUNT_OF(LOWERINGS),
                                                 NULL};
