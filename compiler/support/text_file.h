// Text is UTF-8, with or without a byte-order mark. A line ends in LF, CRLF or CR.
#ifndef KILN_COMPILER_SUPPORT_TEXT_FILE_H_
#define KILN_COMPILER_SUPPORT_TEXT_FILE_H_

#include "compiler/support/file.h"

#define TEXT_IS_NOT_UTF8 "it is not UTF-8 text: save it as UTF-8, not as UTF-16 or another encoding"

// As file_read, but drops a byte-order mark and refuses a zero byte. So the text ends at its first.
bool text_file_read(const char *path, Bytes *text, Diagnostics *diagnostics);
Bytes text_after_byte_order_mark(Bytes text);

// For a look-alike of ASCII that word processors and web pages insert, a phrase such as "a curly
// quote; use a straight one". Otherwise null. At most `size` bytes are read, and none past a zero.
const char *text_look_alike(const char *at, size_t size);

#endif
