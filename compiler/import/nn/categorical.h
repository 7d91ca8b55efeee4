// Random draws from categorical distributions.
#ifndef KILN_COMPILER_IMPORT_NN_CATEGORICAL_H_
#define KILN_COMPILER_IMPORT_NN_CATEGORICAL_H_

#include "compiler/import/math/philox.h"

// The numbers of `samples` classes for each row of logits. One that is not finite is never drawn.
Hlo *nn_draw_classes(HloBuilder *b, Philox generator, Hlo *logits, int64_t samples);

#endif
