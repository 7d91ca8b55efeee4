#include "compiler/import/tflite/registry.h"

#include <string.h>

extern const TfliteFamily tflite_activation_family, tflite_arithmetic_family,
    tflite_contraction_family, tflite_control_flow_family, tflite_conversion_family,
    tflite_image_family, tflite_indexing_family, tflite_lstm_family, tflite_reduction_family,
    tflite_rnn_family, tflite_shape_family, tflite_normalisation_family;

const TfliteFamily *const tflite_families[] = {
    &tflite_activation_family,   &tflite_arithmetic_family, &tflite_contraction_family,
    &tflite_control_flow_family, &tflite_conversion_family, &tflite_image_family,
    &tflite_indexing_family,     &tflite_lstm_family,       &tflite_reduction_family,
    &tflite_rnn_family,          &tflite_shape_family,      &tflite_normalisation_family,
};
const int tflite_family_count = COUNT_OF(tflite_families);

const TfliteLowering *tflite_find_lowering(const TfliteOperator *node) {
  for (int f = 0; f < tflite_family_count && !node->is_custom; f++) {
    const TfliteFamily *family = tflite_families[f];
    for (int i = 0; i < family->count; i++) {
      if (strcmp(family->lowerings[i].name, node->name) == 0) return &family->lowerings[i];
    }
  }
  return NULL;
}
