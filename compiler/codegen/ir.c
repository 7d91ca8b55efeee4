#include "compiler/codegen/ir.h"

#include <string.h>

#include "compiler/support/integer.h"

static void dispose_builder(void *builder) { LLVMDisposeBuilder(builder); }

Ir ir_create(Arena *arena, const Device *device, LLVMModuleRef module) {
  Ir ir = {
      .arena = arena, .device = device, .context = LLVMGetModuleContext(module), .module = module};
  ir.builder = LLVMCreateBuilderInContext(ir.context);
  arena_defer(arena, dispose_builder, ir.builder);
  ir_set_index_bytes(&ir, device->pointer_bytes);
  ir.pointer_type = LLVMPointerTypeInContext(ir.context, 0);
  return ir;
}

void ir_set_index_bytes(Ir *ir, int bytes) {
  ir->index_bytes = bytes;
  ir->index_type = ir_int_type(ir, 8 * bytes);
}

LLVMTypeRef ir_int_type(const Ir *ir, int bits) {
  return LLVMIntTypeInContext(ir->context, (unsigned)bits);
}

LLVMTypeRef ir_memory_type(const Ir *ir, HloType type) {
  if (type == HLO_F32) return LLVMFloatTypeInContext(ir->context);
  if (type == HLO_F64) return LLVMDoubleTypeInContext(ir->context);
  return ir_int_type(ir, 8 * hlo_type_bytes(type));
}

LLVMTypeRef ir_register_type(const Ir *ir, HloType type) {
  return type == HLO_PRED ? ir_int_type(ir, 1) : ir_memory_type(ir, type);
}

LLVMTypeRef ir_vector_type(LLVMTypeRef element, int lanes) {
  return lanes == 1 ? element : LLVMVectorType(element, (unsigned)lanes);
}

int ir_lanes(Value value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef ir_element_type(Value value) {
  return ir_lanes(value) == 1 ? LLVMTypeOf(value) : LLVMGetElementType(LLVMTypeOf(value));
}

LLVMTypeRef ir_type_like(LLVMTypeRef element, Value like) {
  return ir_vector_type(element, ir_lanes(like));
}

static Value int_constant(LLVMTypeRef type, int64_t value) {
  const unsigned bits = LLVMGetIntTypeWidth(type);
  const uint64_t mask = bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
  return LLVMConstInt(type, (uint64_t)value & mask, bits > 64);
}

Value ir_index(const Ir *ir, int64_t value) { return int_constant(ir->index_type, value); }

Value ir_int_like(const Ir *ir, Value like, int64_t value) {
  return ir_splat(ir, int_constant(ir_element_type(like), value), ir_lanes(like));
}

Value ir_float_like(const Ir *ir, Value like, double value) {
  return ir_splat(ir, LLVMConstReal(ir_element_type(like), value), ir_lanes(like));
}

static Value lane_number(const Ir *ir, int lane) { return int_constant(ir_int_type(ir, 32), lane); }

Value ir_lane(const Ir *ir, Value value, int lane) {
  if (ir_lanes(value) == 1) return value;
  return LLVMBuildExtractElement(ir->builder, value, lane_number(ir, lane), "");
}

Value ir_set_lane(const Ir *ir, Value vector, int lane, Value scalar) {
  if (ir_lanes(vector) == 1) return scalar;
  return LLVMBuildInsertElement(ir->builder, vector, scalar, lane_number(ir, lane), "");
}

Value ir_pick_lanes(const Ir *ir, Value vector, int first, int increment, int lanes) {
  if (lanes == 1) return ir_lane(ir, vector, first);
  if (first == 0 && increment == 1 && lanes == ir_lanes(vector)) return vector;
  Value *mask = ARENA_ARRAY(ir->arena, Value, lanes);
  for (int i = 0; i < lanes; ++i) {
    mask[i] = lane_number(ir, (int)min_int(first + i * increment, ir_lanes(vector) - 1));
  }
  return LLVMBuildShuffleVector(ir->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                LLVMConstVector(mask, (unsigned)lanes), "");
}

Value ir_splat(const Ir *ir, Value value, int lanes) {
  if (lanes == 1 || ir_lanes(value) > 1) return value;
  Value empty = LLVMGetPoison(ir_vector_type(LLVMTypeOf(value), lanes));
  return ir_pick_lanes(ir, ir_set_lane(ir, empty, 0, value), 0, 0, lanes);
}

Value ir_overlay(const Ir *ir, Value base, Value value) {
  const int lanes = ir_lanes(base);
  if (ir_lanes(value) == lanes) return value;
  if (ir_lanes(value) == 1) return ir_set_lane(ir, base, 0, value);
  Value *mask = ARENA_ARRAY(ir->arena, Value, lanes);
  for (int i = 0; i < lanes; ++i) mask[i] = lane_number(ir, i < ir_lanes(value) ? lanes + i : i);
  return LLVMBuildShuffleVector(ir->builder, base, ir_pick_lanes(ir, value, 0, 1, lanes),
                                LLVMConstVector(mask, (unsigned)lanes), "");
}

Value ir_concatenate(const Ir *ir, const Value *values, int count) {
  if (count == 1) return values[0];
  const int lanes = count * ir_lanes(values[0]);
  if (lanes == count) {
    Value all = LLVMGetPoison(ir_vector_type(LLVMTypeOf(values[0]), lanes));
    for (int i = 0; i < count; ++i) all = ir_set_lane(ir, all, i, values[i]);
    return all;
  }
  const int half = (count + 1) / 2;
  Value front = ir_concatenate(ir, values, half);
  Value back = ir_concatenate(ir, values + half, count - half);
  Value *mask = ARENA_ARRAY(ir->arena, Value, lanes);
  for (int i = 0; i < lanes; ++i) mask[i] = lane_number(ir, i);
  return LLVMBuildShuffleVector(ir->builder, front, ir_pick_lanes(ir, back, 0, 1, ir_lanes(front)),
                                LLVMConstVector(mask, (unsigned)lanes), "");
}

Value ir_binary(const Ir *ir, LLVMOpcode opcode, Value a, Value b) {
  return LLVMBuildBinOp(ir->builder, opcode, a, b, "");
}

Value ir_with_int(const Ir *ir, LLVMOpcode opcode, Value a, int64_t b) {
  return ir_binary(ir, opcode, a, ir_int_like(ir, a, b));
}

Value ir_times_plus(const Ir *ir, Value a, int64_t factor, Value b) {
  return ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMMul, a, factor), b);
}

Value ir_at_most(const Ir *ir, Value x, int64_t limit) {
  return ir_intrinsic(ir, "llvm.smin", IR_LIST(x, ir_int_like(ir, x, limit)));
}

Value ir_at_least(const Ir *ir, Value x, int64_t limit) {
  return ir_intrinsic(ir, "llvm.smax", IR_LIST(x, ir_int_like(ir, x, limit)));
}

Value ir_least(const Ir *ir, Value a, Value b) {
  return b != NULL ? ir_intrinsic(ir, "llvm.smin", IR_LIST(a, b)) : a;
}

Value ir_divide_up(const Ir *ir, Value x, int64_t divisor) {
  return ir_with_int(ir, LLVMUDiv, ir_with_int(ir, LLVMAdd, x, divisor - 1), divisor);
}

Value ir_compare_int(const Ir *ir, LLVMIntPredicate predicate, Value a, Value b) {
  return LLVMBuildICmp(ir->builder, predicate, a, b, "");
}

Value ir_compare_float(const Ir *ir, LLVMRealPredicate predicate, Value a, Value b) {
  return LLVMBuildFCmp(ir->builder, predicate, a, b, "");
}

Value ir_select(const Ir *ir, Value condition, Value a, Value b) {
  return LLVMBuildSelect(ir->builder, condition, a, b, "");
}

Value ir_cast(const Ir *ir, LLVMOpcode opcode, Value value, LLVMTypeRef element) {
  return LLVMBuildCast(ir->builder, opcode, value, ir_type_like(element, value), "");
}

Value ir_call(const Ir *ir, Value function, Value *arguments, int count) {
  return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, arguments,
                        (unsigned)count, "");
}

Value ir_overloaded_intrinsic(const Ir *ir, const char *name, LLVMTypeRef *types, int type_count,
                              Value *arguments, int count) {
  const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  return ir_call(ir, LLVMGetIntrinsicDeclaration(ir->module, id, types, (size_t)type_count),
                 arguments, count);
}

Value ir_intrinsic(const Ir *ir, const char *name, Value *arguments, int count) {
  LLVMTypeRef type = LLVMTypeOf(arguments[0]);
  return ir_overloaded_intrinsic(ir, name, &type, 1, arguments, count);
}

Value ir_offset(const Ir *ir, Value pointer, HloType type, Value elements) {
  return LLVMBuildGEP2(ir->builder, ir_memory_type(ir, type), pointer, &elements, 1, "");
}

static Value aligned(Value access, HloType type, int alignment) {
  LLVMSetAlignment(access, (unsigned)max_int(alignment, hlo_type_bytes(hlo_type_component(type))));
  return access;
}

Value ir_load_aligned(const Ir *ir, HloType type, int lanes, Value pointer, int alignment) {
  LLVMTypeRef loaded = ir_vector_type(ir_memory_type(ir, type), lanes);
  Value value = aligned(LLVMBuildLoad2(ir->builder, loaded, pointer, ""), type, alignment);
  return type == HLO_PRED ? ir_compare_int(ir, LLVMIntNE, value, LLVMConstNull(loaded)) : value;
}

void ir_store_aligned(const Ir *ir, HloType type, Value value, Value pointer, int alignment) {
  if (type == HLO_PRED) value = ir_cast(ir, LLVMZExt, value, ir_memory_type(ir, type));
  aligned(LLVMBuildStore(ir->builder, value, pointer), type, alignment);
}

Value ir_load(const Ir *ir, HloType type, int lanes, Value pointer) {
  return ir_load_aligned(ir, type, lanes, pointer, 1);
}

void ir_store(const Ir *ir, HloType type, Value value, Value pointer) {
  ir_store_aligned(ir, type, value, pointer, 1);
}

int ir_declared_alignment(Value pointer) {
  if (LLVMIsAGlobalVariable(pointer) != NULL) return (int)max_int(1, LLVMGetAlignment(pointer));
  if (LLVMIsAArgument(pointer) == NULL) return 1;
  unsigned position = 0;
  for (Value p = pointer; p != NULL; p = LLVMGetPreviousParam(p)) ++position;
  LLVMAttributeRef attribute =
      LLVMGetEnumAttributeAtIndex(LLVMGetParamParent(pointer), position,
                                  LLVMGetEnumAttributeKindForName("align", strlen("align")));
  return attribute == NULL ? 1 : (int)LLVMGetEnumAttributeValue(attribute);
}

static Value current_function(const Ir *ir) {
  return LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder));
}

Value ir_stack_slot(const Ir *ir, LLVMTypeRef type) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(current_function(ir));
  LLVMPositionBuilder(ir->builder, entry, LLVMGetFirstInstruction(entry));
  Value slot = LLVMBuildAlloca(ir->builder, type, "");
  LLVMPositionBuilderAtEnd(ir->builder, here);
  return slot;
}

void ir_clear(const Ir *ir, Value words, int64_t bytes) {
  LLVMBuildMemSet(ir->builder, words, LLVMConstNull(ir_int_type(ir, 8)), ir_index(ir, bytes),
                  sizeof(int32_t));
}

Value ir_variable(const Ir *ir, Value initial) {
  Value variable = ir_stack_slot(ir, LLVMTypeOf(initial));
  ir_set(ir, variable, initial);
  return variable;
}

Value ir_get(const Ir *ir, Value variable) {
  return LLVMBuildLoad2(ir->builder, LLVMGetAllocatedType(variable), variable, "");
}

void ir_set(const Ir *ir, Value variable, Value value) {
  LLVMBuildStore(ir->builder, value, variable);
}

void ir_add_attribute(const Ir *ir, Value function, int position, const char *name) {
  const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)position,
                          LLVMCreateEnumAttribute(ir->context, kind, 0));
}

Value ir_begin_function(const Ir *ir, const char *name, LLVMTypeRef result, LLVMTypeRef *parameters,
                        int count) {
  if (result == NULL) result = LLVMVoidTypeInContext(ir->context);
  Value function =
      LLVMAddFunction(ir->module, name, LLVMFunctionType(result, parameters, (unsigned)count, 0));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  ir_add_attribute(ir, function, LLVMAttributeFunctionIndex, "nounwind");
  LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, function, ""));
  return function;
}

LLVMBasicBlockRef ir_new_block(const Ir *ir) {
  return LLVMAppendBasicBlockInContext(ir->context, current_function(ir), "");
}

Loop ir_begin_loop(const Ir *ir, Value begin, Value end, Value increment) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder);
  Loop loop = {.end = end, .increment = increment, .body = ir_new_block(ir)};
  loop.after = ir_new_block(ir);
  LLVMBuildCondBr(ir->builder, ir_compare_int(ir, LLVMIntSLT, begin, end), loop.body, loop.after);
  LLVMPositionBuilderAtEnd(ir->builder, loop.body);
  loop.counter = LLVMBuildPhi(ir->builder, ir->index_type, "");
  LLVMAddIncoming(loop.counter, &begin, &before, 1);
  return loop;
}

Loop ir_begin_count(const Ir *ir, int64_t count) {
  if (count == 1) return (Loop){.counter = ir_index(ir, 0)};
  return ir_begin_loop(ir, ir_index(ir, 0), ir_index(ir, count), ir_index(ir, 1));
}

Loop ir_begin_count_or_fewer(const Ir *ir, int64_t count, Value end) {
  return end != NULL ? ir_begin_loop(ir, ir_index(ir, 0), end, ir_index(ir, 1))
                     : ir_begin_count(ir, count);
}

void ir_end_loop(const Ir *ir, Loop loop) {
  if (loop.body == NULL) return;
  LLVMBasicBlockRef last = LLVMGetInsertBlock(ir->builder);
  Value next = LLVMBuildNSWAdd(ir->builder, loop.counter, loop.increment, "");
  LLVMAddIncoming(loop.counter, &next, &last, 1);
  LLVMBuildCondBr(ir->builder, ir_compare_int(ir, LLVMIntSLT, next, loop.end), loop.body,
                  loop.after);
  LLVMPositionBuilderAtEnd(ir->builder, loop.after);
}

LLVMBasicBlockRef ir_begin_if(const Ir *ir, Value condition) {
  LLVMBasicBlockRef then = ir_new_block(ir);
  LLVMBasicBlockRef after = ir_new_block(ir);
  LLVMBuildCondBr(ir->builder, condition, then, after);
  LLVMPositionBuilderAtEnd(ir->builder, then);
  return after;
}

LLVMBasicBlockRef ir_begin_unlikely_if(const Ir *ir, Value condition) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder);
  LLVMBasicBlockRef after = ir_begin_if(ir, condition);
  static const char KIND[] = "branch_weights";
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(ir->context, KIND, strlen(KIND)),
                               LLVMValueAsMetadata(lane_number(ir, 1)),
                               LLVMValueAsMetadata(lane_number(ir, INT32_MAX))};
  LLVMSetMetadata(LLVMGetBasicBlockTerminator(before),
                  LLVMGetMDKindIDInContext(ir->context, "prof", strlen("prof")),
                  LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, weights, 3)));
  return after;
}

void ir_end_if(const Ir *ir, LLVMBasicBlockRef after) {
  LLVMBuildBr(ir->builder, after);
  LLVMPositionBuilderAtEnd(ir->builder, after);
}
