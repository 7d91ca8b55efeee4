#include "compiler/artifacts/metadata.h"

#include "compiler/artifacts/xla_proto.h"
#include "compiler/codegen/descriptor.h"

typedef VECTOR(Kiln__ShapeProto *) ShapeProtos;

Bytes metadata_program_shape(const HloProgram *program, const HloFunction *function, Arena *arena) {
  ShapeProtos parameters = {0};
  ShapeProtos results = {0};
  VECTOR(char *) names = {0};
  for (int i = 0; i < function->results.count; i++) {
    VECTOR_PUSH(arena, &results, shape_proto(arena, &function->results.at[i].shape));
  }
  const int feeds = hlo_feed_count(function);
  for (int i = 0; i < feeds + program->variables.count; i++) {
    const HloArgument *argument =
        i < feeds ? &function->arguments.at[i] : &program->variables.at[i - feeds];
    if (argument->kind == HLO_STATE) continue;
    Kiln__ShapeProto *shape = shape_proto(arena, &argument->shape);
    VECTOR_PUSH(arena, &parameters, shape);
    VECTOR_PUSH(arena, &names, arena_strdup(arena, argument->name));
    if (argument->is_written) VECTOR_PUSH(arena, &results, shape);
  }

  Kiln__ShapeProto tuple = KILN__SHAPE_PROTO__INIT;
  tuple.element_type = hlo_type_xla_number(HLO_TUPLE);
  tuple.n_tuple_shapes = (size_t)results.count;
  tuple.tuple_shapes = results.at;

  Kiln__ProgramShapeProto proto = KILN__PROGRAM_SHAPE_PROTO__INIT;
  proto.n_parameters = (size_t)parameters.count;
  proto.parameters = parameters.at;
  proto.n_parameter_names = (size_t)names.count;
  proto.parameter_names = names.at;
  proto.result = &tuple;
  return message_serialise(arena, &proto.base);
}

bool metadata_emit_object(const Target *target, const EmbeddedProtos *protos, Arena *arena,
                          ObjectFile *object, Diagnostics *diagnostics) {
  LLVMModuleRef module = target_create_module(target, "metadata");
  for (int i = 0; i < protos->count; i++) {
    const EmbeddedProto *proto = &protos->at[i];
    descriptor_add_bytes(module, proto->entry_point, proto->part, proto->bytes, arena);
  }
  bool ok = target_emit_object(target, module, arena, object, diagnostics);
  LLVMDisposeModule(module);
  return ok;
}
