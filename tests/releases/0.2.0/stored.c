// Runs a header, an object and a file of weights that release 0.2.0 wrote, on today's runtime.
#include "tests/releases/0.2.0/written/stored.h"

#include <errno.h>
#include <string.h>

#include "tests/releases/0.2.0/check.h"

enum { FILE_BYTES = 64 + Stored_WEIGHT_BYTES };

// Runs the model if it takes the weights.
static KilnStatus try_weights(const void *data, size_t size) {
  KilnInstance model;
  const KilnStatus status = Stored_init(&model, (KilnBytes){data, size}, NULL);
  if (status == KILN_OK) {
    const float x[5][3] = {{1, 0, 0}, [4] = {1, 1, 1}};
    float y[5][2];
    CHECK(Stored_run_batch(&model, 5, x[0], y[0]) == KILN_OK);
    CHECK(y[0][0] == 1 && y[0][1] == 2 && y[4][0] == 9 && y[4][1] == 12);
  }
  kiln_destroy(&model);
  return status;
}

static KilnStatus try_damaged(KilnBytes weights, size_t offset) {
  _Alignas(64) unsigned char copy[FILE_BYTES];
  memcpy(copy, weights.data, sizeof copy);
  copy[offset] ^= 0x80;
  return try_weights(copy, sizeof copy);
}

int main(void) {
  const KilnBytes weights = kiln_map_weights("tests/releases/0.2.0/written/stored.weights");
  CHECK(weights.size == FILE_BYTES && try_weights(weights.data, weights.size) == KILN_OK);
  CHECK(try_weights(weights.data, weights.size - 1) == KILN_WEIGHTS_TRUNCATED);
  CHECK(try_damaged(weights, 0) == KILN_WEIGHTS_BAD_FORMAT);
  CHECK(try_damaged(weights, 8) == KILN_WEIGHTS_UNKNOWN_VERSION);
  CHECK(try_damaged(weights, 24) == KILN_WEIGHTS_MISMATCH);

  _Alignas(64) unsigned char longer[FILE_BYTES + 4] = {0};
  memcpy(longer, weights.data, FILE_BYTES);
  CHECK(try_weights(longer, sizeof longer) == KILN_OK);
  memcpy(longer + 4, weights.data, FILE_BYTES);
  CHECK(try_weights(longer + 4, FILE_BYTES) == KILN_WEIGHTS_MISALIGNED);
  kiln_unmap_weights(weights);

  const KilnBytes missing = kiln_map_weights("no such file");
  CHECK(errno == ENOENT && try_weights(missing.data, missing.size) == KILN_WEIGHTS_MISSING);
  kiln_unmap_weights(missing);
  return 0;
}
