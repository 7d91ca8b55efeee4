// If.
#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/executor.h"
#include "compiler/import/sizes/forms.h"

static const char *const BRANCHES[] = {"then_branch", "else_branch"};

typedef struct Branch {
  ImportScope *scope;
  OnnxValues results;
} Branch;

static Branch import_branch(OnnxOp *op, const char *name) {
  OnnxImporter *importer = onnx_importer(op);
  Branch branch = {.scope = import_nested_scope(importer->scope, "branch")};
  branch.scope->builder.source = op->builder->source;
  importer->scope = branch.scope;
  branch.results = onnx_run_attribute(op, name, NULL);
  importer->scope = branch.scope->parent;
  return branch;
}

// Each branch updates the cache itself, so neither has to copy it.
static void store_results(OnnxOp *op, const Branch *branches, int index, const OnnxCache *cache) {
  for (int k = 0; k < 2; k++) {
    const OnnxValue **value = &branches[k].results.at[index];
    if (!(*value)->tensor || hlo_type((*value)->tensor) != hlo_type(cache->past)) continue;
    HloBuilder b = hlo_builder(branches[k].scope->builder.computation);
    b.source = op->builder->source;
    Hlo *past = import_localize(branches[k].scope, cache->past);
    Hlo *stored = onnx_store_in_cache(&b, cache, past, (*value)->tensor);
    *value = hlo_failed(&b) ? onnx_failed_value(onnx_arena(op), b.error)
                            : onnx_tensor_value(onnx_arena(op), stored, (*value)->type);
  }
}

// Gives tensors whose sizes differ or vary one form. Otherwise nothing in the form varies.
static SizedForm pack_results(OnnxOp *op, const Branch *branches, int index) {
  const OnnxValue **first = &branches[0].results.at[index],
                  **second = &branches[1].results.at[index];
  const OnnxCache *cache = onnx_cache_of_output(op, index);
  if (cache) store_results(op, branches, index, cache);
  if (!(*first)->tensor || !(*second)->tensor) return (SizedForm){0};
  SizedForm form = sized_form((*first)->tensor);
  form.is_cache = cache != NULL;
  sized_widen_for_branch(op->builder, &form, (*second)->tensor);
  if (!form.varying || !sized_form_holds(&form, (*second)->tensor)) return (SizedForm){0};
  for (int k = 0; k < 2; k++) {
    const OnnxValue **value = k == 0 ? first : second;
    Hlo *packed = sized_pack(&branches[k].scope->builder, &form, (*value)->tensor);
    *value = onnx_tensor_value(onnx_arena(op), packed, (*value)->type);
  }
  return form;
}

// Both results must be alike. Returns null, or the failure that the output then is.
static const OnnxValue *reconcile(OnnxOp *op, int index, const OnnxValue *a, const OnnxValue *b) {
  if (a->failure || b->failure) return a->failure ? a : b;
  if (onnx_values_are_alike(a, b)) return NULL;
  Arena *arena = onnx_arena(op);
  return onnx_failed_value(
      arena, arena_printf(arena,
                          "node '%s' (If): its branches give %s and %s as output %d, and its "
                          "condition depends %s",
                          op->builder->source->node, onnx_value_string(arena, a),
                          onnx_value_string(arena, b), index,
                          onnx_describe_dependence(op, onnx_input(op, 0))));
}

// Ends the branch's scope. Its computation takes the tuple `argument`, and gives `parts`.
static HloComputation *finish_branch(OnnxOp *op, ImportScope *scope, HloVector parts,
                                     Hlo **argument) {
  *argument = hlo_tuple(op->builder, scope->captures.at, scope->captures.count);
  HloBuilder b = import_wrap_scope(op->builder, scope, (*argument)->shape, NULL, &parts);
  HloComputation *computation = hlo_finish(&b, hlo_tuple(&b, parts.at, parts.count));
  hlo_computation_sweep(computation);
  return computation;
}

static void choose_at_run_time(OnnxOp *op, Hlo *condition) {
  Arena *arena = onnx_arena(op);
  const Branch branches[] = {import_branch(op, BRANCHES[0]), import_branch(op, BRANCHES[1])};
  if (hlo_failed(op->builder)) return;
  HloVector parts[2] = {0};
  const OnnxValue **outputs = op->node->outputs;
  SizedForm *forms = ARENA_ARRAY(arena, SizedForm, op->output_count);
  for (int i = 0; i < op->output_count; i++) {
    if (!onnx_output_is_used(op, i)) continue;
    forms[i] = pack_results(op, branches, i);
    outputs[i] = reconcile(op, i, branches[0].results.at[i], branches[1].results.at[i]);
    for (int k = 0; k < 2 && !outputs[i]; k++) {
      onnx_list_parts(arena, branches[k].results.at[i], &parts[k]);
    }
  }
  Hlo *arguments[2];
  HloComputation *callees[2];
  for (int k = 0; k < 2; k++) {
    callees[k] = finish_branch(op, branches[k].scope, parts[k], &arguments[k]);
  }
  Hlo *tuple = hlo_conditional(op->builder, condition, callees, arguments, 2);
  Hlo **chosen = ARENA_ARRAY(arena, Hlo *, parts[0].count);
  for (int i = 0; i < parts[0].count; i++) chosen[i] = hlo_get_tuple_element(op->builder, tuple, i);
  for (int i = 0; i < op->output_count; i++) {
    if (!onnx_output_is_used(op, i) || outputs[i]) continue;
    outputs[i] = onnx_with_parts(arena, branches[0].results.at[i], &chosen);
    if (forms[i].varying)
      onnx_set_typed_output(op, i, sized_unpack(op->builder, &forms[i], outputs[i]->tensor),
                            outputs[i]->type);
  }
}

// A constant condition lowers only its branch, so the other may hold anything.
static void lower_if(OnnxOp *op) {
  Hlo *condition = onnx_scalar_of(op, onnx_input_value(op, 0), HLO_KIND_PRED, "its condition");
  OnnxGraph *graphs[2];
  for (int k = 0; k < 2; k++)
    graphs[k] = onnx_graph_attribute(op, BRANCHES[k], 0, op->output_count);
  if (hlo_failed(op->builder)) return;
  const HloLiteral *known = onnx_try_constant(op, condition);
  if (!known) {
    choose_at_run_time(op, condition);
    return;
  }
  const int chosen = hlo_literal_get_int(known, 0) ? 0 : 1;
  graphs[1 - chosen]->was_passed_over = true;
  const OnnxValues results = onnx_run_attribute(op, BRANCHES[chosen], NULL);
  for (int i = 0; i < results.count; i++) onnx_set_output_value(op, i, results.at[i]);
}

static const OnnxLowering LOWERINGS[] = {
    {"If", lower_if, .inputs = {1, 1}, .attributes = "then_branch else_branch"},
};

const OnnxFamily onnx_branch_family = {"Branches", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
