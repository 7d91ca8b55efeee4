// Shares out a block's threads, registers and shared memory.
#include "compiler/block_loop/analysis.h"
#include "compiler/support/integer.h"

enum {
  // Of a thread's 255. The rest of the body needs the others.
  WEIGHT_REGISTERS = 200,
  // A few more are still better than reading weights in each trip, even if some of them spill.
  MOST_WEIGHT_REGISTERS = 228,
  MOST_COLUMNS = 16,
  MOST_SLICES = 16,
  TERMS_FOR_A_THREAD = 16,
  SCHEDULERS = 4,
  CYCLES_TO_ADD_A_SLICE = 12,
};

static int choose_threads(const BlockLoop *loop) {
  int64_t wanted = 1;
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    const int64_t slices =
        stage->kind == STAGE_PRODUCT ? ceil_div(terms_of(stage->value), TERMS_FOR_A_THREAD) : 1;
    wanted = max_int(wanted, stage->count * slices);
  }
  return (int)min_int(round_up(wanted, WARP), MOST_THREADS);
}

// More columns for a thread mean fewer loads of the vector, but more slices to add up.
static void choose_tile(Stage *stage, int threads) {
  enum { CYCLES_TO_LOAD_A_GROUP = 2 };
  int64_t least = INT64_MAX;
  for (int columns = 1; columns <= MOST_COLUMNS; ++columns) {
    const int lanes = (int)ceil_div(stage->count, columns);
    for (int slices = 1; slices <= MOST_SLICES && slices * lanes <= threads; ++slices) {
      const int64_t terms = round_up(ceil_div(terms_of(stage->value), slices), PRODUCT_GROUP);
      const int64_t warps = threads / WARP;
      const int64_t cycles = ceil_div(warps, SCHEDULERS) * terms * columns +
                             warps * terms / PRODUCT_GROUP * CYCLES_TO_LOAD_A_GROUP / SCHEDULERS +
                             (int64_t)slices * CYCLES_TO_ADD_A_SLICE;
      if (cycles >= least) continue;
      least = cycles;
      stage->product.lanes = lanes;
      stage->product.columns = columns;
      stage->product.slices = slices;
      stage->product.terms = (int)terms;
    }
  }
}

static int64_t give_room(const BlockLoop *loop) {
  for (int i = 0; i < loop->stages.count; ++i) {
    Stage *stage = loop->stages.at[i];
    const BlockProduct *product = &stage->product;
    if (stage->kind == STAGE_PRODUCT) {
      choose_tile(stage, loop->threads);
      stage->room = stage->count * product->slices;
      Stage *vector = product_vector(loop, product);
      vector->room = max_int(vector->room, (int64_t)product->slices * product->terms);
    } else if (stage->kind != STAGE_SEQUENCE && stage->count > 1) {
      stage->room = max_int(stage->room, stage->count);
    }
  }
  int64_t bytes = 0;
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    const int64_t arrays = stage->kind == STAGE_STATE ? 2 : 1;
    bytes += round_up(arrays * stage->room * hlo_type_bytes(hlo_type(stage->value)), 16);
  }
  return bytes;
}

static bool has_fixed_weights(const Analysis *a, const Stage *stage) {
  return stage->kind == STAGE_PRODUCT &&
         a->variations[stage->value->operands[1]->position] == VARIES_NEVER;
}

// It counts in groups, for each thread.
static void keep_weights(const Analysis *a, int64_t shared_bytes) {
  const BlockLoop *loop = a->result;
  int64_t registers = WEIGHT_REGISTERS / PRODUCT_GROUP, wanted = 0;
  int64_t shared = shared_bytes / loop->threads / PRODUCT_GROUP / (int64_t)sizeof(float);
  for (int i = 0; i < loop->stages.count; ++i) {
    const BlockProduct *p = &loop->stages.at[i]->product;
    if (has_fixed_weights(a, loop->stages.at[i]))
      wanted += (int64_t)p->terms / PRODUCT_GROUP * p->columns;
  }
  if (wanted - shared <= MOST_WEIGHT_REGISTERS / PRODUCT_GROUP)
    registers = max_int(registers, wanted - shared);
  for (int i = 0; i < loop->stages.count; ++i) {
    if (!has_fixed_weights(a, loop->stages.at[i])) continue;
    BlockProduct *p = &loop->stages.at[i]->product;
    p->kept_terms = (int)min_int(p->terms, (registers + shared) / p->columns * PRODUCT_GROUP);
    const int64_t groups = (int64_t)p->kept_terms / PRODUCT_GROUP * p->columns;
    p->shared_groups = (int)max_int(0, groups - registers);
    registers -= groups - p->shared_groups;
    shared -= p->shared_groups;
  }
}

bool divide_block(const Analysis *a) {
  a->result->threads = choose_threads(a->result);
  const int64_t bytes = give_room(a->result);
  if (bytes > MOST_SHARED_BYTES) return false;
  keep_weights(a, MOST_SHARED_BYTES - bytes);
  return true;
}
