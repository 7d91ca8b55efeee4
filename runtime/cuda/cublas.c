#include "runtime/cuda/handles.h"
#include "runtime/cuda/libraries.h"

enum { WORKSPACE_BYTES = 32 << 20 };  // What NVIDIA advises for its largest GPUs.

// The partial sums of a split product have the result's type, so these never round one to 16 bits.
static const struct {
  int operands, compute;
} TYPES[] = {
    [KILN_FACTORS_F32] = {KILN_CUDA_R_32F, KILN_CUBLAS_COMPUTE_32F},
    [KILN_FACTORS_TF32] = {KILN_CUDA_R_32F, KILN_CUBLAS_COMPUTE_32F_FAST_TF32},
    [KILN_FACTORS_BF16] = {KILN_CUDA_R_16BF, KILN_CUBLAS_COMPUTE_32F},
    [KILN_FACTORS_F16] = {KILN_CUDA_R_16F, KILN_CUBLAS_COMPUTE_32F},
    [KILN_FACTORS_F64] = {KILN_CUDA_R_64F, KILN_CUBLAS_COMPUTE_64F},
};

bool kiln_gemm_prepare(KilnGpu *gpu) {
  if (gpu->workspace_bytes < WORKSPACE_BYTES) gpu->workspace_bytes = WORKSPACE_BYTES;
  return gpu->cublas || kiln_handle_take(gpu, KILN_CUBLAS);
}

// A new stream resets the workspace, and without one cuBLAS would allocate during a capture.
bool kiln_cublas_use_stream(KilnGpu *gpu) {
  return !gpu->cublas ||
         (CUBLAS(cublasSetStream, gpu->cublas, gpu->stream) &&
          CUBLAS(cublasSetWorkspace, gpu->cublas, workspace_of(gpu), WORKSPACE_BYTES));
}

static int operation_for(const KilnMatrixLayout *layout) {
  return layout->is_column_major ? KILN_CUBLAS_OP_T : KILN_CUBLAS_OP_N;
}

// cuBLAS is column-major, so it sees each matrix transposed, and is asked for right * left.
bool kiln_gemm_run(KilnGpu *gpu, const KilnThunk *thunk) {
  const KilnGemm *g = &thunk->as.gemm;
  const bool is_double = g->factors == KILN_FACTORS_F64;
  const int type = TYPES[g->factors].operands;
  return CUBLAS(cublasGemmStridedBatchedEx, gpu->cublas, operation_for(&g->right),
                operation_for(&g->left), (int)g->columns, (int)g->rows, (int)g->depth,
                factor_of(is_double, 1), thunk_pointer(gpu, thunk, 1), type,
                (int)g->right.line_step, g->right.batch_step, thunk_pointer(gpu, thunk, 0), type,
                (int)g->left.line_step, g->left.batch_step, factor_of(is_double, 0),
                thunk_pointer(gpu, thunk, 2), is_double ? KILN_CUDA_R_64F : KILN_CUDA_R_32F,
                (int)g->columns, g->rows * g->columns, (int)g->batches, TYPES[g->factors].compute,
                KILN_CUBLAS_GEMM_DEFAULT);
}
