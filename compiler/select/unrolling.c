#include "compiler/select/unrolling.h"

#include "compiler/hlo/cost.h"
#include "compiler/hlo/routine.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

// Sizes count scalar operations.
enum {
  MOST_LOOP_SIZE = 8000,
  TOO_LARGE = MOST_LOOP_SIZE + 1,
  MOST_KERNEL_SIZE = 512,
  MOST_KERNEL_RESULTS = 36,
  POLYNOMIAL_SIZE = 100,  // More than a few of them are faster in vectors.
  LEAST_F64_POLYNOMIALS = 16,
  MOST_UNROLLED_TRIPS = 6,
  MOST_UNROLLED_SIZE = 2000,
};

static int64_t computation_size(const HloComputation *computation);

static int64_t written_elements(const Hlo *x) {
  if (x->opcode == HLO_FUSION) return written_elements(x->callees[0]->root);
  if (hlo_updates_in_place(x))
    return hlo_element_count(x->operands[x->opcode == HLO_SCATTER ? 2 : 1]);
  if (hlo_type(x) != HLO_TUPLE) return hlo_element_count(x);
  return x->shape.element_count * dims_product(x->shape.elements[0].dims);
}

// Unrolled, a function of f64 is a short call of libm. Only a whole array of them gains by vectors.
static bool is_polynomial(const Hlo *x) {
  if (x->opcode == HLO_SQRT || x->opcode == HLO_RSQRT) return false;
  return hlo_type_widened(hlo_type(x)) == HLO_F32 || hlo_element_count(x) >= LEAST_F64_POLYNOMIALS;
}

static int64_t operation_size(const Hlo *x) {
  if (x->opcode == HLO_SORT || x->opcode == HLO_CONVOLUTION) return TOO_LARGE;
  if (x->opcode == HLO_FFT_STEP || hlo_is_linear_algebra(x)) return TOO_LARGE;
  const HloCost cost = hlo_cost(x, sizeof(void *));
  return min_int(cost.flops, TOO_LARGE) +
         min_int(cost.transcendentals, TOO_LARGE) * (is_polynomial(x) ? POLYNOMIAL_SIZE : 1);
}

static int64_t kernel_size(const Hlo *x) {
  int64_t size = written_elements(x);
  if (size > MOST_KERNEL_RESULTS) return TOO_LARGE;
  const HloVector members = x->opcode == HLO_FUSION ? x->callees[0]->instructions
                                                    : (HloVector){.at = (Hlo **)&x, .count = 1};
  for (int i = 0; i < members.count; ++i) size += operation_size(members.at[i]);
  return size > MOST_KERNEL_SIZE ? TOO_LARGE : size;
}

static int64_t callees_size(const Hlo *x) {
  int64_t size = 1;
  for (int k = 0; k < x->callee_count; ++k) size += computation_size(x->callees[k]);
  return size;
}

static int64_t copies_of(const Hlo *loop, int64_t size) {
  const int64_t trips = loop->attributes.number;
  return trips > 0 && trips <= MOST_UNROLLED_TRIPS && trips * size <= MOST_UNROLLED_SIZE ? trips
                                                                                         : 0;
}

static int64_t instruction_size(const Hlo *x) {
  int64_t offset = 0;
  if (hlo_is_control_flow(x)) {
    const int64_t size = callees_size(x);
    return x->opcode == HLO_WHILE ? size * max_int(1, copies_of(x, size)) : size;
  }
  const bool is_free = x->opcode == HLO_PARAMETER || x->opcode == HLO_CONSTANT ||
                       x->opcode == HLO_TUPLE_OP || x->opcode == HLO_GET_TUPLE_ELEMENT ||
                       hlo_is_view(x, &offset);
  return is_free ? 0 : kernel_size(x);
}

static int64_t computation_size(const HloComputation *computation) {
  int64_t size = 0;
  for (int i = 0; i < computation->instructions.count && size < TOO_LARGE; ++i) {
    size += instruction_size(computation->instructions.at[i]);
  }
  return size;
}

bool is_small_loop(const Hlo *loop) {
  return !loop->callees[1]->module->is_short_of_memory && callees_size(loop) <= MOST_LOOP_SIZE;
}

int64_t unrolled_trips(const Hlo *loop) { return copies_of(loop, callees_size(loop)); }
