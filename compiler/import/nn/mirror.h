// Padding with a mirror image. Margins are not negative, and no larger than what they mirror.
#ifndef KILN_COMPILER_IMPORT_NN_MIRROR_H_
#define KILN_COMPILER_IMPORT_NN_MIRROR_H_

#include "compiler/hlo/builder.h"

typedef enum NnMirror {
  NN_REFLECT,         // c b | a b c | b a
  NN_REPEAT_BORDERS,  // b a | a b c | c b
} NnMirror;

Hlo *nn_mirror_pad(HloBuilder *b, Hlo *x, Dims before, Dims after, NnMirror mirror);
// Folds each margin of a padded x back onto the elements that it mirrored.
Hlo *nn_mirror_pad_gradient(HloBuilder *b, Hlo *x, Dims before, Dims after, NnMirror mirror);

#endif
