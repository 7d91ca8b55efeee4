// Chooses between a polynomial and libm. The choice never looks at how many lanes a value has, so
// an element gets the same bits wherever it lies in its array, and in each kernel that computes it.
#include "compiler/codegen/vector_math.h"

#include <assert.h>
#include <math.h>

#include "compiler/codegen/libm.h"
#include "compiler/codegen/math_parts.h"
#include "compiler/codegen/vector_angles.h"
#include "compiler/codegen/vector_exponentials.h"
#include "compiler/codegen/vector_powers.h"

typedef struct Function {
  const char *libm_name;
  Value (*unary)(const Ir *, Value);
  Value (*binary)(const Ir *, Value, Value);
  bool is_short_in_f32;  // Even one lane of it beats a call, on any device.
} Function;

static const Function FUNCTIONS[HLO_OPCODE_COUNT] = {
    [HLO_ATAN2] = {"atan2", NULL, emit_atan2, false},
    [HLO_CBRT] = {"cbrt", emit_cbrt, NULL, false},
    [HLO_COSINE] = {"cos", emit_cosine, NULL, false},
    [HLO_ERF] = {"erf", emit_erf, NULL, true},
    [HLO_ERF_PLUS_ONE] = {NULL, emit_erf_plus_one, NULL, true},
    [HLO_ERFC] = {"erfc", emit_erfc, NULL, true},
    [HLO_EXP] = {"exp", emit_exp, NULL, true},
    [HLO_EXP2] = {"exp2", emit_exp2, NULL, true},
    [HLO_EXPM1] = {"expm1", emit_expm1, NULL, true},
    [HLO_LOG] = {"log", emit_log, NULL, true},
    [HLO_LOG1P] = {"log1p", emit_log1p, NULL, true},
    [HLO_LOG2] = {"log2", emit_log2, NULL, true},
    [HLO_LOGISTIC] = {NULL, emit_logistic, NULL, true},
    [HLO_POWER] = {"pow", NULL, emit_power, false},
    [HLO_REMAINDER] = {"fmod", NULL, NULL, false},
    [HLO_SINE] = {"sin", emit_sine, NULL, false},
    [HLO_TAN] = {"tan", emit_tangent, NULL, false},
    [HLO_TANH] = {"tanh", emit_tanh, NULL, true}};

// The longer polynomials pay only in vectors, and some of f32's work in f64. The vector unit of a
// 32-bit CPU may have no f64.
static bool is_inline(const Ir *ir, HloOpcode opcode, HloType type) {
  const Function *function = &FUNCTIONS[opcode];
  if (function->unary == NULL && function->binary == NULL) return false;
  if (type == HLO_F32 && function->is_short_in_f32) return true;
  if (ir->has_few_elements || device_lanes(ir->device, sizeof(double)) == 1 ||
      ir->device->pointer_bytes < 8) {
    return false;
  }
  return opcode != HLO_POWER || type == HLO_F32 || device_has_fma(ir->device);
}

bool has_inline_math(const Ir *ir, const Hlo *x) {
  return (hlo_type(x) == HLO_F32 || hlo_type(x) == HLO_F64) &&
         is_inline(ir, x->opcode, hlo_type(x));
}

Value emit_transcendental(const Ir *ir, HloOpcode opcode, Value x, Value y) {
  const Function *function = &FUNCTIONS[opcode];
  if (is_inline(ir, opcode, float_format(x)->type))
    return y == NULL ? function->unary(ir, x) : function->binary(ir, x, y);
  if (opcode == HLO_LOGISTIC) {
    Value e = emit_libm_call(ir, "exp", IR_LIST(negate(ir, x)));
    return divide(ir, number(ir, x, 1), plus(ir, e, 1));
  }
  if (opcode == HLO_ERF_PLUS_ONE) return emit_libm_call(ir, "erfc", IR_LIST(negate(ir, x)));
  assert(function->libm_name != NULL);
  return emit_libm_call(ir, function->libm_name, (Value[]){x, y}, y == NULL ? 1 : 2);
}

Value emit_exp_at_most_one(const Ir *ir, Value x) {
  return emit_exp2_at_most_one(ir, times(ir, x, M_LOG2E));
}
