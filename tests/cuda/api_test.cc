// The runtime declares NVIDIA's functions itself. This compares them with NVIDIA's headers.
#include <gtest/gtest.h>

#if __has_include(<cuda.h>) && __has_include(<cudnn.h>) && __has_include(<cublas_v2.h>)

// It comes first, since NVIDIA's macros rename the functions.
extern "C" {
#include "runtime/cuda/api.h"
}

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>

// From CUDA 12.8 on, the header renames it to a symbol that older drivers lack. All have this one.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

namespace {

// How a value is passed, and the size of what it points to, where both sides know that.
template <class T>
std::string Describe() {
  using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_void_v<T>) {
    return "void";
  } else if constexpr (!std::is_pointer_v<T>) {
    return (std::is_floating_point_v<T> ? "float" : "int") + std::to_string(8 * sizeof(T));
  } else if constexpr (std::is_scalar_v<Pointee>) {
    return Describe<Pointee>() + "*";
  } else {
    return "void*";
  }
}

template <class Result, class... Parameters>
std::string Describe(Result (*)(Parameters...)) {
  return (Describe<Result>() + ... + (" " + Describe<Parameters>()));
}

template <class Function>
Function *Exported(Function *);

// In C++ the header overloads this function. The one that the library exports has this type.
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void *, const void *, cudaDataType, int, long long, const void *,
                            cudaDataType, int, long long, const void *, void *, cudaDataType, int,
                            long long, int, cublasComputeType_t, cublasGemmAlgo_t);
[[maybe_unused]] Gemm *Exported(Gemm *gemm) { return gemm; }

#define QUOTE(text) #text
#define EXPANDED(text) QUOTE(text)

TEST(ApiTest, ConstantsAreNvidias) {
#define COMPARE(name, value) EXPECT_EQ(static_cast<int>(name), value) << #name;
  KILN_CUDA_CONSTANTS(COMPARE)
#undef COMPARE
}

TEST(ApiTest, FunctionsHaveNvidiasSymbolsAndTypes) {
#define COMPARE(result, name, suffix, parameters)              \
  EXPECT_STREQ(EXPANDED(name), #name #suffix);                 \
  EXPECT_EQ(Describe(decltype(Exported(&name)){}),             \
            Describe(std::add_pointer_t<result parameters>{})) \
      << #name;
  KILN_CUDA_FUNCTIONS(COMPARE)
#undef COMPARE
}

TEST(ApiTest, AnAlgorithmIsLaidOutAsCudnnsIs) {
  using Theirs = cudnnConvolutionFwdAlgoPerf_t;
  EXPECT_EQ(sizeof(KilnAlgorithm), sizeof(Theirs));
  EXPECT_EQ(offsetof(KilnAlgorithm, algo), offsetof(Theirs, algo));
  EXPECT_EQ(offsetof(KilnAlgorithm, status), offsetof(Theirs, status));
  EXPECT_EQ(offsetof(KilnAlgorithm, mathType), offsetof(Theirs, mathType));
}

TEST(ApiTest, ALaunchIsLaidOutAsTheDriversIs) {
  EXPECT_EQ(sizeof(KilnLaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(KilnLaunchAttribute, as), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(KilnLaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(KilnLaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(KilnLaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(KilnLaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(KilnLaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
}

}  // namespace

#else

TEST(ApiTest, IsNvidias) { GTEST_SKIP() << "needs the headers of CUDA and cuDNN"; }

#endif
