#include "compiler/passes/patterns.h"

#include <math.h>
#include <string.h>

#include "compiler/hlo/view.h"

bool dims_all_equal(Dims dims, int64_t value) {
  return dims_equal(dims, dims_filled(dims.count, value));
}

bool dims_any_negative(Dims dims) {
  for (int d = 0; d < dims.count; d++) {
    if (dims.at[d] < 0) return true;
  }
  return false;
}

bool dims_are_identity(Dims dims) { return dims_equal(dims, dims_range(0, dims.count)); }

Dims non_unit_dimensions(Dims sizes) {
  Dims dimensions = NO_DIMS;
  for (int d = 0; d < sizes.count; d++) {
    if (sizes.at[d] != 1) dims_push(&dimensions, d);
  }
  return dimensions;
}

Dims swap_of_last_two(int rank) {
  return dims_concat(dims_range(0, rank - 2), DIMS(rank - 1, rank - 2));
}

bool only_adds(const HloPadding *padding) {
  return !dims_any_negative(padding->low) && !dims_any_negative(padding->high);
}

bool has_identity_layouts(const HloConvolution *convolution) {
  return dims_are_identity(convolution->input_layout) &&
         dims_are_identity(convolution->kernel_layout) &&
         dims_are_identity(convolution->output_layout);
}

const Hlo *first_non_scalar(const HloComputation *computation) {
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (x == computation->root && x->opcode == HLO_TUPLE_OP) continue;
    bool is_elementwise = hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ||
                          x->opcode == HLO_BITCAST_CONVERT || x->opcode == HLO_PARAMETER ||
                          x->opcode == HLO_CONSTANT;
    if (!is_elementwise || hlo_rank(x) > 0) return x;
  }
  return NULL;
}

bool is_broadcast_constant(const Hlo *x) {
  return (x->opcode == HLO_BROADCAST ? x->operands[0] : x)->opcode == HLO_CONSTANT;
}

const HloLiteral *splat_literal(const Hlo *x) {
  if (x->opcode == HLO_BROADCAST) x = x->operands[0];
  return x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1 ? x->attributes.literal : NULL;
}

bool splat_value(const Hlo *x, double *value) {
  const HloLiteral *literal = splat_literal(x);
  if (literal == NULL || hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX)) return false;
  *value = hlo_literal_get_double(literal, 0);
  return true;
}

bool is_splat_of(const Hlo *x, double value) {
  double actual;
  if (!splat_value(x, &actual) || actual != value) return false;
  return !hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) || !signbit(actual) == !signbit(value);
}

bool is_same_splat(const Hlo *x, const Hlo *y) {
  const HloLiteral *a = splat_literal(x), *b = splat_literal(y);
  return a != NULL && b != NULL && hlo_type(x) == hlo_type(y) &&
         memcmp(a->data, b->data, (size_t)hlo_type_bytes(hlo_type(x))) == 0;
}

Hlo *without_reshapes(Hlo *x) {
  while (x->opcode == HLO_RESHAPE) x = x->operands[0];
  return x;
}

Hlo **copy_operands(HloBuilder *b, const Hlo *x) {
  return arena_copy(b->arena, x->operands, sizeof(Hlo *) * (size_t)x->operand_count);
}

Hlo *tuple_element(HloBuilder *b, Hlo *tuple, int index) {
  if (tuple->opcode == HLO_TUPLE_OP) return tuple->operands[index];
  return hlo_get_tuple_element(b, tuple, index);
}

Hlo *result_at(HloBuilder *b, Hlo *results, int index) {
  return hlo_type(results) == HLO_TUPLE ? tuple_element(b, results, index) : results;
}

Hlo *array_or_tuple(HloBuilder *b, Hlo *const *arrays, int count) {
  return count == 1 ? arrays[0] : hlo_tuple(b, arrays, count);
}

Hlo *apply_to_arrays(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments,
                     Dims dims) {
  Hlo **arrays = ARENA_ARRAY(b->arena, Hlo *, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (x->opcode == HLO_PARAMETER) {
      arrays[i] = arguments[x->attributes.number];
    } else if (x->opcode == HLO_CONSTANT) {
      arrays[i] = hlo_broadcast_to(b, hlo_clone(b, x, NULL), dims);
    } else {
      Hlo prototype = *x;
      prototype.shape.dims = dims;
      prototype.operands = copy_operands(b, x);
      for (int k = 0; k < x->operand_count; k++) {
        prototype.operands[k] = arrays[x->operands[k]->position];
      }
      arrays[i] = hlo_build(b, &prototype);
    }
  }
  return arrays[computation->root->position];
}

Hlo *forward_tuple_element(HloRewriter *rewriter, Hlo *x) {
  (void)rewriter;
  if (x->opcode != HLO_GET_TUPLE_ELEMENT || x->operands[0]->opcode != HLO_TUPLE_OP) return NULL;
  return x->operands[0]->operands[x->attributes.number];
}

bool change_entry_and_control_flow(HloModule *module, ComputationChange *change,
                                   const void *context) {
  HloComputationVector pending = {0};
  VECTOR_PUSH(module->arena, &pending, module->entry);
  bool changed = false;
  while (pending.count > 0) {
    HloComputation *computation = pending.at[--pending.count];
    changed |= change(computation, context);
    for (int i = 0; i < computation->instructions.count; ++i) {
      const Hlo *x = computation->instructions.at[i];
      for (int k = 0; hlo_is_control_flow(x) && k < x->callee_count; ++k)
        VECTOR_PUSH(module->arena, &pending, x->callees[k]);
    }
  }
  return changed;
}
