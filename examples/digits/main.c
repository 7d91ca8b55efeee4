// Classifies handwritten digits with a compiled network. Each line of the input file is a label,
// then 8 x 8 pixels from 0 (paper) to 16 (ink).
#include <stdio.h>

#include "examples/digits/model.h"

enum { SIDE = 8, DARKEST = 16, IMAGES_SHOWN = 3 };

static bool read_digit(FILE *file, int *label, float *pixels) {
  if (fscanf(file, "%9d", label) != 1) return false;
  for (int i = 0; i < Digits_arg_image_count; i++) {
    if (fscanf(file, "%f", &pixels[i]) != 1) return false;
  }
  return true;
}

static int most_probable(const float *probabilities) {
  int best = 0;
  for (int i = 1; i < Digits_result_probabilities_count; i++) {
    if (probabilities[i] > probabilities[best]) best = i;
  }
  return best;
}

static void draw(const float *pixels) {
  for (int i = 0; i < SIDE * SIDE; i++) {
    float ink = pixels[i] / DARKEST;
    fputs(ink > 0.6F ? "##" : ink > 0.2F ? "::" : "  ", stdout);
    if (i % SIDE == SIDE - 1) putchar('\n');
  }
}

static KilnStatus classify_all(KilnInstance *network, FILE *file) {
  float *pixels = Digits_arg_image_data(network);
  const float *probabilities = Digits_result_probabilities_data(network);
  int total = 0;
  int correct = 0;
  for (int label = 0; read_digit(file, &label, pixels); total++) {
    KilnStatus status = kiln_run(network);
    if (status != KILN_OK) return status;
    int digit = most_probable(probabilities);
    correct += digit == label;
    if (total < IMAGES_SHOWN) {
      draw(pixels);
      printf("is a %d (%.1f%%)\n\n", digit, 100 * probabilities[digit]);
    }
  }
  printf("%d of %d digits classified correctly\n", correct, total);
  return KILN_OK;
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file) {
    fputs("Usage: digits READABLE_FILE\n", stderr);
    return 1;
  }
  KilnInstance network;
  KilnStatus status = Digits_init(&network, NULL);
  if (status == KILN_OK) status = classify_all(&network, file);
  if (status != KILN_OK) fprintf(stderr, "digits: %s\n", kiln_error_message(&network, status));
  kiln_destroy(&network);
  fclose(file);
  return status == KILN_OK ? 0 : 1;
}
