// The evaluator's sort is a plain stable merge, so every method must give its very bits.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "tests/codegen/harness.h"

namespace {

enum Order { kRandom, kRising, kFalling, kAllEqual, kFewValues, kNearTies, kExtremes, kOrderCount };

// What jnp.sort compares: both zeros are alike, and every NaN comes last.
std::string Canonical(const std::string &type, const std::string &x) {
  const std::string scalar = type + "[] ";
  return Cat(x, "0 = ", scalar, "constant(0)\n", x, "n = ", scalar, "constant(nan)\n", x,
             "z = pred[] compare(", x, ", ", x, "0), direction=EQ\n", x, "u = pred[] compare(", x,
             ", ", x, "), direction=NE\n", x, "s = ", scalar, "select(", x, "z, ", x, "0, ", x,
             ")\n", x, "k = ", scalar, "select(", x, "u, ", x, "n, ", x, "s)\n");
}

std::string Comparison(const std::string &name, const std::string &sides,
                       const std::string &direction) {
  return Cat(name, " = pred[] compare(", sides, "), direction=", direction, "\n");
}

const std::string kLess = Comparison("r", "a, b", "LT");
const std::string kGreatestFloat = Comparison("r", "a, b", "GT, type=TOTALORDER");

std::string AsJax(const std::string &type) {
  return Canonical(type, "a") + Canonical(type, "b") +
         Comparison("r", "ak, bk", "LT, type=TOTALORDER");
}

// The first keys rise, and the second ones fall.
const std::string kTwoKeys = Comparison("l", "a, b", "LT") + Comparison("e", "b, a", "EQ") +
                             Comparison("m", "d, c", "LT") +
                             "t = pred[] and(m, e)\nr = pred[] or(l, t)\n";

// It sorts two arrays and their positions. The comparator has a and b, c and d, and i and j.
struct Case {
  std::string type, comparator;
  std::vector<int64_t> dims;
  int64_t count = 0;  // Of the first elements, or 0 for all.
  int dimension = 0;
  std::string second_type = "s8";
};

std::string Text(const Case &c) {
  const std::string types[] = {c.type, c.second_type, "s32"};
  std::vector<int64_t> kept = c.dims;
  if (c.count > 0) kept[c.dimension] = c.count;
  std::string ranges, heads, all, results, parameters;
  for (const int64_t size : kept) ranges += Cat(ranges.empty() ? "" : ", ", "[0:", size, "]");
  for (int i = 0; i < 3; ++i) {
    heads += Cat("g", i, " = ", Shape(types[i], c.dims), " get-tuple-element(s), index=", i, "\nh",
                 i, " = ", Shape(types[i], kept), " slice(g", i, "), slice={", ranges, "}\n");
    all += Cat(i > 0 ? ", " : "", Shape(types[i], c.dims));
    results += Cat(i > 0 ? ", " : "", Shape(types[2 - i], kept));
    for (const int k : {2 * i, 2 * i + 1})
      parameters += Cat("abcdij"[k], " = ", types[i], "[] parameter(", k, ")\n");
  }
  return Module(
      Cat("x = ", Shape(c.type, c.dims), " parameter(0)\ny = ", Shape(types[1], c.dims),
          " parameter(1)\nn = ", Shape("s32", c.dims), " iota(), iota_dimension=", c.dimension,
          "\ns = (", all, ") sort(x, y, n), dimensions={", c.dimension,
          "}, is_stable=true, to_apply=before\n", heads, "r = (", results, ") tuple(h2, h1, h0)"),
      Cat("before {\n", parameters, c.comparator, "}\n"));
}

class SortTest : public CodegenTest {
 protected:
  uint64_t Bits(Order order, int bytes, int64_t i) {
    const uint64_t sign = uint64_t{1} << (8 * bytes - 1);
    const uint64_t extremes[] = {0, sign, sign - 1, ~uint64_t{0}, sign >> 1, sign + 1, 1};
    switch (order) {
      case kRising:
        return (sign >> 1) + i;
      case kFalling:
        return sign - 1 - i;
      case kAllEqual:
        return sign - 1;
      case kFewValues:
        return random_() % 5 - 2;
      case kNearTies:  // Keys of 64 bits then have long runs of one high half.
        return (sign >> 1) + (random_() % 3 << 32) + (random_() >> (32 + i % 2 * 12));
      case kExtremes:
        return extremes[random_() % std::size(extremes)];
      default:
        return random_();
    }
  }

  HloLiteral *Array(const HloShape &shape, Order order) {
    HloLiteral *array = RandomLiteral(shape);
    const int bytes = hlo_type_bytes(shape.type);
    for (int64_t i = 0; i < dims_product(shape.dims); ++i) {
      const uint64_t bits = Bits(order, bytes, i) & (shape.type == HLO_PRED ? 1 : ~uint64_t{0});
      memcpy(static_cast<char *>(array->data) + i * bytes, &bits, bytes);
    }
    return array;
  }

  // The evaluator makes NaNs quiet as it loads them, and a run compares a denormal as zero.
  static HloLiteral *Tamed(HloLiteral *array, bool keeps_denormals) {
    if (!hlo_type_is(array->shape.type, HLO_KIND_FLOAT)) return array;
    for (int64_t i = 0; i < dims_product(array->shape.dims); ++i) {
      const double x = hlo_literal_get_double(array, i);
      const bool is_flushed = !keeps_denormals && std::abs(x) < FLT_MIN;
      hlo_literal_set_double(array, i, is_flushed ? std::copysign(0.0, x) : x);
    }
    return array;
  }

  // One compilation takes every order of input.
  void CheckOn(const Case &c, const Machine &machine) {
    const std::string text = Text(c);
    SCOPED_TRACE(Cat(machine.vector_bytes, " bytes, level ", machine.forced_level, "\n", text));
    const HloComputation *entry = Parse(text)->entry;
    std::vector<std::vector<HloLiteral *>> runs;
    runs.reserve(kOrderCount);
    for (int order = 0; order < kOrderCount; ++order) {
      HloLiteral *keys = Array(entry->parameters.at[0]->shape, static_cast<Order>(order));
      runs.push_back({Tamed(keys, c.comparator == kGreatestFloat),
                      Array(entry->parameters.at[1]->shape, kRandom)});
    }
    const std::vector<HloLiteral *> results = RunEach(Parse(text), runs, machine);
    for (int order = 0; order < kOrderCount; ++order) {
      SCOPED_TRACE(Cat("order ", order));
      Compare(text, runs[order], results[order], 0);
    }
  }

  void CheckInTurn(const Case &c) {
    for (int round = 0; round < std::min(Rounds(1), 4); ++round)
      CheckOn(c, kMachines[turn_++ % kMachines.size()]);
  }

  void CheckEverywhere(const Case &c) {
    for (const Machine &machine : kMachines) CheckOn(c, machine);
  }

  SortMethod MethodOf(const Case &c, const Machine &machine = kMachines[0]) {
    const Kernel *kernel = PlanOf(Text(c), {}, machine)->functions[0].steps.at[0]->kernel;
    EXPECT_EQ(kernel->kind, KERNEL_SORT);
    return kernel->kind == KERNEL_SORT ? kernel->as.sort->method : SORT_BY_MERGING;
  }

  size_t turn_ = 0;
};

TEST_F(SortTest, OnlyAnOrderOnKeysIsTakenApart) {
  EXPECT_EQ(MethodOf({"s64", kLess, {500}}), SORT_BY_DIGITS);
  EXPECT_EQ(MethodOf({"f32", AsJax("f32"), {500}}), SORT_BY_DIGITS);
  EXPECT_EQ(MethodOf({"u8", kTwoKeys, {500}}), SORT_BY_DIGITS);
  EXPECT_EQ(MethodOf({"f32", kGreatestFloat, {500}, 10}), SORT_BY_SELECTION);
  EXPECT_EQ(MethodOf({"f32", kGreatestFloat, {500}, 400}), SORT_BY_DIGITS);
  EXPECT_EQ(MethodOf({"s32", kLess, {500}}, kMachines[3]), SORT_BY_MERGING);

  EXPECT_EQ(MethodOf({"f32", kLess, {500}}), SORT_BY_MERGING);
  const std::string tie_of_another_key =
      Comparison("l", "a, b", "LT") + Comparison("e", "c, d", "EQ") +
      Comparison("m", "i, j", "LT") + "t = pred[] and(e, m)\nr = pred[] or(l, t)\n";
  for (const std::string &comparator :
       {Comparison("r", "a, b", "LE"), Comparison("r", "a, j", "LT"), tie_of_another_key,
        "n = s32[] negate(b)\n" + Comparison("r", "a, n", "LT"),
        "p = s32[] subtract(a, b)\nq = s32[] subtract(b, a)\n" + Comparison("r", "p, q", "LT")}) {
    EXPECT_EQ(MethodOf({"s32", comparator, {500}}), SORT_BY_MERGING) << comparator;
  }
}

TEST_F(SortTest, ShortAndLongRowsAtEveryWidth) {
  CheckEverywhere({"s64", kLess, {1100}});
  CheckEverywhere({"f32", AsJax("f32"), {3, 37}, 0, 1});
  CheckInTurn({"u32", kLess, {4099}});
}

TEST_F(SortTest, EveryTypeOfKey) {
  for (const char *type : {"pred", "s8", "u16", "u64"})
    CheckInTurn({type, Comparison("r", "b, a", "LT"), {530}});
  for (const char *type : {"f16", "bf16", "f64"}) CheckInTurn({type, kGreatestFloat, {530}});
}

TEST_F(SortTest, LaterKeysBreakTies) {
  CheckInTurn({"s64", kTwoKeys, {600}, 0, 0, "u64"});
  CheckInTurn({"u8", kTwoKeys, {600}, 7});
}

TEST_F(SortTest, AnyAxis) {
  CheckInTurn({"s32", kLess, {2, 50, 3}, 0, 1});
  CheckInTurn({"s16", kLess, {70, 5}, 3, 0});
  CheckInTurn({"s32", kLess, {9, 2}, 0, 1});
}

TEST_F(SortTest, TheFirstFewAreSelectedAtEveryWidth) {
  CheckEverywhere({"f32", kGreatestFloat, {2, 301}, 5, 1});
  CheckEverywhere({"s64", kLess, {999}, 40});
  CheckInTurn({"s32", kLess, {48}, 1});
  CheckInTurn({"f64", kGreatestFloat, {2000}, 300});
}

TEST_F(SortTest, AnyOtherComparatorIsMerged) { CheckInTurn({"f32", kLess, {2, 70}, 9, 1}); }

TEST_F(SortTest, RowsAreSharedAmongThreads) {
  const std::string text = Text({"s32", kLess, {1201, 50}, 0, 1});
  CheckWith(text, RandomArguments(Parse(text)->entry, -1e9, 1e9), kMachines[0]);
  EXPECT_GT(shared_kernels_, 0);
}

TEST_F(SortTest, EachLevelHasItsOwnCode) {
  for (int turn = 0; turn < 3; ++turn) CheckOn({"s32", kLess, {300}}, DefaultMachineAt(turn));
}

TEST_F(SortTest, ARowTooLongForWideDigits) {
  if (Rounds(1) == 1) GTEST_SKIP() << "It needs KILN_FULL_TESTS=1.";
  CheckOn({"s64", kLess, {140000}}, kMachines[1]);
}

}  // namespace
