// How an instance runs a model that is not for the CPU.
#ifndef KILN_RUNTIME_DEVICE_H_
#define KILN_RUNTIME_DEVICE_H_

#include "runtime.h"

// Those that fail write the instance's device_error. If `open` does, it has released all that it
// took.
typedef struct KilnDevice {
  bool (*open)(KilnInstance *instance);
  bool (*run)(KilnInstance *instance);
  void (*reset)(KilnInstance *instance);
  void (*close)(KilnInstance *instance);
} KilnDevice;

#endif
