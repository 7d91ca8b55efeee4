// tfcompile and `kiln compile`, as a user calls them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proto/hlo.pb-c.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

const std::string kDigits =
    " --graph=$ROOT/examples/digits/digits.pb --config=$ROOT/examples/digits/digits.config.pbtxt ";

std::string Placeholder(const std::string &name, const std::string &type = "DT_FLOAT") {
  return "node { name: '" + name + "' op: 'Placeholder' attr { key: 'dtype' value { type: " + type +
         " } } }\n";
}

std::string Node(const std::string &name, const std::string &op, const std::string &inputs) {
  return "node { name: '" + name + "' op: '" + op + "' input: [" + inputs +
         "] attr { key: 'T' value { type: DT_FLOAT } } }\n";
}

std::string Feed(const std::string &node, int size, const std::string &name = "") {
  return "feed { id { node_name: '" + node + "' } name: '" + name +
         "' shape { dim { size: " + std::to_string(size) + " } } }\n";
}

std::string Fetch(const std::string &node) {
  return "fetch { id { node_name: '" + node + "' } }\n";
}

class CompileTest : public testing::Test {
 protected:
  CompileTest() {
    WriteGraph(Node("total", "AddV2", "'x', 'y'"));
    WriteConfig(Feed("x", 2) + Feed("y", 2) + Fetch("total"));
  }

  void WriteGraph(const std::string &nodes) {
    scratch_.Write("graph.pbtxt", Placeholder("x") + Placeholder("y") + nodes);
  }
  void WriteConfig(const std::string &config) { scratch_.Write("config.pbtxt", config); }

  Outcome Compile(const std::string &flags = "", const std::string &environment = "") {
    return scratch_.Run(environment +
                        " tfcompile --graph=graph.pbtxt --config=config.pbtxt --cpp_class=a::Sum " +
                        flags);
  }

  // The one line of a compilation that fails as it should: with status 1 and no new file.
  std::string Refusal(const std::string &flags = "", const std::string &environment = "") {
    const auto files = scratch_.Files();
    const Outcome outcome = Compile(flags, environment);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(scratch_.Files(), files);
    EXPECT_THAT(outcome.err, StartsWith("tfcompile: error: "));
    EXPECT_EQ(outcome.err.find("error: "), outcome.err.rfind("error: ")) << outcome.err;
    return outcome.err;
  }

  void ExpectSilentSuccess(const Outcome &outcome) {
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
  }

  void ExpectHeaderIsCleanCAndCpp() {
    const std::string check =
        " -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsyntax-only -I. "
        "-I$ROOT/runtime/compat user.c";
    scratch_.Write("user.c", "#include \"out.h\"\n#include \"out.h\"\n");
    ExpectSilentSuccess(scratch_.Run("ln -sfn $ROOT/runtime kiln && cc -std=c11" + check));
    ExpectSilentSuccess(scratch_.Run("c++ -x c++ -std=c++14" + check));
  }

  Scratch scratch_;
};

TEST_F(CompileTest, WritesThreeFilesWithTfcompilesDefaultNames) {
  ExpectSilentSuccess(Compile());
  EXPECT_THAT(scratch_.Files(),
              ElementsAre("config.pbtxt", "graph.pbtxt", "out.h", "out_helper.o", "out_model.o"));
}

TEST_F(CompileTest, TensorFlowsOwnTypesAreNotHidden) {
  ExpectSilentSuccess(Compile("--gen_program_shape"));
  ExpectSilentSuccess(
      scratch_.Run("ln -s $ROOT/runtime kiln && mkdir -p theirs/tensorflow/core/platform && cp -rL "
                   "kiln/compat again"));
  scratch_.Write("theirs/tensorflow/core/platform/types.h",
                 "#ifndef TENSORFLOW_CORE_PLATFORM_TYPES_H_\n"
                 "#define TENSORFLOW_CORE_PLATFORM_TYPES_H_\n"
                 "namespace tensorflow { using int64 = long long; struct tstring {}; }\n"
                 "#endif\n");
  scratch_.Write("user.cc",
                 "#include \"out.h\"\n#include \"xla/shape_util.h\"\ntensorflow::TYPE x;\n");
  const std::string check =
      "c++ -std=c++14 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsyntax-only user.cc "
      "-I. -Ikiln/compat ";
  ExpectSilentSuccess(scratch_.Run(check + "-Itheirs -DTYPE=tstring"));
  ExpectSilentSuccess(scratch_.Run(check + "-Iagain -DTYPE=int32"));
}

TEST_F(CompileTest, TfcompileAlsoFreezes) {
  const Outcome outcome = scratch_.Run("tfcompile freeze --help");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(StartsWith("Usage: tfcompile freeze"), HasSubstr("--out_graph")));
}

TEST_F(CompileTest, HeaderKeepsTheLinesThatUsersParse) {
  ExpectSilentSuccess(Compile());
  const std::string header = scratch_.Read("out.h");
  for (const char *lines : {
           "\n#ifndef TFCOMPILE_GENERATED_entry_H_\n",
           "\nnamespace a {\n",
           "\nclass Sum final : public tensorflow::XlaCompiledCpuFunction {\n",
           "\n  static constexpr size_t kNumArgs = 2;\n",
           "\n  float* arg1_data() {\n",
           "\n  int result0_count() const {\n    return 2;\n",
       }) {
    EXPECT_THAT(header, HasSubstr(lines));
  }
  EXPECT_EQ(header.find("\nnamespace "), header.rfind("\nnamespace "));
}

TEST_F(CompileTest, HeaderIsCleanForEveryElementTypeAndForEmptyArrays) {
  std::string parameters;
  int number = 0;
  for (const std::string type : {"pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64",
                                 "f16", "bf16", "f32", "f64", "c64", "c128"}) {
    const char *dims[] = {"[]", "[1]", "[2,0,3]", "[2,3]"};
    const std::string name = "%p" + std::to_string(number);
    parameters +=
        name + " = " + type + dims[number % 4] + " parameter(" + std::to_string(number) + ")\n";
    number++;
  }
  scratch_.Write("m.hlo",
                 "HloModule m\nENTRY e {\n" + parameters + "ROOT %r = f32[2,3] negate(%p11)\n}\n");
  ExpectSilentSuccess(scratch_.Run("kiln compile --graph m.hlo --cpp_class M --gen_program_shape"));
  ExpectHeaderIsCleanCAndCpp();
}

TEST_F(CompileTest, HeaderIsCleanForAwkwardNames) {
  scratch_.Write("graph.pbtxt", Placeholder("x\\n#error?\\?/") + Placeholder("y") +
                                    Placeholder("z") + Node("total", "AddV2", "'y', 'z'"));
  WriteConfig(Feed("x\\n#error?\\?/", 2, "data") + Feed("y", 1, "edge") +
              Feed("z", 1, "edge_count") + Fetch("total"));
  ExpectSilentSuccess(Compile());
  ExpectHeaderIsCleanCAndCpp();
}

TEST_F(CompileTest, AClassWithManyTensorsInheritsItsAccessors) {
  std::string nodes, config;
  for (int i = 0; i < 120; i++) {
    const std::string name = i == 7 ? "data" : i == 8 ? "size" : "p" + std::to_string(i);
    nodes += Placeholder(name);
    config += Feed(name, 2, name);
  }
  WriteGraph(nodes + Node("total", "AddV2", "'data', 'p119'"));
  WriteConfig(config + Fetch("total"));
  ExpectSilentSuccess(Compile());
  EXPECT_THAT(scratch_.Read("out.h"),
              AllOf(HasSubstr("\nstruct Sum_Accessors2 {\n"),
                    HasSubstr("\nclass Sum final : public tensorflow::XlaCompiledCpuFunction {\n"),
                    HasSubstr("\n  int arg119_count() const {\n    return 2;\n")));
  ExpectHeaderIsCleanCAndCpp();
  scratch_.Write("main.cc", R"(
    #include "out.h"
    int main() {
      a::Sum sum;
      const float other[] = {0, 2};
      sum.arg_data(1) = 38 + sum.arg_size_count();
      sum.set_arg_p119_data(other);
      return sum.Run() ? static_cast<const a::Sum &>(sum).result0(1) : 1;
    })");
  EXPECT_EQ(scratch_
                .Run("cc -I. -Ikiln/compat main.cc out_model.o kiln/runtime.c -lstdc++ -lm && "
                     "./a.out")
                .status,
            42);
}

TEST_F(CompileTest, HeaderGivesSizesPast2GiBInWiderTypes) {
  scratch_.Write("m.hlo", "e { x = s8[5000000000] parameter(0) y = s8[5000000000] negate(x) }");
  ExpectSilentSuccess(Compile("--graph=m.hlo --config="));
  EXPECT_THAT(scratch_.Read("out.h"),
              AllOf(HasSubstr("#define a_Sum_arg0_count 5000000000\n"),
                    HasSubstr("int64_t result0_size() const {\n    return 5000000000;")));
  ExpectHeaderIsCleanCAndCpp();
}

TEST_F(CompileTest, ObjectsDefineOnlyPrefixedSymbolsAndNeedOnlyTheCLibrary) {
  ExpectSilentSuccess(Compile(kDigits + "--entry_point=mine --gen_program_shape"));
  EXPECT_THAT(scratch_.Run("nm -gj --defined-only out_model.o").out,
              MatchesRegex("mine\nmine_[0-9a-f]{16}_model\nmine_model\n"));
  EXPECT_THAT(scratch_.Run("nm -gj --defined-only out_helper.o").out,
              MatchesRegex("mine_[0-9a-f]{16}_program_shape\nmine_program_shape\n"));
  ExpectSilentSuccess(scratch_.Run("cc -shared -Wl,--no-undefined,-z,text out_model.o -lm"));
}

TEST_F(CompileTest, AProgramLinksWithoutTheMetadataObject) {
  scratch_.Write("main.c", R"(
    #include "out.h"
    int main(void) {
      KilnInstance sum;
      if (a_Sum_init(&sum, NULL) != KILN_OK) return 1;
      a_Sum_arg0_data(&sum)[1] = 40;
      a_Sum_arg1_data(&sum)[1] = 2;
      return kiln_run(&sum) == KILN_OK ? (int)a_Sum_result0_data(&sum)[1] : 1;
    })");
  ExpectSilentSuccess(Compile());
  EXPECT_EQ(scratch_
                .Run("ln -s $ROOT/runtime kiln && cc -I. main.c out_model.o kiln/runtime.c -lm && "
                     "./a.out")
                .status,
            42);
}

TEST_F(CompileTest, OutputIsTheSameInAnyFolderAndUnderEitherName) {
  const Scratch other;
  ExpectSilentSuccess(Compile(kDigits + "--gen_program_shape"));
  ExpectSilentSuccess(other.Run(
      "cp $ROOT/examples/digits/digits.pb g.pb && cp $ROOT/examples/digits/*.pbtxt c.pbtxt && "
      "kiln compile --graph g.pb --config c.pbtxt --cpp_class a::Sum --gen_program_shape=TRUE"));
  for (const char *file : {"out.h", "out_model.o", "out_helper.o"}) {
    EXPECT_TRUE(scratch_.Read(file) == other.Read(file)) << file;
  }
}

TEST_F(CompileTest, WritesEachPlatformsObjectFormat) {
  for (const auto &[triple, magic] : {std::pair("aarch64-none-linux-gnu", "\177ELF\2"),
                                      {"armv7-none-android", "\177ELF\1"},
                                      {"thumbv7em-none-eabihf", "\177ELF\1"},
                                      {"riscv64-linux-gnu", "\177ELF\2"},
                                      {"arm64-none-ios", "\xcf\xfa\xed\xfe"},
                                      {"x86_64-none-windows", "\x64\x86"}}) {
    ExpectSilentSuccess(Compile(kDigits + "--target_triple=" + triple));
    EXPECT_EQ(scratch_.Read("out_model.o").rfind(magic, 0), 0U) << triple;
  }
}

TEST_F(CompileTest, AFailureLeavesEarlierOutputsWhole) {
  scratch_.Write("out.h", "earlier");
  EXPECT_THAT(Refusal("--out_metadata_object=absent/m.o"), HasSubstr("absent/m.o: cannot write"));
  EXPECT_THAT(Refusal("--out_function_object=."), HasSubstr("it is a directory"));
  EXPECT_THAT(Refusal("--out_function_object=./out.h"), HasSubstr("two outputs"));
  EXPECT_THAT(Refusal(kDigits, "ulimit -f 16;"), HasSubstr("out_model.o: cannot write"));
  EXPECT_EQ(scratch_.Read("out.h"), "earlier");
}

TEST_F(CompileTest, AnOutputMayBeAPipeOrALink) {
  const Outcome outcome =
      Compile("--out_header=/dev/stdout | cat", "touch real.o; ln -s real.o out_model.o;");
  EXPECT_THAT(outcome.out, HasSubstr("class Sum"));
  EXPECT_NE(scratch_.Read("real.o"), "");
}

TEST_F(CompileTest, WarnsOfAnObjectThatIsNamedAsALibrary) {
  for (const std::string name : {"m.so", "libm.so.1.2", "m.DLL", "m.dylib", "libm.a"}) {
    const Outcome outcome = Compile("--out_function_object=" + name);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("warning: --out_function_object=" + name +
                                       ": this is a relocatable object"));
    EXPECT_THAT(scratch_.Read(name), StartsWith("\177ELF"));
  }
  ExpectSilentSuccess(Compile("--out_function_object=m.so.o"));
}

// The limit rises until the model compiles, so memory runs out in kiln's code and in LLVM's.
TEST_F(CompileTest, RunningOutOfMemoryWritesTheReport) {
  const auto under = [](int mebibytes) {
    return "ulimit -v " + std::to_string(mebibytes << 10) + ";";
  };
  int least = 0;  // To start at all.
  for (int step = 1 << 10; step > 0; step /= 2) {
    if (scratch_.Run(under(least + step) + "tfcompile --version").status != 0) least += step;
  }
  if (least > 2000) GTEST_SKIP() << "a sanitiser needs all of the address space";
  // The weights are 4 MB, which LLVM copies several times for this format.
  std::string weights = "1";
  for (int i = 1; i < 1000000; i++) weights += ",0";
  scratch_.Write("m.hlo", R"(e {
    x = f32[1,1000] parameter(0)
    i = f32[1000000] constant({)" +
                              weights + R"(})
    w = f32[1000,1000] reshape(i)
    y = f32[1,1000] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })");
  int failures_in_codegen = 0;
  for (int limit = least + 3;; limit += 2) {
    const Outcome outcome = Compile(
        "--graph=m.hlo --config= --target_triple=arm64-apple-macos --out_compile_report=report",
        "rm -f report;" + under(limit));
    if (outcome.status == 0) break;
    ASSERT_EQ(outcome.status, 1) << outcome.err;
    ASSERT_THAT(outcome.err, HasSubstr("out of memory"));
    const std::string report = scratch_.Read("report");
    ASSERT_THAT(report, AllOf(ContainsRegex("\"ok\": *false"), HasSubstr("out of memory")));
    ASSERT_THAT(scratch_.Files(), ElementsAre("config.pbtxt", "graph.pbtxt", "m.hlo", "report"));
    failures_in_codegen += testing::Value(report, ContainsRegex("\"stage\": *\"codegen\""));
  }
  EXPECT_GT(failures_in_codegen, 0);
}

TEST_F(CompileTest, MissingFile) {
  EXPECT_THAT(Refusal("--graph=absent.pb"),
              AllOf(HasSubstr("absent.pb"), HasSubstr("No such file")));
}

TEST_F(CompileTest, TruncatedGraph) {
  scratch_.Run("head -c 3000 $ROOT/examples/digits/digits.pb > cut.pb");
  EXPECT_THAT(Refusal(kDigits + "--graph=cut.pb"),
              AllOf(HasSubstr("cut.pb"), HasSubstr("truncated")));
}

TEST_F(CompileTest, TypoInTheConfig) {
  WriteConfig(Feed("x", 2) + "fetch { id { node_nmae: 'total' } }");
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("config.pbtxt:2:14"), HasSubstr("node_nmae")));
}

TEST_F(CompileTest, UnknownNode) {
  WriteConfig(Feed("x", 2) + Feed("y", 2) + Fetch("totl"));
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("config.pbtxt"), HasSubstr("totl"), HasSubstr("total")));
}

TEST_F(CompileTest, ShapeMismatch) {
  WriteConfig(Feed("x", 2) + Feed("y", 3) + Fetch("total"));
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("graph.pbtxt"), HasSubstr("total"), HasSubstr("[2]"),
                               HasSubstr("[3]")));
}

TEST_F(CompileTest, UnsupportedOpsAreListedAtOnce) {
  WriteGraph(Node("a", "Frobnicate", "'x'") + Node("total", "Transmogrify", "'a', 'y'") +
             Node("unused", "Pruned", "'x'"));
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("graph.pbtxt"), HasSubstr("Frobnicate"),
                               HasSubstr("Transmogrify"), testing::Not(HasSubstr("Pruned"))));
}

TEST_F(CompileTest, BadFlags) {
  for (const auto &[flags, message] : {
           std::pair("--out_heder=x", "did you mean --out_header?"),
           {"stray", "unexpected argument \"stray\""},
           {"--entry_point", "--entry_point needs a value"},
           {"--entry_point=a-b", "C identifier"},
           {"--gen_program_shape=maybe", "true or false"},
           {"--cpp_class=", "--cpp_class is required"},
           {"--cpp_class=a::", "not an identifier"},
           {"--config=", "needs --config"},
           {"--target_triple=x86_64-pc-linux --target_cpu=pentium9", "pentium9"},
           {"--mlir_components=All", "None or Bridge"},
           {"--mlir_components=Bridge,Hlo", "None or Bridge"},
           {"--sanitize_dataflow", "--sanitize_dataflow"},
       }) {
    EXPECT_THAT(Refusal(flags), HasSubstr(message));
  }
  EXPECT_THAT(Refusal("", "XLA_FLAGS=--graph=other.pb"), HasSubstr("XLA_FLAGS"));
}

TEST_F(CompileTest, AcceptsTheFlagsThatBuildScriptsPass) {
  ExpectSilentSuccess(Compile(
      "--mlir_components=Bridge,HloLowering --debug_info= --experimental_quantize=false "
      "--xla_cpu_enable_fast_math=true --out_object=f.o --out_constant_buffers_object=w.o"));
  ExpectSilentSuccess(scratch_.Run("cc -shared f.o w.o out_helper.o"));
}

TEST_F(CompileTest, TheCommandLineBeatsXlaFlagsWhichMayNameAFile) {
  scratch_.Write("flags", "--xla_other=1\n--xla_dump_to=from_file\n");
  ExpectSilentSuccess(Compile("--xla_dump_to=given", "XLA_FLAGS=--xla_dump_to=overridden"));
  ExpectSilentSuccess(Compile("", "XLA_FLAGS=flags"));
  EXPECT_NE(scratch_.Run("ls given").out, "");
  EXPECT_NE(scratch_.Run("ls from_file").out, "");
  EXPECT_EQ(scratch_.Files().count("overridden"), 0U);
}

TEST_F(CompileTest, SessionModuleIsTheUnoptimisedModuleInXlasOrder) {
  scratch_.Write("m.hlo", R"(
    HloModule m
    condition {
      %i = s32[] parameter(0)
      %limit = s32[] constant(-300)
      ROOT %less = pred[] compare(%i, %limit), direction=LT
    }
    body {
      %i = s32[] parameter(0)
      ROOT %same = s32[] copy(%i)
    }
    ENTRY e {
      %x = s32[] parameter(0)
      ROOT %loop = s32[] while(%x), condition=%condition, body=%body
    })");
  ExpectSilentSuccess(Compile("--graph=m.hlo --config= --out_session_module=m.pb"));
  const std::string wire = scratch_.Read("m.pb");
  Kiln__HloSnapshot *snapshot = kiln__hlo_snapshot__unpack(
      nullptr, wire.size(), reinterpret_cast<const uint8_t *>(wire.data()));
  ASSERT_NE(snapshot, nullptr);
  const Kiln__HloModuleProto *module = snapshot->hlo->hlo_module;
  ASSERT_EQ(module->n_computations, 3U);
  const Kiln__HloComputationProto *condition = module->computations[0];
  const Kiln__HloComputationProto *body = module->computations[1];
  const Kiln__HloInstructionProto *loop = module->computations[2]->instructions[1];
  EXPECT_EQ(module->entry_computation_id, module->computations[2]->id);
  EXPECT_EQ(condition->instructions[1]->literal->s32s[0], -300);
  EXPECT_STREQ(condition->instructions[2]->comparison_direction, "LT");
  EXPECT_STREQ(body->instructions[1]->opcode, "copy");
  EXPECT_EQ(body->instructions[1]->operand_ids[0], body->instructions[0]->id);
  EXPECT_EQ(loop->called_computation_ids[0], body->id);
  EXPECT_EQ(loop->called_computation_ids[1], condition->id);
  kiln__hlo_snapshot__free_unpacked(snapshot, nullptr);
}

TEST_F(CompileTest, DumpsFetchNodes) {
  WriteConfig(Fetch("b") + Fetch("a") + Fetch("b"));
  EXPECT_EQ(scratch_.Run("tfcompile --config=config.pbtxt --dump_fetch_nodes").out, "a,b");
}

TEST_F(CompileTest, HelpAndVersion) {
  EXPECT_THAT(scratch_.Run("kiln --help").out, AllOf(HasSubstr("compile"), HasSubstr("run")));
  EXPECT_THAT(scratch_.Run("tfcompile --help").out, HasSubstr("--cpp_class=NAME"));
  EXPECT_THAT(scratch_.Run("kiln --version").out, testing::ContainsRegex("^kiln [0-9]+\\.[0-9]+"));
  EXPECT_EQ(scratch_.Run("kiln").status, 1);
  EXPECT_THAT(scratch_.Run("kiln comple").err, HasSubstr("unknown command \"comple\""));
}

TEST_F(CompileTest, APassThatRefusesNamesTheFileAndTheNode) {
  scratch_.Write("m.hlo", R"(HloModule m
    ENTRY e {
      x = f32[1,1,1,1,1,1] parameter(0)
      ROOT c = f32[1,1,1,1,1,1] convolution(x, x), window={size=1x1x1x1}, dim_labels=b0123f_0123io->b0123f, metadata={op_name="layer"}
    })");
  EXPECT_THAT(Refusal("--graph=m.hlo --config="),
              AllOf(HasSubstr("m.hlo: node 'layer'"), HasSubstr("4 spatial dimensions")));
}

TEST_F(CompileTest, MemoryLimitRepeatsWorkOrNamesTheLeastReached) {
  // `skip` takes 1,024 bytes, and waits while 4,096 and 1,024 more are in use.
  scratch_.Write("m.hlo", R"(HloModule m
    ENTRY e {
      x = f32[16,16] parameter(0)
      up = f32[16,64] parameter(1)
      down = f32[64,16] parameter(2)
      skip = f32[16,16] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      wide = f32[16,64] dot(skip, up), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      narrow = f32[16,16] dot(wide, down), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      ROOT r = f32[16,16] dot(narrow, skip), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    })");
  const std::string model = "--graph=m.hlo --config= ";
  const std::string error = Refusal(model + "--memory_limit=100");
  const std::string before_size = "--memory_limit=100; the least reached was ";
  ASSERT_THAT(error, HasSubstr(before_size));
  const int least = std::stoi(error.substr(error.find(before_size) + before_size.size()));
  const std::string least_arena = "ARENA_BYTES " + std::to_string(least);
  ExpectSilentSuccess(Compile(model));
  EXPECT_THAT(scratch_.Read("out.h"), testing::Not(HasSubstr(least_arena)));
  ExpectSilentSuccess(Compile(model + "--memory_limit=" + std::to_string(least)));
  EXPECT_THAT(scratch_.Read("out.h"), HasSubstr(least_arena));
}

}  // namespace
