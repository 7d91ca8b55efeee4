// The metadata object: serialised protos that a program links only if it asked for them.
#ifndef KILN_COMPILER_ARTIFACTS_METADATA_H_
#define KILN_COMPILER_ARTIFACTS_METADATA_H_

#include "compiler/codegen/target.h"
#include "compiler/hlo/program.h"

typedef struct EmbeddedProto {
  const char *entry_point, *part;  // Its KilnBytes is ENTRY_POINT_PART.
  Bytes bytes;
} EmbeddedProto;

typedef VECTOR(EmbeddedProto) EmbeddedProtos;

// As in tfcompile, the parameters are the feeds and variables, and the result is a tuple of the
// fetches and the written variables. State stays hidden.
Bytes metadata_program_shape(const HloProgram *program, const HloFunction *function, Arena *arena);

bool metadata_emit_object(const Target *target, const EmbeddedProtos *protos, Arena *arena,
                          ObjectFile *object, Diagnostics *diagnostics);

#endif
