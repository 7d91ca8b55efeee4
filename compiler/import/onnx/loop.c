// A loop becomes a while instruction if its body can be lowered once for all trips. It cannot be if
// a sequence's length changes, or a size grows without a bound. The loop is then unrolled, which
// needs its limit and each of its conditions to be known when compiling.
#include "compiler/import/onnx/loop.h"

#include <string.h>

#include "compiler/import/sizes/forms.h"
#include "compiler/support/integer.h"

enum { MAX_UNROLLED_TRIPS = 4096, MAX_SCANNED_ELEMENTS = 1 << 26, UNKNOWN = -1 };

typedef struct Lowering {
  OnnxOp *op;
  OnnxLoop loop;
  int64_t limit;  // UNKNOWN if it depends on data, and INT64_MAX if there is none.
  bool has_tried_unrolling;
  const char *unrolling_error;
  SizedForm *forms;  // Of each carried value that is a tensor.
  OnnxValues results;
} Lowering;

static bool is_scan_used(const Lowering *it, int scan) {
  return onnx_output_is_used(it->op, it->loop.carried.count + scan);
}

static OnnxTrip run_trip(const Lowering *it, HloBuilder *b, Hlo *number, OnnxValues carried) {
  OnnxOp op = *it->op;
  op.builder = b;
  OnnxImporter *importer = onnx_importer(&op);
  VECTOR_PUSH(importer->arena, &importer->trips, number);
  const OnnxTrip trip = it->loop.body(&op, number, carried, it->loop.context);
  importer->trips.count--;
  if (hlo_failed(b)) return trip;
  onnx_expect_success(&op, (OnnxValues){.at = trip.values.at, .count = carried.count});
  for (int k = 0; k < it->loop.scan_count; k++) {
    if (!is_scan_used(it, k)) continue;
    const OnnxValue **element = &trip.values.at[carried.count + k];
    onnx_expect_success(&op, (OnnxValues){.at = element, .count = 1});
    if (onnx_plain_tensor(&op, *element, "an element of a scan output")->tensor->sizes)
      hlo_fail(b, "the elements of a scan output must have fixed sizes");
  }
  return trip;
}

// 1 or 0, or UNKNOWN.
static int truth_of(const Lowering *it, Hlo *condition) {
  const HloLiteral *known = condition ? onnx_try_constant(it->op, condition) : NULL;
  return !condition ? 1 : known ? hlo_literal_get_int(known, 0) != 0 : UNKNOWN;
}

static Hlo *as_row(HloBuilder *b, Hlo *element) {
  return hlo_reshape(b, element, dims_insert(hlo_dims(element), 0, 1));
}

static const OnnxValue *stack(Arena *arena, HloBuilder *b, OnnxValues elements) {
  Hlo **rows = ARENA_ARRAY(arena, Hlo *, elements.count);
  for (int i = 0; i < elements.count; i++) {
    rows[i] = as_row(b, elements.at[i]->tensor);
    if (onnx_values_are_alike(elements.at[0], elements.at[i])) continue;
    hlo_fail(b, "a scan output is %s in one trip and %s in another",
             onnx_value_string(arena, elements.at[0]), onnx_value_string(arena, elements.at[i]));
  }
  return onnx_tensor_value(arena, hlo_concatenate(b, rows, elements.count, 0),
                           elements.at[0]->type);
}

// If it fails, what it has built is unused, and is swept away later.
static bool unroll(Lowering *it) {
  const OnnxLoop *loop = &it->loop;
  if (it->has_tried_unrolling || it->limit == UNKNOWN) return false;
  it->has_tried_unrolling = true;
  Arena *arena = onnx_arena(it->op);
  HloBuilder b = hlo_builder(it->op->builder->computation);
  b.source = it->op->builder->source;
  OnnxValues carried = loop->carried, *scans = ARENA_ARRAY(arena, OnnxValues, loop->scan_count);
  int truth = truth_of(it, loop->condition), trips = 0;
  for (; trips < it->limit && truth != 0; trips++) {
    if (truth == UNKNOWN || trips == MAX_UNROLLED_TRIPS) return false;
    const OnnxTrip trip = run_trip(it, &b, hlo_scalar_int(&b, HLO_S32, trips), carried);
    it->unrolling_error = b.error;
    if (hlo_failed(&b)) return false;
    carried.at = trip.values.at;
    for (int k = 0; k < loop->scan_count; k++) {
      VECTOR_PUSH(arena, &scans[k], trip.values.at[carried.count + k]);
    }
    truth = truth_of(it, trip.goes_on);
  }
  it->results = (OnnxValues){0};
  for (int i = 0; i < carried.count; i++) VECTOR_PUSH(arena, &it->results, carried.at[i]);
  for (int k = 0; k < loop->scan_count; k++) {
    if (is_scan_used(it, k) && trips == 0) return false;  // Only the body knows its shape.
    VECTOR_PUSH(arena, &it->results, is_scan_used(it, k) ? stack(arena, &b, scans[k]) : NULL);
  }
  it->unrolling_error = b.error;
  return !hlo_failed(&b);
}

// The body, lowered once. Its parameters are the trip's number, the carried parts and its captures.
// Its root is a tuple of whether to go on, the carried parts and the used scan outputs' elements.
// The loop's state is a flag, the carried parts, the captures and the scan outputs.
typedef struct Body {
  ImportScope *scope;
  HloType counter_type;
  OnnxTrip trip;
  HloVector initial;  // The carried parts, outside.
  HloVector next;     // The root's elements.
  bool always_goes_on;
  bool has_widened;  // Some form has changed, so it must be lowered again.
} Body;

static Hlo *new_parameter(Hlo *x, void *builder) { return hlo_parameter(builder, x->shape); }

typedef Hlo *Repacking(HloBuilder *b, const SizedForm *form, Hlo *x);

static const OnnxValue *repack(const Lowering *it, HloBuilder *b, int i, const OnnxValue *value,
                               Repacking *change) {
  if (!it->forms[i].varying) return value;
  return onnx_tensor_value(onnx_arena(it->op), change(b, &it->forms[i], value->tensor),
                           value->type);
}

static bool widen_forms(const Lowering *it, OnnxValues next) {
  bool has_widened = false;
  for (int i = 0; i < it->loop.carried.count; i++) {
    if (it->loop.carried.at[i]->tensor && next.at[i]->tensor)
      has_widened |= sized_widen_for_loop(it->op->builder, &it->forms[i], next.at[i]->tensor);
  }
  return has_widened;
}

static void check_carried(const Lowering *it, HloBuilder *b, OnnxValues next) {
  Arena *arena = onnx_arena(it->op);
  for (int i = 0; i < it->loop.carried.count && !hlo_failed(b); i++) {
    const OnnxValue *first = it->loop.carried.at[i];
    const bool fits = it->forms[i].varying
                          ? first->type == next.at[i]->type && next.at[i]->tensor &&
                                sized_form_holds(&it->forms[i], next.at[i]->tensor)
                          : onnx_values_are_alike(first, next.at[i]);
    if (fits) continue;
    onnx_importer(it->op)->has_lacked_constant = true;
    hlo_fail(b,
             "a carried value starts as %s and becomes %s. Keep it fixed, give the loop a constant "
             "number of trips, at most %d, or give its greatest size with --bound=%s:N",
             onnx_value_string(arena, first), onnx_value_string(arena, next.at[i]),
             MAX_UNROLLED_TRIPS, it->op->builder->source->node);
  }
}

// An error stays in the scope's builder.
static Body import_body(const Lowering *it) {
  OnnxImporter *importer = onnx_importer(it->op);
  Arena *arena = importer->arena;
  const bool is_short = it->limit != UNKNOWN && it->limit <= INT32_MAX;
  Body body = {.scope = import_nested_scope(importer->scope, "body"),
               .counter_type = is_short ? HLO_S32 : HLO_S64};
  HloBuilder *b = &body.scope->builder;
  b->source = it->op->builder->source;
  Hlo *number = hlo_parameter(b, hlo_array_shape(body.counter_type, NO_DIMS));
  OnnxValues carried = {0};
  for (int i = 0; i < it->loop.carried.count; i++) {
    const OnnxValue *packed = repack(it, it->op->builder, i, it->loop.carried.at[i], sized_pack);
    onnx_list_parts(arena, packed, &body.initial);
    VECTOR_PUSH(
        arena, &carried,
        repack(it, b, i, onnx_replace_parts(arena, packed, new_parameter, b), sized_unpack));
  }
  importer->work += body.initial.count;
  importer->scope = body.scope;
  body.trip = run_trip(it, b, number, carried);
  importer->scope = body.scope->parent;
  body.has_widened = !hlo_failed(b) && widen_forms(it, body.trip.values);
  if (body.has_widened) return body;
  check_carried(it, b, body.trip.values);
  if (hlo_failed(b)) return body;
  body.always_goes_on = truth_of(it, body.trip.goes_on) == 1;
  VECTOR_PUSH(arena, &body.next,
              body.always_goes_on ? hlo_scalar_int(b, HLO_PRED, 1) : body.trip.goes_on);
  for (int i = 0; i < body.trip.values.count; i++) {
    if (i >= carried.count && !is_scan_used(it, i - carried.count)) continue;
    const OnnxValue *value = body.trip.values.at[i];
    onnx_list_parts(arena, i < carried.count ? repack(it, b, i, value, sized_pack) : value,
                    &body.next);
  }
  return body;
}

static int scan_count_of(const Body *body) { return body->next.count - 1 - body->initial.count; }

static void advance(HloBuilder *b, Hlo *number, Hlo **state, const void *context) {
  const Body *body = context;
  const HloComputation *flat = body->scope->builder.computation;
  state[0] = number;  // The rest of the state is in the order of the parameters.
  Hlo *root = hlo_inline(b, flat, state);
  if (hlo_failed(b)) return;
  const int updated = 1 + body->initial.count;
  memcpy((void *)state, (const void *)root->operands, sizeof(Hlo *) * (size_t)updated);
  Hlo **scans = state + flat->parameters.count;
  for (int k = 0; k < scan_count_of(body); k++) {
    scans[k] =
        hlo_dynamic_update_in_dim(b, scans[k], as_row(b, root->operands[updated + k]), 0, number);
  }
}

static Hlo **unpack(HloBuilder *b, Hlo *tuple, int count) {
  Hlo **elements = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; i++) elements[i] = hlo_get_tuple_element(b, tuple, i);
  return elements;
}

// Its tuple is the state, then the counter and the limit. Returns the number of trips.
static Hlo *emit_while(const Lowering *it, const Body *body, HloVector *state) {
  HloBuilder *b = it->op->builder;
  Arena *arena = onnx_arena(it->op);
  const int counter = state->count, limit = counter + 1;
  VECTOR_PUSH(arena, state, hlo_scalar_int(b, body->counter_type, 0));
  VECTOR_PUSH(arena, state,
              it->loop.limit ? hlo_convert(b, it->loop.limit, body->counter_type)
                             : hlo_highest(b, body->counter_type));
  Hlo *initial = hlo_tuple(b, state->at, state->count);

  HloBuilder test = hlo_nested_builder(b, "condition");
  Hlo **now = unpack(&test, hlo_parameter(&test, initial->shape), state->count);
  hlo_finish(&test, hlo_and(&test, now[0], hlo_compare(&test, HLO_LT, now[counter], now[limit])));

  HloBuilder step = hlo_nested_builder(b, "body");
  now = unpack(&step, hlo_parameter(&step, initial->shape), state->count);
  advance(&step, now[counter], now, body);
  now[counter] = hlo_add(&step, now[counter], hlo_scalar_int(&step, body->counter_type, 1));
  hlo_finish(&step, hlo_tuple(&step, now, state->count));

  state->at = unpack(b, hlo_while(b, initial, test.computation, step.computation), state->count);
  return state->at[counter];
}

static HloVector initial_state(const Lowering *it, const Body *body, bool is_counted) {
  HloBuilder *b = it->op->builder;
  Arena *arena = onnx_arena(it->op);
  HloVector state = {0};
  VECTOR_PUSH(arena, &state,
              it->loop.condition ? it->loop.condition : hlo_scalar_int(b, HLO_PRED, 1));
  for (int i = 0; i < body->initial.count; i++) VECTOR_PUSH(arena, &state, body->initial.at[i]);
  const HloVector captures = body->scope->captures;
  for (int i = 0; i < captures.count; i++) VECTOR_PUSH(arena, &state, captures.at[i]);
  for (int k = 0; k < scan_count_of(body); k++) {
    const Hlo *element = body->next.at[1 + body->initial.count + k];
    int64_t rows = it->limit;
    const int64_t most_rows = MAX_SCANNED_ELEMENTS / max_int(hlo_element_count(element), 1);
    if (it->limit == UNKNOWN && !sized_may_be_computed(b)) {
      hlo_fail(b, "its limit depends %s", onnx_describe_dependence(it->op, it->loop.limit));
    } else if (it->limit == UNKNOWN || (!is_counted && it->limit > most_rows)) {
      Hlo *limit = it->limit == UNKNOWN ? hlo_convert(b, it->loop.limit, HLO_S64) : NULL;
      rows = sized_bound(b, limit);
    }
    VECTOR_PUSH(arena, &state,
                hlo_full(b, hlo_type(element), dims_insert(hlo_dims(element), 0, rows), 0));
  }
  return state;
}

static void emit_loop(Lowering *it, const Body *body, bool is_counted) {
  HloBuilder *b = it->op->builder, *inner = &body->scope->builder;
  Arena *arena = onnx_arena(it->op);
  if (it->limit == INT64_MAX && body->always_goes_on && !it->loop.condition) {
    hlo_fail(b, "it never ends");
  }
  HloComputation *flat = hlo_finish(inner, hlo_tuple(inner, body->next.at, body->next.count));
  hlo_computation_sweep(flat);
  HloVector state = initial_state(it, body, is_counted);
  Hlo *trips = is_counted ? NULL : emit_while(it, body, &state);
  if (is_counted) hlo_for(b, it->limit, state.at, state.count, advance, body);
  if (hlo_failed(b)) return;

  Hlo **parts = state.at + 1;
  for (int i = 0; i < body->initial.count; i++) {
    if (body->next.at[1 + i] == flat->parameters.at[1 + i]) parts[i] = body->initial.at[i];
  }
  it->results = (OnnxValues){0};
  for (int i = 0; i < it->loop.carried.count; i++) {
    VECTOR_PUSH(
        arena, &it->results,
        repack(it, b, i, onnx_with_parts(arena, it->loop.carried.at[i], &parts), sized_unpack));
  }
  parts = state.at + flat->parameters.count;
  for (int k = 0; k < it->loop.scan_count; k++) {
    const OnnxValue *scan = body->trip.values.at[it->loop.carried.count + k];
    Hlo *rows = is_scan_used(it, k) ? *parts++ : NULL;
    if (rows && trips) {
      // No loop makes more trips than its limit, which only the importer knows.
      Hlo *limit = it->loop.limit ? hlo_convert(b, it->loop.limit, hlo_type(trips)) : trips;
      Hlo *count = body->always_goes_on && !it->loop.condition ? limit : hlo_min(b, trips, limit);
      count = hlo_max(b, count, hlo_scalar_int(b, hlo_type(count), 0));
      rows = sized_cut(b, rows, 0, sized_length_within(b, count, rows, 0));
    }
    VECTOR_PUSH(arena, &it->results, rows ? onnx_tensor_value(arena, rows, scan->type) : NULL);
  }
  onnx_importer(it->op)->has_rolled_loop = true;
}

static void roll_or_unroll(Lowering *it) {
  Body body = import_body(it);
  for (; body.has_widened; body = import_body(it)) import_discard_scope(body.scope);
  const char *error = body.scope->builder.error;
  const bool is_counted = it->limit == 0 || (body.counter_type == HLO_S32 && body.always_goes_on &&
                                             !it->loop.condition);
  const bool would_pad = !error && !is_counted && scan_count_of(&body) > 0;
  const bool is_unrolled = (error || would_pad) && unroll(it);
  if (!is_unrolled && error) {
    hlo_fail(it->op->builder, "%s", it->unrolling_error ? it->unrolling_error : error);
  } else if (!is_unrolled) {
    emit_loop(it, &body, is_counted);
  }
  import_discard_scope(body.scope);
}

OnnxValues onnx_lower_loop(OnnxOp *op, const OnnxLoop *loop) {
  if (hlo_failed(op->builder)) return (OnnxValues){0};
  Lowering it = {.op = op, .loop = *loop, .limit = INT64_MAX};
  it.forms = ARENA_ARRAY(onnx_arena(op), SizedForm, loop->carried.count);
  for (int i = 0; i < loop->carried.count; i++) {
    if (loop->carried.at[i]->tensor) it.forms[i] = sized_form(loop->carried.at[i]->tensor);
  }
  if (loop->limit) {
    const HloLiteral *known = onnx_try_constant(op, loop->limit);
    it.limit = known ? max_int(hlo_literal_get_int(known, 0), 0) : UNKNOWN;
    if (known) it.loop.limit = hlo_scalar_int(op->builder, HLO_S64, it.limit);
  }
  const int truth = truth_of(&it, loop->condition);
  if (truth == 0) it.limit = 0;
  if (truth != UNKNOWN) it.loop.condition = NULL;
  const bool unrolls_first = onnx_importer(op)->prefers_unrolling || it.limit <= 1;
  if (!unrolls_first || !unroll(&it)) roll_or_unroll(&it);
  return hlo_failed(op->builder) ? (OnnxValues){0} : it.results;
}
