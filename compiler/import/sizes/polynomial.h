// Small polynomials with integer coefficients. Equal ones have equal bytes.
#ifndef KILN_COMPILER_IMPORT_SIZES_POLYNOMIAL_H_
#define KILN_COMPILER_IMPORT_SIZES_POLYNOMIAL_H_

#include <stdbool.h>
#include <stdint.h>

enum { MOST_FACTORS = 4, MOST_MONOMIALS = 6 };

typedef struct Monomial {
  int64_t coefficient;
  int32_t factors[MOST_FACTORS];  // The numbers of unknowns, descending, and then zeros.
} Monomial;

typedef struct Polynomial {
  int64_t count;
  Monomial at[MOST_MONOMIALS];
} Polynomial;

Polynomial polynomial_constant(int64_t value);
Polynomial polynomial_unknown(int32_t number);  // From 1 on.
bool polynomial_equal(const Polynomial *a, const Polynomial *b);
bool polynomial_is_constant(const Polynomial *p, int64_t *value);

// These return false if the result does not fit, or if the division is not by one monomial that
// divides each of a's.
bool polynomial_add(const Polynomial *a, int sign, const Polynomial *b, Polynomial *sum);
bool polynomial_multiply(const Polynomial *a, const Polynomial *b, Polynomial *product);
bool polynomial_divide(const Polynomial *a, const Polynomial *b, Polynomial *quotient);

#endif
