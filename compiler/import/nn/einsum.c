#include "compiler/import/nn/einsum.h"

#include <ctype.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/sizes.h"

// Letters label themselves. The dimensions of an ellipsis are -1, -2, ... from its end, so that
// they line up for broadcasting.
typedef struct Term {
  Hlo *value;
  Dims labels;
} Term;

static bool has_label(Dims labels, int64_t label) { return dims_find(labels, label) >= 0; }

static Dims positions_of(Dims wanted, Dims labels) {
  Dims positions = NO_DIMS;
  for (int i = 0; i < wanted.count; i++) dims_push(&positions, dims_find(labels, wanted.at[i]));
  return positions;
}

static int count_letters(const char *subscripts, const char *end) {
  int count = 0;
  for (const char *c = subscripts; c < end; c++) count += *c != '.' && *c != ' ';
  return count;
}

static Dims parse_labels(HloBuilder *b, const char *subscripts, const char *end, int ellipsis) {
  Dims labels = NO_DIMS;
  for (const char *c = subscripts; c < end; c++) {
    if (strncmp(c, "...", 3) == 0) {
      labels = dims_concat(labels, dims_range(-ellipsis, 0));
      c += 2;
    } else if (isalnum((unsigned char)*c)) {
      dims_push(&labels, *c);
    } else if (*c != ' ') {
      hlo_fail(b, "unexpected '%c' in the equation", *c);
    }
  }
  if (labels.overflowed) hlo_fail(b, "the equation has more than %d dimensions", HLO_MAX_RANK);
  return labels;
}

// Raises `ellipsis` to the number of dimensions that this term's ellipsis stands for.
static Term parse_term(HloBuilder *b, Hlo *x, const char *begin, const char *end, int *ellipsis) {
  int unnamed = hlo_rank(x) - count_letters(begin, end);
  if (unnamed < 0) unnamed = 0;
  if (unnamed > *ellipsis) *ellipsis = unnamed;
  Term term = {x, parse_labels(b, begin, end, unnamed)};
  if (term.labels.count != hlo_rank(x)) {
    hlo_fail(b, "an input of rank %d does not fit the subscripts '%.*s'", hlo_rank(x),
             (int)(end - begin), begin);
  }
  return term;
}

static Hlo *zero_off_diagonal(HloBuilder *b, Hlo *x, int first, int second) {
  Hlo *on_diagonal = hlo_compare(b, HLO_EQ, hlo_iota(b, HLO_S32, hlo_dims(x), first),
                                 hlo_iota(b, HLO_S32, hlo_dims(x), second));
  return hlo_keep_where(b, on_diagonal, x);
}

static Term sum_out(HloBuilder *b, Term term, int position) {
  return (Term){hlo_reduce_with(b, HLO_ADD, term.value, DIMS(position)),
                dims_erase(term.labels, position)};
}

static Term take_diagonals(HloBuilder *b, Term term) {
  for (int i = term.labels.count - 1; i > 0; i--) {
    int first = dims_find(term.labels, term.labels.at[i]);
    if (first == i) continue;
    if (sized_dimension(term.value, first) != sized_dimension(term.value, i))
      hlo_fail(b, "dimensions %d and %d share a subscript, so they must share a size", first, i);
    if (hlo_dim(term.value, first) != hlo_dim(term.value, i)) {
      hlo_fail(b, "dimensions %d and %d share a subscript but differ in size", first, i);
    }
    term.value = zero_off_diagonal(b, term.value, first, i);
    term = sum_out(b, term, i);
  }
  return term;
}

// A dimension of size 1 that would be broadcast is dropped, so that the other's becomes a free one.
static Term drop_broadcast_dimensions(HloBuilder *b, Term term, Term other, bool even_letters) {
  for (int i = term.labels.count - 1; i >= 0; i--) {
    int match = dims_find(other.labels, term.labels.at[i]);
    if ((term.labels.at[i] >= 0 && !even_letters) || match < 0) continue;
    if (hlo_dim(term.value, i) != 1 || hlo_dim(other.value, match) == 1) continue;
    term = (Term){hlo_reshape(b, term.value, dims_erase(hlo_dims(term.value), i)),
                  dims_erase(term.labels, i)};
  }
  return term;
}

static Term sum_unneeded(HloBuilder *b, Term term, Dims other, Dims output) {
  for (int i = term.labels.count - 1; i >= 0; i--) {
    int64_t label = term.labels.at[i];
    if (!has_label(other, label) && !has_label(output, label)) term = sum_out(b, term, i);
  }
  return term;
}

static Term contract(HloBuilder *b, Term lhs, Term rhs, Dims output) {
  Dims batch = NO_DIMS, contracted = NO_DIMS, kept = NO_DIMS;
  for (int i = 0; i < lhs.labels.count; i++) {
    int64_t label = lhs.labels.at[i];
    int match = dims_find(rhs.labels, label);
    if (match >= 0) sized_match(b, &lhs.value, i, &rhs.value, match);
    if (match >= 0 && hlo_dim(lhs.value, i) != hlo_dim(rhs.value, match)) {
      hlo_fail(b, "the inputs must agree in size where one has %lld and the other %lld",
               (long long)hlo_dim(lhs.value, i), (long long)hlo_dim(rhs.value, match));
    }
    dims_push(match < 0 ? &kept : has_label(output, label) ? &batch : &contracted, label);
  }
  for (int i = 0; i < rhs.labels.count; i++) {
    if (!has_label(lhs.labels, rhs.labels.at[i])) dims_push(&kept, rhs.labels.at[i]);
  }
  HloDotDims dims = {.lhs_batch = positions_of(batch, lhs.labels),
                     .lhs_contracting = positions_of(contracted, lhs.labels),
                     .rhs_batch = positions_of(batch, rhs.labels),
                     .rhs_contracting = positions_of(contracted, rhs.labels)};
  return (Term){hlo_at_default_precision(hlo_dot(b, lhs.value, rhs.value, &dims)),
                dims_concat(batch, kept)};
}

static Term multiply(HloBuilder *b, Term lhs, Term rhs, Dims output, bool broadcasts_letters) {
  lhs = drop_broadcast_dimensions(b, lhs, rhs, broadcasts_letters);
  rhs = drop_broadcast_dimensions(b, rhs, lhs, broadcasts_letters);
  lhs = sum_unneeded(b, lhs, rhs.labels, output);
  rhs = sum_unneeded(b, rhs, lhs.labels, output);
  return contract(b, lhs, rhs, output);
}

// A label that the output repeats is spread along a diagonal.
static Hlo *arrange_output(HloBuilder *b, Term term, Dims output) {
  Dims firsts = NO_DIMS;
  for (int i = 0; i < output.count; i++) {
    if (!has_label(term.labels, output.at[i])) {
      return hlo_fail(b, "the output's subscript '%c' is in no input", (char)output.at[i]);
    }
    if (dims_find(output, output.at[i]) == i) dims_push(&firsts, i);
  }
  Dims sources = positions_of(output, term.labels);
  Hlo *result = hlo_broadcast(b, hlo_transpose(b, term.value, dims_select(sources, firsts)),
                              dims_select(hlo_dims(term.value), sources), firsts);
  for (int i = 0; i < output.count; i++) {
    int first = dims_find(output, output.at[i]);
    if (first == i) continue;
    result = sized_attach(b, result, i, sized_dimension(result, first));
    result = zero_off_diagonal(b, result, first, i);
  }
  return result;
}

Hlo *nn_einsum(HloBuilder *b, const char *equation, Hlo *x, Hlo *y) {
  const char *arrow = strstr(equation, "->"), *comma = strchr(equation, ',');
  if (!arrow || !comma != !y || (comma && comma > arrow)) {
    return hlo_fail(b, "'%s' is not an equation of %d inputs", equation, y ? 2 : 1);
  }
  int ellipsis = 0;
  Term lhs = parse_term(b, x, equation, y ? comma : arrow, &ellipsis);
  Term rhs = y ? parse_term(b, y, comma + 1, arrow, &ellipsis) : (Term){0};
  Dims output = parse_labels(b, arrow + 2, arrow + strlen(arrow), ellipsis);
  if (hlo_failed(b)) return x;

  lhs = take_diagonals(b, lhs);
  if (!y) return arrange_output(b, sum_unneeded(b, lhs, NO_DIMS, output), output);
  Term product = multiply(b, lhs, take_diagonals(b, rhs), output, false);
  return hlo_failed(b) ? x : arrange_output(b, product, output);
}

// The ellipsis, and then the letters that occur once, in order.
static Dims implied_output(const char *equation, int ellipsis) {
  Dims output = dims_range(-ellipsis, 0);
  for (int letter = 'A'; letter <= 'z'; letter++) {
    const char *first = strchr(equation, letter);
    if (first && first == strrchr(equation, letter)) dims_push(&output, letter);
  }
  return output;
}

// Those labels of terms[0] and terms[1] that the output or a later term has.
static Dims labels_needed_later(const Term *terms, int count, Dims output) {
  Dims needed = NO_DIMS;
  for (int t = 0; t < 2; t++) {
    for (int i = 0; i < terms[t].labels.count; i++) {
      int64_t label = terms[t].labels.at[i];
      bool is_needed = has_label(output, label);
      for (int later = 2; later < count; later++)
        is_needed |= has_label(terms[later].labels, label);
      if (is_needed && !has_label(needed, label)) dims_push(&needed, label);
    }
  }
  return needed;
}

Hlo *nn_general_einsum(HloBuilder *b, const char *equation, Hlo *const *inputs, int count) {
  const char *arrow = strstr(equation, "->"), *end = arrow ? arrow : equation + strlen(equation);
  Term *terms = ARENA_ARRAY(b->arena, Term, count);
  int ellipsis = 0, parsed = 0;
  const char *begin = equation;
  for (; parsed < count && begin <= end; parsed++) {
    const char *comma = memchr(begin, ',', (size_t)(end - begin)), *stop = comma ? comma : end;
    terms[parsed] = parse_term(b, inputs[parsed], begin, stop, &ellipsis);
    begin = stop + 1;
  }
  if (parsed < count || begin <= end) {
    return hlo_fail(b, "'%s' is not an equation of %d inputs", equation, count);
  }
  Dims output = arrow ? parse_labels(b, arrow + 2, arrow + strlen(arrow), ellipsis)
                      : implied_output(equation, ellipsis);
  for (int i = 0; i < count && !hlo_failed(b); i++) terms[i] = take_diagonals(b, terms[i]);
  for (; count > 1 && !hlo_failed(b); terms++, count--) {
    Dims needed = labels_needed_later(terms, count, output);
    if (needed.overflowed)
      return hlo_fail(b, "a product has more than %d dimensions", HLO_MAX_RANK);
    terms[1] = multiply(b, terms[0], terms[1], needed, true);
  }
  if (output.overflowed) hlo_fail(b, "the equation has more than %d dimensions", HLO_MAX_RANK);
  if (hlo_failed(b)) return inputs[0];
  return arrange_output(b, sum_unneeded(b, terms[0], NO_DIMS, output), output);
}

Hlo *nn_matrix_product(HloBuilder *b, Hlo *x, bool transpose_x, Hlo *y, bool transpose_y) {
  if (hlo_rank(x) < 2 || hlo_rank(y) < 2) return hlo_fail(b, "both inputs must be matrices");
  const char *equation = arena_printf(b->arena, "...%s,...%s->...mn", transpose_x ? "km" : "mk",
                                      transpose_y ? "nk" : "kn");
  return nn_einsum(b, equation, x, y);
}
