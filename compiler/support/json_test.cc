#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <string>

extern "C" {
#include "compiler/support/json.h"
}

namespace {

using namespace std::string_literals;

std::string Printed(json_t *value) {
  Arena *arena = arena_create();
  json_t *array = json_array();
  json_push(array, value);
  const std::string text = json_print(array, arena).data;
  arena_destroy(arena);
  return text.substr("[\n  "s.size(), text.size() - "[\n  \n]\n"s.size());
}

std::string PrintedBytes(const std::string &bytes) {
  return Printed(json_from_bytes(bytes.data(), bytes.size()));
}

TEST(JsonTest, CountsKeepAllTheirDigits) {
  EXPECT_EQ(Printed(json_integer(INT64_MAX)), "9223372036854775807");
  EXPECT_EQ(Printed(json_from_number(5e10)), "50000000000");
  EXPECT_EQ(Printed(json_from_number(0.1)), "0.1");
  EXPECT_EQ(Printed(json_from_number(INFINITY)), "null");
}

TEST(JsonTest, AnyBytesBecomeTextThatIsSafeInAPage) {
  EXPECT_EQ(PrintedBytes(""), "\"\"");
  EXPECT_EQ(PrintedBytes("<a&\0>"s), R"("\u003ca\u0026\u0000\u003e")");
  EXPECT_EQ(PrintedBytes("é\xff模\xf0\x9f\x94\xa5\xe6\xa8"), "\"é\ufffd模\U0001f525\ufffd\ufffd\"");
  EXPECT_EQ(PrintedBytes("\xed\xa0\x80"), "\"\ufffd\ufffd\ufffd\"");  // A surrogate.
}

}  // namespace
