// What compiler/routines/machine.h stands for in a model.
#include <float.h>
#include <math.h>
#include <string.h>

#include "compiler/codegen/cpu/routine/internal.h"
#include "compiler/codegen/cpu/tile.h"
#include "compiler/codegen/cpu/turn.h"

Value machine_constant(const Translator *t, const char *name) {
  const Ir *ir = t->ir;
  LLVMTypeRef real = ir_register_type(ir, t->real), bit = ir_int_type(ir, 1);
  const bool is_double = t->real == HLO_F64;
  const struct {
    const char *name;
    Value value;
  } constants[] = {{"LANES", ir_index(ir, t->lanes)},
                   {"TILE_ROWS", ir_index(ir, ir->device->cpu.vector_registers >= 32 ? 8 : 4)},
                   {"EPSILON", LLVMConstReal(real, is_double ? DBL_EPSILON : FLT_EPSILON)},
                   {"TINY", LLVMConstReal(real, is_double ? DBL_MIN : FLT_MIN)},
                   {"NAN", LLVMConstReal(real, NAN)},
                   {"true", LLVMConstAllOnes(bit)},
                   {"false", LLVMConstNull(bit)}};
  for (int i = 0; i < COUNT_OF(constants); ++i) {
    if (strcmp(constants[i].name, name) == 0) return constants[i].value;
  }
  return NULL;
}

static Value index_of(const Translator *t, Operand x) {
  return convert_operand(t, x, t->ir->index_type);
}

// Of a matrix that is given as a pointer and a pitch.
static Value address_in(const Translator *t, const Operand *matrix, int row, int column) {
  Value offset = ir_times_plus(t->ir, index_of(t, matrix[1]), row, ir_index(t->ir, column));
  return ir_offset(t->ir, matrix[0].value, t->real, offset);
}

static Value emit_load(Translator *t, const Operand *x) {
  return ir_load(t->ir, t->real, t->lanes, x[0].value);
}

static Value emit_store(Translator *t, const Operand *x) {
  ir_store(t->ir, t->real, convert_operand(t, x[1], named_type(t, "Vector")->llvm), x[0].value);
  return NULL;
}

static Value emit_lane_numbers(Translator *t, const Operand *x) {
  (void)x;
  Value numbers = LLVMConstNull(named_type(t, "Vector")->llvm);
  for (int i = 0; i < t->lanes; ++i)
    numbers = ir_set_lane(t->ir, numbers, i, LLVMConstReal(ir_element_type(numbers), i));
  return numbers;
}

static Value emit_sum_lanes(Translator *t, const Operand *x) {
  Value sum = x[0].value;
  for (int half = t->lanes / 2; half > 0; half /= 2) {
    Value low = ir_pick_lanes(t->ir, sum, 0, 1, half);
    sum = ir_binary(t->ir, LLVMFAdd, low, ir_pick_lanes(t->ir, sum, half, 1, half));
  }
  return sum;
}

static Value emit_any_lane(Translator *t, const Operand *x) {
  return t->lanes > 1 ? ir_intrinsic(t->ir, "llvm.vector.reduce.or", IR_LIST(x[0].value))
                      : x[0].value;
}

static Value emit_fabs(Translator *t, const Operand *x) {
  return ir_intrinsic(t->ir, "llvm.fabs", IR_LIST(x[0].value));
}

static Value emit_sqrt(Translator *t, const Operand *x) {
  return ir_intrinsic(t->ir, "llvm.sqrt", IR_LIST(x[0].value));
}

// An infinity's bits are those of the exponent.
static Value emit_binade(Translator *t, const Operand *x) {
  const Ir *ir = t->ir;
  LLVMTypeRef word = ir_int_type(ir, 8 * hlo_type_bytes(t->real));
  Value exponent = ir_cast(ir, LLVMBitCast, ir_float_like(ir, x[0].value, INFINITY), word);
  Value bits = ir_binary(ir, LLVMAnd, ir_cast(ir, LLVMBitCast, x[0].value, word), exponent);
  return ir_cast(ir, LLVMBitCast, bits, LLVMTypeOf(x[0].value));
}

static Value emit_turn_square(Translator *t, const Operand *x) {
  Value *rows = ARENA_ARRAY(t->ir->arena, Value, t->lanes);
  for (int i = 0; i < t->lanes; ++i)
    rows[i] = ir_load(t->ir, t->real, t->lanes, address_in(t, x + 2, i, 0));
  turn_vectors(t->ir, rows, t->lanes, t->lanes);
  for (int i = 0; i < t->lanes; ++i) ir_store(t->ir, t->real, rows[i], address_in(t, x, i, 0));
  return NULL;
}

// The terms are the taps of a line axis, since those are the tile's loop with a run-time end.
static Value emit_subtract_tile(Translator *t, const Operand *x) {
  enum { ROWS, VECTORS, C, A = C + 2, A_PITCH, B, B_PITCH, DEPTH };
  const Ir *ir = t->ir;
  const int rows = (int)constant_of(x[ROWS].value), vectors = (int)constant_of(x[VECTORS].value);
  const Contraction product = {
      .input_type = t->real,
      .sum_type = t->real,
      .line_axes = {{.taps = 1, .dilation = 1, .input_pitch = 1}},
      .line_axis_count = 1,
      .row = {.outputs = rows, .inputs = rows, .taps = 1, .stride = 1, .dilation = 1},
      .depth = 1,
      .weights = {.type = t->real, .terms = 1, .given.term_pitch = constant_of(x[B_PITCH].value)},
      .tiling = {.lanes = t->lanes, .vectors = vectors}};
  const TileSums sums = emit_tile(ir, &(Tile){.contraction = &product,
                                              .segment = &(Segment){.rows = rows},
                                              .columns = vectors * t->lanes,
                                              .line_taps = {{ir_index(ir, 0), x[DEPTH].value}},
                                              .input = x[A].value,
                                              .row_pitch = x[A_PITCH].value,
                                              .weights = x[B].value});
  for (int i = 0; i < rows * vectors; ++i) {
    Value address = address_in(t, x + C, i / vectors, i % vectors * t->lanes);
    Value before = ir_load(ir, t->real, t->lanes, address);
    ir_store(ir, t->real, ir_binary(ir, LLVMFSub, before, sums.at[i / vectors][i % vectors]),
             address);
  }
  return NULL;
}

const Operand *call_machine(Translator *t, const char *name, const Operand *arguments) {
  static const struct {
    const char *name;
    Value (*emit)(Translator *t, const Operand *arguments);
  } FUNCTIONS[] = {{"any_lane", emit_any_lane},   {"binade", emit_binade},
                   {"fabs", emit_fabs},           {"lane_numbers", emit_lane_numbers},
                   {"load", emit_load},           {"sqrt", emit_sqrt},
                   {"store", emit_store},         {"subtract_tile", emit_subtract_tile},
                   {"sum_lanes", emit_sum_lanes}, {"turn_square", emit_turn_square}};
  for (int i = 0; i < COUNT_OF(FUNCTIONS); ++i) {
    if (strcmp(FUNCTIONS[i].name, name) != 0) continue;
    Operand *result = ARENA_NEW(t->ir->arena, Operand);
    Value value = FUNCTIONS[i].emit(t, arguments);
    if (value != NULL) *result = plain_operand(t, value);
    return result;
  }
  return NULL;
}
