// Maps the file that --out_weights wrote, on a system that has POSIX's mmap.
#ifndef KILN_RUNTIME_WEIGHTS_FILE_H_
#define KILN_RUNTIME_WEIGHTS_FILE_H_

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Pages are read as a run first needs them, and processes share them. On a failure errno says why,
// and the data is null, for which init returns KILN_WEIGHTS_MISSING.
KilnBytes kiln_map_weights(const char *path);
// Call it once every instance that uses them is destroyed. It accepts a failure's result.
void kiln_unmap_weights(KilnBytes weights);

#ifdef __cplusplus
}
#endif

#endif
