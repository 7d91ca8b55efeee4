// The compiled model, as something that reads tokens and predicts the next.
#ifndef CHAT_DECODER_H_
#define CHAT_DECODER_H_

#include <stdint.h>

#include "kiln/runtime.h"
#include "kiln/thread_pool.h"

typedef struct Decoder {
  KilnInstance instance;
  KilnThreadPool *pool;
  KilnBytes weights;
  int vocabulary_size;
  int capacity;  // In tokens.
  int position;  // How many it has read. Lower it to make it forget the latest.
} Decoder;

// Returns null, or what went wrong. The decoder must be closed either way.
const char *decoder_open(Decoder *decoder, const char *weights_path, int threads);
void decoder_close(Decoder *decoder);

// Returns the logits of the token after these, which last until the next call. Returns null, and
// reads nothing, if there are no tokens or they do not fit.
const float *decoder_read(Decoder *decoder, const int32_t *tokens, int count);

#endif
