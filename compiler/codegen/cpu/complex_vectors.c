#include "compiler/codegen/cpu/complex_vectors.h"

#include "compiler/support/integer.h"

// Shuffles are cheapest within groups of this size, and a group is loaded or stored with none.
enum { GROUP_BYTES = 16, MOST_GROUP_LANES = GROUP_BYTES / sizeof(float) };

ComplexLanes complex_lanes(const Ir *ir, HloType type, int64_t columns) {
  const int64_t most = min_int(device_lanes(ir->device, hlo_type_bytes(type)), MOST_COMPLEX_LANES);
  ComplexLanes v = {ir, type, 1};
  while (v.count < columns && 2 * v.count <= most) v.count *= 2;
  return v;
}

static Value negate(const Ir *ir, Value x) { return LLVMBuildFNeg(ir->builder, x, ""); }

static Value multiply_add(const Ir *ir, Value a, Value b, Value sum) {
  return sum != NULL ? ir_intrinsic(ir, "llvm.fmuladd", IR_LIST(a, b, sum))
                     : ir_binary(ir, LLVMFMul, a, b);
}

static ComplexVector by_parts(const Ir *ir, LLVMOpcode opcode, ComplexVector a, ComplexVector b) {
  Value real = ir_binary(ir, opcode, a.real, b.real);
  return (ComplexVector){real, ir_binary(ir, opcode, a.imag, b.imag)};
}

ComplexVector complex_add(const Ir *ir, ComplexVector a, ComplexVector b) {
  return by_parts(ir, LLVMFAdd, a, b);
}

ComplexVector complex_subtract(const Ir *ir, ComplexVector a, ComplexVector b) {
  return by_parts(ir, LLVMFSub, a, b);
}

ComplexVector complex_scale_add(const Ir *ir, ComplexVector a, Value factor, ComplexVector sum) {
  Value real = multiply_add(ir, a.real, factor, sum.real);
  return (ComplexVector){real, multiply_add(ir, a.imag, factor, sum.imag)};
}

ComplexVector complex_scale(const Ir *ir, ComplexVector a, double factor) {
  return complex_scale_add(ir, a, ir_float_like(ir, a.real, factor), (ComplexVector){0});
}

ComplexVector complex_multiply(const Ir *ir, ComplexVector a, ComplexVector b) {
  const ComplexVector cross = complex_scale_add(ir, a, b.imag, (ComplexVector){0});
  return complex_scale_add(ir, a, b.real, (ComplexVector){negate(ir, cross.imag), cross.real});
}

ComplexVector complex_conjugate(const Ir *ir, ComplexVector a) {
  return (ComplexVector){a.real, negate(ir, a.imag)};
}

ComplexVector complex_times_minus_i(const Ir *ir, ComplexVector a) {
  return (ComplexVector){a.imag, negate(ir, a.real)};
}

static Value part_offset(const ComplexLanes *v, Value address, int64_t parts) {
  return ir_offset(v->ir, address, v->type, ir_index(v->ir, parts));
}

Value complex_offset(const ComplexLanes *v, Value array, Value position) {
  return ir_offset(v->ir, array, v->type == HLO_F32 ? HLO_C64 : HLO_C128, position);
}

static int group_lanes(const ComplexLanes *v) {
  return (int)min_int(v->count, GROUP_BYTES / hlo_type_bytes(v->type));
}

int column_of_lane(const ComplexLanes *v, int lane) {
  if (v->count == 1) return 0;
  const int group = group_lanes(v), half = group / 2;
  return lane % group / half * (v->count / 2) + lane / group * half + lane % half;
}

static int lane_of_column(const ComplexLanes *v, int column) {
  int lane = 0;
  while (column_of_lane(v, lane) != column) ++lane;
  return lane;
}

static Value shuffle(const Ir *ir, Value a, Value b, const int *sources, int count) {
  Value mask[2 * MOST_COMPLEX_LANES];
  for (int i = 0; i < count; ++i)
    mask[i] = LLVMConstInt(ir_int_type(ir, 32), (unsigned)sources[i], false);
  return LLVMBuildShuffleVector(ir->builder, a, b, LLVMConstVector(mask, (unsigned)count), "");
}

static ComplexVector load_parts(const ComplexLanes *v, Value address, int lanes) {
  Value real = ir_load(v->ir, v->type, lanes, address);
  return (ComplexVector){real, ir_load(v->ir, v->type, lanes, part_offset(v, address, lanes))};
}

static void store_parts(const ComplexLanes *v, Value address, ComplexVector x) {
  ir_store(v->ir, v->type, x.real, address);
  ir_store(v->ir, v->type, x.imag, part_offset(v, address, ir_lanes(x.real)));
}

static Value lowest_address(const ComplexLanes *v, Value first, int count) {
  return count < 0 ? part_offset(v, first, 2 * (count + 1)) : first;
}

ComplexVector load_columns(const ComplexLanes *v, Value first, int count) {
  if (v->count == 1) return load_parts(v, first, 1);
  const int columns = abs(count);
  Value all = ir_load(v->ir, v->type, 2 * columns, lowest_address(v, first, count));
  Value parts[2];
  for (int part = 0; part < 2; ++part) {
    int sources[MOST_COMPLEX_LANES];
    for (int lane = 0; lane < v->count; ++lane) {
      const int column = (int)min_int(column_of_lane(v, lane), columns - 1);
      sources[lane] = 2 * (count < 0 ? columns - 1 - column : column) + part;
    }
    parts[part] = shuffle(v->ir, all, all, sources, v->count);
  }
  return (ComplexVector){parts[0], parts[1]};
}

void store_columns(const ComplexLanes *v, Value first, int count, ComplexVector x) {
  if (v->count == 1) {
    store_parts(v, first, x);
    return;
  }
  const int columns = abs(count);
  int sources[2 * MOST_COMPLEX_LANES];
  for (int i = 0; i < 2 * columns; ++i)
    sources[i] = lane_of_column(v, count < 0 ? columns - 1 - i / 2 : i / 2) + i % 2 * v->count;
  ir_store(v->ir, v->type, shuffle(v->ir, x.real, x.imag, sources, 2 * columns),
           lowest_address(v, first, count));
}

int turned_points(const ComplexLanes *v) { return (int)max_int(1, group_lanes(v) / 2); }

// Transposes each square of one group from each vector, by perfect shuffles.
static void turn_groups(const ComplexLanes *v, Value *vectors) {
  const int group = group_lanes(v);
  for (int done = 1; done < group; done *= 2) {
    Value next[MOST_GROUP_LANES];
    for (int i = 0; i < group; ++i) {
      int sources[MOST_COMPLEX_LANES];
      for (int lane = 0; lane < v->count; ++lane) {
        sources[lane] =
            lane % 2 * v->count + lane / group * group + i % 2 * group / 2 + lane % group / 2;
      }
      next[i] = shuffle(v->ir, vectors[i / 2], vectors[(i + group) / 2], sources, v->count);
    }
    for (int i = 0; i < group; ++i) vectors[i] = next[i];
  }
}

void load_rows(const ComplexLanes *v, ComplexRows rows, ComplexVector *points, int count) {
  if (v->count == 1) {
    points[0] = load_parts(v, rows.first, 1);
    return;
  }
  const int group = group_lanes(v);
  Value vectors[MOST_GROUP_LANES];
  for (int i = 0; i < group; ++i) {
    Value pieces[MOST_COMPLEX_LANES];
    for (int g = 0; g < v->count / group; ++g) {
      const int64_t row = min_int(column_of_lane(v, g * group + i), rows.count - 1);
      Value piece =
          ir_load(v->ir, v->type, 2 * count, part_offset(v, rows.first, row * rows.pitch));
      pieces[g] = ir_pick_lanes(v->ir, piece, 0, 1, group);
    }
    vectors[i] = ir_concatenate(v->ir, pieces, v->count / group);
  }
  turn_groups(v, vectors);
  for (int i = 0; i < count; ++i) points[i] = (ComplexVector){vectors[i + i], vectors[i + i + 1]};
}

void store_rows(const ComplexLanes *v, ComplexRows rows, const ComplexVector *points, int count) {
  if (v->count == 1) {
    store_parts(v, rows.first, points[0]);
    return;
  }
  const int group = group_lanes(v);
  Value vectors[MOST_GROUP_LANES];
  for (int i = 0; i < group; ++i) {
    const ComplexVector point = points[min_int(i / 2, count - 1)];
    vectors[i] = i % 2 == 0 ? point.real : point.imag;
  }
  turn_groups(v, vectors);
  for (int row = 0; row < rows.count; ++row) {
    const int lane = lane_of_column(v, row);
    Value piece = ir_pick_lanes(v->ir, vectors[lane % group], lane / group * group, 1, 2 * count);
    ir_store(v->ir, v->type, piece, part_offset(v, rows.first, row * rows.pitch));
  }
}

Value complex_vector_slot(const ComplexLanes *v, int64_t count) {
  LLVMTypeRef part = ir_memory_type(v->ir, v->type);
  Value slot = ir_stack_slot(v->ir, LLVMArrayType2(part, (uint64_t)(2 * v->count * count)));
  LLVMSetAlignment(slot, (unsigned)(2 * v->count * hlo_type_bytes(v->type)));
  return slot;
}

static Value vector_address(const ComplexLanes *v, Value vectors, Value position) {
  return complex_offset(v, vectors, ir_with_int(v->ir, LLVMMul, position, v->count));
}

ComplexVector load_complex_vector(const ComplexLanes *v, Value vectors, Value position) {
  return load_parts(v, vector_address(v, vectors, position), v->count);
}

void store_complex_vector(const ComplexLanes *v, Value vectors, Value position, ComplexVector x) {
  store_parts(v, vector_address(v, vectors, position), x);
}

ComplexVector load_complex_splat(const ComplexLanes *v, Value array, Value position) {
  const ComplexVector x = load_parts(v, complex_offset(v, array, position), 1);
  Value real = ir_splat(v->ir, x.real, v->count);
  return (ComplexVector){real, ir_splat(v->ir, x.imag, v->count)};
}
