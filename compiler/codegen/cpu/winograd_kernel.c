// Winograd's algorithm, as select/winograd.h describes it. A unit of work is a block of tiles by a
// block of columns, and passes through the task's scratch, which stays in the cache:
//
//   image --transform_patches--> patches[point][tile][depth]       once for all blocks of columns
//         --multiply-----------> products[tile][point][column]     the register tile, at each point
//         --transform_back-----> sums[y][x][column]                one tile at a time, on the stack
//         --outlier check, epilogue--> output
//
// Each transform is done along one axis and then along the other. Padding is never stored: a patch
// reads zeros for it. Tiles that hang over the image's edge are computed whole and stored in part.
#include "compiler/codegen/cpu/epilogue.h"
#include "compiler/codegen/cpu/tile.h"
#include "compiler/codegen/cpu/winograd_outliers.h"
#include "compiler/codegen/cpu/winograd_transform.h"
#include "compiler/support/integer.h"

typedef struct Convolver {
  Epilogue epilogue;
  const Ir *ir;
  const Winograd *w;
  Value input, patches, products;
  Value needed_units;  // Null for all.
  // Of the current unit:
  Value first_tile, column_block, weights;
} Convolver;

// Where a tile is.
typedef struct Site {
  Affine batch, y, x;  // Of its first output.
  Value image;
  Value top, left;  // Of its patch.
} Site;

static Value moved(const Convolver *c, Value pointer, Value count, int64_t pitch) {
  return ir_offset(c->ir, pointer, HLO_F32, ir_with_int(c->ir, LLVMMul, count, pitch));
}

static void load_line(const Convolver *c, Value first, int64_t pitch, int count, int lanes,
                      Value *values) {
  for (int i = 0; i < count; ++i) {
    values[i] = ir_load(c->ir, HLO_F32, lanes, moved(c, first, ir_index(c->ir, i), pitch));
  }
}

static void store_line(const Convolver *c, Value first, int64_t pitch, int count,
                       const Value *values) {
  for (int i = 0; i < count; ++i) {
    ir_store(c->ir, HLO_F32, values[i], moved(c, first, ir_index(c->ir, i), pitch));
  }
}

static Site locate(const Convolver *c, Value tile) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  Site site = {0};
  site.x = affine_scale(ir, affine_take_digit(ir, &tile, w->x.tiles), w->x.tile, 0);
  site.y = affine_scale(ir, affine_take_digit(ir, &tile, w->y.tiles), w->y.tile, 0);
  site.batch = affine_variable(tile, w->tiles / w->y.tiles / w->x.tiles);
  site.image = moved(c, c->input, tile, w->y.inputs * w->x.inputs * w->depth);
  site.top = ir_with_int(ir, LLVMSub, affine_value(ir, &site.y), w->y.padding);
  site.left = ir_with_int(ir, LLVMSub, affine_value(ir, &site.x), w->x.padding);
  return site;
}

static Value nearest_inside(const Ir *ir, const WinogradAxis *axis, Value position) {
  return ir_at_most(ir, ir_at_least(ir, position, 0), axis->inputs - 1);
}

// All ones inside the input, and zeros in the padding. A select would become a branch.
static Value mask_of(const Ir *ir, const WinogradAxis *axis, Value position, int lanes) {
  Value room = ir_binary(ir, LLVMSub, ir_index(ir, axis->inputs - 1), position);
  Value is_outside =
      ir_with_int(ir, LLVMAShr, ir_binary(ir, LLVMOr, position, room), 8 * ir->index_bytes - 1);
  is_outside = LLVMBuildIntCast2(ir->builder, is_outside, ir_int_type(ir, 32), true, "");
  return ir_splat(ir, LLVMBuildNot(ir->builder, is_outside, ""), lanes);
}

static Value masked(const Ir *ir, Value value, Value mask) {
  Value bits = ir_binary(ir, LLVMAnd, ir_cast(ir, LLVMBitCast, value, ir_int_type(ir, 32)), mask);
  return ir_cast(ir, LLVMBitCast, bits, ir_element_type(value));
}

static Value stack_vectors(const Convolver *c, int64_t count, int lanes) {
  LLVMTypeRef vector = ir_vector_type(ir_register_type(c->ir, HLO_F32), lanes);
  return ir_stack_slot(c->ir, LLVMArrayType2(vector, (uint64_t)count));
}

// One vector of the depth. The rows that are in the padding are zeros already.
static void transform_rows(const Convolver *c, const Site *site, Value image, Value halfway,
                           int lanes) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const Loop rows = begin_inside_image(ir, &w->y, site->top, w->y.points);
  Value row =
      moved(c, image, ir_binary(ir, LLVMAdd, site->top, rows.counter), w->x.inputs * w->depth);
  Value values[WINOGRAD_MAX_POINTS];
  for (int i = 0; i < w->x.points; ++i) {
    const int64_t offset = i - w->x.padding;
    Value x = ir_with_int(ir, LLVMAdd, site->left, i);
    const bool is_inside = offset >= 0 && (w->x.tiles - 1) * w->x.tile + offset < w->x.inputs;
    Value pixel = moved(c, row, is_inside ? x : nearest_inside(ir, &w->x, x), w->depth);
    values[i] = ir_load(ir, HLO_F32, lanes, pixel);
    if (!is_inside) values[i] = masked(ir, values[i], mask_of(ir, &w->x, x, lanes));
  }
  transform_inputs(ir, &w->x, values);
  store_line(c, moved(c, halfway, rows.counter, (int64_t)w->x.points * lanes), lanes, w->x.points,
             values);
  ir_end_loop(ir, rows);
}

static void transform_patch(const Convolver *c, const Site *site, Value patch) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const int lanes = (int)min_int(device_lanes(ir->device, sizeof(float)), w->depth);
  const int64_t point_pitch = winograd_patch_point_pitch(w);
  Value halfway = stack_vectors(c, winograd_points(w), lanes);
  Value last_top = ir_index(ir, w->y.inputs - w->y.points);
  LLVMBasicBlockRef cleared =
      ir_begin_if(ir, ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntSGT, site->top, last_top),
                                ir_compare_int(ir, LLVMIntSLT, site->top, ir_index(ir, 0))));
  ir_clear(ir, halfway, (int64_t)sizeof(float) * winograd_points(w) * lanes);
  ir_end_if(ir, cleared);

  const Loop vectors = ir_begin_count(ir, ceil_div(w->depth, lanes));
  Value depth = ir_with_int(ir, LLVMMul, vectors.counter, lanes);
  // The last vector overlaps the one before.
  if (w->depth % lanes != 0) depth = ir_at_most(ir, depth, w->depth - lanes);
  transform_rows(c, site, moved(c, site->image, depth, 1), halfway, lanes);
  const Loop columns = ir_begin_count(ir, w->x.points);
  Value values[WINOGRAD_MAX_POINTS];
  load_line(c, moved(c, halfway, columns.counter, lanes), (int64_t)w->x.points * lanes, w->y.points,
            lanes, values);
  transform_inputs(ir, &w->y, values);
  store_line(c, moved(c, moved(c, patch, depth, 1), columns.counter, point_pitch),
             w->x.points * point_pitch, w->y.points, values);
  ir_end_loop(ir, columns);
  ir_end_loop(ir, vectors);
}

// A last block that is not full repeats the last tile, so that all of its products are numbers.
static void transform_patches(const Convolver *c) {
  const Loop tiles = ir_begin_count(c->ir, c->w->block_tiles);
  Value tile = ir_binary(c->ir, LLVMAdd, c->first_tile, tiles.counter);
  const Site site = locate(c, ir_at_most(c->ir, tile, c->w->tiles - 1));
  transform_patch(c, &site, moved(c, c->patches, tiles.counter, c->w->depth));
  ir_end_loop(c->ir, tiles);
}

static void multiply_segment(const Convolver *c, Tile tile, Value products) {
  const Ir *ir = c->ir;
  const Tiling *tiling = &tile.contraction->tiling;
  const int64_t row_pitch = winograd_points(c->w) * c->w->block_columns;
  const Loop tiles = ir_begin_count(ir, tile.segment->tile_count);
  Value row = ir_with_int(ir, LLVMAdd, ir_with_int(ir, LLVMMul, tiles.counter, tile.segment->rows),
                          tile.segment->first_row);
  tile.input = moved(c, tile.input, row, c->w->depth);
  const TileSums sums = emit_tile(ir, &tile);
  products = moved(c, products, row, row_pitch);
  for (int r = 0; r < tile.segment->rows; ++r) {
    store_line(c, moved(c, products, ir_index(ir, r), row_pitch), tiling->lanes, tiling->vectors,
               sums.at[r]);
  }
  ir_end_loop(ir, tiles);
}

static void multiply(const Convolver *c) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const Tiling *tiling = &w->product->tiling;
  const int64_t point_weights = weight_point_pitch(&w->weights);
  const int width = tiling->vectors * tiling->lanes;
  const Loop points = ir_begin_count(ir, winograd_points(w));
  Value weights = moved(c, c->weights, points.counter, point_weights);
  Tile tile = {.contraction = w->product,
               .columns = width,
               .input = moved(c, c->patches, points.counter, winograd_patch_point_pitch(w))};
  if (tiling->prefetches) {
    tile.prefetch_cursor = ir_variable(ir, moved(c, weights, ir_index(ir, 1), point_weights));
  }
  const Loop strips = ir_begin_count(ir, w->block_columns / width);
  const Affine column =
      affine_scale(ir, affine_variable(strips.counter, w->block_columns / width), width, 0);
  tile.weights = tile_weights_at(ir, &w->product->weights, weights, column);
  Value products = moved(c, moved(c, c->products, points.counter, w->block_columns),
                         affine_value(ir, &column), 1);
  for (int i = 0; i < tiling->segments.count; ++i) {
    tile.segment = &tiling->segments.at[i];
    multiply_segment(c, tile, products);
  }
  ir_end_loop(ir, strips);
  ir_end_loop(ir, points);
}

static Value outputs_inside(const Ir *ir, const WinogradAxis *axis, const Affine *first) {
  if (axis->outputs % axis->tile == 0) return ir_index(ir, axis->tile);
  Value rest = ir_binary(ir, LLVMSub, ir_index(ir, axis->outputs), affine_value(ir, first));
  return ir_at_most(ir, rest, axis->tile);
}

// Leaves [y][x][column] at `sums`, and returns their excesses, as winograd_outliers.h has them.
static Value transform_back(const Convolver *c, const Site *site, Value products, Value sums) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const int lanes = w->product->tiling.lanes;
  const int64_t width = w->block_columns;
  Value values[WINOGRAD_MAX_POINTS];
  const Loop columns = ir_begin_count(ir, w->x.points * width / lanes);
  Value column = moved(c, products, columns.counter, lanes);
  load_line(c, column, w->x.points * width, w->y.points, lanes, values);
  transform_products(ir, &w->y, values);
  store_line(c, column, w->x.points * width, w->y.tile, values);
  ir_end_loop(ir, columns);

  Value excesses = ir_variable(ir, LLVMConstNull(LLVMTypeOf(values[0])));
  Value row_length = outputs_inside(ir, &w->x, &site->x);
  const Loop vectors = ir_begin_count(ir, width / lanes);
  const OutputSpread spread = output_spread_begin(ir, lanes);
  const Loop rows =
      ir_begin_loop(ir, ir_index(ir, 0), outputs_inside(ir, &w->y, &site->y), ir_index(ir, 1));
  Value row = moved(c, products, rows.counter, w->x.points * width);
  load_line(c, moved(c, row, vectors.counter, lanes), width, w->x.points, lanes, values);
  transform_products(ir, &w->x, values);
  row = moved(c, sums, rows.counter, w->x.tile * width);
  store_line(c, moved(c, row, vectors.counter, lanes), width, w->x.tile, values);
  output_spread_add_row(ir, w, spread, values, row_length);
  ir_end_loop(ir, rows);
  ir_set(ir, excesses,
         ir_binary(ir, LLVMFAdd, ir_get(ir, excesses), output_spread_excess(ir, w, spread)));
  ir_end_loop(ir, vectors);
  return ir_get(ir, excesses);
}

static void store_outputs(const Convolver *c, const Site *site, Value sums, Affine column,
                          int64_t columns) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const Loop rows =
      ir_begin_loop(ir, ir_index(ir, 0), outputs_inside(ir, &w->y, &site->y), ir_index(ir, 1));
  Affine pixel = affine_add(ir, site->y, 1, affine_variable(rows.counter, w->y.tile));
  pixel = affine_add(ir, site->x, w->x.outputs, affine_add(ir, pixel, w->y.outputs, site->batch));
  const StoredSums row = {.address = moved(c, sums, rows.counter, w->x.tile * w->block_columns),
                          .row_pitch = w->block_columns,
                          .rows = outputs_inside(ir, &w->x, &site->x),
                          .most_rows = w->x.tile,
                          .columns = (int)columns,
                          .output = affine_add(ir, column, w->columns, pixel),
                          .row_output_pitch = w->columns};
  emit_epilogue_loop(&c->epilogue, &row);
  ir_end_loop(ir, rows);
}

static void store_column_block(const Convolver *c, const Site *site, Value sums) {
  const Ir *ir = c->ir;
  const int64_t width = c->w->block_columns;
  const int64_t whole_blocks = c->w->columns / width;
  Value is_whole = ir_compare_int(ir, LLVMIntULT, c->column_block, ir_index(ir, whole_blocks));
  if (whole_blocks > 0) {
    LLVMBasicBlockRef after = ir_begin_if(ir, is_whole);
    store_outputs(c, site, sums,
                  affine_scale(ir, affine_variable(c->column_block, whole_blocks), width, 0),
                  width);
    ir_end_if(ir, after);
  }
  if (c->w->columns % width == 0) return;
  LLVMBasicBlockRef after = ir_begin_if(ir, LLVMBuildNot(ir->builder, is_whole, ""));
  store_outputs(c, site, sums, affine_constant(whole_blocks * width), c->w->columns % width);
  ir_end_if(ir, after);
}

static void finish_tiles(const Convolver *c) {
  const Ir *ir = c->ir;
  const Winograd *w = c->w;
  const int lanes = w->product->tiling.lanes;
  Value sums = stack_vectors(c, w->block_columns / lanes * w->y.tile * w->x.tile, lanes);
  Value count = ir_binary(ir, LLVMSub, ir_index(ir, w->tiles), c->first_tile);
  const Loop tiles =
      ir_begin_loop(ir, ir_index(ir, 0), ir_at_most(ir, count, w->block_tiles), ir_index(ir, 1));
  const Site site = locate(c, ir_binary(ir, LLVMAdd, c->first_tile, tiles.counter));
  Value products = moved(c, c->products, tiles.counter, winograd_points(w) * w->block_columns);
  emit_outlier_check(ir, w, transform_back(c, &site, products, sums),
                     &(DirectTile){site.image, site.top, site.left, c->weights, sums});
  store_column_block(c, &site, sums);
  ir_end_loop(ir, tiles);
}

static Value needed_tiles(const Ir *ir, const Winograd *w, const Limits *limits) {
  if (w->tiles == w->x.tiles && w->y.outputs == 1)
    return needed_units(ir, limits, w->x.tile * w->columns);
  Value rows = needed_units(ir, limits, w->x.outputs * w->columns);
  if (rows == NULL) return NULL;
  Value in_image = ir_divide_up(ir, ir_with_int(ir, LLVMURem, rows, w->y.outputs), w->y.tile);
  Value images = ir_with_int(ir, LLVMUDiv, rows, w->y.outputs);
  return ir_with_int(ir, LLVMMul, ir_times_plus(ir, images, w->y.tiles, in_image), w->x.tiles);
}

static Value first_unit_of(const Convolver *c, Value task) {
  Value scaled = c->needed_units != NULL ? ir_binary(c->ir, LLVMMul, task, c->needed_units)
                                         : ir_with_int(c->ir, LLVMMul, task, winograd_units(c->w));
  return ir_with_int(c->ir, LLVMUDiv, scaled, c->w->tasks);
}

int64_t emit_winograd_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Winograd *w = call->kernel->as.winograd;
  Hlo *const *operands = w->convolution->operands;
  Convolver c = {.epilogue = {call, w->convolution}, .ir = ir, .w = w};
  c.input = call->emitter->inputs[operands[0]->attributes.number];
  // No two ranges that run at once begin with the same task.
  c.patches = moved(&c, call->outputs[1], call->tasks.begin, winograd_task_scratch(w));
  c.products =
      moved(&c, c.patches, ir_index(ir, winograd_points(w)), winograd_patch_point_pitch(w));

  Value tiles = needed_tiles(ir, w, &call->limits);
  if (tiles != NULL) {
    c.needed_units = ir_with_int(ir, LLVMMul, ir_divide_up(ir, tiles, w->block_tiles),
                                 winograd_column_blocks(w));
  }
  Value first_unit = first_unit_of(&c, call->tasks.begin);
  const Loop units =
      ir_begin_loop(ir, first_unit, first_unit_of(&c, call->tasks.end), ir_index(ir, 1));
  c.column_block = ir_with_int(ir, LLVMURem, units.counter, winograd_column_blocks(w));
  c.first_tile =
      ir_with_int(ir, LLVMMul, ir_with_int(ir, LLVMUDiv, units.counter, winograd_column_blocks(w)),
                  w->block_tiles);
  c.weights = moved(&c, call->emitter->inputs[operands[1]->attributes.number], c.column_block,
                    weight_block_pitch(&w->weights));
  LLVMBasicBlockRef has_patches = ir_begin_if(
      ir, ir_binary(ir, LLVMOr, ir_compare_int(ir, LLVMIntEQ, units.counter, first_unit),
                    ir_compare_int(ir, LLVMIntEQ, c.column_block, ir_index(ir, 0))));
  transform_patches(&c);
  ir_end_if(ir, has_patches);
  multiply(&c);
  finish_tiles(&c);
  ir_end_loop(ir, units);
  return w->tasks;
}
