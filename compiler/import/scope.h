// A computation under construction that may use instructions from those around it, as the body of a
// loop or a branch does. It has flat parameters: its own, then one for each thing that it captures.
#ifndef KILN_COMPILER_IMPORT_SCOPE_H_
#define KILN_COMPILER_IMPORT_SCOPE_H_

#include "compiler/hlo/builder.h"
#include "compiler/import/constants.h"

typedef struct ImportScope {
  struct ImportScope *parent;
  HloBuilder builder;
  ImportConstants *constants;
  Map locals;          // From an instruction outside to the one that stands for it.
  HloVector captures;  // In the parent's computation.
} ImportScope;

ImportScope *import_outermost_scope(Arena *arena, ImportConstants *constants,
                                    HloComputation *computation);
ImportScope *import_nested_scope(ImportScope *parent, const char *name);
// Releases its literals. Nothing may use its instructions afterwards.
void import_discard_scope(ImportScope *scope);

bool import_scope_holds(const ImportScope *scope, const Hlo *x);
// `x` as an instruction of the scope. Constants are copied in; anything else is captured.
Hlo *import_localize(ImportScope *scope, Hlo *x);

// Ends the scope, and returns a builder, nested in `outer`, for a computation that does the same
// from one tuple parameter. The scope's parameter i is the tuple's element positions[i], or i if
// that is null. `results` are replaced by their copies.
HloBuilder import_wrap_scope(HloBuilder *outer, ImportScope *scope, HloShape tuple,
                             const int *positions, HloVector *results);

// A constant, or the broadcast of one if all its elements are alike. Takes its own reference.
Hlo *import_embed_literal(HloBuilder *b, HloLiteral *literal);

#endif
