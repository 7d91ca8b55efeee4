#ifndef KILN_TESTS_CUDA_FIXTURE_H_
#define KILN_TESTS_CUDA_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "runtime/cuda/api.h"
}

// Whatever a test does, it must break no rule of the simulated GPU's, and release all that it took.
class CudaTest : public testing::Test {
 protected:
  CudaTest() {
    kiln_cuda_load(KILN_DRIVER, &api_);
    int mode = kGlobalCapture;  // A call that was made to fail may have left another.
    api_.cuThreadExchangeStreamCaptureMode(&mode);
    simulator::Recorded() = {};
  }

  ~CudaTest() override {
    EXPECT_THAT(simulator::Recorded().violations, testing::IsEmpty());
    EXPECT_THAT(simulator::LiveObjects(), testing::IsEmpty());
  }

  static std::vector<std::string> &Calls() { return simulator::Recorded().calls; }
  static long Count(const char *name) { return std::count(Calls().begin(), Calls().end(), name); }

  static constexpr int kGlobalCapture = 0;  // CU_STREAM_CAPTURE_MODE_GLOBAL
  KilnCudaApi api_ = {};
};

// A caller that uses the GPU itself.
class CallerTest : public CudaTest {
 protected:
  CallerTest() {
    KilnHandle context = nullptr;
    api_.cuInit(0);
    api_.cuDevicePrimaryCtxRetain(&context, 0);
    api_.cuCtxPushCurrent(context);
    api_.cuStreamCreate(&stream_, KILN_CU_STREAM_NON_BLOCKING);
  }

  ~CallerTest() override {
    api_.cuStreamDestroy(stream_);
    for (KilnAddress address : allocations_) api_.cuMemFree(address);
    api_.cuCtxPopCurrent(&stream_);
    api_.cuDevicePrimaryCtxRelease(0);
  }

  void *Upload(const std::vector<float> &values) {
    KilnAddress &address = allocations_.emplace_back();
    api_.cuMemAlloc(&address, values.size() * sizeof(float));
    api_.cuMemcpyHtoDAsync(address, values.data(), values.size() * sizeof(float), stream_);
    return reinterpret_cast<void *>(address);
  }

  std::vector<float> Download(void *address, size_t count) {
    std::vector<float> values(count);
    api_.cuMemcpyDtoHAsync(values.data(), reinterpret_cast<KilnAddress>(address),
                           count * sizeof(float), stream_);
    api_.cuStreamSynchronize(stream_);
    return values;
  }

  KilnHandle stream_ = nullptr;
  std::vector<KilnAddress> allocations_;
};

#endif
