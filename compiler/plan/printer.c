#include "compiler/plan/printer.h"

#include <inttypes.h>

#include "compiler/block_loop/block_loop.h"
#include "compiler/hlo/limits.h"
#include "compiler/hlo/view.h"
#include "compiler/select/chain.h"

static const char *const KIND_NAMES[KERNEL_KIND_COUNT] = {
    [KERNEL_ELEMENTS] = "elements",
    [KERNEL_PREFIXES] = "prefixes",
    [KERNEL_ATTENTION] = "attention",
    [KERNEL_CONCATENATION] = "concatenation",
    [KERNEL_PAD] = "pad",
    [KERNEL_UPDATE] = "update",
    [KERNEL_ORDERED_SCATTER] = "ordered scatter",
    [KERNEL_TILED_CONTRACTION] = "direct",
    [KERNEL_WINOGRAD] = "winograd",
    [KERNEL_CHAIN] = "chain",
    [KERNEL_BUTTERFLIES] = "butterflies",
    [KERNEL_TILED_TRANSPOSE] = "tiled transpose",
    [KERNEL_ROUTINE] = "routine",
    [KERNEL_SORT] = "sort",
    [KERNEL_MEMSET] = "memset",
    [KERNEL_LIBRARY_CALL] = "library call",
    [KERNEL_PLAIN_CONTRACTION] = "plain contraction",
    [KERNEL_BLOCK_TILES] = "block tiles",
    [KERNEL_DEPTHWISE] = "depthwise",
    [KERNEL_BLOCK_LOOP] = "block loop",
    [KERNEL_TEAM_REDUCTION] = "team reduction",
    [KERNEL_ATOMIC_SCATTER] = "atomic scatter",
    [KERNEL_LAST_WINS_SCATTER] = "last-wins scatter",
    [KERNEL_BITONIC_SORT] = "bitonic sort",
    [KERNEL_ROW_GROUP] = "row group",
    [KERNEL_TOP_K] = "top-k",
};

static void print_tile(Text *text, const Contraction *c) {
  const Tiling *tiling = &c->tiling;
  text_printf(text, ", %" PRId64 " terms, tile %dx%d", c->weights.terms,
              tiling->segments.at[0].rows, tiling->vectors * tiling->lanes);
}

static void print_layout(Text *text, const WeightLayout *layout) {
  const char *type = hlo_type_name(weight_given_type(layout));
  text_printf(text, layout->has_nibbles ? ", %.1s4" : ", %s", type);
  if (layout->has_words) text_printf(text, "x%d", weights_in_an_element(layout));
  text_append(text, " weights ");
  if (layout->form == WEIGHTS_AS_GIVEN) {
    text_append(text, "as given");
    return;
  }
  if (layout->form == WEIGHTS_TRANSFORMED)
    text_printf(text, "at %dx%d points ", layout->y.points, layout->x.points);
  text_printf(text, "in panels of %" PRId64, layout->panel_width);
}

static void print_block_tiles(Text *text, const GpuTiling *t) {
  text_printf(text, ", %" PRId64 " %s terms, tile %dx%d, thread %dx%d, slices %dx%d", t->terms,
              hlo_type_name(t->staged_type), tile_rows(t), tile_columns(t), t->thread_rows,
              QUAD * t->thread_quads, t->slices, t->slice_terms);
  if (t->parts > 1) text_printf(text, ", %" PRId64 " parts", t->parts);
}

static void print_attention(Text *text, const Attention *a) {
  if (a->few.rows > 0) {
    text_printf(text, ", %" PRId64 " keys in %d parts, few queries, tile %dx%d", a->sizes.keys,
                a->few.parts, a->few.rows, a->few.columns);
    return;
  }
  const CpuAttentionTile *cpu = &a->cpu;
  const GpuAttentionTile *gpu = &a->gpu;
  const int queries = gpu->rows > 0 ? gpu->rows : cpu->vectors * cpu->lanes;
  const int keys = gpu->rows > 0 ? gpu->keys : cpu->rows;
  text_printf(text, ", %" PRId64 " keys, tile %dx%d, block %dx%d", a->sizes.keys, queries, keys,
              queries * (gpu->rows > 0 ? gpu->row_threads : cpu->task_tiles),
              keys * (gpu->rows > 0 ? gpu->key_threads : cpu->step_tiles));
  if (a->skips_steps) text_append(text, ", skips masked steps");
}

static void print_block_loop(Text *text, const BlockLoop *loop) {
  text_printf(text, ", %" PRId64 "x%d threads, %d phases", loop->rows, loop->threads,
              loop->stages.at[loop->stages.count - 1]->phase + 1);
  for (int i = 0; i < loop->stages.count; ++i) {
    const BlockProduct *p = &loop->stages.at[i]->product;
    if (loop->stages.at[i]->kind != STAGE_PRODUCT) continue;
    const int shared = p->shared_groups * PRODUCT_GROUP;
    text_printf(text, ", %dx%d weights (%d in registers, %d shared)", p->terms, p->columns,
                p->kept_terms * p->columns - shared, shared);
  }
}

static void print_sort(Text *text, const Sort *sort) {
  static const char *const METHODS[] = {[SORT_BY_MERGING] = "merging",
                                        [SORT_BY_DIGITS] = "digits",
                                        [SORT_BY_SELECTION] = "selection"};
  text_printf(text, " by %s", METHODS[sort->method]);
}

static void print_choices(Text *text, const Kernel *kernel) {
  if (kernel->kind == KERNEL_SORT) print_sort(text, kernel->as.sort);
  if (kernel->kind == KERNEL_BLOCK_LOOP) print_block_loop(text, kernel->as.loop);
  if (kernel->kind == KERNEL_TILED_CONTRACTION) {
    const Contraction *c = kernel->as.contraction;
    if (c->is_depthwise) text_append(text, " depthwise");
    print_tile(text, c);
    text_printf(text, ", block %" PRId64 "x%" PRId64, c->tiling.block_tiles,
                c->tiling.block_columns);
    if (c->multiply != NULL)
      text_printf(text, ", %s by %s", hlo_type_bytes(c->input_type) == 1 ? "bytes" : "pairs",
                  c->multiply->name);
    print_layout(text, &c->weights);
    if (c->scaling.blocks > 0) text_printf(text, ", scaled in %" PRId64, c->scaling.blocks);
    if (c->packs_at_run_time) text_append(text, " packed at run time");
    if (c->tiling.spread > 0) text_append(text, ", spread");
    if (c->tiling.prefetches) text_append(text, ", prefetched");
  } else if (kernel->kind == KERNEL_ATTENTION) {
    print_attention(text, kernel->as.attention);
    if (kernel->limited != NULL && hlo_limit(kernel->limited, 0).dimension == HLO_SHOWN_LIMIT)
      text_append(text, ", stops at the last shown key");
  } else if (kernel->kind == KERNEL_WINOGRAD) {
    const Winograd *w = kernel->as.winograd;
    text_printf(text, " %dx%d", w->y.tile, w->x.tile);
    print_tile(text, w->product);
    text_printf(text, ", block %" PRId64 "x%" PRId64, w->block_tiles, w->block_columns);
    print_layout(text, &w->weights);
  } else if (kernel->kind == KERNEL_BLOCK_TILES) {
    print_block_tiles(text, kernel->as.gpu_tiling);
  } else if (kernel->kind == KERNEL_DEPTHWISE) {
    text_printf(text, ", strip %dx%d", kernel->as.depthwise.strip, kernel->as.depthwise.lanes);
  } else if ((kernel->kind == KERNEL_ROW_GROUP && kernel->as.rows.team.size > 0) ||
             kernel->kind == KERNEL_TOP_K) {
    const RowTeam team = kernel->kind == KERNEL_TOP_K ? kernel->as.top.team : kernel->as.rows.team;
    text_printf(text, ", %d threads a row, each with %" PRId64 "x%d", team.size, team.slots,
                team.lanes);
  } else if (kernel->lanes > 1) {
    text_printf(text, ", %d a thread", kernel->lanes);
  }
}

// Names the work, and leaves out what only moves elements.
static void print_kernel(Text *text, const Kernel *kernel) {
  const HloComputation *body = kernel->body;
  hlo_shape_print(text, &body->root->shape, false);
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (x == body->root || hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) || hlo_is_contraction(x) ||
        hlo_is_reduction(x)) {
      text_printf(text, " %s", hlo_opcode_name(x->opcode));
    }
  }
  text_printf(text, ": %s", KIND_NAMES[kernel->kind]);
  print_choices(text, kernel);
}

static void print_chain(Text *text, const Kernel *kernel, int depth) {
  const HloChain *cut = &kernel->as.chain->cut;
  text_printf(text, "%s of %" PRId64 " tasks, each with rings of %" PRId64 " bytes",
              KIND_NAMES[kernel->kind], cut->tasks, cut->task_bytes);
  for (int i = 0; i < cut->count; ++i) {
    text_printf(text, "\n%*s", 2 * (depth + 1), "");
    print_kernel(text, kernel->as.chain->stages[i]);
  }
}

static void print_sequence(Text *text, const Sequence *sequence, int depth) {
  for (int i = 0; i < sequence->steps.count; ++i) {
    const Step *step = sequence->steps.at[i];
    text_printf(text, "%*s", 2 * depth, "");
    if (step->kind == STEP_KERNEL && step->kernel->kind == KERNEL_CHAIN) {
      print_chain(text, step->kernel, depth);
    } else if (step->kind == STEP_KERNEL) {
      print_kernel(text, step->kernel);
    } else if (step->kind == STEP_COPY) {
      text_printf(text, "copy of %" PRId64 " bytes", step->inputs.at[0]->bytes);
    } else {
      text_append(text, step->kind == STEP_SMALL_LOOP ? "small loop"
                                                      : hlo_opcode_name(step->instruction->opcode));
    }
    text_append(text, "\n");
    for (int k = 0; k < step_sequence_count(step); ++k) {
      if (k > 0)
        text_printf(text, "%*s%s\n", 2 * depth, "", step->kind == STEP_WHILE ? "do" : "or");
      print_sequence(text, &step->sequences[k], depth + 1);
    }
  }
}

void plan_print(Text *text, const Plan *plan) {
  for (int i = 0; i < plan->program->functions.count; ++i) {
    text_printf(text, "function %s\n", plan->program->functions.at[i]->symbol);
    print_sequence(text, &plan->functions[i], 1);
  }
  int64_t weight_bytes = 0;
  for (int i = 0; i < plan->constants.count; ++i)
    weight_bytes += planned_constant_bytes(&plan->constants.at[i]);
  text_printf(text, "weights of %" PRId64 " bytes, arena of %" PRId64 " bytes\n", weight_bytes,
              plan->arena_bytes);
}
