#include "compiler/codegen/cuda/row_team.h"

#include "compiler/support/integer.h"

// Small blocks spread a few rows over more of the GPU.
enum { LEAST_BLOCK_THREADS = 128 };

TeamMember begin_row_teams(GpuCode *code, RowTeam team) {
  const Ir *ir = code->ir;
  const int together = team.size * team.spacing;
  const int threads = together > WARP_THREADS ? together : LEAST_BLOCK_THREADS;
  const int rows_in_block = threads / team.size;
  TeamMember m = {.ir = ir,
                  .team = team,
                  .thread = begin_blocks_early(code, ceil_div(team.rows, rows_in_block), threads)};
  Value row = m.thread.block;
  m.neighbour = ir_with_int(ir, LLVMURem, m.thread.in_block, team.spacing);
  m.number = ir_with_int(ir, LLVMUDiv, m.thread.in_block, team.spacing);
  if (threads > together) {
    row = ir_with_int(ir, LLVMUDiv, m.thread.number, together);
    m.number = ir_with_int(ir, LLVMURem, m.number, team.size);
  }
  row = ir_times_plus(ir, row, team.spacing, m.neighbour);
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

// Partners fold the same two values, so in the end each `width` members agree.
static void combine_in_warp(const TeamMember *m, const Combination *c, Value *values, int width) {
  Value *other = ARENA_ARRAY(m->ir->arena, Value, c->count);
  for (int distance = 1; distance < width; distance *= 2) {
    for (int i = 0; i < c->count; ++i)
      other[i] = emit_shuffle_xor(m->ir, values[i], distance * m->team.spacing);
    c->combine(m->ir, values, other, c->context);
  }
}

static Value place_of_warp(const TeamMember *m, Value array, HloType type, Value warp) {
  return ir_offset(m->ir, array, type, ir_times_plus(m->ir, warp, m->team.spacing, m->neighbour));
}

// Returns the arrays. A loop uses two halves of them in turn, so one barrier a trip is enough.
static const Value *share_with_block(const TeamMember *m, const Combination *c, const Value *values,
                                     Value trip) {
  const Ir *ir = m->ir;
  const int in_warp = WARP_THREADS / m->team.spacing;
  const int64_t places = (int64_t)m->team.size / in_warp * m->team.spacing;
  Value *shared = ARENA_ARRAY(ir->arena, Value, c->count);
  for (int i = 0; i < c->count; ++i) {
    shared[i] = declare_shared_elements(ir, c->types[i], trip == NULL ? places : 2 * places);
    if (trip == NULL) continue;
    shared[i] = ir_offset(ir, shared[i], c->types[i],
                          ir_with_int(ir, LLVMMul, ir_with_int(ir, LLVMAnd, trip, 1), places));
  }
  LLVMBasicBlockRef after =
      ir_begin_if(ir, is_below(ir, ir_with_int(ir, LLVMURem, m->number, in_warp), 1));
  Value warp = ir_with_int(ir, LLVMUDiv, m->number, in_warp);
  for (int i = 0; i < c->count; ++i)
    ir_store(ir, c->types[i], values[i], place_of_warp(m, shared[i], c->types[i], warp));
  ir_end_if(ir, after);
  emit_barrier(ir);
  return shared;
}

// Each warp first combines its own members, and then what all the warps have found.
void combine_in_team(const TeamMember *m, const Combination *c, Value *values, Value trip) {
  const Ir *ir = m->ir;
  const int in_warp = WARP_THREADS / m->team.spacing, warps = m->team.size / in_warp;
  combine_in_warp(m, c, values, (int)min_int(m->team.size, in_warp));
  if (warps <= 1) return;
  const Value *shared = share_with_block(m, c, values, trip);
  const int width = (int)min_int(power_of_two_from(warps), in_warp);
  Value *other = ARENA_ARRAY(ir->arena, Value, c->count);
  for (int first = 0; first < warps; first += width) {
    Value warp = ir_with_int(ir, LLVMAdd, ir_with_int(ir, LLVMURem, m->number, width), first);
    for (int i = 0; i < c->count; ++i) {
      Value place = place_of_warp(m, shared[i], c->types[i], ir_at_most(ir, warp, warps - 1));
      (first == 0 ? values : other)[i] = ir_select(
          ir, is_below(ir, warp, warps), ir_load(ir, c->types[i], 1, place), c->neutral[i]);
    }
    if (first > 0) c->combine(ir, values, other, c->context);
  }
  combine_in_warp(m, c, values, width);
}
