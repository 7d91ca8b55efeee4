// Draws the next token from a model's logits.
#ifndef CHAT_SAMPLER_H_
#define CHAT_SAMPLER_H_

#include <stdint.h>

typedef struct Sampler {
  double temperature;  // At 0 it takes the likeliest token.
  double top_p;        // It draws from the fewest tokens that together are this likely.
  uint64_t state;      // Start it as any seed.
} Sampler;

int32_t sample(Sampler *sampler, const float *logits, int count);

#endif
