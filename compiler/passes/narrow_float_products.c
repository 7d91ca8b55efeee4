// Gives a dot or convolution 16-bit operands, where its precision allows that and the device gains.
//
// Until the second pass here, every contraction is in f32 and only its precision tells what it may
// become, so that the passes between the two need know nothing of mixed types.
#include "compiler/hlo/precision.h"
#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum {
  MOST_MOVES = 8,
  // Weights that are no constant are rounded in each run, which only many rows repay.
  LEAST_ROWS_TO_ROUND_WEIGHTS = 32,
};

static bool only_moves_elements(const Hlo *x) {
  return x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE || x->opcode == HLO_BROADCAST ||
         x->opcode == HLO_SLICE || x->opcode == HLO_REVERSE;
}

static HloType type_before_widening(const Hlo *x) {
  for (int i = 0; i < MOST_MOVES && only_moves_elements(x); i++) x = x->operands[0];
  return hlo_type(x->opcode == HLO_CONVERT && hlo_type(x) == HLO_F32 ? x->operands[0] : x);
}

static bool multiplies(const Device *device, HloType type) {
  return type == HLO_BF16 ? device_multiplies_bf16(device)
                          : type == HLO_F16 && device_multiplies_f16(device);
}

static Hlo *mark(HloRewriter *rewriter, Hlo *x) {
  if (!hlo_is_contraction(x)) return NULL;
  const Device *device = rewriter->context;
  const HloType type = type_before_widening(x->operands[0]);
  if (hlo_type_widened(type) == type || type != type_before_widening(x->operands[1])) return NULL;
  // A GPU can always take them as TF32.
  if (device->kind == DEVICE_CPU && !multiplies(device, type)) return NULL;
  Hlo marked = *x;
  marked.precision = type == HLO_BF16 ? HLO_HOLDS_BF16 : HLO_HOLDS_F16;
  return marked.precision == x->precision ? NULL : hlo_build(rewriter->builder, &marked);
}

bool find_narrow_factors(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Device copy = *device;
  return hlo_rewrite_module(module, mark, &copy, diagnostics);
}

// A pad or a concatenation ends a kernel, so the conversion goes before it, where it can be part of
// the kernel that makes the values.
static Hlo *narrowed(HloRewriter *rewriter, Hlo *x, HloType type, int moves) {
  HloBuilder *b = rewriter->builder;
  const bool passes =
      only_moves_elements(x) || x->opcode == HLO_PAD || x->opcode == HLO_CONCATENATE;
  if (!passes || moves == 0 || hlo_use_count(rewriter, x) > 1) return hlo_convert(b, x, type);
  if (x->opcode == HLO_SLICE && type_before_widening(x) != type) return hlo_convert(b, x, type);
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++)
    operands[k] = narrowed(rewriter, operands[k], type, moves - 1);
  return hlo_clone(b, x, operands);
}

static int64_t depth_dimension(const Hlo *x, int operand) {
  if (x->opcode == HLO_CONVOLUTION) return hlo_rank(x) - 1 - operand;
  const HloDotDims *dims = x->attributes.dot;
  return (operand == 0 ? dims->lhs_contracting : dims->rhs_contracting).at[0];
}

static int64_t depth_of(const Hlo *x) { return hlo_dim(x->operands[1], depth_dimension(x, 1)); }

// A CPU takes two terms that are neighbours in the input, which an odd depth must be filled up to.
static bool can_take_pairs(const Hlo *x) {
  const bool is_grouped =
      x->opcode == HLO_CONVOLUTION && x->attributes.convolution->feature_groups > 1;
  return depth_dimension(x, 0) == hlo_rank(x) - 1 && !(is_grouped && depth_of(x) % 2 != 0);
}

static bool has_weights_worth_preparing(const Hlo *x) {
  const int64_t rows =
      x->opcode == HLO_DOT ? hlo_dim(x, -2) : hlo_element_count(x) / hlo_dim(x, -1);
  return hlo_is_weights(x->operands[1]) || rows >= LEAST_ROWS_TO_ROUND_WEIGHTS;
}

static bool gains_by_multiplying_pairs(const Device *device, const Hlo *x) {
  return depth_of(x) > 1 && has_weights_worth_preparing(x) &&
         (device->kind == DEVICE_GPU || can_take_pairs(x));
}

static Hlo *narrow(HloRewriter *rewriter, Hlo *x) {
  if (!hlo_is_contraction(x) || hlo_type(x) != HLO_F32 || hlo_type(x->operands[0]) != HLO_F32)
    return NULL;
  if (hlo_type_bytes(hlo_type(hlo_stored_array(x->operands[1]))) == 1) return NULL;
  HloBuilder *b = rewriter->builder;
  const Device *device = rewriter->context;
  const HloType type = hlo_narrowest_factor_type(x);
  const bool gains = gains_by_multiplying_pairs(device, x);
  // Operands that were narrow to begin with are at least spared their widening.
  if (!multiplies(device, type) || (!gains && x->precision == HLO_MAY_ROUND_TO_BF16)) return NULL;
  Hlo *operands[2];
  for (int k = 0; k < 2; k++) {
    operands[k] = narrowed(rewriter, x->operands[k], type, MOST_MOVES);
    // Both get zeros, since an infinite neighbour would make a weight of zero give NaN.
    if (gains && device->kind == DEVICE_CPU && depth_of(x) % 2 != 0) {
      operands[k] =
          hlo_pad_in_dim(b, operands[k], hlo_scalar(b, type, 0), depth_dimension(x, k), 0, 1);
    }
  }
  return hlo_clone(b, x, operands);
}

bool narrow_float_products(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Device copy = *device;
  return hlo_rewrite_module(module, narrow, &copy, diagnostics);
}
