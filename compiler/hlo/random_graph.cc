#include "compiler/hlo/random_graph.h"

#include <algorithm>

HloLiteral *RandomGraph::Values(const HloShape &shape, double low, double high) {
  return DrawLiteral(b_->arena, random_, shape, low, high);
}

Dims RandomGraph::List(int count, int low, int high) {
  Dims dims = {};
  for (int d = 0; d < count; ++d) dims_push(&dims, Between(low, high));
  return dims;
}

Dims RandomGraph::Permutation(int rank) {
  Dims dims = dims_range(0, rank);
  std::shuffle(dims.at, dims.at + rank, *random_);
  return dims;
}

Dims RandomGraph::Subset(int rank) {
  Dims dims = {};
  for (int d = 0; d < rank; ++d) {
    if (Between(0, 1)) dims_push(&dims, d);
  }
  return dims;
}

Hlo *RandomGraph::Leaf(Dims sizes) {
  const HloShape shape = hlo_array_shape(type_, sizes);
  switch (Between(0, may_add_parameters_ ? 5 : 3)) {
    case 0:
      return hlo_constant(b_, hlo_literal_retain(Values(shape, -4, 4)));
    case 1: {
      const Dims copied = Subset(sizes.count);
      return hlo_broadcast(b_, Leaf(dims_select(sizes, copied)), sizes, copied);
    }
    case 2:
      return hlo_full(b_, type_, sizes, Between(0, 2));
    case 3: {
      const Dims order = Permutation(sizes.count);
      return hlo_transpose(b_, Leaf(dims_select(sizes, dims_inverse(order))), order);
    }
    default:
      return hlo_parameter(b_, shape);
  }
}

HloWindow RandomGraph::Window(int rank, int most_padding) {
  HloWindow window = hlo_plain_window(List(rank, 1, 4));
  if (Between(0, 2) == 0) window.strides = List(rank, 1, 3);
  if (Between(0, 3) == 0) window.window_dilation = List(rank, 1, 2);
  if (Between(0, 2) == 0) window.base_dilation = List(rank, 1, 3);
  if (Between(0, 2) > 0) {
    window.pad_low = List(rank, -1, most_padding);
    window.pad_high = List(rank, 0, most_padding);
  }
  if (Between(0, 1)) std::swap(window.pad_low, window.pad_high);
  return window;
}

Hlo *RandomGraph::Reshape(Hlo *x) {
  Dims sizes = {};
  int64_t left = hlo_element_count(x);
  for (int tries = 0; tries < 3; ++tries) {
    const int size = Between(1, 4);
    if (left % size != 0) continue;
    dims_push(&sizes, size);
    left /= size;
  }
  return hlo_reshape(b_, x, dims_insert(sizes, Between(0, sizes.count), left));
}

Hlo *RandomGraph::Slice(Hlo *x) {
  Dims starts = hlo_dims(x), limits = hlo_dims(x);
  for (int d = 0; d < hlo_rank(x); ++d) {
    starts.at[d] = Between(0, hlo_dim(x, d) / 2);
    limits.at[d] -= Between(0, hlo_dim(x, d) / 2) * Between(0, 1);
  }
  return hlo_slice(b_, x, starts, limits, List(hlo_rank(x), 1, 2));
}

Hlo *RandomGraph::Pad(Hlo *x) {
  const int rank = hlo_rank(x);
  Dims low = List(rank, -1, 2), high = List(rank, 0, 2);
  if (Between(0, 1)) std::swap(low, high);
  return hlo_pad(b_, x, hlo_scalar(b_, type_, Between(0, 1)), low, high,
                 List(rank, 0, Between(0, 1)));
}

Hlo *RandomGraph::Broadcast(Hlo *x, int new_dimension, int largest) {
  return hlo_broadcast(b_, x, dims_insert(hlo_dims(x), new_dimension, Between(1, largest)),
                       dims_erase(dims_range(0, hlo_rank(x) + 1), new_dimension));
}

Hlo *RandomGraph::Step(Hlo *x, Hlo *earlier) {
  const HloOpcode opcodes[] = {HLO_ADD,     HLO_MULTIPLY, HLO_MAXIMUM,
                               HLO_MINIMUM, HLO_SUBTRACT, HLO_DIVIDE};
  const int rank = hlo_rank(x);
  if (hlo_element_count(x) == 0) return hlo_reduce_with(b_, HLO_ADD, x, dims_range(0, rank));
  if (hlo_element_count(x) > 300) return Slice(x);
  switch (Between(0, 13)) {
    case 0:
      return Reshape(x);
    case 1:
    case 2:
      return hlo_transpose(b_, x, Permutation(rank));
    case 3:
      return Slice(x);
    case 4:
      return Pad(x);
    case 5:
      return hlo_reverse(b_, x, Subset(rank));
    case 6:
      return hlo_reduce_with(b_, opcodes[Between(0, 3)], x, Subset(rank));
    case 7: {
      const HloWindow window = Window(rank, 1);
      return hlo_reduce_window_with(b_, opcodes[Between(0, 3)], x, &window);
    }
    case 8:
      return rank > 4 ? x : Broadcast(x, Between(0, rank), 3);
    case 9: {
      Hlo *parts[] = {x, Between(0, 1) ? x : Leaf(hlo_dims(x))};
      return rank > 0 ? hlo_concatenate(b_, parts, 2, Between(0, rank - 1)) : x;
    }
    case 10:
      return hlo_neg(b_, x);
    default: {
      const bool reuses = dims_equal(hlo_dims(earlier), hlo_dims(x)) && Between(0, 1);
      Hlo *y = reuses ? earlier : Leaf(hlo_dims(x));
      if (Between(0, 1)) std::swap(x, y);
      return hlo_binary(b_, opcodes[Between(0, 5)], x, y);
    }
  }
}

Hlo *RandomGraph::Normalise(Hlo *x) {
  const HloOpcode opcodes[] = {HLO_ADD, HLO_MULTIPLY, HLO_SUBTRACT, HLO_DIVIDE};
  for (int i = Between(0, 3); i > 0 && hlo_rank(x) > 0; --i) {
    HloLiteral *vector = Values(hlo_array_shape(type_, MakeDims({hlo_dim(x, -1)})), 1, 2);
    x = hlo_binary(b_, opcodes[Between(0, 3)], x, hlo_constant(b_, hlo_literal_retain(vector)));
  }
  return x;
}

// Appends to `values`, which are vectors of one size, arithmetic, loops and conditionals over them.
void RandomGraph::Extend(HloBuilder *b, std::vector<Hlo *> *values, int depth) {
  for (int steps = Between(1, 4); steps > 0; --steps) {
    const int kind = Between(0, depth < 2 ? 5 : 3);
    if (kind >= 4) {
      Hlo *results = kind == 4 ? Loop(b, *values, depth) : Conditional(b, *values, depth);
      for (int i = 0; i < kState; ++i) values->push_back(hlo_get_tuple_element(b, results, i));
    } else if (kind == 3) {
      values->push_back(hlo_like(b, values->at(0), Between(0, 2)));
    } else {
      Hlo *x = Any(*values);
      values->push_back(hlo_binary(b, kind ? HLO_SUBTRACT : HLO_MULTIPLY, x, Any(*values)));
    }
  }
}

Hlo *RandomGraph::Any(const std::vector<Hlo *> &values) {
  return values[Between(0, values.size() - 1)];
}

Hlo *RandomGraph::AnyState(HloBuilder *b, const std::vector<Hlo *> &values, Hlo *last) {
  Hlo *state[] = {Any(values), Any(values), Any(values), last};
  return hlo_tuple(b, state, kState + (last != nullptr));
}

// Each element of the state stays, or becomes any value. A counter after them steps by one.
HloComputation *RandomGraph::Callee(HloBuilder *parent, const HloShape &shape, int depth) {
  HloBuilder b = hlo_nested_builder(parent, "callee");
  Hlo *parameter = hlo_parameter(&b, shape);
  std::vector<Hlo *> values, results;
  for (int i = 0; i < kState; ++i) values.push_back(hlo_get_tuple_element(&b, parameter, i));
  Extend(&b, &values, depth + 1);
  for (int i = 0; i < kState; ++i) results.push_back(Between(0, 2) ? Any(values) : values[i]);
  if (shape.element_count > kState) {
    Hlo *counter = hlo_get_tuple_element(&b, parameter, kState);
    results.push_back(hlo_add(&b, counter, hlo_like(&b, counter, 1)));
  }
  return hlo_finish(&b, hlo_tuple(&b, results.data(), results.size()));
}

// A scalar from -2 to 2, which is a constant only if the value that it comes from is.
Hlo *RandomGraph::SmallScalar(HloBuilder *b, const std::vector<Hlo *> &values) {
  Hlo *x = hlo_reshape(b, hlo_slice_in_dim(b, Any(values), 0, 0, 1), Dims{});
  return hlo_binary(b, HLO_REMAINDER, x, hlo_like(b, x, 3));
}

Hlo *RandomGraph::Loop(HloBuilder *b, const std::vector<Hlo *> &values, int depth) {
  Hlo *initial = AnyState(b, values, SmallScalar(b, values));
  HloBuilder test = hlo_nested_builder(b, "test");
  Hlo *counter = hlo_get_tuple_element(&test, hlo_parameter(&test, initial->shape), kState);
  HloComputation *condition =
      hlo_finish(&test, hlo_compare(&test, HLO_LT, counter, hlo_like(&test, counter, 2)));
  return hlo_while(b, initial, condition, Callee(b, initial->shape, depth));
}

Hlo *RandomGraph::Conditional(HloBuilder *b, const std::vector<Hlo *> &values, int depth) {
  Hlo *arguments[] = {AnyState(b, values), AnyState(b, values)};
  HloComputation *first = Callee(b, arguments[0]->shape, depth);
  HloComputation *branches[] = {first,
                                Between(0, 1) ? first : Callee(b, arguments[1]->shape, depth)};
  return hlo_conditional(b, SmallScalar(b, values), branches, arguments, 2);
}

Hlo *RandomGraph::Movement() {
  std::vector<Hlo *> values = {Leaf(List(Between(1, 4), 1, 4))};
  for (int i = Between(2, 10); i > 0; --i) values.push_back(Step(values.back(), Any(values)));
  Hlo *results[] = {values.back(), Any(values)};
  return hlo_tuple(b_, results, Between(1, 2));
}

Hlo *RandomGraph::Rearrangement() {
  std::vector<Hlo *> values = {
      hlo_parameter(b_, hlo_array_shape(type_, List(Between(3, 4), 2, 4)))};
  for (int i = Between(2, 5); i > 0; --i) {
    Hlo *x = Between(0, 2) ? values.back() : Reshape(values.back());
    const int rank = hlo_rank(x);
    const Dims order = Permutation(rank);
    x = hlo_transpose(b_, x, order);
    const int kind = rank > 0 && hlo_element_count(x) > 0 ? Between(0, 5) : 5;
    if (kind == 0) x = hlo_take(b_, x, hlo_int_vector(b_, HLO_S32, List(3, 0, 3)), order.at[0]);
    if (kind == 1) {
      const HloDotDims dims = {{}, MakeDims({rank - 1}), {}, MakeDims({0})};
      x = hlo_dot(b_, x, Leaf(MakeDims({hlo_dim(x, -1), Between(2, 3)})), &dims);
    }
    for (int steps = Between(0, 2); steps > 0; --steps) x = Step(x, Any(values));
    values.push_back(hlo_rank(x) == rank ? hlo_transpose(b_, x, dims_inverse(order)) : x);
  }
  return values.back();
}

Hlo *RandomGraph::ControlFlow() {
  std::vector<Hlo *> values;
  const Dims sizes = MakeDims({Between(0, 1) ? 3 : Between(1, 70)});
  for (int i = 0; i < kState; ++i) values.push_back(Leaf(sizes));
  Extend(b_, &values, 0);
  return AnyState(b_, values, values.back());
}

Hlo *RandomGraph::Dot(HloType type, int largest) {
  type_ = type;
  const int most_dims = largest > 3 ? 1 : 2;
  const Dims batch = List(Between(0, 2), 1, 3), depth = List(Between(0, most_dims), 1, largest);
  const int shared = batch.count + depth.count;
  Hlo *operands[2];
  Dims places[2];
  for (int i = 0; i < 2; ++i) {
    const Dims sizes =
        dims_concat(dims_concat(batch, depth), List(Between(0, most_dims), 1, largest));
    places[i] = Permutation(sizes.count);
    operands[i] = Leaf(dims_select(sizes, dims_inverse(places[i])));
  }
  const HloDotDims dims = {
      dims_slice(places[0], 0, batch.count), dims_slice(places[0], batch.count, shared),
      dims_slice(places[1], 0, batch.count), dims_slice(places[1], batch.count, shared)};
  return hlo_dot(b_, operands[0], operands[1], &dims);
}

Hlo *RandomGraph::Convolution(HloType type, int most_channels) {
  type_ = type;
  const int spatial = Between(0, 3), rank = spatial + 2, channels = Between(1, most_channels);
  const auto layout = [&] { return Between(0, 1) ? Permutation(rank) : dims_range(0, rank); };
  HloConvolution c = {layout(), layout(), layout(), Window(spatial, spatial == 1 ? 11 : 3), 1, 1};
  (Between(0, 3) ? c.feature_groups : c.batch_groups) = Between(1, 3);
  Dims input = dims_insert(List(spatial, 1, 5), 0, c.batch_groups * Between(1, 2));
  dims_push(&input, c.feature_groups * channels);
  const int64_t features = c.feature_groups * c.batch_groups * Between(1, most_channels);
  const Dims kernel = dims_concat(c.window.sizes, MakeDims({channels, features}));
  Hlo *x = Leaf(dims_select(input, dims_inverse(c.input_layout)));
  return hlo_convolution(b_, x, Leaf(dims_select(kernel, dims_inverse(c.kernel_layout))), &c);
}
