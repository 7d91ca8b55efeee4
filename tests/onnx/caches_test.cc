// Decoders whose caches are updated in place, against the runs that make_decoders.py recorded.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <regex>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/cli/loaded_model.h"
#include "compiler/import/numpy/npz.h"
}

namespace {

using testing::HasSubstr;
using Flags = std::vector<const char *>;

constexpr size_t kCapacity = 40;
constexpr double kHalvesTolerance = 1e-2;  // ONNX Runtime rounds to 16 bits at other places.
const Flags kGrowing = {"past:..40", "length:..8"};
const Flags kExported = {"past_sequence_length:..40", "sequence_length:..8"};
const Flags kMerged = {"past_decoder_sequence_length:..40", "decoder_sequence_length:..8",
                       "encoder_sequence_length:6"};

class CacheTest : public HloTest {
 protected:
  bool Compile(const std::string &name, Flags dims, Flags caches = {}) {
    diagnostics_.errors.count = 0;
    const std::string path = "tests/onnx/decoders/" + name + ".onnx";
    CompileOptions options = {};
    options.model.graph = arena_strdup(arena_, path.c_str());
    options.xla_dump_to = dump_.c_str();
    options.model.dims = {dims.data(), int(dims.size()), 0};
    options.model.caches = {caches.data(), int(caches.size()), 0};
    loaded_ = loaded_model_create(arena_, options, &diagnostics_);
    model_ = loaded_ ? &loaded_->instance : nullptr;
    return loaded_ != nullptr;
  }

  std::string Refusal(const std::string &name, Flags dims, Flags caches) {
    EXPECT_FALSE(Compile(name, dims, caches));
    return Errors();
  }

  // The arguments that results overwrite, by those results.
  std::map<int, int> Caches() {
    std::map<int, int> caches;
    for (int i = 0; i < kiln_num_results(model_); i++) {
      if (kiln_result(model_, i)->donor) caches[i] = int(kiln_result(model_, i)->donor) - 1;
    }
    return caches;
  }

  // No run may read what lies past a cache's length, so that is NaN.
  void PoisonCaches() {
    for (const auto [result, feed] : Caches())
      memset(kiln_arg_data(model_, feed), 0xff, kiln_arg(model_, feed)->bytes);
  }

  void Feed(int index, const HloLiteral *value) {
    const KilnTensor *feed = kiln_arg(model_, index);
    const Dims dims = value->shape.dims;
    const size_t bytes = hlo_type_bytes(value->shape.type);
    for (int64_t i = 0; i < dims_product(dims); i++) {
      size_t place = 0;
      for (int d = 0; d < dims.count; d++)
        place = place * feed->dims[d] + i / dims_strides(dims).at[d] % dims.at[d];
      memcpy(static_cast<char *>(kiln_arg_data(model_, index)) + place * bytes,
             static_cast<const char *>(value->data) + i * bytes, bytes);
    }
    // A dimension that is a sum has no size to set.
    for (int d = 0; d < dims.count; d++) kiln_set_arg_dim(model_, index, d, dims.at[d]);
  }

  void ExpectResult(int index, const HloLiteral *want, double tolerance) {
    const HloLiteral *got = loaded_model_result(loaded_, index, arena_);
    ASSERT_TRUE(hlo_shape_equal(&got->shape, &want->shape))
        << hlo_shape_string(arena_, &got->shape);
    for (int64_t i = 0; i < dims_product(want->shape.dims); i++) {
      const double value = hlo_literal_get_double(want, i);
      ASSERT_NEAR(hlo_literal_get_double(got, i), value, tolerance * (1 + std::abs(value))) << i;
    }
  }

  // Without caches, the program copies each present to its past.
  void Advance() {
    for (int i = 1; i < kiln_num_results(model_); i++) {
      const std::string name = kiln_result(model_, i)->name + strlen("present");
      const int past = kiln_find_feed(model_, ("past_key_values" + name).c_str());
      if (kiln_result(model_, i)->donor) {
        kiln_set_arg_dim(model_, past, 2, kiln_result_dim(model_, i, 2));
      } else if (kiln_result_dim(model_, i, 2) <= kCapacity) {
        Feed(past, loaded_model_result(loaded_, i, arena_));
      }
    }
  }

  void Replay(const std::string &name, double tolerance = 2e-5) {
    NpzArrays arrays = {};
    const std::string path = "tests/onnx/decoders/" + name + ".npz";
    ASSERT_TRUE(npz_read(arena_, path.c_str(), &arrays, &diagnostics_)) << Errors();
    std::map<int, std::map<std::string, const HloLiteral *>> steps;
    for (int i = 0; i < arrays.count; i++) {
      const char *key = arrays.at[i].key;
      steps[atoi(key)][std::regex_replace(strchr(key, ':') + 1, std::regex("\\."), "_")] =
          arrays.at[i].value;
    }
    ASSERT_GT(steps.size(), 2U);
    for (const auto &[step, tensors] : steps) {
      for (const auto &[tensor, value] : tensors) {
        const int feed = kiln_find_feed(model_, tensor.c_str());
        if (feed >= 0) Feed(feed, value);
      }
      ASSERT_EQ(kiln_run(model_), KILN_OK) << "step " << step;
      for (const auto &[tensor, value] : tensors) {
        if (kiln_find_feed(model_, tensor.c_str()) >= 0) continue;
        SCOPED_TRACE(tensor + " in step " + std::to_string(step));
        ASSERT_GE(kiln_find_result(model_, tensor.c_str()), 0);
        ExpectResult(kiln_find_result(model_, tensor.c_str()), value, tolerance);
      }
      Advance();
    }
  }

  // The steps of the plan that write as much as a cache holds, and are no update.
  std::vector<std::string> PassesOverACache() {
    std::ifstream plan(dump_ + "/plan.txt");
    EXPECT_TRUE(plan.is_open());
    const std::regex large("f(16|32)\\[([0-9]+,)*(1000,16|16,1000)\\]|copy of [0-9]{5}");
    std::vector<std::string> steps;
    for (std::string line; std::getline(plan, line);) {
      if (std::regex_search(line, large) && !std::regex_search(line, std::regex("update|scatter")))
        steps.push_back(line);
    }
    return steps;
  }

  void ExpectOverflowToKeepTheCaches() {
    std::map<int, std::string> before;
    const auto contents = [&](int feed) {
      return std::string(static_cast<char *>(kiln_arg_data(model_, feed)),
                         kiln_arg(model_, feed)->bytes);
    };
    for (const auto [result, feed] : Caches()) before[feed] = contents(feed);
    EXPECT_EQ(kiln_run(model_), KILN_BOUND_EXCEEDED);
    for (const auto &[feed, bytes] : before) EXPECT_TRUE(contents(feed) == bytes);
  }

  void ExpectInPlace(const std::string &name, Flags dims, double tolerance = 2e-5) {
    ASSERT_TRUE(Compile(name, dims)) << Errors();
    EXPECT_EQ(int(Caches().size()), kiln_num_results(model_) - 1);
    PoisonCaches();
    Replay(name, tolerance);
    ExpectOverflowToKeepTheCaches();
  }

  const std::string dump_ = testing::TempDir() + "/dump";
  LoadedModel *loaded_ = nullptr;
  KilnInstance *model_ = nullptr;
};

TEST_F(CacheTest, TheExportersLlama) { ExpectInPlace("llama", kExported); }
TEST_F(CacheTest, TheExportersLlamaInHalves) {
  ExpectInPlace("llama_f16", kExported, kHalvesTolerance);
}
TEST_F(CacheTest, BothBranchesOfAMergedDecoder) { ExpectInPlace("merged", kMerged); }
TEST_F(CacheTest, GroupQueryAttention) { ExpectInPlace("grouped", kGrowing); }
TEST_F(CacheTest, MultiHeadAttention) { ExpectInPlace("multi_head", kGrowing); }
TEST_F(CacheTest, StandardAttention) { ExpectInPlace("standard", kGrowing); }
TEST_F(CacheTest, ACacheOfHalvesInAModelOfFloats) { ExpectInPlace("halves", kGrowing); }

TEST_F(CacheTest, OneTokenAtATime) {
  ASSERT_TRUE(Compile("llama", {"past_sequence_length:..40", "sequence_length:1", "batch_size:2"}));
  PoisonCaches();
  Replay("llama_steps");
  kiln_set_size(model_, "past_sequence_length", kCapacity);
  ExpectOverflowToKeepTheCaches();
  ASSERT_TRUE(Compile("grouped", {"past:..40", "length:1"})) << Errors();
  PoisonCaches();
  Replay("grouped_steps");
}

TEST_F(CacheTest, NoStepCopiesALargeCache) {
  const auto check = [&](const char *name, Flags dims, double tolerance = 2e-5, Flags caches = {}) {
    SCOPED_TRACE(std::string(name) + " with " + dims[1]);
    ASSERT_TRUE(Compile(name, dims, caches)) << Errors();
    EXPECT_THAT(PassesOverACache(), testing::IsEmpty());
    PoisonCaches();
    if (strstr(dims[1], "..")) Replay(name, tolerance);
  };
  for (const std::string length : {"length:1", "length:..8"}) {
    const std::string exported = "sequence_" + length, merged = "decoder_" + exported;
    check("llama", {"past_sequence_length:..1000", exported.c_str()});
    check("llama_f16", {"past_sequence_length:..1000", exported.c_str()}, kHalvesTolerance);
    check("merged", {"past_decoder_sequence_length:..1000", merged.c_str(), kMerged[2]});
    check("shared", {"past:1000", length.c_str()}, 2e-5, {"past_key_values.*:present.*"});
    for (const char *name : {"grouped", "multi_head", "standard", "halves"})
      check(name, {"past:..1000", length.c_str()});
  }
}

TEST_F(CacheTest, TheBatchMayVary) {
  ASSERT_TRUE(
      Compile("llama", {"past_sequence_length:..40", "sequence_length:1", "batch_size:..3"}))
      << Errors();
  PoisonCaches();
  Replay("llama_steps");
  ASSERT_TRUE(Compile("grouped", {"past:..40", "length:..8", "batch:..3"})) << Errors();
  PoisonCaches();
  Replay("grouped");
}

TEST_F(CacheTest, ABufferOfFixedCapacity) {
  ASSERT_TRUE(Compile("shared", {"past:40", "length:..8"}, {"past_key_values.*:present.*"}))
      << Errors();
  PoisonCaches();
  Replay("shared");
  for (const char *length : {"last", "total"})
    ++*static_cast<int32_t *>(kiln_arg_data(model_, kiln_find_feed(model_, length)));
  ExpectOverflowToKeepTheCaches();
}

TEST_F(CacheTest, SequencesOfDifferentLengths) {
  ASSERT_TRUE(Compile("shared", {"past:40", "length:..8", "batch:2"},
                      {"past_key_values.0.key:present.0.key", "*s.0.value:present.0.value"}))
      << Errors();
  Replay("shared_ragged");
}

TEST_F(CacheTest, TheSameModelsRunWithoutCaches) {
  for (const char *name : {"grouped", "multi_head", "standard"}) {
    SCOPED_TRACE(name);
    ASSERT_TRUE(Compile(name, kGrowing, {"none"})) << Errors();
    EXPECT_THAT(Caches(), testing::IsEmpty());
    kiln_set_size(model_, "past", 0);
    Replay(name);
  }
}

TEST_F(CacheTest, FixedShapesKeepTheirInterface) {
  ASSERT_TRUE(Compile("llama", {"past_sequence_length:7", "sequence_length:2"})) << Errors();
  EXPECT_THAT(Caches(), testing::IsEmpty());
  EXPECT_EQ(kiln_arg_dim(model_, kiln_find_feed(model_, "attention_mask"), 1), 9U);
  EXPECT_EQ(kiln_result_dim(model_, 1, 2), 9U);
}

TEST_F(CacheTest, ErrorsNameTheTensors) {
  for (const auto &[flag, error] : std::initializer_list<std::pair<const char *, const char *>>{
           {"past", "--cache=past: expected an input and an output"},
           {"old.*:present.*", "standard.onnx: --cache=old.*:present.*: no input matches"},
           {"past_key_values.*:new.*", "no output matches 'new.*'"},
           {"past_key_values.*:y", "pairs the output 'y' twice"},
           {"k:y", "output 'y' is f32[1,..8,64], so it cannot overwrite input 'k'"},
       }) {
    EXPECT_THAT(Refusal("standard", kGrowing, {flag}), HasSubstr(error));
  }
  EXPECT_THAT(Refusal("standard", {"past:7", "length:1"}, {"past_key_values.*:present.*"}),
              HasSubstr("A cache that grows needs a bound"));
  EXPECT_THAT(Refusal("standard", {"past:..1", "length:1"}, {}), HasSubstr("at least 2"));
}

}  // namespace
