// The kernels of each kind. Each adds its functions to the module, and its launches to the code.
#ifndef KILN_COMPILER_CODEGEN_CUDA_KERNELS_H_
#define KILN_COMPILER_CODEGEN_CUDA_KERNELS_H_

#include "compiler/codegen/cuda/threads.h"

void emit_element_kernel(GpuCode *code);
void emit_prefix_rows(GpuCode *code);
void emit_plain_contraction(GpuCode *code);
void emit_tiled_contraction(GpuCode *code);
void emit_depthwise(GpuCode *code);
void emit_team_reduction(GpuCode *code);
void emit_attention(GpuCode *code);
void emit_ordered_scatter(GpuCode *code);
void emit_atomic_scatter(GpuCode *code);
void emit_last_wins_scatter(GpuCode *code);  // Its scratch must be zeros.
void emit_block_loop(GpuCode *code);
void emit_bitonic_sort(GpuCode *code);
void emit_row_group(GpuCode *code);
void emit_top_k(GpuCode *code);

// HLO has variances where cuDNN has inverse deviations. Training's third result is converted in
// place after the call, and the gradient's operand into the scratch before it.
void emit_variance_conversion(GpuCode *code);

// One element of a dot or convolution that no library computes.
Value emit_contraction_element(Emitter *e, const Hlo *contraction, const Index *index);
// The input that a tap of a group's filter reads for an output. Clears `is_inside` for padding.
Index *convolved_pixel(const Emitter *e, const Hlo *convolution, const Index *output,
                       const Index *tap, Affine group, Value *is_inside);
// The body's root, from the contraction's sums. An epilogue keeps positions, so they share an
// offset.
Value emit_after_sums(Emitter *e, const Hlo *contraction, Affine offset, Value sums);

#endif
