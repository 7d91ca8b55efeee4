// Structured LLVM IR: types, constants, variables, loops and branches.
//
// A value of one lane is a scalar, and of more a vector. pred is i1 in registers and a byte in
// memory. f16, bf16 and complex values are carried as integers of their size.
#ifndef KILN_COMPILER_CODEGEN_IR_H_
#define KILN_COMPILER_CODEGEN_IR_H_

#include <llvm-c/Core.h>

#include "compiler/device/device.h"
#include "compiler/hlo/type.h"
#include "compiler/support/arena.h"

typedef LLVMValueRef Value;

typedef struct Ir {
  Arena *arena;
  const Device *device;
  int index_bytes;
  bool has_few_elements;  // The code is bound by latency, and vectors would not help it.
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  LLVMTypeRef index_type, pointer_type;
} Ir;

// A list of values as two arguments.
#define IR_LIST(...) (Value[]){__VA_ARGS__}, (int)(sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))

// The arena disposes of the builder.
Ir ir_create(Arena *arena, const Device *device, LLVMModuleRef module);
// Indices are as wide as pointers unless this narrows them.
void ir_set_index_bytes(Ir *ir, int bytes);

LLVMTypeRef ir_int_type(const Ir *ir, int bits);
LLVMTypeRef ir_register_type(const Ir *ir, HloType type);
LLVMTypeRef ir_memory_type(const Ir *ir, HloType type);
LLVMTypeRef ir_vector_type(LLVMTypeRef element, int lanes);
LLVMTypeRef ir_element_type(Value value);
int ir_lanes(Value value);
// That element type, with as many lanes as `like`.
LLVMTypeRef ir_type_like(LLVMTypeRef element, Value like);

Value ir_index(const Ir *ir, int64_t value);
Value ir_int_like(const Ir *ir, Value like, int64_t value);
Value ir_float_like(const Ir *ir, Value like, double value);

// A scalar in every lane. A vector is returned as it is.
Value ir_splat(const Ir *ir, Value value, int lanes);
Value ir_lane(const Ir *ir, Value value, int lane);
Value ir_set_lane(const Ir *ir, Value vector, int lane, Value scalar);
// Lanes first, first + increment, ... of a vector.
Value ir_pick_lanes(const Ir *ir, Value vector, int first, int increment, int lanes);
// `base`, with its first lanes replaced by the narrower value's.
Value ir_overlay(const Ir *ir, Value base, Value value);
// Of values that all have the same lanes.
Value ir_concatenate(const Ir *ir, const Value *values, int count);

Value ir_binary(const Ir *ir, LLVMOpcode opcode, Value a, Value b);
Value ir_with_int(const Ir *ir, LLVMOpcode opcode, Value a, int64_t b);
Value ir_times_plus(const Ir *ir, Value a, int64_t factor, Value b);
Value ir_at_most(const Ir *ir, Value x, int64_t limit);  // Signed.
Value ir_at_least(const Ir *ir, Value x, int64_t limit);
Value ir_least(const Ir *ir, Value a, Value b);              // Signed. Null stands for no bound.
Value ir_divide_up(const Ir *ir, Value x, int64_t divisor);  // Unsigned.
Value ir_compare_int(const Ir *ir, LLVMIntPredicate predicate, Value a, Value b);
Value ir_compare_float(const Ir *ir, LLVMRealPredicate predicate, Value a, Value b);
Value ir_select(const Ir *ir, Value condition, Value a, Value b);
// To that element type, lane by lane.
Value ir_cast(const Ir *ir, LLVMOpcode opcode, Value value, LLVMTypeRef element);
// An intrinsic that is overloaded on its first argument's type alone.
Value ir_intrinsic(const Ir *ir, const char *name, Value *arguments, int count);
Value ir_overloaded_intrinsic(const Ir *ir, const char *name, LLVMTypeRef *types, int type_count,
                              Value *arguments, int count);
Value ir_call(const Ir *ir, Value function, Value *arguments, int count);

// Memory is only assumed to be aligned to its element.
Value ir_offset(const Ir *ir, Value pointer, HloType type, Value elements);
Value ir_load(const Ir *ir, HloType type, int lanes, Value pointer);
void ir_store(const Ir *ir, HloType type, Value value, Value pointer);
// As those, where the pointer is known to be a multiple of that many bytes.
Value ir_load_aligned(const Ir *ir, HloType type, int lanes, Value pointer, int alignment);
void ir_store_aligned(const Ir *ir, HloType type, Value value, Value pointer, int alignment);
// What a parameter or a global was declared with. For any other pointer it is 1.
int ir_declared_alignment(Value pointer);
void ir_clear(const Ir *ir, Value words, int64_t bytes);  // They are aligned to 4 bytes.

// A local that the optimiser turns into registers.
Value ir_variable(const Ir *ir, Value initial);
Value ir_get(const Ir *ir, Value variable);
void ir_set(const Ir *ir, Value variable, Value value);
Value ir_stack_slot(const Ir *ir, LLVMTypeRef type);

// An internal function, with the builder at its start.
Value ir_begin_function(const Ir *ir, const char *name, LLVMTypeRef result, LLVMTypeRef *parameters,
                        int count);
// `position` is a parameter's number plus one, or LLVMAttributeFunctionIndex.
void ir_add_attribute(const Ir *ir, Value function, int position, const char *name);
LLVMBasicBlockRef ir_new_block(const Ir *ir);

// for (counter = begin; counter < end; counter += increment), signed.
typedef struct Loop {
  Value counter;
  Value end, increment;
  LLVMBasicBlockRef body, after;
} Loop;

Loop ir_begin_loop(const Ir *ir, Value begin, Value end, Value increment);
Loop ir_begin_count(const Ir *ir, int64_t count);
// It stops at `end` instead, unless that is null.
Loop ir_begin_count_or_fewer(const Ir *ir, int64_t count, Value end);
void ir_end_loop(const Ir *ir, Loop loop);

// Returns the block that ir_end_if continues in.
LLVMBasicBlockRef ir_begin_if(const Ir *ir, Value condition);
LLVMBasicBlockRef ir_begin_unlikely_if(const Ir *ir, Value condition);
void ir_end_if(const Ir *ir, LLVMBasicBlockRef after);

#endif
