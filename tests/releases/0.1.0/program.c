// Uses the C interface of release 0.1.0. Given a path, it also saves its profile there.
#include <string.h>

#include "kiln/profile.h"
#include "kiln/thread_pool.h"
#include "tests/releases/0.1.0/check.h"
#include "tests/releases/0.1.0/model.h"
#include "tests/releases/0.1.0/step.h"

static const float X[] = {1, 0, 0, 1, 1, 1};
static const float Y[] = {1, 2, 9, 12};

_Static_assert(app_Model_arg_x_count == 6 && app_Model_result0_count == 4, "counts are constants");
_Static_assert(app_Model_MEMORY_BYTES >= app_Model_ARENA_BYTES && app_Model_WEIGHT_BYTES + 1 > 0,
               "sizes are constants");
_Static_assert(KILN_OK == 0 && KILN_ABI_MISMATCH == 1 && KILN_OUT_OF_MEMORY == 2 &&
                   KILN_MEMORY_TOO_SMALL == 3 && KILN_NOT_INITIALIZED == 4 &&
                   KILN_NO_SUCH_ARGUMENT == 5 && KILN_BAD_BUFFER == 6 && KILN_RUN_FAILED == 7 &&
                   KILN_DEVICE_ERROR == 8,
               "statuses keep their numbers");
_Static_assert(sizeof(KilnComplex64) == 8 && sizeof(KilnComplex128) == 16, "parts are packed");

static void run_on_own_thread(void *pool, KilnTask *task, void *closure, size_t count) {
  (void)pool;
  task(closure, 0, count);
}

static void use_typed_functions(void) {
  KilnInstance model;
  CHECK(app_Model_init(&model, NULL) == KILN_OK);
  memcpy(app_Model_arg_x_data(&model), X, sizeof X);
  KilnThreadPool *pool = kiln_thread_pool_create(2);
  CHECK(pool != NULL);
  kiln_set_thread_pool(&model, pool);
  CHECK(kiln_run(&model) == KILN_OK);
  kiln_set_parallel_for(&model, run_on_own_thread, NULL);
  kiln_thread_pool_destroy(pool);
  CHECK(kiln_run(&model) == KILN_OK);
  for (int i = 0; i < 4; i++) {
    CHECK(app_Model_result_y_data(&model)[i] == Y[i]);
    CHECK(app_Model_var_total_data(&model)[i] == 2 * Y[i]);
  }
  kiln_reset(&model);
  CHECK(app_Model_var_total_data(&model)[3] == 0);
  kiln_destroy(&model);
}

static void use_untyped_functions(void) {
  KilnInstance model;
  CHECK(kiln_init(&model, &__xla_tests_releases_0_1_0__model_model, NULL) == KILN_OK);
  CHECK(kiln_num_args(&model) == 2 && kiln_num_variables(&model) == 1);
  CHECK(kiln_num_results(&model) == 1);
  CHECK(kiln_find_feed(&model, "x") == 0 && kiln_find_variable(&model, "total") == 1);
  CHECK(kiln_find_result(&model, "y") == 0 && kiln_find_result(&model, "z") == -1);
  const KilnTensor *x = kiln_arg(&model, 0);
  CHECK(strcmp(x->name, "x") == 0 && x->type == KILN_FLOAT32 && x->bytes == sizeof X);
  CHECK(x->rank == 2 && x->dims[1] == 3 && kiln_result(&model, 1) == NULL);
  memcpy(kiln_arg_data(&model, 0), X, sizeof X);
  CHECK(kiln_run(&model) == KILN_OK);
  CHECK(((const float *)kiln_result_data(&model, 0))[3] == Y[3]);
  CHECK(kiln_set_arg_data(&model, 2, X) == KILN_NO_SUCH_ARGUMENT);
  CHECK(*kiln_status_message(KILN_BAD_BUFFER) != '\0');
  kiln_destroy(&model);
}

static void use_own_memory(void) {
  static char memory[Step_MEMORY_BYTES];
  KilnOptions options = {.memory = memory, .memory_bytes = 1, .external_args = true};
  KilnInstance step;
  CHECK(Step_init(&step, &options) == KILN_MEMORY_TOO_SMALL);
  kiln_destroy(&step);
  options.memory_bytes = kiln_memory_bytes(&__xla_tests_releases_0_1_0__step_model, &options);
  CHECK(options.memory_bytes <= sizeof memory && Step_init(&step, &options) == KILN_OK);
  CHECK(kiln_run(&step) == KILN_BAD_BUFFER && *kiln_error_message(&step, KILN_BAD_BUFFER) != '\0');
  int32_t state[] = {1, 2};
  const int32_t by[] = {10, 20};
  Step_set_arg_state_data(&step, state);
  Step_set_arg1_data(&step, by);
  CHECK(kiln_run(&step) == KILN_OK && kiln_run(&step) == KILN_OK);
  CHECK(Step_result_next_data(&step) == state && state[0] == 21 && state[1] == 42);
  kiln_destroy(&step);
}

static void use_the_profile(const char *path) {
  KilnInstance model;
  CHECK(app_Model_init(&model, NULL) == KILN_OK);
  kiln_reset_profile_counters(&model);
  for (int i = 0; i < 100; i++) CHECK(kiln_run(&model) == KILN_OK);
  const KilnProfile profile = app_Model_profile(&model);
  CHECK(profile.counters == kiln_profile_counters(&model) && profile.counter_count > 0);
  CHECK(profile.counter_ghz > 0 && kiln_profile_counter_ghz() > 0);
  char *text = kiln_profile_text(&profile);
  CHECK(text != NULL && strstr(text, "100 executions") != NULL);
  free(text);
  CHECK(kiln_profile_print(&profile, stdout));
  CHECK(path == NULL || kiln_profile_save(&profile, path));
  kiln_destroy(&model);
}

int main(int argc, char **argv) {
  use_typed_functions();
  use_untyped_functions();
  use_own_memory();
  use_the_profile(argc > 1 ? argv[1] : NULL);
  return 0;
}
