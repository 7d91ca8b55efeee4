#include "compiler/codegen/cuda/row_team.h"

#include "compiler/support/integer.h"

// Small blocks spread a few rows over more of the GPU.
enum { LEAST_BLOCK_THREADS = 128 };

TeamMember begin_row_teams(GpuCode *code, RowTeam team) {
  const Ir *ir = code->ir;
  const int threads = team.size > WARP_THREADS ? team.size : LEAST_BLOCK_THREADS;
  const int rows_in_block = threads / team.size;
  TeamMember m = {.ir = ir,
                  .team = team,
                  .thread = begin_blocks_early(code, ceil_div(team.rows, rows_in_block), threads)};
  Value row = m.thread.block;
  m.number = m.thread.in_block;
  if (rows_in_block > 1) {
    row = ir_with_int(ir, LLVMUDiv, m.thread.number, team.size);
    m.number = ir_with_int(ir, LLVMURem, m.number, team.size);
  }
  const bool is_ragged = team.rows % rows_in_block != 0;
  m.has_row = is_ragged ? is_below(ir, row, team.rows) : LLVMConstAllOnes(ir_int_type(ir, 1));
  m.row = affine_variable(is_ragged ? ir_at_most(ir, row, team.rows - 1) : row, team.rows);
  return m;
}

Affine slot_position(const TeamMember *m, Value slot, Value *exists) {
  const Ir *ir = m->ir;
  const RowTeam team = m->team;
  const int64_t vectors = team.length / team.lanes;
  const int64_t last = LLVMIsConstant(slot) ? LLVMConstIntGetSExtValue(slot) : team.slots - 1;
  Affine vector = affine_add(ir, affine_variable(m->number, team.size), team.size,
                             affine_variable(slot, team.slots));
  *exists = LLVMConstAllOnes(ir_int_type(ir, 1));
  if ((last + 1) * team.size > vectors) {
    Value number = affine_value(ir, &vector);
    *exists = is_below(ir, number, vectors);
    vector = affine_variable(ir_at_most(ir, number, vectors - 1), vectors);
  }
  return affine_add(ir, affine_lanes(team.lanes), team.lanes, vector);
}

// Partners fold the same two values, so in the end each group of `width` threads agrees.
static void combine_in_warp(const Ir *ir, const Combination *c, Value *values, int width) {
  Value *other = ARENA_ARRAY(ir->arena, Value, c->count);
  for (int distance = 1; distance < width; distance *= 2) {
    for (int i = 0; i < c->count; ++i) other[i] = emit_shuffle_xor(ir, values[i], distance);
    c->combine(ir, values, other, c->context);
  }
}

// A loop uses two halves of the shared memory in turn, so one barrier a trip is enough.
void combine_in_team(const TeamMember *m, const Combination *c, Value *values, Value trip) {
  const Ir *ir = m->ir;
  combine_in_warp(ir, c, values, (int)min_int(m->team.size, WARP_THREADS));
  const int warps = m->team.size / WARP_THREADS;
  if (warps <= 1) return;
  Value half = trip == NULL ? ir_index(ir, 0) : ir_with_int(ir, LLVMAnd, trip, 1);
  Value *shared = ARENA_ARRAY(ir->arena, Value, c->count);
  for (int i = 0; i < c->count; ++i) {
    shared[i] = ir_offset(ir, declare_shared_elements(ir, c->types[i], 2L * warps), c->types[i],
                          ir_with_int(ir, LLVMMul, half, warps));
  }
  LLVMBasicBlockRef after =
      ir_begin_if(ir, is_below(ir, ir_with_int(ir, LLVMURem, m->number, WARP_THREADS), 1));
  Value own = ir_with_int(ir, LLVMUDiv, m->number, WARP_THREADS);
  for (int i = 0; i < c->count; ++i)
    ir_store(ir, c->types[i], values[i], ir_offset(ir, shared[i], c->types[i], own));
  ir_end_if(ir, after);
  emit_barrier(ir);
  const int width = (int)power_of_two_from(warps);
  Value warp = ir_with_int(ir, LLVMURem, m->number, width);
  for (int i = 0; i < c->count; ++i) {
    Value address = ir_offset(ir, shared[i], c->types[i], ir_at_most(ir, warp, warps - 1));
    values[i] = ir_select(ir, is_below(ir, warp, warps), ir_load(ir, c->types[i], 1, address),
                          c->neutral[i]);
  }
  combine_in_warp(ir, c, values, width);
}
