#include "compiler/import/sizes/interface.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

bool sized_parse_shape(Arena *arena, const char *text, GivenShape *shape) {
  *shape = (GivenShape){0};
  Text plain = {.arena = arena};
  for (int d = 0; *text; d++) {
    const char *end = text + strcspn(text, ","), *dots = strstr(text, "..");
    if (dots && dots < end && d < HLO_MAX_RANK) {
      shape->names[d] = arena_strndup(arena, text, (size_t)(dots - text));
      if (isdigit((unsigned char)*text) || strtoll(dots + 2, NULL, 10) > MOST_INFERRED_SIZE)
        return false;
      text = dots + 2;
      if (text == end) return false;
    }
    text_append_bytes(&plain, text, (size_t)(end - text) + (*end != '\0'));
    text = end + (*end != '\0');
  }
  return dims_parse_sizes(text_string(&plain), &shape->dims);
}

bool sized_shape_varies(const GivenShape *shape) {
  for (int d = 0; d < shape->dims.count; d++) {
    if (shape->names[d]) return true;
  }
  return false;
}

const char *sized_given_string(Arena *arena, const GivenShape *shape) {
  Dims varies = NO_DIMS;
  for (int d = 0; d < shape->dims.count; d++) dims_push(&varies, shape->names[d] != NULL);
  return strchr(
      hlo_bounded_shape_string(arena, &(HloShape){.type = HLO_PRED, .dims = shape->dims}, varies),
      '[');
}

bool sized_any_varies(StringVector flags) {
  for (int i = 0; i < flags.count; i++) {
    const char *colon = strrchr(flags.at[i], ':');
    if (colon && strstr(colon, "..")) return true;
  }
  return false;
}

bool sized_names_position(Arena *arena, const char *name, int position) {
  return *name == '#' && strcmp(name, arena_printf(arena, "#%d", position)) == 0;
}

bool sized_parse_bound(Arena *arena, const char *flag, const char **name, int64_t *bound) {
  const char *colon = strrchr(flag, ':');
  Dims sizes;
  if (!colon || colon == flag || !dims_parse_sizes(colon + 1, &sizes) || sizes.count != 1)
    return false;
  if (name) *name = arena_strndup(arena, flag, (size_t)(colon - flag));
  *bound = sizes.at[0];
  return *bound <= MOST_INFERRED_SIZE;
}

void sized_begin(Arena *scratch, HloFunction *function, ImportConstants *constants,
                 StringVector bounds, bool may_compute) {
  Tracker *t = ARENA_NEW(scratch, Tracker);
  *t = (Tracker){.rules = {build_sized, align_sized},
                 .arena = scratch,
                 .function = function,
                 .constants = constants,
                 .analysis = analysis_create(scratch, constants),
                 .starts_empty.arena = scratch,
                 .may_compute = may_compute};
  for (int i = 0; i < bounds.count; i++) {
    BoundFlag flag = {0};
    if (sized_parse_bound(scratch, bounds.at[i], &flag.name, &flag.bound))
      VECTOR_PUSH(scratch, &t->bounds, flag);
  }
  function->module->size_rules = &t->rules;
}

void sized_offer_input_values(HloFunction *function) {
  ((Tracker *)function->module->size_rules)->takes_input_values = true;
}

// Returns its number, having added it if it is new.
static int find_given(HloBuilder *b, const char *name, int64_t bound) {
  Tracker *t = tracker_of(b);
  int number = 0;
  while (number < t->given.count && strcmp(t->function->given_sizes.at[number].name, name) != 0)
    number++;
  if (number == t->given.count) {
    const HloGivenSize given = {arena_strdup(b->arena, name), bound};
    VECTOR_PUSH(b->arena, &t->function->given_sizes, given);
    const HloSource *source = b->source;
    b->source = arena_copy(b->arena, &(HloSource){given.name, "Size"}, sizeof(HloSource));
    Hlo *size = at_least(b, hlo_convert(b, given_size(b, number), HLO_S64), 0);
    VECTOR_PUSH(t->arena, &t->given, hlo_binary_int(b, HLO_MINIMUM, size, bound));
    b->source = source;
  }
  if (t->function->given_sizes.at[number].bound != bound) {
    hlo_fail(b, "the size '%s' has two bounds, %" PRId64 " and %" PRId64, name,
             t->function->given_sizes.at[number].bound, bound);
  }
  return number;
}

Hlo *sized_given(HloBuilder *b, const char *name, int64_t bound) {
  const int number = find_given(b, name, bound);
  return tracker_of(b)->given.at[number];
}

void sized_start_feed_empty(HloBuilder *b, int dimension) {
  Tracker *t = tracker_of(b);
  const HloArgument *feed = &t->function->arguments.at[t->function->arguments.count - 1];
  const int64_t number = feed->size_slots.at[dimension] - KILN_FIRST_GIVEN_SIZE;
  map_put_string(&t->starts_empty, t->function->given_sizes.at[number].name, t);
}

Hlo *sized_feed(HloBuilder *b, Hlo *parameter, const GivenShape *shape) {
  if (!sized_shape_varies(shape)) return parameter;
  Tracker *t = tracker_of(b);
  HloArgument *feed = &t->function->arguments.at[t->function->arguments.count - 1];
  feed->size_slots = dims_filled(shape->dims.count, 0);
  Hlo *x = parameter;
  for (int d = 0; d < shape->dims.count; d++) {
    const char *name = shape->names[d];
    if (!name) continue;
    if (!*name) name = arena_printf(t->arena, "%s_%d", *feed->name ? feed->name : feed->node, d);
    const int number = find_given(b, name, shape->dims.at[d]);
    feed->size_slots.at[d] = KILN_FIRST_GIVEN_SIZE + number;
    x = sized_cut(b, x, d, derived_length(b, t->given.at[number]));
  }
  return x;
}

void sized_close_results(HloBuilder *b, HloVector *roots) {
  Tracker *t = tracker_of(b);
  HloVector found = {0};
  for (int i = 0; i < t->function->results.count && i < roots->count; i++) {
    HloResult *result = &t->function->results.at[i];
    const Hlo *sized = roots->at[i];
    if (!sized->sizes) continue;
    b->source = sized->source;
    Hlo *x = roots->at[i];
    if (!result->donor) x = sized_fill_all(b, x, hlo_scalar_like(b, x, 0));
    x = sized_bare(b, x);
    result->size_slots = dims_filled(hlo_rank(sized), 0);
    for (int d = 0; d < hlo_rank(sized) && !hlo_failed(b); d++) {
      Hlo *size = sized_dimension(sized, d);
      if (!size) continue;
      const double bound = size_range(b, size).high;
      if (bound < (double)hlo_dim(x, d) && !result->donor)
        x = with_capacity(b, x, d, (int64_t)bound);
      result->size_slots.at[d] = KILN_FIRST_GIVEN_SIZE + t->given.count + found.count;
      VECTOR_PUSH(t->arena, &found, hlo_reshape(b, hlo_convert(b, size, HLO_S32), DIMS(1)));
    }
    result->shape = x->shape;
    roots->at[i] = x;
  }
  t->result_sizes = found.count;
  if (found.count > 0) VECTOR_PUSH(t->arena, roots, hlo_concatenate(b, found.at, found.count, 0));
}

static HloArgument sizes_argument(const Tracker *t, Arena *arena) {
  const int count = KILN_FIRST_GIVEN_SIZE + t->given.count + t->result_sizes;
  HloLiteral *initial = hlo_literal_release_with(arena, hlo_literal_new(HLO_S32, DIMS(count)));
  for (int i = 0; i < t->given.count; i++) {
    const HloGivenSize *given = &t->function->given_sizes.at[i];
    if (!map_get_string(&t->starts_empty, given->name))
      hlo_literal_set_int(initial, KILN_FIRST_GIVEN_SIZE + i, given->bound);
  }
  return (HloArgument){.kind = HLO_STATE,
                       .name = "",
                       .node = "sizes",
                       .shape = initial->shape,
                       .is_written = true,
                       .initial = initial};
}

// The sizes and the fault become the function's last argument, which it reads and writes.
static const char *add_sizes_argument(const Tracker *t) {
  HloFunction *function = t->function;
  HloComputation *draft = function->module->entry;
  HloBuilder b = hlo_builder(hlo_computation_create(function->module, draft->name));
  const HloArgument argument = sizes_argument(t, b.arena);
  Hlo **parameters = ARENA_ARRAY(t->arena, Hlo *, draft->parameters.count);
  for (int i = 0; i < draft->parameters.count; i++) {
    b.source = draft->parameters.at[i]->source;
    parameters[i] = hlo_parameter(&b, draft->parameters.at[i]->shape);
  }
  b.source = NULL;
  Hlo *state = hlo_parameter(&b, argument.shape), *fault = NULL;
  const Hlo *root = inline_checked(&b, draft, parameters, state, &fault);
  if (hlo_failed(&b)) return b.error;
  if (!fault && hlo_dim(state, 0) == KILN_FIRST_GIVEN_SIZE) return NULL;
  b.source = &HLO_REAL_ELEMENTS;
  HloVector roots = {0}, parts = {0};
  VECTOR_PUSH(t->arena, &parts,
              hlo_reshape(&b, fault ? fault : hlo_scalar_int(&b, HLO_S32, 0), DIMS(1)));
  if (t->given.count > 0) {
    VECTOR_PUSH(t->arena, &parts,
                hlo_slice_in_dim(&b, state, 0, KILN_FIRST_GIVEN_SIZE,
                                 KILN_FIRST_GIVEN_SIZE + t->given.count));
  }
  for (int i = 0; i < root->operand_count; i++) {
    const bool holds_sizes = t->result_sizes > 0 && i == root->operand_count - 1;
    VECTOR_PUSH(t->arena, holds_sizes ? &parts : &roots, root->operands[i]);
  }
  VECTOR_PUSH(t->arena, &roots, hlo_concatenate(&b, parts.at, parts.count, 0));
  function->module->entry = hlo_finish(&b, hlo_tuple(&b, roots.at, roots.count));
  hlo_computation_sweep(function->module->entry);
  hlo_computation_reorder(draft, (HloVector){0});
  VECTOR_PUSH(b.arena, &function->arguments, argument);
  function->has_sizes = true;
  function->checks_sizes = fault != NULL;
  return b.error;
}

const char *sized_end(HloFunction *function) {
  HloModule *module = function->module;
  const Tracker *t = (const Tracker *)module->size_rules;
  module->size_rules = NULL;
  for (int c = 0; c < module->computations.count; c++) {
    const HloVector instructions = module->computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; i++) {
      module->has_real_sizes |=
          instructions.at[i]->sizes || instructions.at[i]->source == &HLO_REAL_ELEMENTS;
      instructions.at[i]->sizes = NULL;
    }
  }
  for (int i = 0; i < t->bounds.count; i++) {
    if (t->bounds.at[i].is_used) continue;
    return arena_printf(module->arena,
                        "--bound names '%s', which is no tensor whose size depends on data",
                        t->bounds.at[i].name);
  }
  return t->has_checks || t->given.count + t->result_sizes > 0 ? add_sizes_argument(t) : NULL;
}
