#include "compiler/select/gpu.h"

#include "compiler/hlo/library_call.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum {
  ENOUGH_THREADS = 1 << 16,  // To fill a large GPU.
  LEAST_SHARE = 2,           // Of a team's member.
  LONGEST_SHARE = 64,        // Beyond it a second launch pays.
  SHARE_OF_A_PART = 16,
  MOST_REDUCED_ARRAYS = 8,  // Each takes shared memory.
  MOST_ORDERED_UPDATES = 16,
  LIBRARY_ALIGNMENT = 16,
  WIDEST_ELEMENT = 16,
};

// The limit on indices leaves room for idle threads, and for terms that cancel.
const Cpu GPU_THREAD = {.pointer_bytes = 8,
                        .vector_bytes = 1,
                        .has_fma = true,
                        .has_vector_rounding = true,
                        .is_gpu_thread = true,
                        .most_narrow_index = 1 << 29};

static int64_t power_of_two_from(int64_t value) {
  int64_t power = 1;
  while (power < value) power *= 2;
  return power;
}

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
static Team choose_team(int64_t outputs, int64_t length, bool is_row) {
  Team team = {1, is_row ? 1 : (int)min_int(WARP_THREADS, power_of_two_from(outputs))};
  while (team.size * team.spacing < BLOCK_THREADS && 2 * team.size * LEAST_SHARE <= length &&
         (team.size * team.spacing < WARP_THREADS || outputs * team.size < ENOUGH_THREADS)) {
    team.size *= 2;
  }
  return team;
}

static int64_t reduced_length(const Hlo *reduce) {
  return dims_product(dims_select(hlo_dims(reduce->operands[0]), reduce->dimensions));
}

int64_t partial_result_bytes(const Kernel *kernel) {
  const int64_t outputs =
      hlo_element_count(kernel->hero->operands[0]) / reduced_length(kernel->hero);
  return outputs * kernel->gpu->parts * WIDEST_ELEMENT;
}

// A product, and any reducer that need not be associative, keeps the evaluator's order.
static void select_reduction(Kernel *kernel, GpuKernel *gpu, const Hlo *reduce) {
  HloOpcode opcode = HLO_OPCODE_COUNT;
  const HloComputation *reducer = reduce->callees[0];
  if (hlo_is_simple_reducer(reducer, &opcode) ? hlo_multiplies_floats(reducer)
                                              : !only_chooses(reducer))
    return;
  const int64_t length = reduced_length(reduce);
  const int64_t outputs = hlo_element_count(reduce->operands[0]) / length;
  gpu->team = choose_team(outputs, length, reduces_rows(reduce));
  if (gpu->team.size == 1) return;
  kernel->hero = reduce;
  gpu->method = GPU_TEAM_REDUCTION;
  const int64_t share = ceil_div(length, gpu->team.size);
  gpu->parts = share <= LONGEST_SHARE ? 1
                                      : min_int(share / SHARE_OF_A_PART,
                                                ceil_div(ENOUGH_THREADS, outputs * gpu->team.size));
  if (gpu->parts == 1) return;
  gpu->final_team = choose_team(outputs, gpu->parts, true);
  kernel->scratch_bytes = reduce->operand_count / 2 * partial_result_bytes(kernel);
}

static void select_scatter(Kernel *kernel, GpuKernel *gpu) {
  const Hlo *scatter = kernel->hero, *updates = scatter->operands[2];
  const Dims window = dims_select(hlo_dims(updates), scatter->attributes.indexing->window_dims);
  const HloComputation *combiner = scatter->callees[0];
  const int bytes = hlo_type_bytes(hlo_type(scatter));
  HloOpcode opcode = HLO_OPCODE_COUNT;
  gpu->method = GPU_SCATTER_IN_ORDER;
  if (hlo_element_count(updates) <= MOST_ORDERED_UPDATES * dims_product(window)) return;
  if (combiner->root == combiner->parameters.at[1]) {
    gpu->method = GPU_SCATTER_LAST_WINS;
    kernel->scratch_bytes = hlo_element_count(scatter) * gpu->index_bytes;
  } else if (hlo_is_simple_reducer(combiner, &opcode) && (bytes == 4 || bytes == 8)) {
    gpu->method = GPU_SCATTER_ATOMIC;
  }
}

static void select_sort(Kernel *kernel, GpuKernel *gpu) {
  const Hlo *keys = kernel->hero->operands[0];
  const int64_t length = hlo_dim(keys, kernel->hero->dimensions.at[0]);
  gpu->method = GPU_SORT;
  gpu->padded_length = power_of_two_from(length);
  if (gpu->padded_length <= BLOCK_THREADS) return;
  kernel->scratch_bytes = hlo_element_count(keys) / length * gpu->padded_length * gpu->index_bytes;
}

static void select_library_call(Kernel *kernel, GpuKernel *gpu) {
  const Hlo *call = kernel->hero;
  gpu->method = GPU_LIBRARY;
  if (call->opcode != HLO_DOT) kernel->alignment = LIBRARY_ALIGNMENT;
  if (call->opcode == HLO_BATCH_NORM_GRAD) {
    kernel->scratch_bytes = hlo_array_bytes(&call->operands[1]->shape);  // The inverse deviation.
  }
}

void select_gpu_kernel(Kernel *kernel, const Cpu *thread, Arena *arena) {
  GpuKernel *gpu = ARENA_NEW(arena, GpuKernel);
  const HloComputation *body = kernel->body;
  kernel->gpu = gpu;
  gpu->index_bytes = choose_index_bytes(body, thread->most_narrow_index);
  if (hlo_is_library_call(kernel->hero)) select_library_call(kernel, gpu);
  if (is_memset(body->root)) gpu->method = GPU_MEMSET;
  if (body->root->opcode == HLO_SCATTER) select_scatter(kernel, gpu);
  if (body->root->opcode == HLO_SORT) select_sort(kernel, gpu);
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (x->opcode == HLO_REDUCE) select_reduction(kernel, gpu, x);
  }
}
