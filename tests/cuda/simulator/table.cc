// The runtime's way in. Every call is recorded here, and may be made to fail.
#include <cstdio>
#include <cstring>

#include "tests/cuda/simulator/machine.h"

namespace simulator {
namespace {

constexpr int kInvalidValue = 1, kOutOfMemory = 2;

// These report an earlier fault of the device, and still do their job.
bool WorksThoughItFails(const char *name) {
  for (const char *part : {"Synchronize", "Destroy", "PopCurrent", "EndCapture"}) {
    if (strstr(name, part)) return true;
  }
  return false;
}

template <class Result, class... Parameters>
Result Call(const char *name, Result (*function)(Parameters...), Parameters... arguments) {
  if constexpr (!std::is_same_v<Result, int>) {
    return function(arguments...);
  } else {
    Record &record = Recorded();
    record.calls.emplace_back(name);
    const bool fails = record.calls.size() == record.failing_call;
    try {
      const int status = !fails || WorksThoughItFails(name) ? function(arguments...) : 0;
      return fails ? kOutOfMemory : status;
    } catch (const Violation &violation) {
      record.violations.push_back(std::string(name) + ": " + violation.what());
      fprintf(stderr, "simulated GPU: %s\n", record.violations.back().c_str());
      return kInvalidValue;
    }
  }
}

}  // namespace
}  // namespace simulator

#define FILL(result, name, suffix, parameters)                    \
  api->name = [](auto... arguments) -> result {                   \
    return simulator::Call(#name, simulator::name, arguments...); \
  };

const char *kiln_cuda_load(KilnCudaLibrary library, KilnCudaApi *api) {
  if (library == KILN_DRIVER) {
    KILN_DRIVER_FUNCTIONS(FILL)
  } else if (library == KILN_CUBLAS) {
    KILN_CUBLAS_FUNCTIONS(FILL)
  } else {
    KILN_CUDNN_FUNCTIONS(FILL)
  }
  return nullptr;
}
