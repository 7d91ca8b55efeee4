// Random programs over a sequence whose length varies. Each is built twice from one seed: up to a
// bound, to be compiled, and for exactly one length, to be evaluated. The spare elements of the
// argument are poison, as the harness makes every temporary.
//
// KILN_SIZED_PROGRAMS=FIRST-LAST chooses the seeds.
#include <cstring>

#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/hlo/formula.h"
#include "compiler/hlo/limits.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/selection.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/sizes/interface.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/passes/passes.h"
#include "runtime/abi.h"
}

namespace {

// Each step takes and gives [batch, length, features]. No choice depends on the length.
class SequenceProgram {
 public:
  SequenceProgram(HloBuilder *b, int seed) : b_(b), random_(seed) {}

  Hlo *Build(Hlo *x) {
    static constexpr Hlo *(SequenceProgram::*kSteps[])(Hlo *) = {
        &SequenceProgram::Dense,        &SequenceProgram::Dense,      &SequenceProgram::Convolve,
        &SequenceProgram::Convolve,     &SequenceProgram::Attend,     &SequenceProgram::Normalise,
        &SequenceProgram::Pool,         &SequenceProgram::Join,       &SequenceProgram::Pad,
        &SequenceProgram::Crop,         &SequenceProgram::Reverse,    &SequenceProgram::AddSummary,
        &SequenceProgram::Accumulate,   &SequenceProgram::Unfold,     &SequenceProgram::Filter,
        &SequenceProgram::SortByLabel,  &SequenceProgram::AsAnImage,  &SequenceProgram::Turned,
        &SequenceProgram::Resynthesise, &SequenceProgram::TopFeatures};
    for (int steps = Draw(2, 6); steps > 0 && !hlo_failed(b_); --steps)
      x = (this->*kSteps[Draw(0, std::size(kSteps) - 1)])(x);
    return Draw(0, 3) == 0 ? hlo_transpose(b_, x, MakeDims({0, 2, 1})) : x;
  }

 private:
  int Draw(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  int Width() { return std::array{1, 5, 16, 24, 32, 70}[Draw(0, 5)]; }
  Hlo *Int(int64_t value) { return hlo_scalar_int(b_, HLO_S64, value); }

  Hlo *Weights(const std::vector<int64_t> &dims) {
    const HloShape shape = {HLO_F32, MakeDims(dims)};
    const double range = std::sqrt(3.0 * dims.back() / dims_product(shape.dims));
    return hlo_constant(b_,
                        hlo_literal_retain(DrawLiteral(b_->arena, &random_, shape, -range, range)));
  }

  Hlo *Reshaped(Hlo *x, const std::vector<Hlo *> &sizes) {
    std::vector<Hlo *> entries;
    entries.reserve(sizes.size());
    for (Hlo *size : sizes) entries.push_back(hlo_reshape(b_, size, MakeDims({1})));
    return sized_reshape(b_, x, hlo_concatenate(b_, entries.data(), entries.size(), 0), false);
  }

  Hlo *Project(Hlo *x, int64_t width) {
    const HloDotDims dims = {{}, MakeDims({2}), {}, MakeDims({0})};
    return hlo_dot(b_, x, Weights({hlo_dim(x, 2), width}), &dims);
  }

  Hlo *Dense(Hlo *x) { return hlo_unary(b_, HLO_TANH, Project(x, Width())); }

  // Over the dimensions between the first and the last. It gives nothing for no input.
  HloWindow Window(int rank, int64_t taps, int64_t stride, int64_t dilation) {
    const Dims margins = dims_filled(rank, taps / 2 * dilation);
    return {dims_filled(rank, taps), dims_filled(rank, stride),  margins, margins,
            dims_filled(rank, 1),    dims_filled(rank, dilation)};
  }

  Hlo *Slide(Hlo *x, const HloWindow &window, int64_t width) {
    const int rank = hlo_rank(x);
    const Dims layout = dims_range(0, rank);
    const HloConvolution convolution = {layout, layout, layout, window, 1, 1};
    std::vector<int64_t> dims(window.sizes.at, window.sizes.at + rank - 2);
    dims.insert(dims.end(), {hlo_dim(x, rank - 1), width});
    return hlo_convolution(b_, x, Weights(dims), &convolution);
  }

  // A result whose bound is 1 has a fixed size, so a run fails if no window fits.
  Hlo *Lengthened(Hlo *x) { return hlo_pad_in_dim(b_, x, hlo_scalar(b_, HLO_F32, 1), 1, 0, 1); }

  Hlo *Convolve(Hlo *x) {
    const int taps = 2 * Draw(0, 2) + 1, stride = Draw(0, 2) == 0 ? 2 : 1;
    const HloWindow window = Window(1, taps, stride, Draw(1, 2));
    return hlo_unary(b_, HLO_TANH, Slide(stride > 1 ? Lengthened(x) : x, window, Width()));
  }

  // Wide enough for Winograd's algorithm.
  Hlo *AsAnImage(Hlo *x) {
    Hlo *batch = Int(hlo_dim(x, 0)), *length = sized_size(b_, x, 1);
    Hlo *image = Reshaped(Project(x, 4L * 32), {batch, length, Int(4), Int(32)});
    for (int layers = Draw(1, 2); layers > 0; --layers)
      image = Slide(image, Window(2, 3, 1, 1), 32);
    return hlo_reduce_with(b_, HLO_MAXIMUM, image, MakeDims({2}));
  }

  Hlo *Attend(Hlo *x) {
    const int width = 8 * Draw(1, 3);
    const HloDotDims both = {MakeDims({0}), MakeDims({2}), MakeDims({0}), MakeDims({2})};
    Hlo *queries = Project(x, width), *scores = hlo_dot(b_, queries, Project(x, width), &both);
    if (Draw(0, 1)) {
      Hlo *stored_bias = hlo_dot(b_, x, x, &both);
      scores = hlo_add(b_, scores, hlo_unary(b_, HLO_TANH, stored_bias));
    }
    return hlo_matmul(b_, nn_softmax(b_, scores, 2).probabilities, Project(x, width));
  }

  Hlo *Normalise(Hlo *x) { return nn_softmax(b_, x, Draw(1, 2)).probabilities; }

  Hlo *Pool(Hlo *x) {
    HloWindow window = Window(3, 1, 1, 1);
    window.sizes.at[1] = 3;
    window.pad_low.at[1] = window.pad_high.at[1] = 1;
    window.strides.at[1] = Draw(1, 3);
    return hlo_reduce_window_with(b_, Draw(0, 1) ? HLO_ADD : HLO_MAXIMUM, Lengthened(x), &window);
  }

  Hlo *Join(Hlo *x) {
    Hlo *parts[] = {x, hlo_neg(b_, x)};
    return hlo_concatenate(b_, parts, 2, Draw(1, 2));
  }

  Hlo *Pad(Hlo *x) {
    Hlo *before = Int(Draw(0, 3));
    return sized_pad(b_, x, 1, before, Int(Draw(0, 3)), SIZED_PAD_CONSTANT,
                     hlo_scalar(b_, HLO_F32, 0.5));
  }

  Hlo *Crop(Hlo *x) {
    Hlo *begin = Int(Draw(-9, 3)), *end = Int(std::array{-2, 5, 1000}[Draw(0, 2)]);
    return sized_slice(b_, x, 1, begin, end, Draw(1, 2));
  }

  Hlo *Reverse(Hlo *x) { return hlo_reverse(b_, x, MakeDims({1})); }

  Hlo *AddSummary(Hlo *x) {
    Hlo *summary = hlo_reduce_with(b_, Draw(0, 1) ? HLO_ADD : HLO_MAXIMUM, x, MakeDims({1}));
    summary = hlo_reshape(b_, summary, MakeDims({hlo_dim(x, 0), 1, hlo_dim(x, 2)}));
    return hlo_add(b_, x, hlo_unary(b_, HLO_TANH, summary));
  }

  Hlo *Accumulate(Hlo *x) {
    Hlo *lowest = hlo_lowest(b_, HLO_F32);
    return hlo_reduce_prefix(b_, &x, &lowest, 1, 1, hlo_reducer(b_, HLO_MAXIMUM, HLO_F32));
  }

  Hlo *Unfold(Hlo *x) {
    const int width = Width();
    Hlo *length = hlo_binary_int(b_, HLO_MULTIPLY, sized_size(b_, x, 1), 2);
    return Reshaped(Project(x, 2L * width), {Int(hlo_dim(x, 0)), length, Int(width)});
  }

  Hlo *Turned(Hlo *x) {
    Hlo *turned = hlo_transpose(b_, x, MakeDims({0, 2, 1}));
    Hlo *mixed = hlo_matmul(b_, Weights({hlo_dim(x, 0), Width(), hlo_dim(x, 2)}), turned);
    return hlo_transpose(b_, hlo_unary(b_, HLO_TANH, mixed), MakeDims({0, 2, 1}));
  }

  Hlo *Resynthesise(Hlo *x) {
    const Dims length = MakeDims({std::array{15, 32, 70, 262}[Draw(0, 3)]});
    Hlo *spectrum = hlo_fft(b_, Project(x, length.at[0]), HLO_RFFT, length);
    return hlo_fft(b_, hlo_conjugate(b_, spectrum), HLO_IRFFT, length);
  }

  // A number for each position. Values would round differently in the two builds.
  Hlo *Labels(Hlo *x) {
    Hlo *positions = sized_range(b_, Int(0), sized_size(b_, x, 1), Int(1));
    Hlo *spread = hlo_binary_int(b_, HLO_MULTIPLY, positions, Draw(3, 40));
    return hlo_convert(b_, hlo_binary_int(b_, HLO_REMAINDER, spread, 11), HLO_F32);
  }

  Hlo *Filter(Hlo *x) {
    Hlo *flags = hlo_compare_to(b_, HLO_GT, Labels(x), Draw(-1, 8));
    const NnSelection kept = nn_select_flagged(b_, nn_real_flags(b_, flags));
    return nn_gather(b_, x, sized_first(b_, kept.positions, 0, kept.length), 1, 0);
  }

  Hlo *SortByLabel(Hlo *x) { return nn_gather(b_, x, nn_ascending_order(b_, Labels(x)), 1, 0); }

  Hlo *TopFeatures(Hlo *x) {
    const int64_t count = std::min<int64_t>(hlo_dim(x, 2), Draw(1, 4));
    return nn_top(b_, x, count, Draw(0, 1) == 0 ? HLO_MINIMUM : HLO_MAXIMUM).values;
  }

  HloBuilder *b_;
  std::mt19937_64 random_;
};

class OneSizedProgram : public CodegenTest {
 public:
  void TestBody() override {}

  // Returns how many kernels had limits.
  int CheckSeed(int seed) {
    seed_ = seed;
    random_.seed(seed);
    const int bound = std::array{2, 7, 33, 50, 96, 290}[Draw(0, 5)];
    const Dims dims = MakeDims({Draw(0, 2) == 0 ? 3 : 1, bound, std::array{3, 16, 40}[Draw(0, 2)]});
    const HloFunction *sized = Build({dims, {nullptr, "length"}});
    const HloLiteral *values = RandomLiteral({HLO_F32, dims}, -1, 1);
    std::vector<std::vector<HloLiteral *>> runs;
    for (const int length : {0, 1, Draw(1, bound), Draw(1, bound), bound}) {
      HloLiteral *slots = Own(hlo_literal_new(HLO_S32, sized->arguments.at[1].shape.dims));
      hlo_literal_set_int(slots, KILN_FIRST_GIVEN_SIZE, length);
      runs.push_back({Rows(values, length, bound), slots});
    }
    const size_t machine = seed % (kMachines.size() + 1);
    const std::vector<HloLiteral *> results =
        RunEach(sized->module, runs,
                machine < kMachines.size() ? kMachines[machine] : DefaultMachineAt(seed));
    for (size_t i = 0; i < runs.size(); ++i) {
      const int64_t length = hlo_literal_get_int(runs[i][1], KILN_FIRST_GIVEN_SIZE);
      SCOPED_TRACE(Cat("seed ", seed, ", length ", length, " of ", bound));
      CompareAtLength(*sized, results[i], Rows(values, length, length));
    }
    const HloVector all = sized->module->entry->instructions;
    return std::count_if(all.at, all.at + all.count, hlo_limit_count);
  }

 private:
  HloLiteral *Own(HloLiteral *literal) { return hlo_literal_release_with(arena_, literal); }

  // The first rows of each sequence, and then NaN.
  HloLiteral *Rows(const HloLiteral *values, int64_t length, int64_t capacity) {
    const Dims from = values->shape.dims;
    HloLiteral *rows = Own(hlo_literal_new(HLO_F32, MakeDims({from.at[0], capacity, from.at[2]})));
    for (int64_t i = 0; i < dims_product(rows->shape.dims); ++i) {
      const int64_t item = i / (capacity * from.at[2]), place = i % (capacity * from.at[2]);
      const int64_t source = item * from.at[1] * from.at[2] + place;
      hlo_literal_set_double(
          rows, i, place < length * from.at[2] ? hlo_literal_get_double(values, source) : NAN);
    }
    return rows;
  }

  const HloFunction *Build(const GivenShape &shape) {
    HloFunction *function = ARENA_NEW(arena_, HloFunction);
    function->module = hlo_module_create(arena_, "random");
    sized_begin(arena_, function, import_constants_create(arena_), {}, true);
    HloBuilder b = hlo_builder(hlo_computation_create(function->module, "main"));
    VECTOR_PUSH(arena_, &function->arguments,
                HloArgument{HLO_FEED, "x", "x", {HLO_F32, shape.dims}});
    Hlo *x = sized_feed(&b, hlo_parameter(&b, {HLO_F32, shape.dims}), &shape);
    HloVector roots = {};
    VECTOR_PUSH(arena_, &roots, SequenceProgram(&b, seed_).Build(x));
    VECTOR_PUSH(arena_, &function->results, HloResult{"y", "y", roots.at[0]->shape});
    sized_close_results(&b, &roots);
    function->module->entry = hlo_finish(&b, hlo_tuple(&b, roots.at, roots.count));
    const char *fault = hlo_failed(&b) ? b.error : sized_end(function);
    if (fault != nullptr) throw std::runtime_error(Cat("seed ", seed_, ": ", fault));
    return function;
  }

  static Dims RealDims(const HloFunction &function, const HloLiteral *tuple) {
    Dims real = function.results.at[0].shape.dims;
    const Dims slots = function.results.at[0].size_slots;
    for (int d = 0; d < slots.count; ++d) {
      if (slots.at[d] > 0) real.at[d] = hlo_literal_get_int(tuple->elements[1], slots.at[d]);
    }
    return real;
  }

  void CompareAtLength(const HloFunction &sized, const HloLiteral *actual, HloLiteral *argument) {
    const HloFunction *exact = Build({argument->shape.dims});
    HloLiteral *arguments[] = {argument,
                               exact->has_sizes ? exact->arguments.at[1].initial : nullptr};
    expand_fft(exact->module, &diagnostics_);  // The evaluator has none.
    const HloLiteral *evaluated = Own(hlo_evaluate(exact->module->entry, arguments));
    ASSERT_EQ(hlo_literal_get_int(actual->elements[1], 0), 0) << "the run failed";
    const Dims real = RealDims(sized, actual), bounds = actual->elements[0]->shape.dims;
    ASSERT_TRUE(dims_equal(real, RealDims(*exact, evaluated)));
    HloLiteral *expected = Own(hlo_literal_new(HLO_F32, bounds));
    const Dims from = dims_strides(evaluated->elements[0]->shape.dims), to = dims_strides(bounds);
    for (Dims i = dims_filled(3, 0); dims_product(real) > 0;) {
      const auto offset = [&](const Dims &s) {
        return i.at[0] * s.at[0] + i.at[1] * s.at[1] + i.at[2];
      };
      hlo_literal_set_double(expected, offset(to),
                             hlo_literal_get_double(evaluated->elements[0], offset(from)));
      if (!dims_next_index(&i, &real)) break;
    }
    EXPECT_TRUE(LiteralsNear(actual->elements[0], expected, 1e-4, 1e-4));
  }

  int seed_ = 0;
};

TEST_F(CodegenTest, RandomProgramsSeeOnlyTheRealElements) {
  int first = 1, last = Rounds(24), limited_kernels = 0;
  if (const char *range = getenv("KILN_SIZED_PROGRAMS")) {
    char dash = 0;
    ASSERT_TRUE(std::istringstream(range) >> first >> dash >> last) << range;
  }
  for (int seed = first; seed <= last; ++seed) limited_kernels += OneSizedProgram().CheckSeed(seed);
  EXPECT_GT(limited_kernels, last - first);
}

}  // namespace
