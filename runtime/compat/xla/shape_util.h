// The calls of XLA's ShapeUtil that programs make on a compiled model's ProgramShape().
#ifndef KILN_COMPAT_XLA_SHAPE_UTIL_H_
#define KILN_COMPAT_XLA_SHAPE_UTIL_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "xla/shape.h"

namespace xla {
inline namespace kiln_v1 {

class ShapeUtil {
 public:
  static Shape MakeShape(PrimitiveType element_type, std::vector<int64_t> dimensions) {
    return {element_type, std::move(dimensions)};
  }
  static Shape MakeTupleShape(std::vector<Shape> shapes) { return Shape(std::move(shapes)); }

  // In XLA, this is equality but for layouts.
  static bool Compatible(const Shape &left, const Shape &right) { return left == right; }

  static int64_t TupleElementCount(const Shape &tuple) { return tuple.tuple_shapes_size(); }
  static const Shape &GetTupleElementShape(const Shape &tuple, int64_t index) {
    return tuple.tuple_shapes(static_cast<int>(index));
  }

  static int64_t ElementsIn(const Shape &array) {
    int64_t count = 1;
    for (const int64_t size : array.dimensions()) count *= size;
    return count;
  }
};

}  // namespace kiln_v1
}  // namespace xla

#endif
