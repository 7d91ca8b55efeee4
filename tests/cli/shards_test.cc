// A model that is large enough to be compiled in shards.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/scratch.h"

namespace {

using testing::HasSubstr;

constexpr int kKernels = 64;

class ShardsTest : public testing::Test {
 protected:
  // Piece i is tanh(x[i..] * w), and starts at another column so that no two share their code.
  ShardsTest() {
    std::string text = "e {\n x = f32[128] parameter(0)\n n = s32[36] iota(), iota_dimension=0\n";
    text += "w = f32[36] convert(n)\n";
    std::string pieces;
    for (int i = 0; i < kKernels; i++) {
      const std::string n = std::to_string(i);
      text += "s" + n + " = f32[36] slice(x), slice={[" + n + ":" + std::to_string(i + 36) + "]}\n";
      text += "p" + n + " = f32[36] multiply(s" + n + ", w)\n";
      text += "t" + n + " = f32[36] tanh(p" + n + ")\n";
      pieces += (i > 0 ? ", t" : "t") + n;
    }
    scratch_.Write("m.hlo", text + "y = f32[" + std::to_string(36 * kKernels) + "] concatenate(" +
                                pieces + "), dimensions={0}\n}");
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.err, "") << command;
    return outcome.out;
  }

  std::string Compile(const std::string &flags) {
    Output("tfcompile --graph=m.hlo --cpp_class=M " + flags);
    return scratch_.Read("out.h") + scratch_.Read("out_model.o");
  }

  Scratch scratch_;
};

TEST_F(ShardsTest, AnyNumberOfJobsGivesTheSameBytesAndTheRightAnswer) {
  const std::string alone = Compile("--jobs=1");
  // Only a function that was compiled apart from its caller is marked as hidden.
  ASSERT_THAT(Output("readelf -sW out_model.o"), testing::ContainsRegex("LOCAL +HIDDEN.* kernel"));
  EXPECT_TRUE(Compile("--jobs=7 --xla_dump_to=dump") == alone);
  EXPECT_THAT(scratch_.Read("dump/module.ll"), HasSubstr("define internal void @kernel."));
  scratch_.Write("main.c", R"(
    #include <math.h>
    #include "out.h"
    int main(void) {
      KilnInstance model;
      M_init(&model, NULL);
      for (int i = 0; i < M_arg0_count; i++) M_arg0_data(&model)[i] = i / 1024.0f;
      int wrong = kiln_run(&model);
      for (int i = 0; i < M_result0_count; i++) {
        const double expected = tanh((i / 36 + i % 36) / 1024.0 * (i % 36));
        wrong |= !(fabs(M_result0_data(&model)[i] - expected) < 1e-6);
      }
      return wrong;
    })");
  Output("ln -s $ROOT/runtime kiln && cc -I. main.c out_model.o kiln/runtime.c -lm && ./a.out");
}

TEST_F(ShardsTest, EachFormatJoinsThemAndKeepsTheirNamesLocal) {
  for (const std::string triple :
       {"arm64-apple-ios", "x86_64-apple-macos", "x86_64-pc-windows-msvc --target_cpu=x86-64",
        "aarch64-pc-windows-msvc", "wasm32-wasip1", "aarch64-linux-gnu", "armv7-linux-gnueabihf",
        "riscv64-linux-gnu"}) {
    Compile("--target_triple=" + triple);
    EXPECT_THAT(Output("llvm-nm-22 out_model.o"), HasSubstr("kernel.")) << triple;
    EXPECT_THAT(Output("llvm-nm-22 --extern-only out_model.o"),
                testing::Not(testing::ContainsRegex("kernel|kiln|cpu")))
        << triple;
  }
}

}  // namespace
