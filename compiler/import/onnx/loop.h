// The loop that Loop and Scan have in common.
#ifndef KILN_COMPILER_IMPORT_ONNX_LOOP_H_
#define KILN_COMPILER_IMPORT_ONNX_LOOP_H_

#include "compiler/import/onnx/executor.h"

// What one trip gives, in the importer's current scope.
typedef struct OnnxTrip {
  Hlo *goes_on;       // A pred scalar, or null for true.
  OnnxValues values;  // The next carried values, and then an element of each scan output.
} OnnxTrip;

// `number` is an integer scalar. Values from outside the loop must go through onnx_localize.
typedef OnnxTrip OnnxLoopBody(OnnxOp *op, Hlo *number, OnnxValues carried, const void *context);

typedef struct OnnxLoop {
  Hlo *limit;      // The most trips, an integer scalar. Null for no limit.
  Hlo *condition;  // Whether there is a first trip, a pred scalar. Null for true.
  OnnxValues carried;
  int scan_count;
  OnnxLoopBody *body;
  const void *context;
} OnnxLoop;

// Returns the last carried values, and then the scan outputs, whose first dimension is the trip.
// Those that the op does not use are null. After an error it returns nothing.
OnnxValues onnx_lower_loop(OnnxOp *op, const OnnxLoop *loop);

#endif
