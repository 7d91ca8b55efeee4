// SmolLM2's byte-level BPE: GPT-2's, with each digit apart.
#ifndef CHAT_TOKENISER_H_
#define CHAT_TOKENISER_H_

#include <stddef.h>
#include <stdint.h>

// Returns the count of tokens, which is at most `length`. Text never gives a special token, so a
// message cannot pass for the end of its turn.
size_t tokenise(const char *text, size_t length, int32_t *tokens);

// The bytes may be only a part of a UTF-8 character.
const char *token_text(int32_t token, size_t *length);

#endif
