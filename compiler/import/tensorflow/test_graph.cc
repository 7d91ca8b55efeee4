#include "compiler/import/tensorflow/test_graph.h"

#include <algorithm>
#include <fstream>
#include <sstream>

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/support/proto.h"
}

namespace {

std::vector<std::string> Words(const std::string &text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::string WriteConfig(const std::string &text) {
  std::string path = testing::TempDir() + "config.pbtxt";
  std::ofstream(path) << text;
  return path;
}

}  // namespace

std::string Node(const std::string &name, const std::string &op, const std::string &inputs,
                 const std::string &attributes) {
  std::string text = "node { name: '" + name + "' op: '" + op + "'";
  for (const std::string &input : Words(inputs)) text += " input: '" + input + "'";
  for (const std::string &attribute : Words(attributes)) {
    size_t equals = attribute.find('=');
    text += " attr { key: '" + attribute.substr(0, equals) + "' value { " +
            attribute.substr(equals + 1) + " } }";
  }
  return text + " }\n";
}

std::string Int(const std::string &name, const std::string &values, const std::string &inputs) {
  std::string size = std::to_string(std::count(values.begin(), values.end(), ',') + 1);
  std::string shape = values[0] == '[' ? "tensor_shape{dim{size:" + size + "}}" : "";
  return Node(
      name, "Const", inputs,
      "dtype=type:DT_INT32 value=tensor{dtype:DT_INT32," + shape + "int_val:" + values + "}");
}

std::string Placeholder(const std::string &name, const std::string &type) {
  return Node(name, "Placeholder", "", "dtype=type:" + type);
}

std::string Function(const std::string &name, const std::string &arguments,
                     const std::string &results, const std::string &body) {
  std::string signature = "name: '" + name + "'", rest;
  for (const std::string &argument : Words(arguments)) {
    signature += " input_arg { name: '" + argument + "' }";
  }
  int count = 0;
  for (const std::string &result : Words(results)) {
    std::string output = "out" + std::to_string(count++);
    signature += " output_arg { name: '" + output + "' }";
    rest += "ret { key: '" + output + "' value: '" + result + "' }\n";
  }
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) rest += line.insert(line.find(' '), "_def");
  return "function { signature { " + signature + " }\n" + rest + "}\n";
}

std::string Library(const std::string &functions) { return "library {\n" + functions + "}\n"; }

std::string Feed(const std::string &node, const std::string &dims) {
  std::string text = "feed { id { node_name: '" + node + "' } shape {";
  for (const std::string &size : Words(dims)) text += " dim { size: " + size + " }";
  return text + " } }\n";
}

std::string Fetch(const std::string &nodes) {
  std::string text;
  for (const std::string &node : Words(nodes)) {
    size_t colon = node.find(':');
    std::string output = colon == std::string::npos ? "0" : node.substr(colon + 1);
    text += "fetch { id { node_name: '" + node.substr(0, colon) + "' output_index: " + output +
            " } }\n";
  }
  return text;
}

std::string Variable(const std::string &node, const std::string &fields) {
  return "variable { node_name: '" + node + "' " + fields + " }\n";
}

TfInterface GraphTest::Config(const std::string &text) {
  TfInterface interface = {};
  const char *path = arena_strdup(arena_, WriteConfig(text).c_str());
  if (!tf_read_config(arena_, path, &interface, &diagnostics_)) return {};
  return interface;
}

bool GraphTest::Import(const std::string &graph, const TfInterface &interface) {
  auto *def = static_cast<Kiln__GraphDef *>(proto_parse_text(
      &kiln__graph_def__descriptor, "graph.pbtxt", {graph.data(), graph.size()}, &diagnostics_));
  bool succeeded = def && tf_import_graph(arena_, "graph.pbtxt", def, &interface, &imported_,
                                          &unsupported_, &diagnostics_);
  proto_free(def);
  EXPECT_TRUE(!succeeded || hlo_verify(imported_.module, &diagnostics_)) << Errors();
  return succeeded;
}

bool GraphTest::Import(const std::string &graph, const std::string &config) {
  TfInterface interface = Config(config);
  return interface.path && Import(graph, interface);
}

std::string GraphTest::Refusal(const std::string &graph, const std::string &config) {
  diagnostics_.errors.count = 0;
  EXPECT_FALSE(Import(graph, config));
  return Errors();
}

GraphTest::Values GraphTest::Run(const Values &arguments) {
  std::vector<HloLiteral *> literals;
  for (int i = 0; i < imported_.arguments.count; i++) {
    const HloShape &shape = imported_.arguments.at[i].shape;
    literals.push_back(hlo_literal_release_with(arena_, hlo_literal_new(shape.type, shape.dims)));
    for (int64_t e = 0; e < dims_product(shape.dims); e++) {
      hlo_literal_set_double(literals.back(), e, arguments.at(i).at(e));
    }
  }
  const HloLiteral *tuple =
      hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, literals.data()));
  Values results(tuple->shape.element_count);
  for (size_t i = 0; i < results.size(); i++) {
    for (int64_t e = 0; e < dims_product(tuple->elements[i]->shape.dims); e++) {
      results[i].push_back(hlo_literal_get_double(tuple->elements[i], e));
    }
  }
  return results;
}

int GraphTest::Count(HloOpcode opcode) {
  int count = 0;
  HloComputationVector computations = hlo_module_post_order(imported_.module, arena_);
  for (int c = 0; c < computations.count; c++) {
    const HloVector &instructions = computations.at[c]->instructions;
    for (int i = 0; i < instructions.count; i++) count += instructions.at[i]->opcode == opcode;
  }
  return count;
}
