// Reads protocol buffers, binary or text, into protobuf-c's structures.
#ifndef KILN_COMPILER_SUPPORT_PROTO_H_
#define KILN_COMPILER_SUPPORT_PROTO_H_

#include <protobuf-c/protobuf-c.h>

#include "compiler/support/file.h"

enum { PROTO_MAX_DEPTH = 100 };

// These return a message on the heap, or report an error that names `path` and return null.
void *proto_parse_binary(const ProtobufCMessageDescriptor *descriptor, const char *path,
                         Bytes bytes, Diagnostics *diagnostics);
// An unknown field is an error, except in a message that declares no fields at all.
void *proto_parse_text(const ProtobufCMessageDescriptor *descriptor, const char *path, Bytes text,
                       Diagnostics *diagnostics);
// Text or binary, whichever it is.
void *proto_read_file(const ProtobufCMessageDescriptor *descriptor, const char *path,
                      Diagnostics *diagnostics);

void proto_free(void *message);  // Accepts null.

#endif
