// Answers a message, or each line of its input in turn, and prints each token as it is drawn.
#include <getopt.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "decoder.h"
#include "sampler.h"
#include "tokeniser.h"
#include "vocabulary.h"

static const char USAGE[] =
    "usage: chat [--weights=FILE] [--threads=N] [--system=TEXT] [--tokens=N] [--temperature=T]\n"
    "            [--top_p=P] [--seed=N] [MESSAGE]\n";

typedef struct Chat {
  const char *weights, *system;
  int threads, most_tokens;
  Sampler sampler;
  Decoder decoder;
  int32_t *unread;  // Tokens wait here, so that the decoder can take them in blocks.
  size_t unread_count;
} Chat;

static void *resized(void *memory, size_t bytes) {
  void *moved = realloc(memory, bytes);
  if (moved) return moved;
  fputs("chat: out of memory\n", stderr);
  exit(1);
}

static int32_t *room_for(Chat *chat, size_t count) {
  chat->unread = resized(chat->unread, (chat->unread_count + count) * sizeof(int32_t));
  return chat->unread + chat->unread_count;
}

static void add_token(Chat *chat, int32_t token) {
  *room_for(chat, 1) = token;
  chat->unread_count++;
}

// The chat template is ChatML: a turn is <|im_start|>ROLE\nTEXT<|im_end|>\n.
static void start_turn(Chat *chat, const char *role, const char *text) {
  const size_t length = strlen(role) + 1 + strlen(text);
  char *joined = resized(NULL, length + 1);
  snprintf(joined, length + 1, "%s\n%s", role, text);
  add_token(chat, TURN_START_TOKEN);
  chat->unread_count += tokenise(joined, length, room_for(chat, length));
  free(joined);
}

static void end_turn(Chat *chat) {
  add_token(chat, TURN_END_TOKEN);
  add_token(chat, BYTE_TOKENS['\n']);
}

static bool answer(Chat *chat, const char *message) {
  start_turn(chat, "user", message);
  end_turn(chat);
  start_turn(chat, "assistant", "");
  for (int i = 0; i < chat->most_tokens; i++) {
    const int count = chat->unread_count < INT_MAX ? (int)chat->unread_count : INT_MAX;
    const float *logits = decoder_read(&chat->decoder, chat->unread, count);
    if (!logits) {
      fprintf(stderr,
              "\nchat: the conversation is longer than the %d tokens that the cache holds\n",
              chat->decoder.capacity);
      return false;
    }
    chat->unread_count = 0;
    const int32_t token = sample(&chat->sampler, logits, chat->decoder.vocabulary_size);
    if (token == TURN_END_TOKEN) break;
    add_token(chat, token);
    size_t length;
    const char *text = token_text(token, &length);
    fwrite(text, 1, length, stdout);
    fflush(stdout);
  }
  end_turn(chat);
  putchar('\n');
  return true;
}

static bool converse(Chat *chat) {
  char *line = NULL;
  size_t capacity = 0;
  bool ok = true;
  while (ok) {
    if (isatty(STDIN_FILENO)) fputs("> ", stdout);
    fflush(stdout);
    if (getline(&line, &capacity, stdin) < 0) break;
    line[strcspn(line, "\n")] = '\0';
    ok = answer(chat, line);
  }
  free(line);
  return ok;
}

static double number_in(const char *flag, double least, double most) {
  char *end;
  const double number = strtod(optarg, &end);
  if (end > optarg && *end == '\0' && number >= least && number <= most) return number;
  fprintf(stderr, "chat: --%s takes a number from %.0f to %.0f\n", flag, least, most);
  exit(1);
}

static bool read_flags(Chat *chat, int argc, char **argv) {
  static const struct option FLAGS[] = {
      {"weights", required_argument, NULL, 'w'},     {"threads", required_argument, NULL, 'j'},
      {"system", required_argument, NULL, 's'},      {"tokens", required_argument, NULL, 'n'},
      {"temperature", required_argument, NULL, 't'}, {"top_p", required_argument, NULL, 'p'},
      {"seed", required_argument, NULL, 'r'},        {0}};
  for (int flag, i; (flag = getopt_long(argc, argv, "", FLAGS, &i)) != -1;) {
    if (flag == '?') return false;
    const char *name = FLAGS[i].name;
    if (flag == 'w') chat->weights = optarg;
    if (flag == 's') chat->system = optarg;
    if (flag == 'j') chat->threads = (int)number_in(name, 1, 1024);
    if (flag == 'n') chat->most_tokens = (int)number_in(name, 1, INT_MAX);
    if (flag == 't') chat->sampler.temperature = number_in(name, 0, 100);
    if (flag == 'p') chat->sampler.top_p = number_in(name, 0, 1);
    if (flag == 'r') chat->sampler.state = (uint64_t)number_in(name, 0, UINT32_MAX);
  }
  return argc - optind <= 1;
}

int main(int argc, char **argv) {
  Chat chat = {.weights = "llama.weights",
               .system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face",
               .threads = sysconf(_SC_NPROCESSORS_ONLN) > 1 ? 2 : 1,
               .most_tokens = 512,
               .sampler = {.temperature = 0.2, .top_p = 0.9, .state = (uint64_t)time(NULL)}};
  if (!read_flags(&chat, argc, argv)) {
    fputs(USAGE, stderr);
    return 1;
  }
  const char *fault = decoder_open(&chat.decoder, chat.weights, chat.threads);
  if (fault) fprintf(stderr, "chat: %s: %s\n", chat.weights, fault);
  start_turn(&chat, "system", chat.system);
  end_turn(&chat);
  const bool ok = !fault && (optind < argc ? answer(&chat, argv[optind]) : converse(&chat));
  decoder_close(&chat.decoder);
  free(chat.unread);
  return ok ? 0 : 1;
}
