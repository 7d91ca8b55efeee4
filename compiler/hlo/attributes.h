// What an instruction holds besides its opcode, operands and shape. The names and meanings are
// XLA's. Attributes behind a pointer are in the module's arena, immutable and shared by clones.
#ifndef KILN_COMPILER_HLO_ATTRIBUTES_H_
#define KILN_COMPILER_HLO_ATTRIBUTES_H_

#include "compiler/hlo/shape.h"

typedef enum HloDirection { HLO_EQ, HLO_NE, HLO_LT, HLO_LE, HLO_GT, HLO_GE } HloDirection;

typedef struct HloComparison {
  HloDirection direction;
  bool total_order;  // For floats: -NaN < -inf < -0 < +0 < inf < NaN.
} HloComparison;

typedef struct HloSlice {
  Dims starts, limits, strides;
} HloSlice;

typedef struct HloPadding {
  Dims low, high, interior;  // Low and high may be negative.
} HloPadding;

// All lists have one entry a windowed dimension. Padding may be negative.
typedef struct HloWindow {
  Dims sizes, strides, pad_low, pad_high, base_dilation, window_dilation;
} HloWindow;

// How many bits of its operands a dot or convolution must multiply. Whatever loses this fact falls
// back to the first case, which is always right.
typedef enum HloPrecision {
  HLO_FULL_PRECISION,     // The model asks for it, or it is part of one of kiln's own formulas.
  HLO_DEFAULT_PRECISION,  // The same, unless a flag makes it one of the next two.
  HLO_MAY_ROUND_TO_TF32,
  HLO_MAY_ROUND_TO_BF16,
  // Both operands have only values of that type, even where they have been widened.
  HLO_HOLDS_BF16,
  HLO_HOLDS_F16,
} HloPrecision;

typedef struct HloDotDims {
  Dims lhs_batch, lhs_contracting, rhs_batch, rhs_contracting;
} HloDotDims;

// Each layout lists dimension numbers by role, so NHWC and HWIO are the identity:
// input and output (batch, spatial..., feature); kernel (spatial..., input, output).
typedef struct HloConvolution {
  Dims input_layout, kernel_layout, output_layout;
  HloWindow window;  // Over the spatial dimensions.
  int64_t feature_groups, batch_groups;
  bool is_library_call;  // A GPU's last passes give it to cuDNN. HLO text does not say so.
} HloConvolution;

// How gather and scatter map an index array to windows of the operand.
typedef struct HloIndexing {
  Dims window_dims;     // offset_dims, update_window_dims
  Dims collapsed_dims;  // collapsed_slice_dims, inserted_window_dims
  Dims index_map;       // start_index_map, scatter_dims_to_operand_dims
  int64_t index_vector_dim;
  Dims slice_sizes;  // Gather only.
} HloIndexing;

typedef struct HloBatchNorm {
  float epsilon;
  int feature_index;
} HloBatchNorm;

typedef enum HloFftType { HLO_FFT_FORWARD, HLO_IFFT, HLO_RFFT, HLO_IRFFT } HloFftType;

typedef enum HloTransposeA { HLO_NO_TRANSPOSE, HLO_TRANSPOSE_A, HLO_ADJOINT_A } HloTransposeA;

typedef struct HloTriangular {
  bool lower;  // All that cholesky uses.
  bool left_side, unit_diagonal;
  HloTransposeA transpose_a;
} HloTriangular;

// Each has the operands and results of its function in routines/routines.h, for a batch of real or
// complex matrices.
typedef enum HloDecomposition {
  HLO_LU,
  HLO_QR,
  HLO_QR_PRODUCT,
  HLO_EIGENVALUES,
  HLO_EIGH,
  HLO_SINGULAR_VALUES,
  HLO_THIN_SVD,
  HLO_FULL_SVD,
} HloDecomposition;

// kLoop, kInput (around a reduction) and kOutput (a dot or convolution with its epilogue).
typedef enum HloFusionKind { HLO_LOOP_FUSION, HLO_INPUT_FUSION, HLO_OUTPUT_FUSION } HloFusionKind;

typedef union HloAttributes {
  struct HloLiteral *literal;         // constant: an array; the instruction owns one reference
  int64_t number;                     // parameter, get-tuple-element; while: trip count or -1
  HloComparison comparison;           // compare
  const HloSlice *slice;              // slice
  const HloPadding *padding;          // pad
  const HloWindow *window;            // reduce-window, select-and-scatter
  const HloDotDims *dot;              // dot
  const HloConvolution *convolution;  // convolution
  const HloIndexing *indexing;        // gather, scatter
  HloBatchNorm batch_norm;            // batch-norm-*
  HloFftType fft_type;                // fft, fft-step
  HloTriangular triangular;           // cholesky, triangular-solve
  HloDecomposition decomposition;     // decompose
  HloFusionKind fusion_kind;          // fusion
} HloAttributes;

// A window of those sizes with strides and dilations of 1 and no padding.
HloWindow hlo_plain_window(Dims sizes);
// The window with which a reduce-window takes each prefix, or each suffix, along a dimension.
HloWindow hlo_running_window(Dims sizes, int64_t dimension, bool takes_suffixes);
// The number of positions that the window takes along one of its dimensions.
int64_t hlo_window_output_size(const HloWindow *window, int dimension, int64_t input_size);

#endif
