// A dot or convolution as one loop nest around a tile of accumulators:
//
//   output[group][line][row][column] = sum over taps and depth of
//       input[group][line and row, moved by the taps][depth] * weights[group][tap][depth][column]
//
// A term is one tap at one depth. The row is the last spatial axis and the lines are those before
// it, so a dot has one line and one tap. All pitches are in elements.
#ifndef KILN_COMPILER_SELECT_CONTRACTION_H_
#define KILN_COMPILER_SELECT_CONTRACTION_H_

#include "compiler/device/device.h"
#include "compiler/hlo/module.h"
#include "compiler/select/weight_layout.h"

// Output i reads input i * stride + tap * dilation - padding, where that is inside the input.
typedef struct Axis {
  int64_t outputs, inputs, taps, stride, dilation, padding;
  int64_t input_pitch;
} Axis;

// Consecutive tiles along the row axis that share their code.
typedef struct Segment {
  int64_t first_tile, tile_count;
  int64_t first_row;
  int rows;
  bool touches_padding;  // Then it is a single tile.
} Segment;

typedef struct Tiling {
  int lanes, vectors;  // A tile is `vectors * lanes` columns wide.
  VECTOR(Segment) segments;
  int64_t tiles_per_line;
  // A task is a block of tiles by a block of columns, sized so that both stay in the cache.
  int64_t block_tiles, block_columns;
  bool prefetches;  // The next block's weights, while it works.
  // If it is not 0, a whole tile's panels are this many columns apart, and the next tile has the
  // panel after each. Memory gives the most to several streams that are long.
  int64_t spread;
} Tiling;

enum { MAX_LINE_AXES = 3, MAX_TILE_ROWS = 14, MAX_TILE_VECTORS = 12, MAX_ACCUMULATOR_SETS = 4 };

// Narrow weights' scales, by which a tile multiplies the sums of each block of terms.
typedef struct Scaling {
  int64_t blocks;  // 0 if there is nothing to scale.
  // Without terms, there are none. With an input that has scales too, one may serve several blocks.
  WeightLayout scales, zeros;
} Scaling;

typedef struct Contraction {
  const Hlo *instruction;        // Null for a product within another kernel.
  HloType input_type, sum_type;  // Inputs and weights are widened to the sum's type.
  // Null unless it multiplies words. If the weights have words, a term is one, and `depth` counts
  // those.
  const WordMultiply *multiply;
  bool is_depthwise;  // Each column reads its own input channel, and the depth is 1.
  int64_t groups, group_input_pitch, group_output_pitch;
  Axis line_axes[MAX_LINE_AXES];
  int line_axis_count;
  int64_t lines;
  Axis row;
  int64_t row_output_pitch;
  int64_t depth, depth_pitch;
  int64_t columns;
  WeightLayout weights;
  Scaling scaling;
  bool packs_at_run_time;  // The weights are no constant, so each task packs those that it reads.
  Tiling tiling;
} Contraction;

// `constant_weights` is null if they are no constant, and otherwise as they are stored. Panels are
// as wide as suits the contraction, unless `panel_width` is positive.
const Contraction *select_contraction(const Hlo *instruction, const HloLiteral *constant_weights,
                                      int64_t panel_width, const Device *device, Arena *arena);
const Contraction *retile_contraction(const Contraction *contraction, const Device *device,
                                      Arena *arena);

// One of a series of f32 products within another kernel, whose packed weights follow each other.
// It is a single block.
const Contraction *select_inner_product(int64_t rows, int64_t depth, int64_t columns,
                                        const Device *device, Arena *arena);

// Whether the input is bytes with scales, so that each block's sums are integers.
bool has_quantised_input(const Contraction *c);
// Whether the tile takes each word of weights apart, and multiplies its weights in f32.
bool unpacks_words(const Contraction *c);
bool has_narrow_weights(const Contraction *c);

// Whether one instruction multiplies several words of a row and a column, into a single sum.
bool multiplies_across_words(const Contraction *c);
// Then, or for s32 without vectors, a tile has few registers and every instruction counts.
bool sums_in_core_registers(const Contraction *c, const Device *device);
int scalar_tile_columns(const Contraction *c);

// Null if the CPU has none for inputs of that type.
const WordMultiply *word_multiply_for(const Device *device, HloType input_type);
// Whether the halves of a word are multiplied apart.
bool splits_words(const Contraction *c);
// Where registers would run out, a tile sums over the first halves and then over the second ones.
int word_passes(const Contraction *c);
// How many registers a vector of weights, or a row's input, takes on its way to the multiply.
int factor_registers(const Contraction *c);

// A tile of few sums deals its terms out to several sets of them, to hide the multiplier's latency.
int accumulator_sets(const Contraction *c, const Device *device, int64_t sums);

#endif
