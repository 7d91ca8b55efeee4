// Makes the nine calls of the shared library that commands.sh writes, and prints its description.
#include <stdint.h>

#include "check.h"

const char *all_describe(void);
void *all_create(int threads);
int all_run(void *model, int function, const void *const *arguments, void *const *results);
void all_free(void *model);
const char *all_error(int status);
int all_set_size(void *model, const char *name, size_t size);
size_t all_result_dim(void *model, int result, int dimension);
void *all_arg_data(void *model, int function, int index);
void all_reset(void *model);

enum { STEP, SIZED, QUANTISED, ACCUMULATE, FUNCTION_COUNT };

// The callback is dropped, so a negative amount runs.
static void keep_an_argument(void *model) {
  const int32_t start = 10, by = -3;
  int32_t next = 0;
  CHECK(all_run(model, STEP, (const void *[]){&start, &by}, (void *[]){NULL}) == 0);
  CHECK(all_run(model, STEP, (const void *[]){NULL, &by}, (void *[]){&next}) == 0 && next == 4);
  CHECK(*(int32_t *)all_arg_data(model, STEP, 0) == 4 && all_arg_data(model, STEP, 3) == NULL);
}

static void vary_sizes(void *model) {
  const float x[] = {0, 1}, y[] = {1, 1};
  float scaled[4];
  int64_t places[4];
  CHECK(all_set_size(model, "none", 1) == 11 && all_set_size(model, "length", 5) == 9);
  CHECK(all_set_size(model, "length", 2) == 0 && all_set_size(model, "other", 2) == 0);
  CHECK(all_run(model, SIZED, (const void *[]){x, y}, (void *[]){places, scaled}) == 0);
  CHECK(all_result_dim(model, 0, 1) == 1 && places[0] == 1);
  CHECK(all_result_dim(model, 1, 0) == 2 && scaled[0] == 2 && scaled[1] == 4);
}

static void reset_a_variable(void *model) {
  *(float *)all_arg_data(model, ACCUMULATE, 0) = 3;
  CHECK(all_run(model, ACCUMULATE, NULL, NULL) == 0 && all_run(model, ACCUMULATE, NULL, NULL) == 0);
  const float *sums = all_arg_data(model, ACCUMULATE, 1);
  CHECK(sums[1] == 12);
  all_reset(model);
  CHECK(sums[1] == 0);
}

int main(void) {
  void *model = all_create(2);
  CHECK(model != NULL && all_create(0) == NULL);
  keep_an_argument(model);
  vary_sizes(model);
  reset_a_variable(model);
  CHECK(all_run(model, FUNCTION_COUNT, NULL, NULL) == 12 && *all_error(12) != '\0');
  CHECK(all_run(NULL, STEP, NULL, NULL) != 0);
  all_free(model);
  all_free(NULL);
  puts(all_describe());
  return 0;
}
