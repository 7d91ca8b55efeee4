#include "compiler/profile/columns.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "compiler/support/integer.h"
#include "compiler/support/vector.h"

typedef struct Character {
  const char *bytes;
  size_t size;
  int width;
} Character;

typedef VECTOR(Character) Characters;

static Characters decode(Arena *arena, const char *string) {
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t before = uselocale(utf8);
  Characters characters = {0};
  for (size_t left = strlen(string); left > 0;) {
    wchar_t code = 0;
    size_t size = mbrtowc(&code, string, left, &(mbstate_t){0});
    const int width = size <= left ? wcwidth(code) : -1;
    if (size > left) size = 1;
    VECTOR_PUSH(arena, &characters,
                width < 0 ? (Character){"?", 1, 1} : (Character){string, size, width});
    string += size;
    left -= size;
  }
  uselocale(before);
  if (utf8 != (locale_t)0) freelocale(utf8);
  return characters;
}

static void append_characters(Text *text, Characters characters, int begin, int end) {
  for (int i = begin; i < end; i++)
    text_append_bytes(text, characters.at[i].bytes, characters.at[i].size);
}

int columns_append(Text *text, const char *string, int width) {
  const Characters characters = decode(text->arena, string);
  int64_t whole = 0;
  for (int i = 0; i < characters.count; i++) whole += characters.at[i].width;
  if (whole <= width) {
    append_characters(text, characters, 0, characters.count);
    return (int)whole;
  }
  if (width <= 0) return 0;
  const int dots = (int)min_int(width, 3), room = width - dots;
  int head = 0, tail = characters.count, used = 0;
  while (used + characters.at[head].width <= room - room / 3) used += characters.at[head++].width;
  while (used + characters.at[tail - 1].width <= room) used += characters.at[--tail].width;
  append_characters(text, characters, 0, head);
  text_append_bytes(text, "...", (size_t)dots);
  append_characters(text, characters, tail, characters.count);
  return used + dots;
}
