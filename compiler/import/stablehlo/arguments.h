// The entry function's arguments: their names, and the sizes that flags give to symbolic shapes.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_ARGUMENTS_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_ARGUMENTS_H_

#include "compiler/import/stablehlo/importer.h"

// Whether an argument or a result only orders side effects. It is no part of the interface.
bool shlo_is_token(const MlirValue *value, const MlirAttribute *attributes);

// Adds a feed for each argument that is no token, and gives it a static shape.
bool shlo_add_feeds(ShloImporter *m, const MlirOp *entry, const char *path,
                    const StablehloOptions *options, HloFunction *function,
                    Diagnostics *diagnostics);

// The interface has room for one scale.
HloQuantisation shlo_interface_quantisation(const MlirValue *value);

#endif
