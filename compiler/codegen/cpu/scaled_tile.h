// The register tile over weights that have scales. It sums one block of terms at a time, and adds
// those sums, times their scales, to totals in f32.
//
// With an input of bytes, a block's sums are integers. A weight's zero point z, and whatever was
// added to give it a sign, then come off afterwards:
//
//   sum of (x * sx) * (w - z) * sw  =  (sum of x * w  -  z * sum of x) * sx * sw
#ifndef KILN_COMPILER_CODEGEN_CPU_SCALED_TILE_H_
#define KILN_COMPILER_CODEGEN_CPU_SCALED_TILE_H_

#include "compiler/codegen/cpu/tile.h"

// At the tile's first column, or first row, and first block. Null for what the contraction lacks.
typedef struct TileScales {
  Value scales, zeros;
  Value input_scales, input_sums;
} TileScales;

TileSums emit_scaled_tile(const Ir *ir, const Tile *tile, const TileScales *scales);

// One block of bytes by levels, in s32.
TileSums emit_byte_block(const Ir *ir, const Tile *block);

#endif
