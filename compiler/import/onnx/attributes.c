// A lowering's attributes.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/onnx/importer.h"
#include "compiler/import/onnx/registry.h"

OnnxAttributes onnx_resolve_attributes(OnnxFrame *frame, const Onnx__NodeProto *def) {
  OnnxAttributes attributes = {0};
  for (size_t i = 0; i < def->n_attribute; i++) {
    OnnxAttribute attribute = {.def = def->attribute[i], .frame = frame};
    const char *reference = onnx_text(attribute.def->ref_attr_name);
    if (*reference) {
      const OnnxAttribute *given =
          frame->parameters ? map_get_string(frame->parameters, reference) : NULL;
      if (!given) continue;
      attribute = *given;
    }
    attribute.name = onnx_text(def->attribute[i]->name);
    VECTOR_PUSH(frame->importer->arena, &attributes, attribute);
  }
  return attributes;
}

void onnx_check_attributes(OnnxOp *op) {
  const char *known = onnx_text(op->node->node->lowering->attributes);
  for (int i = 0; i < op->node->attributes.count && !hlo_failed(op->builder); i++) {
    const char *name = op->node->attributes.at[i].name;
    // ONNX's checker leaves names that start with two underscores to tools.
    if (onnx_word_position(known, name) >= 0 || strncmp(name, "__", 2) == 0) continue;
    hlo_fail(op->builder, "kiln does not know its attribute '%s', which may change its result",
             name);
  }
}

static const OnnxAttribute *attribute_named(const OnnxOp *op, const char *name) {
  for (int i = op->node->attributes.count - 1; i >= 0; i--) {
    if (strcmp(op->node->attributes.at[i].name, name) == 0) return &op->node->attributes.at[i];
  }
  return NULL;
}

bool onnx_has_attr(const OnnxOp *op, const char *name) { return attribute_named(op, name) != NULL; }

void onnx_require_attr(OnnxOp *op, const char *name) {
  if (!onnx_has_attr(op, name)) hlo_fail(op->builder, "its attribute '%s' is missing", name);
}

static bool is_of_kind(const Onnx__AttributeProto *def, OnnxAttributeKind kind) {
  switch (kind) {
    case ONNX_TENSOR_ATTRIBUTE:
      return def->t != NULL;
    case ONNX_GRAPH_ATTRIBUTE:
      return def->g != NULL;
    case ONNX_SPARSE_TENSOR_ATTRIBUTE:
      return def->sparse_tensor != NULL;
    default:
      return def->type == (int)kind;
  }
}

const OnnxAttribute *onnx_find_attribute(OnnxOp *op, const char *name, OnnxAttributeKind kind) {
  static const char *const KINDS[] = {[ONNX_FLOAT_ATTRIBUTE] = "a float",
                                      [ONNX_INT_ATTRIBUTE] = "an integer",
                                      [ONNX_STRING_ATTRIBUTE] = "a string",
                                      [ONNX_TENSOR_ATTRIBUTE] = "a tensor",
                                      [ONNX_GRAPH_ATTRIBUTE] = "a graph",
                                      [ONNX_FLOATS_ATTRIBUTE] = "a list of floats",
                                      [ONNX_INTS_ATTRIBUTE] = "a list of integers",
                                      [ONNX_STRINGS_ATTRIBUTE] = "a list of strings",
                                      [ONNX_SPARSE_TENSOR_ATTRIBUTE] = "a sparse tensor"};
  const OnnxAttribute *attribute = attribute_named(op, name);
  if (!attribute || is_of_kind(attribute->def, kind)) return attribute;
  hlo_fail(op->builder, "its attribute '%s' must be %s", name, KINDS[kind]);
  return NULL;
}

static const Onnx__AttributeProto *find(OnnxOp *op, const char *name, OnnxAttributeKind kind) {
  const OnnxAttribute *attribute = onnx_find_attribute(op, name, kind);
  return attribute ? attribute->def : NULL;
}

int64_t onnx_attr_int(OnnxOp *op, const char *name, int64_t fallback) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_INT_ATTRIBUTE);
  return def ? def->i : fallback;
}

bool onnx_attr_bool(OnnxOp *op, const char *name, bool fallback) {
  return onnx_attr_int(op, name, fallback) != 0;
}

float onnx_attr_float(OnnxOp *op, const char *name, float fallback) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_FLOAT_ATTRIBUTE);
  return def ? def->f : fallback;
}

static const char *string_of(const OnnxOp *op, ProtobufCBinaryData bytes) {
  return bytes.len ? arena_strndup(onnx_arena(op), (const char *)bytes.data, bytes.len) : "";
}

const char *onnx_attr_string(OnnxOp *op, const char *name, const char *fallback) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_STRING_ATTRIBUTE);
  return def ? string_of(op, def->s) : fallback;
}

int onnx_attr_choice(OnnxOp *op, const char *name, const char *choices) {
  const char *given = onnx_attr_string(op, name, NULL);
  const int position = given ? onnx_word_position(choices, given) : 0;
  if (position >= 0) return position;
  hlo_fail(op->builder, "its %s is '%s', but must be one of: %s", name, given, choices);
  return 0;
}

OnnxType onnx_attr_type(OnnxOp *op, const char *name, OnnxType fallback) {
  const int64_t number = onnx_attr_int(op, name, ONNX_UNDEFINED);
  if (number == ONNX_UNDEFINED) return fallback;
  const char *problem = onnx_type_problem(number);
  if (!problem) return (OnnxType)number;
  hlo_fail(op->builder, "its attribute '%s' is %" PRId64 ": %s", name, number, problem);
  return fallback;
}

int onnx_attr_int_list(OnnxOp *op, const char *name, const int64_t **values) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_INTS_ATTRIBUTE);
  *values = def ? def->ints : NULL;
  return def ? (int)def->n_ints : 0;
}

int onnx_attr_float_list(OnnxOp *op, const char *name, const float **values) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_FLOATS_ATTRIBUTE);
  *values = def ? def->floats : NULL;
  return def ? (int)def->n_floats : 0;
}

int onnx_attr_string_list(OnnxOp *op, const char *name, const char *const **values) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_STRINGS_ATTRIBUTE);
  const int count = def ? (int)def->n_strings : 0;
  const char **strings = ARENA_ARRAY(onnx_arena(op), const char *, count);
  for (int i = 0; i < count; i++) strings[i] = string_of(op, def->strings[i]);
  *values = strings;
  return count;
}

Dims onnx_attr_ints(OnnxOp *op, const char *name, Dims fallback) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_INTS_ATTRIBUTE);
  if (!def) return fallback;
  if (def->n_ints > HLO_MAX_RANK) {
    hlo_fail(op->builder, "its attribute '%s' has more than %d elements", name, HLO_MAX_RANK);
    return fallback;
  }
  Dims dims = NO_DIMS;
  for (size_t i = 0; i < def->n_ints; i++) dims_push(&dims, def->ints[i]);
  return dims;
}

const OnnxValue *onnx_embed_tensor(OnnxImporter *importer, HloBuilder *b,
                                   const Onnx__TensorProto *dense,
                                   const Onnx__SparseTensorProto *sparse) {
  const void *key = dense ? (const void *)dense : sparse;
  OnnxTensor *tensor = map_get_pointer(&importer->tensors, key);
  if (!tensor) {
    tensor = ARENA_NEW(importer->arena, OnnxTensor);
    *tensor = dense ? onnx_read_tensor(importer->external, dense)
                    : onnx_read_sparse_tensor(importer->external, sparse);
    map_put_pointer(&importer->tensors, key, tensor);
  }
  if (tensor->problem) hlo_fail(b, "%s", tensor->problem);
  if (hlo_failed(b))
    return onnx_tensor_value(importer->arena, hlo_scalar(b, HLO_F32, 0), ONNX_FLOAT);
  return onnx_tensor_value(importer->arena, import_embed_literal(b, tensor->literal), tensor->type);
}

const OnnxValue *onnx_attr_tensor(OnnxOp *op, const char *name) {
  const Onnx__AttributeProto *def = find(op, name, ONNX_TENSOR_ATTRIBUTE);
  return def ? onnx_embed_tensor(onnx_importer(op), op->builder, def->t, NULL) : NULL;
}
