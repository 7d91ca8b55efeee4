#include "compiler/select/gpu_threads.h"

#include "compiler/device/costs.h"
#include "compiler/hlo/view.h"
#include "compiler/select/gpu.h"
#include "compiler/select/row_group.h"
#include "compiler/support/integer.h"

enum {
  MOST_COMPUTED_BYTES = 2 * VECTOR_BYTES,  // Of a vector, where it is wider than in memory.
  MOST_HELD_ELEMENTS = 16,                 // Of a row, in one thread's registers.
  LEAST_TEAM = 8,                          // Its vectors are a whole line of the cache.
  NEIGHBOURING_ROWS = 8,                   // Their floats are the least that memory delivers.
};

// An array that is smaller than `elements`, such as a gather's indices, is not read by vectors.
static int widest_lanes(const HloComputation *body, int64_t elements) {
  int64_t lanes = VECTOR_BYTES;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (hlo_type(x) == HLO_TUPLE || hlo_element_count(x) < elements) continue;
    const bool is_in_memory = x == body->root || x->opcode == HLO_PARAMETER;
    lanes = min_int(
        lanes, is_in_memory ? VECTOR_BYTES / hlo_type_bytes(hlo_type(x))
                            : MOST_COMPUTED_BYTES / hlo_type_bytes(hlo_type_widened(hlo_type(x))));
  }
  return (int)lanes;
}

static int lanes_dividing(int lanes, int64_t size) {
  while (size % lanes != 0) lanes /= 2;
  return lanes;
}

// Neighbouring results must come from neighbouring elements.
static int lanes_of_reduction(int lanes, const Hlo *x) {
  if (hlo_type(x) == HLO_TUPLE) return 1;
  const Hlo *operand = x->operands[0];
  const int d = hlo_innermost_dimension(operand);
  if (d < 0) return 1;
  if (x->opcode == HLO_REDUCE)
    return dims_find(x->dimensions, d) >= 0 ? 1 : lanes_dividing(lanes, hlo_dim(operand, d));
  const HloWindow *window = x->attributes.window;
  const bool is_plain = hlo_innermost_dimension(x) == d && window->sizes.at[d] == 1 &&
                        window->strides.at[d] == 1 && window->pad_low.at[d] == 0 &&
                        window->pad_high.at[d] == 0;
  return is_plain ? lanes_dividing(lanes, hlo_dim(operand, d)) : 1;
}

// A vector must not straddle an edge of any of the pieces.
static int lanes_of_pieces(int lanes, const Hlo *root) {
  const int d = hlo_innermost_dimension(root);
  if (d < 0) return 1;
  if (root->opcode == HLO_DYNAMIC_UPDATE_SLICE)
    return lanes_dividing(lanes, hlo_dim(root->operands[1], d));
  lanes = lanes_dividing(lanes, hlo_dim(root, d));
  if (root->opcode == HLO_PAD) {
    const HloPadding *padding = root->attributes.padding;
    if (padding->interior.at[d] != 0) return 1;
    return lanes_dividing(lanes, padding->low.at[d] | padding->high.at[d]);
  }
  for (int k = 0; k < root->operand_count; ++k)
    lanes = lanes_dividing(lanes, hlo_dim(root->operands[k], d));
  return lanes;
}

int choose_thread_lanes(const Kernel *kernel, const Device *device) {
  const HloComputation *body = kernel->body;
  const Hlo *root = body->root;
  if (hlo_type(root) == HLO_TUPLE) return 1;
  const int64_t elements =
      hlo_element_count(kernel->kind == KERNEL_UPDATE ? root->operands[1] : root);
  int lanes = widest_lanes(body, elements);
  if (kernel->kind != KERNEL_ELEMENTS) lanes = lanes_of_pieces(lanes, root);
  for (int i = 0; i < body->instructions.count; ++i) {
    if (hlo_is_reduction(body->instructions.at[i]))
      lanes = lanes_of_reduction(lanes, body->instructions.at[i]);
  }
  while (lanes > 1 && elements / lanes < device->gpu.least_vector_threads) lanes /= 2;
  return lanes;
}

bool row_fits_registers(RowTeam team) { return team.slots * team.lanes <= MOST_HELD_ELEMENTS; }

// A small team spends the least on combining, but few rows need large ones to fill the GPU.
static RowTeam choose_row_team(RowTeam team, const Device *device) {
  const int64_t vectors = team.length / team.lanes;
  const int64_t enough_threads = device_costs(device)->threads_to_fill / 2;
  for (; team.size < min_int(vectors, MOST_BLOCK_THREADS / team.spacing); team.size *= 2) {
    const int threads = team.size * team.spacing;
    team.slots = ceil_div(vectors, team.size);
    const bool is_idle = threads < BLOCK_THREADS && team.rows * team.size < enough_threads;
    if (row_fits_registers(team) && threads >= LEAST_TEAM && !is_idle) break;
  }
  team.slots = ceil_div(vectors, team.size);
  const int in_warp = WARP_THREADS / team.spacing;
  if (team.size > in_warp) team.size = (int)round_up(ceil_div(vectors, team.slots), in_warp);
  return team;
}

RowTeam choose_group_team(const Kernel *kernel, const Device *device) {
  const HloRows rows = kernel->as.rows.group->rows;
  const int lanes = rows.pitch > 1 ? 1 : widest_lanes(kernel->body, rows.count * rows.length);
  const RowTeam least = {.rows = rows.count,
                         .length = rows.length,
                         .lanes = lanes_dividing(lanes, rows.length),
                         .size = 1,
                         .spacing = (int)min_int(power_of_two_from(rows.pitch), NEIGHBOURING_ROWS)};
  return choose_row_team(least, device);
}

bool select_top_k(Kernel *kernel, const Device *device) {
  const Hlo *head = kernel->body->root;
  if (head->opcode == HLO_TUPLE_OP) head = head->operands[0];
  const Hlo *sort = head->opcode == HLO_SLICE ? head->operands[0] : head;
  if (sort->opcode == HLO_GET_TUPLE_ELEMENT) sort = sort->operands[0];
  if (sort == head || sort->opcode != HLO_SORT) return false;
  const int64_t count = hlo_dim(head, sort->dimensions.at[0]);
  // Each pick needs a thread to store it.
  const RowTeam least = {.rows = hlo_element_count(head) / count,
                         .length = hlo_dim(sort->operands[0], sort->dimensions.at[0]),
                         .lanes = 1,
                         .size = (int)power_of_two_from(count),
                         .spacing = 1};
  kernel->kind = KERNEL_TOP_K;
  kernel->as.top = (TopK){sort, count, choose_row_team(least, device)};
  return true;
}
