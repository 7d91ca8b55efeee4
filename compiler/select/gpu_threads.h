// How a GPU's threads share the elements and rows of a kernel.
#ifndef KILN_COMPILER_SELECT_GPU_THREADS_H_
#define KILN_COMPILER_SELECT_GPU_THREADS_H_

#include "compiler/select/kernel.h"

// How many neighbouring elements a thread takes, in a kernel of elements, a pad, a concatenation or
// an update. Only in the first may some be left over.
int choose_thread_lanes(const Kernel *kernel, const Device *device);

// For a row group.
RowTeam choose_group_team(const Kernel *kernel, const Device *device);

// Returns false, and changes nothing, unless the body is a sort with slices of its first elements.
bool select_top_k(Kernel *kernel, const Device *device);

#endif
