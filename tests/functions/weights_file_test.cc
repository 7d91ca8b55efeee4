// What init accepts as a model's file of weights.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tests/functions/mapped.h"
#include "tests/functions/sized_mapped.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class WeightsFileTest : public testing::Test {
 protected:
  WeightsFileTest() { memcpy(copy_, file_.data, file_.size); }
  ~WeightsFileTest() override {
    kiln_unmap_weights(file_);
    kiln_unmap_weights(other_);
  }

  static KilnStatus Init(KilnBytes weights) {
    KilnInstance model;
    const KilnStatus status = Mapped_init(&model, weights, nullptr);
    if (status != KILN_OK) {
      EXPECT_EQ(kiln_run(&model), KILN_NOT_INITIALIZED);
    }
    kiln_destroy(&model);
    return status;
  }

  const KilnBytes file_ = kiln_map_weights("tests/functions/mapped.weights");
  const KilnBytes other_ = kiln_map_weights("tests/functions/sized_mapped.weights");
  alignas(KILN_ALIGNMENT) char copy_[4096] = {};
};

TEST_F(WeightsFileTest, TheCodeReadsIt) {
  EXPECT_EQ(file_.size, 64 + Mapped_WEIGHT_BYTES);
  const float x[] = {1, 0, 0, 0, 0, 1}, gain = 1;
  float y[4];
  ASSERT_TRUE(Mapped(file_).run_batch(2, x, &gain, y));
  EXPECT_THAT(y, ElementsAre(1, 2, 5, 6));
  memset(copy_ + 64, 0, Mapped_WEIGHT_BYTES);
  ASSERT_TRUE(Mapped({copy_, sizeof copy_}).run_batch(2, x, &gain, y));
  EXPECT_THAT(y, ElementsAre(0, 0, 0, 0));
}

TEST_F(WeightsFileTest, ServesOneFunctionWhoseSizesVary) {
  SizedMapped model(other_);
  model.arg_tokens(0, 0) = 3;
  model.arg_mask(0, 0) = 1;
  ASSERT_TRUE(model.SetSize("length", 1) && model.Run());
  EXPECT_EQ(model.ResultDim(0, 1), 2);
  EXPECT_EQ(model.result0(0, 1), 6);
}

TEST_F(WeightsFileTest, AMissingOneIsRefused) {
  const KilnBytes absent = kiln_map_weights("absent");
  EXPECT_EQ(errno, ENOENT);
  EXPECT_EQ(Init(absent), KILN_WEIGHTS_MISSING);
  EXPECT_EQ(Init(kiln_map_weights("tests")), KILN_WEIGHTS_MISSING);
  EXPECT_THAT(Mapped(absent).error_msg(), HasSubstr("file of weights is missing"));
  KilnInstance model;
  EXPECT_EQ(kiln_init(&model, &Mapped_OWN(model), nullptr), KILN_WEIGHTS_MISSING);
}

TEST_F(WeightsFileTest, EveryShorterOneIsRefused) {
  for (size_t size = 0; size < file_.size; size++)
    EXPECT_EQ(Init({file_.data, size}), KILN_WEIGHTS_TRUNCATED) << size;
  const std::string empty = testing::TempDir() + "/empty";
  fclose(fopen(empty.c_str(), "w"));
  EXPECT_EQ(Init(kiln_map_weights(empty.c_str())), KILN_WEIGHTS_TRUNCATED);
}

TEST_F(WeightsFileTest, AWrongHeaderIsNamed) {
  EXPECT_EQ(Init(other_), KILN_WEIGHTS_MISMATCH);
  for (int i = 0; i < 64; i++) {
    copy_[i] ^= 2;
    EXPECT_EQ(Init({copy_, file_.size}), i < 8    ? KILN_WEIGHTS_BAD_FORMAT
                                         : i < 16 ? KILN_WEIGHTS_UNKNOWN_VERSION
                                                  : KILN_WEIGHTS_MISMATCH);
    copy_[i] ^= 2;
  }
  EXPECT_EQ(Init({memcpy(copy_ + 16, file_.data, file_.size), file_.size}),
            KILN_WEIGHTS_MISALIGNED);
}

TEST_F(WeightsFileTest, InitReadsOnlyTheHeader) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  EXPECT_EQ(Init({memcpy(pages + page - 64, file_.data, 64), file_.size}), KILN_OK);
  munmap(pages, 2 * page);
}

}  // namespace
