// A reshape keeps the real elements in row-major order, and the spare ones lie between them. So it
// is only a new view where no dimension that varies is merged with or split from an earlier one.
// Anywhere else the elements are gathered into their new places.
//
// The dimensions are first cut into groups that have equal numbers of elements before and after.
#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/import/sizes/tracker.h"

// Without the dimensions that are always 1.
typedef struct Lengths {
  int count;
  SizedLength at[HLO_MAX_RANK];
} Lengths;

static void add_length(Lengths *lengths, SizedLength length) {
  if (length.capacity != 1) lengths->at[lengths->count++] = length;
}

static Lengths lengths_of(const Hlo *x) {
  Lengths lengths = {0};
  for (int d = 0; d < hlo_rank(x); d++)
    add_length(&lengths, (SizedLength){hlo_dim(x, d), sized_dimension(x, d), NULL});
  return lengths;
}

static Lengths part_of(const Lengths *lengths, int begin, int end) {
  Lengths part = {0};
  for (int i = begin; i < end; i++) add_length(&part, lengths->at[i]);
  return part;
}

static Dims capacities(const Lengths *lengths) {
  Dims dims = NO_DIMS;
  for (int i = 0; i < lengths->count; i++) dims_push(&dims, lengths->at[i].capacity);
  return dims;
}

static Hlo *size_of(HloBuilder *b, SizedLength length) {
  return length.size ? length.size : size_constant(b, length.capacity);
}

static Hlo *product(HloBuilder *b, const Lengths *lengths, int begin, int end) {
  Hlo *total = size_constant(b, 1);
  for (int i = begin; i < end; i++) total = hlo_mul(b, total, size_of(b, lengths->at[i]));
  return total;
}

static bool has_gaps(const Lengths *group) {
  for (int i = 1; i < group->count; i++) {
    if (group->at[i].size) return true;
  }
  return false;
}

// The real elements of a group are all in this many of its first ones.
static Hlo *reach(HloBuilder *b, const Lengths *group) {
  const int64_t pitch = dims_product(dims_erase(capacities(group), 0));
  Hlo *size = hlo_binary_int(b, HLO_MULTIPLY, size_of(b, group->at[0]), pitch);
  return analysis_canonical(tracker_of(b)->analysis, b, size);
}

// For each element of the group `to`, its position among those of `from`, spare ones included.
static Hlo *sources(HloBuilder *b, const Lengths *from, const Lengths *to) {
  const Dims grid = to->count > 0 ? capacities(to) : DIMS(1),
             pitches = dims_strides(capacities(from));
  Hlo *rest = hlo_iota(b, HLO_S32, grid, 0);
  for (int d = 1; d < to->count; d++) {
    rest = hlo_mul(b, rest, hlo_convert(b, size_of(b, to->at[d]), HLO_S32));
    rest = hlo_add(b, rest, hlo_iota(b, HLO_S32, grid, d));
  }
  if (!has_gaps(from)) return rest;
  Hlo *position = NULL;
  for (int d = from->count - 1; d >= 0; d--) {
    Hlo *digit = rest;
    if (d > 0) {
      Hlo *size = hlo_convert(b, at_least(b, size_of(b, from->at[d]), 1), HLO_S32);
      rest = hlo_div(b, rest, size);
      digit = hlo_sub(b, digit, hlo_mul(b, rest, size));
    }
    digit = hlo_binary_int(b, HLO_MULTIPLY, digit, pitches.at[d]);
    position = position ? hlo_add(b, position, digit) : digit;
  }
  return position;
}

// x is bare, and has the group's dimensions from `first` on.
static Hlo *reshape_group(HloBuilder *b, Hlo *x, int first, const Lengths *from,
                          const Lengths *to) {
  const Dims before = dims_slice(hlo_dims(x), 0, first);
  const Dims after = dims_slice(hlo_dims(x), first + from->count, hlo_rank(x));
  const int64_t had = dims_product(capacities(from)), wanted = dims_product(capacities(to));
  x = hlo_reshape(b, x, dims_concat(before, dims_insert(after, 0, had)));
  if ((!has_gaps(from) && !has_gaps(to)) || had == 0 || wanted == 0) {
    x = with_capacity(b, x, first, wanted);
  } else if (had > INT32_MAX || wanted > INT32_MAX) {
    return hlo_fail(b, "with the greatest sizes, it has too many elements");
  } else {
    if (from->count > 0 && from->at[0].size) x = sized_attach(b, x, first, reach(b, from));
    x = hlo_take(b, x, sources(b, from, to), first);
  }
  return hlo_reshape(b, x, dims_concat(before, dims_concat(capacities(to), after)));
}

// Moves the ends of a group past the first place where it has as many elements on both sides.
static void find_group_ends(HloBuilder *b, const Lengths *from, const Lengths *to,
                            const int *begins, int *ends) {
  for (ends[0] = begins[0] + 1; ends[0] <= from->count; ends[0]++) {
    Hlo *count = product(b, from, begins[0], ends[0]);
    for (ends[1] = begins[1] + 1; ends[1] <= to->count; ends[1]++) {
      if (are_same_size(b, count, product(b, to, begins[1], ends[1]))) return;
    }
  }
  ends[0] = from->count;
  ends[1] = to->count;
}

static bool is_same_length(HloBuilder *b, SizedLength x, SizedLength y) {
  return x.capacity == y.capacity && are_same_size(b, size_of(b, x), size_of(b, y));
}

static Hlo *reshape_lengths(HloBuilder *b, Hlo *x, Lengths from, Lengths to) {
  x = hlo_reshape(b, sized_bare(b, x), capacities(&from));
  while (from.count > 0 && to.count > 0 &&
         is_same_length(b, from.at[from.count - 1], to.at[to.count - 1])) {
    from.count--;
    to.count--;
  }
  for (int begins[2] = {0}, ends[2] = {0}; begins[0] < from.count || begins[1] < to.count;) {
    find_group_ends(b, &from, &to, begins, ends);
    const Lengths had = part_of(&from, begins[0], ends[0]),
                  wanted = part_of(&to, begins[1], ends[1]);
    x = reshape_group(b, x, begins[1], &had, &wanted);
    begins[0] = ends[0];
    begins[1] = ends[1];
  }
  return x;
}

Hlo *sized_reshape(HloBuilder *b, Hlo *x, Hlo *shape, bool copies_zeros) {
  const int rank = sized_check_vector(b, shape);
  Hlo *total = sized_count(b, x, dims_range(0, hlo_rank(x))), *known = size_constant(b, 1);
  SizedLength lengths[HLO_MAX_RANK] = {0};
  int open = -1;
  for (int d = 0; d < rank; d++) {
    Hlo *size = sized_entry(b, shape, d);
    if (open < 0 && size_is(b, size, -1)) {
      open = d;
      continue;
    }
    if (copies_zeros && d < hlo_rank(x) && size_is(b, size, 0)) size = sized_size(b, x, d);
    lengths[d] = sized_length(b, size);
    known = hlo_mul(b, known, size_of(b, lengths[d]));
  }
  if (open >= 0 && size_is(b, known, 0)) return hlo_fail(b, "-1 stands for no size beside a 0");
  if (open >= 0) {
    lengths[open] = derived_length(b, at_least(b, hlo_div(b, total, known), 0));
    known = hlo_mul(b, known, size_of(b, lengths[open]));
  }
  Hlo *fault = fault_unless(b, hlo_compare(b, HLO_EQ, known, total), KILN_SIZES_DO_NOT_FIT);
  if (hlo_failed(b)) return x;
  Lengths to = {0};
  Dims dims = NO_DIMS;
  HloSizes sizes = {0};
  for (int d = 0; d < rank; d++) {
    add_length(&to, lengths[d]);
    dims_push(&dims, lengths[d].capacity);
    sizes.at[d] = lengths[d].size;
  }
  const int last = hlo_rank(x) - 1;
  if (rank > 0 && sized_dimension(x, last) && sizes.at[rank - 1] == sized_dimension(x, last) &&
      dims.at[rank - 1] == hlo_dim(x, last))
    move_size(&sizes, rank - 1, x->sizes, last);
  x = with_sizes(b, hlo_reshape(b, reshape_lengths(b, x, lengths_of(x), to), dims), &sizes);
  for (int d = 0; d < rank; d++) x = checked(b, x, lengths[d].fault);
  return checked(b, x, fault);
}

// A formula's reshape has only capacities. A dimension that varies must stay whole, or be the first
// of those that it is merged with.
Hlo *size_reshape(HloBuilder *b, const Hlo *prototype, Hlo **operands) {
  const Hlo *x = operands[0];
  const Dims from = hlo_dims(x), to = prototype->shape.dims;
  HloSizes sizes = {0};
  for (int d = 0, e = 0; d < from.count; d++) {
    if (!sized_dimension(x, d)) continue;
    const int64_t outer = dims_product(dims_slice(from, 0, d));
    while (e < to.count && (to.at[e] == 1 || dims_product(dims_slice(to, 0, e)) < outer)) e++;
    if (e == to.count || dims_product(dims_slice(to, 0, e)) != outer ||
        to.at[e] % from.at[d] != 0 || (outer == 0 && to.at[e] != from.at[d]))
      return refuse_sized(b, x, d);
    move_size(&sizes, e, x->sizes, d);
    if (to.at[e] > from.at[d]) {
      sizes.at[e] =
          derived_length(b, hlo_binary_int(b, HLO_MULTIPLY, sizes.at[e], to.at[e] / from.at[d]))
              .size;
    }
    e++;
  }
  return build_with_sizes(b, prototype, operands, &sizes);
}
