// Spreads independent pieces of work over threads.
#ifndef KILN_COMPILER_SUPPORT_PARALLEL_H_
#define KILN_COMPILER_SUPPORT_PARALLEL_H_

#include <stdint.h>

// Calls work(context, i) for each i below `count`, starting them in order, and waits for all. At
// most `jobs` threads take part, the caller included; 0 means one for each CPU that it may use.
void run_in_parallel(int count, int64_t jobs, void (*work)(void *context, int i), void *context);

#endif
