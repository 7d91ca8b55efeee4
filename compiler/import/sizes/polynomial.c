#include "compiler/import/sizes/polynomial.h"

#include <string.h>

Polynomial polynomial_constant(int64_t value) {
  return (Polynomial){.count = value != 0, .at[0].coefficient = value};
}

Polynomial polynomial_unknown(int32_t number) {
  return (Polynomial){.count = 1, .at[0] = {1, {number}}};
}

bool polynomial_equal(const Polynomial *a, const Polynomial *b) {
  return memcmp(a, b, sizeof *a) == 0;
}

bool polynomial_is_constant(const Polynomial *p, int64_t *value) {
  *value = p->at[0].coefficient;
  return p->count <= 1 && p->at[0].factors[0] == 0;
}

static bool add_monomial(Polynomial *p, Monomial term) {
  int i = 0, order = 1;
  while (i < p->count && (order = memcmp(p->at[i].factors, term.factors, sizeof term.factors)) < 0)
    i++;
  if (order != 0) {
    if (p->count == MOST_MONOMIALS) return false;
    memmove(&p->at[i + 1], &p->at[i], (size_t)(p->count++ - i) * sizeof term);
    p->at[i] = term;
    return true;
  }
  if (__builtin_add_overflow(p->at[i].coefficient, term.coefficient, &p->at[i].coefficient))
    return false;
  if (p->at[i].coefficient != 0) return true;
  memmove(&p->at[i], &p->at[i + 1], (size_t)(--p->count - i) * sizeof term);
  p->at[p->count] = (Monomial){0};
  return true;
}

bool polynomial_add(const Polynomial *a, int sign, const Polynomial *b, Polynomial *sum) {
  *sum = *a;
  for (int i = 0; i < b->count; i++) {
    Monomial term = b->at[i];
    if (__builtin_mul_overflow(term.coefficient, sign, &term.coefficient) ||
        !add_monomial(sum, term))
      return false;
  }
  return true;
}

static bool multiply_monomials(Monomial a, const Monomial *b, Monomial *product) {
  for (int i = 0; i < MOST_FACTORS && b->factors[i] != 0; i++) {
    int place = MOST_FACTORS - 1;
    if (a.factors[place] != 0) return false;
    for (; place > 0 && a.factors[place - 1] < b->factors[i]; place--)
      a.factors[place] = a.factors[place - 1];
    a.factors[place] = b->factors[i];
  }
  *product = a;
  return !__builtin_mul_overflow(a.coefficient, b->coefficient, &product->coefficient);
}

bool polynomial_multiply(const Polynomial *a, const Polynomial *b, Polynomial *product) {
  *product = polynomial_constant(0);
  for (int i = 0; i < a->count; i++) {
    for (int k = 0; k < b->count; k++) {
      Monomial term;
      if (!multiply_monomials(a->at[i], &b->at[k], &term) || !add_monomial(product, term))
        return false;
    }
  }
  return true;
}

static bool divide_monomial(Monomial *a, const Monomial *b) {
  if (b->coefficient <= 0 || a->coefficient % b->coefficient != 0) return false;
  a->coefficient /= b->coefficient;
  for (int i = 0; i < MOST_FACTORS && b->factors[i] != 0; i++) {
    int place = 0;
    while (place < MOST_FACTORS && a->factors[place] != b->factors[i]) place++;
    if (place == MOST_FACTORS) return false;
    for (; place + 1 < MOST_FACTORS; place++) a->factors[place] = a->factors[place + 1];
    a->factors[place] = 0;
  }
  return true;
}

bool polynomial_divide(const Polynomial *a, const Polynomial *b, Polynomial *quotient) {
  *quotient = polynomial_constant(0);
  for (int i = 0; b->count == 1 && i < a->count; i++) {
    Monomial term = a->at[i];
    if (!divide_monomial(&term, &b->at[0]) || !add_monomial(quotient, term)) return false;
  }
  return b->count == 1;
}
