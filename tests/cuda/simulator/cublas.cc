// cuBLAS, from its manual: matrices are column-major.
#include <algorithm>
#include <cmath>

#include "tests/cuda/simulator/machine.h"

namespace simulator {
namespace {

struct Cublas : LibraryHandle {
  KilnHandle stream = nullptr;
  Span workspace;
  bool has_run = false;
};

// A batch of op(X).
struct Matrices {
  Matrices(const void *address, size_t element_bytes, int operation, int64_t rows, int64_t columns,
           int64_t leading, int64_t stride, int64_t batches)
      : row_step(operation == KILN_CUBLAS_OP_N ? 1 : leading),
        column_step(operation == KILN_CUBLAS_OP_N ? leading : 1),
        stride(stride) {
    Require(operation == KILN_CUBLAS_OP_N || operation == KILN_CUBLAS_OP_T, "the data are real");
    Require(leading >= (operation == KILN_CUBLAS_OP_N ? rows : columns),
            "a leading dimension must be at least the stored rows");
    span = Span(address, (Offset(batches - 1, rows - 1, columns - 1) + 1) * element_bytes,
                element_bytes);
  }

  int64_t Offset(int64_t batch, int64_t row, int64_t column) const {
    return batch * stride + row * row_step + column * column_step;
  }

  int64_t row_step, column_step, stride;
  Span span;
};

double Widen(uint16_t bits, int fraction_bits) {
  const int most = 0x7fff >> fraction_bits, exponent = bits >> fraction_bits & most;
  const int fraction = bits & ((1 << fraction_bits) - 1), one = (exponent > 0) << fraction_bits;
  double magnitude = std::ldexp(one + fraction, std::max(exponent, 1) - most / 2 - fraction_bits);
  if (exponent == most) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

struct Product {
  int m, n, k, batches;
  Matrices a, b, c;
  int factor_type;
  bool is_tf32;

  template <class Real>
  void Compute() const {
    const auto read = [&](const Matrices &x, int batch, int row, int column) -> double {
      const int64_t offset = x.Offset(batch, row, column);
      if (factor_type == KILN_CUDA_R_16BF) return Widen(x.span.As<uint16_t>()[offset], 7);
      if (factor_type == KILN_CUDA_R_16F) return Widen(x.span.As<uint16_t>()[offset], 10);
      const Real value = x.span.As<Real>()[offset];
      return is_tf32 ? RoundToTf32(value) : value;
    };
    for (int batch = 0; batch < batches; batch++) {
      for (int column = 0; column < n; column++) {
        std::vector<double> sums(m, 0.0);
        for (int i = 0; i < k; i++) {
          const double factor = read(b, batch, i, column);
          for (int row = 0; row < m; row++) sums[row] += read(a, batch, row, i) * factor;
        }
        std::copy(sums.begin(), sums.end(), c.span.As<Real>() + c.Offset(batch, 0, column));
      }
    }
  }
};

}  // namespace

const char *cublasGetStatusName(int) { return "CUBLAS_STATUS_SIMULATED"; }

int cublasCreate(KilnHandle *cublas) {
  RequireSafeFromCaptures();
  *cublas = Create(std::make_shared<Cublas>());
  return 0;
}

int cublasSetStream(KilnHandle cublas, KilnHandle stream) {
  FindStream(stream);
  Find<Cublas>(cublas)->stream = stream;
  Find<Cublas>(cublas)->workspace = {};
  return 0;
}

int cublasSetWorkspace(KilnHandle cublas, void *workspace, size_t bytes) {
  Find<Cublas>(cublas)->workspace = Span(workspace, bytes, 256);
  return 0;
}

int cublasGemmStridedBatchedEx(KilnHandle handle, int a_operation, int b_operation, int m, int n,
                               int k, const void *alpha, const void *a, int a_type, int lda,
                               long long a_stride, const void *b, int b_type, int ldb,
                               long long b_stride, const void *beta, void *c, int c_type, int ldc,
                               long long c_stride, int batches, int compute_type, int algorithm) {
  const auto cublas = Find<Cublas>(handle);
  const bool is_double = compute_type == KILN_CUBLAS_COMPUTE_64F;
  const bool is_tf32 = compute_type == KILN_CUBLAS_COMPUTE_32F_FAST_TF32;
  const int type = is_double ? KILN_CUDA_R_64F : KILN_CUDA_R_32F;
  const size_t bytes = is_double ? sizeof(double) : sizeof(float);
  const bool is_single = compute_type == KILN_CUBLAS_COMPUTE_32F;
  const bool is_narrow = is_single && (a_type == KILN_CUDA_R_16BF || a_type == KILN_CUDA_R_16F);
  const size_t factor_bytes = is_narrow ? sizeof(uint16_t) : bytes;
  Require((is_double || is_tf32 || is_single) && (is_narrow || a_type == type) &&
              b_type == a_type && c_type == type && algorithm == KILN_CUBLAS_GEMM_DEFAULT,
          "the types must agree");
  RequireOneAndZero(alpha, beta, is_double);
  Require(std::min({m, n, k, batches}) > 0, "an empty product needs no call");
  Require(batches == 1 || c_stride >= int64_t{ldc} * n, "the results must not overlap");
  Require(!FindStream(cublas->stream)->is_capturing || (cublas->has_run && cublas->workspace.data),
          "during a capture, cuBLAS must have nothing to allocate");
  const Product product = {m,
                           n,
                           k,
                           batches,
                           Matrices(a, factor_bytes, a_operation, m, k, lda, a_stride, batches),
                           Matrices(b, factor_bytes, b_operation, k, n, ldb, b_stride, batches),
                           Matrices(c, bytes, KILN_CUBLAS_OP_N, m, n, ldc, c_stride, batches),
                           a_type,
                           is_tf32};
  RequireApart({product.c.span, cublas->workspace}, {product.a.span, product.b.span});
  Enqueue(cublas->stream,
          [=] { is_double ? product.Compute<double>() : product.Compute<float>(); });
  cublas->has_run = true;
  return 0;
}

}  // namespace simulator
