#include "compiler/import/onnx/type.h"

#include "compiler/support/arena.h"

enum { STRING_NUMBER = 8 };

static const struct {
  const char *name;
  HloType storage;
  int bits;
} TYPES[] = {[ONNX_UNDEFINED] = {"undefined", HLO_F32, 32},
#define X(enumerator, number, name, storage, bits) [number] = {name, HLO_##storage, bits},
             ONNX_TYPES(X)
#undef X
};

const char *onnx_type_problem(int64_t number) {
  if (number == ONNX_UNDEFINED) return "it has no element type";
  if (number == STRING_NUMBER) return "kiln has no tensors of strings";
  return number < 0 || number >= COUNT_OF(TYPES) ? "its element type is one that kiln does not know"
                                                 : NULL;
}

const char *onnx_type_name(OnnxType type) { return TYPES[type].name; }
HloType onnx_type_storage(OnnxType type) { return TYPES[type].storage; }
int onnx_type_bits(OnnxType type) { return TYPES[type].bits; }

OnnxType onnx_type_of(HloType type) {
  for (int number = ONNX_FLOAT; number <= ONNX_BFLOAT16; number++) {
    if (TYPES[number].name && TYPES[number].storage == type) return (OnnxType)number;
  }
  return ONNX_UNDEFINED;
}

bool onnx_type_is_narrow(OnnxType type) { return type > ONNX_BFLOAT16; }

bool onnx_type_is_narrow_float(OnnxType type) {
  return onnx_type_is_narrow(type) && type != ONNX_UINT4 && type != ONNX_INT4 &&
         type != ONNX_UINT2 && type != ONNX_INT2;
}
