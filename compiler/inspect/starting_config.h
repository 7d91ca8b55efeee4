// Guesses a graph's config: placeholders are fed, and what nothing else reads is fetched.
#ifndef KILN_COMPILER_INSPECT_STARTING_CONFIG_H_
#define KILN_COMPILER_INSPECT_STARTING_CONFIG_H_

#include "compiler/import/tensorflow/import.h"

typedef struct DeclaredShape {
  bool has_rank;
  Dims dims;  // An unknown size is -1.
} DeclaredShape;

typedef struct StartingConfig {
  TfInterface interface;  // So that it can be tried, an unknown size is 1 and an unknown rank 0.
  VECTOR(DeclaredShape) feed_shapes;
  bool has_unknown_shapes;
} StartingConfig;

// An unknown leading dimension is `batch_size`, or 1 if that is 0.
StartingConfig starting_config(Arena *arena, const Kiln__GraphDef *graph, int64_t batch_size,
                               bool with_variables);

// As text. The imported program, unless it is null, tells which variables are written.
void starting_config_print(const StartingConfig *config, const HloFunction *imported, Text *text);

#endif
