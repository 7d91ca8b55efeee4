#include <stdlib.h>

#include "compiler/hlo/builder/operation.h"
#include "compiler/hlo/inference/inference.h"

HloBuilder hlo_builder(HloComputation *computation) {
  return (HloBuilder){.computation = computation, .arena = computation->module->arena};
}

HloBuilder hlo_nested_builder(HloBuilder *parent, const char *name) {
  HloBuilder nested = hlo_builder(hlo_computation_create(parent->computation->module, name));
  nested.source = parent->source;
  nested.parent = parent;
  return nested;
}

HloComputation *hlo_finish(HloBuilder *b, Hlo *root) {
  b->computation->root = root;
  return b->computation;
}

bool hlo_failed(const HloBuilder *b) {
  while (b->parent != NULL) b = b->parent;
  return b->error != NULL;
}

static Hlo *placeholder(HloBuilder *b) {
  HloLiteral *zero = hlo_literal_new(HLO_F32, NO_DIMS);
  Hlo *x = hlo_computation_append(
      b->computation,
      &(Hlo){.opcode = HLO_CONSTANT, .shape = zero->shape, .attributes.literal = zero});
  hlo_literal_release(zero);
  return x;
}

Hlo *hlo_fail(HloBuilder *b, const char *format, ...) {
  HloBuilder *outermost = b;
  while (outermost->parent != NULL) outermost = outermost->parent;
  if (outermost->error == NULL) {
    va_list arguments;
    va_start(arguments, format);
    outermost->error = arena_vprintf(b->arena, format, arguments);
    va_end(arguments);
  }
  return placeholder(b);
}

bool hlo_any_has_sizes(Hlo *const *operands, int count) {
  for (int k = 0; k < count; ++k) {
    if (operands[k]->sizes != NULL) return true;
  }
  return false;
}

Hlo *hlo_build(HloBuilder *b, const Hlo *prototype) {
  if (hlo_failed(b) || !hlo_any_has_sizes(prototype->operands, prototype->operand_count))
    return hlo_build_ignoring_sizes(b, prototype);
  return b->computation->module->size_rules->build(b, prototype);
}

Hlo *hlo_build_ignoring_sizes(HloBuilder *b, const Hlo *prototype) {
  if (hlo_failed(b)) return placeholder(b);
  Hlo x = *prototype;
  x.sizes = NULL;
  const char *fault = hlo_infer_shape(b->arena, prototype, &x.shape);
  if (fault != NULL) return hlo_fail(b, "%s", fault);
  if (x.opcode == HLO_REDUCE || x.opcode == HLO_REVERSE) {  // A set has one spelling: ascending.
    const int rank = hlo_rank(x.operands[0]);
    x.dimensions = dims_complement(rank, dims_complement(rank, x.dimensions));
  }
  if (!hlo_type_is(hlo_type(&x), HLO_KIND_INEXACT)) x.precision = HLO_FULL_PRECISION;
  x.name = NULL;
  if (x.source == NULL) x.source = b->source;
  return hlo_computation_append(b->computation, &x);
}

Hlo *hlo_clone(HloBuilder *b, const Hlo *instruction, Hlo *const *operands) {
  Hlo prototype = *instruction;
  prototype.operands = (Hlo **)operands;
  return hlo_build(b, &prototype);
}

Hlo *hlo_inline(HloBuilder *b, const HloComputation *computation, Hlo *const *arguments) {
  if (hlo_failed(b)) return placeholder(b);
  const HloVector instructions = computation->instructions;
  int widest = 0;
  for (int i = 0; i < instructions.count; ++i) {
    if (instructions.at[i]->operand_count > widest) widest = instructions.at[i]->operand_count;
  }
  Hlo **copies = checked_allocation(calloc((unsigned)(instructions.count + widest), sizeof(Hlo *)));
  Hlo **operands = copies + instructions.count;
  for (int i = 0; i < instructions.count; ++i) {
    const Hlo *x = instructions.at[i];
    for (int k = 0; k < x->operand_count; ++k) operands[k] = copies[x->operands[k]->position];
    copies[i] =
        x->opcode == HLO_PARAMETER ? arguments[x->attributes.number] : hlo_clone(b, x, operands);
  }
  Hlo *root = copies[computation->root->position];
  free((void *)copies);
  return root;
}

Hlo **hlo_joined_operands(HloBuilder *b, Hlo *const *first, int first_count, Hlo *const *second,
                          int second_count) {
  Hlo **joined = ARENA_ARRAY(b->arena, Hlo *, first_count + second_count);
  for (int i = 0; i < first_count; ++i) joined[i] = first[i];
  for (int i = 0; i < second_count; ++i) joined[first_count + i] = second[i];
  return joined;
}
