#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/select/chain.h"
}

namespace {

constexpr double kTolerance = 1e-4;

// Their caches are so small that small images are chained.
const Machine kSmallCaches[] = {
    {"native", 64, 32, 32 << 10}, {"native", 32, 16, 32 << 10}, {"", 16, 16, 32 << 10}};

struct Window {
  int taps = 1, stride = 1, dilation = 1, before = 0, after = 0;

  int64_t Outputs(int64_t inputs) const {
    return (inputs + before + after - (taps - 1) * dilation - 1) / stride + 1;
  }
};

constexpr Window kSame = {3, 1, 1, 1, 1}, kHalving = {3, 2, 1, 0, 1};

// Layers, each of which reads the one before. Only x is no constant.
class Network {
 public:
  explicit Network(const std::vector<int64_t> &dims, const std::string &type = "f32")
      : type_(type), dims_(dims), text_(Cat("x = ", Result(), " parameter(0)\n")) {}

  Network &Convolve(int64_t columns, Window y = {}, Window x = {}, int64_t groups = 1) {
    const std::string weights = Weights({y.taps, x.taps, dims_[3] / groups, columns});
    dims_ = {dims_[0], y.Outputs(dims_[1]), x.Outputs(dims_[2]), columns};
    return Multiply(Cat("convolution(", last_, ", ", weights, "), window={size=", y.taps, "x",
                        x.taps, " stride=", y.stride, "x", x.stride, " pad=", y.before, "_",
                        y.after, "x", x.before, "_", x.after, " rhs_dilate=", y.dilation, "x",
                        x.dilation, "}, dim_labels=b01f_01io->b01f, feature_group_count=", groups));
  }

  Network &Depthwise(Window y, Window x) { return Convolve(dims_[3], y, x, dims_[3]); }

  Network &Dense(int64_t columns) {
    const std::string weights = Weights({dims_.back(), columns});
    dims_.back() = columns;
    return Multiply(Cat("dot(", last_, ", ", weights, "), lhs_contracting_dims={", dims_.size() - 1,
                        "}, rhs_contracting_dims={0}"));
  }

  Network &Apply(const std::string &op) { return Then(type_, Cat(op, "(", last_, ")")); }
  Network &Add(const std::string &other) {
    return Then(type_, Cat("add(", last_, ", ", other, ")"));
  }

  const std::string &Last() const { return last_; }
  std::string Text() const { return Module(text_); }

 private:
  std::string Result() const { return Shape(type_, dims_); }

  std::string Weights(const std::vector<int64_t> &dims) {
    const std::string name = Cat("w", ++weights_);
    text_ += Cat(name, " = ", Shape(type_, dims), " parameter(", weights_, ")\n");
    return name;
  }

  Network &Then(const std::string &type, const std::string &operation) {
    last_ = Cat("v", ++values_);
    text_ += Cat(last_, " = ", Shape(type, dims_), " ", operation, "\n");
    return *this;
  }

  Network &Multiply(const std::string &operation) {
    return type_ == "f32" ? Then(type_, operation) : Then("s32", operation).Apply("convert");
  }

  std::string type_, last_ = "x";
  std::vector<int64_t> dims_;
  std::string text_;
  int weights_ = 0, values_ = 0;
};

class ChainTest : public CodegenTest {
 protected:
  ChainTest() { first_constant_ = 1; }

  // Returns the stages of its longest chain, or 0.
  int CheckOn(const Network &network, const Machine &machine) {
    const std::string text = network.Text();
    const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -1, 1);
    CheckWith(text, arguments, machine, kTolerance);
    const Sequence &entry = PlanOf(text, arguments, machine)->functions[0];
    int stages = 0;
    for (int i = 0; i < entry.steps.count; ++i) {
      const Step *step = entry.steps.at[i];
      if (step->kind == STEP_KERNEL && step->kernel->kind == KERNEL_CHAIN)
        stages = std::max(stages, step->kernel->as.chain->cut.count);
    }
    return stages;
  }

  Window DrawWindow() {
    return {Draw(1, 3), Draw(1, 2), Draw(0, 3) / 3 + 1, Draw(0, 3), Draw(0, 3)};
  }
};

Network InvertedResidual(int64_t height, int64_t width, const std::string &type = "f32") {
  Network block({1, height, width, 4}, type);
  return block.Convolve(20).Apply("abs").Depthwise(kSame, kSame).Convolve(4).Add("x");
}

TEST_F(ChainTest, InvertedResidualAtEachWidth) {
  for (const Machine &machine : kSmallCaches)
    EXPECT_EQ(CheckOn(InvertedResidual(70, 29), machine), 3);
  EXPECT_GT(shared_kernels_, 0);
}

TEST_F(ChainTest, EachLevelOfTheDefaultObject) {
  for (int level = 0; level < 3; ++level)
    EXPECT_EQ(CheckOn(InvertedResidual(90, 40), DefaultMachineAt(2 * level)), 3);
}

TEST_F(ChainTest, Bytes) { EXPECT_EQ(CheckOn(InvertedResidual(70, 29, "s8"), kSmallCaches[0]), 3); }

TEST_F(ChainTest, AStemAndTwoWindowsAfterIt) {
  Network stem({2, 99, 100, 3});
  stem.Convolve(8, kHalving, kHalving).Apply("tanh").Depthwise(kSame, kSame);
  stem.Depthwise(kHalving, kHalving).Convolve(5);
  EXPECT_GE(CheckOn(stem, kSmallCaches[0]), 3);
}

TEST_F(ChainTest, RandomWindows) {
  int chained = 0;
  const int rounds = Rounds(9);
  for (int round = 0; round < rounds; ++round) {
    const int batch = Draw(1, 3);
    Network network({batch, Draw(100, 130) / batch, Draw(52, 60), Draw(1, 3)});
    network.Convolve(Draw(5, 19)).Apply(Draw(0, 1) ? "tanh" : "abs");
    for (int n = Draw(1, 2); n > 0; --n)
      network.Depthwise(DrawWindow(), n == 1 ? DrawWindow() : Window{});
    if (Draw(0, 1)) network.Dense(Draw(2, 9));
    chained += CheckOn(network, kSmallCaches[round % 3]) > 0;
  }
  EXPECT_GT(chained, rounds / 2);
}

TEST_F(ChainTest, FeedForwardPair) {
  Network pair({2, 1050, 7});
  EXPECT_EQ(CheckOn(pair.Dense(37).Apply("tanh").Dense(7).Add("x"), kSmallCaches[0]), 2);
}

TEST_F(ChainTest, ElementwiseWorkComesFirst) {
  for (const Machine &machine : kSmallCaches) {
    Network image({2, 35, 25, 21}), matrix({1500, 70});
    EXPECT_EQ(CheckOn(image.Apply("abs").Add("x").Depthwise(kSame, kSame).Convolve(3), machine), 3);
    EXPECT_EQ(CheckOn(matrix.Apply("tanh").Add("x").Dense(3),
                      {machine.cpu_name, machine.vector_bytes, machine.vector_registers, 64 << 10}),
              2);
  }
}

TEST_F(ChainTest, AResultThatIsReadAgainIsStored) {
  Network network({1, 70, 29, 4});
  const std::string expanded = network.Convolve(20).Apply("abs").Last();
  EXPECT_EQ(CheckOn(network.Depthwise(kSame, kSame).Add(expanded), kSmallCaches[0]), 0);
}

TEST_F(ChainTest, AResultThatStaysInTheCacheIsStored) {
  EXPECT_EQ(CheckOn(InvertedResidual(70, 29), kMachines[0]), 0);
}

}  // namespace
