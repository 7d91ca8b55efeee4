// Fused attention against the evaluator, which runs the graph as it was written.
#include <cfloat>
#include <cmath>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

// Each turns `scores` into `logits`. $S is their dimensions: [heads, group, queries, keys].
const char kScale[] = R"(
  eighth = f32[] constant(0.125)
  scale = f32$S broadcast(eighth), dimensions={}
  logits = f32$S multiply(scores, scale))";
const char kBias[] = R"(
  biases = f32$S broadcast(bias), dimensions={2,3}
  logits = f32$S add(scores, biases))";
const char kCappedWindow[] = R"(
  capped = f32$S tanh(scores)
  seventy = s32[] constant(70)
  reach = s32$S broadcast(seventy), dimensions={}
  lead = s32$S subtract(row, column)
  distance = s32$S abs(lead)
  is_near = pred$S compare(distance, reach), direction=LT
  penalty = f32$S select(is_near, zeros, lowests)
  logits = f32$S add(capped, penalty))";
const char kCausal[] = R"(
  is_past = pred$S compare(row, column), direction=GE
  large = f32[] constant(-2.38e38)
  penalty = f32$S broadcast(large), dimensions={}
  logits = f32$S select(is_past, scores, penalty))";
const char kFalling[] = R"(
  biases = f32$S broadcast(bias), dimensions={2,3}
  logits = f32$S subtract(biases, scores))";

// Each turns `weights` into `mixed`, which is [queries, heads, group, width].
const char kPlain[] = R"(
  sums = f32[$H,$G,$M,$W] dot(weights, v), lhs_batch_dims={0}, lhs_contracting_dims={3}, rhs_batch_dims={1}, rhs_contracting_dims={0}
  mixed = f32[$M,$H,$G,$W] transpose(sums), dimensions={2,0,1,3})";
const char kAsJax[] = R"(
  turned = f32[$H,$N,$M,$G] transpose(weights), dimensions={0,3,2,1}
  sums = f32[$H,$W,$M,$G] dot(v, turned), lhs_batch_dims={1}, lhs_contracting_dims={0}, rhs_batch_dims={0}, rhs_contracting_dims={1}
  mixed = f32[$M,$H,$G,$W] transpose(sums), dimensions={2,0,3,1})";
const char kAsPyTorch[] = R"(
  is_nan = pred$S compare(weights, weights), direction=NE
  kept = f32$S select(is_nan, zeros, weights)
  sums = f32[$H,$G,$M,$W] dot(kept, v), lhs_batch_dims={0}, lhs_contracting_dims={3}, rhs_batch_dims={1}, rhs_contracting_dims={0}
  mixed = f32[$M,$H,$G,$W] transpose(sums), dimensions={2,0,1,3})";

const char kQueriesFirst[] = R"(
  product = f32[$H,$M,$G,$N] dot(q, k), lhs_batch_dims={1}, lhs_contracting_dims={3}, rhs_batch_dims={1}, rhs_contracting_dims={2}
  scores = f32$S transpose(product), dimensions={0,2,1,3})";
const char kKeysFirst[] = R"(
  product = f32[$H,$N,$M,$G] dot(k, q), lhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_batch_dims={1}, rhs_contracting_dims={3}
  scores = f32$S transpose(product), dimensions={0,3,2,1})";

struct Layer {
  int heads, group, queries, keys, depth, width;
  const char *logits, *mix, *scores = kQueriesFirst;
};

enum { kQueries, kKeysAndValues, kBiases };

std::string Text(const Layer &l, const std::string &root = "") {
  std::string text = Cat(R"(
  q = f32[$M,$H,$G,$D] parameter(0)
  both = f32[$N,$H,$T] parameter(1)
  bias = f32[$M,$N] parameter(2)
  k = f32[$N,$H,$D] slice(both), slice={[0:$N], [0:$H], [0:$D]}
  v = f32[$N,$H,$W] slice(both), slice={[0:$N], [0:$H], [$D:$T]}
  zero = f32[] constant(0)
  lowest = f32[] constant(-inf)
  zeros = f32$S broadcast(zero), dimensions={}
  lowests = f32$S broadcast(lowest), dimensions={}
  row = s32$S iota(), iota_dimension=2
  column = s32$S iota(), iota_dimension=3)",
                         l.scores, l.logits, R"(
  greatest = f32[$H,$G,$M] reduce(logits, lowest), dimensions={3}, to_apply=max_f32
  shift = f32$S broadcast(greatest), dimensions={0,1,2}
  shifted = f32$S subtract(logits, shift)
  terms = f32$S exponential(shifted)
  total = f32[$H,$G,$M] reduce(terms, zero), dimensions={3}, to_apply=add_f32
  totals = f32$S broadcast(total), dimensions={0,1,2}
  weights = f32$S divide(terms, totals))",
                         l.mix, root);
  const std::pair<char, std::string> names[] = {
      {'S', "[$H,$G,$M,$N]"}, {'H', Cat(l.heads)},          {'G', Cat(l.group)},
      {'M', Cat(l.queries)},  {'N', Cat(l.keys)},           {'D', Cat(l.depth)},
      {'W', Cat(l.width)},    {'T', Cat(l.depth + l.width)}};
  for (const auto &[letter, value] : names) {
    for (size_t at = 0; (at = text.find(Cat('$', letter))) != std::string::npos;)
      text.replace(at, 2, value);
  }
  return Module(text);
}

class AttentionTest : public CodegenTest {
 protected:
  std::vector<HloLiteral *> Arguments(const Layer &layer) {
    return RandomArguments(Parse(Text(layer))->entry, -1, 1);
  }

  static void Fill(HloLiteral *array, int first, int count, float value) {
    std::fill_n(static_cast<float *>(array->data) + first, count, value);
  }

  int CountDots(const std::string &text, const Device &device) {
    HloModule *module = Parse(text);
    EXPECT_TRUE(run_passes(module, &device, nullptr, nullptr, &diagnostics_)) << Errors();
    int most = 0;
    for (int i = 0; i < module->entry->instructions.count; ++i) {
      const Hlo *x = module->entry->instructions.at[i];
      int dots = 0;
      for (int k = 0; x->opcode == HLO_FUSION && k < x->callees[0]->instructions.count; ++k)
        dots += x->callees[0]->instructions.at[k]->opcode == HLO_DOT;
      most = std::max(most, dots);
    }
    return most;
  }

  void CheckFused(const Layer &layer, const std::vector<HloLiteral *> &arguments) {
    const std::string text = Text(layer);
    SCOPED_TRACE(text);
    EXPECT_EQ(CountDots(text, TYPICAL_CPU), 2);
    EXPECT_EQ(CountDots(text, CUDA_GPU), 2);
    CheckWith(text, arguments, kMachines[0], 1e-5);
    CheckWith(text, arguments, kMachines[1 + checks_ % 2], 1e-5);
    ++checks_;
    if (!simulator::HasToolkit()) return;
    // The wide one has a single multiprocessor, and so takes large tiles.
    CheckWith(text, arguments, checks_ % 2 == 0 ? kWideGpu : kGpu, 1e-5);
    EXPECT_EQ(Count("cuLaunchKernel"), 1);
  }

  int checks_ = 0;
};

TEST_F(AttentionTest, EachSpellingAndRaggedSize) {
  for (const Layer &layer : std::vector<Layer>{{2, 1, 64, 128, 32, 32, kScale, kAsJax},
                                               {1, 1, 37, 67, 5, 3, kBias, kPlain, kKeysFirst},
                                               {2, 3, 23, 50, 20, 80, kCausal, kAsJax},
                                               {1, 2, 35, 70, 128, 128, kScale, kPlain},
                                               {3, 1, 49, 49, 8, 10, kBias, kAsPyTorch},
                                               {1, 1, 130, 260, 8, 16, kCappedWindow, kPlain}}) {
    CheckFused(layer, Arguments(layer));
  }
}

TEST_F(AttentionTest, AGpuSkipsTheStepsThatAMaskRulesOut) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  const Layer layer = {1, 1, 64, 512, 4, 4, kCausal, kPlain};
  CheckWith(Text(layer), Arguments(layer), kWideGpu, 1e-5);
  EXPECT_GT(simulator::Recorded().quick_exponentials, 0);
  EXPECT_LT(simulator::Recorded().quick_exponentials, 64 * 512);  // The scores of one run.
}

TEST_F(AttentionTest, RowsWithoutAFiniteGreatestLogit) {
  for (const char *mix : {kPlain, kAsPyTorch}) {
    const Layer layer = {1, 1, 40, 300, 4, 8, kBias, mix};
    const std::vector<HloLiteral *> arguments = Arguments(layer);
    Fill(arguments[kBiases], 0, 300, -INFINITY);
    Fill(arguments[kBiases], 300, 290, -INFINITY);
    Fill(arguments[kBiases], 600, 300, -FLT_MAX);
    Fill(arguments[kBiases], 900 + 200, 1, INFINITY);
    Fill(arguments[kBiases], 1200 + 7, 1, NAN);
    Fill(arguments[kKeysAndValues], 299 * 12 + 5, 1, INFINITY);
    CheckFused(layer, arguments);
  }
}

TEST_F(AttentionTest, WhatIsUnderAMaskStillCounts) {
  for (const char *logits : {kCausal, kCappedWindow}) {
    const Layer layer = {3, 1, 40, 400, 4, 4, logits, kPlain};
    const std::vector<HloLiteral *> arguments = Arguments(layer);
    Fill(arguments[kKeysAndValues], 390 * 24 + 5, 1, NAN);      // A value of the first head.
    Fill(arguments[kKeysAndValues], 390 * 24 + 8 + 1, 1, NAN);  // A key of the second.
    CheckFused(layer, arguments);
  }
}

TEST_F(AttentionTest, LargeScoresOutweighAFiniteMask) {
  for (const char *logits : {kBias, kFalling}) {
    const Layer layer = {2, 1, 40, 400, 4, 4, logits, kPlain};
    const std::vector<HloLiteral *> arguments = Arguments(layer);
    for (int row = 0; row < 40; ++row) Fill(arguments[kBiases], row * 400 + 100, 300, -1e9);
    Fill(arguments[kKeysAndValues], 390 * 16, 4, 1e12);
    for (int row = 0; row < 40; row += 7) Fill(arguments[kQueries], row * 8 + 4, 4, 1e12);
    CheckFused(layer, arguments);
  }
}

TEST_F(AttentionTest, TasksOfSeveralTilesAtEachLevel) {
  const std::string text = Text({2, 1, 520, 290, 4, 4, kCausal, kPlain});
  CheckWith(text, RandomArguments(Parse(text)->entry, -1, 1), DefaultMachineAt(1), 1e-5);
  EXPECT_GT(shared_kernels_, 0);
}

// An odd number of keys or features is padded for a multiply of pairs.
TEST_F(AttentionTest, StaysOneKernelInBf16) {
  rounding_ = HLO_MAY_ROUND_TO_BF16;
  for (const Layer &layer : std::vector<Layer>{{2, 1, 70, 101, 38, 21, kBias, kAsPyTorch},
                                               {1, 2, 40, 300, 7, 16, kCausal, kAsJax}}) {
    const std::string text = Text(layer);
    const std::vector<HloLiteral *> arguments = Arguments(layer);
    Fill(arguments[kBiases], 7, 1, NAN);
    EXPECT_LT(PlanOf(text)->arena_bytes, layer.queries * layer.keys);
    CheckWith(text, arguments, kMachines[checks_++], 5e-3);
    if (simulator::HasToolkit()) CheckWith(text, arguments, kGpu, 5e-3);
  }
}

// Each query sees two keys, whose values pick out their weights.
TEST_F(AttentionTest, ExponentialsKeepTheirBound) {
  const Layer layer = {1, 1, 2000, 32, 2, 2, kBias, kPlain};
  const std::vector<HloLiteral *> arguments = Arguments(layer);
  const auto exponent = [](int row) { return static_cast<float>(-2e-5 * row * row); };
  Fill(arguments[kKeysAndValues], 0, 32 * 4, 0);
  Fill(arguments[kKeysAndValues], 2, 1, 1);
  Fill(arguments[kKeysAndValues], 7, 1, 1);
  for (int row = 0; row < layer.queries; ++row) {
    Fill(arguments[kBiases], row * 32, 1, 0);
    Fill(arguments[kBiases], row * 32 + 1, 1, exponent(row));
    Fill(arguments[kBiases], row * 32 + 2, 30, -INFINITY);
  }
  const HloLiteral *mixed = Run(Text(layer), arguments, kMachines[0])->elements[0];
  for (int row = 0; row < layer.queries; ++row) {
    const double x = exponent(row);
    const double term =
        hlo_literal_get_double(mixed, 2 * row + 1) / hlo_literal_get_double(mixed, 2 * row);
    ASSERT_NEAR(term / std::exp(x), 1, (3 - x) * FLT_EPSILON) << x;
  }
}

TEST_F(AttentionTest, MemoryDoesNotGrowWithTheScores) {
  for (const int tokens : {4096, 20000})
    EXPECT_EQ(PlanOf(Text({4, 1, tokens, tokens, 64, 64, kCausal, kAsJax}))->arena_bytes, 0);
}

TEST_F(AttentionTest, ScoresThatAreNeededElsewhereAreStored) {
  const Layer layer = {2, 1, 64, 64, 8, 8, kScale, kPlain};
  for (const char *also : {"weights", "logits"}) {
    const std::string root = Cat("\n r = (f32[$M,$H,$G,$W], f32$S) tuple(mixed, ", also, ")");
    EXPECT_LT(CountDots(Text(layer, root), CUDA_GPU), 2);
  }
}

}  // namespace
