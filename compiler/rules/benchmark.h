// For the test and the benchmark that tf_library generates.
#ifndef KILN_COMPILER_RULES_BENCHMARK_H_
#define KILN_COMPILER_RULES_BENCHMARK_H_

#include "kiln/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Runs each function for that long, and at least once. Prints the times, or why it could not.
bool kiln_benchmark(KilnInstance *instance, double seconds);

#ifdef __cplusplus
}
#endif

#endif
