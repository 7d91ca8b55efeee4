// What only a GPU's kernels and library calls have. The other tests here run on it too.
#include "tests/codegen/gpu_test.h"

namespace {

TEST_F(GpuTest, ReductionsByWarpBlockAndSeveralBlocks) {
  const char *types[] = {"s32", "f32", "s64", "f64", "s8", "u16"};
  for (const Sizes &sizes :
       std::vector<Sizes>{{1, 3}, {5, 33}, {300, 7}, {3, 1000}, {2, 20011}, {17001, 3}}) {
    for (const int reduced : {0, 1}) {
      const std::string type = types[(checks_ + checks_ / 6) % 6];
      CheckOnGpu(Module(Cat("a = ", Shape(type, sizes), " parameter(0)\n b = ", type,
                            "[] parameter(1)\n r = ", Shape(type, {sizes[1 - reduced]}),
                            " reduce(a, b), dimensions={", reduced, "}, to_apply=f"),
                        Combiner(type, "add")),
                 1e-4, 0, 3);
      const bool has_parts = sizes[reduced] > 10000;
      EXPECT_EQ(Count("cuLaunchKernel"), has_parts ? 2 : 1);
    }
  }
}

TEST_F(GpuTest, ALongArgMaxFindsTheFirstOfEqualValues) {
  const char reducer[] = R"(first {
    x = s8[] parameter(0)
    i = s32[] parameter(1)
    y = s8[] parameter(2)
    j = s32[] parameter(3)
    keeps = pred[] compare(x, y), direction=GE
    value = s8[] select(keeps, x, y)
    index = s32[] select(keeps, i, j)
    ROOT r = (s8[], s32[]) tuple(value, index)
  })";
  for (const int64_t length : {70, 3000, 40000}) {
    CheckOnGpu(Module(Cat("a = ", Shape("s8", {2, length}),
                          " parameter(0)\n n = ", Shape("s32", {2, length}),
                          R"( iota(), iota_dimension=1
                          least = s8[] constant(-128)
                          zero = s32[] constant(0)
                          r = (s8[2], s32[2]) reduce(a, n, least, zero), dimensions={1}, to_apply=first)"),
                      reducer),
               0, -100, 100);
  }
}

TEST_F(GpuTest, SortsAreStableWithinAndAcrossBlocks) {
  const char comparator[] = R"(less {
    x = s32[] parameter(0)
    y = s32[] parameter(1)
    p = f32[] parameter(2)
    q = f32[] parameter(3)
    ROOT r = pred[] compare(x, y), direction=LT
  })";
  for (const auto &[sizes, dimension] : std::vector<std::pair<Sizes, int>>{
           {{100, 3}, 1}, {{1, 256}, 1}, {{257, 2}, 0}, {{1, 1100}, 1}, {{1, 2100}, 1}}) {
    const std::string keys = Shape("s32", sizes), values = Shape("f32", sizes);
    CheckOnGpu(Module(Cat("a = ", keys, " parameter(0)\n b = ", values, " parameter(1)\n r = (",
                          keys, ", ", values, ") sort(a, b), dimensions={", dimension,
                          "}, is_stable=true, to_apply=less"),
                      comparator),
               0, -20, 20);
  }
}

TEST_F(GpuTest, ScattersWhoseUpdatesCollide) {
  const std::pair<const char *, std::string> combiners[] = {
      {"f32", Combiner("f32", "add")},
      {"s64", Combiner("s64", "add")},
      {"f64", Combiner("f64", "maximum")},
      {"s32", Combiner("s32", "minimum")},
      {"s8", Combiner("s8", "add")},
      {"u16", Combiner("u16", "multiply")},
      {"bf16", Combiner("bf16", "maximum")},
      {"pred", Combiner("pred", "xor")},
      {"f32", Combiner("f32", "subtract")},
      {"f32", "f {\n x = f32[] parameter(0)\n ROOT y = f32[] parameter(1)\n}\n"},
  };
  for (const auto &[type, combiner] : combiners) {
    for (const int updates : {9, 400}) {
      CheckOnGpu(
          Module(Cat("a = ", type, "[7,3] parameter(0)\n i = s32[", updates,
                     ",1] parameter(1)\n u = ", type, "[", updates, ",3] parameter(2)\n r = ", type,
                     "[7,3] scatter(a, i, u), update_window_dims={1}, inserted_window_dims={0}, "
                     "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=f"),
                 combiner),
          1e-5, -2, 9);
    }
  }
}

std::string BatchNorms(const std::string &type, const Sizes &sizes, int feature) {
  const std::string x = Shape(type, sizes), v = Shape(type, {sizes[feature]});
  const std::string triple = Cat("(", x, ", ", v, ", ", v, ")");
  const std::string end = Cat("), epsilon=0.01, feature_index=", feature, "\n");
  std::string text = Cat("x = ", x, " parameter(0)\n dy = ", x, " parameter(1)\n scale = ", v,
                         " parameter(2)\n offset = ", v, " parameter(3)\n t = ", triple,
                         " batch-norm-training(x, scale, offset", end);
  const auto unpack = [&](const char *name) {
    for (int i = 0; i < 3; i++)
      text += Cat(name, i, " = ", i ? v : x, " get-tuple-element(", name, "), index=", i, "\n");
  };
  unpack("t");
  text += Cat("g = ", triple, " batch-norm-grad(x, scale, t1, t2, dy", end);
  unpack("g");
  return Module(Cat(text, "y = ", x, " batch-norm-inference(dy, scale, offset, t1, t2", end,
                    "r = (", x, ", ", v, ", ", v, ", ", x, ", ", v, ", ", v, ", ", x,
                    ") tuple(t0, t1, t2, g0, g1, g2, y)"));
}

TEST_F(GpuTest, BatchNormsGoToCudnnWithAnyFeatureIndex) {
  for (const Sizes &sizes : std::vector<Sizes>{{6, 5}, {3, 4, 5, 2}, {2, 3, 1, 4, 2}}) {
    for (size_t feature = 0; feature < sizes.size(); feature++) {
      CheckOnGpu(BatchNorms(checks_ % 2 ? "f64" : "f32", sizes, feature), 1e-4);
      for (const char *call :
           {"cudnnBatchNormalizationForwardTraining", "cudnnBatchNormalizationBackward",
            "cudnnBatchNormalizationForwardInference"}) {
        EXPECT_EQ(Count(call), 1) << call;
      }
    }
  }
}

TEST_F(GpuTest, BatchNormsBeyondCudnnsLimitsAreExpanded) {
  for (const Sizes &sizes : std::vector<Sizes>{{65536, 1}, {1, 4}}) {
    CheckOnGpu(BatchNorms("f64", sizes, 1), 1e-6);
    EXPECT_EQ(Count("cudnnCreate"), 0);
  }
  CheckOnGpu(BatchNorms("f64", {2, 256, 256, 1}, 3), 1e-6);
  EXPECT_EQ(Count("cudnnBatchNormalizationForwardInference"), 1) << "pixels are not batch";
}

TEST_F(GpuTest, ATrainingStepWithBatchNorm) {
  prefers_libraries_ = true;
  CheckOnGpu(Module(R"(
    image = f32[4,6,6,3] parameter(0)
    filter = f32[3,3,3,5] parameter(1)
    scale = f32[5] parameter(2)
    offset = f32[5] parameter(3)
    target = f32[4,3,3,5] parameter(4)
    features = f32[4,3,3,5] convolution(image, filter), window={size=3x3 stride=2x2 pad=0_1x0_1}, dim_labels=b01f_01io->b01f
    forward = (f32[4,3,3,5], f32[5], f32[5]) batch-norm-training(features, scale, offset), epsilon=0.001, feature_index=3
    y = f32[4,3,3,5] get-tuple-element(forward), index=0
    mean = f32[5] get-tuple-element(forward), index=1
    variance = f32[5] get-tuple-element(forward), index=2
    error = f32[4,3,3,5] subtract(y, target)
    squares = f32[4,3,3,5] multiply(error, error)
    zero = f32[] constant(0)
    loss = f32[] reduce(squares, zero), dimensions={0,1,2,3}, to_apply=add_f32
    backward = (f32[4,3,3,5], f32[5], f32[5]) batch-norm-grad(features, scale, mean, variance, error), epsilon=0.001, feature_index=3
    dfeatures = f32[4,3,3,5] get-tuple-element(backward), index=0
    dscale = f32[5] get-tuple-element(backward), index=1
    doffset = f32[5] get-tuple-element(backward), index=2
    dfilter = f32[3,3,3,5] convolution(image, dfeatures), window={size=3x3 pad=0_1x0_1 rhs_dilate=2x2}, dim_labels=f01b_i01o->01bf
    new_filter = f32[3,3,3,5] subtract(filter, dfilter)
    new_scale = f32[5] subtract(scale, dscale)
    new_offset = f32[5] subtract(offset, doffset)
    r = (f32[], f32[3,3,3,5], f32[5], f32[5]) tuple(loss, new_filter, new_scale, new_offset))"),
             1e-4);
  EXPECT_EQ(Count("cudnnConvolutionForward"), 2);
  EXPECT_EQ(Count("cudnnBatchNormalizationForwardTraining"), 1);
  EXPECT_EQ(Count("cudnnBatchNormalizationBackward"), 1);
}

TEST_F(GpuTest, CudnnReadsAlignedBuffersWhereASliceIsOnlyAnAddress) {
  prefers_libraries_ = true;
  CheckOnGpu(Module(R"(
    images = f32[3,3,3,1] parameter(0)
    filter = f32[2,2,1,2] parameter(1)
    image = f32[1,3,3,1] slice(images), slice={[1:2], [0:3], [0:3], [0:1]}
    y = f32[1,2,2,2] convolution(image, filter), window={size=2x2}, dim_labels=b01f_01io->b01f
    row = f32[8] reshape(y)
    first = f32[1] parameter(2)
    r = f32[9] concatenate(first, row), dimensions={0})"),
             1e-5);
  EXPECT_EQ(Count("cudnnConvolutionForward"), 1);
}

TEST_F(GpuTest, AUniformFillIsAMemset) {
  CheckOnGpu(Module(
      "a = f32[] parameter(0)\n z = f32[] constant(0)\n b = f32[5000] broadcast(z), dimensions={}\n"
      "r = (f32[], f32[5000]) tuple(a, b)"));
  EXPECT_EQ(Count("cuLaunchKernel"), 0);
}

TEST_F(GpuTest, OperationsOnEveryType) {
  for (const std::string type : {"f16", "bf16", "f32", "f64", "c64", "c128"}) {
    const std::string x = Shape(type, {300});
    CheckOnGpu(
        Module(Cat("a = ", x, " parameter(0)\n b = ", x, " parameter(1)\n c = ", x,
                   " exponential(a)\n d = ", x, " divide(c, b)\n z = ", type,
                   "[] parameter(2)\n r = ", type, "[] reduce(d, z), dimensions={0}, to_apply=f"),
               Combiner(type, "add")),
        type.back() == '6' ? 2e-2 : 1e-5, 1, 2);
  }
}

}  // namespace
