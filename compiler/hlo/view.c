#include "compiler/hlo/view.h"

static bool is_contiguous_slice(const Hlo *slice, int64_t *byte_offset) {
  const Dims strides = dims_strides(hlo_dims(slice->operands[0]));
  const Dims dense = dims_strides(hlo_dims(slice));
  for (int d = 0; d < hlo_rank(slice); ++d) {
    const int64_t pitch = strides.at[d] * slice->attributes.slice->strides.at[d];
    if (hlo_dim(slice, d) > 1 && pitch != dense.at[d]) return false;
    *byte_offset +=
        slice->attributes.slice->starts.at[d] * strides.at[d] * hlo_type_bytes(hlo_type(slice));
  }
  return true;
}

bool hlo_is_view(const Hlo *instruction, int64_t *byte_offset) {
  *byte_offset = 0;
  if (instruction->opcode == HLO_SLICE) return is_contiguous_slice(instruction, byte_offset);
  return instruction->opcode == HLO_RESHAPE || instruction->opcode == HLO_BITCAST_CONVERT;
}

bool hlo_is_contiguous_concatenation(const Hlo *instruction) {
  return instruction->opcode == HLO_CONCATENATE &&
         dims_product(dims_slice(hlo_dims(instruction), 0, (int)instruction->dimensions.at[0])) ==
             1;
}

int hlo_innermost_dimension(const Hlo *x) {
  int dimension = hlo_rank(x) - 1;
  while (dimension >= 0 && hlo_dim(x, dimension) == 1) --dimension;
  return dimension;
}

bool hlo_is_scattering_transpose(const Hlo *x) {
  enum { LEAST_ELEMENTS = 512, MOST_NEAR_PITCH = 4 };
  if (x->opcode != HLO_TRANSPOSE || hlo_element_count(x) < LEAST_ELEMENTS) return false;
  const int64_t source = x->dimensions.at[hlo_innermost_dimension(x)];
  return dims_strides(hlo_dims(x->operands[0])).at[source] > MOST_NEAR_PITCH;
}

// The pitches of the same elements in other dimensions, unless one merges what is apart.
static bool reshape_pitches(Dims from, Dims to, Dims *pitches) {
  Dims result = dims_filled(to.count, 1);
  int next = from.count - 1;
  int64_t left = 1, pitch = 1;  // Of the run of elements that is being dealt out.
  for (int d = to.count - 1; d >= 0; --d) {
    for (; left % to.at[d] != 0; left *= from.at[next--]) {
      if (left == 1) pitch = pitches->at[next];
      if (from.at[next] > 1 && pitches->at[next] != pitch * left) return false;
    }
    result.at[d] = pitch;
    pitch *= to.at[d];
    left /= to.at[d];
  }
  *pitches = result;
  return true;
}

static const Hlo *before_reshape(const Hlo *x) {
  return x->opcode == HLO_RESHAPE ? x->operands[0] : x;
}

HloStridedView hlo_strided_view(const Hlo *x) {
  const Hlo *transpose = before_reshape(x);
  if (transpose->opcode == HLO_TRANSPOSE && hlo_element_count(x) > 0) {
    const Hlo *operand = transpose->operands[0];
    Dims pitches = dims_select(dims_strides(hlo_dims(operand)), transpose->dimensions);
    if (reshape_pitches(hlo_dims(transpose), hlo_dims(x), &pitches)) {
      return (HloStridedView){operand, pitches};
    }
  }
  return (HloStridedView){x, dims_strides(hlo_dims(x))};
}
