#include "compiler/import/tensorflow/registry.h"

// X(name) stands for the `const TfFamily tf_name_family` that some file defines.
#define FAMILIES(X)   \
  X(basic)            \
  X(control_flow)     \
  X(frame)            \
  X(variable)         \
  X(tensor_array)     \
  X(tensor_list)      \
  X(table)            \
  X(unary)            \
  X(binary)           \
  X(cast)             \
  X(shape)            \
  X(fill)             \
  X(join)             \
  X(pad)              \
  X(reorder)          \
  X(slice)            \
  X(blocks)           \
  X(tiles)            \
  X(diagonal)         \
  X(reduce)           \
  X(gather)           \
  X(coordinates)      \
  X(scatter)          \
  X(segment)          \
  X(sort)             \
  X(cumulative)       \
  X(special)          \
  X(incomplete)       \
  X(bessel)           \
  X(random)           \
  X(data_dependent)   \
  X(xla)              \
  X(xla_general)      \
  X(call_module)      \
  X(matmul)           \
  X(activations)      \
  X(losses)           \
  X(convolution)      \
  X(pooling)          \
  X(normalization)    \
  X(recurrent)        \
  X(optimizers)       \
  X(quantization)     \
  X(quantized_layers) \
  X(resize)           \
  X(color)            \
  X(boxes)            \
  X(detection)        \
  X(audio)            \
  X(linear_algebra)   \
  X(fft)

#define X(name) extern const TfFamily tf_##name##_family;
FAMILIES(X)
#undef X

const TfFamily *tf_family(int index) {
  static const TfFamily *const families[] = {
#define X(name) &tf_##name##_family,
      FAMILIES(X)
#undef X
  };
  return index < COUNT_OF(families) ? families[index] : NULL;
}

Map tf_lowerings_by_type(Arena *arena) {
  Map lowerings = {.arena = arena};
  for (int f = 0; tf_family(f); f++) {
    const TfFamily *family = tf_family(f);
    for (int i = 0; i < family->count; i++) {
      map_put_string(&lowerings, family->lowerings[i].type, (void *)&family->lowerings[i]);
    }
  }
  return lowerings;
}
