// Turns the functions of compiler/routines into LLVM functions, for one type and one CPU.
//
// It reads kiln's own source, which the C compiler has already checked, so it has no errors to
// report. It emits code as it parses, and knows only this much of C:
//
// - The types of machine.h, int32_t, bool, pointers, arrays, and `typedef struct`s with designated
//   initialisers. Names are global, and lines for the preprocessor are skipped.
// - if, else, while, for and return.
// - A `for` whose counter is an int is unrolled, and the counter is a constant.
// - An `inline` function is emitted for each call, so that constant arguments stay constants.
// - Arithmetic, comparisons, &, !, &&, ||, assignments, and ++ and -- as prefixes.
// - `?:` evaluates both of its arms. So do && and || after a Mask.
#ifndef KILN_COMPILER_CODEGEN_CPU_ROUTINE_TRANSLATOR_H_
#define KILN_COMPILER_CODEGEN_CPU_ROUTINE_TRANSLATOR_H_

#include "compiler/codegen/ir.h"

typedef struct Translator Translator;

// Its functions get the target features of the one that the builder is in. A module holds each
// once.
Translator *translator_create(const Ir *ir, HloType real);
void translator_call(Translator *t, const char *function, Value pointer);

// A local struct of zeros, and the store of one member, or of one element of it.
Value translator_new_struct(Translator *t, const char *type);
void translator_set_member(Translator *t, Value address, const char *type, const char *member,
                           int element, Value value);

#endif
