// Where this header was before XLA left TensorFlow's tree.
#include "xla/shape_util.h"
