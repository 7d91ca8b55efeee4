#include "compiler/codegen/cpu/turn.h"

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

// It takes as many perfect shuffles as the side has bits.
void turn_vectors(const Ir *ir, Value *rows, int count, int side) {
  // LLVM would take a shuffle with poison for a widening, which it cannot always select.
  for (int i = 0; i < side; ++i)
    rows[i] = i < count ? ir_pick_lanes(ir, ir_splat(ir, rows[i], side), 0, 1, side) : rows[i - 1];
  Value *pairs = ARENA_ARRAY(ir->arena, Value, side / 2);
  for (int done = 1; done < side; done *= 2) {
    for (int i = 0; i < side / 2; ++i)
      pairs[i] = weave_vectors(ir, IR_LIST(rows[i], rows[i + side / 2]));
    for (int i = 0; i < side; ++i) rows[i] = ir_pick_lanes(ir, pairs[i / 2], i % 2 * side, 1, side);
  }
}
