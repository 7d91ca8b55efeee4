// Uses what release 0.2.0 added to the generated classes.
#include "tests/releases/0.2.0/check.h"
#include "tests/releases/0.2.0/layer.h"
#include "tests/releases/0.2.0/mixed.h"
#include "tests/releases/0.2.0/quantised.h"

namespace {

static_assert(Quantised::arg_image_scale() == 0.5f && Quantised::result_scores_zero_point() == 10,
              "these are constants");

void UseFunctions() {
  app::Mixed model;
  model.step_arg_by() = 4;
  CHECK(model.step_run() && model.shared_total() == 4);
  CHECK(model.SelectFunction("square") && !model.SelectFunction("none") && model.num_args() == 1);
  CHECK(model.Run() && model.square_result_square() == 16);
  model.step_arg_by() = -1;
  CHECK(!model.step_run() && !model.error_msg().empty());
}

void UseSizes() {
  app::Mixed model;
  CHECK(model.SelectFunction("sized") && !model.SetSize("length", 5));
  CHECK(model.SetSize("length", 3) && model.SetArgDim(1, 0, 3) && model.ArgDim(1, 0) == 3);
  model.sized_arg_x(2) = 5;
  CHECK(model.sized_run() && model.ResultDim(0, 0) == 3 && model.ResultDim(1, 1) == 1);
  CHECK(model.sized_result_scaled(2) == 10 && model.sized_result_places(0, 0) == 2);
}

void UseWeightsAndBatches() {
  const KilnBytes weights = kiln_map_weights("tests/releases/0.2.0/layer.weights");
  {
    Layer layer(weights);
    const float x[] = {1, 0, 0, 1, 1, 1};
    float y[4];
    CHECK(layer.run_batch(2, x, y) && y[1] == 2 && y[3] == 12);
    for (int i = 0; i < 3; i++) layer.batch4_arg_x(3, i) = static_cast<float>(i);
    CHECK(layer.batch4_run() && layer.batch4_result_y(3, 0) == 13);
  }
  kiln_unmap_weights(weights);
  Layer without(KilnBytes{nullptr, 0});
  CHECK(!without.Run() && !without.error_msg().empty());
}

}  // namespace

int main() {
  UseFunctions();
  UseSizes();
  UseWeightsAndBatches();
  return 0;
}
