// What the program needs from its board.
#ifndef KILN_EXAMPLES_FIRMWARE_BOARD_H_
#define KILN_EXAMPLES_FIRMWARE_BOARD_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOARD_GHZ 0.025

// Ticks of the board's clock. Call it at least once in every 2^32.
uint64_t board_ticks(void);

// These go through the debugger, or the emulator.
void board_print(const char *text);
void board_print_number(uint32_t number);
typedef uintptr_t BoardFile;
BoardFile board_create_file(const char *name);
bool board_write(void *file, const void *data, size_t bytes);  // `file` points to a BoardFile.

// Fills the unused stack with a pattern, and later finds how much of it has been written.
void board_mark_stack(void);
size_t board_stack_used(void);

#endif
