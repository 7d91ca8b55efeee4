// The register tile: all the sums of a few rows by a few vectors of columns. It is the inner loop
// of every dot and convolution on a CPU.
//
//                        weights of one term     One term loads each vector of weights once and
//                        [  w0  ][  w1  ]        broadcasts each row's input once, and then does
//   input of row 0  a0   [ a0*w0][ a0*w1]        rows x vectors multiply-adds. The sums stay in
//   input of row 1  a1   [ a1*w0][ a1*w1]        registers from the first term to the last.
//   input of row 2  a2   [ a2*w0][ a2*w1]
//
// A depthwise convolution differs only in that a row loads a vector of channels in place of one
// input.
//
// It never reads outside its arrays, and so needs no masks and no padded copy:
// - Which rows meet the padding at which tap is known at compile time, since such a tile is a
//   segment by itself. Their products are not emitted.
// - Along the other axes, the caller gives the range of taps that fall inside.
// - Packed weights are padded with zeros. Others are loaded as a narrower last vector.
#ifndef KILN_COMPILER_CODEGEN_CPU_TILE_H_
#define KILN_COMPILER_CODEGEN_CPU_TILE_H_

#include "compiler/codegen/affine.h"
#include "compiler/select/contraction.h"

// The taps of a line axis that fall inside the input.
typedef struct TapRange {
  Value begin, end;
} TapRange;

typedef struct Tile {
  const Contraction *contraction;
  const Segment *segment;
  int columns;
  int64_t spread;  // As in Tiling.
  TapRange line_taps[MAX_LINE_AXES];
  Value input;            // Of its first row at the first tap, which may be in the padding.
  Value row_pitch;        // Null, unless it is known only at run time.
  Value weights;          // Of its first column at the first term.
  Value prefetch_cursor;  // A variable that runs through the next block's weights, or null.
  // Where a block's tiles vary in number: the bytes to fetch for each term, or else null. The code
  // keeps up with a block of `fewest_tiles`.
  Value prefetch_pace;
  int fewest_tiles;
  // Null unless the input is a ring of the lines that the last line axis's window spans. Then the
  // ring has this many lines from the first tap's on, and the rest are at its start.
  Value lines_before_wrap;
  // For one block of a dot's terms: how many it has. Otherwise 0.
  int64_t block_terms;
  const Value *zeros;  // Null, or what is taken off each vector of weights.
} Tile;

typedef struct TileSums {
  Value at[MAX_TILE_ROWS][MAX_TILE_VECTORS];
} TileSums;

// How far that column of the tile is from its first.
int64_t tile_column(const Tile *tile, int64_t column);
// The address of a column's first weight, given that of column 0.
Value tile_weights_at(const Ir *ir, const WeightLayout *layout, Value weights, Affine column);
// Of one term, from packed weights, as they are stored.
Value load_panel_vector(const Ir *ir, const Tile *tile, const WeightLayout *layout, Value term,
                        int vector);
// Moves the prefetch cursor on by a share for that many terms.
void emit_tile_prefetch(const Ir *ir, const Tile *tile, int64_t terms);

// Lanes past the tile's last column hold nothing of use.
TileSums emit_tile(const Ir *ir, const Tile *tile);

#endif
