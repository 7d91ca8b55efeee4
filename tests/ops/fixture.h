// The cases that a generate.py recorded from TensorFlow, LiteRT or ONNX's implementations.
#ifndef KILN_TESTS_OPS_FIXTURE_H_
#define KILN_TESTS_OPS_FIXTURE_H_

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"

extern "C" {
#include "compiler/hlo/literal.h"
#include "compiler/model.h"
#include "compiler/support/diagnostics.h"
}

struct Tensor {
  HloType type;
  Dims dims;
  std::string bytes;
  Dims real = {};  // Of a result whose sizes vary.
};

Tensor MakeTensor(const HloShape &shape, const void *data);
// Cut, or extended with that byte.
Tensor Resized(const Tensor &x, Dims dims, char fill);
// It expects zeros after them.
Tensor RealElements(const Tensor &result);

struct OpCase {
  std::string name;
  std::string graph, config;  // As files hold them. An ONNX or TFLite model has no config.
  std::string error;          // If not empty, the graph must be refused with this text.
  std::optional<double> tolerance;
  std::vector<Tensor> arguments;  // Feeds, then variables.
  std::vector<Tensor> results;    // Fetches, then the new values of written variables.

  bool IsTflite() const { return graph.size() >= 8 && graph.compare(4, 4, "TFL3") == 0; }
  // TFLite's state is hidden, so the results are those of a second run on the same arguments.
  int Runs() const { return IsTflite() ? 2 : 1; }
};

inline void PrintTo(const OpCase &op_case, std::ostream *out) { *out << op_case.name; }

// Those of every FAMILY.cases in the directory.
std::vector<OpCase> ReadOpCases(const char *directory);
// The same, for the directory that cases.bzl gave this test.
std::vector<OpCase> ReadOwnCases();

// Holds a case's graph and config as files.
class OpTest : public testing::TestWithParam<OpCase> {
 protected:
  OpTest();
  ~OpTest() override;

  ModelOptions Model() const;
  std::string Errors() const;
  // State is not among the arguments: it has its initial value. A run that fails has no results.
  std::vector<Tensor> Evaluate(const HloFunction &imported, const std::vector<Tensor> &given);
  // Any results after the case's, such as a random generator's state, are not compared.
  // A record has either the real elements or the bounds.
  // A CPU with vectors rescales TFLite's 8-bit results in floats, which may move them one step.
  static void ExpectRecordedResults(const std::vector<Tensor> &results, const char *when,
                                    bool has_vectors = false);

  Arena *const arena_;
  Diagnostics diagnostics_;
  const std::string graph_path_, config_path_;
};

#endif
