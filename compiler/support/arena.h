// The allocator of one compilation: everything in it is freed at once.
#ifndef KILN_COMPILER_SUPPORT_ARENA_H_
#define KILN_COMPILER_SUPPORT_ARENA_H_

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_position) \
  __attribute__((format(printf, format_position, (format_position) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);

// Zeroed, and aligned for any type. Never null: see checked_allocation.
void *arena_alloc(Arena *arena, size_t bytes);
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define ARENA_NEW(arena, Type) ARENA_ARRAY(arena, Type, 1)

void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_strdup(Arena *arena, const char *string);
char *arena_strndup(Arena *arena, const char *string, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);

// Calls release(object) when the arena is destroyed, the latest registered first.
void arena_defer(Arena *arena, void (*release)(void *), void *object);

// Returns `memory`. If it is null, ends the process with a message and status 1.
void *checked_allocation(void *memory);
// Lets a program end in its own way instead. Any thread may call the handler.
void on_out_of_memory(void (*handler)(void));

#endif
