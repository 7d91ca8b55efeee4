// A transpose that changes the innermost dimension, with the elementwise work before and after it.
//
// A tile is loaded in vectors along the operand's innermost dimension, turned in registers, and
// stored in vectors along the result's. The ragged tiles at the edges have code of their own.
//
// A tile touches part of a cache line in each of many rows. In a tall matrix those lines are gone
// before the rest is needed, and at a pitch that is a power of two they all share one set of the
// cache. There, a block of tiles is first turned into a buffer on the stack, whose rows are then
// stored whole.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/turn.h"
#include "compiler/codegen/results.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum {
  MOST_TILE_SIDE = 16,
  MOST_WOVEN = 4,
  BLOCK_BYTES = 16 << 10,
  LEAST_BLOCKED_SIDE = 32,
  LEAST_BLOCKED_BYTES = 1 << 20,
  MOST_ROWS_AT_HAND = 1536,  // Of the operand, whose lines and pages a line of tiles goes through.
  CONFLICTING_PITCH_BYTES = 2048,
};

// One of the tile's two dimensions, as the result numbers them.
typedef struct Side {
  int dimension;
  int whole_size;  // Of a tile that is not ragged.
  int size;
  int block;  // A multiple of the whole size, or 0 without blocks.
} Side;

typedef struct Turn {
  const KernelCall *call;
  const Hlo *transpose;
  Side loaded, stored;
  Index *corner;
} Turn;

typedef struct Block {
  Turn turn;
  Index *numbers;  // The block's along the two sides, and the position along any other dimension.
  Value buffer;
} Block;

static Value load_row(const Turn *t, int row) {
  Emitter *e = t->call->emitter;
  const Dims sources = t->transpose->dimensions;
  Index *index = index_create(e, sources.count);
  for (int d = 0; d < sources.count; ++d) index->at[sources.at[d]] = t->corner->at[d];
  index->at[sources.at[t->stored.dimension]].constant += row;
  Affine *along = &index->at[sources.at[t->loaded.dimension]];
  *along = affine_add(e->ir, *along, 1, affine_lanes(t->loaded.size));
  return emit_element(e, t->transpose->operands[0], index);
}

static void store_run(const Turn *t, int64_t past_corner, Value run) {
  Emitter *e = t->call->emitter;
  const Hlo *root = e->body->root;
  const Affine offset =
      affine_add(e->ir, index_offset(e, t->corner, &t->transpose->shape.dims), 1,
                 affine_scale(e->ir, affine_lanes(ir_lanes(run)), 1, past_corner));
  Index *index = index_create(e, hlo_rank(root));
  index_set_from_offset(e, index, &root->shape.dims, 0, offset);
  e->known = t->transpose;
  e->known_value = run;
  emit_results(e, index, t->call->outputs);
}

static void emit_tile(const Turn *t) {
  const Ir *ir = t->call->emitter->ir;
  const int64_t pitch = dims_strides(hlo_dims(t->transpose)).at[t->loaded.dimension];
  Value rows[MOST_TILE_SIDE];
  for (int i = 0; i < t->stored.size; ++i) rows[i] = load_row(t, i);
  if (pitch == t->stored.size && pitch <= MOST_WOVEN) {
    store_run(t, 0, weave_vectors(ir, rows, t->stored.size));
    return;
  }
  int side = 2;
  while (side < max_int(t->loaded.size, t->stored.size)) side *= 2;
  turn_vectors(ir, rows, t->stored.size, side);
  for (int i = 0; i < t->loaded.size; ++i)
    store_run(t, i * pitch, ir_pick_lanes(ir, rows[i], 0, 1, t->stored.size));
}

// Turns the tile's number along the side into the corner's position, and adds to `is_kind` that
// the tile is whole or ragged there. Returns false if no tile is.
static bool enter_side(const Turn *t, Side *side, bool is_ragged, Value *is_kind) {
  const Ir *ir = t->call->emitter->ir;
  const int64_t size = hlo_dim(t->transpose, side->dimension);
  const int64_t whole_tiles = size / side->whole_size;
  side->size = is_ragged ? (int)(size % side->whole_size) : side->whole_size;
  Affine *position = &t->corner->at[side->dimension];
  Value number = affine_value(ir, position);
  *is_kind = ir_binary(
      ir, LLVMAnd, *is_kind,
      ir_compare_int(ir, is_ragged ? LLVMIntEQ : LLVMIntULT, number, ir_index(ir, whole_tiles)));
  *position = affine_scale(
      ir, is_ragged ? affine_constant(whole_tiles) : affine_variable(number, whole_tiles),
      side->whole_size, 0);
  return side->size > 0;
}

static void emit_each_kind_of_tile(Emitter *e, Index *tile, const void *context) {
  for (int kind = 0; kind < 4; ++kind) {
    Turn t = *(const Turn *)context;
    t.corner = index_create(e, tile->rank);
    for (int d = 0; d < tile->rank; ++d) t.corner->at[d] = tile->at[d];
    Value is_kind = LLVMConstAllOnes(ir_int_type(e->ir, 1));
    if (!enter_side(&t, &t.loaded, kind & 1, &is_kind) ||
        !enter_side(&t, &t.stored, kind & 2, &is_kind)) {
      continue;
    }
    LLVMBasicBlockRef after = ir_begin_if(e->ir, is_kind);
    emit_tile(&t);
    ir_end_if(e->ir, after);
  }
}

static int64_t length_of(const Turn *t, const Side *side) {
  return hlo_dim(t->transpose, side->dimension);
}

static Value block_start(const Block *b, const Side *side) {
  const Ir *ir = b->turn.call->emitter->ir;
  return ir_with_int(ir, LLVMMul, affine_value(ir, &b->numbers->at[side->dimension]), side->block);
}

// Over the block's part of the first `count` units of the side.
static Loop begin_units(const Block *b, const Side *side, int unit, int64_t count) {
  const Ir *ir = b->turn.call->emitter->ir;
  Value number = affine_value(ir, &b->numbers->at[side->dimension]);
  Value begin = ir_with_int(ir, LLVMMul, number, side->block / unit);
  Value end = ir_at_most(ir, ir_with_int(ir, LLVMAdd, begin, side->block / unit), count);
  return ir_begin_loop(ir, begin, end, ir_index(ir, 1));
}

static Loop begin_tiles(const Block *b, const Side *side) {
  return begin_units(b, side, side->size, ceil_div(length_of(&b->turn, side), side->size));
}

// A ragged tile moves back until it is whole, even into the block before.
static Affine tile_start(const Turn *t, const Side *side, Value number) {
  const Ir *ir = t->call->emitter->ir;
  const int64_t length = length_of(t, side), last = length - side->size;
  if (length % side->size == 0)
    return affine_scale(ir, affine_variable(number, length / side->size), side->size, 0);
  return affine_variable(ir_at_most(ir, ir_with_int(ir, LLVMMul, number, side->size), last),
                         last + 1);
}

static Turn turn_at(const Block *b, Affine loaded, Affine stored) {
  Turn t = b->turn;
  t.corner = index_create(t.call->emitter, b->numbers->rank);
  for (int d = 0; d < b->numbers->rank; ++d) t.corner->at[d] = b->numbers->at[d];
  t.corner->at[t.loaded.dimension] = loaded;
  t.corner->at[t.stored.dimension] = stored;
  return t;
}

// The margin is for a tile that has moved back. It also keeps the pitch from being a power of two.
static int buffer_side(const Side *side) { return side->size + side->block; }

static Value place_in_buffer(const Block *b, const Turn *t, const Side *side) {
  const Ir *ir = t->call->emitter->ir;
  Value position = affine_value(ir, &t->corner->at[side->dimension]);
  return ir_with_int(ir, LLVMAdd, ir_binary(ir, LLVMSub, position, block_start(b, side)),
                     side->size);
}

static Value corner_in_buffer(const Block *b, const Turn *t) {
  const Ir *ir = t->call->emitter->ir;
  Value row = place_in_buffer(b, t, &t->loaded), column = place_in_buffer(b, t, &t->stored);
  return ir_offset(ir, b->buffer, hlo_type(t->transpose),
                   ir_times_plus(ir, row, buffer_side(&t->stored), column));
}

static void fill_buffer(const Block *b) {
  const Ir *ir = b->turn.call->emitter->ir;
  const HloType type = hlo_type(b->turn.transpose);
  const Loop down = begin_tiles(b, &b->turn.stored);
  const Affine stored = tile_start(&b->turn, &b->turn.stored, down.counter);
  const Loop across = begin_tiles(b, &b->turn.loaded);
  const Turn t = turn_at(b, tile_start(&b->turn, &b->turn.loaded, across.counter), stored);
  Value rows[MOST_TILE_SIDE];
  for (int i = 0; i < t.stored.size; ++i) rows[i] = load_row(&t, i);
  turn_vectors(ir, rows, t.stored.size, t.stored.size);
  Value corner = corner_in_buffer(b, &t);
  for (int i = 0; i < t.loaded.size; ++i) {
    Value offset = ir_index(ir, (int64_t)i * buffer_side(&t.stored));
    ir_store(ir, type, rows[i], ir_offset(ir, corner, type, offset));
  }
  ir_end_loop(ir, across);
  ir_end_loop(ir, down);
}

static void store_from_buffer(const Block *b, Affine row, Affine column, int lanes) {
  const Turn t = turn_at(b, row, column);
  const Ir *ir = t.call->emitter->ir;
  store_run(&t, 0, ir_load(ir, hlo_type(t.transpose), lanes, corner_in_buffer(b, &t)));
}

// Nothing is stored twice, since the result may be replacing an operand.
static void empty_buffer(const Block *b) {
  const Turn *t = &b->turn;
  const Ir *ir = t->call->emitter->ir;
  const int lanes = t->stored.size;
  const int64_t height = length_of(t, &t->loaded), width = length_of(t, &t->stored);
  const Loop rows = begin_units(b, &t->loaded, 1, height);
  const Affine row = affine_variable(rows.counter, height);
  const Loop vectors = begin_units(b, &t->stored, lanes, width / lanes);
  store_from_buffer(
      b, row, affine_scale(ir, affine_variable(vectors.counter, width / lanes), lanes, 0), lanes);
  ir_end_loop(ir, vectors);
  if (width % lanes > 0) {
    Value last_start = ir_index(ir, width / t->stored.block * t->stored.block);
    LLVMBasicBlockRef after =
        ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, block_start(b, &t->stored), last_start));
    store_from_buffer(b, row, affine_constant(width / lanes * lanes), (int)(width % lanes));
    ir_end_if(ir, after);
  }
  ir_end_loop(ir, rows);
}

static void emit_block(Emitter *e, Index *numbers, const void *context) {
  const Turn *t = context;
  const int elements = buffer_side(&t->loaded) * buffer_side(&t->stored);
  LLVMTypeRef element = ir_memory_type(e->ir, hlo_type(t->transpose));
  const Block b = {*t, numbers, ir_stack_slot(e->ir, LLVMArrayType2(element, (uint64_t)elements))};
  LLVMSetAlignment(b.buffer, (unsigned)e->ir->device->cpu.vector_bytes);
  fill_buffer(&b);
  empty_buffer(&b);
}

static bool needs_blocks(const Turn *t) {
  const Hlo *x = t->transpose;
  const int64_t bytes = hlo_type_bytes(hlo_type(x));
  const int64_t height = length_of(t, &t->loaded), width = length_of(t, &t->stored);
  if (min_int(height, width) < LEAST_BLOCKED_SIDE || t->stored.size == 1) return false;
  const int64_t stored_pitch = dims_strides(hlo_dims(x)).at[t->loaded.dimension];
  const int64_t loaded_pitch =
      dims_strides(hlo_dims(x->operands[0])).at[x->dimensions.at[t->stored.dimension]];
  return (width > MOST_ROWS_AT_HAND && width * loaded_pitch * bytes >= LEAST_BLOCKED_BYTES) ||
         stored_pitch * bytes % CONFLICTING_PITCH_BYTES == 0 ||
         loaded_pitch * bytes % CONFLICTING_PITCH_BYTES == 0;
}

static Side side_along(const Emitter *e, const Hlo *transpose, int dimension) {
  const int size = (int)min_int(hlo_dim(transpose, dimension), min_int(e->lanes, MOST_TILE_SIDE));
  return (Side){dimension, size, size, 0};
}

int64_t emit_transpose_kernel(const KernelCall *call) {
  Emitter *e = call->emitter;
  const Hlo *x = call->kernel->as.instruction;
  const int loaded = dims_find(x->dimensions, hlo_innermost_dimension(x->operands[0]));
  Turn turn = {.call = call,
               .transpose = x,
               .loaded = side_along(e, x, loaded),
               .stored = side_along(e, x, hlo_innermost_dimension(x))};
  const bool has_blocks = needs_blocks(&turn);
  if (has_blocks) {
    const int bytes = hlo_type_bytes(hlo_type(x));
    turn.stored.block = bytes < 4 ? 128 : 64;
    turn.loaded.block = BLOCK_BYTES / bytes / turn.stored.block;
  }
  Dims steps = hlo_dims(x);
  LoopEnds ends = needed_ends(e->ir, &call->limits, hlo_dims(x));
  const Side sides[] = {turn.loaded, turn.stored};
  for (int i = 0; i < COUNT_OF(sides); ++i) {
    const int d = sides[i].dimension, step = has_blocks ? sides[i].block : sides[i].whole_size;
    steps.at[d] = ceil_div(steps.at[d], step);
    if (ends.at[d] != NULL) ends.at[d] = ir_divide_up(e->ir, ends.at[d], step);
  }
  LoopNest nest = scalar_loop_nest(steps);
  nest.ends = &ends;
  emit_loop_nest(e, &nest, &call->tasks, has_blocks ? emit_block : emit_each_kind_of_tile, &turn);
  return loop_nest_tasks(&nest);
}
