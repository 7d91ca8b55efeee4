// Answers "what is this shape operand?". Each instruction is looked at, and evaluated, only once.
#ifndef KILN_COMPILER_IMPORT_CONSTANTS_H_
#define KILN_COMPILER_IMPORT_CONSTANTS_H_

#include "compiler/hlo/module.h"

typedef struct ImportConstants ImportConstants;

// The arena owns every literal that the functions below return.
ImportConstants *import_constants_create(Arena *arena);
// Records that a parameter, or an element of a tuple, always has the value of another instruction.
// That may be in another computation.
void import_constants_link(ImportConstants *constants, const Hlo *parameter, Hlo *outer);
Hlo *import_constants_linked(const ImportConstants *constants, const Hlo *parameter);  // Or null.

// Null if it depends on data. Small integer tensors are followed element by element, so a constant
// may be taken back out of a vector whose other elements are unknown.
HloLiteral *import_constant_value(ImportConstants *constants, const Hlo *x);
// For an instruction that is not constant: a parameter or a loop that is to blame.
const Hlo *import_constant_obstacle(ImportConstants *constants, const Hlo *x);

// Whether that is why an obstacle is one.
bool import_is_too_costly_to_fold(const Hlo *x);

#endif
