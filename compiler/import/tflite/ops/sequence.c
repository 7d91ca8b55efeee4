#include "compiler/import/tflite/ops/sequence.h"

#include "compiler/hlo/formula.h"

static Hlo *with_first_dimension(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, dims_insert(hlo_dims(x), 0, 1));
}

static Hlo *without_first_dimension(HloBuilder *b, Hlo *x) {
  return hlo_reshape(b, x, dims_slice(hlo_dims(x), 1, hlo_rank(x)));
}

Hlo *sequence_input(TfliteOp *op, SequenceKind kind, bool is_time_major) {
  if (kind == ONE_STEP) return with_first_dimension(op->builder, tflite_input_of_rank(op, 0, 2));
  Hlo *x = tflite_input_of_rank(op, 0, 3);
  return is_time_major ? x : hlo_transpose(op->builder, x, DIMS(1, 0, 2));
}

void sequence_set_outputs(TfliteOp *op, SequenceKind kind, bool is_time_major, bool merges,
                          Hlo *forwards, Hlo *backwards) {
  HloBuilder *b = op->builder;
  if (kind == ONE_STEP) {
    tflite_set_output(op, 0, without_first_dimension(b, forwards));
    return;
  }
  const Dims order = is_time_major ? DIMS(0, 1, 2) : DIMS(1, 0, 2);
  if (backwards && merges) forwards = hlo_concatenate(b, HLO_LIST(forwards, backwards), 2);
  tflite_set_output(op, 0, hlo_transpose(b, forwards, order));
  if (backwards && !merges) tflite_set_output(op, 1, hlo_transpose(b, backwards, order));
}

Hlo *sequence_state(TfliteOp *op, int index, int64_t batch, int64_t size) {
  Hlo *state = tflite_input(op, index);
  tflite_check(op, hlo_element_count(state) == dims_product(DIMS(batch, size)),
               "the state in input %d does not fit a batch of %lld", index, (long long)batch);
  return hlo_reshape(op->builder, state, DIMS(batch, size));
}

void sequence_keep_state(TfliteOp *op, int index, Hlo *value) {
  tflite_update_input(op, index,
                      hlo_reshape(op->builder, value, hlo_dims(tflite_input(op, index))));
}

// The loop's state is these, and then what is carried and not null.
enum { INPUTS, OUTPUTS, FIRST_CARRIED };

static int store_carried(const Sequence *sequence, Hlo **state) {
  int next = FIRST_CARRIED;
  for (int i = 0; i < sequence->count; i++) {
    if (sequence->carried[i]) state[next++] = sequence->carried[i];
  }
  return next;
}

static void load_carried(const Sequence *sequence, Hlo *const *state) {
  for (int i = 0, next = FIRST_CARRIED; i < sequence->count; i++) {
    if (sequence->carried[i]) sequence->carried[i] = state[next++];
  }
}

static void take_step(HloBuilder *b, Hlo *time, Hlo **state, const void *context) {
  const Sequence *sequence = context;
  if (sequence->is_reversed)
    time = hlo_offset(b, hlo_neg(b, time), (double)hlo_dim(state[INPUTS], 0) - 1);
  Hlo *input = without_first_dimension(b, hlo_dynamic_slice_in_dim(b, state[INPUTS], 0, time, 1));
  load_carried(sequence, state);
  sequence->step(b, input, sequence->carried, sequence->context);
  store_carried(sequence, state);
  state[OUTPUTS] = hlo_dynamic_update_in_dim(
      b, state[OUTPUTS], with_first_dimension(b, sequence->carried[0]), 0, time);
}

Hlo *sequence_run(HloBuilder *b, const Sequence *sequence, Hlo *inputs) {
  const int64_t steps = hlo_dim(inputs, 0);
  if (steps == 1) {
    sequence->step(b, without_first_dimension(b, inputs), sequence->carried, sequence->context);
    return with_first_dimension(b, sequence->carried[0]);
  }
  const Hlo *output = sequence->carried[0];
  Hlo **state = ARENA_ARRAY(b->arena, Hlo *, FIRST_CARRIED + sequence->count);
  state[INPUTS] = inputs;
  state[OUTPUTS] = hlo_full(b, hlo_type(output), dims_insert(hlo_dims(output), 0, steps), 0);
  hlo_for(b, steps, state, store_carried(sequence, state), take_step, sequence);
  load_carried(sequence, state);
  return state[OUTPUTS];
}
