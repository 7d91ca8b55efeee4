// Classifies the same digits with an int8 model, which needs no floating point, and profiles it.
#include "examples/firmware/board.h"
#include "examples/firmware/int8_model.h"

// Each is a label, then the pixels.
static const uint8_t SAMPLES[][1 + Digits_arg_image_count] = {
#include "examples/firmware/held_out.inc"
};
enum { SAMPLE_COUNT = sizeof SAMPLES / sizeof SAMPLES[0] };

// The C compiler works this out, in 256ths.
static const int LEVELS_IN_A_PIXEL = (int)(256 / Digits_arg_image_scale + 0.5F);

static char memory[Digits_MEMORY_BYTES];

uint64_t kiln_profile_read_counter(void) { return board_ticks(); }

static int8_t quantise(int pixel) {
  const int level = (pixel * LEVELS_IN_A_PIXEL + 128) / 256 + Digits_arg_image_zero_point;
  return (int8_t)(level < INT8_MAX ? level : INT8_MAX);
}

static int classify(KilnInstance *network, const uint8_t *pixels) {
  for (int i = 0; i < Digits_arg_image_count; i++)
    Digits_arg_image_data(network)[i] = quantise(pixels[i]);
  if (kiln_run(network) != KILN_OK) return -1;
  const int8_t *levels = Digits_result_probabilities_data(network);
  int best = 0;
  for (int i = 1; i < Digits_result_probabilities_count; i++) {
    if (levels[i] > levels[best]) best = i;
  }
  return best;
}

static void print_part(uint32_t part, uint32_t whole, const char *what) {
  board_print_number(part);
  board_print(" of ");
  board_print_number(whole);
  board_print(what);
}

int main(void) {
  KilnInstance network;
  const KilnOptions options = {.memory = memory, .memory_bytes = sizeof memory};
  if (Digits_init(&network, &options) != KILN_OK) return 1;
  board_mark_stack();
  uint32_t correct = 0;
  for (int i = 0; i < SAMPLE_COUNT; i++)
    correct += classify(&network, &SAMPLES[i][1]) == SAMPLES[i][0];
  const size_t stack = board_stack_used();
  print_part(correct, SAMPLE_COUNT, " digits classified correctly\n");
  print_part((uint32_t)stack, Digits_STACK_BYTES, " bytes of stack used\n");

  KilnProfile profile = Digits_profile(&network);
  profile.counter_ghz = BOARD_GHZ;
  BoardFile file = board_create_file("digits.profile");
  return !kiln_profile_write(&profile, board_write, &file);
}
