#include "compiler/import/tensorflow/branch.h"

#include "compiler/import/sizes/forms.h"
#include "compiler/import/tensorflow/scope.h"

static bool all_same(const TfValue *const *choices, int count) {
  for (int i = 1; i < count; i++) {
    if (choices[i] != choices[0]) return false;
  }
  return true;
}

// Writes through a handle that could be either of two would be lost, so both resources are.
static void lose_resources(TfOp *op, const TfValue *const *choices, int count,
                           const TfValue *failure) {
  for (int i = 0; i < count; i++) {
    if (tf_is_resource(choices[i])) tf_store(tf_importer(op), choices[i]->resource, failure);
  }
}

// Nothing in it varies unless the choices are tensors whose sizes differ or vary, and it holds all.
static SizedForm common_form(const TfOp *op, const TfValue *const *choices, int count) {
  for (int i = 0; i < count; i++) {
    if (choices[i]->kind != TF_TENSOR) return (SizedForm){0};
  }
  SizedForm form = sized_form(choices[0]->parts[TF_DATA]);
  for (int i = 1; i < count; i++) {
    sized_widen_for_branch(op->builder, &form, choices[i]->parts[TF_DATA]);
    if (!sized_form_holds(&form, choices[i]->parts[TF_DATA])) return (SizedForm){0};
  }
  return form;
}

// Makes the choices for one value alike. Returns null, or the failure that the value then is.
static const TfValue *reconcile(TfOp *op, const TfValue *selector, const TfValue **choices,
                                int count) {
  Arena *arena = tf_arena(op);
  const TfValue *failure = NULL, *allocated = choices[0];
  for (int i = 0; i < count; i++) {
    failure = tf_join_failures(arena, failure, choices[i]);
    if (choices[i]->parts[TF_BUFFER]) allocated = choices[i];
  }
  for (int i = 0; i < count && !failure; i++) {
    choices[i] = tf_allocate_like(arena, op->builder, choices[i], allocated);
    if (tf_values_are_alike(choices[0], choices[i])) continue;
    failure =
        tf_node_failure(op,
                        "its branches give different things, %s and %s, but ranks, lists and "
                        "resources cannot depend on data. Make them alike, or make the "
                        "condition a constant",
                        tf_describe_value(arena, choices[0]), tf_describe_value(arena, choices[i]));
  }
  if (failure) lose_resources(op, choices, count, failure);
  return !failure && tf_is_resource(choices[0]) ? NULL : tf_join_failures(arena, selector, failure);
}

const TfValue *tf_select_value(TfOp *op, const TfValue *predicate, const TfValue *on_true,
                               const TfValue *on_false) {
  if (on_true == on_false) return on_true;
  const TfValue *choices[] = {on_true, on_false};
  const SizedForm form = common_form(op, choices, 2);
  if (form.varying && !tf_is_failure(predicate)) {
    Hlo *parts[] = {tf_use_tensor(op, predicate), tf_use_tensor(op, on_true),
                    tf_use_tensor(op, on_false)};
    return tf_tensor(tf_arena(op), sized_choose(op->builder, &form, parts[0], parts[1], parts[2]));
  }
  const TfValue *failure = reconcile(op, predicate, choices, 2);
  if (failure) return failure;
  TfValue chosen = *choices[0];
  for (int p = 0; p < TF_PART_COUNT; p++) {
    if (choices[0]->parts[p] == choices[1]->parts[p]) continue;
    chosen.parts[p] = hlo_select(op->builder, tf_use_tensor(op, predicate),
                                 tf_use_part(op, choices[0], p), tf_use_part(op, choices[1], p));
  }
  return tf_value(tf_arena(op), chosen);
}

typedef struct Arm {
  ImportScope *scope;
  TfValues values;
  Map written;        // From a resource to its new value.
  HloVector results;  // The parts in which the arms differ.
} Arm;

// A part that is an element of the conditional's result.
typedef struct Pending {
  Hlo **part;
  SizedForm form;
} Pending;

typedef struct Conditional {
  TfOp *op;
  const TfValue *selector;
  Arm *arms;
  int count;
  VECTOR(TfResource *) resources;  // That some arm writes.
  Map is_listed;
  VECTOR(Pending) pending;  // In order.
} Conditional;

static void import_arm(Conditional *conditional, int index, TfBranch *branch, const void *context) {
  TfImporter *importer = tf_importer(conditional->op);
  Arm *arm = &conditional->arms[index];
  arm->scope = tf_enter_scope(importer, "branch");
  arm->written.arena = importer->arena;
  TfOp inner = *conditional->op;
  inner.builder = &arm->scope->builder;
  TfJournal journal;
  tf_open_journal(importer, &journal);
  arm->values = branch(&inner, index, context);
  TfWrites writes = tf_roll_back(importer);
  tf_leave_scope(importer);
  for (int i = 0; i < writes.count; i++) {
    TfResource *resource = writes.at[i].resource;
    map_put_pointer(&arm->written, resource, (void *)writes.at[i].value);
    if (map_get_pointer(&conditional->is_listed, resource)) continue;
    map_put_pointer(&conditional->is_listed, resource, resource);
    VECTOR_PUSH(importer->arena, &conditional->resources, resource);
  }
  if (hlo_failed(inner.builder)) hlo_fail(conditional->op->builder, "%s", inner.builder->error);
  if (arm->values.count != conditional->arms[0].values.count) {
    hlo_fail(conditional->op->builder, "its branches give different numbers of results");
  }
}

// Resources count as further results of each arm.
static void append_resources(Conditional *conditional, Arm *arm) {
  for (int i = 0; i < conditional->resources.count; i++) {
    const TfResource *resource = conditional->resources.at[i];
    const TfValue *written = map_get_pointer(&arm->written, resource);
    VECTOR_PUSH(tf_arena(conditional->op), &arm->values, written ? written : resource->value);
  }
}

static const TfValue *merge_result(Conditional *conditional, int index) {
  TfImporter *importer = tf_importer(conditional->op);
  int count = conditional->count;
  const TfValue **choices = ARENA_ARRAY(importer->arena, const TfValue *, count);
  for (int i = 0; i < count; i++) choices[i] = conditional->arms[i].values.at[index];
  if (all_same(choices, count)) return choices[0];
  const SizedForm form = common_form(conditional->op, choices, count);
  const TfValue *failure = form.varying
                               ? tf_join_failures(importer->arena, conditional->selector, NULL)
                               : reconcile(conditional->op, conditional->selector, choices, count);
  if (failure) return failure;
  TfValue *merged = arena_copy(importer->arena, choices[0], sizeof *merged);
  for (int p = 0; p < TF_PART_COUNT; p++) {
    bool differs = false;
    for (int i = 1; i < count; i++) differs |= choices[i]->parts[p] != merged->parts[p];
    if (!differs) continue;
    for (int i = 0; i < count; i++) {
      Arm *arm = &conditional->arms[i];
      Hlo *result = sized_pack(&arm->scope->builder, &form,
                               import_localize(arm->scope, choices[i]->parts[p]));
      VECTOR_PUSH(importer->arena, &arm->results, result);
    }
    VECTOR_PUSH(importer->arena, &conditional->pending, (Pending){&merged->parts[p], form});
  }
  return merged;
}

static void emit_conditional(Conditional *conditional) {
  TfOp *op = conditional->op;
  HloComputation **branches = ARENA_ARRAY(tf_arena(op), HloComputation *, conditional->count);
  Hlo **arguments = ARENA_ARRAY(tf_arena(op), Hlo *, conditional->count);
  for (int i = 0; i < conditional->count; i++) {
    Arm *arm = &conditional->arms[i];
    arguments[i] = hlo_tuple(op->builder, arm->scope->captures.at, arm->scope->captures.count);
    HloBuilder b = import_wrap_scope(&arm->scope->parent->builder, arm->scope, arguments[i]->shape,
                                     NULL, &arm->results);
    branches[i] = hlo_finish(&b, hlo_tuple(&b, arm->results.at, arm->results.count));
    hlo_computation_sweep(branches[i]);
  }
  Hlo *result = hlo_conditional(op->builder, tf_use_tensor(op, conditional->selector), branches,
                                arguments, conditional->count);
  for (int i = 0; i < conditional->pending.count; i++) {
    const Pending *pending = &conditional->pending.at[i];
    *pending->part =
        sized_unpack(op->builder, &pending->form, hlo_get_tuple_element(op->builder, result, i));
  }
}

// -1 if it is only known at run time.
static int chosen_branch(TfOp *op, const TfValue *selector, int count) {
  if (count == 1) return 0;
  if (tf_is_failure(selector)) return -1;
  const HloLiteral *known =
      import_constant_value(tf_importer(op)->constants, selector->parts[TF_DATA]);
  if (!known) return -1;
  int64_t value = hlo_literal_get_int(known, 0);
  if (known->shape.type == HLO_PRED) return value ? 0 : 1;
  return value >= 0 && value < count ? (int)value : count - 1;
}

TfValues tf_build_branches(TfOp *op, const TfValue *selector, int count, TfBranch *branch,
                           const void *context) {
  Arena *arena = tf_arena(op);
  TfValues results = {0};
  if (hlo_failed(op->builder)) return results;
  int chosen = chosen_branch(op, selector, count);
  if (chosen >= 0) return branch(op, chosen, context);

  Conditional conditional = {.op = op,
                             .selector = selector,
                             .arms = ARENA_ARRAY(arena, Arm, count),
                             .count = count,
                             .is_listed.arena = arena};
  for (int i = 0; i < count; i++) {
    import_arm(&conditional, i, branch, context);
    if (hlo_failed(op->builder)) return results;
  }
  int result_count = conditional.arms[0].values.count;
  for (int i = 0; i < count; i++) append_resources(&conditional, &conditional.arms[i]);
  for (int i = 0; i < conditional.resources.count; i++) {
    const TfValue *merged = merge_result(&conditional, result_count + i);
    tf_store(tf_importer(op), conditional.resources.at[i], merged);
  }
  for (int i = 0; i < result_count; i++) {
    VECTOR_PUSH(arena, &results, merge_result(&conditional, i));
  }
  if (conditional.pending.count > 0) emit_conditional(&conditional);
  return results;
}
