// How a contraction's weights lie in memory. This is the only place that knows: select fills a
// layout in, and the planner, the packer and the tile ask it for sizes and offsets.
//
// As given, weights are a [group][term][column] array with any pitches. Packed, the columns are cut
// into panels, so that a tile reads one stream of whole vectors:
//
//            columns                 panel 0       panel 1
//         a0 a1 a2 a3 a4 a5       a0 a1 a2 a3    a4 a5 0 0
//   terms b0 b1 b2 b3 b4 b5   ->  b0 b1 b2 b3    b4 b5 0 0
//         c0 c1 c2 c3 c4 c5       c0 c1 c2 c3    c4 c5 0 0
//
// Bytes may be packed four terms together, and 16-bit floats two. An element is then such a word,
// and `terms` counts them. Only `given` still speaks of single weights. Bytes that fit a nibble go
// eight to a word: the first four in the low halves of its bytes, and the rest in the high halves.
//
// Scales and zero points are matrices of the same columns, with a term for each block.
//
// Nothing here depends on the CPU's vectors, so every level of an x86-64 object shares one copy.
// Pitches and offsets are in elements.
#ifndef KILN_COMPILER_SELECT_WEIGHT_LAYOUT_H_
#define KILN_COMPILER_SELECT_WEIGHT_LAYOUT_H_

#include "compiler/hlo/type.h"

enum { MOST_PANEL_WIDTH = 16, MOST_FILTER_TAPS = 3, MOST_FILTER_POINTS = 6 };

typedef enum WeightForm {
  WEIGHTS_AS_GIVEN,
  WEIGHTS_IN_PANELS,    // [group][panel][term][column in the panel]
  WEIGHTS_TRANSFORMED,  // [block of columns][point][panel][term][column in the panel]
} WeightForm;

// Along one axis of a filter, the value at a point is the sum of its taps times these factors.
// Those past `points` and `taps` are zeros.
typedef struct FilterTransform {
  int taps, points;
  double factors[MOST_FILTER_POINTS][MOST_FILTER_TAPS];
} FilterTransform;

typedef struct WeightLayout {
  WeightForm form;
  HloType type;       // Of an element.
  bool has_words;     // Then that type is s32.
  HloType word_part;  // The type of a weight in a word.
  bool has_nibbles;
  int level_offset;  // Added to each byte in a word, to give it the sign that its multiply takes.
  // No two neighbouring products of a word can sum to more. Layers share code only if this agrees.
  bool pairs_fit_16_bits;
  int64_t groups, terms, columns;
  struct {
    int64_t group_pitch, term_pitch, column_pitch;
  } given;
  int64_t panel_width;  // A power of two. It bounds a tile's lanes in every form.
  // Transformed weights are given as [y tap][x tap][term][column].
  int64_t block_columns;
  FilterTransform y, x;
} WeightLayout;

// The type of a weight as it is given, and how many of those an element holds.
HloType weight_given_type(const WeightLayout *layout);
int weights_in_an_element(const WeightLayout *layout);
bool has_signed_words(const WeightLayout *layout);  // As their parts are stored.
int64_t weight_element_bytes(const WeightLayout *layout);
int64_t weight_layout_bytes(const WeightLayout *layout);

int64_t weight_term_pitch(const WeightLayout *layout);
// From a panel's first column to the next one's. As given, the columns of a term must be adjacent.
int64_t weight_panel_pitch(const WeightLayout *layout);
int64_t weight_group_pitch(const WeightLayout *layout);
int64_t weight_point_pitch(const WeightLayout *layout);
int64_t weight_block_pitch(const WeightLayout *layout);
// Of a column's first term, within its group, and at the first point.
int64_t weight_column_offset(const WeightLayout *layout, int64_t column);

// Equal for two layouts that make the same bytes from the same array. Null is "as given".
typedef struct WeightLayoutKey {
  int64_t at[15];
} WeightLayoutKey;

WeightLayoutKey weight_layout_key(const WeightLayout *layout);

#endif
