// ONNX's element types, and the HLO type that holds each.
//
// HLO has no type narrower than a byte, and no 8-bit float. These "narrow" types take one byte for
// each element: an integer as its value, in s8 or u8, and a float as its bits, at the low end of
// u8.
#ifndef KILN_COMPILER_IMPORT_ONNX_TYPE_H_
#define KILN_COMPILER_IMPORT_ONNX_TYPE_H_

#include "compiler/hlo/type.h"

// X(enumerator, number in a file, name, HLO type, bits in a file)
#define ONNX_TYPES(X)                            \
  X(FLOAT, 1, "float", F32, 32)                  \
  X(UINT8, 2, "uint8", U8, 8)                    \
  X(INT8, 3, "int8", S8, 8)                      \
  X(UINT16, 4, "uint16", U16, 16)                \
  X(INT16, 5, "int16", S16, 16)                  \
  X(INT32, 6, "int32", S32, 32)                  \
  X(INT64, 7, "int64", S64, 64)                  \
  X(BOOL, 9, "bool", PRED, 8)                    \
  X(FLOAT16, 10, "float16", F16, 16)             \
  X(DOUBLE, 11, "double", F64, 64)               \
  X(UINT32, 12, "uint32", U32, 32)               \
  X(UINT64, 13, "uint64", U64, 64)               \
  X(COMPLEX64, 14, "complex64", C64, 64)         \
  X(COMPLEX128, 15, "complex128", C128, 128)     \
  X(BFLOAT16, 16, "bfloat16", BF16, 16)          \
  X(FLOAT8E4M3FN, 17, "float8e4m3fn", U8, 8)     \
  X(FLOAT8E4M3FNUZ, 18, "float8e4m3fnuz", U8, 8) \
  X(FLOAT8E5M2, 19, "float8e5m2", U8, 8)         \
  X(FLOAT8E5M2FNUZ, 20, "float8e5m2fnuz", U8, 8) \
  X(UINT4, 21, "uint4", U8, 4)                   \
  X(INT4, 22, "int4", S8, 4)                     \
  X(FLOAT4E2M1, 23, "float4e2m1", U8, 4)         \
  X(FLOAT8E8M0, 24, "float8e8m0", U8, 8)         \
  X(UINT2, 25, "uint2", U8, 2)                   \
  X(INT2, 26, "int2", S8, 2)                     \
  X(FLOAT6E2M3, 27, "float6e2m3", U8, 6)         \
  X(FLOAT6E3M2, 28, "float6e3m2", U8, 6)

typedef enum OnnxType {
  ONNX_UNDEFINED = 0,
#define X(enumerator, number, name, storage, bits) ONNX_##enumerator = (number),
  ONNX_TYPES(X)
#undef X
} OnnxType;

// Null if kiln has the type of that number, and otherwise what is wrong with it.
const char *onnx_type_problem(int64_t number);

// ONNX_UNDEFINED counts as f32 here, so that a lowering stays safe after it has failed.
const char *onnx_type_name(OnnxType type);
HloType onnx_type_storage(OnnxType type);
int onnx_type_bits(OnnxType type);

OnnxType onnx_type_of(HloType type);  // Never a narrow one.
bool onnx_type_is_narrow(OnnxType type);
bool onnx_type_is_narrow_float(OnnxType type);

#endif
