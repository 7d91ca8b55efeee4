// Draws a vertical stroke, and asks the network which digit it is.
#include <stdio.h>

#include "model.h"

static KilnStatus classify(KilnInstance *network) {
  for (int row = 0; row < 8; row++) {
    for (int column = 3; column <= 4; column++)
      Digits_arg_image_data(network)[8 * row + column] = 16;
  }
  const KilnStatus status = kiln_run(network);
  if (status != KILN_OK) return status;
  const float *probabilities = Digits_result_probabilities_data(network);
  for (int digit = 0; digit < Digits_result_probabilities_count; digit++) {
    if (probabilities[digit] > 0.5F) printf("It is a %d\n", digit);
  }
  return KILN_OK;
}

int main(void) {
  KilnInstance network;
  KilnStatus status = Digits_init(&network, NULL);
  if (status == KILN_OK) status = classify(&network);
  if (status != KILN_OK) fprintf(stderr, "classify: %s\n", kiln_error_message(&network, status));
  kiln_destroy(&network);
  return status == KILN_OK ? 0 : 1;
}
