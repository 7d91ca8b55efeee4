#include "decoder.h"

#include <errno.h>
#include <string.h>

#include "llama.h"

// A compiled function, which takes a block of tokens. All of them share the weights and the cache.
typedef struct Function {
  int block;
  KilnStatus (*run)(KilnInstance *);
  int32_t *tokens, *position, *count;
  const float *logits;
} Function;

#define FUNCTION(name, instance)                                                         \
  {Llama_##name##_arg_tokens_count,          Llama_##name##_run,                         \
   Llama_##name##_arg_tokens_data(instance), Llama_##name##_arg_position_data(instance), \
   Llama_##name##_arg_count_data(instance),  Llama_##name##_result_logits_data(instance)}

const char *decoder_open(Decoder *decoder, const char *weights_path, int threads) {
  *decoder = (Decoder){.weights = kiln_map_weights(weights_path)};
  if (!decoder->weights.data) return strerror(errno);
  KilnInstance *instance = &decoder->instance;
  const KilnStatus status = Llama_init(instance, decoder->weights, NULL);
  if (status != KILN_OK) return kiln_status_message(status);
  decoder->pool = kiln_thread_pool_create(threads);
  if (!decoder->pool) return "cannot start the threads";
  kiln_set_thread_pool(instance, decoder->pool);
  decoder->vocabulary_size = Llama_decode_result_logits_count;
  decoder->capacity = (int)kiln_arg(instance, kiln_find_feed(instance, "cache_keys0"))->dims[1];
  return NULL;
}

void decoder_close(Decoder *decoder) {
  kiln_destroy(&decoder->instance);
  kiln_thread_pool_destroy(decoder->pool);
  kiln_unmap_weights(decoder->weights);
}

// Padding costs as much as real tokens, and needs room in the cache too. A short block is still
// cheaper than a few single tokens, each of which reads all the weights.
static bool is_worth_running(const Decoder *decoder, const Function *function, int count) {
  const int least = function->block == Llama_prefill_arg_tokens_count ? function->block * 3 / 4
                                                                      : function->block / 4;
  return count >= least && function->block <= decoder->capacity - decoder->position;
}

const float *decoder_read(Decoder *decoder, const int32_t *tokens, int count) {
  if (count > decoder->capacity - decoder->position) return NULL;
  KilnInstance *instance = &decoder->instance;
  const Function functions[] = {FUNCTION(prefill, instance), FUNCTION(prefill_short, instance),
                                FUNCTION(decode, instance)};
  const float *logits = NULL;
  while (count > 0) {
    const Function *function = functions;
    while (function->block > 1 && !is_worth_running(decoder, function, count)) function++;
    const int taken = count < function->block ? count : function->block;
    for (int i = 0; i < function->block; i++) function->tokens[i] = i < taken ? tokens[i] : 0;
    *function->position = decoder->position;
    *function->count = taken;
    if (function->run(instance) != KILN_OK) return NULL;
    logits = function->logits;
    decoder->position += taken;
    tokens += taken;
    count -= taken;
  }
  return logits;
}
