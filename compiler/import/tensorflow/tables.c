// Lookup tables whose integer keys, and values, are known when compiling.
#include <stdlib.h>

#include "compiler/import/nn/ranking.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/import/tensorflow/resource.h"
#include "compiler/import/tensorflow/scope.h"

// Keys this dense are looked up by position, and any others by a binary search.
enum { MAX_SLOTS_PER_KEY = 4, FREE_SLOTS = 256 };

static void lower_table(TfOp *op) {
  const char *key = tf_resource_key(op->node->activation->graph, op->node->node, TF_LOOKUP_TABLE);
  TfResource *table = tf_shared_resource(tf_importer(op), key, TF_LOOKUP_TABLE);
  if (!table->value) table->value = tf_node_failure(op, "no constants fill this table");
  tf_set_output_handle(op, 0, table);
}

typedef struct Entry {
  int64_t key, position;
} Entry;

static int compare_entries(const void *a, const void *b) {
  const Entry *x = a, *y = b;
  if (x->key != y->key) return x->key < y->key ? -1 : 1;
  return (x->position > y->position) - (x->position < y->position);
}

// Stores the keys in ascending order.
static void lower_fill(TfOp *op) {
  HloBuilder *b = op->builder;
  TfResource *table = tf_resource_input(op, 0, TF_LOOKUP_TABLE);
  const HloLiteral *keys = tf_constant_input(op, 1), *values = tf_constant_input(op, 2);
  tf_check(op, hlo_type_is(keys->shape.type, HLO_KIND_SIGNED), "the keys must be integers");
  if (!tf_check(op, dims_equal(keys->shape.dims, values->shape.dims), "each key needs one value")) {
    return;
  }
  int64_t count = dims_product(keys->shape.dims);
  Entry *entries = ARENA_ARRAY(tf_arena(op), Entry, count + 1);
  for (int64_t i = 0; i < count; i++) entries[i] = (Entry){hlo_literal_get_int(keys, i), i};
  qsort(entries, (size_t)count, sizeof *entries, compare_entries);
  HloLiteral *order = hlo_literal_new(HLO_S64, DIMS(count));
  for (int64_t i = 0; i < count; i++) hlo_literal_set_int(order, i, entries[i].position);
  Hlo *positions = hlo_constant(b, order);
  TfValue sorted = {.kind = TF_TABLE};
  for (int p = 0; p < TF_PART_COUNT; p++) {
    sorted.parts[p] = hlo_reshape(b, tf_input(op, 1 + p), DIMS(count));
    if (count > 0) sorted.parts[p] = hlo_take(b, sorted.parts[p], positions, 0);
  }
  if (!hlo_failed(b)) tf_store(tf_importer(op), table, tf_value(tf_arena(op), sorted));
}

// Null after failing.
static const TfValue *table_input(TfOp *op) {
  const TfResource *table = tf_resource_input(op, 0, TF_LOOKUP_TABLE);
  return table && tf_expect_kind(op, table->value, TF_TABLE) ? table->value : NULL;
}

// For each query, the position of its key if it has one, and any position otherwise.
static Hlo *candidates(TfOp *op, Hlo *keys, const HloLiteral *known, Hlo *queries) {
  HloBuilder *b = op->builder;
  int64_t count = hlo_dim(keys, 0), first = hlo_literal_get_int(known, 0);
  uint64_t span = (uint64_t)hlo_literal_get_int(known, count - 1) - (uint64_t)first;
  if (span >= (uint64_t)(count * MAX_SLOTS_PER_KEY + FREE_SLOTS)) {
    return nn_search_sorted(b, keys, queries, HLO_LT);
  }
  HloLiteral *slots = hlo_literal_new(HLO_S32, DIMS((int64_t)span + 1));
  for (int64_t i = 0; i < count; i++) {
    hlo_literal_set_int(slots, hlo_literal_get_int(known, i) - first, i);
  }
  Hlo *offsets = hlo_sub(b, hlo_convert(b, queries, HLO_S64), hlo_scalar_int(b, HLO_S64, first));
  return hlo_take(b, hlo_constant(b, slots), offsets, 0);
}

static void lower_find(TfOp *op) {
  HloBuilder *b = op->builder;
  const TfValue *table = table_input(op);
  if (!table) return;
  Hlo *keys = tf_use_part(op, table, TF_KEYS), *values = tf_use_part(op, table, TF_VALUES);
  const HloLiteral *known = tf_require_constant(op, keys, "the table's keys");
  Hlo *input = tf_input(op, 1), *fallback = tf_one_element_input(op, 2);
  if (hlo_failed(b) || hlo_dim(keys, 0) == 0) {
    tf_set_output(op, 0, hlo_broadcast_to(b, fallback, hlo_dims(input)));
    return;
  }
  Hlo *queries = hlo_reshape(b, input, DIMS(hlo_element_count(input)));
  Hlo *positions = candidates(op, keys, known, queries);
  Hlo *is_found = hlo_compare(b, HLO_EQ, hlo_take(b, keys, positions, 0), queries);
  Hlo *found = hlo_select(b, is_found, hlo_take(b, values, positions, 0), fallback);
  tf_set_output(op, 0, hlo_reshape(b, found, hlo_dims(input)));
}

static void lower_size(TfOp *op) {
  const TfValue *table = table_input(op);
  if (!table) return;
  const HloLiteral *keys = tf_require_constant(op, table->parts[TF_KEYS], "the table's keys");
  int64_t distinct = 0;
  for (int64_t i = 0; i < dims_product(keys->shape.dims); i++) {
    distinct += i == 0 || hlo_literal_get_int(keys, i) != hlo_literal_get_int(keys, i - 1);
  }
  tf_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S64, distinct));
}

static const TfLowering lowerings[] = {
    {"HashTable", lower_table, 0, NULL},        {"HashTableV2", lower_table, 0, NULL},
    {"InitializeTable", lower_fill, 0, NULL},   {"InitializeTableV2", lower_fill, 0, NULL},
    {"LookupTableFind", lower_find, 0, NULL},   {"LookupTableFindV2", lower_find, 0, NULL},
    {"LookupTableImport", lower_fill, 0, NULL}, {"LookupTableImportV2", lower_fill, 0, NULL},
    {"LookupTableSize", lower_size, 0, NULL},   {"LookupTableSizeV2", lower_size, 0, NULL},
};

const TfFamily tf_table_family = {"Lookup tables", lowerings, COUNT_OF(lowerings)};
