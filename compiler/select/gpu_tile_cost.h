// How long a GPU takes over a tiled contraction.
#ifndef KILN_COMPILER_SELECT_GPU_TILE_COST_H_
#define KILN_COMPILER_SELECT_GPU_TILE_COST_H_

#include "compiler/select/gpu_tiling.h"

// What a thread needs to hold its share of an operand's next stage.
int staged_registers(const GpuTiling *t, FactorSide side);
double gpu_tile_cycles(const GpuTiling *t, const Device *device);

#endif
