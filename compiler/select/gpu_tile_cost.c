#include "compiler/select/gpu_tile_cost.h"

#include <math.h>

#include "compiler/select/gpu.h"
#include "compiler/support/integer.h"

static int loads_of_a_thread(const GpuTiling *t, FactorSide side) {
  return (int)ceil_div(stage_loads(t, side), tile_threads(t));
}

int staged_registers(const GpuTiling *t, FactorSide side) {
  const int bytes = t->load_lanes[side] * hlo_type_bytes(hlo_type(t->instruction->operands[side]));
  return loads_of_a_thread(t, side) * (int)ceil_div(bytes, 4);
}

double gpu_tile_cycles(const GpuTiling *t, const Device *device) {
  const int threads = tile_threads(t), sums = t->thread_rows * t->thread_quads * QUAD;
  const double warps = threads / 32.0;
  const int registers = 24 + sums + 4 * t->thread_rows + 8 * t->thread_quads +
                        2 * (staged_registers(t, LEFT) + staged_registers(t, RIGHT));
  const int64_t resident = min_int(min_int(65536 / (threads * registers), 2048 / threads),
                                   (227 << 10) / (tile_shared_bytes(t) + 1024));
  if (resident == 0) return INFINITY;
  const double reads = t->slice_terms * (t->thread_rows / 4.0 + t->thread_quads);
  const double loads = loads_of_a_thread(t, LEFT) + loads_of_a_thread(t, RIGHT);
  const double bytes = 4.0 * stage_terms(t) * (tile_rows(t) + tile_columns(t));
  const double issue = t->slice_terms * sums + reads + 10 * loads + 20;
  const double busy = fmax(fmax(warps * issue / 4, warps * reads * 2 + bytes / 64), bytes / 32);
  const double blocks = (double)ceil_div(tile_blocks(t), device->gpu.multiprocessors),
               waves = ceil(blocks / (double)resident);
  const double stages = (double)stages_of_a_part(t);
  const double stage = fmax(fmax(blocks * busy, waves * 700), waves * 1.5 * issue) + waves * 60;
  const double ending = blocks * warps * sums * (t->slices > 1 ? 2.5 : 1.5);
  const double outputs = (double)t->groups * (double)t->rows * (double)t->columns;
  return stages * stage + waves * 1200 + ending +
         (t->parts > 1 ? 3500 + outputs * (double)t->parts * 8 / 2000 : 0);
}
