#include "kiln/runtime.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kiln/wire.h"

namespace {

int32_t &Scalar(void *buffer) { return *static_cast<int32_t *>(buffer); }

// total += x; runs += 1; result = total * 100 + runs, by way of the arena.
int32_t Accumulate(const KilnCall *call) {
  Scalar(call->arguments[1]) += Scalar(call->arguments[0]);
  Scalar(call->arguments[2]) += 1;
  Scalar(call->arena) = Scalar(call->arguments[1]) * 100;
  Scalar(call->results[0]) = Scalar(call->arena) + Scalar(call->arguments[2]);
  return Scalar(call->arguments[0]) < 0;
}

constexpr KilnTensor Int32(const char *name, const int32_t *initial = nullptr) {
  return {name, KILN_INT32, 0, nullptr, 4, 4, initial};
}

const int32_t kInitialTotal = 7;
const KilnTensor kFeed = Int32("x");
const KilnTensor kResult = Int32("");
const KilnTensor kVariables[] = {Int32("total", &kInitialTotal), Int32("runs")};
const KilnFunction kFunction = {Accumulate, &kFeed, 1, &kResult, 1, 4, 0};
const KilnModel kModel = {KILN_ABI_VERSION, &kFunction, 1, kVariables, 1, 1};

class RuntimeTest : public testing::Test {
 protected:
  ~RuntimeTest() override { kiln_destroy(&instance_); }

  int32_t Run(int32_t x) {
    Scalar(kiln_arg_data(&instance_, 0)) = x;
    EXPECT_EQ(kiln_run(&instance_), KILN_OK);
    return Scalar(kiln_result_data(&instance_, 0));
  }

  KilnInstance instance_ = {};
};

TEST_F(RuntimeTest, KeepsVariablesAndStateUntilReset) {
  ASSERT_EQ(kiln_init(&instance_, &kModel, nullptr), KILN_OK);
  EXPECT_EQ(Run(1), 801);
  EXPECT_EQ(Run(2), 1002);
  kiln_reset(&instance_);
  EXPECT_EQ(Run(1), 801);
}

TEST_F(RuntimeTest, HidesState) {
  ASSERT_EQ(kiln_init(&instance_, &kModel, nullptr), KILN_OK);
  EXPECT_EQ(kiln_num_args(&instance_), 2);
  EXPECT_EQ(kiln_arg_data(&instance_, 2), nullptr);
  EXPECT_EQ(kiln_set_arg_data(&instance_, 2, &kInitialTotal), KILN_NO_SUCH_ARGUMENT);
  EXPECT_EQ(kiln_find_variable(&instance_, "runs"), -1);
}

TEST_F(RuntimeTest, FindsNamesInTheirOwnGroup) {
  ASSERT_EQ(kiln_init(&instance_, &kModel, nullptr), KILN_OK);
  EXPECT_EQ(kiln_find_feed(&instance_, "x"), 0);
  EXPECT_EQ(kiln_find_feed(&instance_, "total"), -1);
  EXPECT_EQ(kiln_find_variable(&instance_, "total"), 1);
  EXPECT_EQ(kiln_find_result(&instance_, ""), -1);
}

TEST_F(RuntimeTest, StaysInsideCallerMemoryOfAnyAlignment) {
  const size_t bytes = kiln_memory_bytes(&kModel, nullptr);
  for (size_t offset = 1; offset <= KILN_ALIGNMENT; offset++) {
    std::string memory(offset + bytes + 1, '#');
    const KilnOptions options = {&memory[offset], bytes, false};
    ASSERT_EQ(kiln_init(&instance_, &kModel, &options), KILN_OK);
    EXPECT_EQ(Run(1), 801);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(kiln_arg_data(&instance_, 0)) % KILN_ALIGNMENT, 0U);
    EXPECT_EQ(memory[offset - 1], '#');
    EXPECT_EQ(memory.back(), '#');
  }
}

TEST_F(RuntimeTest, AFailedInstanceDoesNotRun) {
  char memory[8];
  const KilnOptions options = {memory, sizeof(memory), false};
  EXPECT_EQ(kiln_init(&instance_, &kModel, &options), KILN_MEMORY_TOO_SMALL);
  EXPECT_EQ(kiln_run(&instance_), KILN_NOT_INITIALIZED);

  KilnModel newer = kModel;
  newer.abi_version++;
  EXPECT_EQ(kiln_init(&instance_, &newer, nullptr), KILN_ABI_MISMATCH);
  KilnModel older_gpu = kModel;
  older_gpu.device = reinterpret_cast<decltype(kModel.device)>(&kFunction);
  EXPECT_EQ(kiln_init(&instance_, &older_gpu, nullptr), KILN_ABI_MISMATCH);
  EXPECT_EQ(kiln_run(&instance_), KILN_NOT_INITIALIZED);
}

TEST_F(RuntimeTest, RunsOnlyOnceEveryExternalBufferIsUsable) {
  const KilnOptions options = {nullptr, 0, true};
  ASSERT_EQ(kiln_init(&instance_, &kModel, &options), KILN_OK);
  int32_t buffers[3] = {0, 20, 0};
  EXPECT_EQ(kiln_set_arg_data(&instance_, 0, &buffers[0]), KILN_OK);
  EXPECT_EQ(kiln_run(&instance_), KILN_BAD_BUFFER);
  EXPECT_EQ(kiln_set_arg_data(&instance_, 1, reinterpret_cast<char *>(buffers) + 5),
            KILN_BAD_BUFFER);
  EXPECT_EQ(kiln_run(&instance_), KILN_BAD_BUFFER);
  EXPECT_EQ(kiln_set_arg_data(&instance_, 1, &buffers[1]), KILN_OK);
  EXPECT_EQ(Run(3), 2301);

  kiln_reset(&instance_);
  EXPECT_EQ(buffers[1], 23);
  EXPECT_EQ(Run(0), 2301);
}

TEST_F(RuntimeTest, ReportsAFailureOfTheCompiledCode) {
  ASSERT_EQ(kiln_init(&instance_, &kModel, nullptr), KILN_OK);
  Scalar(kiln_arg_data(&instance_, 0)) = -1;
  EXPECT_EQ(kiln_run(&instance_), KILN_RUN_FAILED);
}

TEST(Wire, ReadsEachKindOfFieldAndStopsAtATruncatedOne) {
  const uint8_t message[] = {0x08, 0xac, 0x02, 0x12, 2, 'h', 'i', 0x1d, 1, 2, 0, 0, 0x22, 9, 'x'};
  KilnBytes input = {message, sizeof(message)};
  std::vector<KilnWireField> fields;
  for (KilnWireField field; kiln_wire_next_field(&input, &field);) fields.push_back(field);
  ASSERT_EQ(fields.size(), 3U);
  EXPECT_EQ(fields[0].value, 300U);
  EXPECT_EQ(std::string(static_cast<const char *>(fields[1].bytes.data), fields[1].bytes.size),
            "hi");
  EXPECT_EQ(fields[2].number, 3U);
  EXPECT_EQ(fields[2].value, 0x201U);
  EXPECT_EQ(input.size, 3U);
}

}  // namespace
