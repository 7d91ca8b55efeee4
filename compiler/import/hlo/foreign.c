#include "compiler/import/hlo/foreign.h"

#include <string.h>

#include "compiler/import/mlir/attribute_text.h"
#include "compiler/import/stablehlo/lowering.h"

static const char *operation_of(Arena *arena, const char *opcode) {
  static const char *const NAMES[][2] = {{"opt-barrier", "stablehlo.optimization_barrier"},
                                         {"partition-id", "stablehlo.partition_id"},
                                         {"reduce-precision", "stablehlo.reduce_precision"},
                                         {"replica-id", "stablehlo.replica_id"},
                                         {"rng", "stablehlo.rng"},
                                         {"rng-bit-generator", "stablehlo.rng_bit_generator"},
                                         {"topk", "chlo.top_k"}};
  for (int i = 0; i < COUNT_OF(NAMES); ++i) {
    if (strcmp(NAMES[i][0], opcode) == 0) return NAMES[i][1];
  }
  return arena_printf(arena, "chlo.%s", opcode);  // Such as asin and cosh.
}

// Numbers, words, strings and a custom call's configuration are written as in MLIR.
static MlirAttribute parse_value(Scanner *s, const char *name) {
  Scanner inside = *s;
  const Map no_aliases = {.arena = s->arena};
  const bool is_callee = strcmp(name, "called_computations") == 0 && scan_accept(&inside, "{");
  const MlirAttribute value =
      is_callee ? mlir_string(scan_name(&inside)) : mlir_parse_bare_attribute(&inside, &no_aliases);
  scan_accept(s, "%");
  scan_skip_value(s);
  return inside.error == NULL ? value : mlir_unread(inside.error);
}

static MlirAttribute parse_attributes(Scanner *s, HloAccuracy *accuracy) {
  MlirAttribute attributes = {0};
  const char *place = s->next;
  while (scan_accept(s, ",")) {
    const char *name = scan_name(s);
    scan_expect(s, "=");
    if (strcmp(name, "result_accuracy") == 0) {
      *accuracy = hlo_parse_accuracy(s);
      continue;
    }
    if (strcmp(name, "algorithm") == 0) name = "rng_algorithm";
    if (strcmp(name, "distribution") == 0) name = "rng_distribution";
    mlir_add_entry(s->arena, &attributes, name, parse_value(s, name));
  }
  mlir_require_distinct_names(s, place, &attributes);
  return attributes;
}

Hlo *parse_foreign_instruction(Scanner *s, HloBuilder *b, const HloForeign *instruction) {
  HloAccuracy accuracy = {0};
  const MlirAttribute attributes = parse_attributes(s, &accuracy);
  const HloShape *shape = instruction->shape;
  const bool is_split = shape->type == HLO_TUPLE && strcmp(instruction->opcode, "opt-barrier") != 0;
  ShloOp op = {.builder = b,
               .scratch = s->arena,
               .operands = instruction->operands,
               .attributes = &attributes,
               .accuracy = accuracy,
               .shapes = is_split ? shape->elements : shape,
               .result_count = is_split ? shape->element_count : 1};
  const char *callee_name = mlir_find_string(&attributes, "called_computations");
  HloComputation *callee =
      callee_name == NULL ? NULL : map_get_string(instruction->computations, callee_name);
  if (callee != NULL) VECTOR_PUSH(s->arena, &op.callees, callee);
  const bool is_custom = strcmp(instruction->opcode, "custom-call") == 0;
  const char *name = is_custom
                         ? arena_printf(s->arena, "@%s", shlo_string(&op, "custom_call_target"))
                         : operation_of(s->arena, instruction->opcode);
  if (is_custom) op.attributes = mlir_find(&attributes, "backend_config");
  if (!shlo_lower(&op, name)) {
    return is_custom ? hlo_fail(b, "%s is not supported; %s", name, shlo_advice(name)) : NULL;
  }
  return op.results.count == 1 && !is_split ? op.results.at[0]
                                            : hlo_tuple(b, op.results.at, op.results.count);
}
