#include "compiler/hlo/function.h"

#include <ctype.h>

#include "compiler/hlo/builder.h"

const char *hlo_function_donate(HloFunction *function, int64_t feed, int64_t result) {
  if (feed < 0 || feed >= function->arguments.count) return "there is no such argument";
  if (result < 0 || result >= function->results.count) return "there is no such result";
  HloArgument *donor = &function->arguments.at[feed];
  HloResult *heir = &function->results.at[result];
  if (donor->is_donated || heir->donor != 0)
    return "a buffer can be donated only once, to one result";
  if (donor->shape.type == HLO_TUPLE || heir->shape.type == HLO_TUPLE ||
      hlo_type_bytes(hlo_type_component(donor->shape.type)) !=
          hlo_type_bytes(hlo_type_component(heir->shape.type)) ||
      hlo_array_bytes(&donor->shape) != hlo_array_bytes(&heir->shape)) {
    return "the result does not fit the argument's buffer";
  }
  donor->is_donated = true;
  heir->donor = (int)feed + 1;
  return NULL;
}

// The header derives NAME_data from each name, and has arg_data and arg_size of its own.
static const char *distinct_name(Map *taken, const char *path) {
  Arena *arena = taken->arena;
  Text words = {.arena = arena};
  for (const char *c = path; *c != '\0'; ++c) {
    if (!isalnum((unsigned char)*c)) continue;
    if (words.length > 0 && !isalnum((unsigned char)c[-1])) text_append(&words, "_");
    text_append_bytes(&words, c, 1);
  }
  if (words.length == 0) return "";
  for (int attempt = 0;; ++attempt) {
    // A count of the names so far is nearly always free, so many equal names take linear time.
    const char *name = attempt == 0 ? text_string(&words)
                                    : arena_printf(arena, "%s_%zu", text_string(&words),
                                                   taken->count / 2 + (size_t)attempt);
    const char *derived = arena_printf(arena, "%s_data", name);
    if (map_get_string(taken, name) != NULL || map_get_string(taken, derived) != NULL) continue;
    map_put_string(taken, name, taken);
    map_put_string(taken, derived, taken);
    return name;
  }
}

static Map reserved_names(Arena *arena) {
  Map taken = {.arena = arena};
  map_put_string(&taken, "data", arena);
  map_put_string(&taken, "size", arena);
  return taken;
}

const char *hlo_function_finish_interface(HloFunction *function) {
  Map taken = reserved_names(function->module->arena);
  for (int i = 0; i < function->arguments.count; ++i) {
    HloArgument *argument = &function->arguments.at[i];
    if (argument->shape.type == HLO_TUPLE)
      return "an entry parameter must be an array, not a tuple";
    argument->name = distinct_name(&taken, argument->name);
  }
  taken = reserved_names(function->module->arena);
  for (int i = 0; i < function->results.count; ++i) {
    HloResult *result = &function->results.at[i];
    if (result->shape.type == HLO_TUPLE)
      return "the entry's root must be an array or a tuple of arrays";
    result->name = distinct_name(&taken, result->name);
  }
  return NULL;
}

void hlo_function_drop_sizes(HloFunction *function) {
  HloComputation *entry = function->module->entry;
  HloBuilder b = hlo_builder(entry);
  hlo_finish(&b, hlo_tuple(&b, entry->root->operands, entry->root->operand_count - 1));
  const Hlo *state = entry->parameters.at[--entry->parameters.count];
  HloVector others = {0};
  for (int i = 0; i < entry->instructions.count; ++i) {
    if (entry->instructions.at[i] != state)
      VECTOR_PUSH(b.arena, &others, entry->instructions.at[i]);
  }
  hlo_computation_reorder(entry, others);
  hlo_computation_sweep(entry);
  function->arguments.count--;
  function->has_sizes = false;
  for (int i = 0; i < function->results.count; ++i) function->results.at[i].size_slots = NO_DIMS;
}
