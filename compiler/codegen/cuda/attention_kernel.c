// Attention with a running softmax. A block keeps its queries in shared memory, and in each step:
//
//   1. copies the step's keys to shared memory, and each thread sums a tile of scores in registers;
//   2. turns those into terms, which go to shared memory, while the values replace the keys;
//   3. adds the terms' products with the values to each thread's tile of sums.
//
// Values are fetched during 1, and the next keys during 3, so neither is waited for.
//
// Shared memory is read in vectors of 16 bytes, without conflicts. The lowest bit of a thread's
// number picks its rows and the next bits its keys, so in any read two close threads want the same
// vector, and half a warp is served at once.
//
// Past the ends, queries and keys repeat the last, features are 0, and logits are -inf.
#include <float.h>
#include <math.h>

#include "compiler/codegen/attention.h"
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/support/integer.h"

enum { MULTIPLIES_IN_A_TRIP = 256 };

// Rows of one head's queries, keys or values, on their way to shared memory through registers.
typedef struct Copy {
  const Hlo *array;
  int rows, row_vectors, pitch;
  int count;  // Of each thread's vectors.
  Value *variables;
} Copy;

typedef struct Block {
  const Ir *ir;
  Emitter *e;
  const Attention *a;
  const GpuAttentionTile *t;
  int threads, queries, step_keys, depth_vectors;
  int64_t steps;
  Affine thread, row_thread, key_thread, value_thread, key_group;
  Affine head, first_query;
  Value shared_queries, shared_step, shared_terms, shared_votes;
  // Variables, for each of the thread's rows. Totals and sums are of its own keys alone.
  Value *greatest, *totals, *sums;
} Block;

static Value number(const Block *b, double value) {
  return LLVMConstReal(ir_register_type(b->ir, HLO_F32), value);
}

static Value zero_vector(const Block *b) { return ir_splat(b->ir, number(b, 0), VECTOR_FLOATS); }

static Value *new_variables(const Ir *ir, int count, Value initial) {
  Value *variables = ARENA_ARRAY(ir->arena, Value, count);
  for (int i = 0; i < count; ++i) variables[i] = ir_variable(ir, initial);
  return variables;
}

static Affine plus(Affine a, int64_t constant) {
  a.constant += constant;
  return a;
}

static Affine clamped(const Block *b, Affine a, int64_t limit) {
  if (affine_most(&a) < limit) return a;
  return affine_variable(ir_at_most(b->ir, affine_value(b->ir, &a), limit - 1), limit);
}

static Value is_inside(const Block *b, Affine a, int64_t limit) {
  if (affine_most(&a) < limit) return LLVMConstAllOnes(ir_int_type(b->ir, 1));
  return is_below(b->ir, affine_value(b->ir, &a), limit);
}

// A dimension is taken a vector at a time if it holds whole vectors, and otherwise lane by lane.
typedef struct Piece {
  Affine at;
  Value is_inside;
} Piece;

static int piece_lanes(int64_t size) { return size % VECTOR_FLOATS == 0 ? VECTOR_FLOATS : 1; }

static Piece piece_of(const Block *b, Affine vector, int lane, int64_t size) {
  const int lanes = piece_lanes(size);
  const Affine piece = affine_scale(b->ir, vector, VECTOR_FLOATS / lanes, lane);
  return (Piece){affine_add(b->ir, affine_lanes(lanes), lanes, clamped(b, piece, size / lanes)),
                 is_inside(b, piece, size / lanes)};
}

static Value shared_address(const Block *b, Value array, Affine row, int pitch, Affine vector) {
  const Affine offset =
      affine_add(b->ir, affine_scale(b->ir, vector, VECTOR_FLOATS, 0), pitch, row);
  return ir_offset(b->ir, array, HLO_F32, affine_value(b->ir, &offset));
}

static Value read_shared(const Block *b, Value array, Affine row, int pitch, Affine vector) {
  return ir_load_aligned(b->ir, HLO_F32, VECTOR_FLOATS,
                         shared_address(b, array, row, pitch, vector),
                         VECTOR_FLOATS * sizeof(float));
}

static void write_shared(const Block *b, Value address, Value vector) {
  ir_store_aligned(b->ir, HLO_F32, vector, address, VECTOR_FLOATS * sizeof(float));
}

static Copy new_copy(const Block *b, const Hlo *array, int rows, int row_vectors, int pitch) {
  const int count = (int)ceil_div((int64_t)rows * row_vectors, b->threads);
  return (Copy){array, rows,  row_vectors,
                pitch, count, new_variables(b->ir, count, zero_vector(b))};
}

// Neighbouring threads take neighbouring vectors.
static Affine copied_row(const Block *b, const Copy *copy, int i, Affine *vector) {
  const int64_t passed = (int64_t)i * b->threads;
  Affine own = plus(b->thread, passed % copy->row_vectors);
  Value rest = affine_value(b->ir, &own);
  *vector = affine_take_digit(b->ir, &rest, copy->row_vectors);
  return plus(affine_variable(rest, affine_most(&own) / copy->row_vectors + 1),
              passed / copy->row_vectors);
}

static void fetch(const Block *b, const Copy *copy, Affine first_row) {
  const int64_t rows = hlo_dim(copy->array, 1), features = hlo_dim(copy->array, 2);
  const int lanes = piece_lanes(features);
  for (int i = 0; i < copy->count; ++i) {
    Affine vector;
    const Affine row = affine_add(b->ir, first_row, 1, copied_row(b, copy, i, &vector));
    Value pieces[VECTOR_FLOATS];
    for (int lane = 0; lane < VECTOR_FLOATS; lane += lanes) {
      const Piece piece = piece_of(b, vector, lane, features);
      Value x = emit_element(b->e, copy->array,
                             attention_index(b->e, b->head, clamped(b, row, rows), piece.at));
      // A term of 0 would turn the last value's infinity into NaN.
      Value is_kept = copy->array == b->a->values ? is_inside(b, row, rows) : piece.is_inside;
      pieces[lane] = ir_select(b->ir, ir_binary(b->ir, LLVMAnd, is_kept, piece.is_inside), x,
                               ir_float_like(b->ir, x, 0));
    }
    ir_set(b->ir, copy->variables[i], ir_concatenate(b->ir, pieces, VECTOR_FLOATS / lanes));
  }
}

// A thread's keys are runs of four neighbours. In shared memory those of neighbouring threads are
// neighbours instead.
static Affine shared_row_of_key(const Block *b, Affine key) {
  Value rest = affine_value(b->ir, &key);
  const int threads = b->t->key_threads;
  const Affine lane = affine_take_digit(b->ir, &rest, VECTOR_FLOATS);
  const Affine thread = affine_take_digit(b->ir, &rest, threads);
  return affine_add(b->ir, affine_add(b->ir, thread, threads, lane),
                    (int64_t)VECTOR_FLOATS * threads, affine_variable(rest, b->t->keys));
}

static void deposit(const Block *b, const Copy *copy, Value array, bool is_of_keys) {
  for (int i = 0; i < copy->count; ++i) {
    Affine vector;
    Affine row = copied_row(b, copy, i, &vector);
    LLVMBasicBlockRef after = ir_begin_if(b->ir, is_inside(b, row, copy->rows));
    if (is_of_keys) row = shared_row_of_key(b, row);
    write_shared(b, shared_address(b, array, row, copy->pitch, vector),
                 ir_get(b->ir, copy->variables[i]));
    ir_end_if(b->ir, after);
  }
}

static Value is_tame(const Block *b, const Copy *copy, Value so_far) {
  for (int i = 0; i < copy->count; ++i) {
    Value lanes = emit_is_tame(b->ir, ir_get(b->ir, copy->variables[i]));
    so_far = ir_binary(b->ir, LLVMAnd, so_far, emit_all_lanes(b->ir, lanes));
  }
  return so_far;
}

// The thread's i-th row in the block.
static Affine own_row(const Block *b, int i) {
  return plus(b->row_thread, (int64_t)i * b->t->row_threads);
}

static Affine own_query(const Block *b, int i) {
  return affine_add(b->ir, b->first_query, 1, own_row(b, i));
}

static Affine own_key_vector(const Block *b, int key) {
  return plus(b->key_thread, (int64_t)(key / VECTOR_FLOATS) * b->t->key_threads);
}

// The thread's scores of a row, from that key on. Returns whether they are inside.
static Value find_scores(const Block *b, Affine step, int row, int key, Index **index) {
  const Affine vector =
      affine_add(b->ir, own_key_vector(b, key), b->step_keys / VECTOR_FLOATS, step);
  const Piece piece = piece_of(b, vector, key % VECTOR_FLOATS, b->a->sizes.keys);
  *index =
      attention_index(b->e, b->head, clamped(b, own_query(b, row), b->a->sizes.queries), piece.at);
  return piece.is_inside;
}

typedef void Term(const Block *b, Affine position, const Value *variables);

static void emit_terms(const Block *b, int count, int multiplies, Term *term,
                       const Value *variables) {
  const int unroll = (int)clamp_int(MULTIPLIES_IN_A_TRIP / multiplies, 1, count);
  const int trips = count / unroll;
  const Loop loop = ir_begin_count(b->ir, trips);
  for (int i = 0; i < unroll; ++i)
    term(b, affine_scale(b->ir, affine_variable(loop.counter, trips), unroll, i), variables);
  ir_end_loop(b->ir, loop);
  for (int i = trips * unroll; i < count; ++i) term(b, affine_constant(i), variables);
}

static void add_product(const Ir *ir, Value variable, Value x, Value y) {
  ir_set(ir, variable, emit_multiply_add(ir, HLO_F32, x, y, ir_get(ir, variable)));
}

static void add_to_scores(const Block *b, Affine vector, const Value *scores) {
  const GpuAttentionTile *t = b->t;
  Value *keys = ARENA_ARRAY(b->ir->arena, Value, t->keys);
  for (int k = 0; k < t->keys; ++k) {
    keys[k] = read_shared(b, b->shared_step, plus(b->key_thread, (int64_t)k * t->key_threads),
                          t->depth_pitch, vector);
  }
  for (int i = 0; i < t->rows; ++i) {
    Value query = read_shared(b, b->shared_queries, own_row(b, i), t->depth_pitch, vector);
    for (int lane = 0; lane < VECTOR_FLOATS; ++lane) {
      for (int k = 0; k < t->keys; ++k) {
        add_product(b->ir, scores[i * t->keys + k], ir_lane(b->ir, query, lane),
                    ir_lane(b->ir, keys[k], lane));
      }
    }
  }
}

static Affine own_value_vector(const Block *b, int v) {
  return plus(b->value_thread, (int64_t)v * b->t->value_threads);
}

static void add_to_sums(const Block *b, Affine position, const Value *sums) {
  const GpuAttentionTile *t = b->t;
  const Affine vector =
      affine_add(b->ir, b->key_group, t->key_threads / t->value_threads, position);
  Value *terms = ARENA_ARRAY(b->ir->arena, Value, t->rows);
  for (int i = 0; i < t->rows; ++i)
    terms[i] = read_shared(b, b->shared_terms, own_row(b, i), t->term_pitch, vector);
  for (int lane = 0; lane < VECTOR_FLOATS; ++lane) {
    const Affine key = affine_scale(b->ir, vector, VECTOR_FLOATS, lane);
    for (int v = 0; v < t->value_vectors; ++v) {
      Value values = read_shared(b, b->shared_step, key, t->value_pitch, own_value_vector(b, v));
      for (int i = 0; i < t->rows; ++i) {
        add_product(b->ir, sums[i * t->value_vectors + v],
                    ir_splat(b->ir, ir_lane(b->ir, terms[i], lane), VECTOR_FLOATS), values);
      }
    }
  }
}

static Value greater(const Ir *ir, Value x, Value y) {
  return ir_intrinsic(ir, "llvm.maxnum", IR_LIST(x, y));
}

static Value add(const Ir *ir, Value x, Value y) { return ir_binary(ir, LLVMFAdd, x, y); }

// Over the threads that have the same rows, and whose keys differ in the bits from `first` on.
static Value combine_threads(const Block *b, Value x, int first,
                             Value combine(const Ir *, Value, Value)) {
  for (int bit = first; bit < b->t->key_threads; bit *= 2)
    x = combine(b->ir, x, emit_shuffle_xor(b->ir, x, 2 * bit));
  return x;
}

static Value exp_of_difference(const Block *b, Value x, Value greatest) {
  Value exponent =
      ir_binary(b->ir, LLVMFMul, ir_binary(b->ir, LLVMFSub, x, greatest), number(b, M_LOG2E));
  return ir_intrinsic(b->ir, "llvm.nvvm.ex2.approx.ftz", IR_LIST(exponent));
}

static void scale_variable(const Ir *ir, Value variable, Value factor) {
  Value x = ir_get(ir, variable);
  ir_set(ir, variable, ir_binary(ir, LLVMFMul, x, ir_splat(ir, factor, ir_lanes(x))));
}

static Value *logits_of_row(const Block *b, Affine step, int row, const Value *scores) {
  const Ir *ir = b->ir;
  const int lanes = piece_lanes(b->a->sizes.keys);
  Value *logits = ARENA_ARRAY(ir->arena, Value, b->t->keys);
  for (int k = 0; k < b->t->keys; k += lanes) {
    Index *index = NULL;
    Value is_key = find_scores(b, step, row, k, &index);
    for (int i = k; i < k + lanes; ++i) logits[i] = ir_get(ir, scores[i]);
    Value piece = emit_logits(b->e, b->a, index, ir_concatenate(ir, logits + k, lanes));
    piece = ir_select(ir, is_key, piece, ir_float_like(ir, piece, -INFINITY));
    for (int i = 0; i < lanes; ++i) logits[k + i] = ir_lane(ir, piece, i);
  }
  return logits;
}

static void advance_softmax(const Block *b, int row, const Value *logits) {
  const Ir *ir = b->ir;
  const GpuAttentionTile *t = b->t;
  Value before = ir_get(ir, b->greatest[row]), greatest = before;
  for (int k = 0; k < t->keys; ++k) greatest = greater(ir, greatest, logits[k]);
  greatest = combine_threads(b, greatest, 1, greater);
  ir_set(ir, b->greatest[row], greatest);
  if (b->steps > 1) {
    Value factor = exp_of_difference(b, before, greatest);
    scale_variable(ir, b->totals[row], factor);
    for (int v = 0; v < t->value_vectors; ++v)
      scale_variable(ir, b->sums[row * t->value_vectors + v], factor);
  }
  for (int k = 0; k < t->keys; k += VECTOR_FLOATS) {
    Value terms[VECTOR_FLOATS];
    for (int i = 0; i < VECTOR_FLOATS; ++i)
      terms[i] = exp_of_difference(b, logits[k + i], greatest);
    Value total = add(ir, add(ir, terms[0], terms[1]), add(ir, terms[2], terms[3]));
    ir_set(ir, b->totals[row], add(ir, ir_get(ir, b->totals[row]), total));
    write_shared(
        b, shared_address(b, b->shared_terms, own_row(b, row), t->term_pitch, own_key_vector(b, k)),
        ir_concatenate(ir, terms, VECTOR_FLOATS));
  }
}

static Value are_logits_negligible(const Block *b, Affine step) {
  Value all = LLVMConstAllOnes(ir_int_type(b->ir, 1));
  for (int i = 0; i < b->t->rows; ++i) {
    for (int k = 0; k < b->t->keys; k += piece_lanes(b->a->sizes.keys)) {
      Index *index = NULL;
      find_scores(b, step, i, k, &index);
      Value lanes = emit_is_negligible(b->e, b->a, index, ir_get(b->ir, b->greatest[i]));
      all = ir_binary(b->ir, LLVMAnd, all, emit_all_lanes(b->ir, lanes));
    }
  }
  return all;
}

// Holds a barrier. A skipped step has no other, so successive steps vote in different places.
static Value do_all_agree(const Block *b, Affine step, Value vote) {
  const Ir *ir = b->ir;
  const int warps = b->threads / WARP_THREADS;
  for (int bit = 1; bit < WARP_THREADS; bit *= 2)
    vote = ir_binary(ir, LLVMAnd, vote, emit_shuffle_xor(ir, vote, bit));
  Value turn = ir_with_int(ir, LLVMAnd, affine_value(ir, &step), 1);
  Value votes = ir_offset(ir, b->shared_votes, HLO_PRED, ir_with_int(ir, LLVMMul, turn, warps));
  Value warp = affine_value(ir, &b->thread);
  const Affine lane = affine_take_digit(ir, &warp, WARP_THREADS);
  LLVMBasicBlockRef after = ir_begin_if(ir, is_inside(b, lane, 1));
  ir_store(ir, HLO_PRED, vote, ir_offset(ir, votes, HLO_PRED, warp));
  ir_end_if(ir, after);
  emit_barrier(ir);
  return emit_all_lanes(ir, ir_load(ir, HLO_PRED, warps, votes));
}

// Waits until no thread reads the last step's values and terms.
static Value begin_step(const Block *b, Affine step, const Copy *keys, const Copy *values,
                        Value are_queries_tame) {
  const Ir *ir = b->ir;
  if (!b->a->skips_steps) {
    if (b->steps > 1) emit_barrier(ir);
    return LLVMConstAllOnes(ir_int_type(ir, 1));
  }
  Value vote = ir_variable(ir, are_logits_negligible(b, step));
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_get(ir, vote));
  ir_set(ir, vote, is_tame(b, values, is_tame(b, keys, are_queries_tame)));
  ir_end_if(ir, after);
  return LLVMBuildNot(ir->builder, do_all_agree(b, step, ir_get(ir, vote)), "");
}

static void emit_steps(const Block *b) {
  const Ir *ir = b->ir;
  const GpuAttentionTile *t = b->t;
  const Copy queries = new_copy(b, b->a->queries, b->queries, b->depth_vectors, t->depth_pitch);
  const Copy keys = new_copy(b, b->a->keys, b->step_keys, b->depth_vectors, t->depth_pitch);
  const Copy values =
      new_copy(b, b->a->values, b->step_keys, t->value_vectors * t->value_threads, t->value_pitch);
  fetch(b, &queries, b->first_query);
  fetch(b, &keys, affine_constant(0));
  if (b->steps == 1) fetch(b, &values, affine_constant(0));
  deposit(b, &queries, b->shared_queries, false);
  Value are_queries_tame = is_tame(b, &queries, LLVMConstAllOnes(ir_int_type(ir, 1)));

  const Loop loop = ir_begin_count(ir, b->steps);
  const Affine step = affine_variable(loop.counter, b->steps);
  if (b->steps > 1) fetch(b, &values, affine_scale(ir, step, b->step_keys, 0));
  Value is_needed = begin_step(b, step, &keys, &values, are_queries_tame);
  LLVMBasicBlockRef after = ir_begin_if(ir, is_needed);
  deposit(b, &keys, b->shared_step, true);
  emit_barrier(ir);
  const Value *scores = new_variables(ir, t->rows * t->keys, number(b, 0));
  emit_terms(b, b->depth_vectors, VECTOR_FLOATS * t->rows * t->keys, add_to_scores, scores);
  emit_barrier(ir);
  deposit(b, &values, b->shared_step, false);
  for (int i = 0; i < t->rows; ++i)
    advance_softmax(b, i, logits_of_row(b, step, i, &scores[(ptrdiff_t)i * t->keys]));
  ir_end_if(ir, after);

  if (b->steps > 1)
    fetch(b, &keys, affine_scale(ir, clamped(b, plus(step, 1), b->steps), b->step_keys, 0));
  after = ir_begin_if(ir, is_needed);
  emit_barrier(ir);
  emit_terms(b, t->keys * t->value_threads / VECTOR_FLOATS,
             VECTOR_FLOATS * VECTOR_FLOATS * t->rows * t->value_vectors, add_to_sums, b->sums);
  ir_end_if(ir, after);
  ir_end_loop(ir, loop);
}

// A group of threads that has summed only some keys gets the others' sums. Returns the totals.
static Value *gather_sums(const Block *b) {
  const Ir *ir = b->ir;
  Value *totals = ARENA_ARRAY(ir->arena, Value, b->t->rows);
  for (int i = 0; i < b->t->rows; ++i)
    totals[i] = combine_threads(b, ir_get(ir, b->totals[i]), 1, add);
  for (int i = 0; i < b->t->rows * b->t->value_vectors; ++i) {
    Value lanes[VECTOR_FLOATS];
    for (int lane = 0; lane < VECTOR_FLOATS; ++lane) {
      lanes[lane] =
          combine_threads(b, ir_lane(ir, ir_get(ir, b->sums[i]), lane), b->t->value_threads, add);
    }
    ir_set(ir, b->sums[i], ir_concatenate(ir, lanes, VECTOR_FLOATS));
  }
  return totals;
}

static void mend_blind_rows(const Block *b, const Value *totals) {
  const Ir *ir = b->ir;
  const int lanes = piece_lanes(b->a->sizes.width);
  Value any = totals[0];
  for (int i = 1; i < b->t->rows; ++i) any = add(ir, any, totals[i]);
  LLVMBasicBlockRef after = ir_begin_unlikely_if(ir, emit_needs_blind_sums(ir, any));
  for (int v = 0; v < b->t->value_vectors; ++v) {
    Value pieces[VECTOR_FLOATS];
    for (int lane = 0; lane < VECTOR_FLOATS; lane += lanes) {
      const Piece piece = piece_of(b, own_value_vector(b, v), lane, b->a->sizes.width);
      pieces[lane] = emit_blind_sums(b->e, b->a, b->head, piece.at, NULL);
    }
    Value blind = ir_concatenate(ir, pieces, VECTOR_FLOATS / lanes);
    for (int i = 0; i < b->t->rows; ++i) {
      Value sums = b->sums[i * b->t->value_vectors + v];
      ir_set(ir, sums,
             ir_select(ir, emit_needs_blind_sums(ir, totals[i]), blind, ir_get(ir, sums)));
    }
  }
  ir_end_if(ir, after);
}

static void store_row(const Block *b, int row, Value total, const Value *outputs) {
  const Ir *ir = b->ir;
  const AttentionSizes *sizes = &b->a->sizes;
  const int lanes = piece_lanes(sizes->width);
  Value inverse = emit_inverse_total(ir, b->a, total);
  Value is_query = is_inside(b, own_query(b, row), sizes->queries);
  for (int v = 0; v < b->t->value_vectors; ++v) {
    Value sums = b->sums[row * b->t->value_vectors + v];
    scale_variable(ir, sums, inverse);
    for (int lane = 0; lane < VECTOR_FLOATS; lane += lanes) {
      const Piece piece = piece_of(b, own_value_vector(b, v), lane, sizes->width);
      LLVMBasicBlockRef after = ir_begin_if(ir, ir_binary(ir, LLVMAnd, is_query, piece.is_inside));
      Index *index =
          attention_index(b->e, b->head, clamped(b, own_query(b, row), sizes->queries), piece.at);
      store_average(b->e, b->a, index, ir_pick_lanes(ir, ir_get(ir, sums), lane, 1, lanes),
                    outputs);
      ir_end_if(ir, after);
    }
  }
}

static void place_thread(Block *b, const Thread *thread, int64_t blocks_of_a_head) {
  const Ir *ir = b->ir;
  const GpuAttentionTile *t = b->t;
  const int64_t heads = b->a->sizes.heads;
  b->thread = affine_variable(thread->in_block, b->threads);
  Value rest = thread->in_block;
  const Affine in_pair = affine_take_digit(ir, &rest, 2);
  b->key_thread = affine_take_digit(ir, &rest, t->key_threads);
  b->row_thread = affine_add(ir, in_pair, 2, affine_variable(rest, t->row_threads / 2));
  rest = affine_value(ir, &b->key_thread);
  b->value_thread = affine_take_digit(ir, &rest, t->value_threads);
  b->key_group = affine_variable(rest, t->key_threads / t->value_threads);
  rest = thread->block;
  Affine in_head;
  if (b->a->skips_steps) {
    // A causal mask leaves the last queries the most work, so they start first.
    b->head = affine_take_digit(ir, &rest, heads);
    in_head = affine_variable(ir_binary(ir, LLVMSub, ir_index(ir, blocks_of_a_head - 1), rest),
                              blocks_of_a_head);
  } else {
    in_head = affine_take_digit(ir, &rest, blocks_of_a_head);
    b->head = affine_variable(rest, heads);
  }
  b->first_query = affine_scale(ir, in_head, b->queries, 0);
}

void emit_attention(GpuCode *code) {
  const Ir *ir = code->ir;
  const Attention *a = code->kernel->as.attention;
  const GpuAttentionTile *t = &a->gpu;
  Block b = {.ir = ir,
             .a = a,
             .t = t,
             .threads = t->row_threads * t->key_threads,
             .queries = t->row_threads * t->rows,
             .step_keys = t->key_threads * t->keys,
             .depth_vectors = (int)ceil_div(a->sizes.depth, VECTOR_FLOATS)};
  b.steps = ceil_div(a->sizes.keys, b.step_keys);
  const int64_t blocks_of_a_head = ceil_div(a->sizes.queries, b.queries);
  Thread thread = begin_blocks(code, a->sizes.heads * blocks_of_a_head, b.threads);
  b.e = &thread.emitter;
  place_thread(&b, &thread, blocks_of_a_head);
  b.shared_queries = declare_shared_elements(ir, HLO_F32, (int64_t)b.queries * t->depth_pitch);
  b.shared_step =
      declare_shared_elements(ir, HLO_F32, b.step_keys * max_int(t->depth_pitch, t->value_pitch));
  b.shared_terms = declare_shared_elements(ir, HLO_F32, (int64_t)b.queries * t->term_pitch);
  b.shared_votes = declare_shared_elements(ir, HLO_PRED, 2 * b.threads / WARP_THREADS);
  b.greatest = new_variables(ir, t->rows, number(&b, -FLT_MAX));
  b.totals = new_variables(ir, t->rows, number(&b, 0));
  b.sums = new_variables(ir, t->rows * t->value_vectors, zero_vector(&b));
  emit_steps(&b);
  const Value *totals = gather_sums(&b);
  return_unless(ir, is_inside(&b, b.key_group, 1));
  if (a->zeroes_blind_rows) mend_blind_rows(&b, totals);
  for (int i = 0; i < t->rows; ++i) store_row(&b, i, totals[i], thread.outputs);
  end_kernel(code, &thread);
}
