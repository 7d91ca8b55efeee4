// Sizes a contraction's register tile and cache blocks.
#ifndef KILN_COMPILER_SELECT_TILING_H_
#define KILN_COMPILER_SELECT_TILING_H_

#include "compiler/select/contraction.h"

Tiling select_tiling(const Contraction *contraction, const Device *device, Arena *arena);

#endif
