// The part of the report that says what stays in integers.
#ifndef KILN_COMPILER_INSPECT_QUANTISED_LAYERS_H_
#define KILN_COMPILER_INSPECT_QUANTISED_LAYERS_H_

#include "compiler/hlo/module.h"
#include "compiler/support/diagnostics.h"

// Appends nothing unless the model is quantised.
bool describe_float_layers(HloModule *module, Text *report, Diagnostics *diagnostics);

#endif
