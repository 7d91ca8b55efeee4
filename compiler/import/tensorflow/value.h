// What flows along an edge while a graph is imported.
//
// A node that cannot be compiled does not stop the import: its outputs are failures, which spread
// to whatever reads them and are reported only if they reach a fetch or a variable. So assertions,
// summaries and unused outputs may hold anything, and all unsupported ops are found in one pass.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_VALUE_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_VALUE_H_

#include "compiler/hlo/builder.h"

typedef enum TfValueKind {
  TF_TENSOR,
  TF_LIST,
  TF_TABLE,
  TF_HANDLE,
  TF_REFERENCE,  // To a TensorFlow 1 variable. Used as a tensor, it is the variable's value then.
  TF_FAILURE,
} TfValueKind;

// Where each kind keeps its instructions among a value's parts.
enum { TF_DATA = 0, TF_BUFFER = 0, TF_LENGTH = 1, TF_KEYS = 0, TF_VALUES = 1, TF_PART_COUNT = 2 };

// A list's buffer is [capacity, element...], and is null until something needs it.
typedef struct TfListType {
  HloType element_type;
  const Dims *element_dims;  // As declared: sizes may be -1. Null for an unknown rank.
  int64_t capacity;
  bool can_grow;  // Otherwise pushes, and writes to a TensorArray, stay within the capacity.
} TfListType;

typedef struct TfFailure {
  const char *message;  // Names the node. Null if it only passes on its causes.
  const char *unsupported_op;
  bool is_string;
  const HloSource *loop;  // Set if unrolling that loop might help.
  const struct TfValue *causes[2];
} TfFailure;

// Immutable once shared. Its parts may be in any enclosing computation: see tf_localize.
typedef struct TfValue {
  TfValueKind kind;
  Hlo *parts[TF_PART_COUNT];
  union {
    TfListType list;
    struct TfResource *resource;
    TfFailure failure;
  };
} TfValue;

typedef VECTOR(const TfValue *) TfValues;

typedef enum TfResourceKind {
  TF_VARIABLE,
  TF_TENSOR_ARRAY,
  TF_GRADIENT_ARRAY,  // A TensorArray in which writes add up.
  TF_STACK,
  TF_LOOKUP_TABLE,
  TF_RANDOM_COUNTER,
} TfResourceKind;

// Mutable state. The importer tracks its value, so that the HLO has no side effects.
typedef struct TfResource {
  TfResourceKind kind;
  const TfValue *value;  // Changed through tf_store.
  int birth;             // The number of journals opened before it existed.
} TfResource;

const TfValue *tf_value(Arena *arena, TfValue value);
const TfValue *tf_tensor(Arena *arena, Hlo *data);
const TfValue *tf_failure(Arena *arena, TfFailure failure);
bool tf_is_failure(const TfValue *value);             // Accepts null.
bool tf_is_resource(const TfValue *value);            // A handle or a reference.
const TfValue *tf_dereference(const TfValue *value);  // Anything but a reference is itself.

// Both failures as one. An argument that is null or no failure is left out; null if both are.
const TfValue *tf_join_failures(Arena *arena, const TfValue *a, const TfValue *b);
// Every failure that `value` is made of, each once, first causes first.
TfValues tf_flatten_failure(Arena *arena, const TfValue *value);

const char *tf_describe_value(Arena *arena, const TfValue *value);
// Whether one may stand in for the other in a loop or after a branch.
bool tf_values_are_alike(const TfValue *a, const TfValue *b);
// If the list's buffer is one constant over and over, that constant. Otherwise null.
Hlo *tf_repeated_element(const TfValue *list);
// Gives a list without a buffer one, if `peer` is a list that shows the elements' shape.
const TfValue *tf_allocate_like(Arena *arena, HloBuilder *b, const TfValue *list,
                                const TfValue *peer);

#endif
