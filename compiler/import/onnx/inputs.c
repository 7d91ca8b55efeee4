#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/interface.h"
#include "compiler/import/sizes/caches.h"
#include "compiler/import/sizes/interface.h"

enum { UNKNOWN = -1 };

typedef Onnx__TensorShapeProto Shape;

typedef struct Input {
  const char *name;
  bool has_initialiser, is_optional, is_sequence;
  const Onnx__TypeProto__Tensor *declared;  // Null if it is a map or the like.
  VECTOR(GivenShape) shapes;                // From --input_shape.
  const char *value;                        // From --input_value.
} Input;

typedef struct NamedSize {
  int64_t size;  // UNKNOWN until a flag gives it, and again if two shapes disagree about it.
  bool is_from_dim_flag, is_from_shape;
  bool varies;  // Then the size is its bound.
  bool is_cache_length;
} NamedSize;

typedef struct Binder {
  OnnxFrame *frame;
  Arena *arena;
  const char *path;
  const OnnxOptions *options;
  Diagnostics *diagnostics;
  VECTOR(Input *) inputs;
  Map inputs_by_name, sizes_by_name;
  Text input_names, size_names;  // For messages.
} Binder;

// Null if it has none. Some exporters call every unknown size "?".
static const char *size_name(const Onnx__TensorShapeProto__Dimension *dimension) {
  const char *name = onnx_text(dimension->dim_param);
  return *name && strcmp(name, "?") != 0 && !dimension->has_dim_value ? name : NULL;
}

static int64_t declared_size(const Onnx__TensorShapeProto__Dimension *dimension) {
  return dimension->has_dim_value && dimension->dim_value >= 0 ? dimension->dim_value : UNKNOWN;
}

static const Shape *shape_of(const Input *input) {
  return input->declared ? input->declared->shape : NULL;
}

static const char *shape_string(Arena *arena, const Shape *shape) {
  Text text = {.arena = arena};
  for (size_t i = 0; i < shape->n_dim; i++) {
    const char *name = size_name(shape->dim[i]);
    const int64_t size = declared_size(shape->dim[i]);
    text_append(&text, i ? "," : "");
    text_append(&text, size != UNKNOWN ? arena_printf(arena, "%" PRId64, size) : name ? name : "?");
  }
  return arena_printf(arena, "[%s]", text_string(&text));
}

static void list_name(Text *list, const char *name) {
  text_printf(list, "%s'%s'", list->length ? ", " : "", name);
}

static void add_input(Binder *binder, const Onnx__ValueInfoProto *info) {
  Input *input = ARENA_NEW(binder->arena, Input);
  input->name = onnx_text(info->name);
  const OnnxDefinition *definition =
      map_get_string(&binder->frame->graph->definitions, input->name);
  input->has_initialiser = definition->dense || definition->sparse;
  const Onnx__TypeProto *type = info->type;
  input->is_optional = type && type->optional_type;
  if (input->is_optional) type = type->optional_type->elem_type;
  input->is_sequence = type && type->sequence_type;
  if (input->is_sequence) type = type->sequence_type->elem_type;
  input->declared = type ? type->tensor_type : NULL;
  VECTOR_PUSH(binder->arena, &binder->inputs, input);
  map_put_string(&binder->inputs_by_name, input->name, input);
  if (input->has_initialiser) return;
  list_name(&binder->input_names, input->name);
  const Shape *shape = shape_of(input);
  for (size_t i = 0; shape && i < shape->n_dim; i++) {
    const char *name = size_name(shape->dim[i]);
    if (!name || map_get_string(&binder->sizes_by_name, name)) continue;
    map_put_string(&binder->sizes_by_name, name,
                   arena_copy(binder->arena, &(NamedSize){.size = UNKNOWN}, sizeof(NamedSize)));
    list_name(&binder->size_names, name);
  }
}

// Splits at the last colon, because a name may hold some. Returns null if there is none.
static const char *split_flag(Arena *arena, const char *flag, const char **name) {
  const char *colon = strrchr(flag, ':');
  if (colon) *name = arena_strndup(arena, flag, (size_t)(colon - flag));
  return colon ? colon + 1 : NULL;
}

static Input *find_input(Binder *binder, const char *flag, const char *name) {
  Input *input = map_get_string(&binder->inputs_by_name, name);
  if (input) return input;
  report_error(binder->diagnostics, "%s: --%s names '%s', but the inputs are: %s", binder->path,
               flag, name, binder->input_names.length ? text_string(&binder->input_names) : "none");
  return NULL;
}

static bool read_dim_flag(Binder *binder, const char *flag) {
  const char *name = NULL, *text = split_flag(binder->arena, flag, &name);
  GivenShape given;
  if (!text || !sized_parse_shape(binder->arena, text, &given) || given.dims.count != 1 ||
      (given.names[0] && *given.names[0])) {
    return report_error(
        binder->diagnostics,
        "--dim=%s: expected a name and a size or a bound, as in batch:4 or length:..512", flag);
  }
  NamedSize *named = map_get_string(&binder->sizes_by_name, name);
  if (named)
    *named =
        (NamedSize){given.dims.at[0], .is_from_dim_flag = true, .varies = given.names[0] != NULL};
  return named ||
         report_error(binder->diagnostics,
                      "%s: --dim names '%s', but the inputs' named dimensions are: %s",
                      binder->path, name,
                      binder->size_names.length ? text_string(&binder->size_names) : "none");
}

static NamedSize *named_size(const Binder *binder, const Shape *shape, size_t dimension) {
  const char *name = size_name(shape->dim[dimension]);
  return name ? map_get_string(&binder->sizes_by_name, name) : NULL;
}

// A size that one input's shape gives to a name holds for the other inputs too.
static bool learn_sizes(Binder *binder, const Input *input, GivenShape *given) {
  const Dims dims = given->dims;
  const Shape *shape = shape_of(input);
  if (!shape) return true;
  bool fits = shape->n_dim == (size_t)dims.count;
  for (int i = 0; fits && i < dims.count; i++) {
    const int64_t size = declared_size(shape->dim[i]);
    const bool varies = given->names[i] != NULL;
    fits = size == UNKNOWN || (size == dims.at[i] && !varies);
    NamedSize *named = named_size(binder, shape, (size_t)i);
    if (named && varies && !*given->names[i]) given->names[i] = size_name(shape->dim[i]);
    if (!named || (named->size == dims.at[i] && named->varies == varies)) continue;
    if (named->is_from_dim_flag) {
      return report_error(binder->diagnostics,
                          "%s: --dim makes '%s' %s%" PRId64
                          ", but --input_shape makes it %s%" PRId64 " in input '%s'",
                          binder->path, size_name(shape->dim[i]), named->varies ? ".." : "",
                          named->size, varies ? ".." : "", dims.at[i], input->name);
    }
    *named = (NamedSize){named->is_from_shape ? UNKNOWN : dims.at[i], .is_from_shape = true,
                         .varies = varies};
  }
  return fits || report_error(binder->diagnostics,
                              "%s: input '%s' is %s, so --input_shape cannot make it %s",
                              binder->path, input->name, shape_string(binder->arena, shape),
                              sized_given_string(binder->arena, given));
}

static Input *find_argument_by_position(const Binder *binder, const char *name) {
  for (int i = 0, position = 0; *name == '#' && i < binder->inputs.count; i++) {
    Input *input = binder->inputs.at[i];
    if (input->has_initialiser || input->value) continue;
    if (sized_names_position(binder->arena, name, position++)) return input;
  }
  return NULL;
}

static bool read_shape_flag(Binder *binder, const char *flag) {
  const char *name = NULL, *text = split_flag(binder->arena, flag, &name);
  GivenShape given;
  if (!text || !sized_parse_shape(binder->arena, text, &given)) {
    return report_error(binder->diagnostics,
                        "--input_shape=%s: expected a name and sizes, as in x:1,2,3 or x:1,..512",
                        flag);
  }
  Input *input = find_argument_by_position(binder, name);
  if (!input) input = find_input(binder, "input_shape", name);
  if (!input) return false;
  if (input->has_initialiser) {
    return report_error(binder->diagnostics,
                        "%s: input '%s' has an initialiser, so it is a constant, and takes no "
                        "--input_shape",
                        binder->path, name);
  }
  if (!input->is_sequence) input->shapes.count = 0;
  VECTOR_PUSH(binder->arena, &input->shapes, given);
  return true;
}

static bool read_value_flag(Binder *binder, const char *flag) {
  const char *name = NULL, *text = split_flag(binder->arena, flag, &name);
  if (!text) {
    return report_error(binder->diagnostics,
                        "--input_value=%s: expected a name and a value, as in rate:16000", flag);
  }
  Input *input = find_input(binder, "input_value", name);
  if (input) input->value = text;
  return input != NULL;
}

static bool read_flags(Binder *binder, StringVector flags, bool (*read)(Binder *, const char *)) {
  for (int i = 0; i < flags.count; i++) {
    if (!read(binder, flags.at[i])) return false;
  }
  return true;
}

// Exporters name some dimensions as sums, such as "past + length" or "past + 1".
typedef struct Sum {
  StringVector names;  // None unless it is such a sum.
  int64_t constant;
} Sum;

// A size that a flag gives to the dimension itself comes first.
static Sum sum_at(const Binder *binder, const Shape *shape, size_t dimension) {
  const char *text = size_name(shape->dim[dimension]);
  const NamedSize *own = named_size(binder, shape, dimension);
  if (!own || own->size != UNKNOWN || !strchr(text, '+')) return (Sum){0};
  Sum sum = {0};
  for (; text; text = strchr(text, '+') ? strchr(text, '+') + 1 : NULL) {
    text += strspn(text, " ");
    size_t length = strcspn(text, "+");
    while (length > 0 && text[length - 1] == ' ') length--;
    const char *term = arena_strndup(binder->arena, text, length);
    Dims number;
    if (map_get_string(&binder->sizes_by_name, term)) {
      VECTOR_PUSH(binder->arena, &sum.names, term);
    } else if (dims_parse_sizes(term, &number) && number.count == 1 && number.at[0] <= INT32_MAX) {
      sum.constant += number.at[0];
    } else {
      return (Sum){0};
    }
  }
  return sum;
}

// A cache's length and what is added to it must together fit the cache.
static int64_t capacity_of_sum(const Binder *binder, Sum sum) {
  int64_t total = sum.constant, cache = UNKNOWN;
  for (int i = 0; i < sum.names.count; i++) {
    const NamedSize *term = map_get_string(&binder->sizes_by_name, sum.names.at[i]);
    if (term->size == UNKNOWN || term->size > INT32_MAX) return UNKNOWN;
    if (term->is_cache_length) cache = term->size;
    total += term->size;
  }
  return cache != UNKNOWN ? cache : total;
}

// The caller gives no size for a sum. The model reads as much of the argument as the terms say.
static Hlo *cut_to_sums(const Binder *binder, HloBuilder *b, const Shape *shape, Hlo *x) {
  for (int d = 0; d < hlo_rank(x) && !hlo_failed(b); d++) {
    const Sum sum = sum_at(binder, shape, (size_t)d);
    if (sum.names.count == 0 || capacity_of_sum(binder, sum) < 2) continue;
    Hlo *size = hlo_scalar_int(b, HLO_S64, sum.constant);
    bool varies = false;
    for (int i = 0; i < sum.names.count; i++) {
      const NamedSize *term = map_get_string(&binder->sizes_by_name, sum.names.at[i]);
      varies |= term->varies;
      size = hlo_add(b, size,
                     term->varies ? sized_given(b, sum.names.at[i], term->size)
                                  : hlo_scalar_int(b, HLO_S64, term->size));
    }
    if (varies) x = sized_cut(b, x, d, sized_length_up_to(b, size, hlo_dim(x, d)));
  }
  return x;
}

static bool report_unknown_sizes(const Binder *binder, const Input *input, Dims dims) {
  Arena *arena = binder->arena;
  const Shape *shape = shape_of(input);
  Text sizes = {.arena = arena}, dim_flags = {.arena = arena};
  bool all_are_named = true;
  for (int i = 0; i < dims.count; i++) {
    text_append(&sizes, i ? "," : "");
    text_append(&sizes, dims.at[i] == UNKNOWN ? "N" : arena_printf(arena, "%" PRId64, dims.at[i]));
    if (dims.at[i] != UNKNOWN) continue;
    const char *name = size_name(shape->dim[i]);
    all_are_named &= name != NULL;
    const StringVector terms = sum_at(binder, shape, (size_t)i).names;
    for (int k = 0; k < terms.count; k++) text_printf(&dim_flags, " --dim=%s:N", terms.at[k]);
    if (terms.count == 0) text_printf(&dim_flags, " --dim=%s:N", onnx_text(name));
  }
  return report_error(binder->diagnostics,
                      "%s: input '%s' is %s: give its sizes with --input_shape=%s:%s%s%s. Write "
                      "..N for a size that varies up to N",
                      binder->path, input->name, shape_string(arena, shape), input->name,
                      text_string(&sizes), all_are_named ? ", or with" : "",
                      all_are_named ? text_string(&dim_flags) : "");
}

static bool infer_dims(const Binder *binder, const Input *input, GivenShape *given) {
  const Shape *shape = shape_of(input);
  Dims *dims = &given->dims;
  if (!shape) {
    return input->value ||
           report_error(binder->diagnostics,
                        "%s: input '%s' has no shape: give it with --input_shape=%s:N,...",
                        binder->path, input->name, input->name);
  }
  for (size_t i = 0; i < shape->n_dim; i++) {
    const NamedSize *named = named_size(binder, shape, i);
    int64_t size = named ? named->size : declared_size(shape->dim[i]);
    if (size != UNKNOWN && named && named->varies && i < HLO_MAX_RANK)
      given->names[i] = size_name(shape->dim[i]);
    const Sum sum = sum_at(binder, shape, i);
    if (sum.names.count > 0) size = capacity_of_sum(binder, sum);
    if (size == UNKNOWN && input->value) size = 1;
    if (size == UNKNOWN && i == 0)
      size = binder->options->batch_size ? binder->options->batch_size : 1;
    dims_push(dims, size);
  }
  if (!dims->overflowed && dims_find(*dims, UNKNOWN) >= 0) {
    return report_unknown_sizes(binder, input, *dims);
  }
  return dims_are_valid_sizes(*dims) ||
         report_error(binder->diagnostics,
                      "%s: input '%s' is %s, which is too large or has more than %d dimensions",
                      binder->path, input->name, shape_string(binder->arena, shape), HLO_MAX_RANK);
}

// Fails for a number that the type cannot hold.
static bool parse_scalar(const char *text, OnnxType type, HloLiteral *literal) {
  const HloType storage = literal->shape.type;
  if (type == ONNX_BOOL && strcasecmp(text, "true") == 0) text = "1";
  if (type == ONNX_BOOL && strcasecmp(text, "false") == 0) text = "0";
  char *end = NULL;
  errno = 0;
  bool fits = false;
  if (hlo_type_is(storage, HLO_KIND_INEXACT)) {
    const double value = strtod(text, &end);
    hlo_literal_set_double(literal, 0, value);
    fits = isfinite(hlo_literal_get_double(literal, 0)) || (!isfinite(value) && errno == 0);
  } else if (hlo_type_is(storage, HLO_KIND_SIGNED)) {
    const int64_t value = strtoll(text, &end, 10), high = value >> (onnx_type_bits(type) - 1);
    hlo_literal_set_int(literal, 0, value);
    fits = errno == 0 && (high == 0 || high == -1);
  } else {
    const uint64_t value = strtoull(text, &end, 10);
    const int bits = type == ONNX_BOOL ? 1 : onnx_type_bits(type);
    hlo_literal_set_int(literal, 0, (int64_t)value);
    fits = errno == 0 && isdigit((unsigned char)*text) && value >> (bits - 1) <= 1;
  }
  return fits && end != text && *end == '\0';
}

static HloBuilder builder_for(const Binder *binder, const char *name) {
  HloBuilder b = hlo_builder(binder->frame->scope->builder.computation);
  const HloSource source = {arena_strdup(b.arena, name), "Input"};
  b.source = arena_copy(b.arena, &source, sizeof source);
  return b;
}

static const OnnxValue *constant_input(const Binder *binder, const Input *input, Dims dims) {
  const OnnxType type = (OnnxType)input->declared->elem_type;
  if (dims_product(dims) != 1 || input->is_sequence || onnx_type_is_narrow_float(type)) {
    report_error(binder->diagnostics,
                 "%s: input '%s' is %s%s%s, but --input_value is for one number of a common type",
                 binder->path, input->name, input->is_sequence ? "a sequence of " : "",
                 onnx_type_name(type), dims_string(binder->arena, dims));
    return NULL;
  }
  HloLiteral *literal = hlo_literal_new(onnx_type_storage(type), dims);
  const bool is_valid = parse_scalar(input->value, type, literal);
  HloBuilder b = builder_for(binder, input->name);
  Hlo *constant = hlo_constant(&b, literal);
  if (is_valid) return onnx_tensor_value(binder->arena, constant, type);
  report_error(binder->diagnostics, "%s: input '%s' is %s, so --input_value cannot make it '%s'",
               binder->path, input->name, onnx_type_name(type), input->value);
  return NULL;
}

// The dimension along which a cache grows, if its size varies: the last but one. Otherwise -1.
static int growing_dimension(const Binder *binder, const Input *input) {
  if (input->shapes.count > 0) {
    const int d = input->shapes.at[0].dims.count - 2;
    return d > 0 && input->shapes.at[0].names[d] ? d : -1;
  }
  const Shape *shape = shape_of(input);
  if (!shape || shape->n_dim < 3 || shape->n_dim > HLO_MAX_RANK) return -1;
  const NamedSize *named = named_size(binder, shape, shape->n_dim - 2);
  return named && named->varies && named->size != UNKNOWN ? (int)shape->n_dim - 2 : -1;
}

static bool find_caches(Binder *binder) {
  StringVector growing = {0};
  for (int i = 0; i < binder->inputs.count; i++) {
    if (growing_dimension(binder, binder->inputs.at[i]) >= 0)
      VECTOR_PUSH(binder->arena, &growing, binder->inputs.at[i]->name);
  }
  if (!onnx_pair_caches(binder->frame, binder->options->caches, growing, binder->path,
                        binder->diagnostics))
    return false;
  for (int i = 0; i < binder->inputs.count; i++) {
    const Input *input = binder->inputs.at[i];
    if (!onnx_cache_of_input(binder->frame->importer, input->name)) continue;
    if (input->is_sequence || input->is_optional || input->value) {
      return report_error(binder->diagnostics,
                          "%s: input '%s' is not one tensor argument, so it cannot be a cache",
                          binder->path, input->name);
    }
    const int d = growing_dimension(binder, input);
    NamedSize *named =
        d >= 0 && shape_of(input) ? named_size(binder, shape_of(input), (size_t)d) : NULL;
    if (named) named->is_cache_length = true;
  }
  return true;
}

static void bind_cache(const Binder *binder, HloBuilder *b, const Input *input, Hlo *x,
                       const GivenShape *given) {
  OnnxCache *cache = onnx_cache_of_input(binder->frame->importer, input->name);
  if (hlo_failed(b)) return;
  cache->past = x;
  if (!dims_equal(hlo_dims(x), given->dims)) hlo_fail(b, "a cache's bounds must be at least 2");
  const int d = growing_dimension(binder, input);
  if (d >= 0) sized_start_feed_empty(b, d);
}

static const OnnxValue *add_argument(const Binder *binder, const Input *input, const char *name,
                                     const GivenShape *given) {
  const OnnxType type = (OnnxType)input->declared->elem_type;
  HloBuilder b = builder_for(binder, name);
  const HloArgument argument = {.kind = HLO_FEED,
                                .name = b.source->node,
                                .node = b.source->node,
                                .shape = hlo_array_shape(onnx_type_storage(type), given->dims)};
  VECTOR_PUSH(b.arena, &binder->frame->importer->imported->arguments, argument);
  Hlo *x = sized_feed(&b, hlo_parameter(&b, argument.shape), given);
  if (onnx_cache_of_input(binder->frame->importer, input->name)) {
    bind_cache(binder, &b, input, x, given);
  } else if (input->shapes.count == 0) {
    x = cut_to_sums(binder, &b, shape_of(input), x);
  }
  if (!hlo_failed(&b)) return onnx_tensor_value(binder->arena, x, type);
  report_error(binder->diagnostics, "%s: input '%s': %s", binder->path, name, b.error);
  return NULL;
}

static const OnnxValue *sequence_input(const Binder *binder, const Input *input) {
  if (input->shapes.count == 0) {
    report_error(binder->diagnostics,
                 "%s: input '%s' is a sequence: give --input_shape=%s:N,... once for each element",
                 binder->path, input->name, input->name);
    return NULL;
  }
  const OnnxValue **elements = ARENA_ARRAY(binder->arena, const OnnxValue *, input->shapes.count);
  for (int i = 0; i < input->shapes.count; i++) {
    if (sized_shape_varies(&input->shapes.at[i])) {
      report_error(binder->diagnostics, "%s: input '%s' is a sequence, so its sizes cannot vary",
                   binder->path, input->name);
      return NULL;
    }
    elements[i] = add_argument(binder, input, arena_printf(binder->arena, "%s[%d]", input->name, i),
                               &input->shapes.at[i]);
  }
  return onnx_container_value(binder->arena, ONNX_SEQUENCE, elements, input->shapes.count);
}

// Null after an error.
static const OnnxValue *input_value(const Binder *binder, const Input *input) {
  const char *problem = input->declared ? onnx_type_problem(input->declared->elem_type)
                                        : "it is not a tensor, nor a sequence or optional of them";
  if (problem) {
    report_error(binder->diagnostics, "%s: input '%s': %s", binder->path, input->name, problem);
    return NULL;
  }
  if (input->is_sequence && !input->value) return sequence_input(binder, input);
  GivenShape given = input->shapes.count > 0 ? input->shapes.at[0] : (GivenShape){0};
  if (input->shapes.count == 0 && !infer_dims(binder, input, &given)) return NULL;
  return input->value ? constant_input(binder, input, given.dims)
                      : add_argument(binder, input, input->name, &given);
}

static bool bind(const Binder *binder, const Input *input) {
  if (input->has_initialiser && !input->value) return true;
  const bool is_empty =
      (input->is_optional || input->is_sequence) && strcmp(onnx_text(input->value), "none") == 0;
  const OnnxValue *value =
      is_empty ? onnx_container_value(binder->arena,
                                      input->is_optional ? ONNX_OPTIONAL : ONNX_SEQUENCE, NULL, 0)
               : input_value(binder, input);
  if (value && input->is_optional && !is_empty) {
    const OnnxValue **element = ARENA_NEW(binder->arena, const OnnxValue *);
    *element = value;
    value = onnx_container_value(binder->arena, ONNX_OPTIONAL, element, 1);
  }
  map_put_string(&binder->frame->values, input->name, (void *)value);
  return value != NULL;
}

bool onnx_bind_inputs(OnnxFrame *frame, const char *path, const OnnxOptions *options,
                      Diagnostics *diagnostics) {
  Arena *arena = frame->importer->arena;
  Binder binder = {.frame = frame,
                   .arena = arena,
                   .path = path,
                   .options = options,
                   .diagnostics = diagnostics,
                   .inputs_by_name.arena = arena,
                   .sizes_by_name.arena = arena,
                   .input_names.arena = arena,
                   .size_names.arena = arena};
  const Onnx__GraphProto *def = frame->graph->def;
  for (size_t i = 0; i < def->n_input; i++) add_input(&binder, def->input[i]);
  bool ok = read_flags(&binder, options->dims, read_dim_flag) &&
            read_flags(&binder, options->input_values, read_value_flag) &&
            read_flags(&binder, options->input_shapes, read_shape_flag);
  for (int i = 0; i < binder.inputs.count; i++) {
    const Input *input = binder.inputs.at[i];
    for (int k = 0; ok && k < input->shapes.count; k++) {
      ok = learn_sizes(&binder, input, &input->shapes.at[k]);
    }
  }
  if (!ok || !find_caches(&binder)) return false;
  for (int i = 0; i < binder.inputs.count; i++) ok &= bind(&binder, binder.inputs.at[i]);
  return ok;
}
