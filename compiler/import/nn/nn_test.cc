// The options that TensorFlow's ops, whose cases in tests/ops cover the rest, have no use for.
#include <cmath>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/nn/normalisation.h"
#include "compiler/import/nn/pooling.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/nn/recurrent.h"
#include "compiler/import/nn/resize.h"
#include "compiler/import/nn/softmax.h"
#include "compiler/import/nn/window.h"
}

namespace {

class NnTest : public HloTest {
 protected:
  Hlo *Array(const std::vector<int64_t> &dims, const std::vector<float> &values) {
    return hlo_constant(b_, hlo_literal_from(HLO_F32, MakeDims(dims), values.data()));
  }

  void Expect(Hlo *x, const std::vector<float> &values) {
    x = hlo_convert(b_, x, HLO_F32);
    const HloComputation *computation = hlo_finish(b_, x);
    ASSERT_FALSE(hlo_failed(b_)) << b_->error;
    ASSERT_EQ(hlo_element_count(x), int64_t(values.size()));
    HloLiteral *expected = hlo_literal_from(HLO_F32, hlo_dims(x), values.data());
    EXPECT_TRUE(LiteralsNear(hlo_literal_release_with(arena_, hlo_evaluate(computation, nullptr)),
                             hlo_literal_release_with(arena_, expected), 1e-6));
  }

  HloBuilder builder_ = hlo_builder(hlo_computation_create(hlo_module_create(arena_, "m"), "main"));
  HloBuilder *b_ = &builder_;
};

TEST_F(NnTest, SoftmaxTakesAnyAxis) {
  Hlo *logits = hlo_log(b_, Array({2, 2}, {1, 4, 3, 1}));
  Expect(nn_softmax(b_, logits, 0).probabilities, {0.25, 0.8, 0.75, 0.2});
}

TEST_F(NnTest, OddPaddingCanGoFirst) {
  HloWindow window = nn_window(b_, MakeDims({2}), MakeDims({1}), MakeDims({1}));
  nn_pad_window_same(&window, MakeDims({3}), NN_ODD_BEFORE);
  Expect(nn_average_pool(b_, Array({3}, {2, 4, 8}), &window), {2, 3, 6});
}

TEST_F(NnTest, LocalResponseCanBeLopsidedAndChannelsFirst) {
  const NnLocalResponse options = {/*axis=*/0, /*before=*/0, /*after=*/1, 0, 1, 0.5};
  Expect(nn_normalise_locally(b_, Array({2, 1}, {3, 4}), options), {0.6, 1});
}

TEST_F(NnTest, ResamplesAnyDimension) {
  const NnTaps taps = nn_resize_taps(arena_, NN_LINEAR, {/*align_corners=*/true, false}, 2, 3);
  Expect(nn_resample(b_, Array({2, 2}, {0, 10, 4, 20}), 0, taps), {0, 10, 2, 15, 4, 20});
}

TEST_F(NnTest, ArgMaxPassesOverNan) {
  Expect(nn_arg_extreme(b_, HLO_MAXIMUM, Array({4}, {NAN, 1, 5, 5}), 0), {2});
}

TEST_F(NnTest, AnLstmTakesAnyGateOrderAndActivationsAndLeavesItsState) {
  NnLstm lstm{};  // With identities for its activations.
  lstm.quarter = {/*input=*/0, /*forget=*/2, /*candidate=*/3, /*output=*/1};
  Hlo *operands[NN_LSTM_OPERAND_COUNT] = {Array({1, 1}, {1}), Array({1, 1}, {0}),
                                          Array({1, 4}, {0, 0, 0, 1})};
  Hlo *outputs[NN_LSTM_OUTPUT_COUNT];
  Hlo *projections = Array({2, 1, 4}, {2, 3, 5, 7, 1, 2, 3, 4});
  nn_lstm_sequence(b_, &lstm, projections, operands, MakeDims({NN_HIDDEN}), outputs);
  // The cells are 5 * 1 + 2 * 7 and 3 * 19 + 1 * (4 + 57).
  Hlo *parts[] = {hlo_reshape(b_, outputs[NN_HIDDEN], MakeDims({2, 1})),
                  operands[NN_PREVIOUS_CELL]};
  Expect(hlo_concatenate(b_, parts, 2, 0), {3 * 19, 2 * 118, 118});
}

}  // namespace
