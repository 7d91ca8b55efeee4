#include "compiler/import/saved_model/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/import/saved_model/nodes.h"
#include "compiler/import/tensorflow/tensor.h"

typedef Kiln__SignatureDef__Entry Entry;

static const char DIGITS[] = "0123456789";

int compare_keys(const char *a, const char *b) {
  int plain_order = strcmp(a, b);
  while (*a || *b) {
    size_t length = 1;
    if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
      a += strspn(a, "0");
      b += strspn(b, "0");
      length = strspn(a, DIGITS);
      if (length != strspn(b, DIGITS)) return length < strspn(b, DIGITS) ? -1 : 1;
    }
    int order = strncmp(a, b, length);
    if (order != 0) return order;
    a += length;
    b += length;
  }
  return plain_order;
}

static int compare_entries(const void *a, const void *b) {
  return compare_keys((*(Entry *const *)a)->key, (*(Entry *const *)b)->key);
}

static void sort_entries(Entry **entries, size_t count) {
  if (count > 1) qsort((void *)entries, count, sizeof(Entry *), compare_entries);
}

void signature_sort(Kiln__SignatureDef *signature) {
  sort_entries(signature->inputs, signature->n_inputs);
  sort_entries(signature->outputs, signature->n_outputs);
}

static bool has_input(const Kiln__SignatureDef *signature, const char *key) {
  for (size_t i = 0; i < signature->n_inputs; i++) {
    if (strcmp(signature->inputs[i]->key, key) == 0) return true;
  }
  return false;
}

static bool report_unknown_input(const Kiln__SignatureDef *signature, const char *key,
                                 const char *path, Diagnostics *diagnostics) {
  Text keys = {.arena = diagnostics->arena};
  for (size_t i = 0; i < signature->n_inputs; i++) {
    text_printf(&keys, "%s'%s'", i ? ", " : "", signature->inputs[i]->key);
  }
  return report_error(diagnostics, "%s: --input_shape names '%s', but the inputs are: %s", path,
                      key, text_string(&keys));
}

// Fills a map from key to GivenShape. A key may itself hold a colon.
static bool parse_input_shapes(const Kiln__SignatureDef *signature, StringVector flags,
                               const char *path, Map *shapes, Diagnostics *diagnostics) {
  for (int i = 0; i < flags.count; i++) {
    const char *colon = strrchr(flags.at[i], ':');
    GivenShape *given = ARENA_NEW(shapes->arena, GivenShape);
    if (!colon || !sized_parse_shape(shapes->arena, colon + 1, given)) {
      return report_error(diagnostics,
                          "--input_shape=%s: expected a key and sizes, as in x:1,2,3 or x:1,..512",
                          flags.at[i]);
    }
    const char *key = arena_strndup(shapes->arena, flags.at[i], (size_t)(colon - flags.at[i]));
    for (size_t k = 0; k < signature->n_inputs; k++) {
      if (sized_names_position(shapes->arena, key, (int)k)) key = signature->inputs[k]->key;
    }
    if (!has_input(signature, key)) return report_unknown_input(signature, key, path, diagnostics);
    map_put_string(shapes, key, given);
  }
  return true;
}

static bool input_dims(const Entry *input, const GivenShape *given, int64_t batch_size,
                       const char *path, TfFeed *feed, Diagnostics *diagnostics) {
  Dims *dims = &feed->dims;
  Arena *arena = diagnostics->arena;
  bool has_rank = tf_shape_dims(input->value->tensor_shape, dims);
  if (given) {
    bool fits = !has_rank || tf_dims_match(*dims, given->dims);
    for (int d = 0; has_rank && d < dims->count; d++) fits &= dims->at[d] < 0 || !given->names[d];
    *dims = given->dims;
    feed->varying = given;
    return fits ||
           report_error(diagnostics, "%s: input '%s' is %s, so --input_shape cannot make it %s",
                        path, input->key, declared_shape_string(arena, input->value->tensor_shape),
                        sized_given_string(arena, given));
  }
  if (has_rank && dims->count > 0 && dims->at[0] < 0) dims->at[0] = batch_size ? batch_size : 1;
  if (has_rank && dims_are_valid_sizes(*dims)) return true;
  if (has_rank && dims_find(*dims, -1) < 0) {
    return report_error(diagnostics, "%s: input '%s' cannot have the shape %s", path, input->key,
                        dims_string(arena, *dims));
  }
  return report_error(
      diagnostics, "%s: input '%s' is %s: give its sizes with --input_shape=%s:N,...", path,
      input->key, declared_shape_string(arena, input->value->tensor_shape), input->key);
}

static bool check_is_dense_and_numeric(const char *role, const Entry *entry, const char *path,
                                       Diagnostics *diagnostics) {
  const Kiln__TensorInfo *info = entry->value;
  if (*info->name == '\0') {
    return report_error(diagnostics,
                        "%s: %s '%s' is sparse or composite: save a signature of dense tensors",
                        path, role, entry->key);
  }
  if (tf_element_type(tf_base_type(info->dtype)) != HLO_TYPE_COUNT) return true;
  return report_error(
      diagnostics,
      "%s: %s '%s' is %s, and kiln compiles only numbers: choose or save a signature "
      "that leaves parsing and string look-ups to the caller",
      path, role, entry->key, tf_type_name(info->dtype));
}

TfInterface signature_interface(Arena *arena, const Kiln__SignatureDef *signature) {
  TfInterface interface = {0};
  Map names = {.arena = arena};
  for (size_t i = 0; i < signature->n_inputs; i++) {
    const Entry *input = signature->inputs[i];
    TfFeed feed = {.tensor = split_tensor_name(arena, input->value->name),
                   .name = accessor_name(&names, "feed_", input->key),
                   .type = tf_base_type(input->value->dtype)};
    VECTOR_PUSH(arena, &interface.feeds, feed);
  }
  for (size_t i = 0; i < signature->n_outputs; i++) {
    const Entry *output = signature->outputs[i];
    TfFetch fetch = {.tensor = split_tensor_name(arena, output->value->name),
                     .name = accessor_name(&names, "fetch_", output->key),
                     .type = tf_base_type(output->value->dtype)};
    VECTOR_PUSH(arena, &interface.fetches, fetch);
  }
  return interface;
}

bool signature_resolve_shapes(const Kiln__SignatureDef *signature, const SavedModelOptions *options,
                              TfInterface *interface, Diagnostics *diagnostics) {
  const char *path = interface->path;
  interface->bounds = options->bounds;
  Map shapes = {.arena = diagnostics->arena};
  if (!parse_input_shapes(signature, options->input_shapes, path, &shapes, diagnostics))
    return false;
  bool ok = true;
  for (size_t i = 0; i < signature->n_inputs; i++) {
    const Entry *input = signature->inputs[i];
    ok &= check_is_dense_and_numeric("input", input, path, diagnostics) &&
          input_dims(input, map_get_string(&shapes, input->key), options->batch_size, path,
                     &interface->feeds.at[i], diagnostics);
  }
  for (size_t i = 0; i < signature->n_outputs; i++) {
    ok &= check_is_dense_and_numeric("output", signature->outputs[i], path, diagnostics);
  }
  return ok;
}

static void describe_entries(const char *role, Entry *const *entries, size_t count, Text *text) {
  for (size_t i = 0; i < count; i++) {
    const Kiln__TensorInfo *info = entries[i]->value;
    text_printf(text, "    %-6s %s: %s %s\n", role, entries[i]->key, tf_type_name(info->dtype),
                declared_shape_string(text->arena, info->tensor_shape));
  }
}

void signature_describe(const Kiln__SignatureDef *signature, Text *text) {
  describe_entries("input", signature->inputs, signature->n_inputs, text);
  describe_entries("output", signature->outputs, signature->n_outputs, text);
}
