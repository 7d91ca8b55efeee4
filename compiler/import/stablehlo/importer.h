// What the files that lower a module share.
#ifndef KILN_COMPILER_IMPORT_STABLEHLO_IMPORTER_H_
#define KILN_COMPILER_IMPORT_STABLEHLO_IMPORTER_H_

#include <string.h>

#include "compiler/import/constants.h"
#include "compiler/import/mlir/module.h"
#include "compiler/import/stablehlo/import.h"
#include "compiler/import/stablehlo/lowering.h"

// What the operations around the current one say of its source. Either may be null.
typedef struct ShloOrigin {
  const char *calls;       // As in "jit(f)/jit(solve)".
  const char *users_line;  // As in "model.py:12".
} ShloOrigin;

typedef struct ShloUnsupported {
  const char *name, *source;
  const MlirOp *op;
} ShloUnsupported;

typedef struct ShloImporter {
  Scanner *scanner;  // Holds the error, and the arena for all that is not HLO.
  const MlirModule *source;
  HloModule *module;
  StablehloCallbacks callbacks;
  ImportConstants *constants;
  Map functions;  // By name, the MlirOp.
  Map values;     // By MlirValue, the instruction in the region that is being lowered.
  int depth;
  ShloOrigin origin;
  VECTOR(ShloUnsupported) unsupported;  // The first of each name.

  Map read_results;  // Those of callbacks that hold something, and that an operation reads.
  bool has_callbacks;
  Hlo *fault;  // A pred: whether the run has failed so far. Null where it cannot have.
  const char *kept_callback;  // The source of the first that could not be dropped, or null.
} ShloImporter;

static inline bool shlo_is(const MlirOp *op, const char *name) {
  return strcmp(op->name, name) == 0;
}

// In import.c. It lists and surveys the functions, and returns the entry, or null after an error.
const MlirOp *shlo_check_module(ShloImporter *m);

// In functions.c. After an error these two return no results.
// Lowers a function in place, for the shapes and the constants that its arguments have.
HloVector shlo_lower_function(ShloImporter *m, HloBuilder *b, const MlirOp *function,
                              HloVector arguments);
HloVector shlo_lower_region(ShloImporter *m, HloBuilder *b, const MlirRegion *region,
                            Hlo *const *arguments, Hlo *const *captures);
HloVector shlo_instructions_of(ShloImporter *m, MlirValues values);

// In survey.c. It must come before the lowering, which it keeps finite, and it finds the callbacks.
void shlo_survey(ShloImporter *m, const MlirOp *entry);
// The function that a call, a composite or a custom call names, or null.
const char *shlo_callee_name(const MlirOp *op);

// In control_flow.c.
void shlo_lower_while(ShloImporter *m, ShloOp *op, const MlirOp *source);
void shlo_lower_conditional(ShloImporter *m, ShloOp *op, const MlirOp *source);

// In callbacks.c.
bool shlo_is_callback(const MlirOp *source);
void shlo_lower_callback(ShloImporter *m, ShloOp *op, const MlirOp *source);
// Whether every run that enters the region fails.
bool shlo_always_fails(const ShloImporter *m, const MlirRegion *region);
void shlo_raise_fault(ShloImporter *m, HloBuilder *b, Hlo *fault);
// Gives the function the state in which a run reports its fault, and adds that to `roots`.
void shlo_report_fault(ShloImporter *m, HloBuilder *b, HloFunction *function, HloVector *roots);

// In dynamic.c. Turns operands that decide a shape into attributes and declared shapes, and returns
// the name of the operation that is left.
const char *shlo_make_static(ShloImporter *m, ShloOp *op, const MlirOp *source, const char *name);
void shlo_check_shape_assertion(ShloImporter *m, ShloOp *op);

// In sources.c. It also makes `m->origin` that of whatever is inside the operation.
const HloSource *shlo_enter_source(ShloImporter *m, const MlirOp *op);

#endif
