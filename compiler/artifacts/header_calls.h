// The header's calls that run named functions, and those that take a batch of any count.
#ifndef KILN_COMPILER_ARTIFACTS_HEADER_CALLS_H_
#define KILN_COMPILER_ARTIFACTS_HEADER_CALLS_H_

#include "compiler/artifacts/header.h"

// It goes before each member of the class, on a line of its own. own_class.h in the runtime says
// why.
#define OWN "  KILN_OWN\n"

// Both print nothing for a model whose only function has no name.
void header_print_c_calls(Text *out, const Header *header);
void header_print_class_calls(Text *out, const Header *header);

#endif
