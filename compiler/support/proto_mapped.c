// protobuf-c copies every field. So it is given a shortened message, in which each `bytes` field of
// STUB_BYTES or more is a stub of just that length that says where the contents are. Afterwards
// every field of that length is therefore a stub, and is replaced by what it stands for.
#include "compiler/support/proto_mapped.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/support/cursor.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/proto.h"

enum { STUB_BYTES = 4096 };

// Pads it to `width` bytes, so that a length can shrink without moving what follows.
static void write_varint(char *to, size_t width, size_t value) {
  for (size_t i = 0; i < width; i++, value >>= 7)
    to[i] = (char)((value & 0x7f) | (i + 1 < width ? 0x80 : 0));
}

// Moves past a field's value. For one with a length, returns its contents.
static Bytes read_value(Cursor *in, uint64_t tag) {
  switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
      return cursor_bytes(in, cursor_varint(in));
    case PROTOBUF_C_WIRE_TYPE_VARINT:
      cursor_varint(in);
      return (Bytes){0};
    default:
      cursor_bytes(in, (tag & 7) == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4);
      return (Bytes){0};
  }
}

// Returns the end of what it wrote, which is never longer than the message.
static char *shorten(const ProtobufCMessageDescriptor *descriptor, Bytes message, int depth,
                     char *to) {
  for (Cursor in = {.rest = message}; cursor_has_more(&in);) {
    const char *start = in.rest.data;
    const uint64_t tag = cursor_varint(&in);
    const size_t tag_bytes = (size_t)(in.rest.data - start);
    const Bytes contents = read_value(&in, tag);
    if (in.failed || depth > PROTO_MAX_DEPTH) break;  // The file has changed since it was checked.
    const ProtobufCFieldDescriptor *field =
        contents.size < STUB_BYTES
            ? NULL
            : protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(tag >> 3));
    const bool is_shortened =
        field && (field->type == PROTOBUF_C_TYPE_BYTES || field->type == PROTOBUF_C_TYPE_MESSAGE);
    const size_t kept = (size_t)((is_shortened ? contents.data : in.rest.data) - start);
    char *end = (char *)memcpy(to, start, kept) + kept;
    if (is_shortened) {
      char *body = end;
      end = field->type == PROTOBUF_C_TYPE_MESSAGE
                ? shorten(field->descriptor, contents, depth + 1, body)
                : (char *)memcpy(body, &contents, sizeof contents) + STUB_BYTES;
      write_varint(to + tag_bytes, kept - tag_bytes, (size_t)(end - body));
    }
    to = end;
  }
  return to;
}

static void replace_stub(ProtobufCBinaryData *field, ProtobufCAllocator *allocator) {
  if (field->len != STUB_BYTES) return;
  Bytes contents;
  memcpy(&contents, field->data, sizeof contents);
  allocator->free(allocator->allocator_data, field->data);
  *field = (ProtobufCBinaryData){contents.size, (uint8_t *)contents.data};
}

static void replace_stubs(ProtobufCMessage *message, ProtobufCAllocator *allocator) {
  for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
    const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
    const void *quantifier = (char *)message + field->quantifier_offset;
    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(const uint32_t *)quantifier != field->id)
      continue;
    void *items = (char *)message + field->offset;
    size_t count = 1;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
      items = *(void **)items;
      count = *(const size_t *)quantifier;
    }
    for (size_t k = 0; field->type == PROTOBUF_C_TYPE_BYTES && k < count; k++)
      replace_stub((ProtobufCBinaryData *)items + k, allocator);
    for (size_t k = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && k < count; k++)
      replace_stubs(((ProtobufCMessage **)items)[k], allocator);
  }
}

ProtobufCMessage *proto_unpack_mapped(const ProtobufCMessageDescriptor *descriptor,
                                      ProtobufCAllocator *allocator, Bytes wire) {
  char *shortened = checked_allocation(calloc(wire.size + 1, 1));  // Most of it is never touched.
  const size_t size = (size_t)(shorten(descriptor, wire, 0, shortened) - shortened);
  mapped_file_evict(wire.data, wire.size);
  ProtobufCMessage *message =
      protobuf_c_message_unpack(descriptor, allocator, size, (const uint8_t *)shortened);
  free(shortened);
  replace_stubs(message, allocator);
  return message;
}
