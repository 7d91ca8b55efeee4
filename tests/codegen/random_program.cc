#include "tests/codegen/random_program.h"

#include <cmath>
#include <utility>

namespace {

bool IsFloat(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_FLOAT); }

std::vector<Hlo *> Scalars(HloBuilder *b, const std::vector<HloType> &types) {
  std::vector<Hlo *> parameters;
  parameters.reserve(types.size());
  for (const HloType type : types)
    parameters.push_back(hlo_parameter(b, hlo_array_shape(type, {})));
  return parameters;
}

}  // namespace

HloLiteral *RandomProgram::Values(const HloShape &shape, double low, double high) {
  HloLiteral *literal = RandomGraph::Values(shape, low, high);
  for (int64_t i = 0; i < dims_product(shape.dims); ++i) {
    double value = std::round(hlo_literal_get_double(literal, i));
    if (has_extremes_ && Between(0, 15) == 0) {
      value = OneOf<double>({INFINITY, -INFINITY, NAN, -1, 0.5, 64, 3e9, -1e19});
    }
    hlo_literal_set_double(literal, i, value);
  }
  return literal;
}

HloType RandomProgram::AnyType() {
  return OneOf({HLO_PRED, HLO_S8, HLO_S16, HLO_S32, HLO_S64, HLO_U8, HLO_U16, HLO_U32, HLO_U64,
                HLO_F16, HLO_BF16, HLO_F32, HLO_F32, HLO_F32, HLO_F64});
}

Hlo *RandomProgram::LeafOf(HloType type, Dims sizes) {
  type_ = type;
  return Leaf(sizes);
}

// In the shape of x: an earlier value if one fits, so that values have several users.
Hlo *RandomProgram::Partner(Hlo *x, const std::vector<Hlo *> &values) {
  Hlo *earlier = Any(values);
  if (hlo_element_count(earlier) != hlo_element_count(x)) return LeafOf(hlo_type(x), hlo_dims(x));
  return hlo_convert(b_, hlo_reshape(b_, earlier, hlo_dims(x)), hlo_type(x));
}

// Many are out of range.
Hlo *RandomProgram::Starts(Dims sizes) {
  return LeafOf(OneOf({HLO_S32, HLO_S32, HLO_S64, HLO_U8, HLO_S8, HLO_U64}), sizes);
}

Hlo *RandomProgram::Summable(Hlo *x) {
  if (!IsFloat(x)) return hlo_type(x) == HLO_PRED ? hlo_convert(b_, x, HLO_S32) : x;
  x = hlo_convert(b_, x, hlo_type_widened(hlo_type(x)));
  return hlo_unary(b_, HLO_FLOOR, hlo_clamp(b_, hlo_like(b_, x, -3), x, hlo_like(b_, x, 3)));
}

Hlo *RandomProgram::First() {
  const HloType type =
      OneOf({HLO_F32, HLO_F32, HLO_F32, HLO_F64, HLO_S32, HLO_S8, HLO_BF16, HLO_F16});
  const int kind = Between(0, 39);
  has_extremes_ = kind > 14 && Between(0, 1);
  if (kind < 6) return Dot(type, OneOf({3, 20, 70}));
  if (kind < 12) return Convolution(type, OneOf({2, 2, 9}));
  if (kind < 14) return hlo_get_tuple_element(b_, ControlFlow(), kState);
  // Large enough to be shared among threads.
  if (kind == 14) return LeafOf(type, MakeDims({Between(2, 300), Between(300, 700)}));
  Dims sizes = List(Between(0, 3), 1, 5);
  if (Between(0, 9) > 0) sizes = dims_insert(sizes, Between(0, sizes.count), Between(1, 70));
  return LeafOf(AnyType(), sizes);
}

Hlo *RandomProgram::Unary(Hlo *x) {
  if (hlo_type(x) == HLO_PRED) return hlo_not(b_, x);
  if (!IsFloat(x)) {
    return hlo_unary(
        b_, OneOf({HLO_ABS, HLO_NEGATE, HLO_SIGN, HLO_NOT, HLO_POPCNT, HLO_COUNT_LEADING_ZEROS}),
        x);
  }
  return hlo_unary(b_,
                   OneOf({HLO_ABS, HLO_NEGATE, HLO_SIGN, HLO_FLOOR, HLO_CEIL, HLO_SQRT,
                          HLO_IS_FINITE, HLO_ROUND_NEAREST_EVEN, HLO_ROUND_NEAREST_AFZ}),
                   x);
}

Hlo *RandomProgram::Binary(Hlo *x, Hlo *y) {
  if (Between(0, 4) == 0) {
    return hlo_select(b_, hlo_compare(b_, static_cast<HloDirection>(Between(0, 5)), x, y), x,
                      LeafOf(hlo_type(x), hlo_dims(x)));
  }
  if (hlo_type(x) == HLO_PRED) return hlo_binary(b_, OneOf({HLO_AND, HLO_OR, HLO_XOR}), x, y);
  if (Between(0, 2) > 0) {
    return hlo_binary(b_, OneOf({HLO_ADD, HLO_SUBTRACT, HLO_MULTIPLY, HLO_MAXIMUM, HLO_MINIMUM}), x,
                      y);
  }
  // The sign of a zero sum or maximum is open, so a float is not divided by one.
  if (IsFloat(x)) return hlo_binary(b_, OneOf({HLO_DIVIDE, HLO_REMAINDER}), x, hlo_abs(b_, y));
  return hlo_binary(b_,
                    OneOf({HLO_DIVIDE, HLO_REMAINDER, HLO_POWER, HLO_AND, HLO_OR, HLO_XOR,
                           HLO_SHIFT_LEFT, HLO_SHIFT_RIGHT_LOGICAL, HLO_SHIFT_RIGHT_ARITHMETIC}),
                    x, y);
}

Hlo *RandomProgram::Reduction(Hlo *x) {
  const HloOpcode opcode = OneOf({HLO_ADD, HLO_ADD, HLO_MAXIMUM, HLO_MINIMUM});
  if (opcode == HLO_ADD || hlo_type(x) == HLO_PRED) x = Summable(x);
  if (hlo_rank(x) > 0 && Between(0, 4) == 0) {
    Hlo *initial =
        Between(0, 1) ? hlo_identity_of(b_, opcode, hlo_type(x)) : hlo_scalar(b_, hlo_type(x), 1);
    HloComputation *reducer = hlo_reducer(b_, opcode, hlo_type(x));
    return hlo_reduce_prefix(b_, &x, &initial, 1, Between(0, hlo_rank(x) - 1), reducer);
  }
  const bool fits_windows = hlo_element_count(x) > 0 && hlo_element_count(x) <= 300;
  if (Between(0, 2) > 0 || !fits_windows)
    return hlo_reduce_with(b_, opcode, x, Subset(hlo_rank(x)));
  const HloWindow window = Window(hlo_rank(x), 1);
  return hlo_reduce_window_with(b_, opcode, x, &window);
}

Hlo *RandomProgram::ArgMax(Hlo *x, int dimension) {
  x = hlo_convert(b_, x, HLO_S32);
  HloBuilder b = hlo_nested_builder(b_, "arg_max");
  const std::vector<Hlo *> p = Scalars(&b, {HLO_S32, HLO_S32, HLO_S32, HLO_S32});
  Hlo *is_tied_and_first =
      hlo_and(&b, hlo_compare(&b, HLO_EQ, p[0], p[2]), hlo_compare(&b, HLO_LT, p[1], p[3]));
  Hlo *stays = hlo_or(&b, hlo_compare(&b, HLO_GT, p[0], p[2]), is_tied_and_first);
  Hlo *best[] = {hlo_select(&b, stays, p[0], p[2]), hlo_select(&b, stays, p[1], p[3])};
  Hlo *operands[] = {x, hlo_iota(b_, HLO_S32, hlo_dims(x), dimension)};
  Hlo *initial[] = {hlo_lowest(b_, HLO_S32), hlo_highest(b_, HLO_S32)};
  Hlo *both = hlo_reduce(b_, operands, initial, 2, MakeDims({dimension}),
                         hlo_finish(&b, hlo_tuple(&b, best, 2)));
  return hlo_get_tuple_element(b_, both, Between(0, 1));
}

// By keys that tie often, which shows whether it is stable.
Hlo *RandomProgram::Sort(Hlo *x, int dimension) {
  HloBuilder b = hlo_nested_builder(b_, "before");
  const std::vector<Hlo *> p = Scalars(&b, {HLO_S16, HLO_S16, hlo_type(x), hlo_type(x)});
  HloComputation *before = hlo_finish(&b, hlo_compare(&b, OneOf({HLO_LT, HLO_GT}), p[0], p[1]));
  Hlo *operands[] = {LeafOf(HLO_S16, hlo_dims(x)), x};
  return hlo_get_tuple_element(b_, hlo_sort(b_, operands, 2, dimension, before), 1);
}

Hlo *RandomProgram::Scatter(Hlo *x, int dimension) {
  x = Summable(x);
  const int count = Between(1, 6), rank = hlo_rank(x);
  const bool has_extent = Between(0, 2) == 0;
  Dims sizes = dims_erase(hlo_dims(x), dimension);
  if (has_extent)
    sizes = dims_insert(sizes, dimension, Between(1, static_cast<int>(hlo_dim(x, dimension))));
  const HloIndexing indexing = {dims_range(1, has_extent ? rank + 1 : rank),
                                has_extent ? Dims{} : MakeDims({dimension}),
                                MakeDims({dimension}),
                                1,
                                {}};
  Hlo *updates = Summable(LeafOf(hlo_type(x), dims_insert(sizes, 0, count)));
  return hlo_scatter(b_, x, Starts(MakeDims({count})), updates,
                     hlo_reducer(b_, OneOf({HLO_ADD, HLO_MAXIMUM, HLO_SUBTRACT}), hlo_type(x)),
                     &indexing);
}

Hlo *RandomProgram::Indexing(Hlo *x) {
  if (hlo_rank(x) == 0) return x;
  const int d = Between(0, hlo_rank(x) - 1), size = Between(1, static_cast<int>(hlo_dim(x, d)));
  Dims part = hlo_dims(x);
  part.at[d] = size;
  switch (Between(0, 5)) {
    case 0:
      return hlo_dynamic_slice_in_dim(b_, x, d, Starts({}), size);
    case 1: {
      Hlo *update = LeafOf(hlo_type(x), part);
      return hlo_dynamic_update_in_dim(b_, x, update, d, Starts({}));
    }
    case 2:
      return hlo_take(b_, x, Starts(List(Between(0, 2), 1, 3)), d);
    case 3:
      return Scatter(x, d);
    case 4:
      return Sort(x, d);
    default:
      return ArgMax(x, d);
  }
}

Hlo *RandomProgram::Rearrange(Hlo *x, Hlo *y) {
  const int rank = hlo_rank(x), d = Between(0, rank);
  Hlo *parts[] = {x, y, x};
  type_ = hlo_type(x);
  switch (Between(0, 6)) {
    case 0:
      return Reshape(x);
    case 1:
      return hlo_transpose(b_, x, Permutation(rank));
    case 2:
      return Slice(x);
    case 3:
      return Pad(x);
    case 4:
      return hlo_reverse(b_, x, Subset(rank));
    case 5:
      return Broadcast(x, d, 5);
    default:
      return d < rank ? hlo_concatenate(b_, parts, Between(2, 3), d) : x;
  }
}

// Inside a callee: two values in the shape of x and y, which may be x and y themselves, or swapped.
std::vector<Hlo *> RandomProgram::Continue(HloBuilder *callee, Hlo *x, Hlo *y, int depth) {
  HloBuilder *outer = std::exchange(b_, callee);
  const bool could_add_parameters = std::exchange(may_add_parameters_, false);
  std::vector<Hlo *> values = {y, x};
  for (int i = Between(1, 3); i > 0; --i) {
    Hlo *next = Between(0, 3) == 0 ? Patch(values.back(), Any(values)) : Next(values, depth + 1);
    if (hlo_element_count(next) != hlo_element_count(x)) continue;
    values.push_back(hlo_convert(b_, hlo_reshape(b_, next, hlo_dims(x)), hlo_type(x)));
  }
  may_add_parameters_ = could_add_parameters;
  b_ = outer;
  return {values.back(), Any(values)};
}

// Writes a little of y into x, perhaps only under a condition. Both may be read again afterwards.
Hlo *RandomProgram::Patch(Hlo *x, Hlo *y) {
  if (hlo_rank(x) == 0) return x;
  const int d = Between(0, hlo_rank(x) - 1);
  Hlo *part = Between(0, 1) ? hlo_slice_in_dim(b_, y, d, 0, 1)
                            : hlo_dynamic_slice_in_dim(b_, y, d, Starts({}), 1);
  Hlo *patched = hlo_dynamic_update_in_dim(b_, x, part, d, Starts({}));
  if (Between(0, 1)) return patched;
  Hlo *first = hlo_slice_in_dim(b_, hlo_reshape(b_, y, MakeDims({hlo_element_count(y)})), 0, 0, 1);
  return hlo_select(b_, hlo_convert(b_, first, HLO_PRED), patched, x);
}

// Each branch has x and y, so one may overwrite what another would have read.
Hlo *RandomProgram::Branch(Hlo *x, Hlo *y, int depth) {
  Hlo *both[] = {x, y};
  Hlo *argument = hlo_tuple(b_, both, 2);
  std::vector<HloComputation *> branches(Between(2, 3));
  for (HloComputation *&branch : branches) {
    HloBuilder b = hlo_nested_builder(b_, "branch");
    Hlo *parameter = hlo_parameter(&b, argument->shape);
    for (int i = 0; i < 2; ++i) both[i] = hlo_get_tuple_element(&b, parameter, i);
    branch = hlo_finish(&b, hlo_tuple(&b, Continue(&b, both[0], both[1], depth).data(), 2));
  }
  Hlo *flat = hlo_reshape(b_, y, MakeDims({hlo_element_count(y)}));
  Hlo *selector =
      hlo_convert(b_, hlo_reshape(b_, hlo_slice_in_dim(b_, flat, 0, 0, 1), {}), HLO_S32);
  const std::vector<Hlo *> arguments(branches.size(), argument);
  Hlo *chosen = hlo_conditional(b_, selector, branches.data(), arguments.data(),
                                static_cast<int>(branches.size()));
  for (int i = 0; i < 2; ++i) both[i] = hlo_get_tuple_element(b_, chosen, i);
  return Between(0, 1) ? both[0] : Patch(both[0], both[1]);
}

// A loop that carries x and y, and may swap them.
Hlo *RandomProgram::Repeat(Hlo *x, Hlo *y, int depth) {
  HloBuilder *outer = b_;
  Hlo *limit = hlo_convert(outer, LeafOf(HLO_S8, {}), HLO_S32);
  Hlo *state[] = {x, y, hlo_min(outer, limit, hlo_like(outer, limit, 3))};
  Hlo *initial = hlo_tuple(outer, state, 3);
  HloBuilder test = hlo_nested_builder(outer, "test"), body = hlo_nested_builder(outer, "body");
  Hlo *left = hlo_get_tuple_element(&test, hlo_parameter(&test, initial->shape), 2);
  hlo_finish(&test, hlo_compare(&test, HLO_GT, left, hlo_like(&test, left, 0)));

  Hlo *parameter = hlo_parameter(&body, initial->shape);
  for (int i = 0; i < 3; ++i) state[i] = hlo_get_tuple_element(&body, parameter, i);
  std::vector<Hlo *> next = Continue(&body, state[0], state[1], depth);
  next.push_back(hlo_sub(&body, state[2], hlo_like(&body, state[2], 1)));
  hlo_finish(&body, hlo_tuple(&body, next.data(), 3));
  return hlo_get_tuple_element(b_, hlo_while(b_, initial, test.computation, body.computation),
                               Between(0, 1));
}

Hlo *RandomProgram::Next(const std::vector<Hlo *> &values, int depth) {
  Hlo *x = Between(0, 4) > 0 ? values.back() : Any(values);
  if (hlo_element_count(x) == 0) return Reduction(x);
  const bool may_grow = hlo_element_count(x) <= 2000 && hlo_rank(x) <= 5;
  switch (Between(0, may_grow ? 14 : 6)) {
    case 0:
      return Unary(x);
    case 1:
      return hlo_convert(b_, x, AnyType());
    case 2:
    case 3:
    case 4:
      return Binary(x, Partner(x, values));
    case 5:
      return Reduction(x);
    case 6:
      return hlo_transpose(b_, x, Permutation(hlo_rank(x)));
    case 7:
    case 8:
      return Indexing(x);
    case 9:
      return depth < 2 ? Repeat(x, Partner(x, values), depth) : x;
    case 10:
      return depth < 2 ? Branch(x, Partner(x, values), depth) : x;
    default:
      return Rearrange(x, Partner(x, values));
  }
}

Hlo *RandomProgram::Build() {
  std::vector<Hlo *> values = {First()};
  for (int i = Between(1, 12); i > 0; --i) values.push_back(Next(values, 0));
  Hlo *results[] = {values.back(), Any(values), Any(values)};
  return hlo_tuple(b_, results, Between(1, 3));
}

Hlo *RandomProgram::BuildLoop() {
  Hlo *x = First();
  Hlo *result = hlo_element_count(x) > 0 ? Repeat(x, Partner(x, {x}), 1) : x;
  return hlo_tuple(b_, &result, 1);
}
