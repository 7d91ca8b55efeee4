#include "compiler/routines/reflections.h"
#include "compiler/routines/routines.h"

static Reflectors take_transposed(Workspace *const w, const Job *const job, Real *const taus,
                                  const Index count) {
  const Reflectors h = {.vectors = take_zeros(w, job->columns, job->rows),
                        .taus = taus,
                        .count = count,
                        .length = job->rows};
  transpose_matrix(h.vectors, matrix_at(job->operands[0], job->columns), job->rows, job->columns);
  return h;
}

void run_qr(const Job *const job) {
  Workspace w = {.next = job->work};
  Reflectors h = take_transposed(&w, job, job->results[1], job->width);
  triangulate_rows(&h, job->columns, w);
  transpose_matrix(matrix_at(job->results[0], job->columns), h.vectors, job->columns, job->rows);
}

void run_qr_product(const Job *const job) {
  Workspace w = {.next = job->work};
  Reflectors h = take_transposed(&w, job, job->operands[1], job->width);
  const Matrix q = take_identity(&w, job->columns, job->rows);
  reflect_back(&h, q, job->columns, true, w);
  transpose_matrix(matrix_at(job->results[0], job->columns), q, job->columns, job->rows);
}

Index qr_work(const Job *const job) {
  return job->columns * row_work(job->rows) + reflections_work(job->width, job->columns, job->rows);
}

Index qr_product_work(const Job *const job) {
  return job->columns * row_work(job->rows) + qr_work(job);
}
