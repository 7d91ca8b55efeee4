// What kiln adds to Jansson, which builds and prints its JSON.
//
// Jansson gives null for a value that it has no memory for. json_put, json_push and json_print take
// the caller's reference to their value, and treat null as running out of memory.
#ifndef KILN_COMPILER_SUPPORT_JSON_H_
#define KILN_COMPILER_SUPPORT_JSON_H_

#include <jansson.h>

#include "compiler/support/file.h"

// A model's names may hold any bytes. One that is not a part of a UTF-8 character becomes U+FFFD.
json_t *json_from_bytes(const void *bytes, size_t length);
json_t *json_from_text(const char *text);
json_t *json_from_texts(const StringVector *texts);
// A whole number is printed as an integer, and one that is not finite as null.
json_t *json_from_number(double number);

// Both return the value, so that an object or an array can be filled after it is added.
json_t *json_put(json_t *object, const char *key, json_t *value);
json_t *json_push(json_t *array, json_t *value);

// Indented, and without <, > or &, so that it may stand inside an HTML script element.
Bytes json_print(json_t *value, Arena *arena);

#endif
