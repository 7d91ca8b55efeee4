#include "compiler/artifacts/accessors.h"

#include "compiler/support/spelling.h"

static const struct {
  const char *c;
  const char *cpp;  // One token, as tfcompile spells it.
} ELEMENT_TYPES[HLO_TYPE_COUNT] = {
    [HLO_PRED] = {"bool", "bool"},
    [HLO_S8] = {"int8_t", "tensorflow::int8"},
    [HLO_S16] = {"int16_t", "tensorflow::int16"},
    [HLO_S32] = {"int32_t", "tensorflow::int32"},
    [HLO_S64] = {"int64_t", "int64_t"},
    [HLO_U8] = {"uint8_t", "tensorflow::uint8"},
    [HLO_U16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_U32] = {"uint32_t", "tensorflow::uint32"},
    [HLO_U64] = {"uint64_t", "tensorflow::uint64"},
    [HLO_F16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_BF16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_F32] = {"float", "float"},
    [HLO_F64] = {"double", "double"},
    [HLO_C64] = {"KilnComplex64", "KilnComplex64"},
    [HLO_C128] = {"KilnComplex128", "KilnComplex128"},
};

const char *c_element_type(HloType type) { return ELEMENT_TYPES[type].c; }
const char *cpp_element_type(HloType type) { return ELEMENT_TYPES[type].cpp; }

static void add_numbered_and_named(Accessors *accessors, Accessor accessor, const char *prefix,
                                   const char *name, Arena *arena) {
  accessor.stem = arena_printf(arena, "%s%d", prefix, accessor.index);
  VECTOR_PUSH(arena, &accessors->list, accessor);
  if (!*name) return;
  accessor.stem = arena_printf(arena, "%s_%s", prefix, name);
  accessor.is_alias = true;
  VECTOR_PUSH(arena, &accessors->list, accessor);
}

static void add_argument(Accessors *accessors, const HloArgument *argument, int index,
                         Arena *arena) {
  Accessor accessor = {.node = argument->node,
                       .index = index,
                       .shape = argument->shape,
                       .size_slots = argument->size_slots,
                       .quantisation = argument->quantisation,
                       .is_written = argument->is_written || argument->is_donated};
  if (argument->kind == HLO_FEED) {
    accessor.kind = ACCESSOR_FEED;
    add_numbered_and_named(accessors, accessor, "arg", argument->name, arena);
    accessors->feed_count++;
  } else if (argument->kind == HLO_VARIABLE) {
    accessor.kind = ACCESSOR_VARIABLE;
    accessor.is_read_only = !argument->is_written;
    accessor.stem =
        arena_printf(arena, "var_%s", *argument->name ? argument->name : argument->node);
    VECTOR_PUSH(arena, &accessors->list, accessor);
    accessors->variable_count++;
  }
}

bool accessor_name_is_taken(const Accessors *accessors, const Accessor *accessor,
                            const char *suffix) {
  const char *name = arena_printf(accessors->stems.arena, "%s_%s", accessor->stem, suffix);
  return map_get_string(&accessors->stems, name) != NULL;
}

static const char *find_problem(const Accessors *accessors, const Accessor *accessor) {
  if (!is_identifier(accessor->stem)) {
    return "is not an identifier; give the tensor a name of letters, digits and underscores";
  }
  if (map_get_string(&accessors->stems, accessor->stem) != accessor) {
    return "belongs to two tensors; rename one";
  }
  if (accessor_name_is_taken(accessors, accessor, "data")) {
    return "collides with the same name followed by _data; rename one";
  }
  return NULL;
}

bool accessors_collect(const HloFunction *function, const char *path, Arena *arena,
                       Accessors *accessors, Diagnostics *diagnostics) {
  *accessors = (Accessors){
      .stems = {.arena = arena}, .function = function, .result_count = function->results.count};
  for (int i = 0; i < function->arguments.count; i++) {
    add_argument(accessors, &function->arguments.at[i], i, arena);
  }
  for (int i = 0; i < function->results.count; i++) {
    const HloResult *result = &function->results.at[i];
    Accessor accessor = {.kind = ACCESSOR_RESULT,
                         .node = result->node,
                         .index = i,
                         .shape = result->shape,
                         .size_slots = result->size_slots,
                         .quantisation = result->quantisation};
    add_numbered_and_named(accessors, accessor, "result", result->name, arena);
  }
  for (int i = 0; i < accessors->list.count; i++) {
    map_put_string(&accessors->stems, accessors->list.at[i].stem, &accessors->list.at[i]);
  }
  for (int i = 0; i < accessors->list.count; i++) {
    const Accessor *accessor = &accessors->list.at[i];
    const char *problem = find_problem(accessors, accessor);
    if (problem) {
      return report_error(diagnostics, "%s: node \"%s\": the accessor \"%s\" %s", path,
                          accessor->node, accessor->stem, problem);
    }
  }
  return true;
}
