#include "compiler/select/narrow_weights.h"

#include "compiler/hlo/widen.h"
#include "compiler/support/integer.h"

enum { MIDDLE_NIBBLE = 8, MOST_NIBBLE = 15, MIDDLE_BYTE = 128 };

static bool fits_nibbles(const HloLiteral *levels) {
  const HloType type = levels->shape.type;
  if (type != HLO_S8 && type != HLO_U8) return false;
  const uint8_t *bytes = levels->data, offset = type == HLO_S8 ? MIDDLE_NIBBLE : 0;
  for (int64_t i = 0, count = dims_product(levels->shape.dims); i < count; ++i) {
    if ((uint8_t)(bytes[i] + offset) > MOST_NIBBLE) return false;
  }
  return true;
}

static void make_words(WeightLayout *weights) {
  weights->has_words = true;
  weights->word_part = weights->type;
  weights->type = HLO_S32;
  weights->terms /= weights_in_an_element(weights);
}

void make_terms_words(Contraction *c) {
  make_words(&c->weights);
  c->depth /= weights_in_an_element(&c->weights);
  c->depth_pitch *= weights_in_an_element(&c->weights);
}

// They have the weights' dimensions, with fewer terms.
static WeightLayout layout_of_blocks(const Contraction *c, const Hlo *blocks) {
  if (blocks == NULL) return (WeightLayout){0};
  WeightLayout layout = {.form = WEIGHTS_IN_PANELS,
                         .type = hlo_type(blocks),
                         .groups = c->groups,
                         .terms = hlo_element_count(blocks) / c->groups / c->columns,
                         .columns = c->columns,
                         .given = c->weights.given};
  if (c->instruction->opcode != HLO_DOT) return layout;
  layout.given.group_pitch = layout.terms * layout.columns;
  if (layout.given.term_pitch == 1) layout.given.column_pitch = layout.terms;
  return layout;
}

// With inputs that are always signed, the weights take the multiply's other side.
static int offset_for(const WordMultiply *multiply, const WeightLayout *weights) {
  if (weights->has_nibbles) return weights->type == HLO_S8 ? MIDDLE_NIBBLE : 0;
  if (weights->type == HLO_S8) return multiply->inputs == UNSIGNED_INPUTS ? MIDDLE_BYTE : 0;
  return multiply->inputs == SIGNED_INPUTS ? -MIDDLE_BYTE : 0;
}

// Single bytes and f16 are widened as they are loaded. A word of bf16 takes half the shuffles.
void describe_narrow_weights(Contraction *c, const HloLiteral *levels, const Device *device) {
  Hlo *const *operands = c->instruction->operands;
  WeightLayout *weights = &c->weights;
  Scaling *scaling = &c->scaling;
  scaling->scales = layout_of_blocks(c, hlo_widen_operand(operands[1], HLO_SCALES));
  scaling->zeros = layout_of_blocks(c, hlo_widen_operand(operands[1], HLO_ZEROS));
  scaling->blocks = has_quantised_input(c) ? hlo_dim(operands[0]->operands[HLO_SCALES], 1)
                                           : scaling->scales.terms;
  const int64_t run = c->depth / max_int(scaling->blocks, 1);
  weights->has_nibbles = run % NIBBLES_IN_A_WORD == 0 && fits_nibbles(levels);
  if (has_quantised_input(c)) {
    c->multiply = word_multiply_for(device, c->input_type);
    weights->level_offset = offset_for(c->multiply, weights);
  }
  if (c->multiply != NULL || weights->has_nibbles || (weights->type == HLO_BF16 && run % 2 == 0))
    make_terms_words(c);
}

const WeightLayout *select_table_layout(const HloLiteral *table, Arena *arena) {
  const int64_t rows = table->shape.dims.at[0], length = table->shape.dims.at[1];
  if (length % NIBBLES_IN_A_WORD != 0 || !fits_nibbles(table)) return NULL;
  WeightLayout *layout = ARENA_NEW(arena, WeightLayout);
  *layout = (WeightLayout){.form = WEIGHTS_IN_PANELS,
                           .type = table->shape.type,
                           .has_nibbles = true,
                           .groups = 1,
                           .terms = length,
                           .columns = rows,
                           .given = {.term_pitch = 1, .column_pitch = length},
                           .panel_width = 1};
  make_words(layout);
  return layout;
}
