#ifndef KILN_BENCH_CUDA_COMPARE_H_
#define KILN_BENCH_CUDA_COMPARE_H_

#include "runtime/runtime.h"

// Says on stderr what is wrong. Integers must be exact, except by the last of the rules:
//   "cpu": each float is within a share of the largest, which TF32 would miss. An f32
//     whose bits are all set stands for any finite value.
//   "conformance": each is within a share of the largest plus itself, as those cases ask.
//   "norm SHARE": the error's norm is within that share of the tensor's.
bool is_right(const char *rule, const KilnTensor *tensor, const void *got, const void *want);

#endif
