// The text form of locations.
#ifndef KILN_COMPILER_IMPORT_MLIR_LOCATION_TEXT_H_
#define KILN_COMPILER_IMPORT_MLIR_LOCATION_TEXT_H_

#include "compiler/hlo/text/scanner.h"
#include "compiler/import/mlir/location.h"
#include "compiler/support/map.h"

// Takes "loc(...)" if it is next, and otherwise returns null. A location only describes, so one
// that cannot be read is unknown, and no error.
const MlirLocation *mlir_parse_location(Scanner *s, Map *aliases);
// The node that "#name" stands for. Its definition may come later, and then sets its `inner`.
MlirLocation *mlir_location_alias(Map *aliases, const char *name);

#endif
