// Runs a model once on the board of examples/firmware. It leaves the result in a file, and prints
// the ticks and the bytes of stack that the run took.
#include <string.h>

#include "examples/firmware/board.h"
#include "int8_model.h"

// firmware.py links the input in.
extern const char input[];

static char memory[Model_MEMORY_BYTES];

#ifdef PROFILED
uint64_t kiln_profile_read_counter(void) { return board_ticks(); }
#endif

int main(void) {
  KilnInstance model;
  const KilnOptions options = {.memory = memory, .memory_bytes = sizeof memory};
  if (Model_init(&model, &options) != KILN_OK) return 1;
  memcpy(Model_arg0_data(&model), input, Model_arg0_count * sizeof *Model_arg0_data(&model));
  board_mark_stack();
  const uint64_t start = board_ticks();
  if (kiln_run(&model) != KILN_OK) return 1;
  const uint64_t ticks = board_ticks() - start;
  const size_t stack = board_stack_used();
  board_print_number((uint32_t)ticks);
  board_print(" ");
  board_print_number((uint32_t)stack);
  BoardFile file = board_create_file("result");
  if (!board_write(&file, kiln_result_data(&model, 0), kiln_result(&model, 0)->bytes)) return 1;
#ifdef PROFILED
  KilnProfile profile = Model_profile(&model);
  profile.counter_ghz = BOARD_GHZ;
  file = board_create_file("profile");
  if (!kiln_profile_write(&profile, board_write, &file)) return 1;
#endif
  return 0;
}
