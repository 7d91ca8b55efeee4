// A CPU's tile for attention is the widest that its registers hold. A task then takes as many tiles
// of queries as its stack allows, since they share the copying of keys and values.
#include "compiler/select/attention.h"
#include "compiler/select/contraction.h"
#include "compiler/support/integer.h"

enum {
  TILE_ROWS = 6,   // Even, since keys are taken in pairs.
  STEP_TILES = 8,  // Its keys are whole vectors of any length.
  MOST_TILES_IN_ONE_STEP = 11,
  MOST_STACK_BYTES = 108 * 1024,
  // WebAssembly has few and narrow registers, and by default a stack of 64 KiB.
  SMALL_REGISTER_BYTES = 256,
  SMALL_STACK_BYTES = 32 * 1024,
  TASKS_TO_SHARE = 8,
  // For few queries:
  MOST_STATE_BYTES = 16 * 1024,
  LEAST_KEYS_OF_A_PART = 64,
  MOST_QUERIES_IN_PARTS = 32,
};

static int64_t stack_bytes(const AttentionSizes *s, const CpuAttentionTile *t) {
  const int64_t queries = (int64_t)t->vectors * t->lanes, keys = (int64_t)t->step_tiles * t->rows;
  const int64_t state = s->depth / t->word_features + s->width + 2;
  return (t->task_tiles * queries * state +
          keys * ((s->depth + s->width) / t->word_features + queries)) *
         (int64_t)sizeof(float);
}

// The size of the fewest nearly equal parts that are no larger than `most`.
static int even_share(int64_t total, int64_t most) {
  return (int)ceil_div(total, ceil_div(total, most));
}

CpuAttentionTile choose_cpu_attention_tile(const AttentionSizes *sizes, HloType factor_type,
                                           const Device *device) {
  const Cpu *cpu = &device->cpu;
  const int64_t budget = cpu->vector_registers * cpu->vector_bytes > SMALL_REGISTER_BYTES
                             ? MOST_STACK_BYTES
                             : SMALL_STACK_BYTES;
  const int64_t key_tiles = ceil_div(sizes->keys, TILE_ROWS);
  CpuAttentionTile t = {
      .multiply = word_multiply_for(device, factor_type),
      .word_features = (int)sizeof(float) / hlo_type_bytes(factor_type),
      .lanes = device_lanes(device, sizeof(float)),
      .rows = TILE_ROWS,
      .step_tiles = key_tiles <= MOST_TILES_IN_ONE_STEP ? (int)key_tiles : STEP_TILES,
      .task_tiles = 1};
  // Each vector takes a register for each row and one to be loaded into. Two are for broadcasts.
  t.vectors = (cpu->vector_registers - 2) / (TILE_ROWS + 1);
  if (stack_bytes(sizes, &t) > budget) t.step_tiles = (int)min_int(t.step_tiles, STEP_TILES);
  while (t.step_tiles > 1 && stack_bytes(sizes, &t) > budget &&
         t.step_tiles / 2 * t.rows % t.lanes == 0)
    t.step_tiles /= 2;
  while (t.vectors > 1 && stack_bytes(sizes, &t) > budget) t.vectors--;
  t.vectors = even_share(ceil_div(sizes->queries, t.lanes), t.vectors);
  const int64_t tiles = ceil_div(sizes->queries, (int64_t)t.vectors * t.lanes);
  t.task_tiles = (int)clamp_int(sizes->heads * tiles / TASKS_TO_SHARE, 1, min_int(tiles, budget));
  while (t.task_tiles > 1 && stack_bytes(sizes, &t) > budget) t.task_tiles--;
  // A few tasks that are odd in number would leave one of two threads waiting for long.
  const int64_t tasks = sizes->heads * ceil_div(tiles, t.task_tiles);
  if (tasks % 2 != 0 && tasks / 2 < TASKS_TO_SHARE) t.task_tiles = (int)ceil_div(t.task_tiles, 2);
  t.task_tiles = even_share(tiles, t.task_tiles);
  return t;
}

FewQueryTile choose_few_query_tile(const AttentionSizes *sizes, const Device *device) {
  // A tile's sums, one factor of each row, and one of a column fill the registers.
  enum { WANTED_COLUMNS = 4 };
  const int registers = device->cpu.vector_registers - 1;
  const int64_t most_rows = clamp_int(registers / (WANTED_COLUMNS + 1), 1, MOST_FEW_QUERY_ROWS);
  FewQueryTile t = {.lanes = device_lanes(device, sizeof(float)),
                    .rows = even_share(sizes->queries, most_rows),
                    .columns = MOST_FEW_QUERY_COLUMNS,
                    .parts = 1};
  while (t.columns > 1 && t.rows * (t.columns + 1) > registers) t.columns /= 2;
  const int64_t tile_bytes = t.rows * (sizes->depth + sizes->width) * (int64_t)sizeof(float);
  const int64_t most_tiles = device_is_microcontroller(device) ? 1 : MOST_STATE_BYTES / tile_bytes;
  t.task_tiles = even_share(ceil_div(sizes->queries, t.rows), max_int(most_tiles, 1));
  while (!device_is_microcontroller(device) && sizes->queries <= MOST_QUERIES_IN_PARTS &&
         sizes->heads * t.parts < TASKS_TO_SHARE &&
         sizes->keys / t.parts / 2 >= LEAST_KEYS_OF_A_PART)
    t.parts *= 2;
  return t;
}

int64_t attention_scratch_bytes(const Attention *a) {
  if (a->few.parts <= 1) return 0;
  // Each row has its sums, its greatest logit and its total.
  return a->sizes.heads * a->few.parts * a->sizes.queries * (a->sizes.width + 2) *
         (int64_t)sizeof(float);
}
