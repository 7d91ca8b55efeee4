// The embedding tables of a module: large constant matrices whose rows it looks up.
#ifndef KILN_COMPILER_PASSES_TABLES_H_
#define KILN_COMPILER_PASSES_TABLES_H_

#include "compiler/hlo/module.h"

typedef VECTOR(HloLiteral *) Tables;

bool reads_table(const Hlo *x);
// As they are stored, and each once. The arena holds a reference to each.
Tables find_tables(const HloModule *module, Arena *arena);

#endif
