// --compute_type=int8, on the files that calibration/make_fixtures.py writes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iterator>
#include <sstream>
#include <vector>

#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CalibrationTest : public testing::Test {
 protected:
  CalibrationTest() { scratch_.Run("cp $ROOT/tests/cli/calibration/* . && chmod u+w *"); }

  Outcome Compile(const std::string &flags) {
    return scratch_.Run("kiln compile --graph=network.hlo --cpp_class=M " + flags);
  }

  std::string Object(const std::string &samples) {
    const Outcome outcome = Compile("--compute_type=int8 --calibration=" + samples);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return scratch_.Read("out_model.o");
  }

  std::string Refusal(const std::string &flags) {
    const Outcome outcome = Compile(flags);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(scratch_.Files().count("out.h"), 0U);
    return outcome.err;
  }

  std::string RefusalOf(const std::string &samples) {
    return Refusal("--compute_type=int8 --calibration=" + samples);
  }

  static std::vector<double> Values(const Outcome &outcome) {
    std::istringstream text(outcome.out.substr(outcome.out.find(':') + 1));
    return {std::istream_iterator<double>(text), {}};
  }

  static double NumberAfter(const std::string &text, const std::string &words) {
    return std::stod(text.substr(text.find(words) + words.size()));
  }

  Scratch scratch_;
};

TEST_F(CalibrationTest, StaysCloseToF32AndReportsTheErrorThatItHas) {
  const std::string run = "kiln run --graph=network.hlo image.npy";
  const Outcome quantised =
      scratch_.Run(run + " --compute_type=int8 --calibration=named.npz --xla_dump_to=dump");
  EXPECT_THAT(quantised.err, HasSubstr("quantised 3 of 3 layers to int8, with 8 samples"));
  EXPECT_THAT(quantised.out, HasSubstr("f32[1,5]"));
  EXPECT_THAT(
      scratch_.Read("dump/000_input.hlo"),
      AllOf(HasSubstr("s8[3,3,2,4]"), HasSubstr("u8[1,2,2,4]"), Not(HasSubstr("multiply"))));
  EXPECT_LT(NumberAfter(quantised.err, "error "), 3);

  const std::vector<double> values = Values(quantised), exact = Values(scratch_.Run(run));
  ASSERT_EQ(values.size(), 5U);
  EXPECT_NE(values, exact);
  const double greatest = NumberAfter(quantised.err, "greatest difference ");
  EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(greatest * 1.01), exact));
}

TEST_F(CalibrationTest, GivesTheSameBytesHoweverTheSamplesWereSaved) {
  const std::string object = Object("named.npz");
  EXPECT_EQ(Object("stacked_f64.npz --jobs=1"), object);
  EXPECT_EQ(Object("labelled.npz"), object);
}

TEST_F(CalibrationTest, SaysWhichLayersStayInF32EvenForAnotherTarget) {
  const Outcome outcome = Compile(
      "--graph=mixture.hlo --compute_type=int8 --calibration=mixture.npz "
      "--target_triple=thumbv7em-none-eabi --out_compile_report=report.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("quantised 1 of 4 layers to int8, with 4 samples"),
                                 HasSubstr("swamped: its output would have an error of"),
                                 HasSubstr("short: its sums are too short"),
                                 HasSubstr("weightless: it has no constant weights"),
                                 HasSubstr("error 0%, greatest difference 0,")));
  EXPECT_THAT(scratch_.Read("report.json"),
              AllOf(HasSubstr("\"samples\": 4"), HasSubstr("\"quantised\": true"),
                    HasSubstr("\"reason\": \"it has no constant weights\"")));
}

TEST_F(CalibrationTest, OneHugeSampleDoesNotHideWhatTheOthersLose) {
  EXPECT_THAT(Compile("--graph=mixture.hlo --compute_type=int8 --calibration=spiked.npz").err,
              AllOf(HasSubstr("plain: its output would have an error"), Not(HasSubstr("swamped"))));
}

TEST_F(CalibrationTest, TheBiasMakesUpForWhatRoundedWeightsAddOnAverage) {
  const std::string summary =
      Compile("--graph=mixture.hlo --compute_type=int8 --calibration=steady.npz").err;
  EXPECT_THAT(summary,
              AllOf(HasSubstr("quantised 1 of 4"), HasSubstr("swamped: its input is zero")));
  EXPECT_LT(NumberAfter(summary, "error "), 0.01);
}

TEST_F(CalibrationTest, RefusesFlagsThatDoNotGoTogether) {
  EXPECT_THAT(RefusalOf("named.npz --weight_type=int4"), HasSubstr("takes no --weight_type"));
  EXPECT_THAT(Refusal("--calibration=named.npz"), HasSubstr("needs --compute_type=int8"));
  EXPECT_THAT(Refusal("--compute_type=int4"), HasSubstr("it must be f32, bf16 or int8"));
  EXPECT_THAT(RefusalOf("named.npz --device=cuda"), HasSubstr("only for --device=cpu"));
}

TEST_F(CalibrationTest, NamesWhatIsWrongWithTheSamples) {
  EXPECT_THAT(RefusalOf("misnamed.npz"), HasSubstr("\"image\" or \"arr_0\"; it has \"images\""));
  EXPECT_THAT(RefusalOf("misshapen.npz"),
              HasSubstr("is f32[2,2,4,4], but it must hold samples of f32[1,4,4,2]"));
  EXPECT_THAT(RefusalOf("nan.npz"), HasSubstr("sample 1 holds NaN"));
  EXPECT_THAT(RefusalOf("no_samples.npz"), HasSubstr("has no samples"));
  EXPECT_THAT(RefusalOf("no_arrays.npz"), HasSubstr("empty"));
  EXPECT_THAT(RefusalOf("uneven.npz --graph=mixture.hlo"),
              HasSubstr("has 3 samples, but \"x\" has 2"));
  EXPECT_THAT(RefusalOf("image.npy"), HasSubstr("not a .npz file"));
  EXPECT_THAT(RefusalOf("absent.npz"), HasSubstr("absent.npz: No such file"));
  for (const char *name : {"named.npz", "stacked_f64.npz"}) {
    std::string archive = scratch_.Read(name);
    scratch_.Write("cut.npz", archive.substr(0, archive.size() / 2));
    EXPECT_THAT(RefusalOf("cut.npz"), HasSubstr("truncated"));
    archive[archive.size() / 2] ^= 1;
    scratch_.Write("changed.npz", archive);
    EXPECT_THAT(RefusalOf("changed.npz"), HasSubstr("the archive is damaged"));
  }
}

}  // namespace
