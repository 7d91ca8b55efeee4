// A recurrent layer multiplies one slice of its input by its weights in each trip, which is bound
// by reading the weights. This multiplies the whole sequence and takes the slice from the result,
// and hoist_loop_invariants then moves the product before the loop.
#include "compiler/hlo/widen.h"
#include "compiler/passes/callees.h"
#include "compiler/passes/passes.h"

enum {
  MOST_ROWS = 7,  // More fill a register tile as they are.
  LEAST_WEIGHTS = 256,
  MOST_RESULT_BYTES = 4 << 20,
  MOST_RESULT_BYTES_ON_GPU = 128 << 20,  // There it pays for any rows, by saving work in each trip.
  MOST_PIECES = 3,
};

typedef struct LoopFacts {
  Map unchanging;  // The body's instructions that read such state.
  int64_t trips;
  bool is_on_gpu;
} LoopFacts;

static bool is_unchanging(const LoopFacts *loop, const Hlo *x) {
  return hlo_is_weights(x) || map_get_pointer(&loop->unchanging, x) != NULL;
}

// The dynamic slice of an unchanging sequence that these rows are, if it is worth batching.
static Hlo *find_slice(const LoopFacts *loop, Hlo *rows, int64_t columns) {
  Hlo *slice = rows->opcode == HLO_RESHAPE ? rows->operands[0] : rows;
  if (slice->opcode != HLO_DYNAMIC_SLICE || !is_unchanging(loop, slice->operands[0])) return NULL;
  const Hlo *sequence = slice->operands[0];
  const int64_t depth = hlo_dim(rows, -1);
  const int64_t bytes =
      hlo_element_count(sequence) / depth * columns * hlo_type_bytes(hlo_type(rows));
  const bool is_mostly_read =
      hlo_element_count(sequence) / hlo_element_count(slice) / 2 <= loop->trips;
  return hlo_dim(slice, -1) == depth && hlo_dim(sequence, -1) == depth && is_mostly_read &&
                 bytes <= (loop->is_on_gpu ? MOST_RESULT_BYTES_ON_GPU : MOST_RESULT_BYTES)
             ? slice
             : NULL;
}

static Dims with_last(Dims dims, int64_t size) {
  dims.at[dims.count - 1] = size;
  return dims;
}

static Hlo *multiply(HloBuilder *b, const LoopFacts *loop, Hlo *rows, Hlo *weights,
                     const HloDotDims *dims) {
  const int64_t columns = hlo_dim(weights, 1 - dims->rhs_contracting.at[0]);
  const Hlo *slice = find_slice(loop, rows, columns);
  if (slice == NULL) return hlo_dot(b, rows, weights, dims);
  Hlo *sequence = slice->operands[0];
  const int64_t depth = hlo_dim(rows, 1);
  Hlo *all = hlo_dot(b, hlo_reshape(b, sequence, DIMS(hlo_element_count(sequence) / depth, depth)),
                     weights, dims);
  all = hlo_reshape(b, all, with_last(hlo_dims(sequence), columns));
  Hlo *taken = hlo_dynamic_slice(b, all, slice->operands + 1, with_last(hlo_dims(slice), columns));
  return hlo_reshape(b, taken, with_last(hlo_dims(rows), columns));
}

// TFLite takes the slice of a trip by a gather.
static Hlo *gather_as_slice(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode != HLO_GATHER || hlo_rank(x->operands[1]) != 0) return NULL;
  HloBuilder *b = rewriter->builder;
  const HloIndexing *indexing = x->attributes.indexing;
  Hlo *starts[HLO_MAX_RANK];
  for (int d = 0; d < indexing->slice_sizes.count; ++d)
    starts[d] =
        dims_find(indexing->index_map, d) >= 0 ? x->operands[1] : hlo_like(b, x->operands[1], 0);
  return hlo_reshape(b, hlo_dynamic_slice(b, x->operands[0], starts, indexing->slice_sizes),
                     hlo_dims(x));
}

static Hlo *batch_product(HloRewriter *rewriter, Hlo *x) {
  const LoopFacts *loop = rewriter->context;
  if (x->opcode != HLO_DOT || hlo_rank(x) != 2 || (hlo_dim(x, 0) > MOST_ROWS && !loop->is_on_gpu))
    return NULL;
  HloBuilder *b = rewriter->builder;
  Hlo *rows = x->operands[0], *weights = x->operands[1];
  if (x->attributes.dot->lhs_contracting.at[0] != 1 || !is_unchanging(loop, weights)) return NULL;
  // Some cells multiply the input and the state together, side by side.
  const bool is_joined = rows->opcode == HLO_CONCATENATE && rows->dimensions.at[0] == 1 &&
                         rows->operand_count <= MOST_PIECES;
  Hlo *const *pieces = is_joined ? rows->operands : &rows;
  const int count = is_joined ? rows->operand_count : 1;
  bool gains = false;
  for (int i = 0; i < count; ++i) {
    if (hlo_dim(pieces[i], 1) < 2) return NULL;  // That would not be a canonical dot.
    gains |= hlo_dim(pieces[i], 1) * hlo_dim(x, 1) >= LEAST_WEIGHTS &&
             find_slice(loop, pieces[i], hlo_dim(x, 1)) != NULL;
  }
  if (!gains) return NULL;
  HloDotDims dims = *x->attributes.dot;
  if (dims.rhs_contracting.at[0] == 1 && !hlo_is_weights(weights)) {
    weights = hlo_transpose(b, weights, DIMS(1, 0));
    dims.rhs_contracting.at[0] = 0;
  }
  Hlo *sum = NULL;
  for (int64_t i = 0, start = 0; i < count; start += hlo_dim(pieces[i++], 1)) {
    Hlo *own = hlo_slice_in_dim(b, weights, dims.rhs_contracting.at[0], start,
                                start + hlo_dim(pieces[i], 1));
    Hlo *product = multiply(b, loop, pieces[i], own, &dims);
    sum = sum == NULL ? product : hlo_add(b, sum, product);
  }
  return sum;
}

static bool batch_in_loop(const Hlo *loop, const Device *device, Diagnostics *diagnostics) {
  HloComputation *body = loop->callees[1];
  LoopFacts facts = {.unchanging.arena = body->module->arena,
                     .trips = loop->attributes.number,
                     .is_on_gpu = device->kind == DEVICE_GPU};
  for (int i = 0; i < body->instructions.count; ++i) {
    Hlo *x = body->instructions.at[i];
    const int index = state_index(x);
    if (index >= 0 && state_index(body->root->operands[index]) == index) {
      map_put_pointer(&facts.unchanging, x, x);
    }
  }
  if (facts.trips <= 1) return false;
  const bool changed =
      facts.is_on_gpu && hlo_rewrite_computation(body, gather_as_slice, NULL, diagnostics);
  return hlo_rewrite_computation(body, batch_product, &facts, diagnostics) || changed;
}

bool batch_sequence_products(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  if (module->is_short_of_memory) return false;
  const HloComputationVector computations = hlo_module_post_order(module, module->arena);
  bool changed = false;
  for (int c = 0; c < computations.count; ++c) {
    const HloVector instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; ++i) {
      if (instructions.at[i]->opcode == HLO_WHILE)
        changed |= batch_in_loop(instructions.at[i], device, diagnostics);
    }
  }
  return changed;
}
