// A transpose that changes the innermost dimension, with the elementwise work before and after it.
//
// A tile is loaded in vectors along the operand's innermost dimension, turned in registers, and
// stored in vectors along the result's. The ragged tiles at the edges have code of their own.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/turn.h"
#include "compiler/codegen/results.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum { MOST_TILE_SIDE = 16, MOST_WOVEN = 4 };

// One of the tile's two dimensions, as the result numbers them.
typedef struct Side {
  int dimension;
  int whole_size;  // Of a tile that is not ragged.
  int size;
} Side;

typedef struct Turn {
  const KernelCall *call;
  const Hlo *transpose;
  Side loaded, stored;
  Index *corner;
} Turn;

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

static Side side_along(const Emitter *e, const Hlo *transpose, int dimension) {
  const int64_t most = min_int(e->lanes, MOST_TILE_SIDE);
  return (Side){dimension, (int)min_int(hlo_dim(transpose, dimension), most), 0};
}

int64_t emit_transpose_kernel(const KernelCall *call) {
  Emitter *e = call->emitter;
  const Hlo *x = call->kernel->as.instruction;
  const int loaded = dims_find(x->dimensions, hlo_innermost_dimension(x->operands[0]));
  const Turn turn = {.call = call,
                     .transpose = x,
                     .loaded = side_along(e, x, loaded),
                     .stored = side_along(e, x, hlo_innermost_dimension(x))};
  Dims tiles = hlo_dims(x);
  tiles.at[loaded] = ceil_div(tiles.at[loaded], turn.loaded.whole_size);
  tiles.at[turn.stored.dimension] =
      ceil_div(tiles.at[turn.stored.dimension], turn.stored.whole_size);
  LoopEnds ends = needed_ends(e->ir, &call->limits, hlo_dims(x));
  const Side sides[] = {turn.loaded, turn.stored};
  for (int i = 0; i < COUNT_OF(sides); ++i) {
    Value *end = &ends.at[sides[i].dimension];
    if (*end != NULL) *end = ir_divide_up(e->ir, *end, sides[i].whole_size);
  }
  LoopNest nest = scalar_loop_nest(tiles);
  nest.ends = &ends;
  emit_loop_nest(e, &nest, &call->tasks, emit_each_kind_of_tile, &turn);
  return loop_nest_tasks(&nest);
}
