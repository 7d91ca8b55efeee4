// Reads protobuf's wire format in place, so that a deployed program needs no protobuf library.
// It is installed for the C++ views of protos, and is not part of the API.
#ifndef KILN_RUNTIME_WIRE_H_
#define KILN_RUNTIME_WIRE_H_

#include <stdbool.h>

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KilnWireField {
  uint32_t number;
  uint64_t value;   // Of a varint, or the bits of a fixed-width field.
  KilnBytes bytes;  // Of a string, a message or a packed list.
} KilnWireField;

// Each takes one item off the front of `input`. They return false, and leave `input` alone, at its
// end or if it is malformed.
bool kiln_wire_next_field(KilnBytes *input, KilnWireField *field);
bool kiln_wire_next_varint(KilnBytes *input, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
