// Floats of 8 bits or fewer. A file gives each a byte, and f16 holds all their values exactly.
#ifndef KILN_COMPILER_IMPORT_MLIR_SMALL_FLOATS_H_
#define KILN_COMPILER_IMPORT_MLIR_SMALL_FLOATS_H_

#include "compiler/hlo/text/scanner.h"
#include "compiler/import/math/float_format.h"

// Null if the next word names no such type.
const MathSmallFloat *mlir_accept_small_float(Scanner *s);
double mlir_small_float_value(const MathSmallFloat *format, uint8_t code);
// From u8 codes, whose reference it takes, to f16. Null stays null.
HloLiteral *mlir_decode_small_floats(const MathSmallFloat *format, HloLiteral *codes);

#endif
