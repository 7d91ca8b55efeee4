#include "compiler/import/saved_model/meta_graph.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/import/saved_model/nodes.h"
#include "compiler/import/saved_model/signature.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/proto.h"

typedef Kiln__MetaGraphDef__Signature Signature;

static const char INIT_SIGNATURE[] = "__saved_model_init_op";

static bool is_internal(const Signature *signature) {
  return strcmp(signature->key, INIT_SIGNATURE) == 0 ||
         strcmp(signature->key, "__saved_model_train_op") == 0;
}

static int compare_signatures(const void *a, const void *b) {
  return compare_keys((*(Signature *const *)a)->key, (*(Signature *const *)b)->key);
}

static bool entries_have_values(Kiln__SignatureDef__Entry *const *entries, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!entries[i]->value) return false;
  }
  return true;
}

// Returns false if a part is missing.
static bool normalize(Kiln__MetaGraphDef *meta_graph) {
  for (size_t i = 0; i < meta_graph->n_signature_def; i++) {
    Kiln__SignatureDef *signature = meta_graph->signature_def[i]->value;
    if (!signature || !entries_have_values(signature->inputs, signature->n_inputs) ||
        !entries_have_values(signature->outputs, signature->n_outputs)) {
      return false;
    }
    signature_sort(signature);
  }
  if (meta_graph->n_signature_def > 1) {
    qsort((void *)meta_graph->signature_def, meta_graph->n_signature_def, sizeof(Signature *),
          compare_signatures);
  }
  return meta_graph->graph_def && meta_graph->meta_info_def;
}

static const char *find_file(const char *directory, Diagnostics *diagnostics) {
  static const char *const NAMES[] = {"saved_model.pb", "saved_model.pbtxt"};
  for (int i = 0; i < COUNT_OF(NAMES); i++) {
    const char *path = arena_printf(diagnostics->arena, "%s/%s", directory, NAMES[i]);
    if (access(path, F_OK) == 0) return path;
  }
  const FileKind *kind = file_kind_at(directory);
  if (kind) {
    report_error(diagnostics, "%s: not a SavedModel's directory: %s", directory, kind->advice);
    return NULL;
  }
  bool is_keras = path_has_suffix(directory, ".keras") || path_has_suffix(directory, ".h5");
  report_error(diagnostics, "%s: not a SavedModel, which is a directory that holds %s%s", directory,
               NAMES[0], is_keras ? "; in Keras, write one with model.export(directory)" : "");
  return NULL;
}

Kiln__SavedModel *saved_model_read(const char *directory, const char **path,
                                   Diagnostics *diagnostics) {
  *path = find_file(directory, diagnostics);
  if (!*path) return NULL;
  Kiln__SavedModel *model = proto_read_file(&kiln__saved_model__descriptor, *path, diagnostics);
  if (!model) return NULL;
  bool is_whole = model->n_meta_graphs > 0;
  for (size_t i = 0; i < model->n_meta_graphs; i++) is_whole &= normalize(model->meta_graphs[i]);
  if (is_whole) return model;
  report_error(diagnostics, "%s: a graph or a signature is empty", *path);
  proto_free(model);
  return NULL;
}

static void append_tags(Text *text, const char *const *tags, size_t count) {
  for (size_t i = 0; i < count; i++) text_printf(text, "%s%s", i ? "," : "", tags[i]);
}

static StringVector tags_of(const Kiln__MetaGraphDef *meta_graph) {
  const Kiln__MetaGraphDef__MetaInfoDef *info = meta_graph->meta_info_def;
  return (StringVector){.at = (const char **)info->tags, .count = (int)info->n_tags};
}

static bool is_subset(StringVector a, StringVector b) {
  for (int i = 0; i < a.count; i++) {
    int j = 0;
    while (j < b.count && strcmp(a.at[i], b.at[j]) != 0) j++;
    if (j == b.count) return false;
  }
  return true;
}

const Kiln__MetaGraphDef *find_meta_graph(const Kiln__SavedModel *model, StringVector tags,
                                          const char *path, Diagnostics *diagnostics) {
  Text wanted = {.arena = diagnostics->arena}, choices = {.arena = diagnostics->arena};
  for (size_t i = 0; i < model->n_meta_graphs; i++) {
    StringVector own = tags_of(model->meta_graphs[i]);
    if (is_subset(own, tags) && is_subset(tags, own)) return model->meta_graphs[i];
    text_append(&choices, i ? " or --tag_set=" : "--tag_set=");
    append_tags(&choices, own.at, (size_t)own.count);
  }
  append_tags(&wanted, tags.at, (size_t)tags.count);
  report_error(diagnostics, "%s: no graph has the tags '%s'; use %s", path, text_string(&wanted),
               text_string(&choices));
  return NULL;
}

const Kiln__SignatureDef *find_signature(const Kiln__MetaGraphDef *meta_graph, const char *key,
                                         const char *path, Diagnostics *diagnostics) {
  Text choices = {.arena = diagnostics->arena};
  for (size_t i = 0; i < meta_graph->n_signature_def; i++) {
    const Signature *signature = meta_graph->signature_def[i];
    if (is_internal(signature)) continue;
    if (strcmp(signature->key, key) == 0) return signature->value;
    text_printf(&choices, "%s%s",
                choices.length ? ", " : "--signature_def_key can be: ", signature->key);
  }
  report_error(diagnostics, "%s: there is no signature '%s'; %s", path, key,
               choices.length ? text_string(&choices)
                              : "the model was saved without any: pass signatures= when saving it");
  return NULL;
}

StringVector meta_graph_initializers(Arena *arena, const Kiln__MetaGraphDef *meta_graph) {
  StringVector nodes = {0};
  for (size_t i = 0; i < meta_graph->n_signature_def; i++) {
    const Signature *signature = meta_graph->signature_def[i];
    if (strcmp(signature->key, INIT_SIGNATURE) != 0 || signature->value->n_outputs == 0) continue;
    const char *name = signature->value->outputs[0]->value->name;
    VECTOR_PUSH(arena, &nodes, split_tensor_name(arena, name).node);
    return nodes;
  }
  for (size_t i = 0; i < meta_graph->n_collection_def; i++) {
    const Kiln__MetaGraphDef__Collection *collection = meta_graph->collection_def[i];
    const Kiln__CollectionDef__NodeList *list =
        collection->value ? collection->value->node_list : NULL;
    bool is_main = strcmp(collection->key, "saved_model_main_op") == 0 ||
                   strcmp(collection->key, "legacy_init_op") == 0;
    for (size_t j = 0; is_main && list && j < list->n_value; j++) {
      VECTOR_PUSH(arena, &nodes, split_tensor_name(arena, list->value[j]).node);
    }
  }
  return nodes;
}

void meta_graph_describe(const Kiln__MetaGraphDef *meta_graph, Text *text) {
  StringVector tags = tags_of(meta_graph);
  text_append(text, "Tag set ");
  append_tags(text, tags.at, (size_t)tags.count);
  text_append(text, "\n");
  for (size_t i = 0; i < meta_graph->n_signature_def; i++) {
    const Signature *signature = meta_graph->signature_def[i];
    if (is_internal(signature)) continue;
    text_printf(text, "  Signature %s\n", signature->key);
    signature_describe(signature->value, text);
  }
}
