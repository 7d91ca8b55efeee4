// Usage: measure THREADS speed PROMPT_TOKENS DECODED_TOKENS REPEATS
//        measure THREADS perplexity CHUNK_TOKENS < TOKENS
// Measures examples/chat's decoder by the methods of llama-bench and llama-perplexity.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/clock.h"
#include "examples/chat/decoder.h"

enum { MOST_TOKENS = 4096 };

static int number(const char *text) {
  const long value = strtol(text, NULL, 10);
  if (value < 1 || value > MOST_TOKENS) exit(1);
  return (int)value;
}

static const float *read_tokens(Decoder *decoder, const int32_t *tokens, int count) {
  const float *logits = decoder_read(decoder, tokens, count);
  if (logits) return logits;
  fputs("measure: the cache is too small\n", stderr);
  exit(1);
}

// From an empty cache, with arbitrary tokens and no sampling. The first repeat only warms up.
static double tokens_a_second(Decoder *decoder, int count, int at_once, int repeats) {
  int32_t tokens[MOST_TOKENS];
  for (int i = 0; i < MOST_TOKENS; i++) tokens[i] = (i + 1) * 7919 % decoder->vocabulary_size;
  double best = 0;
  for (int repeat = 0; repeat <= repeats; repeat++) {
    decoder->position = 0;
    const double start = clock_seconds();
    for (int i = 0; i < count; i += at_once) read_tokens(decoder, tokens + i, at_once);
    if (repeat > 0) best = fmax(best, count / (clock_seconds() - start));
  }
  return best;
}

static double surprise(const float *logits, int count, int32_t token) {
  double highest = logits[0], sum = 0;
  for (int i = 1; i < count; i++) highest = fmax(highest, logits[i]);
  for (int i = 0; i < count; i++) sum += exp(logits[i] - highest);
  return log(sum) + highest - logits[token];
}

// Each whole chunk starts from an empty cache, and the predictions made in its second half count.
// The first half is read as a prompt, and the rest is decoded.
static double perplexity(Decoder *decoder, int chunk) {
  int32_t tokens[MOST_TOKENS];
  double total = 0;
  int scored = 0;
  while (fread(tokens, sizeof *tokens, (size_t)chunk, stdin) == (size_t)chunk) {
    decoder->position = 0;
    read_tokens(decoder, tokens, chunk / 2);
    for (int i = chunk / 2; i + 1 < chunk; i++, scored++) {
      total +=
          surprise(read_tokens(decoder, tokens + i, 1), decoder->vocabulary_size, tokens[i + 1]);
    }
  }
  return exp(total / scored);
}

int main(int argc, char **argv) {
  if (argc < 4 || argc != (strcmp(argv[2], "speed") == 0 ? 6 : 4)) return 1;
  Decoder decoder;
  const char *fault = decoder_open(&decoder, "llama.weights", number(argv[1]));
  if (fault) {
    fprintf(stderr, "measure: %s\n", fault);
  } else if (argc == 6) {
    const int prompt = number(argv[3]), repeats = number(argv[5]);
    printf("%f ", tokens_a_second(&decoder, prompt, prompt, repeats));
    printf("%f\n", tokens_a_second(&decoder, number(argv[4]), 1, repeats));
  } else {
    printf("%f\n", perplexity(&decoder, number(argv[3])));
  }
  decoder_close(&decoder);
  return fault != NULL;
}
