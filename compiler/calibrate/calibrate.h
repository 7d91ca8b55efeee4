// Quantises an f32 model to 8 bits, by the values that it takes on sample inputs.
#ifndef KILN_COMPILER_CALIBRATE_CALIBRATE_H_
#define KILN_COMPILER_CALIBRATE_CALIBRATE_H_

#include "compiler/calibrate/findings.h"
#include "compiler/calibrate/trial.h"
#include "compiler/device/device.h"

// Leaves quantise and dequantise in the module, for the passes to turn into integer layers. The
// findings are in the module's arena. Returns null with an error.
const Findings *calibrate(HloFunction *function, const char *samples_path, const Device *device,
                          const HostCompiler *compiler, Diagnostics *diagnostics);

#endif
