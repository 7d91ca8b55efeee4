// Classifies handwritten digits on a microcontroller. The model's memory is one static array.
#include "examples/digits/model.h"
#include "examples/firmware/board.h"

// Each is a label, then the pixels.
static const uint8_t SAMPLES[][1 + Digits_arg_image_count] = {
#include "examples/firmware/held_out.inc"
};
enum { SAMPLE_COUNT = sizeof SAMPLES / sizeof SAMPLES[0] };

static char memory[Digits_MEMORY_BYTES];

static int classify(KilnInstance *network, const uint8_t *pixels) {
  for (int i = 0; i < Digits_arg_image_count; i++) Digits_arg_image_data(network)[i] = pixels[i];
  if (kiln_run(network) != KILN_OK) return -1;
  const float *probabilities = Digits_result_probabilities_data(network);
  int best = 0;
  for (int i = 1; i < Digits_result_probabilities_count; i++) {
    if (probabilities[i] > probabilities[best]) best = i;
  }
  return best;
}

int main(void) {
  KilnInstance network;
  const KilnOptions options = {.memory = memory, .memory_bytes = sizeof memory};
  if (Digits_init(&network, &options) != KILN_OK) return 1;
  int correct = 0;
  for (int i = 0; i < SAMPLE_COUNT; i++)
    correct += classify(&network, &SAMPLES[i][1]) == SAMPLES[i][0];
  board_print_number(correct);
  board_print(" of ");
  board_print_number(SAMPLE_COUNT);
  board_print(" digits classified correctly\n");
  return 0;
}
