// Lowers subgraphs, one op after another.
//
// State is in variables: the resource variables that VAR_HANDLE names, and the tensors that
// recurrent ops keep their memory in. The importer holds each one's current value, and control flow
// carries them all in and out. A handle is only a number at compile time.
#ifndef KILN_COMPILER_IMPORT_TFLITE_IMPORTER_H_
#define KILN_COMPILER_IMPORT_TFLITE_IMPORTER_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/index_term.h"
#include "compiler/import/tflite/model.h"

typedef struct TfliteVariable {
  const char *name;
  const char *key;      // Of a resource variable, which every signature can reach. Otherwise null.
  Hlo *value;           // In the computation that is being built. Null until it has one.
  HloLiteral *initial;  // Null if no run sees what an earlier one left.
  Hlo *parameter;       // Of the entry, if there is an initial value.
  bool is_written;
} TfliteVariable;

// The rows of an array before or from an index that depends on data. The converter writes a row by
// concatenating two of these around it, and nothing else can use one.
typedef struct TfliteRows {
  Hlo *whole;
  IndexTerm index;
  bool are_before;
} TfliteRows;

// At most one is set.
typedef struct TfliteValue {
  Hlo *array;
  TfliteVariable *handle;
  const TfliteRows *rows;
} TfliteValue;

typedef struct TfliteImporter {
  Arena *scratch;
  const TfliteModel *model;
  HloBuilder *entry;
  ImportConstants *constants;
  Map literals;  // By tensor.
  VECTOR(TfliteVariable *) variables;
  Map variables_by_name, variables_by_tensor;
  Map initialisers;  // The subgraphs that CALL_ONCE has run.
  int depth;
  int64_t work, assignments;
  const char *failed_op;  // Describes the innermost op that the builder's error came from.
} TfliteImporter;

// One use of a subgraph.
typedef struct TfliteScope {
  TfliteImporter *importer;
  const TfliteSubgraph *graph;
  HloBuilder *builder;
  TfliteValue *values;  // By tensor.
} TfliteScope;

// Returns the subgraph's outputs, or null after an error.
TfliteValue *tflite_lower_subgraph(TfliteImporter *importer, HloBuilder *b, int subgraph,
                                   const TfliteValue *inputs, int input_count);

// Fails, and returns false, for a tensor that kiln can have no array for.
bool tflite_check_tensor(HloBuilder *b, const TfliteTensor *tensor);
TfliteValue tflite_tensor_value(TfliteScope *scope, int tensor);
Hlo *tflite_array(HloBuilder *b, TfliteValue value);  // Fails for any other value.

TfliteVariable *tflite_add_variable(TfliteImporter *importer, const char *name);
// Makes it state that lasts between runs. The literal must last as long as the scratch arena.
void tflite_initialise_variable(TfliteImporter *importer, TfliteVariable *variable,
                                HloLiteral *initial);
Hlo **tflite_variable_values(const TfliteImporter *importer);  // A copy of them.
void tflite_assign_variable(const TfliteScope *scope, TfliteVariable *variable, Hlo *value);

#endif
