// Compiled code cannot call Python, so a host callback is dropped or fails the run.
//
// HLO has no side effects. A run that fails goes on with zeros for the callback's results, and
// carries a flag through its loops and branches to the end, where the runtime reads it.
#include <fnmatch.h>

#include "compiler/import/stablehlo/importer.h"
#include "runtime/abi.h"

bool shlo_is_callback(const MlirOp *source) {
  if (!shlo_is(source, "stablehlo.custom_call")) return false;
  const char *target = mlir_find_string(&source->attributes, "call_target_name");
  return target != NULL && fnmatch(SHLO_CALLBACKS, target, 0) == 0;
}

static bool is_read(const ShloImporter *m, const MlirOp *callback) {
  for (int i = 0; i < callback->results.count; ++i) {
    if (map_get_pointer(&m->read_results, callback->results.at[i]) != NULL) return true;
  }
  return false;
}

// JAX itself does not call one that is pure and unread.
static bool fails(const ShloImporter *m, const MlirOp *callback) {
  const MlirAttribute *effect = mlir_find(&callback->attributes, "has_side_effect");
  const bool has_effect = effect != NULL && (effect->kind != MLIR_INTEGER || effect->integer != 0);
  return is_read(m, callback) || (has_effect && m->callbacks == STABLEHLO_FAIL_AT_CALLBACKS);
}

bool shlo_always_fails(const ShloImporter *m, const MlirRegion *region) {
  for (int i = 0; m->has_callbacks && i < region->ops.count; ++i) {
    const MlirOp *op = region->ops.at[i];
    if (shlo_is_callback(op) && fails(m, op)) return true;
  }
  return false;
}

void shlo_raise_fault(ShloImporter *m, HloBuilder *b, Hlo *fault) {
  m->fault = m->fault != NULL ? hlo_or(b, m->fault, fault) : fault;
}

static Hlo *zeros(ShloOp *op, const HloShape *shape) {
  if (shape->type != HLO_TUPLE) return hlo_full(op->builder, shape->type, shape->dims, 0);
  HloVector elements = {0};
  for (int i = 0; i < shape->element_count; ++i)
    VECTOR_PUSH(op->scratch, &elements, zeros(op, &shape->elements[i]));
  return hlo_tuple(op->builder, elements.at, elements.count);
}

void shlo_lower_callback(ShloImporter *m, ShloOp *op, const MlirOp *source) {
  HloBuilder *b = op->builder;
  for (int i = 0; i < op->result_count; ++i) shlo_add_result(op, zeros(op, &op->shapes[i]));
  if (!fails(m, source)) return;
  if (b->parent == NULL) {
    hlo_fail(b, "every run would reach this host callback and fail: %s",
             is_read(m, source) ? "its results are used, so write it with JAX's operations"
                                : "--callbacks=drop leaves it out");
  }
  if (m->callbacks == STABLEHLO_DROP_CALLBACKS && m->kept_callback == NULL)
    m->kept_callback = b->source->node;
  m->fault = hlo_scalar_int(b, HLO_PRED, true);
}

void shlo_report_fault(ShloImporter *m, HloBuilder *b, HloFunction *function, HloVector *roots) {
  if (m->fault == NULL) return;
  const HloArgument slots = {.kind = HLO_STATE,
                             .name = "",
                             .node = "status",
                             .shape = hlo_array_shape(HLO_S32, DIMS(KILN_FIRST_GIVEN_SIZE)),
                             .is_written = true};
  hlo_parameter(b, slots.shape);
  Hlo *fault = hlo_select(b, m->fault, hlo_scalar_int(b, HLO_S32, KILN_REACHED_A_CALLBACK),
                          hlo_scalar_int(b, HLO_S32, 0));
  VECTOR_PUSH(m->scanner->arena, roots, hlo_reshape(b, fault, slots.shape.dims));
  VECTOR_PUSH(b->arena, &function->arguments, slots);
  function->has_sizes = function->checks_sizes = true;
}
