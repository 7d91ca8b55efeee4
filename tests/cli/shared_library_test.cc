// --out_shared_library, through the calls that docs/shared-libraries.md promises.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <jansson.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "runtime/runtime.h"
#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Floats = std::vector<float>;

const std::string kDigits =
    "--graph=$ROOT/examples/digits/digits.pb --config=$ROOT/examples/digits/digits.config.pbtxt";
const std::string kText =
    "--graph=$ROOT/tests/onnx/models/dynamic.onnx --input_value=copies:2 --dim=batch:2 "
    "--dim=length:..4";
const std::string kDecode = "--graph=$ROOT/tests/functions/decode.mlir";

class Library {
 public:
  explicit Library(const std::string &flags, int threads = 1, const Scratch &scratch = Scratch()) {
    const Outcome outcome = scratch.Run("kiln compile --target_cpu=native " + flags +
                                        " --out_shared_library=m.so && printf $PWD/m.so");
    EXPECT_EQ(outcome.err, "");
    handle_ = dlopen(outcome.out.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (!handle_) throw std::runtime_error(dlerror());
    model = Call<void *>("create", threads);
  }
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  ~Library() {
    Call<void>("free", model);
    dlclose(handle_);
  }

  template <class Result, class... Parameters>
  Result Call(const std::string &name, Parameters... parameters) const {
    void *function = dlsym(handle_, ("entry_" + name).c_str());
    return reinterpret_cast<Result (*)(Parameters...)>(function)(parameters...);
  }

  int Run(const std::vector<const void *> &arguments, const std::vector<void *> &results,
          int function = 0) const {
    return Call<int>("run", model, function, arguments.data(), results.data());
  }

  // Without spaces, and with ' for each quotation mark.
  std::string Description() const {
    json_t *root = json_loads(Call<const char *>("describe"), 0, nullptr);
    const std::unique_ptr<char, decltype(&free)> text(json_dumps(root, JSON_COMPACT), free);
    json_decref(root);
    std::string compact = text.get();
    std::replace(compact.begin(), compact.end(), '"', '\'');
    return compact;
  }

  void *model;

 private:
  void *handle_;
};

TEST(SharedLibraryTest, GivesTheBitsOfKilnRunOnAnyThreadsAndAtAnyAlignment) {
  const Scratch scratch;
  scratch.Write("m.hlo", R"(HloModule m
    ENTRY e {
      i = f32[256,256] iota(), iota_dimension=1
      x = f32[] parameter(0)
      b = f32[256,256] broadcast(x), dimensions={}
      s = f32[256,256] multiply(i, b)
      t = f32[256,256] sine(s)
      ROOT d = f32[256,256] dot(t, s), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    })");
  scratch.Write("x.npy", Npy("()", {0.25F}));
  ASSERT_EQ(scratch.Run("kiln run --graph=m.hlo x.npy --out_dir=.").status, 0);
  const size_t bytes = sizeof(float) * 256 * 256;
  const std::string file = scratch.Read("result0.npy"), expected = file.substr(file.size() - bytes);
  const Library library("--graph=m.hlo", 3, scratch);
  for (const size_t offset : {0, 1, 4}) {
    const float x = 0.25F;
    std::vector<char> argument(offset + sizeof x), result(offset + bytes);
    memcpy(argument.data() + offset, &x, sizeof x);
    ASSERT_EQ(library.Run({argument.data() + offset}, {result.data() + offset}), KILN_OK);
    EXPECT_TRUE(std::string(result.data() + offset, bytes) == expected) << offset;
  }
}

// At the baseline, even rounding is a call of libm.
TEST(SharedLibraryTest, ImportsEveryFunctionThatCodeCalls) {
  std::string body, sum = "x";
  int count = 0;
  for (const std::string type : {"f16", "bf16", "f32", "f64"}) {
    body += "x_" + type + " = " + type + "[1] convert(x)\n";
    for (std::string op :
         {"cbrt(X)", "cosine(X)", "erf(X)", "exponential(X)", "exponential-minus-one(X)", "log(X)",
          "log-plus-one(X)", "sine(X)", "tan(X)", "tanh(X)", "logistic(X)", "sqrt(X)", "floor(X)",
          "ceil(X)", "round-nearest-even(X)", "round-nearest-afz(X)", "atan2(X, X)", "power(X, X)",
          "remainder(X, X)"}) {
      for (size_t at = 0; (at = op.find('X')) != std::string::npos;) op.replace(at, 1, "x_" + type);
      const std::string n = std::to_string(count++);
      body += "y" + n + " = " + type + "[1] " + op + "\nz" + n + " = f64[1] convert(y" + n +
              ")\ns" + n + " = f64[1] add(" + sum + ", z" + n + ")\n";
      sum = "s" + n;
    }
  }
  const Scratch scratch;
  scratch.Write("m.hlo", "HloModule m\nENTRY e {\nx = f64[1] parameter(0)\n" + body +
                             "ROOT r = f64[1] negate(" + sum + ")\n}");
#ifdef __x86_64__
  const Library library("--graph=m.hlo --target_cpu=x86-64", 1, scratch);
#else
  const Library library("--graph=m.hlo", 1, scratch);
#endif
  const double x = 0.75;
  double y = 0;
  ASSERT_EQ(library.Run({&x}, {&y}), KILN_OK);
  const double each = cbrt(x) + cos(x) + erf(x) + exp(x) + expm1(x) + log(x) + log1p(x) + sin(x) +
                      tan(x) + tanh(x) + 1 / (1 + exp(-x)) + sqrt(x) + 3 + atan2(x, x) + pow(x, x);
  EXPECT_NEAR(-y, x + 4 * each, 0.05);
}

TEST(SharedLibraryTest, TakesAndGivesDenseArraysOfSizesThatVary) {
  const Library library(kText);
  EXPECT_EQ(library.Description(),
            "{'functions':[{'name':'','arguments':["
            "{'name':'tokens','type':'float32','shape':[2,4],'bytes':32,'sizes':[null,'length'],"
            "'kept':false},"
            "{'name':'mask','type':'float32','shape':[2,4],'bytes':32,'sizes':[null,'length'],"
            "'kept':false}],'results':["
            "{'name':'scores','type':'float32','shape':[2,8],'bytes':64,'varies':[false,true],"
            "'updates':null}]}],'variables':[],'has_state':false}");
  const Floats tokens = {1, 2, 3, 4}, mask = {1, 0, 1, 1};
  Floats scores(9, -1);
  EXPECT_EQ(library.Call<int>("set_size", library.model, "length", size_t{5}), KILN_BOUND_EXCEEDED);
  EXPECT_EQ(library.Run({tokens.data(), mask.data()}, {scores.data()}), KILN_BOUND_EXCEEDED);
  EXPECT_EQ(library.Call<int>("set_size", library.model, "width", size_t{1}), KILN_NO_SUCH_SIZE);
  EXPECT_EQ(library.Call<int>("set_size", library.model, "length", size_t{2}), KILN_OK);
  ASSERT_EQ(library.Run({tokens.data(), mask.data()}, {scores.data()}), KILN_OK);
  EXPECT_EQ(library.Call<size_t>("result_dim", library.model, 0, 1), 4);
  EXPECT_THAT(scores, ElementsAre(2, 0, 2, 0, 6, 8, 6, 8, -1));
  EXPECT_EQ(library.Call<int>("set_size", library.model, "length", size_t{0}), KILN_OK);
  EXPECT_EQ(library.Run({tokens.data(), mask.data()}, {scores.data() + 8}), KILN_OK);
  EXPECT_EQ(scores[8], -1);
}

TEST(SharedLibraryTest, FunctionsShareAKeptArgumentAndNeverWriteTheCallers) {
  const Library library(
      "--function=prefill:$ROOT/tests/functions/prefill.mlir "
      "--function=decode:$ROOT/tests/functions/decode.mlir");
  EXPECT_THAT(library.Description(), HasSubstr("{'name':'decode','arguments':[{'name':'cache',"
                                               "'type':'float32','shape':[4,2],'bytes':32,"
                                               "'sizes':[null,null],'kept':true}"));
  EXPECT_THAT(library.Description(), HasSubstr("'updates':0}]}],'variables':[],'has_state':true"));
  const Floats ones(8, 1), rows = {1, 2, 3, 4};
  const int32_t first = 0, third = 2;
  Floats total(2), cache(8);
  ASSERT_EQ(library.Run({ones.data(), rows.data(), &first}, {total.data(), nullptr}), KILN_OK);
  ASSERT_EQ(library.Run({nullptr, rows.data(), &third}, {total.data(), cache.data()}, 1), KILN_OK);
  EXPECT_THAT(cache, ElementsAre(1, 2, 3, 4, 1, 2, 1, 1));
  EXPECT_THAT(total, ElementsAre(6, 9));
  EXPECT_EQ(ones, Floats(8, 1));
  library.Call<void>("reset", library.model);
  EXPECT_EQ(*library.Call<float *>("arg_data", library.model, 1, 0), 0);
  EXPECT_EQ(library.Run({}, {}, 2), KILN_NO_SUCH_FUNCTION);
  EXPECT_THAT(library.Call<const char *>("error", KILN_NO_SUCH_FUNCTION), HasSubstr("no such"));
}

TEST(SharedLibraryTest, VariablesCanBeReadSetAndReset) {
  const Library library(
      "--saved_model=$ROOT/tests/saved_model/data/module --signature_def_key=accumulate "
      "--variables_to_feed=all");
  EXPECT_THAT(library.Description(),
              HasSubstr("'variables':[{'name':'param_total','type':'int32','shape':[],'bytes':4}"));
  auto *variable = library.Call<int32_t *>("arg_data", library.model, 0, 1);
  const int32_t step = 3;
  int32_t total = 0;
  ASSERT_EQ(library.Run({&step}, {&total}), KILN_OK);
  EXPECT_EQ(*variable, 106);
  *variable = 1;
  ASSERT_EQ(library.Run({&step}, {&total}), KILN_OK);
  EXPECT_EQ(total, 7);
  library.Call<void>("reset", library.model);
  EXPECT_EQ(*variable, 100);
  EXPECT_EQ(library.Call<void *>("arg_data", library.model, 0, 3), nullptr);
}

TEST(SharedLibraryTest, TwoWithTheSameNamesKeepApartAndFailedCreationIsHarmless) {
  const Library first("--graph=$ROOT/tests/tflite/models/model.tflite"), second(kDecode, 0);
  EXPECT_THAT(first.Description(), HasSubstr("'scale':0.5,'zero_point':-3"));
  EXPECT_THAT(second.Description(), HasSubstr("'name':'cache'"));
  EXPECT_EQ(first.Run({}, {}), KILN_OK);
  EXPECT_EQ(second.model, nullptr);
  EXPECT_EQ(second.Run({}, {}), KILN_NOT_INITIALIZED);
}

TEST(SharedLibraryTest, NeedsNoToolsAndLinksStrippedBesideAnother) {
  const Scratch scratch;
  const std::string compile = "PATH= $ROOT/compiler/cli/kiln compile ";
  scratch.Write("main.c", R"(
    void *a_create(int), *b_create(int);
    int a_run(void *, int, void *, void *), b_run(void *, int, void *, void *);
    int main(void) {
      float image[64] = {0}, p[10], rows[] = {1, 2}, total[2], sum = 0;
      if (a_run(a_create(1), 0, (void *[]){image}, (void *[]){p})) return 1;
      if (b_run(b_create(2), 0, (void *[]){0, rows, 0}, (void *[]){total, 0})) return 2;
      for (int i = 0; i < 10; i++) sum += p[i];
      return sum > 0.999 && sum < 1.001 && total[1] == 2 ? 0 : 3;
    })");
  Outcome outcome = scratch.Run(
      compile + kDigits + " --target_cpu=native --entry_point=a --out_shared_library=liba.so && " +
      compile + kDecode + " --entry_point=b --out_shared_library=libb.so && " + compile + kDecode +
      " --entry_point=b --out_shared_library=again.so --jobs=1 && cmp libb.so again.so");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(scratch.Files(), ElementsAre("again.so", "liba.so", "libb.so", "main.c"));
  outcome = scratch.Run("strip liba.so && cc main.c -L. -la -lb && LD_LIBRARY_PATH=. ./a.out");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(
      scratch.Run("nm -Dj --defined-only libb.so | xargs").out,
      "b_arg_data b_create b_describe b_error b_free b_reset b_result_dim b_run b_set_size\n");
  EXPECT_EQ(
      scratch
          .Run("nm -Du liba.so libb.so | grep ' U ' | grep -vE '@GLIBC_2.([0-9]|1[0-9]|2[0-8])\\b'")
          .out,
      "");
}

TEST(SharedLibraryTest, RefusesWhatItCannotHold) {
  const Scratch scratch;
  for (const auto &[flag, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--target_triple=riscv64-linux-gnu", "For riscv64-unknown-linux-gnu, link the objects"},
           {"--target_triple=x86_64-linux-musl", "only for Linux with glibc"},
           {"--target_triple=arm64-apple-macos", "only for Linux with glibc"},
           {"--device=cuda", "takes no --device=cuda"},
           {"--out_weights=w", "takes no --out_weights"},
           {"--xla_hlo_profile", "takes no --xla_hlo_profile"},
           {"--out_header=m.h", "--cpp_class is required"},
           {"--entry_point=pthread", "would hide the system's pthread_create"},
           {"--entry_point=kiln_set_size", "has a symbol kiln_set_size too"}}) {
    const Outcome outcome =
        scratch.Run("kiln compile --out_shared_library=m.so " + kDecode + " " += flag);
    EXPECT_EQ(outcome.status, 1) << flag;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_THAT(scratch.Files(), testing::IsEmpty());
}

TEST(InputShapeTest, MayNameAnInputByItsPlace) {
  const Scratch scratch;
  const auto inspect = [&](const std::string &words) {
    const Outcome outcome = scratch.Run("kiln inspect $ROOT/tests/" + words);
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(inspect("onnx/models/dynamic.onnx --input_shape=#1:3,5 --input_value=copies:2"),
              HasSubstr("tokens: f32[3,5]"));
  EXPECT_THAT(inspect("onnx/models/dynamic.onnx --input_shape=#2:1 --input_value=copies:2"),
              HasSubstr("names '#2', but the inputs are"));
  EXPECT_THAT(inspect("tflite/models/model.tflite --input_shape=#0:3,2"), HasSubstr("s8[3,2]"));
  EXPECT_THAT(inspect("saved_model/data/keras --input_shape=#0:3,2"), HasSubstr("f32[3,2]"));
}

}  // namespace
