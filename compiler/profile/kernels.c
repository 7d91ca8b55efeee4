#include "compiler/profile/kernels.h"

#include <string.h>

#include "compiler/profile/formats.h"
#include "compiler/support/integer.h"
#include "compiler/support/map.h"
#include "compiler/support/text.h"

const char *const PROFILE_GROUPING_NAMES[] = {"kernel", "layer", "line", "category"};

// The folder or file that they share is written once: "dense/{MatMul, Relu}", "model.py:{12, 14}".
static const char *join_names(Arena *arena, StringVector names) {
  if (names.count == 1) return names.at[0];
  size_t shared = strlen(names.at[0]);
  for (int i = 0; i < names.count; i++) {
    while (shared > 0 && (strchr("/:", names.at[0][shared - 1]) == NULL ||
                          strncmp(names.at[0], names.at[i], shared) != 0))
      shared--;
  }
  Text text = {.arena = arena};
  text_append_bytes(&text, names.at[0], shared);
  for (int i = 0; i < names.count; i++)
    text_printf(&text, "%s%s", i > 0 ? ", " : shared > 0 ? "{" : "", names.at[i] + shared);
  if (shared > 0) text_append(&text, "}");
  return text_string(&text);
}

static bool read_totals(json_t *json, ProfileItem *item) {
  double flops = 0, transcendentals = 0;
  if (json_unpack(json, "{s:F, s:F, s:F, s:F}", "seconds", &item->seconds, "flops", &flops,
                  "transcendentals", &transcendentals, "bytes_accessed", &item->bytes) != 0)
    return false;
  item->operations = flops + transcendentals;
  return item->seconds >= 0 && flops >= 0 && transcendentals >= 0 && item->bytes >= 0;
}

// Of "fusion.2 = f32[1,8] fusion".
static const char *shape_in(Arena *arena, const char *instruction) {
  const char *start = strstr(instruction, " = "), *end = strrchr(instruction, ' ');
  if (start == NULL || end < start + strlen(" = ")) return "";
  start += strlen(" = ");
  return arena_strndup(arena, start, (size_t)(end - start));
}

static bool read_row(json_t *row, ProfileKernels *kernels, Arena *arena) {
  ProfileItem item = {0};
  json_t *nodes = NULL, *callees = NULL;
  if (json_unpack(row, "{s:s, s:s, s:o, s:o}", "name", &item.name, "category", &item.category,
                  "nodes", &nodes, "callees", &callees) != 0 ||
      !json_is_array(nodes) || !json_is_array(callees) || !read_totals(row, &item))
    return false;
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const char *node = json_string_value(json_array_get(nodes, i));
    if (node == NULL) return false;
    VECTOR_PUSH(arena, &item.nodes, arena_strdup(arena, node));
  }
  if (item.seconds == 0 || json_array_size(callees) > 0) return true;
  item.category = arena_strdup(arena, item.category);
  item.shape = shape_in(arena, item.name);
  item.name = item.nodes.count > 0 ? join_names(arena, item.nodes)
                                   : arena_printf(arena, "(%s)", item.category);
  VECTOR_PUSH(arena, &kernels->items, item);
  return true;
}

static bool read_computation(json_t *computation, ProfileKernels *kernels, bool is_first,
                             Arena *arena) {
  ProfileItem total = {0};
  json_t *rows = NULL;
  json_int_t executions = 0;
  int is_entry = 0;
  if (json_unpack(computation, "{s:b, s:I, s:o}", "is_entry", &is_entry, "executions", &executions,
                  "instructions", &rows) != 0 ||
      !json_is_array(rows) || !read_totals(computation, &total))
    return false;
  if (is_entry || is_first) {
    kernels->runs = executions;
    kernels->seconds = total.seconds;
    kernels->operations = total.operations;
  }
  for (size_t i = 0; i < json_array_size(rows); i++) {
    if (!read_row(json_array_get(rows, i), kernels, arena)) return false;
  }
  return true;
}

static void divide_among_runs(ProfileKernels *kernels, Arena *arena) {
  const double runs = (double)max_int(kernels->runs, 1);
  kernels->seconds /= runs;
  kernels->operations /= runs;
  double rest = kernels->seconds;
  for (int i = 0; i < kernels->items.count; i++) {
    ProfileItem *item = &kernels->items.at[i];
    item->seconds /= runs;
    item->operations /= runs;
    item->bytes /= runs;
    rest -= item->seconds;
  }
  if (rest <= 1e-9 * kernels->seconds) return;
  VECTOR_PUSH(arena, &kernels->items,
              (ProfileItem){.name = "(between kernels)", .shape = "", .seconds = rest});
}

bool profile_kernels_read(json_t *document, const char *path, ProfileKernels *kernels,
                          Diagnostics *diagnostics) {
  *kernels = (ProfileKernels){.title = path};
  json_t *computations = NULL;
  json_int_t version = 0;
  if (json_unpack(document, "{s:I, s:o}", "version", &version, "computations", &computations) !=
      0) {
    return report_error(diagnostics,
                        "%s: it is JSON, but not what kiln profile --format=json writes", path);
  }
  if (version != PROFILE_JSON_VERSION) {
    return report_error(diagnostics,
                        "%s: the profile has version %lld, and this kiln reads version %d", path,
                        (long long)version, PROFILE_JSON_VERSION);
  }
  bool ok = json_array_size(computations) > 0;
  for (size_t i = 0; ok && i < json_array_size(computations); i++)
    ok = read_computation(json_array_get(computations, i), kernels, i == 0, diagnostics->arena);
  if (!ok) return report_error(diagnostics, "%s: the profile is damaged", path);
  divide_among_runs(kernels, diagnostics->arena);
  return true;
}

// A node of JAX is "jit(f)/mul at model.py:12", or only such a place, or "line 12" of its text.
static const char *line_of(const char *node) {
  const char *at = strstr(node, " at ");
  const char *place = at != NULL ? at + strlen(" at ") : node;
  const char *end = place + strlen(place), *number = end;
  while (number > place && number[-1] >= '0' && number[-1] <= '9') number--;
  if (number == end || number == place) return NULL;
  if (number == place + strlen("line ") && strncmp(place, "line ", strlen("line ")) == 0)
    return place;
  // By itself, "dense/Relu:0" is a tensor of TensorFlow.
  return number[-1] == ':' && (at != NULL || strstr(place, ".py:") != NULL) ? place : NULL;
}

// Its name without the last part. TFLite joins the names of merged nodes with semicolons.
static const char *layer_of(Arena *arena, const char *node) {
  const char *line = line_of(node);
  const size_t length =
      line != NULL && line != node ? (size_t)(line - node) - strlen(" at ") : strcspn(node, ";");
  char *name = arena_strndup(arena, node, length);
  char *slash = strrchr(name, '/');
  if (slash != NULL && slash != name) *slash = '\0';
  return name;
}

// By file, and then by number.
static int compare_lines(const void *a, const void *b) {
  const char *x = *(const char *const *)a, *y = *(const char *const *)b;
  const size_t file = strcspn(x, ":"), other_file = strcspn(y, ":");
  if (x[file] != '\0' || y[other_file] != '\0') {
    const int order = strncmp(x, y, (file < other_file ? file : other_file) + 1);
    if (order != 0) return order;
  }
  return strlen(x) == strlen(y) ? strcmp(x, y) : strlen(x) < strlen(y) ? -1 : 1;
}

// A kernel's time cannot be split, so one that spans several layers or lines is named for them all.
// Null if it has none.
static const char *origin_of(Arena *arena, const ProfileItem *item, ProfileGrouping grouping) {
  StringVector origins = {0};
  Map seen = {.arena = arena};
  for (int i = 0; i < item->nodes.count; i++) {
    const char *node = item->nodes.at[i];
    const char *origin = grouping == BY_LINE ? line_of(node) : layer_of(arena, node);
    if (origin == NULL || map_get_string(&seen, origin) != NULL) continue;
    map_put_string(&seen, origin, &seen);
    VECTOR_PUSH(arena, &origins, origin);
  }
  if (origins.count == 0) return NULL;
  if (grouping == BY_LINE)
    qsort((void *)origins.at, (size_t)origins.count, sizeof(*origins.at), compare_lines);
  return join_names(arena, origins);
}

bool profile_kernels_group(ProfileKernels *kernels, ProfileGrouping grouping,
                           Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  Map groups = {.arena = arena};
  int count = 0;
  bool has_nodes = false, has_origins = false;
  for (int i = 0; i < kernels->items.count; i++) {
    ProfileItem item = kernels->items.at[i];
    if (grouping == BY_CATEGORY && item.category != NULL) item.name = item.category;
    if ((grouping == BY_LAYER || grouping == BY_LINE) && item.nodes.count > 0) {
      const char *origin = origin_of(arena, &item, grouping);
      item.name = origin != NULL ? origin : "(no line)";
      has_nodes = true;
      has_origins |= origin != NULL;
    }
    ProfileItem *group = map_get_string(&groups, item.name);
    if (group == NULL) {
      group = &kernels->items.at[count++];
      *group = (ProfileItem){.name = item.name, .shape = ""};
      map_put_string(&groups, item.name, group);
    }
    group->seconds += item.seconds;
    group->operations += item.operations;
    group->bytes += item.bytes;
  }
  kernels->items.count = count;
  return has_origins || !has_nodes ||
         report_error(diagnostics,
                      "%s: its nodes have no source lines, which come from StableHLO; try "
                      "--group_by=layer",
                      kernels->title);
}
