// Start-up code for a Cortex-M, with output by Arm's semihosting.
#include "examples/firmware/board.h"

#include <stdint.h>
#include <string.h>

enum { OPEN = 0x01, WRITE_STRING = 0x04, WRITE = 0x05, EXIT = 0x18 };
enum { FOR_WRITING = 5, EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };
enum { STACK_MARK = 0x5a, OWN_FRAME_BYTES = 32 };

// board.ld defines these.
extern char data_in_flash[], data_start[], data_end[], zeros_end[], stack_top[];
extern volatile uint32_t coprocessor_access, clock_counter;

int main(void);
void board_reset(void);

static uintptr_t call_host(uintptr_t operation, uintptr_t argument) {
#ifdef __arm__
  __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab; mov %0, r0"
                   : "+r"(operation)
                   : "r"(argument)
                   : "r0", "r1", "memory");
#else
  (void)argument;
#endif
  return operation;
}

void board_print(const char *text) { call_host(WRITE_STRING, (uintptr_t)text); }

void board_print_number(uint32_t number) {
  if (number >= 10) board_print_number(number / 10);
  board_print((char[]){(char)('0' + number % 10), '\0'});
}

BoardFile board_create_file(const char *name) {
  return call_host(OPEN, (uintptr_t)(uintptr_t[]){(uintptr_t)name, FOR_WRITING, strlen(name)});
}

bool board_write(void *file, const void *data, size_t bytes) {
  return call_host(WRITE, (uintptr_t)(uintptr_t[]){*(BoardFile *)file, (uintptr_t)data, bytes}) ==
         0;
}

uint64_t board_ticks(void) {
  static uint64_t ticks;
  return ticks += (uint32_t)(clock_counter - (uint32_t)ticks);
}

static volatile char *marked_end;

void board_mark_stack(void) {
#ifdef __arm__
  __asm__ volatile("mov %0, sp" : "=r"(marked_end));
#endif
  for (volatile char *byte = zeros_end; byte < marked_end - OWN_FRAME_BYTES; byte++)
    *byte = STACK_MARK;
}

size_t board_stack_used(void) {
  const volatile char *byte = zeros_end;
  while (byte < marked_end && *byte == STACK_MARK) byte++;
  return (size_t)(marked_end - byte);
}

static void fail(void) { call_host(EXIT, EXIT_FAILED); }

void board_reset(void) {
#if __ARM_ARCH >= 7
  coprocessor_access |= 0xf << 20;  // Turns the floating-point unit on.
  __asm__ volatile("dsb; isb" : : : "memory");
#endif
  memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
  memset(data_end, 0, (size_t)(zeros_end - data_end));
  call_host(EXIT, main() == 0 ? EXIT_SUCCEEDED : EXIT_FAILED);
}

__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*reset)(void), (*interrupt)(void), (*fault)(void);
} VECTORS = {stack_top, board_reset, fail, fail};
