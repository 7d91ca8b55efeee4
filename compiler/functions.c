#include "compiler/functions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/import/tensorflow/import.h"
#include "compiler/support/file.h"
#include "compiler/support/spelling.h"

// Stands for the batch size in --input_shape and --dim.
static const char BATCH[] = "batch";

typedef VECTOR(int64_t) Sizes;

const char *model_path(const ModelOptions *model) {
  return model->graph ? model->graph : model->saved_model.directory;
}

static StringVector split_at_commas(Arena *arena, const char *text) {
  StringVector items = {0};
  do {
    const size_t length = strcspn(text, ",");
    VECTOR_PUSH(arena, &items, arena_strndup(arena, text, length));
    text += length;
  } while (*text++);
  return items;
}

static const char *join_names(Arena *arena, const char *outer, const char *inner) {
  return outer ? arena_printf(arena, "%s_%s", outer, inner) : inner;
}

static bool parse_batch_sizes(const char *text, Sizes *sizes, Diagnostics *diagnostics) {
  const StringVector items = split_at_commas(diagnostics->arena, text);
  for (int i = 0; i < items.count; i++) {
    char *end = NULL;
    errno = 0;
    const int64_t size = strtoll(items.at[i], &end, 10);
    if (errno != 0 || *end || size <= 0 || size >= INT32_MAX) {
      return report_error(diagnostics, "--batch_sizes=%s: expected positive sizes, as in 1,8,32",
                          text);
    }
    VECTOR_PUSH(diagnostics->arena, sizes, size);
    int k = i;
    for (; k > 0 && sizes->at[k - 1] > size; k--) sizes->at[k] = sizes->at[k - 1];
    sizes->at[k] = size;
    if (k > 0 && sizes->at[k - 1] == size)
      return report_error(diagnostics, "--batch_sizes=%s: %" PRId64 " is there twice", text, size);
  }
  return true;
}

// Appends flags such as x:batch,3 with the size in place of the word.
static void fill_in_batch(Arena *arena, StringVector flags, int64_t size, StringVector *filled) {
  for (int i = 0; i < flags.count; i++) {
    const char *flag = flags.at[i], *colon = strrchr(flag, ':');
    if (colon && strcspn(colon + 1, ",") == strlen(BATCH) &&
        strncmp(colon + 1, BATCH, strlen(BATCH)) == 0) {
      flag = arena_printf(arena, "%.*s:%" PRId64 "%s", (int)(colon - flag), flag, size,
                          colon + 1 + strlen(BATCH));
    }
    VECTOR_PUSH(arena, filled, flag);
  }
}

// A config has whole shapes, so its batch is taken to be the first dimension of its first array, in
// every feed that starts with that size.
static bool shape_config_feeds(const char *config, int64_t size, StringVector *shapes,
                               Diagnostics *diagnostics) {
  TfInterface interface = {0};
  if (!tf_read_config(diagnostics->arena, config, &interface, diagnostics)) return false;
  const Dims *first = NULL;
  for (int i = 0; i < interface.feeds.count; i++) {
    const TfFeed *feed = &interface.feeds.at[i];
    if (feed->dims.count == 0) continue;
    if (!first) first = &feed->dims;
    if (feed->dims.at[0] != first->at[0]) continue;
    Text shape = {.arena = diagnostics->arena};
    text_printf(&shape, "%s:%" PRId64, *feed->name ? feed->name : feed->tensor.node, size);
    for (int d = 1; d < feed->dims.count; d++) text_printf(&shape, ",%" PRId64, feed->dims.at[d]);
    VECTOR_PUSH(diagnostics->arena, shapes, text_string(&shape));
  }
  return true;
}

static bool set_batch_size(ModelOptions *model, int64_t size, Diagnostics *diagnostics) {
  StringVector shapes = {0}, dims = {0};
  if (!model_is_graph_def(model) || !model->config) {
    model->saved_model.batch_size = size;
  } else if (!shape_config_feeds(model->config, size, &shapes, diagnostics)) {
    return false;
  }
  fill_in_batch(diagnostics->arena, model->saved_model.input_shapes, size, &shapes);
  fill_in_batch(diagnostics->arena, model->dims, size, &dims);
  model->saved_model.input_shapes = shapes;
  model->dims = dims;
  return true;
}

static bool add_batch_sizes(FunctionSource source, const char *list, FunctionSources *sources,
                            Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  if (source.model.saved_model.batch_size)
    return report_error(diagnostics, "give either --batch_size or --batch_sizes");
  if (model_is_hlo(&source.model)) {
    return report_error(diagnostics,
                        "%s: its shapes are fixed, so it takes no --batch_sizes; export each size, "
                        "and give each with --function",
                        source.model.graph);
  }
  Sizes sizes = {0};
  if (!parse_batch_sizes(list, &sizes, diagnostics)) return false;
  for (int i = 0; i < sizes.count; i++) {
    FunctionSource sized = source;
    sized.batch_size = sizes.at[i];
    sized.name = join_names(arena, source.name, arena_printf(arena, "batch%" PRId64, sizes.at[i]));
    if (i == 0) {
      sized.batch_count = sizes.count;
      sized.batch_call = join_names(arena, source.name, "run_batch");
    }
    if (sizes.count == 1) {
      ModelOptions *probe = arena_copy(arena, &source.model, sizeof source.model);
      if (!set_batch_size(probe, sizes.at[0] + 1, diagnostics)) return false;
      sized.probe = probe;
    }
    if (!set_batch_size(&sized.model, sizes.at[i], diagnostics)) return false;
    VECTOR_PUSH(arena, sources, sized);
  }
  return true;
}

static bool add_signatures(const FunctionOptions *options, FunctionSources *sources,
                           Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  const char *list = options->model.saved_model.signature_def_key;
  const StringVector keys = split_at_commas(arena, list ? list : "");
  for (int i = 0; i < keys.count; i++) {
    FunctionSource source = {
        .name = options->name, .model = options->model, .calibration = options->calibration};
    if (keys.count > 1) {
      if (!is_identifier(keys.at[i])) {
        return report_error(diagnostics,
                            "--signature_def_key=%s: \"%s\" cannot be a function's name; give it "
                            "one with --function=NAME:FILE",
                            list, keys.at[i]);
      }
      source.model.saved_model.signature_def_key = keys.at[i];
      source.name = join_names(arena, options->name, keys.at[i]);
    }
    if (!options->batch_sizes) {
      VECTOR_PUSH(arena, sources, source);
    } else if (!add_batch_sizes(source, options->batch_sizes, sources, diagnostics)) {
      return false;
    }
  }
  return true;
}

static bool check_names(const FunctionSources *sources, Diagnostics *diagnostics) {
  Map seen = {.arena = diagnostics->arena};
  for (int i = 0; i < sources->count && sources->at[i].name; i++) {
    const char *name = sources->at[i].name;
    if (map_get_string(&seen, name))
      return report_error(diagnostics, "two functions have the name \"%s\"", name);
    map_put_string(&seen, name, &seen);
  }
  return true;
}

bool functions_list(const FunctionOptions *common, FunctionOptionsVector named,
                    FunctionSources *sources, Diagnostics *diagnostics) {
  *sources = (FunctionSources){0};
  if (named.count == 0 && !add_signatures(common, sources, diagnostics)) return false;
  if (named.count > 0 && model_path(&common->model)) {
    return report_error(diagnostics, "%s: beside --function, give it as --function=NAME:FILE too",
                        model_path(&common->model));
  }
  for (int i = 0; i < named.count; i++) {
    if (!add_signatures(named.at[i], sources, diagnostics)) return false;
  }
  return check_names(sources, diagnostics);
}

int functions_find(const FunctionSources *sources, const char *name, Diagnostics *diagnostics) {
  if (!name && sources->count == 1) return 0;
  if (!sources->at->name) {
    report_error(diagnostics,
                 "--function=%s: the model's only function has no name; --function=NAME:FILE adds "
                 "one that has",
                 name);
    return -1;
  }
  Text names = {.arena = diagnostics->arena};
  for (int i = 0; i < sources->count; i++) {
    if (name && strcmp(sources->at[i].name, name) == 0) return i;
    text_printf(&names, "%s%s", i > 0 ? ", " : "", sources->at[i].name);
  }
  if (name) {
    report_error(diagnostics, "--function=%s: the functions are %s", name, text_string(&names));
  } else {
    report_error(diagnostics, "choose a function with --function=NAME, from %s",
                 text_string(&names));
  }
  return -1;
}
