// Which sorts a GPU replaces by picking the first few elements one at a time.
#ifndef KILN_COMPILER_PASSES_TOP_K_H_
#define KILN_COMPILER_PASSES_TOP_K_H_

#include <stdbool.h>
#include <stdint.h>

enum { MOST_TOP_K_ARRAYS = 4 };

// Each pick takes about as long as a stage of a sort, and a block keeps the row in its registers.
static inline bool suits_top_k_kernel(int64_t count, int64_t length) {
  return count >= 1 && count <= 32 && length <= 16384;
}

#endif
