// A convolution with three taps on an axis, by Winograd's algorithm.
//
// Convolving is multiplying polynomials, and that takes one multiply for each point at which both
// are evaluated. Along one axis, 6 points give 4 outputs of a 3-tap filter, where the direct way
// takes 12 multiplies. In two dimensions 36 replace 144:
//
//   patch of inputs        points               points               tile of outputs
//     [6][6][depth]  -->  [36][depth]   x W -->  [36][column]  -->    [4][4][column]
//                  transform       36 matrix products,        transform back
//                                  each [tiles][depth] by [depth][column]
//
// The transforms only add and scale, and their cost is shared by all columns or all depths. The
// weights W are transformed at compile time, and grow by points / taps on each axis.
#ifndef KILN_COMPILER_SELECT_WINOGRAD_H_
#define KILN_COMPILER_SELECT_WINOGRAD_H_

#include "compiler/select/contraction.h"

enum { WINOGRAD_MAX_POINTS = MOST_FILTER_POINTS, WINOGRAD_MAX_PAIRS = WINOGRAD_MAX_POINTS / 2 - 1 };

// The filter is a polynomial, evaluated at 0, at +p and -p for each pair, and at infinity. An axis
// with one tap has no pair and one point, and its transforms change nothing.
typedef struct WinogradAxis {
  int64_t inputs, outputs, padding;
  int taps;
  int tile, points;  // The outputs of a tile, and the inputs of its patch.
  int64_t tiles;
  int pair_count;
  double pairs[WINOGRAD_MAX_PAIRS];
} WinogradAxis;

// Only `product` depends on the CPU, so that every level of an x86-64 object shares the weights.
typedef struct Winograd {
  const Hlo *convolution;
  WinogradAxis y, x;
  int64_t tiles, depth, columns;
  // A unit of work is a block of tiles by a block of columns. A task is a run of units.
  int64_t block_tiles, block_columns;
  int64_t tasks;
  WeightLayout weights;
  const Contraction *product;  // Of one unit at one point.
} Winograd;

// Null if the convolution is not of that kind, or is no faster this way. It takes the points of
// `shared`, a transformed layout, unless that is null.
const Winograd *select_winograd(const Hlo *convolution, const HloLiteral *weights,
                                const WeightLayout *shared, const Device *device, Arena *arena);
// Takes back the leave to round to bf16 from each canonical convolution that is faster without.
void keep_winograd_in_f32(HloModule *module, const Device *device);
const Winograd *retile_winograd(const Winograd *winograd, const Device *device, Arena *arena);

int winograd_points(const Winograd *w);
int64_t winograd_column_blocks(const Winograd *w);
int64_t winograd_units(const Winograd *w);

// Each task's scratch has the patches, [point][tile][depth], and then the products,
// [tile][point][column]. These are in elements.
int64_t winograd_patch_point_pitch(const Winograd *w);
int64_t winograd_task_scratch(const Winograd *w);

// The coefficients, from the constant term up, of the product of (z - p * p) over all pairs but
// `skipped`, which may be -1. Returns their number.
int winograd_polynomial(const WinogradAxis *axis, int skipped, double *coefficients);

#endif
