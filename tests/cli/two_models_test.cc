// Each header reaches its own model, or the link fails. The two models here have the same entry
// point, class and interface, and differ in one weight.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/scratch.h"

namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const std::string kIncludes = " -I. -Ikiln/compat ";

const char kCUser[] = R"(
  #include "out.h"
  int NAME(void) {
    KilnInstance model;
    M_init(&model, NULL);
    *M_arg0_data(&model) = 1;
    kiln_run(&model);
    return (int)*M_result0_data(&model);
  })";

// Unoptimised, the methods are functions that a linker merges by name.
const char kCppUser[] = R"(
  class M;
  #include "out.h"
  class M;
  extern "C" int NAME() {
    M model;
    for (int i = 0; i < model.arg0_count(); ++i) model.arg0_data()[i] = 1;
    return model.Run() ? model.result0_data()[model.result0_count() - 1] : 0;
  })";

class TwoModelsTest : public testing::Test {
 protected:
  TwoModelsTest() {
    Output("mkdir a b && ln -s $ROOT/runtime kiln && cc -c -fPIC kiln/runtime.c");
    scratch_.Write("main.c", R"(
      #include <stdio.h>
      int a(void), b(void);
      int main(void) { printf("%d %d", a(), b()); })");
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  void Compile(const std::string &folder, int factor, const std::string &flags = "",
               const std::string &shape = "f32[]") {
    scratch_.Write(folder + "/m.hlo", "e { x = " + shape + " parameter(0) c = f32[] constant(" +
                                          std::to_string(factor) + ") w = " + shape +
                                          " broadcast(c), dimensions={} y = " + shape +
                                          " multiply(x, w) }");
    Output("cd " + folder + " && tfcompile --graph=m.hlo --cpp_class=M " + flags);
  }

  // Leaves user.o beside each model's objects.
  void Prepare(const std::string &language, const std::string &flags_of_b = "") {
    Compile("a", 2);
    Compile("b", 3, flags_of_b);
    scratch_.Write("user", language == "c" ? kCUser : kCppUser);
    Output("for m in a b; do cc -c -fPIC -I$m -DNAME=$m" + kIncludes + "-x " + language +
           " user -o $m/user.o || exit; done");
  }

  std::string Run(const std::string &inputs) {
    return Output("cc main.c " + inputs + " runtime.o -lstdc++ -lm && ./a.out");
  }

  Scratch scratch_;
};

TEST_F(TwoModelsTest, SharedLibrariesKeepTheirOwn) {
  for (const char *language : {"c", "c++"}) {
    Prepare(language);
    Output(
        "for m in a b; do cc -shared $m/out_model.o -o $m/model.so && "
        "cc -shared $m/out_model.o $m/user.o -o $m/both.so || exit; done");
    EXPECT_EQ(Run("a/both.so b/both.so"), "2 3");
    if (language != std::string("c")) continue;
    EXPECT_EQ(Run("a/user.o b/user.o a/model.so b/model.so"), "2 3");
    EXPECT_EQ(Run("a/user.o b/user.o a/out_model.o b/model.so"), "2 3");
  }
}

TEST_F(TwoModelsTest, ArchivesWithOneEntryPointFailToLink) {
  Prepare("c");
  const Outcome outcome = scratch_.Run(
      "ar rc a.a a/out_model.o && ar rc b.a b/out_model.o && "
      "cc main.c a/user.o b/user.o a.a b.a runtime.o");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("(multiple definition|duplicate symbol).*entry"));
}

TEST_F(TwoModelsTest, ClassesOfOneNameKeepTheirOwnShapes) {
  Compile("a", 2, "", "f32[5]");
  Compile("b", 3, "", "f32[2]");
  scratch_.Write("user.cc", kCppUser);
  Output("for m in a b; do c++ -shared -fPIC -I$m -DNAME=$m" + kIncludes +
         "user.cc $m/out_model.o -o $m/both.so || exit; done");
  EXPECT_EQ(Run("b/both.so a/both.so"), "2 3");
}

TEST_F(TwoModelsTest, ClassesOfOneNameInOneProgramFailToLink) {
  Prepare("c++", "--entry_point=other");
  for (const std::string flags : {"", "-Wl,--gc-sections"}) {
    const Outcome outcome = scratch_.Run(
        "c++ -x c main.c -x none a/user.o b/user.o a/out_model.o b/out_model.o runtime.o " + flags);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("has_the_class_name_of_another_model_M"));
  }
}

TEST_F(TwoModelsTest, OneClassMayBeInManyFiles) {
  Prepare("c++");
  for (const std::string flags : {"", "-O2 -flto", "-Wl,--gc-sections"}) {
    Output("for m in a b; do cc -c -Wall -Werror -Ia -DNAME=$m " + flags + kIncludes +
           "-x c++ user -o $m.o || exit; done");
    EXPECT_EQ(Run(flags + " a.o b.o a/out_model.o"), "2 2");
  }
}

TEST_F(TwoModelsTest, AHeaderDoesNotLinkWithAnotherModelsObjects) {
  Prepare("c");
  EXPECT_THAT(scratch_.Run("cc main.c a/user.o b/user.o a/out_model.o runtime.o").err,
              ContainsRegex("undefined.*entry_[0-9a-f]{16}_model"));
}

TEST_F(TwoModelsTest, BothHeadersFitInOneFile) {
  Compile("a", 2, "--cpp_class=A --gen_program_shape");
  Compile("b", 3, "--cpp_class=B --gen_program_shape");
  scratch_.Write("both.cc", R"(
    #include "a/out.h"
    #include "b/out.h"
    #include "a/out.h"
    template <class Model> int Run(Model &&model) {
      model.arg0() = model.ProgramShape()->parameters_size();
      return model.Run() ? model.result0() : 0;
    }
    extern "C" int a() { return Run(A()); }
    extern "C" int b() { return Run(B()); })");
  Output("for m in a b; do cc -shared $m/out_*.o -o $m/model.so || exit; done");
  EXPECT_EQ(Run(kIncludes + "both.cc kiln/wire.c a/model.so b/model.so"), "2 3");
}

TEST_F(TwoModelsTest, EveryFormatHasTheHeadersOwnNamesAndThePlainOnes) {
  for (const std::string triple :
       {"aarch64-linux-gnu", "arm64-apple-macos", "x86_64-pc-windows-msvc", "wasm32-wasip1"}) {
    std::set<std::string> names;
    for (const int factor : {2, 3}) {
      Compile("a", factor, "--gen_program_shape --target_triple=" + triple);
      const std::string own = Output(R"(sed -n 's/^#define M_OWN(part) \(.*\)##part/\1/p' a/out.h |
                                        tr -d '\n')");
      const std::string symbols = Output("llvm-nm-22 -gjU a/out_model.o a/out_helper.o");
      for (const std::string &name : {own + "model", own + "program_shape"})
        EXPECT_THAT(symbols, HasSubstr(name + "\n")) << triple;
      for (const char *name : {"entry\n", "entry_model\n", "entry_program_shape\n"})
        EXPECT_THAT(symbols, HasSubstr(name)) << triple;
      names.insert(own);
    }
    EXPECT_EQ(names.size(), 2U) << triple;
  }
}

TEST_F(TwoModelsTest, OneModelMayBeReachedByItsPlainNames) {
  Compile("a", 2);
  scratch_.Write("plain.c", R"(
    #include "a/out.h"
    KilnEntry entry;
    int a(void) { return entry_model.functions->entry == entry; }
    int b(void) {
      float x = 4, y = 0;
      entry(&(KilnCall){.arguments = (void *[]){&x}, .results = (void *[]){&y}});
      return (int)y;
    })");
  EXPECT_EQ(Run("-I. plain.c a/out_model.o"), "1 8");
}

}  // namespace
