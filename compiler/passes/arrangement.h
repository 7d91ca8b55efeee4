// Arrays that stay in whatever order their memory has, and the transposes that are built when
// someone needs another.
#ifndef KILN_COMPILER_PASSES_ARRANGEMENT_H_
#define KILN_COMPILER_PASSES_ARRANGEMENT_H_

#include "compiler/hlo/builder.h"
#include "compiler/passes/layout.h"

// An array as the elements of `stored`, each of which it has at least once.
typedef struct Arrangement {
  Hlo *stored;
  Layout layout;
} Arrangement;

// Builds each transpose of an array once.
typedef struct Arranger {
  HloBuilder *builder;
  Map transposes;  // By the stored array.
} Arranger;

// The elements in the order of `dense`, as an array of `dims`.
Hlo *arrange(Arranger *arranger, Arrangement x, Layout dense, Dims dims);
// What that would add, by the measure of transpose_cost.
double arranging_cost(const Arranger *arranger, Arrangement x, Layout dense);

// The same array with its layout cut at `dims`. That may take a transpose.
Arrangement cut_arrangement(Arranger *arranger, Arrangement x, Dims dims);

// In elements copied. Changing the innermost dimension counts several times.
double transpose_cost(const Hlo *transpose);

#endif
