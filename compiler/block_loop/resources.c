// Shares out a block's threads, registers and shared memory.
#include "compiler/block_loop/analysis.h"
#include "compiler/support/integer.h"

enum {
  // Of a thread's 255. The rest of the body needs the others.
  WEIGHT_REGISTERS = 208,
  // A few more are still better than reading weights in each trip, even if some of them spill.
  SPARE_REGISTERS = 16,
  MOST_COLUMNS = 16,
  MOST_SLICES = 16,
  TERMS_FOR_A_THREAD = 16,
  SCHEDULERS = 4,
  CYCLES_TO_ADD_A_SLICE = 12,
};

static int64_t depth_of(const Stage *stage) {
  return hlo_element_count(stage->value->operands[1]) / stage->count;
}

static int choose_threads(const BlockLoop *loop) {
  int64_t wanted = 1;
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    const int64_t slices =
        stage->kind == STAGE_PRODUCT ? ceil_div(depth_of(stage), TERMS_FOR_A_THREAD) : 1;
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
      const int64_t terms = round_up(ceil_div(depth_of(stage), slices), PRODUCT_GROUP);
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

// Takes as many whole groups of terms as the budget, in weights for each thread, has left.
static int take_terms(const BlockProduct *product, int64_t *budget) {
  const int64_t left = product->terms - product->register_terms - product->shared_terms;
  const int64_t terms = min_int(left, *budget / product->columns / PRODUCT_GROUP * PRODUCT_GROUP);
  *budget -= terms * product->columns;
  return (int)terms;
}

static void keep_weights(const Analysis *a, int64_t shared_bytes) {
  const BlockLoop *loop = a->result;
  int64_t registers = WEIGHT_REGISTERS;
  int64_t shared = shared_bytes / loop->threads / (int64_t)sizeof(float);
  for (int round = 0; round < 2; ++round, registers += SPARE_REGISTERS) {
    for (int i = 0; i < loop->stages.count; ++i) {
      Stage *stage = loop->stages.at[i];
      if (stage->kind != STAGE_PRODUCT ||
          a->variations[stage->value->operands[1]->position] != VARIES_NEVER) {
        continue;
      }
      BlockProduct *product = &stage->product;
      const int64_t left = product->terms - product->register_terms - product->shared_terms;
      if (round > 0 && left * product->columns > registers) continue;
      product->register_terms += take_terms(product, &registers);
      product->shared_terms += take_terms(product, &shared);
    }
  }
}

bool divide_block(const Analysis *a) {
  a->result->threads = choose_threads(a->result);
  const int64_t bytes = give_room(a->result);
  if (bytes > MOST_SHARED_BYTES) return false;
  keep_weights(a, MOST_SHARED_BYTES - bytes);
  return true;
}
