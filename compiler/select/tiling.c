// Two choices, both for one contraction on one CPU.
//
// The tile: each term costs `vectors` loads of weights, `rows` broadcasts of inputs, and
// rows x vectors multiplies, whose sums must all stay in registers. Every shape that fits is costed
// over a whole line, ragged edges included, and the cheapest wins.
//
// The blocks: a task is a run of tiles by a run of columns. It is sized so that what it reads more
// than once stays in the L2 cache. No block divides the terms, so each sum is finished, and its
// epilogue done, while it is still in a register.
#include "compiler/select/tiling.h"

#include <math.h>

#include "compiler/device/costs.h"
#include "compiler/support/integer.h"

enum {
  CACHE_LINE_BYTES = 64,
  TASKS_TO_SHARE = 16,
  LEAST_PACKING_TASKS = 4,
  MOST_STREAMS = 6,  // Each has scales beside it, and a CPU follows only so many.
  LEAST_TERMS_IN_A_SET = 6
};

// Those of a CPU without vectors are the ones that its addresses leave.
static int registers_for(const Contraction *c, const Device *device) {
  enum { INTEGER_REGISTERS = 11 };
  return device_is_microcontroller(device) && !hlo_type_is(c->sum_type, HLO_KIND_FLOAT)
             ? INTEGER_REGISTERS
             : device->cpu.vector_registers;
}

int accumulator_sets(const Contraction *c, const Device *device, int64_t sums) {
  if (sums_in_core_registers(c, device) || has_quantised_input(c)) return 1;
  const CoreCosts *core = &device_costs(device)->core;
  const int64_t wanted =
      ceil_div((int64_t)(core->multiplies_per_cycle * core->multiply_latency), sums);
  const int64_t fitting = device->cpu.vector_registers * 3 / 4 / sums;
  return (int)clamp_int(min_int(min_int(wanted, fitting), c->weights.terms / LEAST_TERMS_IN_A_SET),
                        1, MAX_ACCUMULATOR_SETS);
}

// Rows that are a multiple of the cache's way size apart evict each other.
static bool rows_conflict(const Contraction *c, const Device *device, int64_t rows) {
  const int64_t way_bytes = device->cpu.l1_bytes / device->cpu.l1_ways;
  const int64_t distance = c->row.stride * c->row.input_pitch * hlo_type_bytes(c->input_type);
  if (distance < CACHE_LINE_BYTES || way_bytes == 0) return false;
  int in_first_set = 0;
  for (int64_t row = 0; row < rows; ++row) {
    in_first_set += row * distance % way_bytes < CACHE_LINE_BYTES;
  }
  return in_first_set >= device->cpu.l1_ways;
}

// Of one term of one tile.
static double term_cycles(const Contraction *c, const Device *device, int lanes, int64_t rows,
                          int64_t vectors) {
  const CoreCosts *core = &device_costs(device)->core;
  const double loads = (double)(rows + vectors);
  const int64_t term_bytes = vectors * lanes * weight_element_bytes(&c->weights);
  // Narrow weights are taken apart once for all the rows, and a row's scales once for its vectors.
  const double widening = (has_narrow_weights(c) ? core->widening * (double)vectors : 0) +
                          (has_quantised_input(c) ? core->widening * (double)rows : 0);
  double cycles =
      fmax((double)(rows * vectors) / core->multiplies_per_cycle, loads / core->loads_per_cycle) +
      widening;
  cycles = fmax(cycles, core->multiply_latency / accumulator_sets(c, device, rows * vectors));
  if (c->weights.terms * c->columns * weight_element_bytes(&c->weights) >
      device->cpu.l1_bytes / 2) {
    cycles = fmax(cycles, (double)term_bytes / core->l2_bytes_per_cycle);
  }
  if (rows_conflict(c, device, rows)) cycles *= 2;
  if (c->weights.terms * term_bytes > device->cpu.l2_bytes * 3 / 4) cycles *= 1.5;
  return cycles + core->load_overhead * loads + core->term_overhead;
}

// Of one term of a line that is cut into `tiles` nearly equal tiles.
static double line_cycles(const Contraction *c, const Device *device, int lanes, int64_t tiles,
                          int64_t vectors) {
  const int64_t all_vectors = ceil_div(c->columns, lanes);
  const int64_t whole_tiles = all_vectors / vectors;
  const int64_t taller_tiles = c->row.outputs % tiles;
  double cycles = 0;
  for (int taller = 0; taller < 2; ++taller) {
    const int64_t rows = c->row.outputs / tiles + taller;
    double across = (double)whole_tiles * term_cycles(c, device, lanes, rows, vectors);
    if (all_vectors % vectors != 0)
      across += term_cycles(c, device, lanes, rows, all_vectors % vectors);
    cycles += across * (double)(taller ? taller_tiles : tiles - taller_tiles);
  }
  return cycles;
}

static bool needs_register_for_product(const Contraction *c, const Device *device) {
  if (c->multiply == NULL || c->multiply->operation == ADDS_WIDE_HALVES)
    return !device->cpu.has_fma;
  const WordOperation operation = c->multiply->operation;
  return operation == SUMS_HALVES || operation == WIDENS_PAIRS || operation == ADDS_WIDENED_PAIRS ||
         operation == ADDS_ACROSS_WORDS;
}

// One row by narrow weights is a step of a model that is too large for any cache.
static bool streams_weights(const Contraction *c) {
  return has_narrow_weights(c) && c->lines * c->row.outputs == 1;
}

static void choose_tile(const Contraction *c, const Device *device, Tiling *tiling) {
  const int64_t panel = c->weights.panel_width;
  const int factor = factor_registers(c);
  // The broadcast input, a product, and the constant that takes words apart or sums pairs of bytes.
  const int spare_registers =
      (c->multiply != NULL ? factor : 1) + needs_register_for_product(c, device) +
      (c->weights.has_nibbles || unpacks_words(c) ||
       (c->multiply != NULL && (c->multiply->operation == SUMS_HALVES || word_passes(c) > 1)));
  double least_cycles = INFINITY;
  const int64_t most_columns =
      streams_weights(c) ? min_int(c->columns, MOST_STREAMS * panel) : c->columns;
  for (int vectors = 1; vectors <= min_int(MAX_TILE_VECTORS, ceil_div(most_columns, tiling->lanes));
       ++vectors) {
    const int64_t width = (int64_t)vectors * tiling->lanes;
    // Only then is each vector at the same distance from the start of every tile.
    if (width < c->columns && width % panel != 0 && panel % width != 0) continue;
    const int64_t most_rows =
        clamp_int((registers_for(c, device) - factor * vectors - spare_registers) / vectors, 1,
                  MAX_TILE_ROWS);
    for (int64_t rows = most_rows; rows > 0; --rows) {
      const int64_t tiles = ceil_div(c->row.outputs, rows);
      const double cycles = line_cycles(c, device, tiling->lanes, tiles, vectors);
      if (cycles >= least_cycles) continue;
      least_cycles = cycles;
      tiling->vectors = vectors;
      tiling->tiles_per_line = tiles;
    }
  }
}

// Neighbouring rows share their inputs, which take as many registers as the accumulators.
static void choose_depthwise_tile(const Contraction *c, const Device *device, Tiling *tiling) {
  const int64_t rows = clamp_int((registers_for(c, device) - 4) / (1 + c->row.stride), 1, 8);
  tiling->vectors = 1;
  tiling->tiles_per_line = ceil_div(c->row.outputs, rows);
}

static void choose_scalar_tile(const Contraction *c, Tiling *tiling) {
  tiling->vectors = c->is_depthwise ? 1 : (int)min_int(scalar_tile_columns(c), c->columns);
  tiling->tiles_per_line = ceil_div(c->row.outputs, c->is_depthwise ? 3 : 2);
}

static void cut_segments(const Axis *axis, Tiling *tiling, Arena *arena) {
  const int64_t tiles = tiling->tiles_per_line;
  const int64_t tall_tiles = axis->outputs % tiles;
  // The first row that reads past the input's end.
  const int64_t end_row =
      ceil_div(axis->inputs + axis->padding - (axis->taps - 1) * axis->dilation, axis->stride);
  for (int64_t tile = 0, row = 0; tile < tiles;) {
    const int rows = (int)(axis->outputs / tiles + (tile < tall_tiles));
    const bool touches_padding = row * axis->stride < axis->padding || row + rows > end_row;
    const int64_t alike = (tile < tall_tiles ? tall_tiles : tiles) - tile;
    const int64_t count = touches_padding ? 1 : min_int(alike, (end_row - row) / rows);
    VECTOR_PUSH(arena, &tiling->segments, (Segment){tile, count, row, rows, touches_padding});
    tile += count;
    row += count * rows;
  }
}

static void choose_blocks(const Contraction *c, const Device *device, Tiling *tiling) {
  const int64_t tiles = c->lines * tiling->tiles_per_line;
  const int64_t width = (int64_t)tiling->vectors * tiling->lanes;
  const int64_t column_bytes = c->weights.terms * weight_element_bytes(&c->weights);
  if (c->packs_at_run_time) {
    // A task packs its own columns, so they are whole panels and it takes all of the rows.
    const int64_t unit = round_up(width, c->weights.panel_width);
    const int64_t fitting = min_int(device->cpu.l2_bytes / 4 / column_bytes,
                                    ceil_div(c->columns * c->groups, LEAST_PACKING_TASKS));
    tiling->block_columns = round_up(clamp_int(fitting, 1, c->columns), unit);
    tiling->block_tiles = tiles;
    return;
  }
  if (has_narrow_weights(c) && tiles == 1) {
    tiling->block_columns = width;
    tiling->block_tiles = 1;
    tiling->prefetches = !streams_weights(c);
    if (streams_weights(c) && width % c->weights.panel_width == 0)
      tiling->spread = c->columns / width * c->weights.panel_width;
    return;
  }
  if (c->is_depthwise || c->columns * column_bytes <= device->cpu.l2_bytes / 2) {
    // The weights stay in the cache, so the input and the output pass through it once, in order.
    tiling->block_columns = round_up(c->columns, width);
    tiling->block_tiles = ceil_div(tiles, TASKS_TO_SHARE);
    return;
  }
  tiling->block_columns = width * max_int(1, device->cpu.l2_bytes / 8 / (width * column_bytes));
  const int64_t tile_input_bytes = tiling->segments.at[0].rows * c->row.stride * c->depth *
                                   weights_in_an_element(&c->weights) *
                                   hlo_type_bytes(c->input_type);
  const int64_t blocks = ceil_div(tiles * tile_input_bytes, max_int(1, device->cpu.l2_bytes / 2));
  tiling->block_tiles = ceil_div(tiles, blocks);
  // With a single tile the weights are one stream, which the hardware follows by itself.
  tiling->prefetches = c->weights.form == WEIGHTS_IN_PANELS && tiling->block_tiles > 1;
}

Tiling select_tiling(const Contraction *c, const Device *device, Arena *arena) {
  Tiling tiling = {.lanes = (int)min_int(device_lanes(device, hlo_type_bytes(c->sum_type)),
                                         c->weights.panel_width)};
  if (c->multiply != NULL && c->multiply->lanes > 0)
    tiling.lanes = (int)min_int(tiling.lanes, c->multiply->lanes);
  if (sums_in_core_registers(c, device)) {
    choose_scalar_tile(c, &tiling);
  } else if (c->is_depthwise) {
    choose_depthwise_tile(c, device, &tiling);
  } else {
    choose_tile(c, device, &tiling);
  }
  cut_segments(&c->row, &tiling, arena);
  choose_blocks(c, device, &tiling);
  return tiling;
}
