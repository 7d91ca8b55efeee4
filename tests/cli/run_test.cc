// `kiln run`, and the example program.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::EndsWith;
using testing::HasSubstr;

class RunTest : public testing::Test {
 protected:
  RunTest() {
    scratch_.Write("m.hlo", R"(
      HloModule m
      ENTRY e {
        %x = f32[2,3] parameter(0)
        %y = f32[2,3] parameter(1)
        ROOT %difference = f32[2,3] subtract(%x, %y)
      })");
    scratch_.Write("a.npy", Npy("(2, 3)", {10, 20, 30, 40, 50, 60.5}));
    scratch_.Write("b.npy", Npy("(2, 3)", {1, 2, 3, 4, 5, 6}));
  }

  Outcome Run(const std::string &arguments) {
    return scratch_.Run("kiln run --graph=m.hlo " + arguments);
  }

  std::string Refusal(const std::string &arguments) {
    const Outcome outcome = Run(arguments);
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }

  std::string RefusalOf(const std::string &file) {
    scratch_.Write("bad.npy", file);
    return Refusal("a.npy bad.npy");
  }

  Scratch scratch_;
};

#ifdef __x86_64__
TEST_F(RunTest, Bf16ObeysTensorFlowsPrecisionConfig) {
  scratch_.Write("c.pbtxt",
                 R"(feed { id { node_name: "x" } shape { dim { size: 32 } dim { size: 32 } } }
                               fetch { id { node_name: "y" } })");
  // The attribute as it is serialised, and whether the product may be rounded.
  const std::pair<std::string, bool> configs[] = {{"", true},
                                                  {R"(\n\002\000\000)", true},
                                                  {R"(\n\002\002\002)", false},
                                                  {R"(\020\013)", false}};
  for (const auto &[config, rounds] : configs) {
    scratch_.Write("g.pbtxt", R"(
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "y" op: "XlaDot" input: "x" input: "x"
             attr { key: "dimension_numbers" value { s: "\n\001\001\022\001\000" } }
             attr { key: "precision_config" value { s: ")" +
                                  config + R"(" } } })");
    const Outcome outcome = scratch_.Run(
        "kiln compile --graph=g.pbtxt --config=c.pbtxt --cpp_class=M --target_cpu=znver4 "
        "--compute_type=bf16 --xla_dump_to=.");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(scratch_.Read("plan.txt").find("pairs by AVX-512 BF16") != std::string::npos, rounds)
        << config;
  }
}

TEST_F(RunTest, WarnsOfACpuWithoutBf16AndRefusesToCompareF32WithItself) {
  EXPECT_THAT(Run("a.npy b.npy --compute_type=bf16 --target_cpu=x86-64").err,
              HasSubstr("--compute_type=bf16 changes nothing"));
  EXPECT_THAT(Refusal("a.npy b.npy --compare"), HasSubstr("--compare needs --compute_type"));
}
#endif

TEST_F(RunTest, TakesInputsInOrderOrByName) {
  EXPECT_EQ(Run("a.npy b.npy").out, "result0 (difference) f32[2,3]: 9 18 27 36 45 54.5\n");
  EXPECT_THAT(Run("y=a.npy x=b.npy").out, EndsWith(": -9 -18 -27 -36 -45 -54.5\n"));
}

TEST_F(RunTest, ReadsColumnMajorFiles) {
  scratch_.Write("b.npy", Npy("(2, 3)", {1, 4, 2, 5, 3, 6}, "<f4", "True"));
  EXPECT_THAT(Run("a.npy b.npy").out, EndsWith(": 9 18 27 36 45 54.5\n"));
}

TEST_F(RunTest, WritesResultsThatItCanRead) {
  ASSERT_EQ(Run("a.npy b.npy --out_dir=new/folder").status, 0);
  EXPECT_THAT(Run("a.npy new/folder/result0.npy").out, EndsWith(": 1 2 3 4 5 6\n"));
}

// A model whose results have those names and are its arguments, negated.
std::string Negations(const std::string &first, const std::string &second) {
  const std::string type = "tensor<2x3xf32>";
  const auto result = [&](const std::string &name) {
    return type + " {jax.result_info = \"result['" + name + "']\"}";
  };
  return "func.func @main(%a: " + type + ", %b: " + type + ") -> (" + result(first) + ", " +
         result(second) + ") {\n %c = stablehlo.negate %a : " + type +
         "\n %d = stablehlo.negate %b : " + type + "\n return %c, %d : " + type + ", " + type +
         "\n}";
}

class ArchiveTest : public RunTest {
 protected:
  // It has -a and -b, under those keys.
  void Store(const std::string &file, const std::string &first, const std::string &second) {
    scratch_.Write("n.mlir", Negations(first, second));
    const Outcome outcome = scratch_.Run("kiln run --graph=n.mlir a.npy b.npy --out_npz=" + file);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
};

TEST_F(ArchiveTest, ArraysGoToArgumentsByNameOrPosition) {
  Store("named.npz", "y", "x");
  EXPECT_THAT(Run("named.npz").out, EndsWith(": 9 18 27 36 45 54.5\n"));
  EXPECT_THAT(Run("a.npy y=named.npz").out, EndsWith(": 20 40 60 80 100 121\n"));
  Store("misleading.npy", "arr_0", "arr_1");
  EXPECT_THAT(Run("misleading.npy").out, EndsWith(": -9 -18 -27 -36 -45 -54.5\n"));
  scratch_.Write("a.npz", scratch_.Read("a.npy"));
  ASSERT_EQ(Run("a.npz b.npy --out_npz=one.npz").status, 0);
  EXPECT_THAT(Run("a.npy y=one.npz").out, EndsWith(": 1 2 3 4 5 6\n"));
}

TEST_F(ArchiveTest, WhatDoesNotFitIsNamed) {
  Store("part.npz", "x", "z");
  EXPECT_THAT(Run("part.npz y=b.npy").err, HasSubstr("part.npz: no argument takes \"z\""));
  EXPECT_THAT(Refusal("part.npz"), HasSubstr("argument 1 (\"y\", f32[2,3]) needs"));
  EXPECT_THAT(Refusal("a.npy part.npz"), HasSubstr("already has a file, a.npy"));
  EXPECT_THAT(Refusal("a.npy y=part.npz"), HasSubstr("it has \"x\", \"z\""));
  scratch_.Write("cut.npz", scratch_.Read("part.npz").substr(0, 100));
  EXPECT_THAT(Refusal("cut.npz"), HasSubstr("truncated"));
}

TEST_F(ArchiveTest, ResultsOfOneNameAreNumberedAndAFailureWritesNothing) {
  scratch_.Write("twice.hlo",
                 "e {\n a = f32[2,3] parameter(0)\n r = (f32[2,3], f32[2,3]) tuple(a, a)\n}");
  ASSERT_EQ(scratch_.Run("kiln run --graph=twice.hlo a.npy --out_npz=twice.npz").status, 0);
  EXPECT_THAT(Refusal("twice.npz"), HasSubstr("\"result0\", \"result1\""));
  EXPECT_THAT(Refusal("a.npy b.npy --out_dir=. --out_npz=absent/r.npz"), HasSubstr("absent/r.npz"));
  EXPECT_EQ(scratch_.Files().count("result0.npy"), 0U);
}

TEST_F(RunTest, RefusesInputsThatDoNotFit) {
  EXPECT_THAT(Refusal("a.npy"), HasSubstr("argument 1 (\"y\", f32[2,3]) needs a .npy file"));
  EXPECT_THAT(Refusal("a.npy b.npy b.npy"), HasSubstr("only 2 arguments"));
  EXPECT_THAT(Refusal("a.npy z=b.npy"), HasSubstr("no argument has that name"));
  EXPECT_THAT(Refusal("a.npy x=b.npy"), HasSubstr("already has a file"));
  EXPECT_THAT(RefusalOf(Npy("(6,)", {1, 2, 3, 4, 5, 6})), HasSubstr("bad.npy: it holds f32[6]"));
  EXPECT_THAT(RefusalOf(Npy("(2, 3)", {1, 2, 3, 4, 5, 6}, "<i4")), HasSubstr("holds s32[2,3]"));
}

TEST_F(RunTest, RefusesMalformedFiles) {
  EXPECT_THAT(RefusalOf("1 2 3 4 5 6 7 8 9"), HasSubstr("bad.npy: it is not a .npy file"));
  EXPECT_THAT(RefusalOf(Npy("(2, 3)", {}).substr(0, 20)), HasSubstr("truncated"));
  EXPECT_THAT(RefusalOf(Npy("(2, 3)", {1, 2})), HasSubstr("truncated"));
  EXPECT_THAT(RefusalOf(Npy("(4611686018427387904, 4)", {})), HasSubstr("does not match"));
  EXPECT_THAT(RefusalOf(Npy("(-1,)", {})), HasSubstr("malformed"));
  EXPECT_THAT(RefusalOf(Npy("(1,)", {1}, ">f4")), HasSubstr("little-endian"));
}

// TensorFlow gets the same count from the same network.
TEST(Example, ClassifiesHeldOutDigits) {
  const Outcome outcome =
      Scratch().Run("$ROOT/examples/digits/digits $ROOT/examples/digits/held_out.txt");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, EndsWith("198 of 200 digits classified correctly\n"));
}

}  // namespace
