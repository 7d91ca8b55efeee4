#include "compiler/codegen/elemental.h"

#include <stdlib.h>

#include "compiler/codegen/convert.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/packed_weights.h"
#include "compiler/codegen/reduction.h"
#include "compiler/device/costs.h"
#include "compiler/hlo/widen.h"
#include "compiler/support/integer.h"

enum {
  // Up to this stride, one wide load and a shuffle beat a load for each lane.
  MOST_SHUFFLED_STRIDE = 4,
};

Emitter emitter_create(const Ir *ir, const HloComputation *body, const Value *inputs) {
  int64_t widest = 1, widest_part = 1;
  bool has_parts = false;  // Arithmetic on complex numbers fills its vectors with their parts.
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (hlo_rank(x) == 0) continue;
    const HloType type = hlo_type_widened(hlo_type(x));
    widest = max_int(widest, hlo_type_bytes(type));
    widest_part = max_int(widest_part, hlo_type_bytes(hlo_type_component(type)));
    has_parts |= x->opcode == HLO_COMPLEX || x->opcode == HLO_REAL || x->opcode == HLO_IMAG;
  }
  if (has_parts) widest = widest_part;
  return (Emitter){.ir = ir,
                   .body = body,
                   .inputs = inputs,
                   .lanes = device_lanes(ir->device, widest),
                   .frequency = 1};
}

Index *index_create(const Emitter *e, int rank) {
  Index *index = ARENA_NEW(e->ir->arena, Index);
  *index = (Index){.rank = rank, .at = ARENA_ARRAY(e->ir->arena, Affine, rank)};
  return index;
}

int index_lanes(const Index *index) {
  int64_t lanes = 1;
  for (int d = 0; d < index->rank; ++d) lanes = max_int(lanes, affine_lane_count(&index->at[d]));
  return (int)lanes;
}

Affine index_offset(const Emitter *e, const Index *index, const Dims *dims) {
  Affine offset = affine_constant(0);
  for (int d = 0; d < index->rank; ++d)
    offset = affine_add(e->ir, index->at[d], dims->at[d], offset);
  return offset;
}

// Each coordinate is a difference of quotients, so that index_offset cancels them again.
void index_set_from_offset(const Emitter *e, Index *index, const Dims *dims, int first,
                           Affine offset) {
  const Dims strides = dims_strides(*dims);
  Affine outer = affine_constant(0);
  for (int d = first; d < dims->count; ++d) {
    if (dims->at[d] == 1) continue;
    const Affine quotient = affine_divide(e->ir, offset, strides.at[d]);
    index->at[d] = affine_add(e->ir, quotient, -dims->at[d], outer);
    outer = quotient;
  }
}

static const CoreCosts *core_costs(const Emitter *e) { return &device_costs(e->ir->device)->core; }

static void charge(Emitter *e, int lanes, double cost_of_a_vector) {
  e->cost += e->frequency * cost_of_a_vector * (double)ceil_div(lanes, e->lanes);
}

static void charge_irregular(Emitter *e, double cost) {
  e->cost += e->frequency * cost;
  e->has_irregular_access = true;
}

static Value address(const Emitter *e, HloType type, Value base, Affine offset, int lane) {
  const int64_t constant = offset.constant + lane * offset.lane_pitch;
  offset.constant = 0;
  Value variable_part = ir_offset(e->ir, base, type, affine_first_lane(e->ir, offset));
  return ir_offset(e->ir, variable_part, type, ir_index(e->ir, constant));
}

static Value *lane_addresses(Emitter *e, HloType type, Value base, const Affine *offset) {
  const int lanes = affine_lane_count(offset);
  Value offsets = affine_is_irregular(offset) ? affine_value(e->ir, offset) : NULL;
  Value *addresses = ARENA_ARRAY(e->ir->arena, Value, lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    addresses[lane] = offsets != NULL ? ir_offset(e->ir, base, type, ir_lane(e->ir, offsets, lane))
                                      : address(e, type, base, *offset, lane);
  }
  charge_irregular(
      e, lanes * (offsets != NULL ? core_costs(e)->irregular_lane : core_costs(e)->strided_lane));
  return addresses;
}

int access_alignment(const Emitter *e, HloType type, Value base, const Affine *offset) {
  if (e->ir->device->kind != DEVICE_GPU) return 1;
  const int most = ir_declared_alignment(base);
  return (int)min_int(most, affine_alignment(offset, most) * hlo_type_bytes(type));
}

Value load_elements(Emitter *e, HloType type, Value base, const Affine *offset) {
  const Ir *ir = e->ir;
  const int lanes = affine_lane_count(offset);
  if (!affine_is_irregular(offset) && llabs(offset->lane_pitch) <= MOST_SHUFFLED_STRIDE) {
    const int pitch = (int)offset->lane_pitch;
    const int span = abs(pitch) * (lanes - 1) + 1;
    charge(e, span, 1);
    Affine lowest = *offset;
    if (pitch < 0) lowest.constant -= span - 1;
    Value all = ir_load_aligned(ir, type, span, address(e, type, base, lowest, 0),
                                access_alignment(e, type, base, &lowest));
    return ir_pick_lanes(ir, all, pitch < 0 ? span - 1 : 0, pitch, lanes);
  }
  const Value *addresses = lane_addresses(e, type, base, offset);
  Value result = LLVMGetPoison(ir_vector_type(ir_register_type(ir, type), lanes));
  for (int lane = 0; lane < lanes; ++lane) {
    result = ir_set_lane(ir, result, lane, ir_load(ir, type, 1, addresses[lane]));
  }
  return result;
}

void store_elements(Emitter *e, HloType type, Value base, const Affine *offset, Value value) {
  const int lanes = affine_lane_count(offset);
  if (lanes == 1 || (!affine_is_irregular(offset) && offset->lane_pitch == 1)) {
    charge(e, lanes, 1);
    ir_store_aligned(e->ir, type, ir_splat(e->ir, value, lanes), address(e, type, base, *offset, 0),
                     access_alignment(e, type, base, offset));
    return;
  }
  const Value *addresses = lane_addresses(e, type, base, offset);
  for (int lane = 0; lane < lanes; ++lane) {
    ir_store(e->ir, type, ir_lane(e->ir, value, lane), addresses[lane]);
  }
}

Value emit_scalar(Emitter *e, const Hlo *x) {
  return emit_element(e, x, index_create(e, hlo_rank(x)));
}

static Affine clamped_start(const Emitter *e, Value start, HloType type, int64_t most) {
  return affine_variable(emit_clamped_index(e->ir, start, type, most), most + 1);
}

Affine emit_slice_start(Emitter *e, const Hlo *start, int64_t most) {
  if (start->opcode == HLO_CONSTANT && hlo_type(start) != HLO_U64) {
    return affine_constant(clamp_int(hlo_literal_get_int(start->attributes.literal, 0), 0, most));
  }
  return clamped_start(e, emit_scalar(e, start), hlo_type(start), most);
}

Value emit_window_start(Emitter *e, const HloIndexing *indexing, const Hlo *indices,
                        const Index *index, int component) {
  const Dims batch_dims = dims_complement(index->rank, indexing->window_dims);
  Index *position = index_create(e, hlo_rank(indices));
  for (int d = 0, batch = 0; d < position->rank; ++d) {
    position->at[d] = d == indexing->index_vector_dim ? affine_constant(component)
                                                      : index->at[batch_dims.at[batch++]];
  }
  return emit_element(e, indices, position);
}

Index *index_in_window(const Emitter *e, const HloIndexing *indexing, int rank,
                       const Index *index) {
  const Dims kept = dims_complement(rank, indexing->collapsed_dims);
  Index *position = index_create(e, rank);
  for (int i = 0; i < kept.count; ++i)
    position->at[kept.at[i]] = index->at[indexing->window_dims.at[i]];
  return position;
}

static Index *gathered_index(Emitter *e, const Hlo *gather, const Index *index) {
  const HloIndexing *indexing = gather->attributes.indexing;
  const Hlo *operand = gather->operands[0];
  const Hlo *indices = gather->operands[1];
  Index *source = index_in_window(e, indexing, hlo_rank(operand), index);
  for (int i = 0; i < indexing->index_map.count; ++i) {
    const int64_t d = indexing->index_map.at[i];
    const Affine start =
        clamped_start(e, emit_window_start(e, indexing, indices, index, i), hlo_type(indices),
                      hlo_dim(operand, d) - indexing->slice_sizes.at[d]);
    source->at[d] = affine_add(e->ir, source->at[d], 1, start);
  }
  return source;
}

// Where an instruction that only moves elements finds the one at `index`.
static Index *source_index(Emitter *e, const Hlo *x, const Index *index) {
  if (x->opcode == HLO_GATHER) return gathered_index(e, x, index);
  const Ir *ir = e->ir;
  const Hlo *operand = x->operands[0];
  Index *source = index_create(e, hlo_rank(operand));
  if (x->opcode == HLO_RESHAPE) {
    index_set_from_offset(e, source, &operand->shape.dims, 0,
                          index_offset(e, index, &x->shape.dims));
    return source;
  }
  for (int d = 0; d < source->rank; ++d) {
    if (x->opcode == HLO_BROADCAST) {
      if (hlo_dim(operand, d) > 1) source->at[d] = index->at[x->dimensions.at[d]];
    } else if (x->opcode == HLO_TRANSPOSE) {
      source->at[x->dimensions.at[d]] = index->at[d];
    } else if (x->opcode == HLO_SLICE) {
      const HloSlice *slice = x->attributes.slice;
      source->at[d] = affine_scale(ir, index->at[d], slice->strides.at[d], slice->starts.at[d]);
    } else if (x->opcode == HLO_DYNAMIC_SLICE) {
      const int64_t most = hlo_dim(operand, d) - hlo_dim(x, d);
      source->at[d] =
          affine_add(ir, index->at[d], 1, emit_slice_start(e, x->operands[d + 1], most));
    } else if (dims_find(x->dimensions, d) >= 0) {
      source->at[d] = affine_scale(ir, index->at[d], -1, hlo_dim(x, d) - 1);
    } else {
      source->at[d] = index->at[d];
    }
  }
  return source;
}

static Value compute_elementwise(Emitter *e, const Hlo *x, Index *index) {
  Value operands[3] = {0};
  for (int k = 0; k < x->operand_count; ++k) operands[k] = emit_element(e, x->operands[k], index);
  charge(e, index_lanes(index),
         hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL) ? core_costs(e)->transcendental : 1);
  return emit_elementwise(e->ir, x, operands);
}

Value emit_dot_factor(Emitter *e, const Hlo *dot, int side, const Index *index, Affine depth) {
  const HloDotDims *dims = dot->attributes.dot;
  const int64_t contracted = (side == 0 ? dims->lhs_contracting : dims->rhs_contracting).at[0];
  const int rank = index->rank;
  Index *own = index_create(e, rank);
  own->at[0] = index->at[0];
  own->at[contracted] = depth;
  own->at[contracted == rank - 1 ? rank - 2 : rank - 1] = index->at[rank - 2 + side];
  const Hlo *factor = dot->operands[side];
  return emit_convert(e->ir, emit_element(e, factor, own), hlo_type(factor), hlo_type(dot));
}

// Only in unrolled code. Elsewhere a dot has a kernel of its own.
static Value compute_dot(Emitter *e, const Hlo *dot, const Index *index) {
  const int64_t depth = hlo_dim(dot->operands[0], dot->attributes.dot->lhs_contracting.at[0]);
  Value sum = NULL;
  for (int64_t k = 0; k < depth; ++k) {
    Value left = emit_dot_factor(e, dot, 0, index, affine_constant(k));
    Value right = emit_dot_factor(e, dot, 1, index, affine_constant(k));
    sum = emit_multiply_add(e->ir, hlo_type(dot), left, right, sum);
  }
  return sum;
}

static Value load_parameter(Emitter *e, const Hlo *x, const Index *index) {
  const Affine offset = index_offset(e, index, &x->shape.dims);
  const WeightLayout *layout = e->layouts != NULL ? e->layouts[x->attributes.number] : NULL;
  Value base = e->inputs[x->attributes.number];
  return layout != NULL ? load_packed_elements(e, layout, base, &offset)
                        : load_elements(e, hlo_type(x), base, &offset);
}

static Value widened_operand(Emitter *e, const Hlo *widen, int which, const Index *index) {
  const Hlo *x = widen->operands[which];
  Index *block = index_create(e, index->rank);
  for (int d = 0; d < index->rank; ++d) {
    if (hlo_dim(x, d) > 1)
      block->at[d] = affine_divide(e->ir, index->at[d], hlo_dim(widen, d) / hlo_dim(x, d));
  }
  Value value = emit_convert(e->ir, emit_element(e, x, block), hlo_type(x), HLO_F32);
  return ir_splat(e->ir, value, index_lanes(index));
}

static Value compute_widen(Emitter *e, const Hlo *x, const Index *index) {
  Value value = widened_operand(e, x, HLO_LEVELS, index);
  if (x->operand_count > HLO_ZEROS)
    value = ir_binary(e->ir, LLVMFSub, value, widened_operand(e, x, HLO_ZEROS, index));
  if (x->operand_count > HLO_SCALES)
    value = ir_binary(e->ir, LLVMFMul, value, widened_operand(e, x, HLO_SCALES, index));
  charge(e, index_lanes(index), x->operand_count);
  return value;
}

static Value compute(Emitter *e, const Hlo *x, Index *index) {
  if (x == e->known) return e->known_value;
  Value intercepted = e->intercept != NULL ? e->intercept(e, x, index) : NULL;
  if (intercepted != NULL) return intercepted;
  switch (x->opcode) {
    case HLO_PARAMETER:
      return load_parameter(e, x, index);
    case HLO_WIDEN:
      return compute_widen(e, x, index);
    case HLO_CONSTANT:
      return emit_scalar_constant(e->ir, x->attributes.literal);
    case HLO_IOTA:
      return emit_convert(e->ir, affine_value(e->ir, &index->at[x->dimensions.at[0]]),
                          hlo_type_of(HLO_KIND_SIGNED, e->ir->index_bytes), hlo_type(x));
    case HLO_DOT:
      return compute_dot(e, x, index);
    case HLO_REDUCE:
    case HLO_REDUCE_WINDOW: {
      Value result = NULL;
      emit_reduction(e, x, index, &result);
      return result;
    }
    case HLO_BROADCAST:
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
    case HLO_RESHAPE:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return emit_element(e, x->operands[0], source_index(e, x, index));
    default:
      return compute_elementwise(e, x, index);
  }
}

Value emit_element(Emitter *e, const Hlo *x, Index *index) {
  if (index->values == NULL) {
    index->values = ARENA_ARRAY(e->ir->arena, Value, e->body->instructions.count);
  }
  if (index->values[x->position] == NULL) {
    index->values[x->position] = ir_splat(e->ir, compute(e, x, index), index_lanes(index));
  }
  return index->values[x->position];
}
