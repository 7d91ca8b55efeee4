// Text for a terminal of a given width, from names that may hold any bytes.
#ifndef KILN_COMPILER_PROFILE_COLUMNS_H_
#define KILN_COMPILER_PROFILE_COLUMNS_H_

#include "compiler/support/text.h"

// Appends UTF-8 text in at most `width` columns, and returns how many it took. Dots replace the
// middle of what is too long, and a question mark each character that cannot be printed.
int columns_append(Text *text, const char *string, int width);

#endif
