#include "compiler/support/proto.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/cursor.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/proto_mapped.h"
#include "compiler/support/text_file.h"

typedef struct WireCheck {
  const char *field;  // Where the field being checked begins.
  const char *cause;
} WireCheck;

static bool refuse(WireCheck *check, const char *cause) {
  check->cause = cause;
  return false;
}

// protobuf-c recurses without limit and does not say why it fails, so this goes first.
static bool check_message(WireCheck *check, const ProtobufCMessageDescriptor *descriptor,
                          Bytes message, int depth) {
  static const char truncated[] = "a field runs past the end, so the file may be truncated";
  if (depth > PROTO_MAX_DEPTH) return refuse(check, "messages are nested too deeply");
  for (Cursor in = {.rest = message}; cursor_has_more(&in);) {
    check->field = in.rest.data;
    const uint64_t tag = cursor_varint(&in);
    if (in.failed) return refuse(check, truncated);
    if (tag < 8 || tag > UINT32_MAX) return refuse(check, "a field has an invalid number");
    uint64_t length = 0;
    switch (tag & 7) {
      case PROTOBUF_C_WIRE_TYPE_VARINT:
        cursor_varint(&in);
        break;
      case PROTOBUF_C_WIRE_TYPE_64BIT:
        length = 8;
        break;
      case PROTOBUF_C_WIRE_TYPE_32BIT:
        length = 4;
        break;
      case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        length = cursor_varint(&in);
        break;
      default:
        return refuse(check, "a field has an invalid encoding");
    }
    const Bytes contents = cursor_bytes(&in, length);
    if (in.failed) return refuse(check, truncated);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(tag >> 3));
    if (field && field->type == PROTOBUF_C_TYPE_MESSAGE) {
      if ((tag & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        return refuse(check, "a field has the wrong type");
      }
      if (!check_message(check, field->descriptor, contents, depth + 1)) return false;
    }
  }
  return true;
}

// protobuf-c would report a failed allocation as it does a malformed message.
static void *allocate(void *context, size_t bytes) {
  (void)context;
  return checked_allocation(malloc(bytes > 0 ? bytes : 1));
}

static void release(void *context, void *memory) {
  (void)context;
  if (!is_in_mapped_file(memory)) free(memory);
}

#define ALLOCATOR (&(ProtobufCAllocator){allocate, release, NULL})

void *proto_parse_binary(const ProtobufCMessageDescriptor *descriptor, const char *path,
                         Bytes bytes, Diagnostics *diagnostics) {
  if (bytes.size == 0) bytes.data = "";
  WireCheck check = {.field = bytes.data};
  const char *cause = "a field has the wrong type";
  if (check_message(&check, descriptor, bytes, 0)) {
    void *message = is_in_mapped_file(bytes.data)
                        ? proto_unpack_mapped(descriptor, ALLOCATOR, bytes)
                        : protobuf_c_message_unpack(descriptor, ALLOCATOR, bytes.size,
                                                    (const uint8_t *)bytes.data);
    if (message) return message;
  } else {
    cause = arena_printf(diagnostics->arena, "at byte %td of %zu, %s", check.field - bytes.data,
                         bytes.size, check.cause);
  }
  report_error(diagnostics, "%s: not a binary %s: %s", path, descriptor->short_name, cause);
  return NULL;
}

// For a file that did not parse: what is wrong with it as a whole, or null if only a part is.
static const char *mistaken_file(const ProtobufCMessageDescriptor *descriptor, Bytes contents,
                                 bool is_named_as_text) {
  const FileKind *kind = file_kind_guess(contents);
  if (kind) return strcmp(kind->name, descriptor->short_name) != 0 ? kind->advice : NULL;
  return is_named_as_text && !looks_like_text(contents) ? TEXT_IS_NOT_UTF8 : NULL;
}

// Binary has no field names, so a MetaGraphDef can parse as a graph of nameless nodes.
static const char *binary_problem(const ProtobufCMessageDescriptor *descriptor, Bytes contents) {
  if (strcmp(descriptor->short_name, "GraphDef") != 0) return NULL;
  const FileKind *kind = file_kind_guess(contents);
  return kind && strcmp(kind->name, "MetaGraphDef") == 0 ? kind->advice : NULL;
}

static void *parse_as(bool is_text, const ProtobufCMessageDescriptor *descriptor, const char *path,
                      Bytes contents, Diagnostics *diagnostics) {
  return (is_text ? proto_parse_text : proto_parse_binary)(descriptor, path, contents, diagnostics);
}

// The name is a second opinion, since text may have a control character in it.
static void *parse_file(const ProtobufCMessageDescriptor *descriptor, const char *path,
                        Bytes contents, Diagnostics *diagnostics) {
  const bool is_text = looks_like_text(contents), is_named_so = path_has_suffix(path, ".pbtxt");
  const char *problem = binary_problem(descriptor, contents);
  if (!problem) {
    void *message = parse_as(is_text, descriptor, path, contents, diagnostics);
    if (message) return message;
    if (is_named_so && !is_text)
      message =
          parse_as(true, descriptor, path, contents, &(Diagnostics){.arena = diagnostics->arena});
    problem = mistaken_file(descriptor, contents, is_named_so);
    if (message || problem) diagnostics->errors.count--;  // The parser's own would only mislead.
    if (message || !problem) return message;
  }
  report_error(diagnostics, "%s: cannot read it as a %s: %s", path, descriptor->short_name,
               problem);
  return NULL;
}

void *proto_read_file(const ProtobufCMessageDescriptor *descriptor, const char *path,
                      Diagnostics *diagnostics) {
  Bytes contents;
  if (!path_has_suffix(path, ".pbtxt") &&
      mapped_file_open(path, (int64_t)MAX_FILE_MIB << 20, &contents, diagnostics)) {
    return parse_file(descriptor, path, contents, diagnostics);
  }
  if (!file_read(path, &contents, diagnostics)) return NULL;
  void *message = parse_file(descriptor, path, contents, diagnostics);
  file_free(&contents);
  return message;
}

void proto_free(void *message) {
  if (message) protobuf_c_message_free_unpacked(message, ALLOCATOR);
}
