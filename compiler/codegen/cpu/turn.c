#include "compiler/codegen/cpu/turn.h"

#include <llvm-c/Target.h>

#include "compiler/support/integer.h"

Value weave_vectors(const Ir *ir, const Value *vectors, int count) {
  const int lanes = ir_lanes(vectors[0]);
  Value all = ir_concatenate(ir, vectors, count);
  if (lanes == 1 || count == 1) return all;
  Value *mask = ARENA_ARRAY(ir->arena, Value, lanes * count);
  for (int i = 0; i < lanes * count; ++i) {
    mask[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)(i % count * lanes + i / count), false);
  }
  return LLVMBuildShuffleVector(ir->builder, all, LLVMGetPoison(LLVMTypeOf(all)),
                                LLVMConstVector(mask, (unsigned)(lanes * count)), "");
}

// A perfect shuffle of two vectors' units, within each span of their lanes. It gives one half.
static Value shuffle_units(const Ir *ir, Value a, Value b, int unit, int span, int half) {
  const int lanes = ir_lanes(a);
  Value *mask = ARENA_ARRAY(ir->arena, Value, lanes);
  for (int i = 0; i < lanes; ++i) {
    const int turn = i % span / unit;
    const int lane = i / span * span + half * span / 2 + turn / 2 * unit + i % unit;
    mask[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)(turn % 2 * lanes + lane), false);
  }
  return LLVMBuildShuffleVector(ir->builder, a, b, LLVMConstVector(mask, (unsigned)lanes), "");
}

// Transposes the squares of units that each span has in the rows 0, unit, 2 * unit, ... It takes
// as many perfect shuffles as their side has bits.
static void turn_units(const Ir *ir, Value *rows, int unit, int span) {
  const int side = span / unit;
  Value *next = ARENA_ARRAY(ir->arena, Value, side);
  for (int done = 1; done < side; done *= 2) {
    for (int i = 0; i < side; ++i) {
      next[i] =
          shuffle_units(ir, rows[i / 2 * unit], rows[(i / 2 + side / 2) * unit], unit, span, i % 2);
    }
    for (int i = 0; i < side; ++i) rows[i * unit] = next[i];
  }
}

// Wide vectors are made of parts of 16 bytes, and a shuffle is one instruction if it either stays
// within those or moves them whole. So it turns each square of a part's width, and then the
// squares.
void turn_vectors(const Ir *ir, Value *rows, int count, int side) {
  enum { PART_BITS = 128 };
  // LLVM would take a shuffle with poison for a widening, which it cannot always select.
  for (int i = 0; i < side; ++i)
    rows[i] = i < count ? ir_pick_lanes(ir, ir_splat(ir, rows[i], side), 0, 1, side) : rows[i - 1];
  const int64_t bits =
      (int64_t)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir->module), ir_element_type(rows[0]));
  const int part = (int)clamp_int(PART_BITS / bits, 1, side);
  for (int i = 0; i < side; i += part) turn_units(ir, rows + i, 1, part);
  for (int i = 0; i < part; ++i) turn_units(ir, rows + i, part, side);
}
