// Usage: speak [--no_noise] OUT.wav < PHONEME_IDS
// Speaks with a Piper voice. The sizes of both the sentence and the sound vary from run to run.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "voice.h"

// These and the scales are from the voice's .onnx.json.
enum { SAMPLE_RATE = 22050, SYMBOLS = 256 };

static void fail(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(1);
}

// Counts all the ids, and keeps those that there is room for.
static size_t read_ids(int64_t *ids, size_t room) {
  size_t count = 0;
  for (char word[32]; scanf("%31s", word) == 1; count++) {
    char *end;
    const long id = strtol(word, &end, 10);
    if (*end || id < 0 || id >= SYMBOLS) fail(word, "is not a phoneme id");
    if (count < room) ids[count] = id;
  }
  if (count == 0) fail("The input", "has no phoneme ids");
  return count;
}

static void put_little_endian(FILE *file, uint32_t value, int bytes) {
  for (int i = 0; i < bytes; i++) fputc((uint8_t)(value >> (8 * i)), file);
}

static void write_wav(const char *path, const float *samples, size_t count) {
  FILE *file = fopen(path, "wb");
  if (!file) fail(path, "cannot be opened");
  fputs("RIFF", file);
  put_little_endian(file, 36 + 2 * count, 4);
  fputs("WAVEfmt ", file);
  put_little_endian(file, 16, 4);  // The size of this chunk.
  put_little_endian(file, 1, 2);   // PCM.
  put_little_endian(file, 1, 2);   // Channels.
  put_little_endian(file, SAMPLE_RATE, 4);
  put_little_endian(file, 2 * SAMPLE_RATE, 4);  // Bytes a second.
  put_little_endian(file, 2, 2);                // Bytes a sample.
  put_little_endian(file, 16, 2);               // Bits a sample.
  fputs("data", file);
  put_little_endian(file, 2 * count, 4);
  // The voice ends in a tanh, so nothing clips.
  for (size_t i = 0; i < count; i++) put_little_endian(file, lrintf(INT16_MAX * samples[i]), 2);
  if (ferror(file) || fclose(file) != 0) fail(path, "cannot be written");
}

int main(int argc, char **argv) {
  const bool no_noise = argc > 1 && strcmp(argv[1], "--no_noise") == 0;
  if (argc != 2 + no_noise || argv[argc - 1][0] == '-')
    fail("Usage", "speak [--no_noise] OUT.wav < PHONEME_IDS");
  const char *path = argv[argc - 1];

  KilnInstance voice;
  KilnStatus status = Voice_init(&voice, NULL);
  if (status != KILN_OK) fail("Voice", kiln_error_message(&voice, status));

  const size_t length = read_ids(Voice_arg_input_data(&voice), Voice_arg_input_count);
  if (kiln_set_size(&voice, "phonemes", length) == KILN_BOUND_EXCEEDED)
    fail("The sentence", "has too many ids. Split it, or build with a larger PHONEMES");
  *Voice_arg_input_lengths_data(&voice) = (int64_t)length;
  float *scales = Voice_arg_scales_data(&voice);
  scales[0] = no_noise ? 0 : 0.667F;  // Noise in the sound.
  scales[1] = 1;                      // Slowness.
  scales[2] = no_noise ? 0 : 0.333F;  // Noise in the phonemes' lengths.

  status = kiln_run(&voice);
  if (status == KILN_BOUND_EXCEEDED)
    fail("The sentence", "takes too long to say. Split it, or build with a larger FRAMES");
  if (status != KILN_OK) fail("Voice", kiln_error_message(&voice, status));

  // The result's shape is [1, 1, 1, samples].
  const size_t samples = kiln_result_dim(&voice, 0, 3);
  write_wav(path, Voice_result_output_data(&voice), samples);
  printf("%s: %.2f seconds from %zu ids\n", path, (double)samples / SAMPLE_RATE, length);
  kiln_destroy(&voice);
  return 0;
}
