#include "compiler/import/tflite/registry.h"

#include <string.h>

extern const TfliteFamily tflite_activation_family, tflite_arithmetic_family,
    tflite_contraction_family, tflite_control_flow_family, tflite_conversion_family,
    tflite_data_dependent_family, tflite_image_family, tflite_indexing_family, tflite_lstm_family,
    tflite_reduction_family, tflite_rnn_family, tflite_shape_family, tflite_normalisation_family,
    tflite_stablehlo_family;

static const TfliteFamily *const FAMILIES[] = {
    &tflite_activation_family,   &tflite_arithmetic_family,     &tflite_contraction_family,
    &tflite_control_flow_family, &tflite_conversion_family,     &tflite_image_family,
    &tflite_indexing_family,     &tflite_lstm_family,           &tflite_reduction_family,
    &tflite_rnn_family,          &tflite_shape_family,          &tflite_normalisation_family,
    &tflite_stablehlo_family,    &tflite_data_dependent_family,
};

// A custom op may have any name, even a builtin's, so the two kinds are kept apart.
extern const TfliteFamily tflite_audio_family, tflite_detection_family;

static const TfliteFamily *const CUSTOM_FAMILIES[] = {&tflite_audio_family,
                                                      &tflite_detection_family};

const TfliteFamily *tflite_family(int index) {
  if (index < COUNT_OF(FAMILIES)) return FAMILIES[index];
  index -= COUNT_OF(FAMILIES);
  return index < COUNT_OF(CUSTOM_FAMILIES) ? CUSTOM_FAMILIES[index] : NULL;
}

const TfliteLowering *tflite_find_lowering(const TfliteOperator *node) {
  const TfliteFamily *const *families = node->is_custom ? CUSTOM_FAMILIES : FAMILIES;
  const int family_count = node->is_custom ? COUNT_OF(CUSTOM_FAMILIES) : COUNT_OF(FAMILIES);
  for (int f = 0; f < family_count; f++) {
    const TfliteFamily *family = families[f];
    for (int i = 0; i < family->count; i++) {
      if (strcmp(family->lowerings[i].name, node->name) == 0) return &family->lowerings[i];
    }
  }
  return NULL;
}
