#include "compiler/hlo/cost.h"

#include <stdlib.h>

#include "compiler/hlo/fft_step.h"
#include "compiler/hlo/saturating.h"
#include "compiler/support/integer.h"

static HloCost sum(HloCost a, HloCost b) {
  return (HloCost){saturating_add(a.flops, b.flops),
                   saturating_add(a.transcendentals, b.transcendentals),
                   saturating_add(a.bytes_accessed, b.bytes_accessed)};
}

static HloCost flops(int64_t count, int64_t each) {
  return (HloCost){.flops = saturating_multiply(count, each)};
}

// The arithmetic of running one of x's callees that many times.
static HloCost applications(const Hlo *x, int callee, int64_t times) {
  const HloCost once = hlo_computation_cost(x->callees[callee], 0);
  times = max_int(times, 0);
  return (HloCost){saturating_multiply(once.flops, times),
                   saturating_multiply(once.transcendentals, times), 0};
}

static int64_t floor_log2(int64_t value) { return value > 1 ? 63 - __builtin_clzll(value) : 0; }
static int64_t ceil_log2(int64_t value) { return value > 1 ? floor_log2(value - 1) + 1 : 0; }

static int64_t first_result_elements(const Hlo *x) {
  return dims_product(hlo_type(x) == HLO_TUPLE ? x->shape.elements[0].dims : x->shape.dims);
}

// The pairs of output and kernel positions that meet real input, not padding or a dilation's hole.
static int64_t real_taps(const HloWindow *window, int d, int64_t input_size) {
  const int64_t outputs = hlo_window_output_size(window, d, input_size);
  const int64_t stride = window->strides.at[d];
  const int64_t spacing = window->base_dilation.at[d];
  const int64_t extent = dilated_size(input_size, spacing);
  int64_t taps = 0;
  for (int64_t k = 0; k < window->sizes.at[d]; ++k) {
    const int64_t offset = k * window->window_dilation.at[d] - window->pad_low.at[d];
    const int64_t begin = max_int(0, ceil_div(-offset, stride));
    const int64_t end = min_int(outputs, ceil_div(extent - offset, stride));
    // Which outputs meet a hole repeats every `spacing` of them.
    for (int64_t o = begin; o < min_int(end, begin + spacing); ++o) {
      if ((o * stride + offset) % spacing == 0)
        taps = saturating_add(taps, ceil_div(end - o, spacing));
    }
  }
  return taps;
}

static HloCost convolution_arithmetic(const Hlo *x) {
  const HloConvolution *convolution = x->attributes.convolution;
  const Dims input = dims_select(hlo_dims(x->operands[0]), convolution->input_layout);
  const Dims kernel = dims_select(hlo_dims(x->operands[1]), convolution->kernel_layout);
  int64_t products =
      saturating_multiply(input.at[0] / convolution->batch_groups,
                          dims_product(dims_slice(kernel, kernel.count - 2, kernel.count)));
  for (int d = 0; d < input.count - 2 && products > 0; ++d) {
    products = saturating_multiply(products, real_taps(&convolution->window, d, input.at[1 + d]));
  }
  return flops(products, 2);
}

// The leading terms for a square matrix, in thirds of its side cubed.
static HloCost decomposition_arithmetic(const Hlo *x) {
  static const int THIRDS[] = {[HLO_LU] = 2,         [HLO_QR] = 4,
                               [HLO_QR_PRODUCT] = 4, [HLO_EIGENVALUES] = 8,
                               [HLO_EIGH] = 14,      [HLO_SINGULAR_VALUES] = 12,
                               [HLO_THIN_SVD] = 28,  [HLO_FULL_SVD] = 28};
  const Hlo *a = x->operands[0];
  const int64_t side = min_int(hlo_dim(a, -2), hlo_dim(a, -1));
  return flops(hlo_element_count(a), ceil_div(side * THIRDS[x->attributes.decomposition], 3));
}

static HloCost fft_arithmetic(const Hlo *x) {
  int64_t each = 8;
  for (int i = 0; i < x->dimensions.count; ++i) each *= floor_log2(x->dimensions.at[i]);
  return flops(hlo_element_count(x->operands[0]), each);
}

// The customary 5 n log2(n), and a complex product for each twiddle.
static HloCost fft_step_arithmetic(const Hlo *x) {
  const HloFftStep step = hlo_fft_step_of(x);
  return flops(dims_product(hlo_complex_dims(&x->shape)),
               5 * ceil_log2(step.length) + (step.rest > 1 || step.half > 0 ? 6 : 0));
}

static HloCost select_and_scatter_arithmetic(const Hlo *x) {
  const int64_t windows = hlo_element_count(x->operands[1]);
  const int64_t selections =
      saturating_multiply(windows, dims_product(x->attributes.window->sizes) - 1);
  return sum(applications(x, 0, selections), applications(x, 1, windows));
}

static HloCost arithmetic(const Hlo *x) {
  const int64_t n = hlo_element_count(x);
  if (hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL)) return (HloCost){.transcendentals = n};
  if (hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return flops(n, 1);
  switch (x->opcode) {
    case HLO_DOT:
      return flops(2 * n, dims_product(dims_select(hlo_dims(x->operands[0]),
                                                   x->attributes.dot->lhs_contracting)));
    case HLO_CONVOLUTION:
      return convolution_arithmetic(x);
    case HLO_MAP:
      return applications(x, 0, n);
    case HLO_FUSION:
      return applications(x, 0, 1);
    case HLO_SCATTER:
      return applications(x, 0, hlo_element_count(x->operands[2]));
    case HLO_REDUCE:
      return applications(x, 0, hlo_element_count(x->operands[0]) - first_result_elements(x));
    case HLO_REDUCE_PREFIX:
      return applications(x, 0, first_result_elements(x));
    case HLO_REDUCE_WINDOW:
      return applications(x, 0,
                          saturating_multiply(first_result_elements(x),
                                              dims_product(x->attributes.window->sizes) - 1));
    case HLO_SELECT_AND_SCATTER:
      return select_and_scatter_arithmetic(x);
    case HLO_SORT:
      return flops(first_result_elements(x), ceil_log2(first_result_elements(x)));
    case HLO_FFT:
      return fft_arithmetic(x);
    case HLO_FFT_STEP:
      return fft_step_arithmetic(x);
    case HLO_CHOLESKY:
      return (HloCost){.flops = saturating_multiply(n, hlo_dim(x, -1)) / 3};
    case HLO_DECOMPOSE:
      return decomposition_arithmetic(x);
    case HLO_TRIANGULAR_SOLVE:
      return flops(2 * n, hlo_dim(x->operands[0], -1));
    default:
      return (HloCost){0};
  }
}

// The arrays that an operation with several results writes.
static int64_t leaf_bytes(const HloShape *shape) {
  int64_t bytes = hlo_array_bytes(shape);
  for (int i = 0; i < shape->element_count; ++i)
    bytes = saturating_add(bytes, leaf_bytes(&shape->elements[i]));
  return bytes;
}

static int64_t operand_bytes(const Hlo *x, int operand) {
  return operand < x->operand_count ? hlo_array_bytes(&x->operands[operand]->shape) : 0;
}

static int64_t fusion_output_bytes(const Hlo *root) {
  if (root->opcode == HLO_DYNAMIC_UPDATE_SLICE) return operand_bytes(root, 1);
  if (root->opcode != HLO_TUPLE_OP) return leaf_bytes(&root->shape);
  int64_t bytes = 0;
  for (int i = 0; i < root->operand_count; ++i)
    bytes = saturating_add(bytes, fusion_output_bytes(root->operands[i]));
  return bytes;
}

// Whether a fused instruction's value comes from memory. Scalar constants are immediates.
static bool is_fusion_input(const Hlo *x) {
  return x->opcode == HLO_PARAMETER || (x->opcode == HLO_CONSTANT && hlo_element_count(x) > 1);
}

// What `user` reads of a fusion's input. Ordinary readers share one read, which `shared` records.
static int64_t fused_read_bytes(const Hlo *user, int operand, bool *shared) {
  const int64_t whole = leaf_bytes(&user->operands[operand]->shape);
  switch (operand == 0 ? user->opcode : HLO_OPCODE_COUNT) {
    case HLO_SLICE:
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
      return hlo_array_bytes(&user->shape);
    case HLO_DYNAMIC_UPDATE_SLICE:
      return 0;
    case HLO_BROADCAST:
    case HLO_RESHAPE:
      return whole;
    default:
      if (*shared) return 0;
      *shared = true;
      return whole;
  }
}

// Its operands are read in the share that its own elements are.
static int64_t widened_read_bytes(const Hlo *user, int operand, bool *shared) {
  const Hlo *widen = user->operands[operand];
  int64_t stored = 0;
  for (int k = 0; k < widen->operand_count; ++k) stored += operand_bytes(widen, k);
  const double read = (double)fused_read_bytes(user, operand, shared);
  return (int64_t)(read / (double)max_int(hlo_array_bytes(&widen->shape), 1) * (double)stored);
}

static int64_t fusion_bytes(const HloComputation *fused) {
  bool *shared = checked_allocation(calloc(fused->instructions.count, sizeof(bool)));
  int64_t bytes = fusion_output_bytes(fused->root);
  for (int i = 0; i < fused->instructions.count; ++i) {
    const Hlo *user = fused->instructions.at[i];
    for (int k = 0; k < user->operand_count; ++k) {
      const Hlo *x = user->operands[k];
      if (x->opcode == HLO_WIDEN) {
        bytes = saturating_add(bytes, widened_read_bytes(user, k, &shared[x->position]));
      } else if (is_fusion_input(x) && user->opcode != HLO_WIDEN) {
        bytes = saturating_add(bytes, fused_read_bytes(user, k, &shared[x->position]));
      }
    }
  }
  free(shared);
  return bytes;
}

static int64_t bytes_accessed(const Hlo *x, int pointer_bytes) {
  const int64_t output = hlo_shape_bytes(&x->shape, pointer_bytes);
  switch (x->opcode) {
    case HLO_PARAMETER:
    case HLO_CONSTANT:
    case HLO_GET_TUPLE_ELEMENT:
      return 0;
    case HLO_TUPLE_OP:
      return output;
    case HLO_SLICE:
      return 2 * output;
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
      return 2 * output + operand_bytes(x, 1);
    case HLO_DYNAMIC_UPDATE_SLICE:
      return 2 * operand_bytes(x, 1) + operand_bytes(x, 2);
    case HLO_SCATTER:
      return 3 * operand_bytes(x, 2) + operand_bytes(x, 1);
    case HLO_CHOLESKY:
      return output;
    case HLO_TRIANGULAR_SOLVE:
      return output + operand_bytes(x, 0) / 2 + operand_bytes(x, 1);
    case HLO_FUSION:
      return fusion_bytes(x->callees[0]);
    default:
      break;
  }
  int64_t bytes = leaf_bytes(&x->shape);
  for (int i = 0; i < x->operand_count; ++i)
    bytes = saturating_add(bytes, leaf_bytes(&x->operands[i]->shape));
  return bytes;
}

static HloCost control_flow_cost(const Hlo *x, int pointer_bytes) {
  HloCost total = {0};
  for (int i = 0; i < x->callee_count; ++i) {
    const HloCost cost = hlo_computation_cost(x->callees[i], pointer_bytes);
    const HloCost larger = {max_int(total.flops, cost.flops),
                            max_int(total.transcendentals, cost.transcendentals),
                            max_int(total.bytes_accessed, cost.bytes_accessed)};
    total = x->opcode == HLO_CONDITIONAL ? larger : sum(total, cost);
  }
  return total;
}

HloCost hlo_cost(const Hlo *instruction, int pointer_bytes) {
  const HloOpcode opcode = instruction->opcode;
  if (opcode == HLO_CALL || opcode == HLO_WHILE || opcode == HLO_CONDITIONAL) {
    return control_flow_cost(instruction, pointer_bytes);
  }
  HloCost cost = arithmetic(instruction);
  cost.bytes_accessed = bytes_accessed(instruction, pointer_bytes);
  return cost;
}

HloCost hlo_computation_cost(const HloComputation *computation, int pointer_bytes) {
  HloCost total = {0};
  for (int i = 0; i < computation->instructions.count; ++i) {
    total = sum(total, hlo_cost(computation->instructions.at[i], pointer_bytes));
  }
  return total;
}

int64_t hlo_instruction_count(const HloModule *module) {
  Arena *scratch = arena_create();
  const HloComputationVector order = hlo_module_post_order(module, scratch);
  int64_t count = 0;
  for (int i = 0; i < order.count; ++i) count += order.at[i]->instructions.count;
  arena_destroy(scratch);
  return count;
}
