// Computes a Winograd tile again as a plain convolution, with the weights recovered from their
// transform. It is slow, and only for the tiles that winograd_outliers.h picks.
#ifndef KILN_COMPILER_CODEGEN_CPU_WINOGRAD_DIRECT_H_
#define KILN_COMPILER_CODEGEN_CPU_WINOGRAD_DIRECT_H_

#include "compiler/codegen/ir.h"
#include "compiler/select/winograd.h"

typedef struct DirectTile {
  Value image;
  Value top, left;  // Of the patch, which may be in the padding.
  Value weights;    // Of the block of columns.
  Value sums;       // Receives [y][x][column].
} DirectTile;

// Over those of `count` positions, from `first` on, that are inside the image. It counts from 0.
Loop begin_inside_image(const Ir *ir, const WinogradAxis *axis, Value first, int count);

void emit_direct_tile(const Ir *ir, const Winograd *w, const DirectTile *tile);

#endif
