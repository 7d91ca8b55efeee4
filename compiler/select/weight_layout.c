#include "compiler/select/weight_layout.h"

#include <stddef.h>

#include "compiler/support/integer.h"

HloType weight_given_type(const WeightLayout *layout) {
  return layout->has_words ? layout->word_part : layout->type;
}

int weights_in_an_element(const WeightLayout *layout) {
  return hlo_type_bytes(layout->type) / hlo_type_bytes(weight_given_type(layout))
         << layout->has_nibbles;
}

bool has_signed_words(const WeightLayout *layout) {
  return (layout->word_part == HLO_S8) == (layout->level_offset == 0);
}

int64_t weight_element_bytes(const WeightLayout *layout) { return hlo_type_bytes(layout->type); }

int64_t weight_layout_bytes(const WeightLayout *layout) {
  int64_t elements = layout->terms * layout->columns;
  if (layout->form != WEIGHTS_AS_GIVEN) elements = weight_group_pitch(layout);
  return layout->groups * elements * weight_element_bytes(layout);
}

int64_t weight_term_pitch(const WeightLayout *layout) {
  return layout->form == WEIGHTS_AS_GIVEN ? layout->given.term_pitch : layout->panel_width;
}

int64_t weight_panel_pitch(const WeightLayout *layout) {
  return layout->panel_width * (layout->form == WEIGHTS_AS_GIVEN ? 1 : layout->terms);
}

int64_t weight_group_pitch(const WeightLayout *layout) {
  switch (layout->form) {
    case WEIGHTS_IN_PANELS:
      return ceil_div(layout->columns, layout->panel_width) * weight_panel_pitch(layout);
    case WEIGHTS_TRANSFORMED:
      return ceil_div(layout->columns, layout->block_columns) * weight_block_pitch(layout);
    case WEIGHTS_AS_GIVEN:
      break;
  }
  return layout->given.group_pitch;
}

int64_t weight_point_pitch(const WeightLayout *layout) {
  return layout->terms * layout->block_columns;
}

int64_t weight_block_pitch(const WeightLayout *layout) {
  return weight_point_pitch(layout) * layout->y.points * layout->x.points;
}

int64_t weight_column_offset(const WeightLayout *layout, int64_t column) {
  int64_t block_offset = 0;
  if (layout->form == WEIGHTS_TRANSFORMED) {
    block_offset = column / layout->block_columns * weight_block_pitch(layout);
    column %= layout->block_columns;
  }
  return block_offset + column / layout->panel_width * weight_panel_pitch(layout) +
         column % layout->panel_width;
}

// The number of points decides a transform's taps and factors.
WeightLayoutKey weight_layout_key(const WeightLayout *layout) {
  if (layout == NULL) return (WeightLayoutKey){{0}};
  return (WeightLayoutKey){
      {layout->form, weight_element_bytes(layout), layout->groups, layout->terms, layout->columns,
       layout->given.group_pitch, layout->given.term_pitch, layout->given.column_pitch,
       layout->panel_width, layout->block_columns, layout->y.points, layout->x.points,
       weights_in_an_element(layout), layout->pairs_fit_16_bits, layout->level_offset}};
}
