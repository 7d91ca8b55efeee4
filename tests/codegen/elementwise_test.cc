#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
}

namespace {

const HloType kRealTypes[] = {HLO_PRED, HLO_S8,  HLO_S16, HLO_S32,  HLO_S64, HLO_U8, HLO_U16,
                              HLO_U32,  HLO_U64, HLO_F16, HLO_BF16, HLO_F32, HLO_F64};
const double kEdgeValues[] = {0,  -0.0, 1,  -1,    2,    -3,    0.5,      -2.5,      7,  8,
                              31, 32,   64, 65520, 1e-7, -1e30, INFINITY, -INFINITY, NAN};
constexpr int kEdgeCount = sizeof kEdgeValues / sizeof(double);
constexpr int kPairCount = kEdgeCount * kEdgeCount;

// One module with a result for each operation.
class Operations {
 public:
  explicit Operations(HloType type) {
    for (int i = 0; i < 2; ++i)
      text_ += Cat("xy"[i], " = ", ShapeOf(type), " parameter(", i, ")\n");
  }
  void Add(HloType result, const std::string &operation) {
    const char *comma = count_ == 0 ? "" : ", ";
    text_ += Cat("r", count_, " = ", ShapeOf(result), " ", operation, "\n");
    shapes_ += comma + ShapeOf(result);
    names_ += Cat(comma, "r", count_++);
  }
  std::string Text() const {
    return Module(Cat(text_, "all = (", shapes_, ") tuple(", names_, ")"));
  }

 private:
  static std::string ShapeOf(HloType type) { return Shape(hlo_type_name(type), {kPairCount}); }
  std::string text_, shapes_, names_;
  int count_ = 0;
};

class ElementwiseTest : public CodegenTest {
 protected:
  HloLiteral *NewLiteral(HloType type, int64_t count) {
    return hlo_literal_release_with(arena_, hlo_literal_new(type, MakeDims({count})));
  }

  // On every pair of edge values, which saturate to the ends of an integer type.
  void CheckEdges(const Operations &operations, HloType type, double tolerance = 0) {
    HloLiteral *x = NewLiteral(type, kPairCount), *y = NewLiteral(type, kPairCount);
    for (int i = 0; i < kPairCount; ++i) {
      hlo_literal_set_double(x, i, kEdgeValues[i / kEdgeCount]);
      hlo_literal_set_double(y, i, kEdgeValues[i % kEdgeCount]);
    }
    for (int round = 0; round < std::min(Rounds(1), 4); ++round) {
      CheckWith(operations.Text(), {x, y}, kMachines[(type + round) % kMachines.size()], tolerance);
    }
  }

  // The results of the evaluator, of each machine, and of a GPU if there is the Toolkit.
  std::vector<HloLiteral *> RunEverywhere(const std::string &text,
                                          const std::vector<HloLiteral *> &arguments) {
    std::vector<HloLiteral *> results = {
        hlo_literal_release_with(arena_, hlo_evaluate(Parse(text)->entry, arguments.data()))};
    for (const Machine &machine : kMachines) results.push_back(Run(text, arguments, machine));
    if (simulator::HasToolkit()) results.push_back(Run(text, arguments, kGpu));
    return results;
  }

  void AddOpcodes(Operations &operations, HloType type, bool transcendental) {
    for (int i = 0; i < HLO_OPCODE_COUNT; ++i) {
      const auto opcode = static_cast<HloOpcode>(i);
      const bool changes_type = opcode == HLO_COMPARE || opcode == HLO_COMPLEX ||
                                opcode == HLO_CONVERT || hlo_opcode_is(opcode, HLO_QUANTISED);
      if (!hlo_opcode_is(opcode, HLO_ELEMENTWISE) || changes_type ||
          hlo_opcode_is(opcode, HLO_TRANSCENDENTAL) != transcendental ||
          !hlo_type_is(type, hlo_opcode_operand_kinds(opcode)) ||
          (opcode == HLO_REMAINDER && type == HLO_PRED)) {
        continue;
      }
      const char *operands[] = {"(x)", "(x, y)", "(x, y, x)"};
      operations.Add(opcode == HLO_IS_FINITE ? HLO_PRED : type,
                     Cat(hlo_opcode_name(opcode), operands[hlo_opcode_arity(opcode) - 1]));
    }
  }
};

TEST_F(ElementwiseTest, ExactOperationsAtTheirEdges) {
  for (const HloType type : kRealTypes) {
    Operations operations(type);
    AddOpcodes(operations, type, false);
    for (const char *direction : {"EQ", "NE", "LT", "LE", "GT", "GE"}) {
      operations.Add(HLO_PRED, Cat("compare(x, y), direction=", direction));
    }
    if (hlo_type_is(type, HLO_KIND_FLOAT)) {
      operations.Add(HLO_PRED, "compare(x, y), direction=LT, type=TOTALORDER");
    }
    if (hlo_type_is(type, HLO_KIND_INTEGER)) operations.Add(type, "power(x, y)");
    for (const HloType to : kRealTypes) operations.Add(to, "convert(x)");
    if (type == HLO_F32) operations.Add(HLO_S32, "round-into(x, y, x)");
    for (const char *rescale : {"rescale(x, y, y)", "rescale(x, x, y)", "rescale-once(x, x, y)"}) {
      if (type == HLO_S32) operations.Add(type, rescale);
    }
    CheckEdges(operations, type);
  }
}

TEST_F(ElementwiseTest, TranscendentalsAtTheirEdges) {
  const std::pair<HloType, double> types[] = {
      {HLO_F16, 1e-3}, {HLO_BF16, 8e-3}, {HLO_F32, 5e-7}, {HLO_F64, 1e-15}};
  for (const auto &[type, tolerance] : types) {
    Operations operations(type);
    AddOpcodes(operations, type, true);
    CheckEdges(operations, type, tolerance);
  }
}

// IEEE 754's maximum, or for a sign of -1 its minimum.
double Extreme(double sign, double x, double y) {
  if (std::isnan(x) || std::isnan(y)) return NAN;
  if (x == y) return std::signbit(sign * x) ? y : x;
  return sign * x > sign * y ? x : y;
}

bool IsSame(double x, double y) {
  return std::isnan(y) ? std::isnan(x) : x == y && std::signbit(x) == std::signbit(y);
}

TEST_F(ElementwiseTest, ExtremesOrderZerosAndKeepNans) {
  const std::vector<double> values = {0, -0.0, 6, -1, NAN, -NAN, -INFINITY, INFINITY};
  const int size = values.size(), count = size * size;
  for (const HloType type : {HLO_BF16, HLO_F32, HLO_F64}) {
    HloLiteral *x = NewLiteral(type, count), *y = NewLiteral(type, count);
    for (int i = 0; i < count; ++i) {
      hlo_literal_set_double(x, i, values[i / size]);
      hlo_literal_set_double(y, i, values[i % size]);
    }
    const std::string name = hlo_type_name(type), scalar = name + "[]",
                      shape = Shape(name, {count});
    std::string callees, shapes, names;
    std::string entry =
        Cat("x = ", shape, " parameter(0)\ny = ", shape, " parameter(1)\n",
            "both = ", Shape(name, {2 * count}), " concatenate(x, y), dimensions={0}\n",
            "rows = ", Shape(name, {2, count}), " reshape(both)\n",
            "pairs = ", Shape(name, {count, 2}), " transpose(rows), dimensions={1,0}\n",
            "at = ", Shape("s32", {count}), " iota(), iota_dimension=0\n");
    entry += Cat("sum = ", shape, " add(x, y)\n");
    std::vector<std::function<double(double, double)>> exact;
    const auto add = [&](const std::string &operation, std::function<double(double, double)> f) {
      const char *comma = exact.empty() ? "" : ", ";
      entry += Cat("r", exact.size(), " = ", shape, " ", operation, "\n");
      shapes += comma + shape;
      names += Cat(comma, "r", exact.size());
      exact.push_back(std::move(f));
    };
    for (int c = 0; c < 4; ++c) {
      entry += Cat("s", c, " = ", scalar, " constant(", values[c], ")\nc", c, " = ", shape,
                   " broadcast(s", c, "), dimensions={}\n");
    }
    for (const double sign : {1, -1}) {
      const std::string op = sign > 0 ? "maximum" : "minimum", apply = ", to_apply=" + op;
      const auto of_both = [=](double a, double b) { return Extreme(sign, a, b); };
      callees += Cat(op, " {\na = ", scalar, " parameter(0)\nb = ", scalar,
                     " parameter(1)\nr = ", scalar, " ", op, "(a, b)\n}\n");
      entry += Cat(op, "_start = ", scalar, " constant(", -sign * INFINITY, ")\n", op,
                   "_window = ", Shape(name, {1, count}), " reduce-window(rows, ", op,
                   "_start), window={size=2x1}", apply, "\n");
      add(op + "(x, y)", of_both);
      add(Cat("reduce(rows, ", op, "_start), dimensions={0}", apply), of_both);
      add(Cat("reduce(pairs, ", op, "_start), dimensions={1}", apply), of_both);
      add(Cat("reshape(", op, "_window)"), of_both);
      add(Cat("scatter(x, at, y), update_window_dims={}, inserted_window_dims={0}, "
              "scatter_dims_to_operand_dims={0}, index_vector_dim=1",
              apply),
          of_both);
      for (int c = 0; c < 4; ++c)
        add(Cat(op, "(c", c, ", x)"),
            [=](double a, double) { return Extreme(sign, a, values[c]); });
    }
    for (const auto &[low, high] : {std::pair{0, 2}, {1, 2}, {3, 0}, {3, 1}, {0, 1}}) {
      add(Cat("clamp(c", low, ", x, c", high, ")"),
          [least = values[low], most = values[high]](double a, double) {
            return Extreme(-1, Extreme(1, a, least), most);
          });
    }
    add("maximum(sum, c0)", [](double a, double b) { return Extreme(1, a + b, 0); });
    add("clamp(c0, sum, c2)",
        [](double a, double b) { return Extreme(-1, Extreme(1, a + b, 0), 6); });
    add("clamp(y, x, c2)", [](double a, double b) { return Extreme(-1, Extreme(1, a, b), 6); });
    const std::string text = Module(Cat(entry, "all = (", shapes, ") tuple(", names, ")"), callees);
    for (const HloLiteral *results : RunEverywhere(text, {x, y})) {
      for (size_t k = 0; k < exact.size(); ++k) {
        for (int i = 0; i < count; ++i) {
          const double a = values[i / size], b = values[i % size];
          ASSERT_PRED2(IsSame, hlo_literal_get_double(results->elements[k], i), exact[k](a, b))
              << "r" << k << " of " << a << " and " << b << " in\n"
              << text;
        }
      }
    }
  }
}

TEST_F(ElementwiseTest, ExtremesOfScalarsOrderZerosAndKeepNans) {
  const std::vector<float> values = {0, -0.0, 6, -1, NAN, -INFINITY, INFINITY};
  std::string entry, shapes, names;
  std::vector<HloLiteral *> arguments;
  std::vector<double> expected;
  for (size_t i = 0; i < values.size(); ++i) {
    entry += Cat("x", i, " = f32[] parameter(", i, ")\n");
    arguments.push_back(
        hlo_literal_release_with(arena_, hlo_literal_from(HLO_F32, {}, &values[i])));
  }
  for (size_t i = 0; i < 2 * values.size() * values.size(); ++i) {
    const size_t x = i / 2 / values.size(), y = i / 2 % values.size();
    entry += Cat("r", i, " = f32[] ", i % 2 == 0 ? "maximum" : "minimum", "(x", x, ", x", y, ")\n");
    shapes += i == 0 ? "f32[]" : ", f32[]";
    names += Cat(i == 0 ? "r" : ", r", i);
    expected.push_back(Extreme(i % 2 == 0 ? 1 : -1, values[x], values[y]));
  }
  const std::string text = Module(Cat(entry, "all = (", shapes, ") tuple(", names, ")"));
  for (const HloLiteral *results : RunEverywhere(text, arguments)) {
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_PRED2(IsSame, hlo_literal_get_double(results->elements[i], 0), expected[i]) << i;
  }
}

TEST_F(ElementwiseTest, FmaRoundsOnce) {
  const int count = 1000;
  for (const HloType type : {HLO_F32, HLO_F64}) {
    const std::string shape = Shape(hlo_type_name(type), {count});
    const std::string text =
        Module(Cat("x = ", shape, " parameter(0)\ny = ", shape, " parameter(1)\nz = ", shape,
                   " parameter(2)\nr = ", shape, " fma(x, y, z)\nall = (", shape, ") tuple(r)"));
    const std::vector<HloLiteral *> operands = RandomArguments(Parse(text)->entry, -2, 2);
    const auto at = [&](int operand, int i) {
      return hlo_literal_get_double(operands[operand], i);
    };
    for (int i = 0; i < count; i += 2) hlo_literal_set_double(operands[2], i, -at(0, i) * at(1, i));
    // Products halfway between two floats, and terms too small for a double to keep.
    for (int i = 0; i < 4; ++i) {
      hlo_literal_set_double(operands[0], i, i < 2 ? 4097 : -4097);
      hlo_literal_set_double(operands[1], i, 4097);
      hlo_literal_set_double(operands[2], i, i % 2 == 0 ? 1e-20 : -1e-20);
    }
    for (const HloLiteral *results : RunEverywhere(text, operands)) {
      for (int i = 0; i < count; ++i) {
        ASSERT_EQ(hlo_literal_get_double(results->elements[0], i),
                  type == HLO_F32 ? fmaf(at(0, i), at(1, i), at(2, i))
                                  : fma(at(0, i), at(1, i), at(2, i)));
      }
    }
  }
}

TEST_F(ElementwiseTest, PowersOfTwoAndTheirLogarithmsAreExact) {
  HloLiteral *x = NewLiteral(HLO_F32, 254);
  for (int i = 0; i < 254; ++i) hlo_literal_set_double(x, i, i - 126);
  const std::string text = Module(
      "x = f32[254] parameter(0)\np = f32[254] exp2(x)\nl = f32[254] log2(p)\n"
      "all = (f32[254], f32[254]) tuple(p, l)");
  for (const HloLiteral *results : RunEverywhere(text, {x})) {
    for (int i = 0; i < 254; ++i) {
      EXPECT_EQ(hlo_literal_get_double(results->elements[0], i), std::ldexp(1, i - 126));
      EXPECT_EQ(hlo_literal_get_double(results->elements[1], i), i - 126);
    }
  }
}

TEST_F(ElementwiseTest, AScatterCombinesComplexNumbersInAnyWay) {
  for (const std::string type : {"c64", "c128"}) {
    const std::string combiner =
        Cat("combine {\na = ", type, "[] parameter(0)\nb = ", type, "[] parameter(1)\nc = ", type,
            "[] constant((2, -1))\np = ", type, "[] multiply(a, b)\nq = ", type,
            "[] divide(p, c)\n}\n");
    Check(Module(Cat("x = ", type, "[3,9] parameter(0)\nu = ", type, "[4,9] parameter(1)\n",
                     "at = s32[4] constant({2, 0, 2, 7})\nr = ", type, "[3,9] scatter(x, at, u), ",
                     "update_window_dims={1}, inserted_window_dims={0}, "
                     "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=combine"),
                 combiner),
          1e-5);
  }
}

TEST_F(ElementwiseTest, EveryHalfWidensAndEveryMidpointRounds) {
  for (const HloType type : {HLO_F16, HLO_BF16}) {
    HloLiteral *halves = NewLiteral(type, 1 << 16), *floats = NewLiteral(HLO_F32, 3 << 16);
    for (int i = 0; i < 1 << 16; ++i) static_cast<uint16_t *>(halves->data)[i] = i;
    for (int i = 0; i + 1 < 1 << 16; ++i) {
      const float middle =
          (hlo_literal_get_double(halves, i) + hlo_literal_get_double(halves, i + 1)) / 2;
      const float near[] = {std::nextafter(middle, 0.0f), middle,
                            std::nextafter(middle, 2 * middle)};
      memcpy(static_cast<float *>(floats->data) + 3 * i, near, sizeof near);
    }
    const std::string half = hlo_type_name(type);
    CheckWith(Module(Cat("h = ", half, "[65536] parameter(0)\nf = f32[196608] parameter(1)\n",
                         "wide = f32[65536] convert(h)\nnarrow = ", half, "[196608] convert(f)\n",
                         "both = (f32[65536], ", half, "[196608]) tuple(wide, narrow)")),
              {halves, floats}, kMachines[0]);
  }
}

TEST_F(ElementwiseTest, ErfPlusOneKeepsItsAbsoluteBoundAndEndsAtZero) {
  const int count = Rounds(1 << 18);
  HloLiteral *x = NewLiteral(HLO_F32, count);
  auto *operands = static_cast<float *>(x->data);
  for (int i = 0; i < count; ++i) {
    static_cast<uint32_t *>(x->data)[i] = i / 2 * 2654435761U;
    if (i % 2 == 1) operands[i] = 10.0 * i / count - 5;
  }
  operands[0] = -INFINITY;
  operands[1] = INFINITY;
  const std::string shape = Shape("f32", {count});
  const std::string text =
      Module(Cat("x = ", shape, " parameter(0)\ny = ", shape, " erf-plus-one(x)"));
  for (const Machine &machine : {kMachines[0], kMachines[2]}) {
    const auto *actual = static_cast<const float *>(Run(text, {x}, machine)->elements[0]->data);
    for (int i = 0; i < count; ++i) {
      if (std::isnan(operands[i])) {
        ASSERT_TRUE(std::isnan(actual[i]));
      } else if (operands[i] < -8) {
        ASSERT_EQ(actual[i], 0) << operands[i];
      } else {
        ASSERT_NEAR(actual[i], std::erfc(-double{operands[i]}), 2.5e-7) << operands[i];
      }
    }
  }
}

TEST_F(ElementwiseTest, FlushesDenormalsAndRestoresTheCallersMode) {
  // Large enough to go through the parallel-for too.
  const std::string text = Module("x = f32[512,512] parameter(0)\ny = f32[512,512] multiply(x, x)");
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, 1e-20, 2e-20);
  const auto *squares = static_cast<float *>(Run(text, arguments, kMachines[1])->elements[0]->data);
  EXPECT_EQ(std::count(squares, squares + 512 * 512, 0.0F), 512 * 512);
  const volatile float tiny = static_cast<float *>(arguments[0]->data)[0];
  EXPECT_EQ(std::fpclassify(tiny * tiny), FP_SUBNORMAL);
}

}  // namespace
