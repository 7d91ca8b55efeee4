// --weights: arguments of an imported function become constants, whose values are in other files.
#ifndef KILN_COMPILER_IMPORT_WEIGHTS_BIND_H_
#define KILN_COMPILER_IMPORT_WEIGHTS_BIND_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

// The other arguments keep their order. names.h explains `has_pytrees`.
bool weights_bind(HloFunction *function, bool has_pytrees, StringVector paths,
                  Diagnostics *diagnostics);

#endif
