#include "tests/ops/fixture.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <stdexcept>
#include <string_view>

extern "C" {
#include "compiler/hlo/evaluator.h"
}

namespace {

template <class T>
T Load(std::string_view bytes, size_t index = 0) {
  T value;
  std::memcpy(&value, &bytes.at(index * sizeof value), sizeof value);
  return value;
}

std::string_view TakeField(std::string_view *rest) {
  const std::string_view field = rest->substr(sizeof(uint32_t), Load<uint32_t>(*rest));
  rest->remove_prefix(sizeof(uint32_t) + field.size());
  return field;
}

HloType TypeNamed(std::string_view name) {
  for (int type = 0; type < HLO_TYPE_COUNT; type++) {
    if (name == hlo_type_name(HloType(type))) return HloType(type);
  }
  throw std::runtime_error("unknown element type " + std::string(name));
}

std::vector<Tensor> ParseTensors(std::string_view rest) {
  std::vector<Tensor> tensors;
  while (!rest.empty()) {
    Tensor tensor{TypeNamed(TakeField(&rest)), {}, {}};
    const std::string_view dims = TakeField(&rest);
    for (size_t i = 0; i < dims.size() / sizeof(int64_t); i++) {
      dims_push(&tensor.dims, Load<int64_t>(dims, i));
    }
    tensor.bytes = TakeField(&rest);
    tensors.push_back(tensor);
  }
  return tensors;
}

OpCase TakeCase(const std::string &family, std::string_view *rest) {
  OpCase op_case;
  op_case.name = family + "_" + std::string(TakeField(rest));
  op_case.graph = TakeField(rest);
  op_case.config = TakeField(rest);
  op_case.error = TakeField(rest);
  if (const double tolerance = Load<double>(TakeField(rest)); tolerance >= 0) {
    op_case.tolerance = tolerance;
  }
  op_case.arguments = ParseTensors(TakeField(rest));
  op_case.results = ParseTensors(TakeField(rest));
  return op_case;
}

std::string ShapeText(const Tensor &tensor) {
  std::string text = std::string(hlo_type_name(tensor.type)) + "[";
  for (int i = 0; i < tensor.dims.count; i++) {
    text += (i ? "," : "") + std::to_string(tensor.dims.at[i]);
  }
  return text + "]";
}

// A complex element is two of these.
std::vector<long double> Components(const Tensor &tensor) {
  const HloType type = hlo_type_component(tensor.type);
  Dims flat{};
  dims_push(&flat, tensor.bytes.size() / hlo_type_bytes(type));
  HloLiteral *literal = hlo_literal_from(type, flat, tensor.bytes.data());
  std::vector<long double> values;
  for (int64_t i = 0; i < flat.at[0]; i++) {
    if (hlo_type_is(type, HLO_KIND_FLOAT)) {
      values.push_back(hlo_literal_get_double(literal, i));
    } else {
      values.push_back(hlo_literal_get_int(literal, i));
    }
  }
  hlo_literal_release(literal);
  return values;
}

double DefaultTolerance(HloType type) {
  switch (hlo_type_component(type)) {
    case HLO_F16:
      return 2e-3;
    case HLO_BF16:
      return 1.6e-2;
    case HLO_F32:
      return 1e-5;
    default:
      return 1e-10;
  }
}

bool IsClose(long double got, long double want, double tolerance, long double scale) {
  if (std::isnan(want)) return std::isnan(got);
  if (std::isinf(want)) return got == want;
  return std::abs(got - want) <= tolerance * (std::abs(want) + scale);
}

testing::AssertionResult Matches(const Tensor &got, const Tensor &want,
                                 std::optional<double> tolerance) {
  if (ShapeText(got) != ShapeText(want)) {
    return testing::AssertionFailure() << ShapeText(got) << ", expected " << ShapeText(want);
  }
  const bool is_inexact = hlo_type_is(want.type, HLO_KIND_INEXACT);
  const double allowed = is_inexact ? tolerance.value_or(DefaultTolerance(want.type)) : 0;
  const std::vector<long double> ours = Components(got), theirs = Components(want);
  long double scale = 0;
  for (long double value : theirs) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  // A tolerance of 1 or more is for quantised integers, and counts steps.
  const double steps = !is_inexact && tolerance >= 1 ? tolerance.value_or(0) : 0;
  std::vector<size_t> wrong;
  for (size_t i = 0; i < theirs.size(); i++) {
    if (steps > 0 ? std::abs(ours[i] - theirs[i]) > steps
                  : !IsClose(ours[i], theirs[i], allowed, scale))
      wrong.push_back(i);
  }
  if (wrong.empty()) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure()
                 << wrong.size() << " of " << ShapeText(want) << " differ";
  wrong.resize(std::min<size_t>(wrong.size(), 4));
  for (size_t i : wrong) failure << "; [" << i << "] is " << ours[i] << ", expected " << theirs[i];
  return failure;
}

const char *GraphName(const OpCase &op_case) {
  if (op_case.IsTflite()) return "model.tflite";
  return op_case.config.empty() ? "model.onnx" : "graph.pb";
}

std::string TemporaryFile(const char *name, const std::string &contents) {
  const std::string path = testing::TempDir() + std::to_string(getpid()) + name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

// Copies the elements that both have.
void CopyCorner(const Tensor &from, Tensor *to) {
  if (dims_product(from.dims) == 0 || dims_product(to->dims) == 0) return;
  Dims sizes = from.dims, index = dims_filled(sizes.count, 0);
  for (int d = 0; d < sizes.count; d++) sizes.at[d] = std::min(sizes.at[d], to->dims.at[d]);
  const size_t bytes = hlo_type_bytes(from.type);
  do {
    size_t source = 0, target = 0;
    for (int d = 0; d < sizes.count; d++) {
      source = source * from.dims.at[d] + index.at[d];
      target = target * to->dims.at[d] + index.at[d];
    }
    to->bytes.replace(target * bytes, bytes, from.bytes, source * bytes, bytes);
  } while (dims_next_index(&index, &sizes));
}

}  // namespace

Tensor MakeTensor(const HloShape &shape, const void *data) {
  const char *bytes = static_cast<const char *>(data);
  return {shape.type, shape.dims, {bytes, bytes + hlo_array_bytes(&shape)}};
}

Tensor Resized(const Tensor &x, Dims dims, char fill) {
  Tensor resized = {x.type, dims, std::string(dims_product(dims) * hlo_type_bytes(x.type), fill)};
  CopyCorner(x, &resized);
  return resized;
}

Tensor RealElements(const Tensor &result) {
  if (result.real.count == 0) return result;
  Tensor real = Resized(result, result.real, 0);
  EXPECT_EQ(Resized(real, result.dims, 0).bytes, result.bytes) << "zeros must follow";
  return real;
}

std::vector<OpCase> ReadOpCases(const char *directory) {
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(directory), {});
  std::vector<OpCase> cases;
  for (const auto &path : paths) {
    std::ifstream file(path, std::ios::binary);
    const std::string contents(std::istreambuf_iterator<char>(file), {});
    for (std::string_view rest = contents; !rest.empty();) {
      cases.push_back(TakeCase(path.stem(), &rest));
    }
  }
  return cases;
}

std::vector<OpCase> ReadOwnCases() {
  const char *directory = std::getenv("KILN_CASES");
  if (!directory) throw std::runtime_error("KILN_CASES must name a directory of cases");
  return ReadOpCases(directory);
}

OpTest::OpTest()
    : arena_(arena_create()),
      diagnostics_{arena_, {}, {}},
      graph_path_(TemporaryFile(GraphName(GetParam()), GetParam().graph)),
      config_path_(TemporaryFile("config.pb", GetParam().config)) {}

OpTest::~OpTest() {
  std::filesystem::remove(graph_path_);
  std::filesystem::remove(config_path_);
  arena_destroy(arena_);
}

ModelOptions OpTest::Model() const {
  ModelOptions options{};
  options.graph = graph_path_.c_str();
  if (!GetParam().config.empty()) options.config = config_path_.c_str();
  return options;
}

std::string OpTest::Errors() const {
  std::string text;
  for (int i = 0; i < diagnostics_.errors.count; i++) text += diagnostics_.errors.at[i];
  return text;
}

void OpTest::ExpectRecordedResults(const std::vector<Tensor> &results, const char *when,
                                   bool has_vectors) {
  const OpCase &op_case = GetParam();
  ASSERT_GE(results.size(), op_case.results.size()) << when;
  for (size_t i = 0; i < op_case.results.size(); i++) {
    const bool may_move = has_vectors && op_case.IsTflite() &&
                          (results[i].type == HLO_S8 || results[i].type == HLO_U8);
    const bool has_bounds = dims_equal(results[i].dims, op_case.results[i].dims);
    EXPECT_TRUE(
        Matches(has_bounds ? results[i] : RealElements(results[i]), op_case.results[i],
                may_move ? std::max(op_case.tolerance.value_or(1), 1.0) : op_case.tolerance))
        << "result " << i << ", " << when;
  }
}

std::vector<Tensor> OpTest::Evaluate(const HloFunction &imported,
                                     const std::vector<Tensor> &given) {
  const auto own = [&](HloLiteral *literal) { return hlo_literal_release_with(arena_, literal); };
  std::vector<HloLiteral *> arguments;
  for (int i = 0; i < imported.arguments.count; i++) {
    const HloArgument &argument = imported.arguments.at[i];
    HloLiteral *value = argument.initial;
    if (size_t(i) < given.size()) {
      value = own(hlo_literal_from(given[i].type, given[i].dims, given[i].bytes.data()));
    }
    arguments.push_back(value ? value
                              : own(hlo_literal_new(argument.shape.type, argument.shape.dims)));
  }
  std::vector<Tensor> results;
  HloLiteral *tuple = nullptr;
  for (int run = 0; run < GetParam().Runs(); run++) {
    tuple = own(hlo_evaluate(imported.module->entry, arguments.data()));
    if (!tuple) return results;
    for (int i = 0, next = imported.results.count; i < imported.arguments.count; i++) {
      if (imported.arguments.at[i].is_written) arguments[i] = tuple->elements[next++];
    }
  }
  for (int i = 0; i < tuple->shape.element_count; i++) {
    const HloLiteral *x = tuple->elements[i];
    results.push_back(MakeTensor(x->shape, x->data));
  }
  if (!imported.has_sizes) return results;
  const HloLiteral *slots = tuple->elements[tuple->shape.element_count - 1];
  if (hlo_literal_get_int(slots, 0) != 0) return {};
  for (int i = 0; i < imported.results.count; i++) {
    const Dims own = imported.results.at[i].size_slots;
    for (int d = 0; d < own.count; d++)
      dims_push(&results[i].real,
                own.at[d] ? hlo_literal_get_int(slots, own.at[d]) : results[i].dims.at[d]);
  }
  return results;
}
