// Small text graphs for the importer's tests.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_TEST_GRAPH_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_TEST_GRAPH_H_

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/import/tensorflow/import.h"
}

// Lists of names are separated by spaces. So are attributes, as in "N=i:2 T=type:DT_INT32".
std::string Node(const std::string &name, const std::string &op, const std::string &inputs = "",
                 const std::string &attributes = "");
// An int32 scalar, or a vector if the values are in brackets: "[1,2]".
std::string Int(const std::string &name, const std::string &values, const std::string &inputs = "");
std::string Placeholder(const std::string &name, const std::string &type = "DT_INT32");
// For the graph's library, which `Library` makes of them. `results` are tensors of the body.
std::string Function(const std::string &name, const std::string &arguments,
                     const std::string &results, const std::string &body);
std::string Library(const std::string &functions);

std::string Feed(const std::string &node, const std::string &dims = "");
std::string Fetch(const std::string &nodes);
std::string Variable(const std::string &node, const std::string &fields = "");

class GraphTest : public HloTest {
 protected:
  using Values = std::vector<std::vector<double>>;

  // Both verify the module if they succeed.
  bool Import(const std::string &graph, const std::string &config);
  bool Import(const std::string &graph, const TfInterface &interface);
  TfInterface Config(const std::string &text);
  // The errors of an import that must fail.
  std::string Refusal(const std::string &graph, const std::string &config);

  // Evaluates the program: its results, then its written arguments.
  Values Run(const Values &arguments);
  int Count(HloOpcode opcode);

  HloFunction imported_ = {};
  StringVector unsupported_ = {};
};

#endif
