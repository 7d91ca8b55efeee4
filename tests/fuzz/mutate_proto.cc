#include "tests/fuzz/mutate_proto.h"

#include <cstring>
#include <list>
#include <map>
#include <vector>

extern "C" {
#include "compiler/support/cursor.h"
}

namespace {

struct Field {
  uint64_t tag = 0;
  const ProtobufCFieldDescriptor *descriptor = nullptr;  // Null if it is unknown.
  uint64_t number = 0;
  std::string bytes;
  std::list<Field> children;
};

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

int WireType(const Field &field) { return static_cast<int>(field.tag & 7); }

// Stops at the first thing that it cannot read.
std::list<Field> Parse(const ProtobufCMessageDescriptor *message, Bytes bytes, int depth) {
  std::list<Field> fields;
  for (Cursor in = {bytes, false}; depth < 32 && cursor_has_more(&in);) {
    Field field;
    field.tag = cursor_varint(&in);
    field.descriptor = protobuf_c_message_descriptor_get_field(message, field.tag >> 3);
    uint64_t size = WireType(field) == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
    if (WireType(field) == PROTOBUF_C_WIRE_TYPE_VARINT) {
      size = 0;
      field.number = cursor_varint(&in);
    }
    if (WireType(field) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) size = cursor_varint(&in);
    const Bytes contents = cursor_bytes(&in, size);
    if (in.failed) break;
    if (field.descriptor != nullptr && field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE) {
      const auto *inner =
          static_cast<const ProtobufCMessageDescriptor *>(field.descriptor->descriptor);
      field.children = Parse(inner, contents, depth + 1);
    } else {
      field.bytes.assign(contents.data, contents.size);
    }
    if (field.descriptor != nullptr) fields.push_back(std::move(field));
  }
  return fields;
}

std::string Serialise(const std::list<Field> &fields) {
  std::string bytes;
  for (const Field &field : fields) {
    const std::string contents = field.bytes + Serialise(field.children);
    bytes += Varint(field.tag);
    if (WireType(field) == PROTOBUF_C_WIRE_TYPE_VARINT) bytes += Varint(field.number);
    if (WireType(field) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) bytes += Varint(contents.size());
    bytes += contents;
  }
  return bytes;
}

bool IsData(const Field &field) {
  return field.children.empty() && field.descriptor->type != PROTOBUF_C_TYPE_STRING;
}

using Place = std::pair<std::list<Field> *, std::list<Field>::iterator>;

void Collect(std::list<Field> *fields, std::vector<Place> *places) {
  for (auto field = fields->begin(); field != fields->end(); ++field) {
    // Numbers and tensors decide the most, so they are drawn more often than names and messages.
    places->insert(places->end(), IsData(*field) ? 4 : 1, {fields, field});
    Collect(&field->children, places);
  }
}

// A value that this field had in this input or an earlier one: another op, type or attribute.
Field Remembered(const std::vector<Place> &places, const Field &field, std::mt19937 *random) {
  static std::map<const void *, std::vector<Field>> seen;
  for (int i = 0; i < 8; ++i) {
    const Field &sample = *places[(*random)() % places.size()].second;
    std::vector<Field> &values = seen[sample.descriptor];
    if (sample.children.size() > 8) continue;
    if (values.size() < 512) values.emplace_back();
    values[values.size() < 512 ? values.size() - 1 : (*random)() % values.size()] = sample;
  }
  const std::vector<Field> &values = seen[field.descriptor];
  return values.empty() ? field : values[(*random)() % values.size()];
}

void ChangeNumber(Field *field, std::mt19937 *random) {
  const int64_t value = AwkwardInteger(random);
  if (WireType(*field) == PROTOBUF_C_WIRE_TYPE_VARINT) field->number = value;
  if (field->bytes.empty()) return;
  if (field->descriptor->type == PROTOBUF_C_TYPE_INT32 ||
      field->descriptor->type == PROTOBUF_C_TYPE_INT64) {
    field->bytes.replace((*random)() % field->bytes.size(), (*random)() % 2, Varint(value));
  } else if (field->bytes.size() >= 4) {
    memcpy(&field->bytes[(*random)() % (field->bytes.size() / 4) * 4], &value, 4);
  }
}

}  // namespace

int64_t AwkwardInteger(std::mt19937 *random) {
  if ((*random)() % 4 > 0) return static_cast<int64_t>((*random)() % 12) - 2;
  return static_cast<int64_t>((uint64_t{1} << (*random)() % 64) + (*random)() % 3 - 1);
}

std::string MutateProto(const ProtobufCMessageDescriptor *descriptor, const std::string &bytes,
                        std::mt19937 *random) {
  std::list<Field> fields = Parse(descriptor, {bytes.data(), bytes.size()}, 0);
  std::vector<Place> places;
  Collect(&fields, &places);
  if (places.empty()) return bytes;
  const auto [siblings, field] = places[(*random)() % places.size()];
  const Field other = Remembered(places, *field, random);
  switch ((*random)() % (IsData(*field) ? 10 : 4)) {
    case 0:
      siblings->erase(field);
      break;
    case 1:
      siblings->insert(field, *field);
      break;
    case 2:
    case 3:
      *field = other;
      break;
    default:
      ChangeNumber(&*field, random);
  }
  return Serialise(fields);
}
