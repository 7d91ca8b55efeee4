// The simulator's clock advances only with queued work, so a profile's times can be exact.
#include <cmath>

#include "tests/cuda/fixture.h"
#include "tests/cuda/profiled_nested.h"
#include "tests/cuda/profiled_network.h"

extern "C" {
#include "runtime/profile/table.h"
}

namespace {

std::string Text(KilnBytes bytes) { return {static_cast<const char *>(bytes.data), bytes.size}; }

class GpuProfileTest : public CudaTest {
 protected:
  ~GpuProfileTest() override {
    kiln_profile_tables_free(&tables_);
    kiln_destroy(&instance_);
  }

  void Read(const KilnProfile &profile) {
    ASSERT_TRUE(kiln_profile_tables_read(&profile, &tables_));
  }

  const KilnProfileTable &Table(const std::string &name) const {
    for (size_t i = 0; i < tables_.count; i++) {
      if (Text(tables_.at[i].name) == name) return tables_.at[i];
    }
    throw std::runtime_error("no table is " + name);
  }

  // In the time of one piece of work, that of the rows whose opcode it is.
  double Time(const KilnProfileTable &table, const std::string &opcode = "") const {
    int64_t cycles = 0;
    for (size_t i = 0; i < table.row_count; i++) {
      if (opcode.empty() ||
          Text(table.rows[i].long_name).find(" " + opcode + "(") != std::string::npos)
        cycles += table.rows[i].cycles;
    }
    return Time(cycles);
  }

  double Time(int64_t cycles) const {
    return 1e3 * kiln_profile_seconds(&tables_, cycles) / simulator::kMillisecondsOfWork;
  }

  KilnInstance instance_ = {};
  KilnProfileTables tables_ = {};
};

// Counts are whole ticks of a counter whose rate was measured.
#define EXPECT_CLOSE(a, b) EXPECT_NEAR(a, b, 0.05 * (b))

TEST_F(GpuProfileTest, LoopsAndBranchesNest) {
  constexpr int kTrips = 300;  // Enough that the events are collected and used again.
  ASSERT_EQ(ProfiledNested_init(&instance_, nullptr), KILN_OK);
  *ProfiledNested_arg0_data(&instance_) = kTrips;
  *ProfiledNested_arg1_data(&instance_) = 30;
  ASSERT_EQ(kiln_run(&instance_), KILN_OK);
  Read(ProfiledNested_profile(&instance_));
  const KilnProfileTable &entry = Table("main"), &outer = Table("outer_body"),
                         &inner = Table("inner_body");
  const KilnProfileTable &condition = Table("outer_condition");
  EXPECT_EQ(entry.executions, 1);
  EXPECT_EQ(condition.executions, kTrips + 1);
  EXPECT_EQ(outer.executions, kTrips);
  EXPECT_EQ(inner.executions, 4 * kTrips);
  EXPECT_EQ(Table("inner_condition").executions, 0) << "its trips are known";
  EXPECT_EQ(Table("double").executions, 2);
  EXPECT_EQ(Table("keep").executions, kTrips - 2);
  for (const KilnProfileTable *table : {&entry, &outer, &inner}) {
    EXPECT_GT(table->cycles, 0);
    EXPECT_CLOSE(Time(*table), Time(table->cycles));
  }
  const int copies_of_first_state = kTrips;
  EXPECT_CLOSE(Time(outer, "while"), Time(inner.cycles) + copies_of_first_state);
  const int read_backs = kTrips + 1;
  EXPECT_CLOSE(Time(entry, "while"), Time(outer.cycles + condition.cycles) + read_backs);
  EXPECT_LT(Count("cuEventCreate"), Count("cuEventRecord"));
}

TEST_F(GpuProfileTest, EventsEncloseEachLibraryCallAndNothingElse) {
  ASSERT_EQ(ProfiledNetwork_init(&instance_, nullptr), KILN_OK);
  ASSERT_EQ(kiln_run(&instance_), KILN_OK);
  Calls().clear();
  ASSERT_EQ(kiln_run(&instance_), KILN_OK);
  std::vector<std::string> library_calls;
  for (size_t i = 0; i < Calls().size(); i++) {
    if (Calls()[i].find("cudnn") != 0 && Calls()[i].find("cublas") != 0) continue;
    library_calls.push_back(Calls()[i]);
    EXPECT_EQ(Calls()[i - 1], "cuEventRecord");
    EXPECT_EQ(Calls()[i + 1], "cuEventRecord");
  }
  EXPECT_THAT(library_calls,
              testing::UnorderedElementsAre(
                  "cudnnConvolutionForward", "cudnnBatchNormalizationForwardTraining",
                  "cudnnBatchNormalizationForwardInference", "cudnnBatchNormalizationBackward",
                  "cublasGemmStridedBatchedEx", "cublasGemmStridedBatchedEx",
                  "cublasGemmStridedBatchedEx"));
  EXPECT_EQ(Count("cuEventCreate") + Count("cuGraphLaunch"), 0);
  Read(ProfiledNetwork_profile(&instance_));
  const int runs = 2;
  EXPECT_CLOSE(Time(Table("main"), "convolution"), runs);
  EXPECT_CLOSE(Time(Table("main"), "batch-norm-training"), 2 * runs) << "with its conversion";
  EXPECT_CLOSE(Time(Table("body"), "dot"), 3 * runs);
}

}  // namespace
