#include "compiler/select/gpu.h"

#include "compiler/block_loop/block_loop.h"
#include "compiler/device/costs.h"
#include "compiler/hlo/library_call.h"
#include "compiler/hlo/view.h"
#include "compiler/select/gpu_threads.h"
#include "compiler/support/integer.h"

enum {
  LEAST_SHARE = 2,     // Of a team's member.
  LONGEST_SHARE = 64,  // Beyond it a second launch pays.
  SHARE_OF_A_PART = 16,
  MOST_REDUCED_ARRAYS = 8,  // Each takes shared memory.
  MOST_ORDERED_UPDATES = 16,
  LIBRARY_ALIGNMENT = 16,
  WIDEST_ELEMENT = 16,
};

static bool has_narrow_window(const Hlo *x, int64_t most) {
  if (x->opcode != HLO_REDUCE_WINDOW && x->opcode != HLO_CONVOLUTION) return true;
  const HloWindow *window =
      x->opcode == HLO_CONVOLUTION ? &x->attributes.convolution->window : x->attributes.window;
  for (int d = 0; d < window->sizes.count; ++d) {
    if (window->pad_low.at[d] + window->pad_high.at[d] > most) return false;
  }
  return dims_product(window->sizes) <= most;
}

// A GPU has no 64-bit integer unit.
static int choose_index_bytes(const HloComputation *body, int64_t most) {
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    const HloShape *array = hlo_type(x) == HLO_TUPLE ? x->shape.elements : &x->shape;
    if (dims_product(array->dims) > most || !has_narrow_window(x, most)) return 8;
  }
  return 4;
}

static bool is_memset(const Hlo *root) {
  if (root->opcode != HLO_BROADCAST || root->operands[0]->opcode != HLO_CONSTANT) return false;
  const char *bytes = root->operands[0]->attributes.literal->data;
  for (int i = 1; i < hlo_type_bytes(hlo_type(root)); ++i) {
    if (bytes[i] != bytes[0]) return false;
  }
  return true;
}

// As in an argmax, each result is one of its two arguments. So a team's members may all start from
// the initial value.
static bool only_chooses(const HloComputation *reducer) {
  const int count = reducer->parameters.count / 2;
  for (int i = 0; i < count; ++i) {
    const Hlo *x =
        reducer->root->opcode == HLO_TUPLE_OP ? reducer->root->operands[i] : reducer->root;
    if (x->opcode != HLO_SELECT && x->opcode != HLO_MAXIMUM && x->opcode != HLO_MINIMUM)
      return false;
    for (int k = x->operand_count - 2; k < x->operand_count; ++k) {
      const Hlo *choice = x->operands[k];
      if (choice->opcode != HLO_PARAMETER || choice->attributes.number % count != i) return false;
    }
  }
  return count <= MOST_REDUCED_ARRAYS;
}

static bool reduces_rows(const Hlo *reduce) {
  int d = hlo_rank(reduce->operands[0]) - 1;
  while (d > 0 && hlo_dim(reduce->operands[0], d) == 1) --d;
  return dims_find(reduce->dimensions, d) >= 0;
}

// Neighbouring threads read neighbouring elements, so a row has at least a warp if it can.
static Team choose_team(int64_t outputs, int64_t length, bool is_row, int64_t enough_threads) {
  Team team = {1, is_row ? 1 : (int)min_int(WARP_THREADS, power_of_two_from(outputs))};
  while (team.size * team.spacing < BLOCK_THREADS && 2 * team.size * LEAST_SHARE <= length &&
         (team.size * team.spacing < WARP_THREADS || outputs * team.size < enough_threads)) {
    team.size *= 2;
  }
  return team;
}

static int64_t reduced_length(const Hlo *reduce) {
  return dims_product(dims_select(hlo_dims(reduce->operands[0]), reduce->dimensions));
}

int64_t partial_result_bytes(const TeamReduction *teams) {
  const int64_t outputs =
      hlo_element_count(teams->reduce->operands[0]) / reduced_length(teams->reduce);
  return outputs * teams->parts * WIDEST_ELEMENT;
}

// A product, and any reducer that need not be associative, keeps the evaluator's order.
static void select_reduction(Kernel *kernel, const Hlo *reduce, int64_t enough_threads) {
  HloOpcode opcode = HLO_OPCODE_COUNT;
  const HloComputation *reducer = reduce->callees[0];
  if (hlo_is_simple_reducer(reducer, &opcode) ? hlo_multiplies_floats(reducer)
                                              : !only_chooses(reducer))
    return;
  const int64_t length = reduced_length(reduce);
  const int64_t outputs = hlo_element_count(reduce->operands[0]) / length;
  const Team team = choose_team(outputs, length, reduces_rows(reduce), enough_threads);
  if (team.size == 1) return;
  kernel->kind = KERNEL_TEAM_REDUCTION;
  TeamReduction *teams = &kernel->as.teams;
  *teams = (TeamReduction){.reduce = reduce, .team = team};
  const int64_t share = ceil_div(length, team.size);
  teams->parts = share <= LONGEST_SHARE ? 1
                                        : min_int(share / SHARE_OF_A_PART,
                                                  ceil_div(enough_threads, outputs * team.size));
  if (teams->parts == 1) return;
  teams->final_team = choose_team(outputs, teams->parts, true, enough_threads);
  kernel->scratch_bytes = reduce->operand_count / 2 * partial_result_bytes(teams);
}

static void select_scatter(Kernel *kernel, const Hlo *scatter) {
  const Hlo *updates = scatter->operands[2];
  const Dims window = dims_select(hlo_dims(updates), scatter->attributes.indexing->window_dims);
  const HloComputation *combiner = scatter->callees[0];
  const int bytes = hlo_type_bytes(hlo_type(scatter));
  HloOpcode opcode = HLO_OPCODE_COUNT;
  if (hlo_element_count(updates) <= MOST_ORDERED_UPDATES * dims_product(window)) return;
  if (combiner->root == combiner->parameters.at[1]) {
    kernel->kind = KERNEL_LAST_WINS_SCATTER;
    kernel->scratch_bytes = hlo_element_count(scatter) * kernel->index_bytes;
  } else if (hlo_is_simple_reducer(combiner, &opcode) && bytes <= 8) {
    kernel->kind = KERNEL_ATOMIC_SCATTER;
  }
}

static void select_sort(Kernel *kernel, const Hlo *sort) {
  const Hlo *keys = sort->operands[0];
  const int64_t length = hlo_dim(keys, sort->dimensions.at[0]), padded = power_of_two_from(length);
  kernel->kind = KERNEL_BITONIC_SORT;
  kernel->as.padded_length = padded;
  if (padded <= MOST_BLOCK_THREADS) return;
  kernel->scratch_bytes = hlo_element_count(keys) / length * padded * kernel->index_bytes;
}

static void select_library_call(Kernel *kernel, const Hlo *call) {
  kernel->kind = KERNEL_LIBRARY_CALL;
  kernel->as.instruction = call;
  // Tensor cores load 16-bit operands in vectors.
  if (call->opcode != HLO_DOT || hlo_type(call->operands[0]) != hlo_type(call))
    kernel->alignment = LIBRARY_ALIGNMENT;
  if (call->opcode == HLO_BATCH_NORM_GRAD) {
    kernel->scratch_bytes = hlo_array_bytes(&call->operands[1]->shape);  // The inverse deviation.
  }
}

// A longer strip shares more loads, but leaves fewer threads.
static Depthwise choose_depthwise(const Hlo *x, int64_t enough_threads) {
  enum { MOST_PRODUCTS = 100 };
  const int64_t taps = dims_product(x->attributes.convolution->window.sizes);
  Depthwise d = {x, hlo_dim(x, -1) % QUAD == 0 && hlo_type(x) == HLO_F32 ? QUAD : 1, 1};
  for (int strip = 2; strip <= MOST_STRIP_PIXELS && strip * taps <= MOST_PRODUCTS; ++strip) {
    if (hlo_dim(x, -2) % strip == 0 && hlo_element_count(x) / d.lanes / strip >= enough_threads)
      d.strip = strip;
  }
  return d;
}

static void select_own_contraction(Kernel *kernel, const Hlo *x, const Device *device,
                                   Arena *arena) {
  if (hlo_is_depthwise(x)) {
    kernel->kind = KERNEL_DEPTHWISE;
    kernel->as.depthwise = choose_depthwise(x, device_costs(device)->threads_to_fill);
  } else if (hlo_type(x) == HLO_F32) {
    const GpuTiling *t = kernel->as.gpu_tiling = select_gpu_tiling(x, device, arena);
    kernel->kind = KERNEL_BLOCK_TILES;
    if (t->parts == 1) return;
    kernel->scratch_bytes = t->parts * hlo_array_bytes(&x->shape);
    if (t->parts * hlo_element_count(x) > device->gpu.most_narrow_index) kernel->index_bytes = 8;
  } else {
    kernel->kind = KERNEL_PLAIN_CONTRACTION;
    kernel->as.instruction = x;
  }
}

static void select_block_loop(Kernel *kernel, const Hlo *loop, const Device *device, Arena *arena) {
  kernel->kind = KERNEL_BLOCK_LOOP;
  kernel->as.loop = block_loop_choose(loop, arena);
  kernel->index_bytes = (int)max_int(
      kernel->index_bytes, choose_index_bytes(loop->callees[1], device->gpu.most_narrow_index));
}

// Whether each thread takes a vector of the result.
static bool has_thread_lanes(const Kernel *kernel) {
  return kernel->kind == KERNEL_ELEMENTS || kernel->kind == KERNEL_CONCATENATION ||
         kernel->kind == KERNEL_PAD || kernel->kind == KERNEL_UPDATE;
}

void select_gpu_kernel(Kernel *kernel, const Device *device, Arena *arena) {
  const HloComputation *body = kernel->body;
  kernel->index_bytes = choose_index_bytes(body, device->gpu.most_narrow_index);
  if (kernel->kind == KERNEL_ATTENTION) return;
  if (kernel->kind == KERNEL_ROW_GROUP) {
    kernel->as.rows.team = choose_group_team(kernel, device);
    return;
  }
  if (select_top_k(kernel, device)) return;
  if (is_memset(body->root)) {
    kernel->kind = KERNEL_MEMSET;
    kernel->as.fill_byte = *(const uint8_t *)body->root->operands[0]->attributes.literal->data;
  }
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (hlo_is_library_call(x, device->gpu.prefers_libraries)) {
      select_library_call(kernel, x);
    } else if (hlo_is_contraction(x)) {
      select_own_contraction(kernel, x, device, arena);
    } else if (x->opcode == HLO_REDUCE) {
      select_reduction(kernel, x, device_costs(device)->threads_to_fill);
    } else if (x->opcode == HLO_WHILE) {
      select_block_loop(kernel, x, device, arena);
    } else if (x->opcode == HLO_SCATTER) {
      select_scatter(kernel, x);
    } else if (x->opcode == HLO_SORT) {
      select_sort(kernel, x);
    }
  }
  if (has_thread_lanes(kernel)) kernel->lanes = choose_thread_lanes(kernel, device);
}
