// Prints a hash of each result of a model, for three extreme inputs and a mixed one.
#include <stdio.h>

#include "int8_model.h"

#ifdef Model_STACK_BYTES
#include "examples/firmware/board.h"
#endif

static char memory[Model_MEMORY_BYTES];

static void print(uint32_t hash) {
#ifdef Model_STACK_BYTES
  board_print_number(hash);
  board_print("\n");
#else
  printf("%u\n", hash);
#endif
}

static bool run(KilnInstance *model) {
#ifdef Model_STACK_BYTES
  board_mark_stack();
  return kiln_run(model) == KILN_OK && board_stack_used() <= Model_STACK_BYTES;
#else
  return kiln_run(model) == KILN_OK;
#endif
}

int main(void) {
  KilnInstance model;
  const KilnOptions options = {.memory = memory, .memory_bytes = sizeof memory};
  if (Model_init(&model, &options) != KILN_OK) return 1;
  for (int kind = 0; kind < 4; kind++) {
    for (int i = 0; i < Model_arg0_count; i++)
      Model_arg0_data(&model)[i] = (int8_t[]){-128, 127, -1, (int8_t)(i * i * 37 / 5)}[kind];
    if (!run(&model)) return 1;
    for (int r = 0; r < kiln_num_results(&model); r++) {
      const uint32_t *values = kiln_result_data(&model, r);
      uint32_t hash = 0;
      for (size_t i = 0; i < kiln_result(&model, r)->bytes / sizeof *values; i++)
        hash = hash * 16777619 + values[i];
      print(hash);
    }
  }
  return 0;
}
