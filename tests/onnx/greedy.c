// Prints the likeliest tokens after a prompt, from an object that decoders.py compiled. Its
// function "first" reads the prompt, and "next" one token, if it does not do both. With a function
// "encode", stdin holds its input.
//
// usage: greedy LENGTH_NAME PAST_NAME COUNT TOKEN...
#include <kiln/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const KilnModel entry_model;

static KilnInstance model;

static void check(KilnStatus status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_status_message(status));
  exit(1);
}

static void select_function(const char *name) {
  check(kiln_select_function(&model, kiln_find_function(&model, name)));
}

// Null if the function has no such argument.
static void *argument(const char *name) {
  const int index = kiln_find_feed(&model, name);
  return index < 0 ? NULL : kiln_arg_data(&model, index);
}

static void encode(void) {
  select_function("encode");
  if (fread(kiln_arg_data(&model, 0), kiln_arg(&model, 0)->bytes, 1, stdin) != 1) exit(1);
  check(kiln_run(&model));
  const void *states = kiln_result_data(&model, 0);
  select_function("first");
  check(kiln_set_arg_data(&model, kiln_find_feed(&model, "encoder_hidden_states"), states));
}

static int64_t step(const int64_t *tokens, size_t count, size_t past) {
  int64_t *positions = argument("position_ids"), *mask = argument("attention_mask");
  bool *uses_cache = argument("use_cache_branch");
  if (uses_cache) *uses_cache = past > 0;
  memcpy(argument("input_ids"), tokens, count * sizeof *tokens);
  for (size_t i = 0; positions && i < count; i++) positions[i] = (int64_t)(past + i);
  for (size_t i = 0; mask && i < past + count; i++) mask[i] = 1;
  // onnxruntime-genai's builder does not say that this is a sum.
  const KilnStatus status = kiln_set_size(&model, "total_sequence_length", past + count);
  if (status != KILN_NO_SUCH_SIZE) check(status);
  check(kiln_run(&model));
  const size_t words = kiln_result(&model, 0)->dims[2];
  const float *logits = (const float *)kiln_result_data(&model, 0) + (count - 1) * words;
  size_t best = 0;
  for (size_t i = 1; i < words; i++) best = logits[i] > logits[best] ? i : best;
  return (int64_t)best;
}

int main(int argc, char **argv) {
  enum { LENGTH_NAME = 1, PAST_NAME, COUNT, PROMPT, MOST_TOKENS = 64 };
  if (argc <= PROMPT || argc - PROMPT > MOST_TOKENS) return 2;
  int64_t tokens[MOST_TOKENS];
  size_t count = (size_t)(argc - PROMPT), past = 0;
  for (size_t i = 0; i < count; i++) tokens[i] = strtol(argv[PROMPT + i], NULL, 10);
  check(kiln_init(&model, &entry_model, NULL));
  if (kiln_find_function(&model, "encode") >= 0) encode();
  select_function("first");
  for (long left = strtol(argv[COUNT], NULL, 10); left > 0; left--) {
    check(kiln_set_size(&model, argv[LENGTH_NAME], count));
    check(kiln_set_size(&model, argv[PAST_NAME], past));
    tokens[0] = step(tokens, count, past);
    printf("%lld\n", (long long)tokens[0]);
    past += count;
    count = 1;
    if (kiln_find_function(&model, "next") >= 0) select_function("next");
  }
  kiln_destroy(&model);
  return 0;
}
