#include "compiler/import/weights/bind.h"

#include "compiler/hlo/builder.h"
#include "compiler/import/numpy/npz.h"
#include "compiler/import/weights/names.h"
#include "compiler/import/weights/safetensors.h"
#include "compiler/support/file_kind.h"

static bool read_file(Arena *arena, const char *path, NamedTensors *tensors,
                      Diagnostics *diagnostics) {
  if (file_has_format(path, ".safetensors"))
    return safetensors_read(arena, path, tensors, diagnostics);
  if (file_has_format(path, ".json"))
    return safetensors_read_index(arena, path, tensors, diagnostics);
  if (!file_has_format(path, ".npz")) {
    const FileKind *kind = file_kind_at(path);
    return report_error(diagnostics,
                        "%s: --weights takes a .safetensors file, the .json index of several, or "
                        "a .npz file%s%s",
                        path, kind ? "; " : "", kind ? kind->advice : "");
  }
  NpzArrays arrays = {0};
  if (!npz_read(arena, path, &arrays, diagnostics)) return false;
  for (int i = 0; i < arrays.count; i++) {
    const NpzArray *array = &arrays.at[i];
    VECTOR_PUSH(arena, tensors, (NamedTensor){path, array->key, array->value, array->problem});
  }
  return true;
}

static bool check_file_is_used(const HloFunction *function, const WeightMatch *matches,
                               const char *path, const NamedTensor *tensors, int count,
                               Diagnostics *diagnostics) {
  if (count == 0) return report_error(diagnostics, "%s: it holds no tensors", path);
  const char *example = NULL;
  for (int i = 0; i < function->arguments.count; i++) {
    const NamedTensor *tensor = matches[i].tensor;
    if (tensor && tensor >= tensors && tensor < tensors + count) return true;
    if (!example && *function->arguments.at[i].name) example = matches[i].label;
  }
  return report_error(
      diagnostics, "%s: none of its tensors, such as \"%s\", is named after an argument%s%s", path,
      tensors[0].key,
      example ? ", such as " : ". The model names none: from JAX, use as_text(debug_info=True)",
      example ? example : "");
}

static bool is_exact_widening(HloType from, HloType to) {
  return hlo_type_is(from, HLO_KIND_FLOAT) && hlo_type_is(to, HLO_KIND_FLOAT) &&
         hlo_type_bytes(from) < hlo_type_bytes(to);
}

static bool holds_only_booleans(const HloLiteral *value) {
  const uint8_t *bytes = value->data;
  for (int64_t i = 0, count = dims_product(value->shape.dims); i < count; i++) {
    if (bytes[i] > 1) return false;
  }
  return true;
}

static bool check_fit(const HloArgument *argument, const WeightMatch *match,
                      Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const NamedTensor *tensor = match->tensor;
  if (!tensor->value) return report_error(diagnostics, "%s", tensor->problem);
  const HloShape *stored = &tensor->value->shape, *wanted = &argument->shape;
  const char *fault = NULL;
  if (argument->is_donated || argument->is_written) {
    fault = "a run overwrites the argument";
  } else if (argument->size_slots.count > 0) {
    fault = "the argument's size varies";
  } else if (!dims_equal(stored->dims, wanted->dims) ||
             (stored->type != wanted->type && !is_exact_widening(stored->type, wanted->type))) {
    fault = arena_printf(arena, "the tensor is %s, and the argument is %s",
                         hlo_shape_string(arena, stored), hlo_shape_string(arena, wanted));
  } else if (stored->type == HLO_PRED && !holds_only_booleans(tensor->value)) {
    fault = "it has a boolean that is neither 0 nor 1";
  }
  return !fault || report_error(diagnostics, "%s: tensor \"%s\" cannot be argument %s: %s",
                                tensor->path, tensor->key, match->label, fault);
}

static void replace_parameters(HloComputation *entry, const WeightMatch *matches) {
  HloBuilder b = hlo_builder(entry);
  const int old_count = entry->instructions.count;
  Hlo **constants = ARENA_ARRAY(b.arena, Hlo *, old_count);  // By the parameter's position.
  HloVector parameters = {0}, order = {0};
  for (int i = 0; i < entry->parameters.count; i++) {
    Hlo *parameter = entry->parameters.at[i];
    const NamedTensor *tensor = matches[i].tensor;
    if (tensor) {
      b.source = arena_copy(b.arena, &(HloSource){tensor->key, "weight"}, sizeof(HloSource));
      Hlo *stored = hlo_constant(&b, hlo_literal_retain(tensor->value));
      constants[parameter->position] = hlo_convert(&b, stored, hlo_type(parameter));
    } else {
      parameter->attributes.number = parameters.count;
      VECTOR_PUSH(b.arena, &parameters, parameter);
    }
  }
  for (int i = old_count; i < entry->instructions.count; i++)
    VECTOR_PUSH(b.arena, &order, entry->instructions.at[i]);
  for (int i = 0; i < old_count; i++) {
    Hlo *x = entry->instructions.at[i];
    for (int k = 0; k < x->operand_count; k++) {
      Hlo *constant = constants[x->operands[k]->position];
      if (constant) x->operands[k] = constant;
    }
    if (!constants[i]) VECTOR_PUSH(b.arena, &order, x);
  }
  entry->parameters = parameters;
  hlo_computation_reorder(entry, order);
  hlo_computation_sweep(entry);
}

static void remove_arguments(HloFunction *function, const WeightMatch *matches) {
  // As HloResult counts donors: from 1, with 0 for none.
  int *donors = ARENA_ARRAY(function->module->arena, int, function->arguments.count + 1);
  int kept = 0;
  for (int i = 0; i < function->arguments.count; i++) {
    if (matches[i].tensor) continue;
    function->arguments.at[kept++] = function->arguments.at[i];
    donors[i + 1] = kept;
  }
  function->arguments.count = kept;
  for (int i = 0; i < function->results.count; i++)
    function->results.at[i].donor = donors[function->results.at[i].donor];
}

bool weights_bind(HloFunction *function, bool has_pytrees, StringVector paths,
                  Diagnostics *diagnostics) {
  if (paths.count == 0) return true;
  Arena *arena = function->module->arena;
  NamedTensors tensors = {0};
  int *firsts = ARENA_ARRAY(arena, int, paths.count + 1);
  Text files = {.arena = arena};
  for (int i = 0; i < paths.count; i++) {
    if (!read_file(arena, paths.at[i], &tensors, diagnostics)) return false;
    firsts[i + 1] = tensors.count;
    text_printf(&files, "%s%s", i > 0 ? ", " : "", paths.at[i]);
  }
  const WeightMatch *matches =
      weights_match(function, has_pytrees, tensors, text_string(&files), diagnostics);
  if (!matches) return false;
  bool ok = true;
  for (int i = 0; i < paths.count; i++) {
    const int count = firsts[i + 1] - firsts[i];
    ok &= check_file_is_used(function, matches, paths.at[i], count ? &tensors.at[firsts[i]] : NULL,
                             count, diagnostics);
  }
  for (int i = 0; i < function->arguments.count; i++) {
    if (matches[i].tensor) ok &= check_fit(&function->arguments.at[i], &matches[i], diagnostics);
  }
  if (!ok) return false;
  replace_parameters(function->module->entry, matches);
  remove_arguments(function, matches);
  return true;
}
