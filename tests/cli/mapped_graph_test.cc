// A graph that is large enough to be mapped.
#include <gtest/gtest.h>

#include <vector>

#include "tests/cli/scratch.h"

namespace {

std::string Varint(size_t value) {
  const char low = static_cast<char>(value & 127);
  return value < 128 ? std::string(1, low) : static_cast<char>(low | 128) + Varint(value >> 7);
}

std::string Field(size_t number, size_t value) { return Varint(number << 3) + Varint(value); }

std::string Field(size_t number, const std::string &bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

std::string Node(const std::string &name, const std::string &op, const std::string &rest) {
  return Field(1, Field(1, name) + Field(2, op) + rest);
}

std::string Inputs(const std::string &a, const std::string &b) { return Field(3, a) + Field(3, b); }

std::string Constant(const std::string &name, size_t rows, size_t columns) {
  std::vector<float> values(rows * columns);
  for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<float>(i % 97 + name[0]);
  const std::string shape = Field(2, Field(1, rows)) + Field(2, Field(1, columns));
  const std::string content(reinterpret_cast<char *>(values.data()), 4 * values.size());
  const std::string tensor = Field(1, 1) + Field(2, shape) + Field(4, content);
  return Node(name, "Const", Field(5, Field(1, "value") + Field(2, Field(8, tensor))));
}

// Its weights are packed as they are, scaled first, folded, and stored as they are.
std::string Graph(size_t padding) {
  const std::string type = Field(5, Field(1, "dtype") + Field(2, Field(6, 1)));
  return Node("x", "Placeholder", type + Field(4, std::string(padding, 'd'))) +
         Constant("u", 400, 400) + Constant("v", 400, 400) + Constant("s", 1, 400) +
         Constant("b", 3, 400) + Node("p", "MatMul", Inputs("x", "u")) +
         Node("q", "MatMul", Inputs("p", "v")) + Node("r", "Mul", Inputs("q", "s")) +
         Constant("c", 3, 400) + Node("d", "Sub", Inputs("b", "c")) +
         Node("e", "Maximum", Inputs("r", "d")) + Node("y", "Minimum", Inputs("e", "b"));
}

TEST(MappedGraphTest, GivesTheSameObjectAsAPipeAtAnyAlignmentAndMayBeReplacedByIt) {
  const Scratch scratch;
  scratch.Write("config.pbtxt",
                "feed { id { node_name: 'x' } shape { dim { size: 3 } dim { size: 400 } } }"
                "fetch { id { node_name: 'y' } }");
  const std::string compile = "tfcompile --config=config.pbtxt --cpp_class=M --target_cpu=native ";
  scratch.Write("graph.pb", Graph(0));
  ASSERT_EQ(scratch.Run("cat graph.pb | " + compile + "--graph=/dev/stdin").err, "");
  for (size_t padding = 0; padding < 4; padding++) {
    scratch.Write("graph.pb", Graph(padding));
    ASSERT_EQ(scratch.Run(compile + "--graph=graph.pb --out_function_object=graph.pb").err, "");
    EXPECT_TRUE(scratch.Read("graph.pb") == scratch.Read("out_model.o")) << padding;
  }
}

}  // namespace
