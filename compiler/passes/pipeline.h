// Runs the flat list of passes that prepares a module for a device.
#ifndef KILN_COMPILER_PASSES_PIPELINE_H_
#define KILN_COMPILER_PASSES_PIPELINE_H_

#include "compiler/device/device.h"
#include "compiler/hlo/module.h"
#include "compiler/support/diagnostics.h"

// Returns whether it changed the module. It fails by reporting an error.
typedef bool HloPass(HloModule *module, Diagnostics *diagnostics);

typedef bool DevicePass(HloModule *module, const Device *device, Diagnostics *diagnostics);

typedef struct PassRecord {
  const char *name;
  double seconds;
  int64_t instructions_after;
} PassRecord;

typedef VECTOR(PassRecord) PassLog;

// Verifies after each pass that changed something and, given a directory, dumps the module there.
// `log` may be null.
bool run_passes(HloModule *module, const Device *device, const char *dump_directory, PassLog *log,
                Diagnostics *diagnostics);

// The first part of that, after which dots and convolutions are canonical and batch norms are in
// their weights. run_passes can start again from there.
bool run_passes_through_layouts(HloModule *module, const Device *device, Diagnostics *diagnostics);

#endif
