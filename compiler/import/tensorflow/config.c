// Reads and checks tfcompile's Config.
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "compiler/import/tensorflow/import.h"
#include "compiler/import/tensorflow/tensor.h"
#include "compiler/support/proto.h"
#include "compiler/support/sort.h"
#include "compiler/support/spelling.h"
#include "proto/tf2xla.pb-c.h"

// One of the config's three lists, while it is read.
typedef struct Group {
  Arena *arena;
  Diagnostics *diagnostics;
  const char *path;
  const char *kind;
  size_t index;
  Map names;
} Group;

PRINTF_LIKE(2) static bool fail(const Group *group, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *cause = arena_vprintf(group->arena, format, arguments);
  va_end(arguments);
  return report_error(group->diagnostics, "%s: %s %zu: %s", group->path, group->kind, group->index,
                      cause);
}

// The accessors of "x" include one for "x_data", so those two names clash as well.
static const char *clashing_name(const Group *group, const char *name) {
  const char *clash = map_get_string(&group->names, name);
  if (!clash) clash = map_get_string(&group->names, arena_printf(group->arena, "%s_data", name));
  const char *last_word = strrchr(name, '_');
  if (!clash && last_word && strcmp(last_word, "_data") == 0) {
    const char *stem = arena_strndup(group->arena, name, (size_t)(last_word - name));
    clash = map_get_string(&group->names, stem);
  }
  return clash;
}

static bool read_name(Group *group, const char *name, const char **result) {
  *result = arena_strdup(group->arena, name);
  if (!name[0]) return true;
  if (!is_identifier(name)) {
    return fail(group, "'%s' is not a C++ identifier: give it a `name` that is one", name);
  }
  const char *clash = clashing_name(group, name);
  if (clash) return fail(group, "the name '%s' clashes with the earlier '%s'", name, clash);
  map_put_string(&group->names, name, (void *)*result);
  return true;
}

static bool read_tensor_name(const Group *group, const Kiln__TensorId *id, TfTensorName *tensor) {
  if (!id || !id->node_name[0]) return fail(group, "it needs an id { node_name: \"...\" }");
  if (id->output_index < 0 || id->output_index > INT_MAX) {
    return fail(group, "output_index %" PRId64 " is out of range", id->output_index);
  }
  *tensor = (TfTensorName){arena_strdup(group->arena, id->node_name), (int)id->output_index};
  return true;
}

static bool read_shape(const Group *group, const Kiln__TensorShapeProto *shape, const char *node,
                       Dims *dims) {
  if (!tf_shape_dims(shape, dims)) return fail(group, "the rank of '%s' must be known", node);
  if (dims->overflowed) return fail(group, "'%s' has more than %d dimensions", node, HLO_MAX_RANK);
  if (dims_are_valid_sizes(*dims)) return true;
  return fail(group, "the shape %s of '%s' is invalid: every size must be known, and fit in memory",
              dims_string(group->arena, *dims), node);
}

static bool read_feeds(Group group, const Kiln__Config *config, TfInterface *interface) {
  group.kind = "feed";
  for (; group.index < config->n_feed; group.index++) {
    const Kiln__Feed *written = config->feed[group.index];
    TfFeed feed = {.type = written->type};
    if (!read_tensor_name(&group, written->id, &feed.tensor) ||
        !read_name(&group, written->name, &feed.name) ||
        !read_shape(&group, written->shape, feed.tensor.node, &feed.dims)) {
      return false;
    }
    VECTOR_PUSH(group.arena, &interface->feeds, feed);
  }
  return true;
}

static bool read_fetches(Group group, const Kiln__Config *config, TfInterface *interface) {
  group.kind = "fetch";
  for (; group.index < config->n_fetch; group.index++) {
    const Kiln__Fetch *written = config->fetch[group.index];
    TfFetch fetch = {.type = written->type};
    if (!read_tensor_name(&group, written->id, &fetch.tensor) ||
        !read_name(&group, written->name, &fetch.name)) {
      return false;
    }
    Dims dims;
    if (written->shape && tf_shape_dims(written->shape, &dims)) {
      fetch.dims = arena_copy(group.arena, &dims, sizeof dims);
    }
    VECTOR_PUSH(group.arena, &interface->fetches, fetch);
  }
  return config->n_fetch > 0 ||
         report_error(group.diagnostics, "%s: the config needs at least one fetch", group.path);
}

static bool read_variables(Group group, const Kiln__Config *config, TfInterface *interface) {
  group.kind = "variable";
  for (; group.index < config->n_variable; group.index++) {
    const Kiln__Variable *written = config->variable[group.index];
    if (!written->node_name[0]) return fail(&group, "it needs a node_name");
    TfVariable variable = {.node = arena_strdup(group.arena, written->node_name),
                           .mode = written->readonly ? TF_READ_ONLY : TF_WRITABLE,
                           .type = written->type};
    if (!read_name(&group, written->name[0] ? written->name : variable.node, &variable.name) ||
        !read_shape(&group, written->shape, variable.node, &variable.dims)) {
      return false;
    }
    VECTOR_PUSH(group.arena, &interface->variables, variable);
  }
  return true;
}

bool tf_read_config(Arena *arena, const char *path, TfInterface *interface,
                    Diagnostics *diagnostics) {
  Kiln__Config *config = proto_read_file(&kiln__config__descriptor, path, diagnostics);
  if (!config) return false;
  *interface = (TfInterface){.path = path};
  Group group = {.arena = arena, .diagnostics = diagnostics, .path = path, .names.arena = arena};
  bool is_valid = read_feeds(group, config, interface) && read_fetches(group, config, interface) &&
                  read_variables(group, config, interface);
  proto_free(config);
  return is_valid;
}

static bool reshape_feed(Arena *arena, const char *flag, TfInterface *interface,
                         Diagnostics *diagnostics) {
  const char *colon = strrchr(flag, ':');
  GivenShape *given = ARENA_NEW(arena, GivenShape);
  if (!colon || !sized_parse_shape(arena, colon + 1, given)) {
    return report_error(diagnostics,
                        "--input_shape=%s: expected a feed and sizes, as in x:1,2,3 or x:1,..512",
                        flag);
  }
  const char *name = arena_strndup(arena, flag, (size_t)(colon - flag));
  for (int i = 0; i < interface->feeds.count; i++) {
    TfFeed *feed = &interface->feeds.at[i];
    if (strcmp(feed->name, name) != 0 && strcmp(feed->tensor.node, name) != 0) continue;
    feed->dims = given->dims;
    feed->varying = given;
    return true;
  }
  return report_error(diagnostics, "%s: --input_shape names '%s', which is no feed's name or node",
                      interface->path, name);
}

bool tf_reshape_feeds(Arena *arena, StringVector input_shapes, TfInterface *interface,
                      Diagnostics *diagnostics) {
  for (int i = 0; i < input_shapes.count; i++) {
    if (!reshape_feed(arena, input_shapes.at[i], interface, diagnostics)) return false;
  }
  return true;
}

const char *tf_fetch_nodes(Arena *arena, const TfInterface *interface) {
  StringVector nodes = {0};
  for (int i = 0; i < interface->fetches.count; i++) {
    VECTOR_PUSH(arena, &nodes, interface->fetches.at[i].tensor.node);
  }
  strings_sort(&nodes);
  Text text = {.arena = arena};
  for (int i = 0; i < nodes.count; i++) {
    if (i > 0 && strcmp(nodes.at[i], nodes.at[i - 1]) == 0) continue;
    text_printf(&text, "%s%s", i > 0 ? "," : "", nodes.at[i]);
  }
  return text_string(&text);
}
