#include "sampler.h"

#include <math.h>
#include <string.h>

enum { TOP_K = 50 };  // As in transformers: the rest are never drawn.

// SplitMix64, as a number in [0, 1).
static double draw_uniform(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return ldexp((double)((bits ^ bits >> 31) >> 11), -53);
}

// Finds up to `most` tokens, the likeliest first, and returns how many. `best` needs one spare.
static int find_likeliest(const float *logits, int count, int most, int32_t *best) {
  int found = 0;
  for (int32_t token = 0; token < count; token++) {
    int place = found;
    while (place > 0 && logits[token] > logits[best[place - 1]]) place--;
    if (place == most) continue;
    memmove(best + place + 1, best + place, (size_t)(found - place) * sizeof *best);
    best[place] = token;
    found += found < most;
  }
  return found;
}

int32_t sample(Sampler *sampler, const float *logits, int count) {
  int32_t best[TOP_K + 1] = {0};
  const int found = find_likeliest(logits, count, sampler->temperature > 0 ? TOP_K : 1, best);
  if (found <= 1) return best[0];
  double sums[TOP_K], total = 0;
  for (int i = 0; i < found; i++) {
    total += exp((logits[best[i]] - logits[best[0]]) / sampler->temperature);
    sums[i] = total;
  }
  int last = 0, chosen = 0;
  while (last < found - 1 && sums[last] < sampler->top_p * total) last++;
  const double drawn = draw_uniform(&sampler->state) * sums[last];
  while (chosen < last && sums[chosen] <= drawn) chosen++;
  return best[chosen];
}
