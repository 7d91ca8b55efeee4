// The loops around the register tile, and the epilogue after it. From the outside in:
//
//   task       a group, a block of tiles and a block of columns; it packs weights that are no
//   constant
//     tile     its line gives the taps that are inside the input
//       segment    one branch for each kind of tile in a line, such as the left edge or the middle
//         columns  whole tiles in a loop, and then a narrower one
//           emit_tile, then the epilogue on its sums
//
// Tasks write disjoint outputs, and each sum has one order, so threads do not change the result.
#include "compiler/codegen/cpu/epilogue.h"
#include "compiler/codegen/cpu/scaled_tile.h"
#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/support/integer.h"

enum { LEAST_ROWS_TO_SHORTEN = 3, FEWEST_WHOLE_TILES = 2 };

// Where the walk is. Each level fills in its part and hands a copy inwards.
typedef struct Walk {
  Epilogue epilogue;
  const Ir *ir;
  const Contraction *c;
  Tile tile;
  TileScales scales;
  Affine output;  // The offset of the tile's first element.
  Value first_column, end_column;
  const Limits *limits;
  Value needed_tiles, needed_columns;  // Null for all.
  Value needed_rows;                   // Null unless the last tile may be a short one.
} Walk;

static Value moved(const Walk *w, HloType type, Value pointer, Affine elements) {
  return ir_offset(w->ir, pointer, type, affine_value(w->ir, &elements));
}

static void move_input(Walk *w, Affine elements) {
  w->tile.input = moved(w, w->c->input_type, w->tile.input, elements);
}

static void store_from_registers(const Walk *w, const TileSums *sums) {
  const int lanes = w->c->tiling.lanes;
  for (int row = 0; row < w->tile.segment->rows; ++row) {
    for (int column = 0; column < w->tile.columns; column += lanes) {
      const int used = (int)min_int(lanes, w->tile.columns - column);
      const Affine offset =
          affine_add(w->ir, w->output, 1,
                     affine_scale(w->ir, affine_lanes(used), 1,
                                  row * w->c->row_output_pitch + tile_column(&w->tile, column)));
      Value sum = ir_pick_lanes(w->ir, sums->at[row][column / lanes], 0, 1, used);
      emit_epilogue(&w->epilogue, &sum, &offset, 1);
    }
  }
}

// A long epilogue is one loop over the sums, so that its code does not grow with the tile.
static void store_through_stack(const Walk *w, const TileSums *sums) {
  const Ir *ir = w->ir;
  const int rows = w->tile.segment->rows;
  const int lanes = w->c->tiling.lanes;
  const int vectors = (int)ceil_div(w->tile.columns, lanes);
  Value spill = ir_stack_slot(
      ir, LLVMArrayType2(LLVMTypeOf(sums->at[0][0]), (uint64_t)rows * (uint64_t)vectors));
  for (int i = 0; i < rows * vectors; ++i) {
    ir_store(ir, w->c->sum_type, sums->at[i / vectors][i % vectors],
             moved(w, w->c->sum_type, spill, affine_constant((int64_t)i * lanes)));
  }
  StoredSums stored = {.address = spill,
                       .row_pitch = (int64_t)vectors * lanes,
                       .most_rows = rows,
                       .columns = w->tile.columns,
                       .output = w->output,
                       .row_output_pitch = w->c->row_output_pitch};
  if (w->tile.spread > 0) {  // The panels of its one row are then taken as rows.
    stored.row_pitch = stored.columns = (int)w->c->weights.panel_width;
    stored.most_rows = w->tile.columns / stored.columns;
    stored.row_output_pitch = w->tile.spread;
  }
  stored.rows = ir_index(ir, stored.most_rows);
  emit_epilogue_loop(&w->epilogue, &stored);
}

static void move_scales(Walk *w, Affine group, Affine column) {
  const WeightLayout *layouts[] = {&w->c->scaling.scales, &w->c->scaling.zeros};
  Value *pointers[] = {&w->scales.scales, &w->scales.zeros};
  for (int i = 0; i < COUNT_OF(pointers) && *pointers[i] != NULL; ++i) {
    Value first = moved(w, layouts[i]->type, *pointers[i],
                        affine_scale(w->ir, group, weight_group_pitch(layouts[i]), 0));
    *pointers[i] = tile_weights_at(w->ir, layouts[i], first, column);
  }
}

static void move_input_scales(Walk *w, Affine row) {
  if (!has_quantised_input(w->c)) return;
  const Affine first = affine_scale(w->ir, row, w->c->scaling.blocks, 0);
  w->scales.input_scales = moved(w, HLO_F32, w->scales.input_scales, first);
  w->scales.input_sums = moved(w, HLO_F32, w->scales.input_sums, first);
}

static void emit_tile_at(Walk w, Affine column, int columns) {
  w.tile.columns = columns;
  w.tile.weights = tile_weights_at(w.ir, &w.c->weights, w.tile.weights, column);
  move_scales(&w, affine_constant(0), column);
  if (w.c->is_depthwise) move_input(&w, column);
  w.output = affine_add(w.ir, w.output, 1, column);
  const TileSums sums = w.c->scaling.blocks > 0 ? emit_scaled_tile(w.ir, &w.tile, &w.scales)
                                                : emit_tile(w.ir, &w.tile);
  if (has_long_epilogue(w.epilogue.call->kernel) && !sums_in_core_registers(w.c, w.ir->device)) {
    store_through_stack(&w, &sums);
  } else {
    store_from_registers(&w, &sums);
  }
}

static void walk_columns(const Walk *w) {
  const Ir *ir = w->ir;
  const int width = w->c->tiling.vectors * w->c->tiling.lanes;
  const int64_t whole_tiles = w->c->columns / width;
  if (whole_tiles > 0) {
    Value end = ir_at_most(ir, ir_with_int(ir, LLVMUDiv, w->end_column, width), whole_tiles);
    const Loop loop =
        ir_begin_loop(ir, ir_with_int(ir, LLVMUDiv, w->first_column, width), end, ir_index(ir, 1));
    Walk whole = *w;
    whole.tile.spread = w->c->tiling.spread;
    const int64_t step = whole.tile.spread > 0 ? w->c->weights.panel_width : width;
    emit_tile_at(whole, affine_scale(ir, affine_variable(loop.counter, whole_tiles), step, 0),
                 width);
    ir_end_loop(ir, loop);
  }
  if (w->c->columns % width == 0) return;
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSGE, w->end_column, ir_index(ir, w->c->columns)));
  emit_tile_at(*w, affine_constant(whole_tiles * width), (int)(w->c->columns % width));
  ir_end_if(ir, after);
}

// With few rows a product waits for its weights, and the rows past the end would double its time.
static void walk_needed_rows(Walk w, Affine first_row) {
  const Ir *ir = w.ir;
  const Segment *whole = w.tile.segment;
  if (w.needed_rows == NULL || whole->touches_padding || whole->rows < LEAST_ROWS_TO_SHORTEN) {
    walk_columns(&w);
    return;
  }
  Value left = ir_binary(ir, LLVMSub, w.needed_rows, affine_value(ir, &first_row));
  Segment part = *whole;
  for (int thirds = 3, fewer = 0; thirds > 0; --thirds, part.rows = fewer) {
    fewer = whole->rows * (thirds - 1) / 3;
    Value fits = ir_compare_int(ir, LLVMIntSGT, left, ir_index(ir, fewer));
    if (thirds < 3)
      fits = ir_binary(ir, LLVMAnd, fits,
                       ir_compare_int(ir, LLVMIntSLE, left, ir_index(ir, part.rows)));
    LLVMBasicBlockRef after = ir_begin_if(ir, fits);
    w.tile.segment = &part;
    w.tile.fewest_tiles = thirds < 3 ? 1 : FEWEST_WHOLE_TILES;
    walk_columns(&w);
    ir_end_if(ir, after);
  }
}

static void walk_segment(Walk w, const Segment *segment, Value tile_in_line) {
  const Ir *ir = w.ir;
  const Axis *axis = &w.c->row;
  Value tile = ir_with_int(ir, LLVMSub, tile_in_line, segment->first_tile);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntULT, tile, ir_index(ir, segment->tile_count)));
  const Affine row = affine_scale(ir, affine_variable(tile, segment->tile_count), segment->rows,
                                  segment->first_row);
  w.tile.segment = segment;
  move_input(&w, affine_scale(ir, row, axis->stride * axis->input_pitch,
                              -axis->padding * axis->input_pitch));
  move_input_scales(&w, row);
  w.output = affine_add(ir, w.output, w.c->row_output_pitch, row);
  LLVMBasicBlockRef skipped = begin_if_needed(
      ir, w.limits, &w.output, (segment->rows - 1) * w.c->row_output_pitch + w.c->columns);
  walk_needed_rows(w, row);
  end_if_needed(ir, skipped);
  ir_end_if(ir, after);
}

// The first tap, of at most all, that is `distance` or more past the first.
static Value taps_before(const Ir *ir, const Axis *axis, Affine distance) {
  Value value = ir_at_least(ir, affine_value(ir, &distance), 0);
  return ir_at_most(ir, ir_divide_up(ir, value, axis->dilation), axis->taps);
}

static TapRange taps_inside(const Ir *ir, const Axis *axis, Affine first_input) {
  TapRange taps = {ir_index(ir, 0), ir_index(ir, axis->taps)};
  if (axis->padding > 0) taps.begin = taps_before(ir, axis, affine_scale(ir, first_input, -1, 0));
  if ((axis->outputs - 1) * axis->stride + (axis->taps - 1) * axis->dilation - axis->padding >=
      axis->inputs) {
    taps.end = taps_before(ir, axis, affine_scale(ir, first_input, -1, axis->inputs));
  }
  return taps;
}

static void walk_line(Walk w, Value tile) {
  const Ir *ir = w.ir;
  const Contraction *c = w.c;
  const Affine tile_in_line = affine_take_digit(ir, &tile, c->tiling.tiles_per_line);
  w.output = affine_add(ir, w.output, c->row.outputs * c->row_output_pitch,
                        affine_variable(tile, c->lines));
  for (int i = c->line_axis_count - 1; i >= 0; --i) {
    const Axis *axis = &c->line_axes[i];
    const Affine position = affine_take_digit(ir, &tile, axis->outputs);
    const Affine first_input = affine_scale(ir, position, axis->stride, -axis->padding);
    w.tile.line_taps[i] = taps_inside(ir, axis, first_input);
    move_input(&w, affine_scale(ir, first_input, axis->input_pitch, 0));
  }
  for (int i = 0; i < c->tiling.segments.count; ++i) {
    walk_segment(w, &c->tiling.segments.at[i], affine_value(ir, &tile_in_line));
  }
}

static int64_t tile_count(const Contraction *c) { return c->lines * c->tiling.tiles_per_line; }
static int64_t row_blocks(const Contraction *c) {
  return ceil_div(tile_count(c), c->tiling.block_tiles);
}
static int64_t column_blocks(const Contraction *c) {
  return ceil_div(c->columns, c->tiling.block_columns);
}

// Where the parts of each word are neighbours as they are given.
static Value load_whole_words(const Walk *w, Value from_group, Affine from) {
  const Ir *ir = w->ir;
  const int lanes = affine_lane_count(&from);
  Value words = LLVMGetPoison(ir_vector_type(ir_register_type(ir, HLO_S32), lanes));
  Value first = ir_offset(ir, from_group, w->c->weights.word_part, affine_first_lane(ir, from));
  for (int lane = 0; lane < lanes; ++lane) {
    Value word =
        ir_load(ir, HLO_S32, 1,
                moved(w, w->c->weights.word_part, first, affine_constant(lane * from.lane_pitch)));
    LLVMSetAlignment(word, 1);
    words = ir_set_lane(ir, words, lane, word);
  }
  return words;
}

// One term of some columns, whose first terms are at `first`.
static Value load_given_term(const Walk *w, Value from_group, Affine first, Affine term) {
  const Ir *ir = w->ir;
  const WeightLayout *weights = &w->c->weights;
  const int count = weights_in_an_element(weights);
  Affine from = affine_add(ir, first, count * weights->given.term_pitch, term);
  if (count == 2 && weights->given.term_pitch == 1 && weights->given.column_pitch > 1)
    return load_whole_words(w, from_group, from);
  Value word = NULL;
  for (int i = 0; i < count; ++i, from.constant += weights->given.term_pitch) {
    Value part =
        load_elements(w->epilogue.call->emitter, weight_given_type(weights), from_group, &from);
    if (count == 1) return part;
    part = ir_with_int(ir, LLVMShl, ir_cast(ir, LLVMZExt, part, ir_int_type(ir, 32)),
                       (int64_t)32 / count * i);
    word = i == 0 ? part : ir_binary(ir, LLVMOr, word, part);
  }
  return word;
}

// Panels [first, end) of one group, each with that many columns.
static void pack_panels(const Walk *w, Value from_group, Value first, Value end, int columns) {
  if (columns == 0) return;
  const Ir *ir = w->ir;
  const WeightLayout *weights = &w->c->weights;
  const Loop panels = ir_begin_loop(ir, first, end, ir_index(ir, 1));
  const Loop terms = ir_begin_count(ir, weights->terms);
  const Affine panel =
      affine_variable(panels.counter, ceil_div(weights->columns, weights->panel_width));
  const Affine term = affine_variable(terms.counter, weights->terms);
  const Affine from =
      affine_scale(ir, affine_add(ir, affine_lanes(columns), weights->panel_width, panel),
                   weights->given.column_pitch, 0);
  const Affine to = affine_add(ir, term, weights->terms, panel);
  Value zeros =
      LLVMConstNull(ir_vector_type(ir_register_type(ir, weights->type), (int)weights->panel_width));
  Value values = load_given_term(w, from_group, from, term);
  ir_store(ir, weights->type, ir_overlay(ir, zeros, values),
           moved(w, weights->type, w->tile.weights,
                 affine_scale(ir, to, weight_term_pitch(weights), 0)));
  ir_end_loop(ir, terms);
  ir_end_loop(ir, panels);
}

static void pack_columns(const Walk *w, Value from_group) {
  const Ir *ir = w->ir;
  const int64_t width = w->c->weights.panel_width;
  Value end_column = ir_at_most(ir, w->end_column, w->c->columns);
  Value whole_end = ir_with_int(ir, LLVMUDiv, end_column, width);
  if (w->c->columns >= width) {
    pack_panels(w, from_group, ir_with_int(ir, LLVMUDiv, w->first_column, width), whole_end,
                (int)width);
  }
  Value end = ir_divide_up(ir, end_column, width);
  pack_panels(w, from_group, whole_end, end, (int)(w->c->columns % width));
}

static void enter_group(Walk *w, Affine group) {
  const Ir *ir = w->ir;
  const Contraction *c = w->c;
  move_input(w, affine_scale(ir, group, c->group_input_pitch, 0));
  move_scales(w, group, affine_constant(0));
  w->output = affine_scale(ir, group, c->group_output_pitch, 0);
  const WeightLayout *weights = &c->weights;
  Value given = moved(w, weight_given_type(weights), w->tile.weights,
                      affine_scale(ir, group, weights->given.group_pitch, 0));
  if (weights->form == WEIGHTS_AS_GIVEN) {
    w->tile.weights = given;
    return;
  }
  Value packed = c->packs_at_run_time ? w->epilogue.call->outputs[1] : w->tile.weights;
  w->tile.weights =
      moved(w, weights->type, packed, affine_scale(ir, group, weight_group_pitch(weights), 0));
  if (c->packs_at_run_time) pack_columns(w, given);
}

static void walk_task(Walk w, Value task) {
  const Ir *ir = w.ir;
  const Contraction *c = w.c;
  const Tiling *tiling = &c->tiling;
  const Affine first_column =
      affine_scale(ir, affine_take_digit(ir, &task, column_blocks(c)), tiling->block_columns, 0);
  w.first_column = affine_value(ir, &first_column);
  w.end_column = ir_with_int(ir, LLVMAdd, w.first_column, tiling->block_columns);
  w.end_column = ir_least(ir, w.end_column, w.needed_columns);
  const Affine block_start =
      affine_scale(ir, affine_take_digit(ir, &task, row_blocks(c)), tiling->block_tiles, 0);
  enter_group(&w, affine_variable(task, c->groups));
  if (tiling->prefetches) {
    Value next_block =
        ir_with_int(ir, LLVMMul, ir_at_most(ir, w.end_column, c->columns), c->weights.terms);
    w.tile.prefetch_cursor =
        ir_variable(ir, ir_offset(ir, w.tile.weights, c->weights.type, next_block));
  }
  Value first_tile = affine_value(ir, &block_start);
  Value end_tile =
      ir_at_most(ir, ir_with_int(ir, LLVMAdd, first_tile, tiling->block_tiles), tile_count(c));
  end_tile = ir_least(ir, end_tile, w.needed_tiles);
  if (tiling->prefetches && w.needed_tiles != NULL) {
    const int64_t term_bytes =
        (int64_t)tiling->vectors * tiling->lanes * weight_element_bytes(&c->weights);
    w.tile.fewest_tiles = FEWEST_WHOLE_TILES;
    Value count = ir_at_least(ir, ir_binary(ir, LLVMSub, end_tile, first_tile), 1);
    w.tile.prefetch_pace =
        ir_binary(ir, LLVMUDiv, ir_with_int(ir, LLVMAdd, count, term_bytes - 1), count);
  }
  const Loop tiles = ir_begin_loop(ir, first_tile, end_tile, ir_index(ir, 1));
  walk_line(w, tiles.counter);
  ir_end_loop(ir, tiles);
}

// Of the array that x reads its elements from, or null for none.
static Value address_of(const KernelCall *call, const Hlo *x) {
  if (x == NULL) return NULL;
  return call->emitter->inputs[hlo_strided_view(hlo_stored_array(x)).base->attributes.number];
}

static Walk begin_walk(const KernelCall *call) {
  const Contraction *c = call->kernel->as.contraction;
  Hlo *const *operands = c->instruction->operands;
  const Ir *ir = call->emitter->ir;
  Walk w = {.epilogue = {call, c->instruction},
            .ir = ir,
            .c = c,
            .tile.contraction = c,
            .limits = &call->limits};
  w.tile.input = address_of(call, operands[0]);
  w.tile.weights = address_of(call, operands[1]);
  w.scales = (TileScales){address_of(call, hlo_widen_operand(operands[1], HLO_SCALES)),
                          address_of(call, hlo_widen_operand(operands[1], HLO_ZEROS)),
                          address_of(call, hlo_widen_operand(operands[0], HLO_SCALES)),
                          address_of(call, hlo_widen_operand(operands[0], HLO_SUMS))};
  return w;
}

void emit_contraction_line(const KernelCall *call, Value line, Value lines_before_wrap) {
  Walk w = begin_walk(call);
  const Tiling *tiling = &w.c->tiling;
  w.tile.lines_before_wrap = lines_before_wrap;
  w.first_column = ir_index(w.ir, 0);
  w.end_column = ir_index(w.ir, w.c->columns);
  const Loop tiles = ir_begin_count(w.ir, tiling->tiles_per_line);
  walk_line(w, ir_times_plus(w.ir, line, tiling->tiles_per_line, tiles.counter));
  ir_end_loop(w.ir, tiles);
}

// Of the only group. A line's last tiles are its shortest.
static Value needed_tiles(const Walk *w) {
  const Contraction *c = w->c;
  if (c->groups > 1) return NULL;
  if (c->lines == 1) {
    const int64_t rows = c->row.outputs / c->tiling.tiles_per_line;
    return needed_units(w->ir, w->limits, rows * c->row_output_pitch);
  }
  Value lines = needed_units(w->ir, w->limits, c->row.outputs * c->row_output_pitch);
  return lines != NULL ? ir_with_int(w->ir, LLVMMul, lines, c->tiling.tiles_per_line) : NULL;
}

// In whole tiles and panels.
static Value needed_columns(const Walk *w) {
  const Contraction *c = w->c;
  const int64_t width = (int64_t)c->tiling.vectors * c->tiling.lanes;
  const int64_t unit = round_up(width, c->weights.panel_width);
  if (c->row_output_pitch != c->columns || unit % width != 0 || c->tiling.spread > 0) return NULL;
  Value units = needed_units_in(w->ir, w->limits, c->columns, unit);
  return units != NULL ? ir_with_int(w->ir, LLVMMul, units, unit) : NULL;
}

static Value needed_tasks(const Walk *w) {
  const Contraction *c = w->c;
  if (w->needed_tiles != NULL) {
    Value blocks = ir_divide_up(w->ir, w->needed_tiles, c->tiling.block_tiles);
    return ir_with_int(w->ir, LLVMMul, blocks, column_blocks(c));
  }
  if (c->groups == 1 || c->row_output_pitch != c->columns) return NULL;
  Value groups = needed_units(w->ir, w->limits, c->group_output_pitch);
  return groups != NULL ? ir_with_int(w->ir, LLVMMul, groups, row_blocks(c) * column_blocks(c))
                        : NULL;
}

int64_t emit_contraction_kernel(const KernelCall *call) {
  Walk w = begin_walk(call);
  const Ir *ir = w.ir;
  w.needed_tiles = needed_tiles(&w);
  w.needed_columns = needed_columns(&w);
  if (w.needed_tiles != NULL && w.c->lines == 1 && w.c->tiling.prefetches)
    w.needed_rows = needed_units(ir, w.limits, w.c->row_output_pitch);
  const int64_t count = w.c->groups * row_blocks(w.c) * column_blocks(w.c);
  const TaskRange share = share_needed_tasks(ir, call->tasks, count, needed_tasks(&w));
  const Loop tasks = ir_begin_loop(ir, share.begin, share.end, ir_index(ir, 1));
  walk_task(w, tasks.counter);
  ir_end_loop(ir, tasks);
  return count;
}
