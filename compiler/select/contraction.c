#include "compiler/select/contraction.h"

#include <stdlib.h>

#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/select/narrow_weights.h"
#include "compiler/select/tiling.h"
#include "compiler/support/integer.h"

enum {
  PANEL_BYTES = 64,
  // Packing at run time pays only for weights that are large and are read many times.
  IN_PLACE_WEIGHT_BYTES = 16 * 1024,
  IN_PLACE_ROWS = 16,
};

static Axis plain_axis(int64_t size, int64_t input_pitch) {
  return (Axis){.outputs = size,
                .inputs = size,
                .taps = 1,
                .stride = 1,
                .dilation = 1,
                .input_pitch = input_pitch};
}

static bool is_plain(const Axis *axis) {
  return axis->taps == 1 && axis->stride == 1 && axis->padding == 0 &&
         axis->outputs == axis->inputs;
}

static void describe_dot(const Hlo *dot, Contraction *c) {
  const int rank = hlo_rank(dot);
  const int64_t lhs_depth = dot->attributes.dot->lhs_contracting.at[0];
  const int64_t rhs_depth = dot->attributes.dot->rhs_contracting.at[0];
  const int64_t last_two = 2 * (int64_t)rank - 3;  // The sum of their numbers.
  const Dims lhs = hlo_strided_view(dot->operands[0]).pitches;
  const Dims rhs = hlo_strided_view(dot->operands[1]).pitches;
  const int64_t rows = hlo_dim(dot, -2);
  c->groups = hlo_dim(dot, -3);
  c->columns = c->row_output_pitch = hlo_dim(dot, -1);
  c->depth = hlo_dim(dot->operands[0], lhs_depth);
  c->depth_pitch = lhs.at[lhs_depth];
  c->row = plain_axis(rows, lhs.at[last_two - lhs_depth]);
  c->group_input_pitch = lhs.at[0];
  c->group_output_pitch = rows * c->columns;
  c->weights.terms = c->depth;
  c->weights.given.group_pitch = rhs.at[0];
  c->weights.given.term_pitch = rhs.at[rhs_depth];
  c->weights.given.column_pitch = rhs.at[last_two - rhs_depth];
}

static void describe_axes(const Hlo *convolution, Contraction *c) {
  const Hlo *input = convolution->operands[0];
  const HloWindow *window = &convolution->attributes.convolution->window;
  const Dims pitches = dims_strides(hlo_dims(input));
  c->row = plain_axis(hlo_dim(input, 0), pitches.at[0]);
  for (int d = 0; d < window->sizes.count; ++d) {
    const Axis axis = {.outputs = hlo_dim(convolution, d + 1),
                       .inputs = hlo_dim(input, d + 1),
                       .taps = window->sizes.at[d],
                       .stride = window->strides.at[d],
                       .dilation = window->window_dilation.at[d],
                       .padding = window->pad_low.at[d],
                       .input_pitch = pitches.at[d + 1]};
    if (is_plain(&c->row) && is_plain(&axis)) {
      c->row = plain_axis(c->row.outputs * axis.outputs, axis.input_pitch);
    } else if (!is_plain(&axis) || axis.outputs > 1) {
      if (!is_plain(&c->row) || c->row.outputs > 1) c->line_axes[c->line_axis_count++] = c->row;
      c->row = axis;
    }
  }
  for (int i = 0; i < c->line_axis_count; ++i) c->lines *= c->line_axes[i].outputs;
}

static void describe_convolution(const Hlo *convolution, Contraction *c) {
  const Hlo *kernel = convolution->operands[1];
  const int64_t features = hlo_dim(convolution, -1);
  const int64_t groups = convolution->attributes.convolution->feature_groups;
  describe_axes(convolution, c);
  c->depth = hlo_dim(kernel, -2);
  c->depth_pitch = 1;
  c->is_depthwise = groups > 1 && groups == features && c->depth == 1;
  c->groups = c->is_depthwise ? 1 : groups;
  c->columns = c->group_output_pitch = features / c->groups;
  c->group_input_pitch = c->depth;
  c->row_output_pitch = features;
  c->weights.terms = hlo_element_count(kernel) / features;
  c->weights.given.group_pitch = c->columns;
  c->weights.given.term_pitch = features;
  c->weights.given.column_pitch = 1;
}

// A row of taps over one channel, with no padding, reads one run of the input.
static bool has_taps_in_words(const Contraction *c, int parts) {
  const Axis *row = &c->row;
  return c->depth == 1 && row->input_pitch == 1 && row->taps % parts == 0 && row->dilation == 1 &&
         row->padding == 0 && (row->outputs - 1) * row->stride + row->taps <= row->inputs;
}

const WordMultiply *word_multiply_for(const Device *device, HloType input_type) {
  const Cpu *cpu = &device->cpu;
  if (input_type == HLO_BF16) return word_multiply(cpu->bf16_multiply);
  if (input_type == HLO_F16) return word_multiply(cpu->f16_multiply);
  return hlo_type_bytes(input_type) == 1 ? word_multiply(cpu->byte_multiply) : NULL;
}

static bool is_read_little(const Contraction *c) {
  return c->lines * c->row.outputs <= IN_PLACE_ROWS;
}

static bool suits(const WordMultiply *multiply, const Contraction *c, bool has_constant_weights) {
  if (multiply == NULL || c->is_depthwise) return false;
  if (c->sum_type == HLO_F32)
    return has_constant_weights || c->weights.given.column_pitch != 1 || !is_read_little(c);
  return c->sum_type == HLO_S32 && c->weights.type == HLO_S8 &&
         multiply->inputs != (c->input_type == HLO_S8 ? UNSIGNED_INPUTS : SIGNED_INPUTS);
}

static bool pairs_fit_16_bits(const WeightLayout *layout, const int8_t *weights) {
  const int64_t term_pitch = layout->given.term_pitch;
  for (int64_t group = 0; group < layout->groups; ++group) {
    for (int64_t term = 0; term < layout->terms; term += 2) {
      const int8_t *row = weights + group * layout->given.group_pitch + term * term_pitch;
      for (int64_t column = 0; column < layout->columns; ++column) {
        const int8_t *pair = row + column * layout->given.column_pitch;
        if (abs(pair[0] + pair[term_pitch]) * UINT8_MAX > INT16_MAX) return false;
      }
    }
  }
  return true;
}

static void take_terms_in_words(Contraction *c, const HloLiteral *constant_weights,
                                const Device *device) {
  const WordMultiply *multiply = word_multiply_for(device, c->input_type);
  if (!suits(multiply, c, constant_weights != NULL)) return;
  const int parts = BYTES_IN_A_WORD / hlo_type_bytes(c->input_type);
  if (has_taps_in_words(c, parts)) {
    c->depth = c->row.taps;
    c->row.taps = 1;
  }
  if (c->depth % parts != 0 || c->depth_pitch != 1) return;
  WeightLayout *weights = &c->weights;
  c->multiply = multiply;
  weights->groups = c->groups;
  weights->columns = c->columns;
  weights->pairs_fit_16_bits = constant_weights != NULL && weights->type == HLO_S8 &&
                               pairs_fit_16_bits(weights, constant_weights->data);
  make_terms_words(c);
}

bool has_quantised_input(const Contraction *c) {
  return c->input_type == HLO_S8 && c->sum_type == HLO_F32;
}

bool unpacks_words(const Contraction *c) { return c->weights.has_words && c->multiply == NULL; }

bool has_narrow_weights(const Contraction *c) {
  return c->instruction != NULL && c->instruction->operands[1]->opcode == HLO_WIDEN;
}

bool multiplies_across_words(const Contraction *c) {
  return c->multiply != NULL && c->multiply->operation == ADDS_ACROSS_WORDS;
}

bool sums_in_core_registers(const Contraction *c, const Device *device) {
  return multiplies_across_words(c) ||
         (c->sum_type == HLO_S32 && device_is_microcontroller(device));
}

// Four sums, their factors and their addresses fill a Cortex-M's registers. A square loads least.
int scalar_tile_columns(const Contraction *c) { return c->row.outputs == 1 ? 4 : 2; }

bool splits_words(const Contraction *c) {
  if (c->multiply == NULL || multiplies_across_words(c)) return false;
  const WordOperation operation = c->multiply->operation;
  return operation != ADDS_FOUR_PRODUCTS && operation != ADDS_TWO_PRODUCTS &&
         operation != ADDS_LOW_AND_HIGH &&
         !(c->weights.pairs_fit_16_bits && c->multiply->twin_intrinsic != NULL);
}

int word_passes(const Contraction *c) {
  return splits_words(c) && (c->multiply->operation == SUMS_HALVES ||
                             c->multiply->operation == ADDS_WIDE_HALVES)
             ? 2
             : 1;
}

int factor_registers(const Contraction *c) {
  if (c->multiply == NULL) return 1 + c->weights.has_nibbles + (c->scaling.zeros.terms > 0);
  return splits_words(c) && word_passes(c) == 1 ? 2 : 1;
}

static WeightForm choose_form(const Contraction *c, bool is_constant) {
  const WeightLayout *weights = &c->weights;
  if (c->is_depthwise) return WEIGHTS_AS_GIVEN;
  if (is_constant || weights->has_words) return WEIGHTS_IN_PANELS;
  const bool is_small = weight_layout_bytes(weights) / weights->groups <= IN_PLACE_WEIGHT_BYTES;
  return weights->given.column_pitch == 1 && (is_small || is_read_little(c)) ? WEIGHTS_AS_GIVEN
                                                                             : WEIGHTS_IN_PANELS;
}

static void choose_panel_width(Contraction *c, const Device *device) {
  WeightLayout *weights = &c->weights;
  weights->panel_width = min_int(MOST_PANEL_WIDTH, PANEL_BYTES / hlo_type_bytes(c->sum_type));
  if (sums_in_core_registers(c, device))
    weights->panel_width = multiplies_across_words(c) ? 1 : scalar_tile_columns(c);
  while (weights->panel_width >= 2 * c->columns) weights->panel_width /= 2;
  // One row is bound by reading the weights, so much padding costs more than narrow panels.
  const int64_t half = weights->panel_width / 2;
  if (c->lines * c->row.outputs == 1 && half >= 8 &&
      8 * round_up(c->columns, half) < 7 * round_up(c->columns, 2 * half)) {
    weights->panel_width = half;
  }
}

static const Contraction *complete(Contraction *c, bool has_constant_weights, const Device *device,
                                   Arena *arena) {
  WeightLayout *weights = &c->weights;
  weights->groups = c->groups;
  weights->columns = c->columns;
  if (weights->panel_width == 0) choose_panel_width(c, device);
  c->scaling.scales.panel_width = c->scaling.zeros.panel_width = weights->panel_width;
  weights->form = choose_form(c, has_constant_weights);
  c->packs_at_run_time = weights->form != WEIGHTS_AS_GIVEN && !has_constant_weights;
  c->tiling = select_tiling(c, device, arena);
  return c;
}

const Contraction *select_contraction(const Hlo *instruction, const HloLiteral *constant_weights,
                                      int64_t panel_width, const Device *device, Arena *arena) {
  Contraction *c = ARENA_NEW(arena, Contraction);
  *c = (Contraction){.instruction = instruction,
                     .input_type = hlo_type(hlo_stored_array(instruction->operands[0])),
                     .sum_type = hlo_type(instruction),
                     .lines = 1,
                     .weights = {.type = hlo_type(hlo_stored_array(instruction->operands[1])),
                                 .panel_width = panel_width}};
  if (instruction->opcode == HLO_DOT) {
    describe_dot(instruction, c);
  } else {
    describe_convolution(instruction, c);
  }
  if (has_narrow_weights(c)) {
    describe_narrow_weights(c, constant_weights, device);
  } else {
    take_terms_in_words(c, constant_weights, device);
  }
  return complete(c, constant_weights != NULL, device, arena);
}

const Contraction *retile_contraction(const Contraction *contraction, const Device *device,
                                      Arena *arena) {
  Contraction *c = arena_copy(arena, contraction, sizeof *contraction);
  if (c->multiply != NULL) c->multiply = word_multiply_for(device, c->input_type);
  c->tiling = select_tiling(c, device, arena);
  return c;
}

const Contraction *select_inner_product(int64_t rows, int64_t depth, int64_t columns,
                                        const Device *device, Arena *arena) {
  Contraction *c = ARENA_NEW(arena, Contraction);
  *c = (Contraction){.input_type = HLO_F32,
                     .sum_type = HLO_F32,
                     .groups = 1,
                     .lines = 1,
                     .row = plain_axis(rows, depth),
                     .depth = depth,
                     .depth_pitch = 1,
                     .columns = columns,
                     .weights = {.type = HLO_F32, .terms = depth}};
  complete(c, true, device, arena);
  c->tiling.block_tiles = c->tiling.tiles_per_line;
  c->tiling.block_columns = columns;
  c->tiling.prefetches = true;
  return c;
}
