#include "compiler/hlo/chain.h"

#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/support/integer.h"

enum {
  CACHE_LINE_BYTES = 64,
  LEAST_ROWS = 24,  // Fewer leave much of a line to ragged tiles.
  USUAL_MATRIX_ROWS = 96,
  MOST_MATRIX_ROWS = 512,
  LEAST_ELEMENTWISE_COLUMNS = 16,  // Its vectors do not span rows.
  LEAST_TASKS = 8,
};

static int count_reads(const HloComputation *body, int parameter) {
  int reads = 0;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *user = body->instructions.at[i];
    for (int k = 0; k < user->operand_count; ++k)
      reads += user->operands[k] == body->parameters.at[parameter];
  }
  return reads;
}

// The body's one contraction, if that reads two parameters and nothing else reads its weights.
static bool find_contraction(const HloComputation *body, HloStage *stage) {
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (!hlo_is_contraction(x)) continue;
    const Hlo *weights = hlo_stored_array(x->operands[1]);
    if (stage->contraction != NULL || x->operands[0]->opcode != HLO_PARAMETER ||
        weights->opcode != HLO_PARAMETER) {
      return false;
    }
    stage->contraction = x;
    stage->input = (int)x->operands[0]->attributes.number;
    stage->weights = (int)weights->attributes.number;
  }
  return stage->contraction != NULL && count_reads(body, stage->weights) == 1;
}

static bool describe_window(const Hlo *convolution, HloStage *stage) {
  const HloWindow *window = &convolution->attributes.convolution->window;
  const int64_t groups = convolution->attributes.convolution->feature_groups;
  const bool is_depthwise = groups > 1 && groups == hlo_dim(convolution, -1) &&
                            hlo_dim(convolution->operands[1], -2) == 1;
  if (groups > 1 && !is_depthwise) return false;
  for (int d = 0; d < window->sizes.count; ++d) {
    stage->has_window |= window->sizes.at[d] != 1 || window->strides.at[d] != 1 ||
                         window->pad_low.at[d] != 0 || window->pad_high.at[d] != 0;
  }
  if (!stage->has_window) return true;
  if (window->sizes.count != 2) return false;
  stage->span = (window->sizes.at[0] - 1) * window->window_dilation.at[0] + 1;
  stage->stride = window->strides.at[0];
  return is_depthwise || dims_product(window->strides) > 1;  // The rest may be Winograd's.
}

// Whether a loop along the rows is a good way to compute it.
static bool is_elementwise_fusion(const Hlo *kernel) {
  if (kernel->opcode != HLO_FUSION) return false;
  const HloVector members = kernel->callees[0]->instructions;
  for (int i = 0; i < members.count; ++i) {
    const HloOpcode opcode = members.at[i]->opcode;
    if (!hlo_keeps_positions(members.at[i]) && opcode != HLO_PARAMETER && opcode != HLO_CONSTANT &&
        opcode != HLO_BROADCAST && opcode != HLO_SLICE && opcode != HLO_GATHER) {
      return false;
    }
  }
  return hlo_dim(kernel, -1) >= LEAST_ELEMENTWISE_COLUMNS;
}

bool hlo_describe_stage(const Hlo *kernel, HloStage *stage) {
  *stage = (HloStage){.kernel = kernel, .weights = 1, .span = 1, .stride = 1};
  if (is_elementwise_fusion(kernel)) {
    stage->columns = hlo_dim(kernel, -1);
    return true;
  }
  if (hlo_is_contraction(kernel)) {
    stage->contraction = kernel;
  } else if (kernel->opcode != HLO_FUSION || !find_contraction(kernel->callees[0], stage)) {
    return false;
  }
  const Hlo *x = stage->contraction;
  stage->columns = hlo_dim(x, -1);
  if (x->opcode == HLO_CONVOLUTION) return describe_window(x, stage);
  return hlo_dim(x, -3) == 1 && x->attributes.dot->lhs_contracting.at[0] == hlo_rank(x) - 1;
}

const Hlo *hlo_stage_source(const HloStage *stage) {
  const Hlo *x = stage->kernel->operands[stage->input];
  while (x->opcode == HLO_RESHAPE) x = x->operands[0];
  return x;
}

bool hlo_stage_can_follow(const HloStage *stage) {
  if (stage->contraction == NULL) return false;
  return stage->kernel == stage->contraction ||
         count_reads(stage->kernel->callees[0], stage->input) == 1;
}

// All lines are alike, so their rows divide the matrix's. Returns 0 if no suitable number does.
static int64_t matrix_rows_in_a_line(int64_t rows) {
  int64_t best = 0;
  for (int64_t n = LEAST_ROWS; n <= MOST_MATRIX_ROWS && (best == 0 || n <= USUAL_MATRIX_ROWS);
       ++n) {
    if (rows % n == 0) best = n;
  }
  return best;
}

static int64_t rows_in_an_input_line(const HloChain *chain) {
  for (int i = 0; i < chain->count; ++i) {
    if (chain->stages[i].has_window) return hlo_dim(chain->stages[i].contraction->operands[0], -2);
  }
  return matrix_rows_in_a_line(hlo_element_count(chain->stages[0].kernel) /
                               chain->stages[0].columns);
}

static bool cut_into_lines(HloChain *chain) {
  int64_t rows = rows_in_an_input_line(chain);
  for (int i = 0; i < chain->count; ++i) {
    HloStage *stage = &chain->stages[i];
    if (i > 0 && hlo_dim(stage->contraction->operands[0], -1) != stage[-1].columns) return false;
    if (stage->has_window) {
      if (hlo_dim(stage->contraction->operands[0], -2) != rows) return false;
      rows = hlo_dim(stage->contraction, -2);
    }
    if (rows < LEAST_ROWS) return false;
    stage->lines = hlo_element_count(stage->kernel) / (rows * stage->columns);
    stage->rows_in_a_line = rows;
    stage->line_bytes = hlo_array_bytes(&stage->kernel->shape) / stage->lines;
    if (stage->lines < LEAST_TASKS) return false;
  }
  return true;
}

bool hlo_cut_chain(HloChain *chain) {
  if (!cut_into_lines(chain)) return false;
  chain->task_bytes = chain->unstored_bytes = 0;
  HloStage *last = &chain->stages[chain->count - 1];
  for (HloStage *stage = chain->stages; stage != last; ++stage) {
    if (stage[1].span > stage->lines) return false;
    stage->ring_offset = chain->task_bytes;
    chain->task_bytes += round_up(stage[1].span * stage->line_bytes, CACHE_LINE_BYTES);
    chain->unstored_bytes += stage->lines * stage->line_bytes;
  }
  // The rings of all tasks take at most half of the bytes that they replace, and a quarter if there
  // are more tasks than the fewest.
  const int64_t affordable = min_int(chain->unstored_bytes / 2 / chain->task_bytes, last->lines);
  chain->tasks = (int64_t)LEAST_TASKS * (affordable / LEAST_TASKS >= 4 ? 2 : 1);
  return affordable >= LEAST_TASKS;
}

bool hlo_describe_chain(const HloComputation *body, HloChain *chain) {
  HloStage backwards[MOST_CHAIN_STAGES];
  int count = 0;
  for (const Hlo *x = body->root; x != NULL && x->opcode != HLO_PARAMETER; ++count) {
    if (count == MOST_CHAIN_STAGES || !hlo_describe_stage(x, &backwards[count])) return false;
    x = backwards[count].contraction != NULL ? hlo_stage_source(&backwards[count]) : NULL;
  }
  for (chain->count = 0; count > 0;) chain->stages[chain->count++] = backwards[--count];
  return chain->count > 1 && hlo_cut_chain(chain);
}
