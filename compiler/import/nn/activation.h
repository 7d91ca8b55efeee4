// Activation functions, and their gradients.
#ifndef KILN_COMPILER_IMPORT_NN_ACTIVATION_H_
#define KILN_COMPILER_IMPORT_NN_ACTIVATION_H_

#include "compiler/hlo/builder.h"

typedef enum NnActivationKind {
  NN_IDENTITY,
  NN_RELU,
  NN_RELU6,
  NN_LEAKY_RELU,
  NN_ELU,
  NN_SELU,
  NN_SOFTPLUS,
  NN_SOFTSIGN,
  NN_SIGMOID,
  NN_TANH,
  NN_GELU,
  NN_GELU_BY_TANH,
  NN_HARD_SWISH,
  NN_MISH,
  NN_AFFINE,            // slope * x + offset
  NN_HARD_SIGMOID,      // The same, kept between 0 and 1.
  NN_SWISH,             // x * sigmoid(slope * x)
  NN_SCALED_TANH,       // gain * tanh(slope * x)
  NN_SCALED_ELU,        // Below zero, gain * (exp(slope * x) - 1).
  NN_THRESHOLDED_RELU,  // Zero up to the offset.
} NnActivationKind;

typedef struct NnActivation {
  NnActivationKind kind;
  float slope;  // As the kind says. A leaky ReLU has it below zero.
  float offset, gain;
} NnActivation;

Hlo *nn_activate(HloBuilder *b, NnActivation activation, Hlo *x);
// For NN_RELU to NN_SOFTSIGN. `x` is the activation's input, but its output for ELU and SELU.
Hlo *nn_activation_gradient(HloBuilder *b, NnActivation activation, Hlo *dy, Hlo *x);

#endif
