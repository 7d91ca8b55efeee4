// How an instance runs a model that is not for the CPU.
#ifndef KILN_RUNTIME_DEVICE_H_
#define KILN_RUNTIME_DEVICE_H_

#include <string.h>

#include "runtime.h"

// Those that fail write the instance's device_error. If `open` does, it has released all that it
// took.
typedef struct KilnDevice {
  bool (*open)(KilnInstance *instance);
  bool (*run)(KilnInstance *instance);
  void (*reset)(KilnInstance *instance);
  void (*close)(KilnInstance *instance);
  // Whether the buffer is one that it has put in place of the instance's own.
  bool (*owns)(const KilnInstance *instance, const void *buffer);
} KilnDevice;

static inline void fill_with_initial_value(void *buffer, const KilnTensor *tensor) {
  if (tensor->initial) {
    memcpy(buffer, tensor->initial, tensor->bytes);
  } else {
    memset(buffer, 0, tensor->bytes);
  }
}

#endif
