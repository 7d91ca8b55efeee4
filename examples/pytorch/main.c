// Usage: classify IMAGE.ppm LABELS.txt
// Says what a photograph shows, with a ResNet50 from PyTorch.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "resnet50.h"

enum { SIDE = 224, CLASSES = 1000, LARGEST_SIDE = 30000 };

static void fail(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(1);
}

static FILE *open_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) fail(path, "cannot be opened");
  return file;
}

// A number in a PPM's header, or 0. Comments may come before it.
static int read_number(FILE *file) {
  char hash[2];
  int number;
  while (fscanf(file, " %1[#]%*[^\n]", hash) == 1) continue;
  return fscanf(file, "%6d", &number) == 1 && number > 0 && number <= LARGEST_SIDE ? number : 0;
}

// Scales the square in the middle of the image to SIDE x SIDE, by taking the nearest pixels.
static void read_image(const char *path, uint8_t *pixels) {
  FILE *file = open_file(path);
  char magic[2];
  if (fread(magic, 2, 1, file) != 1 || magic[0] != 'P' || magic[1] != '6')
    fail(path, "is not a binary PPM");
  const size_t width = read_number(file), height = read_number(file);
  if (!width || !height || read_number(file) != 255 || fgetc(file) == EOF)
    fail(path, "is not an 8-bit PPM");
  uint8_t *image = malloc(3 * width * height);
  if (!image || fread(image, 3 * width, height, file) != height) fail(path, "cannot be read whole");
  fclose(file);

  const size_t square = width < height ? width : height;
  for (size_t y = 0; y < SIDE; y++) {
    for (size_t x = 0; x < SIDE; x++) {
      const size_t row = (height - square) / 2 + y * square / SIDE;
      const size_t column = (width - square) / 2 + x * square / SIDE;
      for (int colour = 0; colour < 3; colour++)
        *pixels++ = image[3 * (row * width + column) + colour];
    }
  }
  free(image);
}

int main(int argc, char **argv) {
  if (argc != 3) fail("Usage", "classify IMAGE.ppm LABELS.txt");
  static char labels[CLASSES][256];
  FILE *file = open_file(argv[2]);
  for (int i = 0; i < CLASSES; i++) {
    if (!fgets(labels[i], sizeof labels[i], file)) fail(argv[2], "has too few lines");
  }
  fclose(file);

  KilnInstance model;
  KilnStatus status = ResNet50_init(&model, NULL);
  if (status == KILN_OK) {
    read_image(argv[1], ResNet50_arg_pixels_data(&model));
    status = kiln_run(&model);
  }
  if (status != KILN_OK) fail("ResNet50", kiln_error_message(&model, status));
  const float *probabilities = ResNet50_result_probabilities_data(&model);
  const int64_t *classes = ResNet50_result_classes_data(&model);
  for (int i = 0; i < ResNet50_result_classes_count; i++) {
    printf("%5.1f%%  %s", 100 * probabilities[i], labels[classes[i]]);
  }
  kiln_destroy(&model);
  return 0;
}
