#include <algorithm>
#include <array>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

constexpr double kTolerance = 1e-4;

std::string Dot(const std::string &type, int batch, int m, int k, int n, bool swap_lhs = false,
                bool swap_rhs = false) {
  return Cat("a = ", Shape(type, {batch, swap_lhs ? k : m, swap_lhs ? m : k}), " parameter(0)\n",
             "b = ", Shape(type, {batch, swap_rhs ? n : k, swap_rhs ? k : n}), " parameter(1)\n",
             "d = ", Shape(type, {batch, m, n}),
             " dot(a, b), lhs_batch_dims={0}, rhs_batch_dims={0}", ", lhs_contracting_dims={",
             swap_lhs ? 1 : 2, "}, rhs_contracting_dims={", swap_rhs ? 2 : 1, "}\n");
}

class ContractionTest : public CodegenTest {
 protected:
  Tiling TilingOfLargeDot(const Machine &machine) {
    Device device = TYPICAL_CPU;
    device.cpu = {machine.vector_bytes, machine.vector_registers, true, true, 1 << 15, 8,
                  machine.l2_bytes};
    const HloModule *module = Parse(Module(Dot("f32", 1, 840, 20, 960)));
    return select_contraction(module->entry->root, RandomArguments(module->entry)[1], 0, &device,
                              arena_)
        ->tiling;
  }

  std::string RandomConvolution(int groups, int inputs_per_group, int outputs_per_group,
                                const std::string &type = "f32") {
    const int rank = Draw(0, 3) == 0 ? 2 * Draw(0, 1) + 1 : 2;
    std::vector<int64_t> input = {Draw(1, 2)}, kernel, output = input;
    std::string size, stride, pad, dilation, base_dilation;
    for (int d = 0; d < rank; ++d) {
      const int taps = Draw(1, rank == 3 ? 3 : 5), step = Draw(0, 1) ? 1 : Draw(2, 3);
      const int gap = Draw(0, 2) ? 1 : Draw(2, 3), base_gap = Draw(0, 9) ? 1 : 2;
      const int span = (taps - 1) * gap + 1;
      const int low = Draw(0, 2) ? Draw(0, span) : 0, high = Draw(0, 2) ? Draw(-1, span) : 0;
      const int length = std::max(Draw(1, d == rank - 1 ? 34 : 6), span - low - high);
      input.push_back(length);
      kernel.push_back(taps);
      output.push_back(((length - 1) * base_gap + 1 + low + high - span) / step + 1);
      const char *by = d == 0 ? "" : "x";
      size += Cat(by, taps);
      stride += Cat(by, step);
      pad += Cat(by, low, "_", high);
      dilation += Cat(by, gap);
      base_dilation += Cat(by, base_gap);
    }
    input.push_back(groups * inputs_per_group);
    kernel.insert(kernel.end(), {inputs_per_group, groups * outputs_per_group});
    output.push_back(groups * outputs_per_group);
    const std::string spatial = std::string("012").substr(0, rank);
    first_constant_ = Draw(0, 3) ? 1 : 2;
    return Module(Cat("x = ", Shape(type, input), " parameter(0)\nw = ", Shape(type, kernel),
                      " parameter(1)\n", "y = ", Shape(type, output),
                      " convolution(x, w), window={size=", size, " stride=", stride, " pad=", pad,
                      " lhs_dilate=", base_dilation, " rhs_dilate=", dilation, "}, dim_labels=b",
                      spatial, "f_", spatial, "io->b", spatial, "f, feature_group_count=", groups));
  }
};

TEST_F(ContractionTest, DotBelowAtAndAboveTheTile) {
  first_constant_ = 1;
  for (const Machine &machine : kMachines) {
    const Tiling tiling = TilingOfLargeDot(machine);
    const int rows = tiling.segments.at[0].rows, width = tiling.vectors * tiling.lanes;
    for (const int m : {rows - 1, rows, rows + 1, 2 * rows + 1}) {
      for (const int n : {width - 1, width, width + 1, 2 * width + tiling.lanes}) {
        const std::string text = Module(Dot("f32", 1, m, Draw(2, 20), n));
        CheckWith(text, RandomArguments(Parse(text)->entry), machine, kTolerance);
      }
    }
  }
}

TEST_F(ContractionTest, TilingTakesNoStepForEachRow) {
  const Plan *plan = PlanOf(Module(R"(
    a = f32[68719476737,2] parameter(0)
    b = f32[2,9] parameter(1)
    d = f32[68719476737,9] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0})"));
  const auto &segments = plan->functions[0].steps.at[0]->kernel->as.contraction->tiling.segments;
  ASSERT_EQ(segments.count, 2);
  EXPECT_EQ(segments.at[1].first_row + segments.at[1].tile_count * segments.at[1].rows,
            68719476737);
}

TEST_F(ContractionTest, DotOfEveryHeightWidthAndDepth) {
  first_constant_ = 1;
  for (int size = 1; size <= Rounds(16); ++size) {
    CheckOnNextMachine(Module(Dot("f32", 1, size, 17 - size % 17, 1 + size * 7 % 65)), kTolerance);
    CheckOnNextMachine(Module(Dot("f32", 1, 1, 8 * size + 1, size)), kTolerance);
  }
}

TEST_F(ContractionTest, RandomDots) {
  const char *types[] = {"f32", "f32", "f32", "f64", "s32", "s64", "u8"};
  for (int round = 0; round < Rounds(48); ++round) {
    first_constant_ = Draw(1, 2);
    const int batch = Draw(1, 3), m = Draw(1, 40), k = Draw(1, 90), n = Draw(1, 140);
    const bool swap_lhs = Draw(0, 1), swap_rhs = Draw(0, 1);
    CheckOnNextMachine(Module(Dot(types[Draw(0, 6)], batch, m, k, n, swap_lhs, swap_rhs)),
                       kTolerance);
  }
}

TEST_F(ContractionTest, RandomConvolutions) {
  for (int round = 0; round < Rounds(40); ++round) {
    const int inputs = Draw(1, 12), outputs = Draw(1, 70);
    CheckOnNextMachine(RandomConvolution(1, inputs, outputs), kTolerance);
  }
}

TEST_F(ContractionTest, RandomGroupedConvolutions) {
  for (int round = 0; round < Rounds(16); ++round) {
    const int groups = Draw(2, 4), inputs = Draw(1, 5), outputs = Draw(1, 20);
    CheckOnNextMachine(RandomConvolution(groups, inputs, outputs), kTolerance);
  }
}

TEST_F(ContractionTest, RandomDepthwiseConvolutions) {
  for (int round = 0; round < Rounds(28); ++round) {
    const int channels = Draw(2, 40), multiplier = Draw(0, 3) ? 1 : 2;
    CheckOnNextMachine(RandomConvolution(channels, 1, multiplier), kTolerance);
  }
}

// Sizes are multiples of 1, 4 or 8, since those decide how wide the loads are.
TEST_F(ContractionTest, RandomTilesOnAGpu) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  const auto size = [&](int most) {
    const int unit = Draw(0, 2) ? 4 * Draw(1, 2) : 1;
    return unit * Draw(1, most / unit);
  };
  for (int round = 0; round < Rounds(24); ++round) {
    const std::string type = round % 3 ? "f32" : Draw(0, 1) ? "f16" : "bf16";
    const int batch = Draw(1, 2), m = size(70), k = size(200), n = size(90), inputs = size(16);
    const bool swap_lhs = Draw(0, 1), swap_rhs = Draw(0, 1);
    const int groups = Draw(1, 2);
    first_constant_ = Draw(1, 2);
    const std::string text = round % 4 < 2 ? Module(Dot(type, batch, m, k, n, swap_lhs, swap_rhs))
                                           : RandomConvolution(groups, inputs, size(40), type);
    CheckWith(text, RandomArguments(Parse(text)->entry, -2, 2), round % 2 ? kWideGpu : kGpu,
              type == "f32" ? kTolerance : 1e-2);
  }
}

// The residual is computed, so the result replaces it. The long sum is cut into parts.
TEST_F(ContractionTest, AGpusTilesTakeTheEpilogue) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  for (const auto &[m, k, n, launches] :
       {std::array{37, 9, 21, 2}, {50, 64, 24, 2}, {3, 30000, 8, 3}}) {
    const std::string y = Shape("f32", {1, m, n});
    const std::string text = Module(
        Cat(Dot("f32", 1, m, k, n), "bias = f32[", n, "] parameter(2)\n c = ", y, " parameter(3)\n",
            "residual = ", y, " sort(c), dimensions={2}, to_apply=less\n wide = ", y,
            " broadcast(bias), dimensions={2}\n biased = ", y, " add(d, wide)\n r = ", y,
            " maximum(biased, residual)"),
        "less {\n x = f32[] parameter(0)\n y = f32[] parameter(1)\n"
        "ROOT r = pred[] compare(x, y), direction=LT\n}\n");
    for (const GpuKind gpu : {kWideGpu, kGpu})
      CheckWith(text, RandomArguments(Parse(text)->entry, 0, 2), gpu, kTolerance);
    EXPECT_EQ(Count("cuLaunchKernel"), launches);
  }
}

TEST_F(ContractionTest, EpilogueIsPartOfTheKernel) {
  for (const char *activation : {"abs", "tanh"}) {
    const std::string text = Module(Dot("f32", 1, 30, 9, 37) + Cat(R"(
      bias = f32[37] parameter(2)
      residual = f32[5,6,37] parameter(3)
      r = f32[5,6,37] reshape(d)
      wide = f32[5,6,37] broadcast(bias), dimensions={2}
      biased = f32[5,6,37] add(r, wide)
      active = f32[5,6,37] )",
                                                                   activation, R"((biased)
      gated = f32[5,6,37] multiply(active, biased)
      sum = f32[5,6,37] add(gated, residual))"));
    Check(text, kTolerance);
    EXPECT_EQ(PlanOf(text)->functions[0].steps.count, 1);
  }
}

TEST_F(ContractionTest, ReadsThroughTransposes) {
  const std::string text = Module(R"(
    q = f32[21,3,10] parameter(0)
    k = f32[37,3,10] parameter(1)
    v = f32[37,3,18] parameter(2)
    s = f32[3,21,37] dot(q, k), lhs_batch_dims={1}, rhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_contracting_dims={2}
    o = f32[3,21,18] dot(s, v), lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_contracting_dims={0})");
  Check(text, kTolerance);
  EXPECT_EQ(PlanOf(text)->functions[0].steps.count, 2);
}

TEST_F(ContractionTest, DotsOverRandomDimensions) {
  for (int round = 0; round < Rounds(24); ++round) {
    // Roles: 0 is the batch, 1 and 2 are contracted, and 3 and 4 are free.
    const int sizes[] = {Draw(1, 3), Draw(1, 5), Draw(2, 9), Draw(1, 4), Draw(2, 19)};
    std::string text, attributes;
    std::vector<int64_t> result = {sizes[0]};
    for (const char *side : {"lhs", "rhs"}) {
      std::vector<int> roles = {0, 1, 2, 3, 4}, position(5);
      std::shuffle(roles.begin(), roles.end(), random_);
      std::vector<int64_t> dims;
      for (const int role : roles) {
        position[role] = static_cast<int>(dims.size());
        dims.push_back(sizes[role]);
        if (role > 2) result.push_back(sizes[role]);
      }
      text += Cat(side, " = ", Shape("f32", dims), " parameter(", text.empty() ? 0 : 1, ")\n");
      attributes += Cat(", ", side, "_batch_dims={", position[0], "}, ", side,
                        "_contracting_dims={", position[1], ",", position[2], "}");
    }
    CheckOnNextMachine(
        Module(Cat(text, "d = ", Shape("f32", result), " dot(lhs, rhs)", attributes)), kTolerance);
  }
}

TEST_F(ContractionTest, OneOperandInEveryRole) {
  Check(Module(R"(
    a = f32[19,19] parameter(0)
    n = f32[19,19] negate(a)
    d = f32[19,19] dot(n, n), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    s = f32[19,19] add(d, n))"),
        kTolerance);
}

TEST_F(ContractionTest, LevelsShareTheirWeights) {
  for (int round = 0; round < Rounds(4); ++round) {
    const std::string text = RandomConvolution(1, 16, Draw(17, 70));
    CheckWith(text, RandomArguments(Parse(text)->entry, -2, 2), DefaultMachineAt(round),
              kTolerance);
  }
}

TEST_F(ContractionTest, LargeProductsAreSharedAmongThreads) {
  first_constant_ = 1;
  Check(Module(Dot("f32", 2, 70, 64, 130)), kTolerance);
  EXPECT_EQ(shared_kernels_, static_cast<int>(kMachines.size()));
}

}  // namespace
