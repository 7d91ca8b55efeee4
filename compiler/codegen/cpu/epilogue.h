// The elementwise work that follows a dot or convolution, done on its sums before they are stored.
#ifndef KILN_COMPILER_CODEGEN_CPU_EPILOGUE_H_
#define KILN_COMPILER_CODEGEN_CPU_EPILOGUE_H_

#include "compiler/codegen/cpu/kernels.h"

// All that follows the contraction in the kernel's body keeps each element at its position.
typedef struct Epilogue {
  const KernelCall *call;
  const Hlo *contraction;
} Epilogue;

// Vectors of sums, all with the same lanes, and where each belongs in the contraction's result.
// They are computed together, which hides the latency of a long epilogue. Two may be the same.
void emit_epilogue(const Epilogue *epilogue, const Value *sums, const Affine *offsets, int count);

// Rows of sums that are in memory, each `columns` wide.
typedef struct StoredSums {
  Value address;
  int64_t row_pitch;
  Value rows;
  int64_t most_rows;
  int columns;
  Affine output;  // Of the first.
  int64_t row_output_pitch;
} StoredSums;

// The epilogue as a loop, whose code does not grow with the rows.
void emit_epilogue_loop(const Epilogue *epilogue, const StoredSums *sums);

// Whether it is too much code to repeat for each row of a tile.
bool has_long_epilogue(const Kernel *kernel);

#endif
