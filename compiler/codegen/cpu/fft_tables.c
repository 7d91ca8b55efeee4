#include "compiler/codegen/cpu/fft_tables.h"

#include <inttypes.h>

#include "compiler/codegen/constants.h"
#include "compiler/support/integer.h"

enum { MOST_LISTED_POWERS = 1024 };

static Value table_of_bytes(const Ir *ir, const void *data, size_t bytes, int alignment) {
  Value contents = LLVMConstStringInContext2(ir->context, data, bytes, true);
  const char *name =
      arena_printf(ir->arena, "fft.%016" PRIx64, hash_bytes((uint64_t)alignment, data, bytes));
  Value table = LLVMGetNamedGlobal(ir->module, name);
  if (table != NULL && LLVMGetInitializer(table) == contents) return table;
  table = add_global(ir->module, name, contents);
  LLVMSetLinkage(table, LLVMPrivateLinkage);
  LLVMSetAlignment(table, (unsigned)alignment);
  return table;
}

Value table_of_positions(const Ir *ir, const uint16_t *positions, int count) {
  return table_of_bytes(ir, positions, (size_t)count * sizeof *positions, sizeof *positions);
}

// Each `lanes` numbers are stored as their real parts, and then their imaginary parts.
static Value table_of_numbers(const ComplexLanes *v, const RootOfUnity *numbers, int64_t count,
                              int lanes) {
  HloLiteral *parts = hlo_literal_new(v->type, DIMS(2 * count));
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = 2 * i - i % lanes;
    hlo_literal_set_double(parts, position, (double)numbers[i].real);
    hlo_literal_set_double(parts, position + lanes, (double)numbers[i].imag);
  }
  Value table = table_of_bytes(v->ir, parts->data, (size_t)hlo_array_bytes(&parts->shape),
                               lanes * hlo_type_bytes(v->type));
  hlo_literal_release(parts);
  return table;
}

Value table_of_products(const ComplexLanes *v, int64_t order, int64_t rows, int64_t columns) {
  RootOfUnity *roots = ARENA_ARRAY(v->ir->arena, RootOfUnity, rows * columns);
  for (int64_t i = 0; i < rows * columns; ++i)
    roots[i] = root_of_unity((i / columns) * (i % columns), order);
  return table_of_numbers(v, roots, rows * columns, 1);
}

Value table_of_lane_powers(const ComplexLanes *v, int64_t order, int64_t first, int64_t count) {
  RootOfUnity *roots = ARENA_ARRAY(v->ir->arena, RootOfUnity, count * v->count);
  for (int i = 0; i < count * v->count; ++i)
    roots[i] = root_of_unity((first + i / v->count) * column_of_lane(v, i % v->count), order);
  return table_of_numbers(v, roots, count * v->count, v->count);
}

static Value table_of_powers(const ComplexLanes *v, int64_t order, int64_t step, int64_t count,
                             int less) {
  RootOfUnity *roots = ARENA_ARRAY(v->ir->arena, RootOfUnity, count);
  for (int64_t i = 0; i < count; ++i) {
    roots[i] = root_of_unity(i * step, order);
    roots[i].real -= less;
  }
  return table_of_numbers(v, roots, count, 1);
}

RootPowers root_powers(const ComplexLanes *v, int64_t order, int64_t bound) {
  if (bound <= MOST_LISTED_POWERS)
    return (RootPowers){.coarse = table_of_powers(v, order, 1, bound, 0)};
  RootPowers powers = {0};
  while ((int64_t)4 << 2 * powers.fine_bits <= bound) ++powers.fine_bits;
  const int64_t step = (int64_t)1 << powers.fine_bits;
  powers.coarse = table_of_powers(v, order, step, ceil_div(bound, step), 0);
  powers.fine = table_of_powers(v, order, 1, step, 1);
  return powers;
}

ComplexVector load_root_power(const ComplexLanes *v, const RootPowers *powers, Value power) {
  const Ir *ir = v->ir;
  const ComplexVector coarse =
      load_complex_splat(v, powers->coarse, ir_with_int(ir, LLVMLShr, power, powers->fine_bits));
  if (powers->fine == NULL) return coarse;
  const ComplexVector fine = load_complex_splat(
      v, powers->fine, ir_with_int(ir, LLVMAnd, power, ((int64_t)1 << powers->fine_bits) - 1));
  return complex_add(ir, coarse, complex_multiply(ir, coarse, fine));
}
