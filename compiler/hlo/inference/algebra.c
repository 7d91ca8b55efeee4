#include "compiler/hlo/fft_step.h"
#include "compiler/hlo/inference/rules.h"
#include "compiler/support/integer.h"

static bool check_paired_sizes(Inference *in, const char *what, Dims lhs, Dims rhs) {
  const Dims lhs_sizes = dims_select(hlo_dims(in->operands[0]), lhs);
  const Dims rhs_sizes = dims_select(hlo_dims(in->operands[1]), rhs);
  REQUIRE(in, dims_equal(lhs_sizes, rhs_sizes), "the %s sizes %s and %s differ", what,
          dims_string(in->arena, lhs_sizes), dims_string(in->arena, rhs_sizes));
  return true;
}

static Dims other_sizes(const Hlo *x, Dims dimensions) {
  return dims_select(hlo_dims(x), dims_complement(hlo_rank(x), dimensions));
}

// Integers, and two operands of one 16-bit float type, may be summed in a wider type, to which both
// are then converted.
static bool sums_wider(const Inference *in) {
  const HloType sum = in->result.type, left = hlo_type(in->operands[0]);
  if (sum == HLO_F32) return hlo_type_widened(left) == sum && hlo_type(in->operands[1]) == left;
  bool is_wider = sum == HLO_S32 || sum == HLO_S64;
  for (int i = 0; i < 2; ++i) {
    const HloType type = hlo_type(in->operands[i]);
    is_wider &= hlo_type_is(type, HLO_KIND_INTEGER) && hlo_type_bytes(type) <= hlo_type_bytes(sum);
  }
  return is_wider;
}

static bool check_factor_types(Inference *in) {
  return sums_wider(in) || check_same_type(in, in->operands[0], in->operands[1]);
}

static HloType sum_type(const Inference *in) {
  return sums_wider(in) ? in->result.type : hlo_type(in->operands[0]);
}

bool infer_dot(Inference *in) {
  const HloDotDims *dot = in->instruction->attributes.dot;
  const Hlo *lhs = in->operands[0];
  const Hlo *rhs = in->operands[1];
  const Dims lhs_paired = dims_concat(dot->lhs_batch, dot->lhs_contracting);
  const Dims rhs_paired = dims_concat(dot->rhs_batch, dot->rhs_contracting);
  if (!check_factor_types(in) ||
      !check_dimensions(in, "left dimensions", lhs_paired, hlo_rank(lhs)) ||
      !check_dimensions(in, "right dimensions", rhs_paired, hlo_rank(rhs)) ||
      !check_paired_sizes(in, "batch", dot->lhs_batch, dot->rhs_batch) ||
      !check_paired_sizes(in, "contracted", dot->lhs_contracting, dot->rhs_contracting)) {
    return false;
  }
  const Dims kept = dims_concat(other_sizes(lhs, lhs_paired), other_sizes(rhs, rhs_paired));
  return inference_yield(in, sum_type(in),
                         dims_concat(dims_select(hlo_dims(lhs), dot->lhs_batch), kept));
}

// `input` and `kernel` are sizes by role.
static bool check_groups(Inference *in, Dims input, Dims kernel) {
  const HloConvolution *convolution = in->instruction->attributes.convolution;
  const int64_t feature_groups = convolution->feature_groups;
  const int64_t batch_groups = convolution->batch_groups;
  const int64_t features = input.at[input.count - 1];
  const int64_t kernel_inputs = kernel.at[kernel.count - 2];
  const int64_t outputs = kernel.at[kernel.count - 1];
  REQUIRE(in, feature_groups > 0 && batch_groups > 0, "group counts must be positive");
  REQUIRE(in, feature_groups == 1 || batch_groups == 1,
          "it cannot group both features and batches");
  REQUIRE(in, features % feature_groups == 0 && features / feature_groups == kernel_inputs,
          "the input has %" PRId64 " features, but the kernel takes %" PRId64
          " group(s) of %" PRId64,
          features, feature_groups, kernel_inputs);
  REQUIRE(in, outputs % (feature_groups * batch_groups) == 0,
          "%" PRId64 " output features do not divide into %" PRId64 " groups", outputs,
          feature_groups * batch_groups);
  REQUIRE(in, input.at[0] % batch_groups == 0, "the batch does not divide into %" PRId64 " groups",
          batch_groups);
  return true;
}

bool infer_convolution(Inference *in) {
  const HloConvolution *convolution = in->instruction->attributes.convolution;
  const int rank = hlo_rank(in->operands[0]);
  REQUIRE(in, rank >= 2 && hlo_rank(in->operands[1]) == rank,
          "the ranks must be equal, and at least 2");
  if (!check_factor_types(in) ||
      !check_permutation(in, "input layout", convolution->input_layout, rank) ||
      !check_permutation(in, "kernel layout", convolution->kernel_layout, rank) ||
      !check_permutation(in, "output layout", convolution->output_layout, rank)) {
    return false;
  }
  const Dims input = dims_select(hlo_dims(in->operands[0]), convolution->input_layout);
  const Dims kernel = dims_select(hlo_dims(in->operands[1]), convolution->kernel_layout);
  Dims output = dims_slice(input, 1, rank - 1);
  if (!check_groups(in, input, kernel) || !check_window(in, &convolution->window, &output))
    return false;
  REQUIRE(in, dims_equal(convolution->window.sizes, dims_slice(kernel, 0, rank - 2)),
          "the window %s does not match the kernel",
          dims_string(in->arena, convolution->window.sizes));
  output = dims_insert(output, 0, input.at[0] / convolution->batch_groups);
  dims_push(&output, kernel.at[rank - 1]);
  return inference_yield(in, sum_type(in),
                         dims_select(output, dims_inverse(convolution->output_layout)));
}

bool infer_batch_norm(Inference *in) {
  const HloOpcode opcode = in->instruction->opcode;
  const Hlo *x = in->operands[0];
  const int feature = in->instruction->attributes.batch_norm.feature_index;
  if (!check_dimensions(in, "feature index", DIMS(feature), hlo_rank(x))) return false;
  const HloShape per_feature = hlo_array_shape(hlo_type(x), DIMS(hlo_dim(x, feature)));
  for (int i = 1; i < in->count; ++i) {
    const bool is_gradient = opcode == HLO_BATCH_NORM_GRAD && i == in->count - 1;
    const HloShape *expected = is_gradient ? &x->shape : &per_feature;
    REQUIRE(in, hlo_shape_equal(&in->operands[i]->shape, expected), "operand %d must be %s", i,
            hlo_shape_string(in->arena, expected));
  }
  in->result =
      opcode == HLO_BATCH_NORM_INFERENCE
          ? x->shape
          : hlo_tuple_shape(in->arena, (HloShape[]){x->shape, per_feature, per_feature}, 3);
  return true;
}

bool infer_fft(Inference *in) {
  const HloFftType kind = in->instruction->attributes.fft_type;
  const Dims lengths = in->instruction->dimensions;
  const Hlo *x = in->operands[0];
  const HloType type = hlo_type(x);
  const int batch_rank = hlo_rank(x) - lengths.count;
  REQUIRE(in, kind <= HLO_IRFFT, "there is no such transform");
  REQUIRE(in, lengths.count >= 1 && lengths.count <= 3 && batch_rank >= 0,
          "it transforms 1 to 3 of the operand's dimensions, not %d", lengths.count);
  REQUIRE(
      in,
      kind == HLO_RFFT ? type == HLO_F32 || type == HLO_F64 : hlo_type_is(type, HLO_KIND_COMPLEX),
      "this transform is not defined for %s", hlo_type_name(type));
  const Dims full = dims_concat(dims_slice(hlo_dims(x), 0, batch_rank), lengths);
  Dims half = full;
  const int64_t last = lengths.at[lengths.count - 1];
  half.at[half.count - 1] = last == 0 ? 0 : last / 2 + 1;
  REQUIRE(in, dims_equal(hlo_dims(x), kind == HLO_IRFFT ? half : full),
          "the operand does not match the lengths %s", dims_string(in->arena, lengths));
  if (kind == HLO_RFFT) return inference_yield(in, type == HLO_F32 ? HLO_C64 : HLO_C128, half);
  return inference_yield(in, kind == HLO_IRFFT ? hlo_type_component(type) : type, full);
}

bool infer_fft_step(Inference *in) {
  const HloFftType kind = in->instruction->attributes.fft_type;
  const Hlo *x = in->operands[0];
  const HloType type = in->result.type, part = hlo_type_component(hlo_type(x));
  REQUIRE(in, kind <= HLO_IRFFT, "there is no such transform");
  REQUIRE(in, (part == HLO_F32 || part == HLO_F64) && hlo_type_component(type) == part,
          "the parts of the operand and of the result must all be f32, or all f64");
  const bool takes_real = hlo_type(x) == part, gives_real = type == part;
  const bool is_on_rows = kind == HLO_RFFT || kind == HLO_IRFFT;
  REQUIRE(in, !(kind == HLO_RFFT && gives_real) && !(kind == HLO_IRFFT && takes_real),
          "the transform of a real signal must be complex");
  REQUIRE(in, hlo_rank(x) == (is_on_rows ? 2 : 4), "the operand must have %d dimensions",
          is_on_rows ? 2 : 4);
  const bool is_odd = takes_real && hlo_dim(x, -1) % 2 != 0;
  REQUIRE(in, hlo_element_count(x) > 0 && (!is_odd || kind == HLO_RFFT),
          "the operand must hold some whole complex numbers");
  Dims dims = hlo_complex_dims(&x->shape);
  const int64_t length = is_odd ? hlo_dim(x, 1) : dims.at[1] - (kind == HLO_IRFFT);
  const bool only_untangles = is_on_rows && !takes_real && !gives_real;
  REQUIRE(in,
          length > 1 && (only_untangles || (length <= HLO_LONGEST_FFT_STEP &&
                                            largest_prime_factor(length) <= HLO_LARGEST_FFT_PRIME)),
          "a step cannot have the length %" PRId64, length);
  dims = is_on_rows ? DIMS(dims.at[0], dims.at[1] + (kind == HLO_RFFT ? 1 : -1))
                    : DIMS(dims.at[0], dims.at[2], length, dims.at[3]);
  if (gives_real) dims.at[dims.count - 1] *= 2;
  return inference_yield(in, type, dims);
}

static bool check_square(Inference *in, const Hlo *a) {
  REQUIRE(in, hlo_rank(a) >= 2 && hlo_dim(a, -1) == hlo_dim(a, -2), "the matrix must be square");
  return true;
}

bool infer_cholesky(Inference *in) {
  in->result = in->operands[0]->shape;
  return check_square(in, in->operands[0]);
}

bool infer_triangular_solve(Inference *in) {
  const HloTriangular options = in->instruction->attributes.triangular;
  const Hlo *a = in->operands[0];
  const Hlo *rhs = in->operands[1];
  const int rank = hlo_rank(a);
  if (!check_square(in, a) || !check_same_type(in, a, rhs)) return false;
  REQUIRE(in, options.transpose_a <= HLO_ADJOINT_A, "there is no such transposition");
  REQUIRE(in,
          hlo_rank(rhs) == rank && dims_equal(dims_slice(hlo_dims(a), 0, rank - 2),
                                              dims_slice(hlo_dims(rhs), 0, rank - 2)),
          "the batch dimensions differ");
  REQUIRE(in, hlo_dim(rhs, options.left_side ? -2 : -1) == hlo_dim(a, -1),
          "the right-hand side does not match the matrix");
  in->result = rhs->shape;
  return true;
}

static bool infer_qr_product(Inference *in, Dims batch) {
  const Hlo *a = in->operands[0], *taus = in->operands[1];
  const int64_t count = hlo_dim(taus, -1);
  REQUIRE(in, dims_equal(hlo_dims(taus), dims_concat(batch, DIMS(count))),
          "the batch dimensions differ");
  REQUIRE(in, count <= hlo_dim(a, -1) && hlo_dim(a, -1) <= hlo_dim(a, -2),
          "it needs no more reflections than columns, and no more columns than rows");
  in->result = a->shape;
  return check_same_type(in, a, taus);
}

bool infer_decompose(Inference *in) {
  const HloDecomposition kind = in->instruction->attributes.decomposition;
  const int operands = kind == HLO_QR_PRODUCT ? 2 : 1;
  REQUIRE(in, in->count == operands, "it takes %d operands", operands);
  const Hlo *a = in->operands[0];
  const HloType type = hlo_type(a);
  REQUIRE(in, hlo_rank(a) >= 2 && hlo_type_widened(type) == type,
          "it takes matrices of f32 or wider");
  const Dims batch = dims_slice(hlo_dims(a), 0, hlo_rank(a) - 2);
  if (kind == HLO_QR_PRODUCT) return infer_qr_product(in, batch);
  const int64_t m = hlo_dim(a, -2), n = hlo_dim(a, -1);
  const Dims steps = dims_concat(batch, DIMS(min_int(m, n)));
  HloShape parts[] = {hlo_array_shape(hlo_type_component(type), steps), a->shape, a->shape};
  if (kind == HLO_LU || kind == HLO_QR) {
    parts[0] = a->shape;
    parts[1] = hlo_array_shape(kind == HLO_LU ? HLO_S32 : type, steps);
    parts[2] = hlo_array_shape(HLO_S32, dims_concat(batch, DIMS(m)));
  } else if (kind == HLO_EIGENVALUES || kind == HLO_EIGH) {
    if (!check_square(in, a)) return false;
  } else {
    REQUIRE(in, m >= n, "the matrix has more columns than rows");
    parts[1].dims = dims_concat(batch, DIMS(m, kind == HLO_FULL_SVD ? m : n));
    parts[2].dims = dims_concat(batch, DIMS(n, n));
  }
  in->result = kind == HLO_EIGENVALUES || kind == HLO_SINGULAR_VALUES
                   ? parts[0]
                   : hlo_tuple_shape(in->arena, parts, kind == HLO_QR || kind == HLO_EIGH ? 2 : 3);
  return true;
}
