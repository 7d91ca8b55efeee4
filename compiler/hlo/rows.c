#include "compiler/hlo/rows.h"

HloRows hlo_reduced_rows(const Hlo *reduce) {
  const Hlo *operand = reduce->operands[0];
  HloRows rows = {hlo_element_count(reduce), 1, 1};
  for (int d = 0; d < hlo_rank(operand); ++d) {
    if (hlo_dim(operand, d) == 1) continue;
    if (dims_find(reduce->dimensions, d) < 0) {
      if (rows.length > 1) rows.pitch *= hlo_dim(operand, d);
    } else if (rows.pitch > 1) {
      return (HloRows){0};
    } else {
      rows.length *= hlo_dim(operand, d);
    }
  }
  return rows.count > 0 && rows.length > 1 ? rows : (HloRows){0};
}

bool hlo_spreads_over(const Hlo *x, HloRows rows) {
  if (x->opcode != HLO_BROADCAST || hlo_element_count(x->operands[0]) != rows.count ||
      hlo_element_count(x) != rows.count * rows.length) {
    return false;
  }
  const Dims from = hlo_dims(x->operands[0]);
  const Dims from_strides = dims_strides(from), strides = dims_strides(hlo_dims(x));
  for (int d = 0; d < from.count; ++d) {
    if (from.at[d] == 1) continue;
    const bool is_inner = from_strides.at[d] * from.at[d] <= rows.pitch;
    if (!is_inner && from_strides.at[d] % rows.pitch != 0) return false;
    if (strides.at[x->dimensions.at[d]] != from_strides.at[d] * (is_inner ? 1 : rows.length))
      return false;
  }
  return true;
}
