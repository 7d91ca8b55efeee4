// What the recurrent ops share: the loop over time, and its layouts and directions.
#ifndef KILN_COMPILER_IMPORT_TFLITE_OPS_SEQUENCE_H_
#define KILN_COMPILER_IMPORT_TFLITE_OPS_SEQUENCE_H_

#include "compiler/import/tflite/lowering.h"

typedef enum SequenceKind { ONE_STEP, FORWARDS, BOTH_WAYS } SequenceKind;

// Input 0, as [time, batch, features].
Hlo *sequence_input(TfliteOp *op, SequenceKind kind, bool is_time_major);
// Undoes that. `backwards` is null unless it runs both ways.
void sequence_set_outputs(TfliteOp *op, SequenceKind kind, bool is_time_major, bool merges,
                          Hlo *forwards, Hlo *backwards);
// An input that is a variable tensor, as [batch, size].
Hlo *sequence_state(TfliteOp *op, int index, int64_t batch, int64_t size);
void sequence_keep_state(TfliteOp *op, int index, Hlo *value);

// A step may read and change `carried`, some of which may be null. The first is its output.
typedef void SequenceStep(HloBuilder *b, Hlo *input, Hlo **carried, const void *context);

typedef struct Sequence {
  SequenceStep *step;
  const void *context;
  Hlo **carried;
  int count;
  bool is_reversed;
} Sequence;

// Takes a step for each of the first dimension of `inputs`, and returns their outputs likewise.
Hlo *sequence_run(HloBuilder *b, const Sequence *sequence, Hlo *inputs);

#endif
