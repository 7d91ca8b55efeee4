// Decompositions and triangular solves of one real matrix, in row-major order.
//
// Operands are only read, and every element of each result is written. A routine's _work function
// gives the Reals that it needs as `work`, on any CPU. No size is 0.
#ifndef KILN_COMPILER_ROUTINES_ROUTINES_H_
#define KILN_COMPILER_ROUTINES_ROUTINES_H_

#include "compiler/routines/machine.h"

enum { MOST_JOB_OPERANDS = 2, MOST_JOB_RESULTS = 3 };

typedef struct Job {
  void *operands[MOST_JOB_OPERANDS];
  void *results[MOST_JOB_RESULTS];
  Real *work;
  Index rows, columns;  // Of the first operand.
  Index width;          // The last dimension of the second operand, or else of the second result.
  bool is_lower, is_transposed, has_unit_diagonal;
} Job;

// a -> l, from the lower triangle. All of l is NaN unless the matrix is positive definite.
void run_cholesky(const Job *job);
Index cholesky_work(const Job *job);

// a, b -> x, where a x = b. Only a's own triangle is read.
void run_triangular_solve(const Job *job);
Index triangular_solve_work(const Job *job);

// a -> factors, pivots, permutation, with partial pivoting. The last two are of int32_t.
void run_lu(const Job *job);
Index lu_work(const Job *job);

// a -> reflections, taus, as LAPACK stores Q and R.
void run_qr(const Job *job);
Index qr_work(const Job *job);

// reflections, taus -> the first columns of Q, in the shape of the reflections.
void run_qr_product(const Job *job);
Index qr_product_work(const Job *job);

// a -> ascending values, and unless `width` is 0 the vectors as columns, from the lower triangle.
void run_eigh(const Job *job);
Index eigh_work(const Job *job);

// a -> descending values, and unless `width` is 0 that many columns of u, and v transposed. The
// matrix has no more columns than rows.
void run_svd(const Job *job);
Index svd_work(const Job *job);

#endif
