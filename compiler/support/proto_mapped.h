// Unpacks a message in a mapped file so that its long `bytes` fields point into the file.
#ifndef KILN_COMPILER_SUPPORT_PROTO_MAPPED_H_
#define KILN_COMPILER_SUPPORT_PROTO_MAPPED_H_

#include <protobuf-c/protobuf-c.h>

#include "compiler/support/file.h"

// As protobuf_c_message_unpack, for bytes whose nesting has been checked.
ProtobufCMessage *proto_unpack_mapped(const ProtobufCMessageDescriptor *descriptor,
                                      ProtobufCAllocator *allocator, Bytes wire);

#endif
