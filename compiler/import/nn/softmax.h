// Softmax and the losses built on it. f16 and bf16 are computed in f32, and the results are left
// so.
#ifndef KILN_COMPILER_IMPORT_NN_SOFTMAX_H_
#define KILN_COMPILER_IMPORT_NN_SOFTMAX_H_

#include "compiler/hlo/builder.h"

typedef struct NnSoftmax {
  Hlo *probabilities, *logarithms;
} NnSoftmax;

NnSoftmax nn_softmax(HloBuilder *b, Hlo *logits, int axis);
// The logarithms again, at the cost of another pass, so that one near zero keeps all its digits.
Hlo *nn_precise_log_softmax(HloBuilder *b, Hlo *logits, int axis);

// The logits are [examples, classes].
typedef struct NnLoss {
  Hlo *loss;      // One for each example.
  Hlo *gradient;  // With respect to the logits.
} NnLoss;

// The labels are probabilities, and are broadcast against the logits.
NnLoss nn_cross_entropy(HloBuilder *b, Hlo *logits, Hlo *labels);
// Each label is the number of a class. One that is out of range makes its example NaN.
NnLoss nn_sparse_cross_entropy(HloBuilder *b, Hlo *logits, Hlo *labels);

#endif
