// As run_mixed.c, but through a shared library and on two threads.
#include <stdint.h>
#include <stdio.h>

void *entry_create(int threads);
int entry_run(void *model, int function, const void *const *arguments, void *const *results);
void entry_free(void *model);

enum { PIXELS = 20 * 20 * 32, LENGTH = 37, RESULTS = 7 };

int main(void) {
  static const int COUNTS[RESULTS] = {32, LENGTH, LENGTH, LENGTH, 3, 20, 33};
  static float image[PIXELS], x[LENGTH], y[RESULTS][LENGTH];
  static int64_t n[LENGTH];
  for (int i = 0; i < PIXELS; i++) image[i] = (float)(i * 37 % 101) / 64 - 0.5F;
  for (int i = 0; i < LENGTH; i++) {
    x[i] = (float)(i * 29 % 37) / 7 - 2;
    n[i] = (i % 5 - 2) * INT64_C(12345678901);
  }
  void *model = entry_create(2);
  void *results[RESULTS];
  for (int r = 0; r < RESULTS; r++) results[r] = y[r];
  const int status = entry_run(model, 0, (const void *[]){image, x, n}, results);
  entry_free(model);
  for (int r = 0; r < RESULTS; r++) {
    for (int i = 0; i < COUNTS[r]; i++) printf("%.9g\n", y[r][i]);
  }
  return status;
}
