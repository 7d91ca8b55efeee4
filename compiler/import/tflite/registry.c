#include "compiler/import/tflite/registry.h"

#include <string.h>

extern const TfliteFamily tflite_activation_family, tflite_arithmetic_family,
    tflite_contraction_family, tflite_control_flow_family, tflite_conversion_family,
    tflite_image_family, tflite_indexing_family, tflite_lstm_family, tflite_reduction_family,
    tflite_rnn_family, tflite_shape_family, tflite_normalisation_family, tflite_stablehlo_family;

static const TfliteFamily *const FAMILIES[] = {
    &tflite_activation_family,   &tflite_arithmetic_family, &tflite_contraction_family,
    &tflite_control_flow_family, &tflite_conversion_family, &tflite_image_family,
    &tflite_indexing_family,     &tflite_lstm_family,       &tflite_reduction_family,
    &tflite_rnn_family,          &tflite_shape_family,      &tflite_normalisation_family,
    &tflite_stablehlo_family,
};

const TfliteFamily *tflite_family(int index) {
  return index < COUNT_OF(FAMILIES) ? FAMILIES[index] : NULL;
}

const TfliteLowering *tflite_find_lowering(const TfliteOperator *node) {
  for (int f = 0; f < COUNT_OF(FAMILIES) && !node->is_custom; f++) {
    const TfliteFamily *family = FAMILIES[f];
    for (int i = 0; i < family->count; i++) {
      if (strcmp(family->lowerings[i].name, node->name) == 0) return &family->lowerings[i];
    }
  }
  return NULL;
}
