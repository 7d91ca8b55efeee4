// Attention that reads a cache, against the evaluator. The compiled code gets NaN in the places
// that are not in use, where the evaluator gets zeros.
#include <cmath>

#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/plan/printer.h"
}

namespace {

// Each turns `scores` into `logits`. $S is their dimensions: [heads * group, queries, keys].
const char kSelect[] = R"(
  shows = pred$S compare(key, at), direction=LE
  logits = f32$S select(shows, scores, fills))";
const char kInverted[] = R"(
  hides = pred$S compare(at, key), direction=LT
  filled = f32$S select(hides, fills, scores)
  two = f32[] constant(2)
  twos = f32$S broadcast(two), dimensions={}
  logits = f32$S multiply(filled, twos))";
const char kAdded[] = R"(
  shows = pred$S compare(at, key), direction=GE
  penalty = f32$S select(shows, zeros, fills)
  logits = f32$S add(scores, penalty))";
const char kStored[] = R"(
  biases = f32$S broadcast(bias), dimensions={1,2}
  logits = f32$S add(scores, biases))";
// Two arrays meet the scores.
const char kWindowWithSlope[] = R"(
  lead = s32$S subtract(key, at)
  slope = f32$S convert(lead)
  tilted = f32$S add(scores, slope)
  is_past = pred$S compare(slope, zeros), direction=LE
  reach = f32[] constant(-40)
  reaches = f32$S broadcast(reach), dimensions={}
  is_near = pred$S compare(slope, reaches), direction=GT
  shows = pred$S and(is_past, is_near)
  logits = f32$S select(shows, tilted, fills))";
// It shows the last keys, so nothing can be left out.
const char kFuture[] = R"(
  shows = pred$S compare(key, at), direction=GE
  logits = f32$S select(shows, scores, fills))";

// A late key is hidden at a score of 0, but not at any above it.
const char kThreshold[] = R"(
  is_past = pred$S compare(key, at), direction=LE
  is_strong = pred$S compare(scores, zeros), direction=GT
  shows = pred$S or(is_past, is_strong)
  logits = f32$S select(shows, scores, fills))";

// Each gives `keys` and `values`, as [heads, keys, features], from the parameters `k` and `v`.
struct Layout {
  const char *key_dims, *value_dims, *updates;
};
const Layout kHeadsFirst = {"[$H,$N,$D]", "[$H,$N,$W]", R"(
  keys = $T[$H,$N,$D] dynamic-update-slice(k, new_k, origin, position, origin)
  values = $T[$H,$N,$W] dynamic-update-slice(v, new_v, origin, position, origin))"};
const Layout kKeysFirst = {"[$N,$H,$D]", "[$N,$H,$W]", R"(
  turned_k = $T[$M,$H,$D] transpose(new_k), dimensions={1,0,2}
  turned_v = $T[$M,$H,$W] transpose(new_v), dimensions={1,0,2}
  next_k = $T[$N,$H,$D] dynamic-update-slice(k, turned_k, position, origin, origin)
  next_v = $T[$N,$H,$W] dynamic-update-slice(v, turned_v, position, origin, origin)
  keys = $T[$H,$N,$D] transpose(next_k), dimensions={1,0,2}
  values = $T[$H,$N,$W] transpose(next_v), dimensions={1,0,2})"};
const Layout kKeysLast = {"[$H,$D,$N]", "[$H,$W,$N]", R"(
  turned_k = $T[$H,$D,$M] transpose(new_k), dimensions={0,2,1}
  turned_v = $T[$H,$W,$M] transpose(new_v), dimensions={0,2,1}
  next_k = $T[$H,$D,$N] dynamic-update-slice(k, turned_k, origin, origin, position)
  next_v = $T[$H,$W,$N] dynamic-update-slice(v, turned_v, origin, origin, position)
  keys = $T[$H,$N,$D] transpose(next_k), dimensions={0,2,1}
  values = $T[$H,$N,$W] transpose(next_v), dimensions={0,2,1})"};
// No update, and so no cache.
const Layout kGiven = {"[$H,$N,$D]", "[$H,$N,$W]", R"(
  keys = $T[$H,$N,$D] reshape(k)
  values = $T[$H,$N,$W] reshape(v))"};

struct Decoder {
  int heads, group, queries, capacity, depth, width;
  const char *type = "f16", *mask = kSelect, *fill = "-inf";
  Layout layout = kHeadsFirst;
  bool zeroes_nans = false;
};

enum { kPosition, kBias, kQueries, kKeys, kValues };

// The heads are repeated, as jnp.repeat and PyTorch do it.
std::string Graph(const Decoder &d) {
  std::string text = Cat(
      R"(
  position = s32[] parameter(0)
  bias = f32[$M,$N] parameter(1)
  q = f32[$A,$M,$D] parameter(2)
  k = $T)",
      d.layout.key_dims, " parameter(3)\n  v = $T", d.layout.value_dims,
      R"( parameter(4)
  new_k = $T[$H,$M,$D] parameter(5)
  new_v = $T[$H,$M,$W] parameter(6)
  origin = s32[] constant(0))",
      d.layout.updates, R"(
  wide_k = f32[$H,$N,$D] convert(keys)
  wide_v = f32[$H,$N,$W] convert(values)
  spread_k = f32[$H,$G,$N,$D] broadcast(wide_k), dimensions={0,2,3}
  spread_v = f32[$H,$G,$N,$W] broadcast(wide_v), dimensions={0,2,3}
  all_k = f32[$A,$N,$D] reshape(spread_k)
  all_v = f32[$A,$N,$W] reshape(spread_v)
  scores = f32$S dot(q, all_k), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={2}
  zero = f32[] constant(0)
  lowest = f32[] constant(-inf)
  fill = f32[] constant()",
      d.fill, R"()
  zeros = f32$S broadcast(zero), dimensions={}
  fills = f32$S broadcast(fill), dimensions={}
  row = s32[$M] iota(), iota_dimension=0
  first = s32[$M] broadcast(position), dimensions={}
  places = s32[$M] add(row, first)
  at = s32$S broadcast(places), dimensions={1}
  key = s32$S iota(), iota_dimension=2)",
      d.mask, R"(
  greatest = f32[$A,$M] reduce(logits, lowest), dimensions={2}, to_apply=max_f32
  shift = f32$S broadcast(greatest), dimensions={0,1}
  shifted = f32$S subtract(logits, shift)
  terms = f32$S exponential(shifted)
  total = f32[$A,$M] reduce(terms, zero), dimensions={2}, to_apply=add_f32
  totals = f32$S broadcast(total), dimensions={0,1}
  weights = f32$S divide(terms, totals)
  is_nan = pred$S compare(weights, weights), direction=NE
  kept = f32$S select(is_nan, zeros, weights)
  mixed = f32[$A,$M,$W] dot()",
      d.zeroes_nans ? "kept" : "weights",
      R"(, all_v), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}
  merged = f32[$M,$A,$W] transpose(mixed), dimensions={1,0,2})");
  const std::pair<char, std::string> names[] = {
      {'S', "[$A,$M,$N]"}, {'A', Cat(d.heads * d.group)}, {'H', Cat(d.heads)},
      {'G', Cat(d.group)}, {'M', Cat(d.queries)},         {'N', Cat(d.capacity)},
      {'D', Cat(d.depth)}, {'W', Cat(d.width)},           {'T', d.type}};
  for (const auto &[letter, value] : names) {
    for (size_t at = 0; (at = text.find(Cat('$', letter))) != std::string::npos;)
      text.replace(at, 2, value);
  }
  return Module(text);
}

class CachedAttentionTest : public CodegenTest {
 protected:
  std::vector<HloLiteral *> Arguments(const Decoder &d, int position) {
    std::vector<HloLiteral *> arguments = RandomArguments(Parse(Graph(d))->entry, -1, 1);
    hlo_literal_set_int(arguments[kPosition], 0, position);
    for (int i = 0; i < d.queries * d.capacity; ++i) {
      if (i % d.capacity > int64_t{position} + i / d.capacity)
        hlo_literal_set_double(arguments[kBias], i, atof(d.fill));
    }
    return arguments;
  }

  // With that value in every place of both caches from `first` on.
  std::vector<HloLiteral *> Filled(const Decoder &d, std::vector<HloLiteral *> arguments, int first,
                                   double value) {
    const int axis = static_cast<int>(std::string(d.layout.key_dims).find("$N")) / 3;
    for (const int which : {kKeys, kValues}) {
      const HloShape shape = arguments[which]->shape;
      arguments[which] = hlo_literal_release_with(
          arena_, hlo_literal_from(shape.type, shape.dims, arguments[which]->data));
      const int64_t stride = dims_strides(shape.dims).at[axis];
      for (int64_t i = 0; i < dims_product(shape.dims); ++i) {
        if (i / stride % d.capacity >= first) hlo_literal_set_double(arguments[which], i, value);
      }
    }
    return arguments;
  }

  // At the first position, the last, and two between.
  void CheckUnusedPlacesAreNotRead(const Decoder &d, const Machine &machine) {
    const std::string text = Graph(d);
    SCOPED_TRACE(Cat("vectors of ", machine.vector_bytes, " bytes:\n", text));
    const int last = d.capacity - d.queries;
    std::vector<std::vector<HloLiteral *>> given, expected;
    for (const int position : {0, Draw(0, last / 4), Draw(0, last), last}) {
      const std::vector<HloLiteral *> arguments = Arguments(d, position);
      given.push_back(Filled(d, arguments, position + d.queries, NAN));
      expected.push_back(Filled(d, arguments, position + d.queries, 0));
    }
    const std::vector<HloLiteral *> results = RunEach(Parse(text), given, machine);
    for (size_t i = 0; i < results.size(); ++i) Compare(text, expected[i], results[i], 1e-5);
  }

  const Machine &NextMachine() { return kMachines[turns_++ % kMachines.size()]; }

  std::string PlanText(const Decoder &d) {
    Text text = {arena_};
    plan_print(&text, PlanOf(Graph(d)));
    return text_string(&text);
  }

  size_t turns_ = 0;
};

TEST_F(CachedAttentionTest, ADecodingStepAtEachWidth) {
  for (const Machine &machine : kMachines)
    CheckUnusedPlacesAreNotRead({3, 3, 1, 700, 64, 64}, machine);
  EXPECT_GT(shared_kernels_, 0);
}

TEST_F(CachedAttentionTest, ADecodingStepAtTheLevelsOfOneObject) {
  for (const int level : {0, 1})
    CheckUnusedPlacesAreNotRead({2, 2, 1, 300, 32, 32}, DefaultMachineAt(level));
}

TEST_F(CachedAttentionTest, AnyNumberOfQueriesKeysAndFeatures) {
  for (const Decoder &d : std::vector<Decoder>{{12, 1, 1, 150, 16, 16, "f32"},
                                               {1, 1, 1, 531, 20, 7, "bf16"},
                                               {2, 7, 1, 259, 5, 70},
                                               {1, 1, 31, 140, 9, 9},
                                               {4, 2, 2, 7, 40, 40, "f32"},
                                               {1, 2, 17, 70, 256, 256},
                                               {2, 4, 10, 20, 8, 8, "bf16"},
                                               {2, 3, 16, 300, 16, 16},
                                               {1, 1, 70, 270, 12, 20, "bf16"}}) {
    CheckUnusedPlacesAreNotRead(d, NextMachine());
  }
}

TEST_F(CachedAttentionTest, EachSpellingOfAMask) {
  for (const int queries : {2, 20}) {
    for (const auto &[mask, fill] : {std::pair{kSelect, "-1e30"},
                                     {kInverted, "-1e4"},
                                     {kAdded, "-1e9"},
                                     {kStored, "-3e38"},
                                     {kStored, "-1e4"},
                                     {kWindowWithSlope, "-inf"}}) {
      CheckUnusedPlacesAreNotRead({2, 2, queries, 275, 8, 8, "f16", mask, fill},
                                  kMachines[turns_++ % 3]);
    }
  }
}

TEST_F(CachedAttentionTest, EachLayoutOfACache) {
  for (const Layout &layout : {kKeysFirst, kKeysLast}) {
    for (const Decoder &sizes : {Decoder{3, 1, 1, 140, 16, 16}, Decoder{2, 2, 18, 90, 16, 8}}) {
      Decoder d = sizes;
      d.layout = layout;
      CheckUnusedPlacesAreNotRead(d, NextMachine());
    }
  }
}

// A negative position hides every key from the first queries. Under a finite fill they then take
// the mean of all the values.
TEST_F(CachedAttentionTest, AQueryThatIsShownNothing) {
  for (const int queries : {3, 40}) {
    for (const auto &[fill, zeroes_nans] :
         {std::pair{"-1e30", false}, {"-inf", false}, {"-inf", true}}) {
      const Decoder d = {2, 1, queries, 290, 8, 8, "f16", kSelect, fill, kHeadsFirst, zeroes_nans};
      const std::vector<std::vector<HloLiteral *>> runs = {
          Arguments(d, -2), Arguments(d, -100), Arguments(d, INT32_MIN), Arguments(d, INT32_MAX)};
      const std::vector<HloLiteral *> results =
          RunEach(Parse(Graph(d)), runs, kMachines[turns_++ % 3]);
      for (size_t i = 0; i < runs.size(); ++i) Compare(Graph(d), runs[i], results[i], 1e-5);
    }
  }
}

TEST_F(CachedAttentionTest, AFillThatOutweighsTheScoresStillCounts) {
  for (const int queries : {1, 33}) {
    const Decoder d = {1, 1, queries, 200, 8, 8, "f32", kSelect, "-1e4"};
    const std::vector<HloLiteral *> arguments = Arguments(d, 5);
    for (const int which : {int{kQueries}, int{kKeys}, kValues + 1}) {
      for (int64_t i = 0; i < dims_product(arguments[which]->shape.dims); ++i)
        hlo_literal_set_double(arguments[which], i, which == kQueries ? 64 : -64);
    }
    CheckWith(Graph(d), arguments, NextMachine(), 1e-5);
  }
}

TEST_F(CachedAttentionTest, MasksThatHideNoLateKey) {
  for (const auto &[mask, fill] :
       {std::pair{kFuture, "-inf"}, {kSelect, "-2"}, {kThreshold, "-inf"}}) {
    const Decoder d = {2, 2, 1, 200, 8, 8, "f16", mask, fill};
    CheckWith(Graph(d), Arguments(d, 17), NextMachine(), 1e-5);
  }
}

TEST_F(CachedAttentionTest, ANanThatIsShownSpreads) {
  for (const bool zeroes_nans : {false, true}) {
    const Decoder d = {3, 2, 1, 300, 8, 8, "f32", kSelect, "-inf", kHeadsFirst, zeroes_nans};
    const std::vector<HloLiteral *> arguments = Arguments(d, 250);
    hlo_literal_set_double(arguments[kKeys], 200 * 8, NAN);
    hlo_literal_set_double(arguments[kValues], 100 * 8 + 1, INFINITY);
    hlo_literal_set_double(arguments[kValues], (300 + 3) * 8 + 2, NAN);
    CheckWith(Graph(d), arguments, NextMachine(), 1e-5);
  }
}

TEST_F(CachedAttentionTest, WithoutACacheANanUnderTheMaskSpreads) {
  const Decoder d = {2, 1, 1, 200, 16, 16, "f16", kSelect, "-inf", kGiven};
  EXPECT_NE(PlanText(d).find("few queries"), std::string::npos);
  const std::vector<HloLiteral *> arguments = Arguments(d, 9);
  hlo_literal_set_double(arguments[kValues], 190 * 16 + 3, NAN);
  CheckWith(Graph(d), arguments, NextMachine(), 1e-5);
}

TEST_F(CachedAttentionTest, RepeatedHeadsBecomeQueries) {
  EXPECT_NE(PlanText({3, 4, 1, 512, 64, 64}).find("few queries, tile 4x"), std::string::npos);
}

}  // namespace
