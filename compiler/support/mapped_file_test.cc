#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "proto/tensor.pb-c.h"

extern "C" {
#include "compiler/support/mapped_file.h"
#include "compiler/support/proto.h"
}

namespace {

constexpr size_t kSize = 2 << 20;

class MappedFileTest : public testing::Test {
 protected:
  ~MappedFileTest() override { arena_destroy(diagnostics_.arena); }

  void Write(const std::string &contents) { std::ofstream(path_, std::ios::binary) << contents; }

  Bytes Map() {
    Write(std::string(kSize, 'a'));
    std::filesystem::last_write_time(path_, {});  // So that a write in the same tick shows.
    Bytes contents = {};
    EXPECT_TRUE(mapped_file_open(path_.c_str(), INT64_MAX, &contents, &diagnostics_));
    return contents;
  }

  void ExpectRefusal() {
    ASSERT_FALSE(mapped_files_are_unchanged(&diagnostics_));
    EXPECT_THAT(diagnostics_.errors.at[0], testing::StartsWith(path_ + ": it changed"));
  }

  const std::string path_ = testing::TempDir() + "/mapped.pb";
  Diagnostics diagnostics_ = {arena_create(), {}, {}};
};

TEST_F(MappedFileTest, AFileThatShrinksIsAnErrorAndNotASignal) {
  const Bytes contents = Map();
  std::filesystem::resize_file(path_, 10);
  EXPECT_EQ(contents.data[kSize - 1], 0);
  ExpectRefusal();
}

TEST_F(MappedFileTest, AFileThatIsWrittenInPlaceIsAnError) {
  Map();
  std::fstream(path_) << "b";
  ExpectRefusal();
}

TEST_F(MappedFileTest, AnOutputMayReplaceIt) {
  const Bytes contents = Map();
  const OutputFile output = {path_.c_str(), {"short", 5}};
  ASSERT_TRUE(file_write_all(&output, 1, &diagnostics_));
  mapped_file_evict(contents.data, contents.size);
  EXPECT_EQ(contents.data[kSize - 1], 'a');
  EXPECT_TRUE(mapped_files_are_unchanged(&diagnostics_));
}

TEST_F(MappedFileTest, ContentsThatAreDiscardedAreWrittenWholeFirst) {
  std::string contents(70 << 20, 'a');
  const OutputFile output = {path_.c_str(), {contents.data() + 1, contents.size() - 1}};
  ASSERT_TRUE(file_write_all_and_discard(&output, 1, &diagnostics_));
  EXPECT_EQ(contents[0], 'a');
  Bytes written = {};
  ASSERT_TRUE(mapped_file_open(path_.c_str(), INT64_MAX, &written, &diagnostics_));
  EXPECT_EQ(written.size, contents.size() - 1);
  EXPECT_EQ(memchr(written.data, 0, written.size), nullptr);
}

TEST_F(MappedFileTest, AMessagesLongFieldsStayInTheFile) {
  std::vector<std::string> values;
  std::vector<ProtobufCBinaryData> fields;
  for (const size_t size : {size_t{16}, size_t{4095}, size_t{4096}, size_t{4097}, kSize})
    values.push_back(std::to_string(size).append(size, 'x').substr(0, size));
  for (std::string &value : values)
    fields.push_back({value.size(), reinterpret_cast<uint8_t *>(value.data())});
  Kiln__TensorProto written = KILN__TENSOR_PROTO__INIT;
  written.n_string_val = fields.size();
  written.string_val = fields.data();
  written.version_number = 7;
  std::string wire(protobuf_c_message_get_packed_size(&written.base), 0);
  protobuf_c_message_pack(&written.base, reinterpret_cast<uint8_t *>(wire.data()));
  Write(wire);

  auto *read = static_cast<Kiln__TensorProto *>(
      proto_read_file(&kiln__tensor_proto__descriptor, path_.c_str(), &diagnostics_));
  ASSERT_NE(read, nullptr);
  EXPECT_EQ(read->version_number, 7);
  ASSERT_EQ(read->n_string_val, values.size());
  for (size_t i = 0; i < values.size(); i++) {
    const ProtobufCBinaryData field = read->string_val[i];
    EXPECT_TRUE(std::string(field.data, field.data + field.len) == values[i]) << i;
    EXPECT_EQ(is_in_mapped_file(field.data), field.len >= 4096) << i;
  }
  proto_free(read);
}

}  // namespace
