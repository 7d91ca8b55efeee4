// A chain of contractions, line by line. Each stage's loop holds that of the next:
//
//   while the first stage has a line left
//     compute it
//     while the second stage has a line left whose last input is there
//       compute it
//       ...
//
// So a line is read as soon as it can be, and a ring of a window's span is enough. Line n lies at
// n % span. Stages address whole arrays, so they get pointers that put the current lines there.
//
// A range of tasks is one band, which uses the rings of its first task. It starts by computing the
// lines above it that its windows reach. A line's code is the same wherever the band starts, so
// threads do not change the result.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/select/chain.h"
#include "compiler/support/integer.h"

typedef struct Band {
  const KernelCall *call;
  const Ir *ir;
  const Chain *chain;
  Value rings;
  // For each stage, a variable with the line that it computes next, and the end of its lines.
  Value next[MOST_CHAIN_STAGES], end[MOST_CHAIN_STAGES];
} Band;

static const Contraction *contraction_of(const Band *band, int stage) {
  return band->chain->stages[stage]->as.contraction;
}

// The input line that lies `distance` below the top of that line's window. Lines are counted
// through all images. One in the padding is moved to the image's edge, if that is asked for.
static Value input_line(const Band *band, int stage, Value line, int64_t distance,
                        bool stays_inside) {
  const Ir *ir = band->ir;
  const Contraction *c = contraction_of(band, stage);
  const Axis *axis = &c->line_axes[c->line_axis_count - 1];
  if (!band->chain->cut.stages[stage].has_window) return line;
  Value y = ir_times_plus(ir, ir_with_int(ir, LLVMURem, line, axis->outputs), axis->stride,
                          ir_index(ir, distance - axis->padding));
  if (stays_inside) y = ir_at_most(ir, ir_at_least(ir, y, 0), axis->inputs - 1);
  return ir_times_plus(ir, ir_with_int(ir, LLVMUDiv, line, axis->outputs), axis->inputs, y);
}

static Value last_input_line(const Band *band, int stage, Value line) {
  return input_line(band, stage, line, band->chain->cut.stages[stage].span - 1, true);
}

// Of a line of that stage's result, which may be in the padding.
static Value place_in_ring(const Band *band, int stage, Value line) {
  const Contraction *reader = contraction_of(band, stage + 1);
  const int64_t span = band->chain->cut.stages[stage + 1].span;
  const int64_t padding = reader->line_axes[reader->line_axis_count - 1].padding;
  line = ir_with_int(band->ir, LLVMAdd, line, round_up(max_int(padding, 0), span));
  return ir_with_int(band->ir, LLVMURem, line, span);
}

// Where the stage's whole result would start, for that line to be at its place in the ring.
static Value result_around(const Band *band, int stage, Value line) {
  const Ir *ir = band->ir;
  const HloStage *s = &band->chain->cut.stages[stage];
  Value lines = ir_binary(ir, LLVMSub, place_in_ring(band, stage, line), line);
  return ir_offset(ir, band->rings, HLO_U8,
                   ir_times_plus(ir, lines, s->line_bytes, ir_index(ir, s->ring_offset)));
}

// They include the level of CPU that it is for.
static void copy_attributes(const Ir *ir, Value from, Value to) {
  const unsigned count = LLVMGetAttributeCountAtIndex(from, LLVMAttributeFunctionIndex);
  LLVMAttributeRef *attributes = ARENA_ARRAY(ir->arena, LLVMAttributeRef, count);
  LLVMGetAttributesAtIndex(from, LLVMAttributeFunctionIndex, attributes);
  for (unsigned i = 0; i < count; ++i)
    LLVMAddAttributeAtIndex(to, LLVMAttributeFunctionIndex, attributes[i]);
}

// void function(inputs..., output, line, lines_before_wrap). Were a stage inlined, the others'
// constants would take the registers that its tile needs.
static Value define_stage(const Band *band, int stage) {
  const Ir *ir = band->ir;
  const Kernel *kernel = band->chain->stages[stage];
  const int inputs = kernel->body->parameters.count;
  LLVMBasicBlockRef caller = LLVMGetInsertBlock(ir->builder);
  LLVMTypeRef *types = ARENA_ARRAY(ir->arena, LLVMTypeRef, inputs + 3);
  for (int i = 0; i < inputs + 3; ++i) types[i] = i <= inputs ? ir->pointer_type : ir->index_type;
  Value function = ir_begin_function(ir, kernel_name(kernel, ir->arena), NULL, types, inputs + 3);
  copy_attributes(ir, LLVMGetBasicBlockParent(caller), function);
  for (int i = 0; i <= inputs; ++i) ir_add_attribute(ir, function, i + 1, "noalias");
  Value *parameters = ARENA_ARRAY(ir->arena, Value, inputs + 3);
  LLVMGetParams(function, parameters);
  Emitter emitter = emitter_create(ir, kernel->body, parameters);
  emitter.layouts = kernel->operand_layouts;
  const KernelCall call = {.kernel = kernel, .emitter = &emitter, .outputs = &parameters[inputs]};
  const HloStage *s = &band->chain->cut.stages[stage];
  Value line = parameters[inputs + 1];
  if (s->contraction == NULL) {
    emit_elements_line(&call, line, DIMS(s->rows_in_a_line, s->columns));
  } else {
    emit_contraction_line(&call, line, stage > 0 && s->span > 1 ? parameters[inputs + 2] : NULL);
  }
  LLVMBuildRetVoid(ir->builder);
  LLVMPositionBuilderAtEnd(ir->builder, caller);
  return function;
}

static void emit_line(const Band *band, int stage, Value line) {
  const Ir *ir = band->ir;
  const HloStage *s = &band->chain->cut.stages[stage];
  const int inputs = s->kernel->operand_count;
  Value *arguments = ARENA_ARRAY(ir->arena, Value, inputs + 3);
  for (int k = 0; k < inputs; ++k) {
    const Hlo *operand = s->kernel->operands[k];
    if (operand->opcode == HLO_PARAMETER)
      arguments[k] = band->call->emitter->inputs[operand->attributes.number];
  }
  const bool is_last = stage == band->chain->cut.count - 1;
  arguments[inputs] = is_last ? band->call->outputs[0] : result_around(band, stage, line);
  arguments[inputs + 1] = line;
  arguments[inputs + 2] = ir_index(ir, s->span);
  if (stage > 0) {
    Value top = input_line(band, stage, line, 0, false);
    arguments[s->input] = result_around(band, stage - 1, top);
    arguments[inputs + 2] =
        ir_binary(ir, LLVMSub, ir_index(ir, s->span), place_in_ring(band, stage - 1, top));
  }
  ir_call(ir, define_stage(band, stage), arguments, inputs + 3);
}

static void emit_ready_lines(const Band *band, int stage) {
  const Ir *ir = band->ir;
  LLVMBasicBlockRef test = ir_new_block(ir);
  LLVMBuildBr(ir->builder, test);
  LLVMPositionBuilderAtEnd(ir->builder, test);
  Value line = ir_get(ir, band->next[stage]);
  Value is_ready = ir_compare_int(ir, LLVMIntSLT, line, band->end[stage]);
  if (stage > 0) {
    Value has_input = ir_compare_int(ir, LLVMIntSLT, last_input_line(band, stage, line),
                                     ir_get(ir, band->next[stage - 1]));
    is_ready = ir_binary(ir, LLVMAnd, is_ready, has_input);
  }
  LLVMBasicBlockRef after = ir_begin_if(ir, is_ready);
  emit_line(band, stage, line);
  ir_set(ir, band->next[stage], ir_with_int(ir, LLVMAdd, line, 1));
  if (stage + 1 < band->chain->cut.count) emit_ready_lines(band, stage + 1);
  LLVMBuildBr(ir->builder, test);
  LLVMPositionBuilderAtEnd(ir->builder, after);
}

// Of the last stage.
static Value first_line_of_task(const Band *band, Value task) {
  const HloChain *cut = &band->chain->cut;
  Value scaled = ir_with_int(band->ir, LLVMMul, task, cut->stages[cut->count - 1].lines);
  return ir_with_int(band->ir, LLVMUDiv, scaled, cut->tasks);
}

int64_t emit_chain_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  Band band = {.call = call, .ir = ir, .chain = call->kernel->as.chain};
  const HloChain *cut = &band.chain->cut;
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_compare_int(ir, LLVMIntSLT, call->tasks.begin, call->tasks.end));
  band.rings = ir_offset(ir, call->outputs[1], HLO_U8,
                         ir_with_int(ir, LLVMMul, call->tasks.begin, cut->task_bytes));
  Value first = first_line_of_task(&band, call->tasks.begin);
  Value last = ir_with_int(ir, LLVMSub, first_line_of_task(&band, call->tasks.end), 1);
  for (int stage = cut->count - 1; stage >= 0; --stage) {
    band.next[stage] = ir_variable(ir, first);
    band.end[stage] = ir_with_int(ir, LLVMAdd, last, 1);
    if (stage == 0) break;
    first = input_line(&band, stage, first, 0, true);
    last = last_input_line(&band, stage, last);
  }
  emit_ready_lines(&band, 0);
  ir_end_if(ir, after);
  return cut->tasks;
}
