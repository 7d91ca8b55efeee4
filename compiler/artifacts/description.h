// A program's interface as JSON, which a shared library hands to callers that have no header.
#ifndef KILN_COMPILER_ARTIFACTS_DESCRIPTION_H_
#define KILN_COMPILER_ARTIFACTS_DESCRIPTION_H_

#include "compiler/hlo/program.h"
#include "compiler/support/file.h"

// A zero byte follows it. docs/shared-libraries.md lists the fields.
Bytes description_json(const HloProgram *program, Arena *arena);

#endif
