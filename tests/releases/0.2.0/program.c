// Uses what release 0.2.0 added to the C interface. Given a path, it also saves a profile there.
#include <string.h>

#include "kiln/profile.h"
#include "kiln/weights_file.h"
#include "tests/releases/0.2.0/check.h"
#include "tests/releases/0.2.0/layer.h"
#include "tests/releases/0.2.0/mixed.h"
#include "tests/releases/0.2.0/quantised.h"

_Static_assert(KILN_BOUND_EXCEEDED == 9 && KILN_SIZE_MISMATCH == 10 && KILN_NO_SUCH_SIZE == 11 &&
                   KILN_NO_SUCH_FUNCTION == 12 && KILN_WEIGHTS_MISSING == 13 &&
                   KILN_WEIGHTS_MISALIGNED == 14 && KILN_WEIGHTS_BAD_FORMAT == 15 &&
                   KILN_WEIGHTS_UNKNOWN_VERSION == 16 && KILN_WEIGHTS_TRUNCATED == 17 &&
                   KILN_WEIGHTS_MISMATCH == 18 && KILN_CALLBACK_REACHED == 19,
               "statuses keep their numbers");
_Static_assert(app_Mixed_history_function == 0 && app_Mixed_step_function == 3 &&
                   Layer_batch4_function == 1,
               "functions keep their order");
_Static_assert(app_Mixed_sized_arg_x_count == 4 && app_Mixed_sized_result_places_count == 2,
               "counts are the bounds");
_Static_assert(Quantised_arg_image_zero_point == -3 && Quantised_result0_zero_point == 10,
               "zero points are constants");

static void share_an_argument(KilnInstance *model) {
  *app_Mixed_step_arg_by_data(model) = 3;
  CHECK(app_Mixed_step_run(model) == KILN_OK && app_Mixed_step_run(model) == KILN_OK);
  CHECK(*app_Mixed_shared_total_data(model) == 6);
  CHECK(app_Mixed_square_run(model) == KILN_OK && *app_Mixed_square_result0_data(model) == 36);
  kiln_reset(model);
  CHECK(*app_Mixed_shared_total_data(model) == 0);
  static int32_t total = 5;
  CHECK(app_Mixed_set_shared_total_data(model, &total) == KILN_OK);
  CHECK(app_Mixed_step_run(model) == KILN_OK && total == 8);
  CHECK(app_Mixed_square_run(model) == KILN_OK && *app_Mixed_square_result0_data(model) == 64);
}

static void choose_functions(KilnInstance *model) {
  CHECK(kiln_num_functions(model) == 4 && kiln_selected_function(model) == 0);
  const int step = kiln_find_function(model, "step");
  CHECK(strcmp(kiln_function_name(model, step), "step") == 0);
  CHECK(kiln_function_name(model, 4) == NULL && kiln_find_function(model, "none") == -1);
  CHECK(kiln_select_function(model, 4) == KILN_NO_SUCH_FUNCTION);
  static const int32_t by = 7;
  CHECK(kiln_function_set_arg_data(model, step, 1, &by) == KILN_OK);
  CHECK(kiln_function_arg_data(model, step, 1) == &by && kiln_selected_function(model) == 0);
  CHECK(kiln_run_function(model, step) == KILN_OK && kiln_selected_function(model) == step);
  CHECK(*(const int32_t *)kiln_function_result_data(model, step, 0) == 7);
  CHECK(kiln_select_function(model, app_Mixed_square_function) == KILN_OK);
  CHECK(kiln_num_args(model) == 1 && kiln_run(model) == KILN_OK);
  CHECK(*(const int32_t *)kiln_result_data(model, 0) == 49);
}

static void reach_a_callback(KilnInstance *model) {
  *app_Mixed_step_arg_by_data(model) = -1;
  CHECK(app_Mixed_step_run(model) == KILN_CALLBACK_REACHED);
  *app_Mixed_step_arg_by_data(model) = 1;
  CHECK(app_Mixed_step_run(model) == KILN_OK);
}

// scaled = (x + y) * 2, and places has the positions of x that are not 0.
static void vary_sizes(KilnInstance *model) {
  memcpy(app_Mixed_sized_arg_x_data(model), (float[]){0, 1, 2, 3}, 4 * sizeof(float));
  memcpy(app_Mixed_sized_arg_y_data(model), (float[]){1, 1, 1, 1}, 4 * sizeof(float));
  CHECK(app_Mixed_sized_run(model) == KILN_BOUND_EXCEEDED && kiln_arg_dim(model, 0, 0) == 4);
  CHECK(kiln_set_size(model, "length", 5) == KILN_BOUND_EXCEEDED);
  CHECK(kiln_set_size(model, "none", 1) == KILN_NO_SUCH_SIZE);
  CHECK(kiln_set_size(model, "length", 2) == KILN_OK && kiln_run(model) == KILN_SIZE_MISMATCH);
  CHECK(kiln_set_arg_dim(model, 1, 0, 2) == KILN_OK && kiln_run(model) == KILN_OK);
  CHECK(kiln_result_dim(model, 0, 0) == 2 && kiln_result_dim(model, 1, 1) == 1);
  const float *scaled = app_Mixed_sized_result_scaled_data(model);
  CHECK(scaled[0] == 2 && scaled[1] == 4 && scaled[2] == 0 && kiln_result(model, 0)->dims[0] == 4);
  CHECK(*app_Mixed_sized_result_places_data(model) == 1);
}

static void fill_a_cache(KilnInstance *model) {
  CHECK(kiln_arg_dim(model, 0, 1) == 0);
  for (size_t past = 0; past < 4; past++) {
    app_Mixed_history_arg_row_data(model)[1] = (float)past + 1;
    CHECK(kiln_set_size(model, "past", past) == KILN_OK);
    CHECK(app_Mixed_history_run(model) == (past < 3 ? KILN_OK : KILN_BOUND_EXCEEDED));
  }
  CHECK(kiln_set_size(model, "past", 2) == KILN_OK && kiln_run(model) == KILN_OK);
  CHECK(app_Mixed_history_result_total_data(model)[1] == 1 + 2 + 4);
}

static bool write_to(void *file, const void *data, size_t bytes) {
  return fwrite(data, 1, bytes, file) == bytes;
}

static void profile_one_function(const char *path) {
  KilnInstance model;
  CHECK(app_Mixed_init(&model, NULL) == KILN_OK);
  for (int i = 0; i < 100; i++) CHECK(app_Mixed_step_run(&model) == KILN_OK);
  CHECK(app_Mixed_square_run(&model) == KILN_OK);
  const KilnProfile profile = app_Mixed_step_profile(&model);
  char *text = kiln_profile_text(&profile);
  CHECK(text != NULL && strstr(text, "100 executions") != NULL);
  free(text);
  FILE *file = path ? fopen(path, "wb") : tmpfile();
  CHECK(file != NULL && kiln_profile_write(&profile, write_to, file) && ftell(file) > 0);
  CHECK(fclose(file) == 0);
  kiln_destroy(&model);
}

static void check_batches(KilnInstance *layer) {
  float x[7][3], y[8][2] = {[7] = {-1, -1}};
  for (int i = 0; i < 7; i++) memcpy(x[i], (float[]){(float)i, 0, 1}, sizeof x[i]);
  CHECK(Layer_run_batch(layer, 7, x[0], y[0]) == KILN_OK && y[7][0] == -1);
  for (int i = 0; i < 7; i++) CHECK(y[i][0] == (float)(i + 5) && y[i][1] == (float)(2 * i + 6));
  memcpy(Layer_batch4_arg_x_data(layer), x, Layer_batch4_arg_x_count * sizeof(float));
  CHECK(Layer_batch4_run(layer) == KILN_OK && Layer_batch4_result_y_data(layer)[7] == 12);
}

static void map_weights(void) {
  KilnInstance layer;
  KilnBytes weights = kiln_map_weights("tests/releases/0.2.0/layer.weights");
  CHECK(weights.size >= 64 + Layer_WEIGHT_BYTES && Layer_init(&layer, weights, NULL) == KILN_OK);
  check_batches(&layer);
  kiln_destroy(&layer);
  kiln_unmap_weights(weights);

  // A file goes with its object. A newer object may refuse it, but must never misread it.
  weights = kiln_map_weights("tests/releases/0.2.0/written/stored.weights");
  const KilnStatus status = Layer_init(&layer, weights, NULL);
  CHECK(status == KILN_OK || status == KILN_WEIGHTS_MISMATCH ||
        status == KILN_WEIGHTS_UNKNOWN_VERSION);
  if (status == KILN_OK) check_batches(&layer);
  kiln_destroy(&layer);
  kiln_unmap_weights(weights);
}

// The scores of the image (1.5, -2) are (1.5 - 4, -4.5 - 8).
static void quantise(void) {
  KilnInstance model;
  CHECK(Quantised_init(&model, NULL) == KILN_OK);
  const float image[] = {1.5f, -2}, scores[] = {-2.5f, -12.5f};
  for (int i = 0; i < 2; i++) {
    Quantised_arg_image_data(&model)[i] =
        (int8_t)(image[i] / Quantised_arg_image_scale + Quantised_arg_image_zero_point);
  }
  CHECK(kiln_run(&model) == KILN_OK);
  for (int i = 0; i < 2; i++) {
    const int level = Quantised_result_scores_data(&model)[i] - Quantised_result_scores_zero_point;
    CHECK(Quantised_result_scores_scale * (float)level == scores[i]);
  }
  kiln_destroy(&model);
}

static void with_an_instance(void (*use)(KilnInstance *)) {
  KilnInstance model;
  CHECK(app_Mixed_init(&model, NULL) == KILN_OK);
  use(&model);
  kiln_destroy(&model);
}

int main(int argc, char **argv) {
  with_an_instance(share_an_argument);
  with_an_instance(choose_functions);
  with_an_instance(reach_a_callback);
  with_an_instance(vary_sizes);
  with_an_instance(fill_a_cache);
  profile_one_function(argc > 1 ? argv[1] : NULL);
  map_weights();
  quantise();
  return 0;
}
