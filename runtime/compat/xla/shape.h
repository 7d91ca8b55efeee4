// The part of XLA's Shape that reads a compiled model's ProgramShape(). It has no layouts.
#ifndef KILN_COMPAT_XLA_SHAPE_H_
#define KILN_COMPAT_XLA_SHAPE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "xla/xla_data.pb.h"

namespace xla {
inline namespace kiln_v1 {

class ShapeOrStatus;

class Shape {
 public:
  Shape() = default;
  Shape(PrimitiveType element_type, std::vector<int64_t> dimensions)
      : element_type_(element_type), dimensions_(std::move(dimensions)) {}
  explicit Shape(std::vector<Shape> tuple_shapes)
      : element_type_(TUPLE), tuple_shapes_(std::move(tuple_shapes)) {}
  explicit Shape(const ShapeProto &proto) : Shape(proto.element_type(), proto.dimensions()) {
    for (const ShapeProto &element : proto.tuple_shapes()) tuple_shapes_.emplace_back(element);
  }
  static ShapeOrStatus FromProto(const ShapeProto &proto);

  PrimitiveType element_type() const { return element_type_; }
  bool IsTuple() const { return element_type_ == TUPLE; }
  bool IsArray() const { return !IsTuple() && element_type_ != PRIMITIVE_TYPE_INVALID; }

  const std::vector<int64_t> &dimensions() const { return dimensions_; }
  int64_t dimensions(int index) const { return dimensions_[static_cast<size_t>(index)]; }
  int dimensions_size() const { return static_cast<int>(dimensions_.size()); }

  const std::vector<Shape> &tuple_shapes() const { return tuple_shapes_; }
  const Shape &tuple_shapes(int index) const { return tuple_shapes_[static_cast<size_t>(index)]; }
  int tuple_shapes_size() const { return static_cast<int>(tuple_shapes_.size()); }

  bool operator==(const Shape &other) const {
    return element_type_ == other.element_type_ && dimensions_ == other.dimensions_ &&
           tuple_shapes_ == other.tuple_shapes_;
  }
  bool operator!=(const Shape &other) const { return !(*this == other); }

 private:
  PrimitiveType element_type_ = PRIMITIVE_TYPE_INVALID;
  std::vector<int64_t> dimensions_;
  std::vector<Shape> tuple_shapes_;
};

// Stands for absl::StatusOr<Shape>. A model's own proto is always valid.
class ShapeOrStatus {
 public:
  explicit ShapeOrStatus(Shape shape) : shape_(std::move(shape)) {}

  static bool ok() { return true; }
  static const char *status() { return "OK"; }  // Assertions print it.

  const Shape &value() const & { return shape_; }
  Shape value() && { return std::move(shape_); }
  const Shape &operator*() const & { return shape_; }
  Shape operator*() && { return std::move(shape_); }
  const Shape *operator->() const { return &shape_; }

 private:
  Shape shape_;
};

inline ShapeOrStatus Shape::FromProto(const ShapeProto &proto) {
  return ShapeOrStatus(Shape(proto));
}

}  // namespace kiln_v1
}  // namespace xla

#endif
