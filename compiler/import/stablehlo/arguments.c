// Types say only "?" for a symbolic dimension. Its formula is in the messages of the export's shape
// assertions, and those assertions also check whatever is concluded from it here.
#include "compiler/import/stablehlo/arguments.h"

#include <inttypes.h>

#include "compiler/import/stablehlo/narrow_types.h"
#include "compiler/import/stablehlo/size_formula.h"

typedef struct Feed {
  HloArgument *argument;  // Its dimensions are filled in as they become known.
  Dims declared;
  const char *formulas[HLO_MAX_RANK];  // Null where the file has none.
  const char *key;                     // What messages call it.
} Feed;

typedef struct Binder {
  Arena *arena;
  const char *path;
  Diagnostics *diagnostics;
  VECTOR(Feed) feeds;
  StringVector variables;
  Map sizes;  // By variable, an int64_t.
} Binder;

bool shlo_is_token(const MlirValue *value, const MlirAttribute *attributes) {
  return value->is_token ||
         (mlir_find(attributes, "jax.token") != NULL && dims_equal(value->shape.dims, DIMS(0)));
}

HloQuantisation shlo_interface_quantisation(const MlirValue *value) {
  const MlirQuantisation *q = value->quantisation;
  return q != NULL && q->axis < 0 && q->slices.count == 1 ? q->slices.at[0] : (HloQuantisation){0};
}

static const char *own_name(const MlirValue *argument) {
  const char *name = mlir_find_string(&argument->attributes, "jax.arg_info");
  return name != NULL ? name : mlir_location_name(argument->location);
}

// A symbolic export wraps its function in one that computes the sizes and has no names. The inner
// one takes those sizes, and then the same arguments. Returns null for any other entry.
static MlirValue *const *wrapped_arguments(const ShloImporter *m, const MlirOp *entry) {
  const MlirOp *inner = map_get_string(&m->functions, "_wrapped_jax_export_main");
  const int count = entry->regions.at[0]->arguments.count;
  if (inner == NULL || count == 0 || inner->regions.at[0]->arguments.count < count) return NULL;
  const MlirValues arguments = inner->regions.at[0]->arguments;
  return arguments.at + arguments.count - count;
}

static void add_arguments(ShloImporter *m, const MlirOp *entry, HloFunction *function) {
  Arena *arena = m->module->arena;
  const MlirValues arguments = entry->regions.at[0]->arguments;
  MlirValue *const *wrapped = wrapped_arguments(m, entry);
  for (int i = 0; i < arguments.count; ++i) {
    const MlirValue *value = arguments.at[i];
    if (shlo_is_token(value, &value->attributes)) continue;
    const char *size = mlir_find_string(&value->attributes, "jax.global_constant");
    if (size != NULL && strcmp(size, "_platform_index") != 0) {
      scan_fail(m->scanner, entry->place,
                "nothing ties the dimension '%s' to the arguments' shapes: write a function with "
                "symbolic shapes through jax.export, and not lower()",
                size);
    }
    const char *name = own_name(value);
    if (name == NULL && wrapped != NULL && size == NULL) name = own_name(wrapped[i]);
    if (name != NULL) name = arena_strdup(arena, name);
    const HloArgument argument = {.kind = HLO_FEED,
                                  .name = name != NULL ? name : "",
                                  .node = name != NULL ? name : arena_printf(arena, "%%arg%d", i),
                                  .shape = shlo_stored_shape(value),
                                  .quantisation = shlo_interface_quantisation(value)};
    VECTOR_PUSH(arena, &function->arguments, argument);
  }
  const char *fault = hlo_function_finish_interface(function);
  if (fault != NULL) scan_fail(m->scanner, entry->place, "%s", fault);
}

static bool is_symbolic(const Feed *feed) {
  return dims_find(feed->declared, MLIR_UNKNOWN_SIZE) >= 0;
}

// What follows the heading in any of the entry's assertions, or null.
static const char *find_specifications(const MlirOp *entry) {
  static const char HEADING[] = "polymorphic shapes specifications: ";
  const MlirRegion *body = entry->regions.at[0];
  for (int i = 0; i < body->ops.count; ++i) {
    const char *message = mlir_find_string(&body->ops.at[i]->attributes, "error_message");
    const char *heading = message != NULL ? strstr(message, HEADING) : NULL;
    if (heading != NULL) return heading + strlen(HEADING);
  }
  return NULL;
}

// After the bracket of "(b, floordiv(n, 2), 3)" or "(b,)". Returns its end.
static const char *read_formulas(Arena *arena, const char *text, StringVector *formulas) {
  while (*text != ')' && *text != '\0') {
    const char *start = text;
    for (int depth = 0; *text != '\0' && (depth > 0 || (*text != ',' && *text != ')')); ++text)
      depth += (*text == '(') - (*text == ')');
    VECTOR_PUSH(arena, formulas, arena_strndup(arena, start, (size_t)(text - start)));
    text += strspn(text, ", ");
  }
  return text;
}

// "args[0].shape = (b, 3),args[2]['w'].shape = (2*b,)" lists the symbolic arguments in order.
static void find_formulas(Binder *binder, const MlirOp *entry) {
  static const char START[] = ".shape = (";
  const char *text = find_specifications(entry);
  for (int i = 0; text != NULL && i < binder->feeds.count; ++i) {
    Feed *feed = &binder->feeds.at[i];
    if (!is_symbolic(feed) || (text = strstr(text, START)) == NULL) continue;
    StringVector formulas = {0};
    text = read_formulas(binder->arena, text + strlen(START), &formulas);
    // An array of random keys is stored with more dimensions than it has.
    for (int d = 0; d < formulas.count && d < feed->declared.count; ++d) {
      if (feed->declared.at[d] != MLIR_UNKNOWN_SIZE) continue;
      feed->formulas[d] = formulas.at[d];
      size_formula_value(formulas.at[d], &binder->sizes, &binder->variables);
    }
  }
}

static const char *declared_string(Arena *arena, const Feed *feed) {
  Text text = {.arena = arena};
  text_printf(&text, "%s[", hlo_type_name(feed->argument->shape.type));
  for (int d = 0; d < feed->declared.count; ++d) {
    if (d > 0) text_append(&text, ",");
    if (feed->declared.at[d] != MLIR_UNKNOWN_SIZE) {
      text_printf(&text, "%" PRId64, feed->declared.at[d]);
    } else {
      text_append(&text, feed->formulas[d] != NULL ? feed->formulas[d] : "?");
    }
  }
  text_append(&text, "]");
  return text_string(&text);
}

static void describe(const Binder *binder, Text *report) {
  const char *heading = "\nArguments with symbolic shapes\n";
  for (int i = 0; i < binder->feeds.count; ++i) {
    const Feed *feed = &binder->feeds.at[i];
    if (!is_symbolic(feed)) continue;
    text_printf(report, "%s  %d %s: %s\n", heading, i, feed->key,
                declared_string(binder->arena, feed));
    heading = "";
  }
}

static const char *quoted_list(Arena *arena, StringVector names) {
  Text text = {.arena = arena};
  for (int i = 0; i < names.count; ++i)
    text_printf(&text, "%s'%s'", i > 0 ? ", " : "", names.at[i]);
  return names.count > 0 ? text_string(&text) : "none";
}

// "NAME:1,2,3". A name may hold colons too.
static bool parse_flag(const Binder *binder, const char *flag, const char *value, const char **name,
                       Dims *sizes) {
  const char *colon = strrchr(value, ':');
  const bool is_dim = strcmp(flag, "dim") == 0;
  if (colon != NULL && strstr(colon, "..") != NULL) {
    return report_error(binder->diagnostics,
                        "%s: --%s=%s: a StableHLO program takes only fixed sizes; compile each "
                        "with --function or --batch_sizes",
                        binder->path, flag, value);
  }
  if (colon == NULL || !dims_parse_sizes(colon + 1, sizes) || (is_dim && sizes->count != 1)) {
    return report_error(binder->diagnostics, "--%s=%s: expected a name and %s", flag, value,
                        is_dim ? "a size, as in b:4" : "sizes, as in x:1,2,3");
  }
  *name = arena_strndup(binder->arena, value, (size_t)(colon - value));
  return true;
}

static bool read_dim_flag(Binder *binder, const char *value) {
  const char *name = "";
  Dims size = NO_DIMS;
  if (!parse_flag(binder, "dim", value, &name, &size)) return false;
  for (int i = 0; i < binder->variables.count; ++i) {
    if (strcmp(binder->variables.at[i], name) != 0) continue;
    map_put_string(&binder->sizes, name, arena_copy(binder->arena, size.at, sizeof size.at[0]));
    return true;
  }
  return report_error(binder->diagnostics,
                      "%s: --dim names '%s', but the arguments' named dimensions are: %s",
                      binder->path, name, quoted_list(binder->arena, binder->variables));
}

// By its name in the header, its path in JAX, or its number, as in arg0.
static Feed *find_feed(const Binder *binder, const char *name) {
  StringVector keys = {0};
  Feed *numbered = NULL;
  for (int i = 0; i < binder->feeds.count; ++i) {
    Feed *feed = &binder->feeds.at[i];
    if (strcmp(feed->key, name) == 0 || strcmp(feed->argument->node, name) == 0) return feed;
    if (strcmp(arena_printf(binder->arena, "arg%d", i), name) == 0) numbered = feed;
    VECTOR_PUSH(binder->arena, &keys, feed->key);
  }
  if (numbered != NULL) return numbered;
  report_error(binder->diagnostics, "%s: --input_shape names '%s', but the arguments are: %s",
               binder->path, name, quoted_list(binder->arena, keys));
  return NULL;
}

// At this point only --dim has given sizes to variables.
static bool read_shape_flag(Binder *binder, const char *value) {
  const char *name = "";
  Dims sizes = NO_DIMS;
  if (!parse_flag(binder, "input_shape", value, &name, &sizes)) return false;
  Feed *feed = find_feed(binder, name);
  if (feed == NULL) return false;
  bool fits = sizes.count == feed->declared.count;
  for (int d = 0; fits && d < sizes.count; ++d) {
    fits = feed->declared.at[d] == MLIR_UNKNOWN_SIZE || feed->declared.at[d] == sizes.at[d];
    const char *formula = feed->formulas[d];
    const int64_t size =
        formula != NULL ? size_formula_value(formula, &binder->sizes, &(StringVector){0}) : -1;
    if (size < 0 || size == sizes.at[d]) continue;
    return report_error(binder->diagnostics,
                        "%s: --dim makes '%s' %" PRId64 ", but --input_shape makes it %" PRId64
                        " in argument '%s'",
                        binder->path, formula, size, sizes.at[d], feed->key);
  }
  feed->argument->shape.dims = sizes;
  return fits || report_error(binder->diagnostics,
                              "%s: argument '%s' is %s, so --input_shape cannot make it %s",
                              binder->path, feed->key, declared_string(binder->arena, feed),
                              dims_string(binder->arena, sizes));
}

// Known dimensions give sizes to variables, and those to the other dimensions.
static void spread_sizes(Binder *binder) {
  size_t known = 0;
  do {
    known = binder->sizes.count;
    for (int i = 0; i < binder->feeds.count; ++i) {
      const Feed *feed = &binder->feeds.at[i];
      for (int d = 0; d < feed->declared.count; ++d) {
        int64_t *size = &feed->argument->shape.dims.at[d];
        if (feed->formulas[d] == NULL) continue;
        if (*size != MLIR_UNKNOWN_SIZE) {
          size_formula_solve(feed->formulas[d], *size, &binder->sizes);
        } else {
          *size = size_formula_value(feed->formulas[d], &binder->sizes, &(StringVector){0});
        }
      }
    }
  } while (binder->sizes.count > known);
}

// The batch is the first leading dimension that is still unknown, and all that have no formula.
static bool set_batch_size(Binder *binder, int64_t size) {
  bool has_symbols = false, has_named_batch = false;
  for (int i = 0; i < binder->feeds.count; ++i) {
    const Feed *feed = &binder->feeds.at[i];
    Dims *dims = &feed->argument->shape.dims;
    has_symbols |= is_symbolic(feed);
    if (dims->count == 0 || dims->at[0] != MLIR_UNKNOWN_SIZE) continue;
    if (feed->formulas[0] == NULL || !has_named_batch) dims->at[0] = size;
    has_named_batch |= feed->formulas[0] != NULL;
  }
  spread_sizes(binder);
  return has_symbols ||
         report_error(binder->diagnostics,
                      "%s: its shapes are fixed, so it takes no --batch_size or --batch_sizes; "
                      "export it with a symbolic batch, or give each size with --function",
                      binder->path);
}

static bool require_fixed(const Binder *binder, const Feed *feed) {
  Arena *arena = binder->arena;
  const Dims dims = feed->argument->shape.dims;
  if (dims_find(dims, MLIR_UNKNOWN_SIZE) < 0) {
    return dims_are_valid_sizes(dims) ||
           report_error(binder->diagnostics, "%s: argument '%s' would be %s, which is too large",
                        binder->path, feed->key, dims_string(arena, dims));
  }
  Text sizes = {.arena = arena}, other_way = {.arena = arena};
  StringVector unknown = {0};
  for (int d = 0; d < dims.count; ++d) {
    const bool is_known = dims.at[d] != MLIR_UNKNOWN_SIZE;
    text_printf(&sizes, "%s%s", d > 0 ? "," : "",
                is_known ? arena_printf(arena, "%" PRId64, dims.at[d]) : "N");
    if (!is_known && feed->formulas[d] != NULL)
      size_formula_value(feed->formulas[d], &binder->sizes, &unknown);
  }
  for (int i = 0; i < unknown.count; ++i)
    text_printf(&other_way, "%s --dim=%s:N", i == 0 ? ", or with" : "", unknown.at[i]);
  return report_error(binder->diagnostics,
                      "%s: argument '%s' is %s: give its sizes with --input_shape=%s:%s%s",
                      binder->path, feed->key, declared_string(arena, feed), feed->key,
                      text_string(&sizes), text_string(&other_way));
}

bool shlo_add_feeds(ShloImporter *m, const MlirOp *entry, const char *path,
                    const StablehloOptions *options, HloFunction *function,
                    Diagnostics *diagnostics) {
  Arena *arena = m->scanner->arena;
  add_arguments(m, entry, function);
  if (m->scanner->error != NULL) return false;
  Binder binder = {.arena = arena, .path = path, .diagnostics = diagnostics, .sizes.arena = arena};
  for (int i = 0; i < function->arguments.count; ++i) {
    HloArgument *argument = &function->arguments.at[i];
    const Feed feed = {.argument = argument,
                       .declared = argument->shape.dims,
                       .key = *argument->name ? argument->name : arena_printf(arena, "arg%d", i)};
    VECTOR_PUSH(arena, &binder.feeds, feed);
  }
  find_formulas(&binder, entry);
  if (options->symbolic_shapes != NULL) describe(&binder, options->symbolic_shapes);
  for (int i = 0; i < options->dims.count; ++i) {
    if (!read_dim_flag(&binder, options->dims.at[i])) return false;
  }
  for (int i = 0; i < options->input_shapes.count; ++i) {
    if (!read_shape_flag(&binder, options->input_shapes.at[i])) return false;
  }
  spread_sizes(&binder);
  if (options->batch_size > 0 && !set_batch_size(&binder, options->batch_size)) return false;
  bool ok = true;
  for (int i = 0; i < binder.feeds.count; ++i) ok &= require_fixed(&binder, &binder.feeds.at[i]);
  return ok;
}
