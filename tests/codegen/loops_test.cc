// Fused expressions, reductions and data movement.
#include "tests/codegen/harness.h"

namespace {

// Grows a random graph whose values are small integers, so that every order of a sum agrees.
class LoopsTest : public CodegenTest {
 protected:
  Dims RandomDims(int rank) {
    Dims dims = {};
    for (int d = 0; d < rank; ++d)
      dims_push(&dims, Draw(0, 3) ? Draw(1, 5) : Draw(6, d + 1 == rank ? 70 : 9));
    return dims;
  }

  Dims Each(int count, int low, int high) {
    Dims dims = {};
    while (dims.count < count) dims_push(&dims, Draw(low, high));
    return dims;
  }

  Dims SomeDimensions(int rank) {
    Dims dims = {};
    for (int d = 0; d < rank; ++d) {
      if (Draw(0, 1)) dims_push(&dims, d);
    }
    return dims;
  }

  Dims Shuffled(Dims dims) {
    for (int d = 1; d < dims.count; ++d) std::swap(dims.at[d], dims.at[Draw(0, d)]);
    return dims;
  }

  Hlo *Input(HloType type, Dims dims) { return hlo_parameter(&b_, hlo_array_shape(type, dims)); }

  Hlo *Slice(Hlo *x) {
    Dims starts = hlo_dims(x), limits = starts;
    for (int d = 0; d < starts.count; ++d)
      starts.at[d] = Draw(0, 1) * Draw(0, (limits.at[d] - 1) / 2);
    return hlo_slice(&b_, x, starts, limits, Each(starts.count, 1, Draw(0, 1) ? 1 : 5));
  }

  Hlo *Pool(Hlo *x) {
    HloWindow window = hlo_plain_window(Each(hlo_rank(x), 1, 3));
    window.strides = Each(hlo_rank(x), 1, 2);
    window.pad_low = Each(hlo_rank(x), 0, 1);
    for (int d = 0; d < hlo_rank(x); ++d) {
      window.window_dilation.at[d] = Draw(1, 2);
      window.pad_high.at[d] =
          std::max<int64_t>(Draw(0, 1), 2 * window.sizes.at[d] - 1 - hlo_dim(x, d));
    }
    Hlo *initial = hlo_scalar(&b_, hlo_type(x), 0);
    return hlo_reduce_window(&b_, &x, &initial, 1, &window,
                             hlo_reducer(&b_, Draw(0, 1) ? HLO_ADD : HLO_MAXIMUM, hlo_type(x)));
  }

  Hlo *Scatter(Hlo *x) {
    HloIndexing indexing = {dims_range(1, hlo_rank(x)), MakeDims({0}), MakeDims({0}), 1, {}};
    Hlo *updates = Input(hlo_type(x), dims_insert(dims_erase(hlo_dims(x), 0), 0, 6));
    return hlo_scatter(&b_, x, Input(HLO_S32, MakeDims({6})), updates,
                       hlo_reducer(&b_, HLO_ADD, hlo_type(x)), &indexing);
  }

  Hlo *MoveAsAnotherType(Hlo *x, int d) {
    const auto type = static_cast<HloType>(Draw(HLO_PRED, HLO_C128));
    Hlo *y = hlo_reverse(&b_, hlo_convert(&b_, x, type), SomeDimensions(hlo_rank(x)));
    y = hlo_pad_in_dim(&b_, y, hlo_scalar(&b_, type, 1), d, Draw(0, 1), Draw(0, 2));
    y = hlo_transpose(&b_, Slice(y), Shuffled(dims_range(0, hlo_rank(x))));
    return hlo_convert(&b_, y, hlo_type(x));
  }

  Hlo *Apply(Hlo *x, const std::vector<Hlo *> &earlier) {
    const int rank = hlo_rank(x), d = rank == 0 ? 0 : Draw(0, rank - 1);
    const bool can_grow = hlo_element_count(x) < 4000 && rank < 5;
    switch (rank == 0 ? 0 : Draw(can_grow ? 0 : 3, 18)) {
      case 0: {
        const int position = Draw(0, rank);
        return hlo_broadcast(&b_, x, dims_insert(hlo_dims(x), position, Draw(2, 18)),
                             dims_complement(rank + 1, MakeDims({position})));
      }
      case 1:
        return hlo_pad(&b_, x, Input(hlo_type(x), {}), Each(rank, 0, 2), Each(rank, 0, 1),
                       Each(rank, 0, Draw(0, 1)));
      case 2: {
        Hlo *parts[] = {hlo_neg(&b_, x), hlo_slice_in_dim(&b_, x, d, 0, Draw(1, hlo_dim(x, d))), x};
        return hlo_concatenate(&b_, parts, Draw(2, 3), d);
      }
      case 3:
        return hlo_transpose(&b_, x, Shuffled(dims_range(0, rank)));
      case 4:
        return hlo_reshape(&b_, x,
                           Draw(0, 2) ? Shuffled(hlo_dims(x)) : MakeDims({hlo_element_count(x)}));
      case 5:
        return Slice(x);
      case 6:
        return hlo_reverse(&b_, x, SomeDimensions(rank));
      case 7:
        return hlo_reduce_with(&b_, Draw(0, 1) ? HLO_ADD : HLO_MINIMUM, x, SomeDimensions(rank));
      case 8:
        return Pool(x);
      case 9:
        return hlo_take(&b_, x, Input(HLO_S32, MakeDims({Draw(1, 9)})), d);
      case 10:
        return hlo_dynamic_slice_in_dim(&b_, x, d, Input(HLO_S64, {}), Draw(1, hlo_dim(x, d)));
      case 11: {
        Hlo *update = hlo_neg(&b_, hlo_slice_in_dim(&b_, x, d, 0, Draw(1, hlo_dim(x, d))));
        return hlo_dynamic_update_in_dim(&b_, x, update, d, Input(HLO_S32, {}));
      }
      case 12:
        return Scatter(x);
      case 13:
        return hlo_add(&b_, x, hlo_iota(&b_, hlo_type(x), hlo_dims(x), d));
      case 14:
        return hlo_max(&b_, x, Input(hlo_type(x), dims_slice(hlo_dims(x), d, rank)));
      case 15:
      case 16:
        return MoveAsAnotherType(x, d);
      default:
        for (Hlo *other : earlier) {
          if (other != x && hlo_element_count(other) == hlo_element_count(x)) {
            return hlo_sub(&b_, x, hlo_reshape(&b_, other, hlo_dims(x)));
          }
        }
        return hlo_abs(&b_, x);
    }
  }

  std::string RandomGraph() {
    HloModule *module = hlo_module_create(arena_, "random");
    b_ = hlo_builder(module->entry = hlo_computation_create(module, "main"));
    const HloType types[] = {HLO_S32, HLO_S32, HLO_S64, HLO_S8};
    const HloType type = types[Draw(0, 3)];
    std::vector<Hlo *> values = {Input(type, RandomDims(Draw(1, 4)))};
    for (int count = Draw(2, 9); count > 0; --count) {
      values.push_back(
          Apply(Draw(0, 4) ? values.back() : values[Draw(0, values.size() - 1)], values));
    }
    Hlo *results[] = {values.back(), values[Draw(0, values.size() - 1)]};
    hlo_finish(&b_, hlo_tuple(&b_, results, 2));
    EXPECT_STREQ(b_.error, nullptr);
    return Print(module);
  }

  HloBuilder b_;
};

TEST_F(LoopsTest, RandomGraphs) {
  for (int round = 0; round < Rounds(160); ++round) CheckOnNextMachine(RandomGraph());
}

TEST_F(LoopsTest, SoftmaxAroundEveryVectorLength) {
  for (const int n : {1, 3, 4, 5, 8, 15, 16, 17, 63, 64, 65, 200}) {
    const std::string all = Shape("f32", {7, n});
    CheckOnNextMachine(
        Module(Cat(
            "x = ", all, " parameter(0)\nlow = f32[] constant(-inf)\nzero = f32[] constant(0)\n",
            "m = f32[7] reduce(x, low), dimensions={1}, to_apply=max_f32\n", "wide_m = ", all,
            " broadcast(m), dimensions={0}\nd = ", all, " subtract(x, wide_m)\n", "e = ", all,
            " exponential(d)\ns = f32[7] reduce(e, zero), dimensions={1}, to_apply=add_f32\n",
            "wide_s = ", all, " broadcast(s), dimensions={0}\ny = ", all, " divide(e, wide_s)")),
        1e-6);
  }
}

TEST_F(LoopsTest, InitialValueCountsOnce) {
  Check(Module(R"(
    x = s32[3,70] parameter(0)
    five = s32[] constant(5)
    sum = s32[3] reduce(x, five), dimensions={1}, to_apply=add_s32
    product = s32[] reduce(sum, five), dimensions={0}, to_apply=mul_s32
    both = (s32[3], s32[]) tuple(sum, product))"));
}

TEST_F(LoopsTest, LongSumsKeepTheirPrecision) {
  const std::string text = Module(R"(
    x = f32[300000,3] parameter(0)
    zero = f32[] constant(0)
    sum = f32[3] reduce(x, zero), dimensions={0}, to_apply=add_f32)");
  CheckWith(text, RandomArguments(Parse(text)->entry, 0.1, 0.1001), kMachines[0], 1e-6);
}

TEST_F(LoopsTest, ThreadsShareALargeConcatenation) {
  Check(Module(R"(x = f32[1,7,300,33] parameter(0)
    y = f32[1,7,300,8] parameter(1)
    z = f32[1,7,300,8] negate(y)
    r = f32[1,7,300,41] concatenate(x, z), dimensions={3})"));
  EXPECT_GT(shared_kernels_, 0);
}

TEST_F(LoopsTest, ConcatenationOfManyOperands) {
  std::string slices = "x = s32[2,70] parameter(0)\n", names;
  for (int i = 0; i < 70; ++i) {
    slices += Cat("s", i, " = s32[2,1] slice(x), slice={[0:2], [", i, ":", i + 1, "]}\n");
    names += Cat(i == 0 ? "s" : ", s", i * 3 % 70);
  }
  CheckOnNextMachine(
      Module(Cat(slices, "all = s32[2,70] concatenate(", names, "), dimensions={1}")));
}

TEST_F(LoopsTest, ArgMaxAndStableSort) {
  const std::string callees = R"(
    pick {
      a = s32[] parameter(0)
      i = s32[] parameter(1)
      b = s32[] parameter(2)
      k = s32[] parameter(3)
      better = pred[] compare(b, a), direction=GT
      value = s32[] select(better, b, a)
      index = s32[] select(better, k, i)
      ROOT both = (s32[], s32[]) tuple(value, index)
    }
    less {
      a = s32[] parameter(0)
      b = s32[] parameter(1)
      i = s32[] parameter(2)
      k = s32[] parameter(3)
      ROOT before = pred[] compare(a, b), direction=LT
    })";
  for (const int d : {0, 1}) {
    const std::string inputs =
        Cat("x = s32[21,37] parameter(0)\ni = s32[21,37] iota(), iota_dimension=", d, "\n");
    const std::string kept = Shape("s32", {d == 0 ? 37 : 21});
    Check(Module(Cat(inputs, "low = s32[] constant(-9)\nr = (", kept, ", ", kept,
                     ") reduce(x, i, low, low), dimensions={", d, "}, to_apply=pick"),
                 callees));
    Check(Module(
        Cat(inputs, "s = (s32[21,37], s32[21,37]) sort(x, i), dimensions={", d, "}, to_apply=less"),
        callees));
  }
}

TEST_F(LoopsTest, ScalarsAndEmptyArrays) {
  Check(Module(R"(
    x = f32[] parameter(0)
    none = f32[0,3] parameter(1)
    sum = f32[3] reduce(none, x), dimensions={0}, to_apply=add_f32
    product = f32[3,3] dot(none, none), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    padded = f32[2,3] pad(none, x), padding=1_1x0_0
    negated = f32[0,3] negate(none)
    square = f32[] multiply(x, x)
    all = (f32[3], f32[3,3], f32[2,3], f32[0,3], f32[], f32[]) tuple(sum, product, padded, negated, square, x))"));
}

TEST_F(LoopsTest, LongLoopsAreSharedAmongThreads) {
  Check(Module("x = f32[100003] parameter(0)\ny = f32[100003] tanh(x)"), 1e-6);
  EXPECT_EQ(shared_kernels_, static_cast<int>(kMachines.size()));
}

}  // namespace
