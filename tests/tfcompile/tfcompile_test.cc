// What TensorFlow checks of its tfcompile, on twins of its graphs, through tf_library.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "tests/tfcompile/add.h"
#include "tests/tfcompile/add_with_ckpt.h"
#include "tests/tfcompile/add_with_ckpt_saver.h"
#include "tests/tfcompile/assert_eq.h"
#include "tests/tfcompile/cond.h"
#include "tests/tfcompile/function.h"
#include "tests/tfcompile/gather.h"
#include "tests/tfcompile/matmul.h"
#include "tests/tfcompile/matmul_and_add.h"
#include "tests/tfcompile/matmul_with_constant.h"
#include "tests/tfcompile/random_uniform.h"
#include "tests/tfcompile/scatter.h"
#include "tests/tfcompile/splits.h"
#include "tests/tfcompile/top_k.h"
#include "tests/tfcompile/variable.h"
#include "tests/tfcompile/variable_readonly.h"
#include "tests/tfcompile/variable_sequential_updates.h"
#include "xla/shape_util.h"

extern "C" {
#include "tests/tfcompile/c_user.h"
}

namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using AllocMode = tensorflow::XlaCompiledCpuFunction::AllocMode;

template <class T>
std::vector<T> Values(const T *data, int count) {
  return {data, data + count};
}

template <class T>
void Fill(T *data, const std::vector<T> &values) {
  std::copy(values.begin(), values.end(), data);
}

testing::AssertionResult Runs(tensorflow::XlaCompiledCpuFunction &function) {
  if (function.Run() && function.error_msg().empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << function.error_msg();
}

// The part of Eigen::ThreadPoolDevice that set_thread_pool uses.
struct TwoThreads {
  struct Cost {
    Cost(double, double, double) {}
  };
  void parallelFor(std::ptrdiff_t count, const Cost &,
                   const std::function<void(std::ptrdiff_t, std::ptrdiff_t)> &task) const {
    std::thread other(task, 0, count / 2);
    task(count / 2, count);
    other.join();
    calls++;
  }

  mutable int calls = 0;
};

TEST(Tfcompile, Add) {
  AddComp add;
  EXPECT_EQ(add.arg0_data(), add.arg_data(0));
  EXPECT_EQ(add.arg1_data(), add.args()[1]);
  add.arg0() = 1;
  add.arg1() = 2;
  ASSERT_TRUE(Runs(add));
  EXPECT_EQ(add.result0(), 3);
  add.arg0_data()[0] = 123;
  add.arg1_data()[0] = 456;
  ASSERT_TRUE(Runs(add));

  const AddComp &readable = add;
  EXPECT_EQ(readable.arg0(), 123);
  EXPECT_EQ(readable.result0(), 579);
  EXPECT_EQ(readable.result0_data(), readable.result_data(0));
  EXPECT_EQ(readable.result0_data(), readable.results()[0]);
  EXPECT_FALSE(add.HasNameIndices());
  EXPECT_EQ(add.ProgramShape(), nullptr);
  EXPECT_FALSE(add.hlo_profiling_enabled());
  EXPECT_EQ(add.profile_counters(), nullptr);
}

TEST(Tfcompile, AddInCallerBuffers) {
  AddComp add(AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY);
  XLA_ALIGN tensorflow::int32 x = 10;
  XLA_ALIGN tensorflow::int32 y = 32;
  add.set_arg0_data(&x);
  EXPECT_FALSE(add.Run());
  EXPECT_THAT(add.error_msg(), HasSubstr("no buffer"));
  add.set_arg1_data(&y);
  EXPECT_EQ(add.arg_data(1), &y);
  ASSERT_TRUE(Runs(add));
  EXPECT_EQ(add.result0(), 42);
}

template <class Comp>
void ExpectAdds42() {
  Comp add;
  for (int x : {1, 111}) {
    add.arg0() = x;
    ASSERT_TRUE(Runs(add));
    EXPECT_EQ(add.result0(), x + 42);
  }
}

TEST(Tfcompile, AddWithCheckpoint) { ExpectAdds42<AddWithCkptComp>(); }
TEST(Tfcompile, AddWithCheckpointAndSaver) { ExpectAdds42<AddWithCkptSaverComp>(); }

TEST(Tfcompile, AssertDoesNothing) {
  AssertComp difference;
  difference.arg0() = 2;
  difference.arg1() = 1;
  ASSERT_TRUE(Runs(difference));
  EXPECT_EQ(difference.result0(), 1);
}

TEST(Tfcompile, Cond) {
  CondComp cond;
  cond.arg1() = 10;
  cond.arg2() = 20;
  for (bool predicate : {true, false}) {
    cond.arg0() = predicate;
    ASSERT_TRUE(Runs(cond));
    EXPECT_EQ(cond.result0(), predicate ? 10 : 20);
  }
}

TEST(Tfcompile, Function) {
  FunctionComp add;
  add.arg0() = 1;
  add.arg1() = 2;
  ASSERT_TRUE(Runs(add));
  EXPECT_EQ(add.result0(), 3);
}

TEST(Tfcompile, Gather) {
  GatherComp gather;
  Fill(gather.arg0_data(), {1, 2, 3, 4});
  Fill(gather.arg1_data(), {1, 3});
  ASSERT_TRUE(Runs(gather));
  EXPECT_THAT(Values(gather.result0_data(), gather.result0_count()), ElementsAre(2, 4));
  EXPECT_EQ(gather.ProgramShape()->parameters(1).element_type(), xla::S32);
}

TEST(Tfcompile, MatMul) {
  const TwoThreads pool;
  foo::bar::MatMulComp matmul;
  matmul.set_thread_pool(&pool);
  for (int i = 0; i < 6; i++) {
    matmul.arg0(i / 3, i % 3) = 1 + i;
    matmul.arg1(i / 2, i % 2) = 7 + i;
  }
  ASSERT_TRUE(Runs(matmul));
  EXPECT_THAT(Values(matmul.result0_data(), 4), ElementsAre(58, 64, 139, 154));
  EXPECT_EQ(matmul.result0(1, 0), 139);

  const float x[] = {10, 20, 30, 40, 50, 60};
  const float y[] = {70, 80, 90, 100, 110, 120};
  matmul.set_thread_pool(nullptr);
  matmul.set_arg0_data(x);
  matmul.set_arg1_data(y);
  ASSERT_TRUE(Runs(matmul));
  EXPECT_THAT(Values(matmul.result0_data(), 4), ElementsAre(5800, 6400, 13900, 15400));
}

TEST(Tfcompile, Sizes) {
  using foo::bar::MatMulComp;
  static_assert(MatMulComp::kNumArgs == 2 && MatMulComp::kNumVariables == 0);
  static_assert(MatMulComp::kNumResults == 1 && MatMulComp::ArgSize(1) == 24);
  const MatMulComp matmul;
  EXPECT_EQ(matmul.arg0_count(), 6);
  EXPECT_EQ(matmul.arg0_size(), 24);
  EXPECT_EQ(matmul.arg_size(0), 24);
  EXPECT_EQ(matmul.result_size(0), 16);
  EXPECT_EQ(matmul.num_results(), 1);
}

TEST(Tfcompile, MemoryMacroIsWhatTheRuntimeNeeds) {
  EXPECT_EQ(kiln_memory_bytes(SplitsComp::StaticData().model, nullptr),
            size_t{SplitsComp_MEMORY_BYTES});
  EXPECT_EQ(kiln_memory_bytes(RandomUniformComp::StaticData().model, nullptr),
            size_t{RandomUniformComp_MEMORY_BYTES});
}

TEST(Tfcompile, MatMulWithConstant) {
  const TwoThreads pool;
  foo::bar::MatMulWithConstantComp matmul;
  matmul.set_thread_pool(&pool);
  std::fill_n(matmul.arg0_data(), matmul.arg0_count(), 1);
  ASSERT_TRUE(Runs(matmul));
  EXPECT_EQ(std::count(matmul.result0_data(), matmul.result0_data() + matmul.result0_count(), 1024),
            512 * 256);
  EXPECT_GT(pool.calls, 0);
}

TEST(Tfcompile, NamedAccessors) {
  foo::bar::MatMulAndAddComp both;
  EXPECT_EQ(both.arg_y_data(), both.arg1_data());
  Fill(both.arg_x_data(), {1, 2, 3, 4});
  Fill(both.arg_y_data(), {5, 6, 7, 8});
  ASSERT_TRUE(Runs(both));
  EXPECT_THAT(Values(both.result_x_y_prod_data(), 4), ElementsAre(19, 22, 43, 50));
  EXPECT_THAT(Values(both.result1_data(), 4), ElementsAre(6, 8, 10, 12));
  EXPECT_EQ(both.result_x_y_sum(1, 0), 10);
}

TEST(Tfcompile, LookUpsMatchNamesAndNotNodes) {
  const foo::bar::MatMulAndAddComp both;
  EXPECT_TRUE(both.HasNameIndices());
  EXPECT_EQ(both.LookupArgIndex("x"), 0);
  EXPECT_EQ(both.LookupArgIndex("y"), 1);
  EXPECT_EQ(both.LookupResultIndex("x_y_prod"), 0);
  EXPECT_EQ(both.LookupResultIndex("x_y_sum"), 1);
  for (const char *name : {"", "x_node", "x_y_sum"}) EXPECT_EQ(both.LookupArgIndex(name), -1);
  for (const char *name : {"", "sum_node", "x"}) EXPECT_EQ(both.LookupResultIndex(name), -1);
  EXPECT_STREQ(both.GetArgName(1), "y");
  EXPECT_STREQ(both.GetResultName(0), "x_y_prod");
  EXPECT_EQ(both.GetArgName(2), nullptr);
  EXPECT_EQ(both.GetResultName(-1), nullptr);
}

TEST(Tfcompile, ProgramShape) {
  const xla::ProgramShapeProto *shape = foo::bar::MatMulAndAddComp().ProgramShape();
  ASSERT_NE(shape, nullptr);
  ASSERT_EQ(shape->parameters_size(), 2);
  EXPECT_THAT(shape->parameter_names(), ElementsAre("x", "y"));
  const xla::ShapeProto &result = shape->result();
  EXPECT_EQ(result.element_type(), xla::TUPLE);
  ASSERT_EQ(result.tuple_shapes_size(), 2);
  for (const xla::ShapeProto &array : {shape->parameters(0), shape->parameters(1),
                                       result.tuple_shapes(0), result.tuple_shapes(1)}) {
    EXPECT_EQ(array.element_type(), xla::F32);
    EXPECT_THAT(array.dimensions(), ElementsAre(2, 2));
  }
}

TEST(Tfcompile, ShapeUtil) {
  using xla::Shape;
  using xla::ShapeUtil;
  const xla::ProgramShapeProto *program = foo::bar::MatMulAndAddComp().ProgramShape();
  const Shape square = ShapeUtil::MakeShape(xla::F32, {2, 2});
  const Shape first(program->parameters(0));
  EXPECT_TRUE(first.IsArray());
  EXPECT_EQ(ShapeUtil::ElementsIn(first), 4);
  EXPECT_TRUE(ShapeUtil::Compatible(first, square));
  EXPECT_FALSE(ShapeUtil::Compatible(first, ShapeUtil::MakeShape(xla::S32, {2, 2})));
  EXPECT_FALSE(ShapeUtil::Compatible(first, ShapeUtil::MakeShape(xla::F32, {4})));
  EXPECT_FALSE(ShapeUtil::Compatible(first, ShapeUtil::MakeShape(xla::F32, {})));

  auto parsed = Shape::FromProto(program->result());
  ASSERT_TRUE(parsed.ok()) << parsed.status();
  const Shape result = std::move(parsed).value();
  EXPECT_TRUE(result.IsTuple());
  ASSERT_EQ(ShapeUtil::TupleElementCount(result), 2);
  EXPECT_EQ(ShapeUtil::GetTupleElementShape(result, 1), square);
  EXPECT_TRUE(ShapeUtil::Compatible(result, ShapeUtil::MakeTupleShape({square, square})));
  EXPECT_FALSE(ShapeUtil::Compatible(result, ShapeUtil::MakeTupleShape({square, result})));
}

TEST(Tfcompile, Splits) {
  SplitsComp splits;
  Fill(splits.arg0_data(), {1, 2, 3, 4});
  Fill(splits.arg1_data(), {10, 20, 30, 40});
  ASSERT_TRUE(Runs(splits));
  EXPECT_THAT(Values(splits.result0_data(), 4),
              ElementsAre(FloatNear(7.86375557e10, 1e4), FloatNear(1.34274679e11, 1e4),
                          FloatNear(1.92741717e12, 1e4), FloatNear(3.29964742e12, 1e4)));
}

TEST(Tfcompile, TopK) {
  TopKComp top;
  Fill(top.arg0_data(), {4, 1, 4, 4, 3});
  ASSERT_TRUE(Runs(top));
  EXPECT_THAT(Values(top.result0_data(), 2), ElementsAre(4, 4));
  EXPECT_THAT(Values(top.result1_data(), 2), ElementsAre(0, 2));
}

TEST(Tfcompile, VariableIsUpdatedInTheCallersBuffer) {
  VariableComp counter;
  float x = 23;
  counter.set_var_x_data(&x);
  ASSERT_TRUE(Runs(counter));
  EXPECT_THAT(Values(counter.result0_data(), 2), ElementsAre(23, 65));
  EXPECT_EQ(counter.var_x_data(), &x);
  EXPECT_EQ(x, 65);
  ASSERT_TRUE(Runs(counter));
  EXPECT_THAT(Values(counter.result0_data(), 2), ElementsAre(65, 107));
  EXPECT_EQ(counter.var_x(), 107);
  EXPECT_EQ(counter.num_args(), 1);
  EXPECT_EQ(counter.num_variables(), 1);
  EXPECT_EQ(counter.LookupVariableIndex("x"), 0);
  EXPECT_STREQ(counter.GetVariableName(0), "x");
}

TEST(Tfcompile, ReadOnlyVariable) {
  VariableReadonlyComp add;
  const float x = 23;
  add.set_var_x_data(&x);
  ASSERT_TRUE(Runs(add));
  EXPECT_EQ(add.result0(), 65);
  EXPECT_EQ(add.var_x(), 23);
  static_assert(std::is_same_v<decltype(add.var_x_data()), const float *>);
}

void ExpectSequentialUpdates(VariableSequentialUpdatesComp &updates) {
  for (float expected : {1.187F, 0.594322F}) {
    ASSERT_TRUE(Runs(updates));
    EXPECT_NEAR(updates.var_x(), expected, 1e-6);
    EXPECT_NEAR(updates.result0(), expected, 1e-6);
  }
}

TEST(Tfcompile, SequentialUpdates) {
  VariableSequentialUpdatesComp updates;
  updates.var_x() = 2;
  *const_cast<float *>(updates.var_y_data()) = 1;
  ExpectSequentialUpdates(updates);
}

TEST(Tfcompile, SequentialUpdatesInCallerBuffers) {
  VariableSequentialUpdatesComp updates(AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY);
  float x = 2;
  const float y = 1;
  updates.set_var_x_data(&x);
  updates.set_var_y_data(&y);
  ExpectSequentialUpdates(updates);
}

TEST(Tfcompile, RandomStateIsHiddenAndBelongsToTheInstance) {
  RandomUniformComp uniform;
  EXPECT_EQ(uniform.num_args(), 0);
  std::vector<float> draws;
  for (int i = 0; i < 2; i++) {
    ASSERT_TRUE(Runs(uniform));
    EXPECT_THAT(uniform.result0(), testing::AllOf(testing::Ge(0), testing::Le(5)));
    draws.push_back(uniform.result0());
  }
  EXPECT_NE(draws[0], draws[1]);

  RandomUniformComp other;
  ASSERT_TRUE(Runs(other));
  EXPECT_EQ(other.result0(), draws[0]);
  kiln_reset(uniform.kiln_instance());
  ASSERT_TRUE(Runs(uniform));
  EXPECT_EQ(uniform.result0(), draws[0]);
}

TEST(Tfcompile, Scatter) {
  ScatterComp scatter;
  Fill(scatter.arg0_data(), {4, 3, 1, 7});
  Fill(scatter.arg1_data(), {9, 10, 11, 12});
  Fill(scatter.arg2_data(), {2, 5, 3, 6});
  Fill(scatter.arg3_data(), {17, 2, 5, -1});
  ASSERT_TRUE(Runs(scatter));
  EXPECT_THAT(Values(scatter.result0_data(), 8), ElementsAre(0, 11, 0, 10, 9, 0, 0, 12));
  EXPECT_THAT(Values(scatter.result1_data(), 8), ElementsAre(0, 0, 17, 5, 0, 2, -1, 0));
}

TEST(FromC, RunsInStaticMemory) {
  const float x[] = {1, 2, 3, 4};
  const float y[] = {5, 6, 7, 8};
  float product[4];
  float sum[4];
  ASSERT_TRUE(multiply_and_add_from_c(x, y, product, sum));
  EXPECT_THAT(product, ElementsAre(19, 22, 43, 50));
  EXPECT_THAT(sum, ElementsAre(6, 8, 10, 12));
}

TEST(FromC, UpdatesAndResetsAVariable) {
  float x[3];
  ASSERT_TRUE(update_and_reset_from_c(x));
  EXPECT_THAT(x, ElementsAre(FloatNear(1.187, 1e-6), FloatNear(0.594322, 1e-6), 0));
}

}  // namespace
