#include "compiler/routines/strips.h"

enum { MOST_PACKED_DEPTH = 256 };

void pack_strips(Real *const strips, const Matrix b, const bool is_transposed, const Index depth,
                 const Index columns) {
  for (Index j = 0; j < columns; j += STRIP_WIDTH) {
    const Matrix strip = matrix_at(strips + j * depth, STRIP_WIDTH);
    const Index width = fewer(STRIP_WIDTH, columns - j);
    if (vector_floor(width) < width) {
      for (Index k = 0; k < depth; ++k) store(row_of(strip, k) + vector_floor(width), 0);
    }
    if (is_transposed) {
      transpose_matrix(strip, part_of(b, j, 0), width, depth);
    } else if (width < STRIP_WIDTH) {
      copy_matrix(strip, part_of(b, 0, j), depth, width);
    } else {
      for (Index k = 0; k < depth; ++k) {
        for (int v = 0; v < STRIP_WIDTH; v += LANES)
          store(row_of(strip, k) + v, load(row_of(b, k) + j + v));
      }
    }
  }
}

static inline void subtract_from_rows(const int rows, const Matrix c, const Matrix a,
                                      const Real *const strips, const Index columns,
                                      const Index depth) {
  Index j = 0;
  for (; columns - j > STRIP_WIDTH - LANES; j += STRIP_WIDTH) {
    subtract_tile(rows, STRIP_VECTORS, c.at + j, c.pitch, a.at, a.pitch, strips + j * depth,
                  STRIP_WIDTH, depth);
  }
  for (int vectors = 1; vectors < STRIP_VECTORS; ++vectors) {
    if (vector_ceiling(columns - j) == vectors * LANES) {
      subtract_tile(rows, vectors, c.at + j, c.pitch, a.at, a.pitch, strips + j * depth,
                    STRIP_WIDTH, depth);
    }
  }
}

void subtract_strips(const Matrix c, const Matrix a, const Real *const strips, const Index rows,
                     const Index columns, const Index depth) {
  if (depth == 0) return;
  Index i = 0;
  for (; i + TILE_ROWS <= rows; i += TILE_ROWS)
    subtract_from_rows(TILE_ROWS, part_of(c, i, 0), part_of(a, i, 0), strips, columns, depth);
  for (; i < rows; ++i)
    subtract_from_rows(1, part_of(c, i, 0), part_of(a, i, 0), strips, columns, depth);
}

void subtract_product(const Matrix c, const Matrix a, const Matrix b, const bool is_transposed,
                      const Index rows, const Index columns, const Index depth, const Workspace w) {
  for (Index k = 0; k < depth; k += MOST_PACKED_DEPTH) {
    const Index terms = fewer(MOST_PACKED_DEPTH, depth - k);
    const Index most_width = packed_columns(terms);
    for (Index j = 0; j < columns; j += most_width) {
      const Index width = fewer(most_width, columns - j);
      const Matrix block = part_of(b, is_transposed ? j : k, is_transposed ? k : j);
      pack_strips(w.next, block, is_transposed, terms, width);
      subtract_strips(part_of(c, 0, j), part_of(a, 0, k), w.next, rows, width, terms);
    }
  }
}

// A tile of rows loses what the solved rows give it, and is then solved row by row.
void substitute(const Matrix a, Real *const strip, const Index n, const Index columns,
                const bool is_lower, const bool is_unit) {
  const Matrix x = matrix_at(strip, STRIP_WIDTH);
  const Index step = is_lower ? 1 : -1;
  for (Index solved = 0; solved < n; solved += TILE_ROWS) {
    const Index rows = fewer(TILE_ROWS, n - solved);
    const Index top = is_lower ? solved : n - solved - rows, known = is_lower ? 0 : top + rows;
    subtract_strips(part_of(x, top, 0), part_of(a, top, known), row_of(x, known), rows, columns,
                    solved);
    const Index first = is_lower ? top : top + rows - 1;
    for (Index i = first; i != first + rows * step; i += step) {
      Vector row[STRIP_VECTORS];
      for (int v = 0; v < STRIP_VECTORS; ++v) row[v] = load(row_of(x, i) + v * LANES);
      for (Index k = first; k != i; k += step) {
        for (int v = 0; v < STRIP_VECTORS; ++v)
          row[v] -= row_of(a, i)[k] * load(row_of(x, k) + v * LANES);
      }
      if (!is_unit) {
        for (int v = 0; v < STRIP_VECTORS; ++v) row[v] /= row_of(a, i)[i];
      }
      for (int v = 0; v < STRIP_VECTORS; ++v) store(row_of(x, i) + v * LANES, row[v]);
    }
  }
}
