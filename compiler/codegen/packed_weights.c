#include "compiler/codegen/packed_weights.h"

Value emit_word_parts(const Ir *ir, const WeightLayout *layout, Value words, Value parts) {
  const int bits = 32 / weights_in_an_element(layout);
  Value lowest_bit = ir_with_int(ir, LLVMMul, parts, bits);
  if (layout->has_nibbles) {
    Value byte = ir_with_int(ir, LLVMURem, parts, BYTES_IN_A_WORD);
    Value half = ir_with_int(ir, LLVMUDiv, parts, BYTES_IN_A_WORD);
    lowest_bit = ir_with_int(ir, LLVMMul, ir_times_plus(ir, byte, 2, half), bits);
  }
  Value above = ir_binary(ir, LLVMSub, ir_int_like(ir, parts, 32 - bits), lowest_bit);
  return ir_with_int(ir, has_signed_words(layout) ? LLVMAShr : LLVMLShr,
                     ir_binary(ir, LLVMShl, words, above), 32 - bits);
}

static Value coordinate(const Ir *ir, Value offset, int64_t pitch, int64_t size) {
  if (size == 1) return ir_int_like(ir, offset, 0);
  return ir_with_int(ir, LLVMURem, ir_with_int(ir, LLVMUDiv, offset, pitch), size);
}

Value load_packed_elements(Emitter *e, const WeightLayout *layout, Value base,
                           const Affine *offset) {
  const Ir *ir = e->ir;
  const int parts = weights_in_an_element(layout);
  const int64_t width = layout->panel_width;
  Value given = affine_value(ir, offset);
  Value group = coordinate(ir, given, layout->given.group_pitch, layout->groups);
  Value term = coordinate(ir, given, layout->given.term_pitch, layout->terms * parts);
  Value column = coordinate(ir, given, layout->given.column_pitch, layout->columns);
  Value place = ir_with_int(ir, LLVMURem, column, width);
  place = ir_times_plus(ir, ir_with_int(ir, LLVMUDiv, term, parts), width, place);
  place = ir_times_plus(ir, ir_with_int(ir, LLVMUDiv, column, width), weight_panel_pitch(layout),
                        place);
  place = ir_times_plus(ir, group, weight_group_pitch(layout), place);
  const Affine element = affine_variable(place, layout->groups * weight_group_pitch(layout));
  Value loaded = load_elements(e, layout->type, base, &element);
  if (!layout->has_words) return loaded;
  Value part = LLVMBuildIntCast2(ir->builder, ir_with_int(ir, LLVMURem, term, parts),
                                 LLVMTypeOf(loaded), false, "");
  Value stored = emit_word_parts(ir, layout, loaded, part);
  return ir_cast(ir, LLVMTrunc, ir_with_int(ir, LLVMSub, stored, layout->level_offset),
                 ir_register_type(ir, layout->word_part));
}
