#include "compiler/codegen/cuda/threads.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/text.h"

enum { SHARED_ADDRESS_SPACE = 3, SHARED_ALIGNMENT = 16 };

static const char *add_name(GpuCode *code) {
  char *name =
      arena_printf(code->arena, "kiln_%s_%d",
                   hlo_opcode_name(kernel_namesake(code->kernel)->opcode), code->names->count);
  for (char *dash = strchr(name, '-'); dash != NULL; dash = strchr(dash, '-')) *dash = '_';
  VECTOR_PUSH(code->arena, code->names, name);
  return name;
}

// Only constants are `readonly`. That loads through the read-only cache, which is undefined for
// memory that an overlapping kernel writes, and ptxas moves such loads above the wait.
static void describe_buffer(const Ir *ir, Value function, int parameter, const Place *place,
                            bool is_output) {
  static const char SIZE[] = "dereferenceable", INPUT[] = "kiln-input";  // For the simulator.
  ir_add_attribute(ir, function, parameter + 1, "noalias");
  if (place->space == SPACE_CONSTANT) ir_add_attribute(ir, function, parameter + 1, "readonly");
  if (!is_output) {
    LLVMAddAttributeAtIndex(function, (unsigned)parameter + 1,
                            LLVMCreateStringAttribute(ir->context, INPUT, strlen(INPUT), "", 0));
  }
  const unsigned kind = LLVMGetEnumAttributeKindForName(SIZE, strlen(SIZE));
  LLVMAddAttributeAtIndex(function, (unsigned)parameter + 1,
                          LLVMCreateEnumAttribute(ir->context, kind, (uint64_t)place->bytes));
}

static Value declare_kernel(GpuCode *code, int block_threads) {
  static const char BOUND[] = "nvvm.maxntid";
  const Ir *ir = code->ir;
  const int count = code->form->buffer_count;
  LLVMTypeRef *types = ARENA_ARRAY(ir->arena, LLVMTypeRef, count + 1);
  for (int i = 0; i <= count; ++i) types[i] = i < count ? ir->pointer_type : ir_int_type(ir, 64);
  Value function = ir_begin_function(ir, add_name(code), NULL, types, count + 1);
  LLVMSetLinkage(function, LLVMExternalLinkage);
  LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
  const char *threads = arena_printf(ir->arena, "%d", block_threads);
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateStringAttribute(ir->context, BOUND, strlen(BOUND), threads,
                                                    (unsigned)strlen(threads)));
  return function;
}

static Value as_index(const Ir *ir, Value x) {
  return LLVMBuildIntCast2(ir->builder, x, ir->index_type, false, "");
}

static Value call_intrinsic(const Ir *ir, const char *name, Value *arguments, int count) {
  return ir_overloaded_intrinsic(ir, name, NULL, 0, arguments, count);
}

bool is_constant_input(const GpuCode *code, int input) {
  return code->form->step->inputs.at[input]->space == SPACE_CONSTANT;
}

// The instructions are comments until the runtime finds a GPU that has them. The next kernel may
// start only after this wait, so waiting blocks do not pile up. LLVM must assume that the assembly
// touches its operands' buffers, so no access to those moves across it.
void wait_for_earlier_kernels(const GpuCode *code, const Thread *thread) {
  static const char TEXT[] = KILN_PTX_OVERLAP_PREFIX
      "griddepcontrol.wait;\n\t" KILN_PTX_OVERLAP_PREFIX "griddepcontrol.launch_dependents;";
  const Ir *ir = code->ir;
  const Step *step = code->form->step;
  Value *buffers = ARENA_ARRAY(ir->arena, Value, step_place_count(step));
  LLVMTypeRef *types = ARENA_ARRAY(ir->arena, LLVMTypeRef, step_place_count(step));
  Text constraints = {.arena = ir->arena};
  unsigned count = 0;
  for (int i = 0; i < step_place_count(step); ++i) {
    if (step_place(step, i)->space == SPACE_CONSTANT) continue;
    types[count] = ir->pointer_type;
    buffers[count++] = thread->emitter.inputs[i];
    text_append(&constraints, "l,");
  }
  text_append(&constraints, "~{memory}");
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(ir->context), types, count, false);
  Value wait = LLVMGetInlineAsm(type, TEXT, strlen(TEXT), text_string(&constraints),
                                constraints.length, true, false, LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(ir->builder, type, wait, buffers, count, "");
}

Thread begin_blocks_early(GpuCode *code, int64_t blocks, int block_threads) {
  const Ir *ir = code->ir;
  const Step *step = code->form->step;
  Thread thread = {
      .launch = {.kernel = code->names->count, .blocks = blocks, .threads = block_threads}};
  Value function = declare_kernel(code, block_threads);
  Value *buffers = ARENA_ARRAY(ir->arena, Value, step_place_count(step));
  for (int i = 0; i < step_place_count(step); ++i) {
    const int parameter = code->form->parameters[i];
    describe_buffer(ir, function, parameter, step_place(step, i), parameter < step->outputs.count);
    buffers[i] = LLVMGetParam(function, (unsigned)parameter);
    LLVMSetParamAlignment(buffers[i], (unsigned)code->form->alignments[i]);
  }
  thread.emitter = emitter_create(ir, code->kernel->body, buffers);
  thread.outputs = buffers + step->inputs.count;
  thread.argument = as_index(ir, LLVMGetLastParam(function));
  thread.in_block = as_index(ir, call_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.tid.x", NULL, 0));
  thread.block = as_index(ir, call_intrinsic(ir, "llvm.nvvm.read.ptx.sreg.ctaid.x", NULL, 0));
  thread.number = LLVMBuildNSWAdd(
      ir->builder, LLVMBuildNSWMul(ir->builder, thread.block, ir_index(ir, block_threads), ""),
      thread.in_block, "");
  return thread;
}

Thread begin_blocks(GpuCode *code, int64_t blocks, int block_threads) {
  const Thread thread = begin_blocks_early(code, blocks, block_threads);
  wait_for_earlier_kernels(code, &thread);
  return thread;
}

Thread begin_kernel(GpuCode *code, int64_t thread_count) {
  return begin_blocks(code, ceil_div(thread_count, BLOCK_THREADS), BLOCK_THREADS);
}

Thread begin_kernel_over(GpuCode *code, Dims dims, Index **index) {
  const int64_t count = dims_product(dims);
  Thread thread = begin_kernel(code, count);
  return_unless(code->ir, is_below(code->ir, thread.number, count));
  *index = index_at_offset(&thread.emitter, dims, affine_variable(thread.number, count));
  return thread;
}

void end_kernel(GpuCode *code, const Thread *thread) {
  LLVMBuildRetVoid(code->ir->builder);
  VECTOR_PUSH(code->arena, &code->launches, thread->launch);
}

Index *index_at_offset(const Emitter *e, Dims dims, Affine offset) {
  Index *index = index_create(e, dims.count);
  index_set_from_offset(e, index, &dims, 0, offset);
  return index;
}

Affine lanes_from(const Ir *ir, Value first, int lanes, int64_t limit) {
  return affine_add(ir, affine_lanes(lanes), lanes,
                    affine_variable(ir_with_int(ir, LLVMUDiv, first, lanes), limit / lanes));
}

// A loop's metadata names itself, and hangs on its last branch.
void keep_rolled(const Ir *ir, Loop loop) {
  static const char KIND[] = "llvm.loop", HINT[] = "llvm.loop.unroll.disable";
  if (loop.body == NULL) return;
  LLVMMetadataRef hint = LLVMMDStringInContext2(ir->context, HINT, strlen(HINT));
  LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(ir->context, NULL, 0),
                             LLVMMDNodeInContext2(ir->context, &hint, 1)};
  LLVMMetadataRef node = LLVMMDNodeInContext2(ir->context, parts, COUNT_OF(parts));
  LLVMMetadataReplaceAllUsesWith(parts[0], node);
  LLVMSetMetadata(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(loop.counter, 1)),
                  LLVMGetMDKindIDInContext(ir->context, KIND, strlen(KIND)),
                  LLVMMetadataAsValue(ir->context, node));
}

Value is_below(const Ir *ir, Value x, int64_t limit) {
  return ir_compare_int(ir, LLVMIntULT, x, ir_int_like(ir, x, limit));
}

void return_unless(const Ir *ir, Value condition) {
  LLVMBasicBlockRef goes_on = ir_begin_if(ir, LLVMBuildNot(ir->builder, condition, ""));
  LLVMBuildRetVoid(ir->builder);
  LLVMPositionBuilderAtEnd(ir->builder, goes_on);
}

Value declare_shared_array(const Ir *ir, HloType type) {
  return declare_shared_elements(ir, type, BLOCK_THREADS);
}

Value declare_shared_elements(const Ir *ir, HloType type, int64_t count) {
  LLVMTypeRef array = LLVMArrayType2(ir_memory_type(ir, type), (uint64_t)count);
  Value shared = LLVMAddGlobalInAddressSpace(ir->module, array, "shared", SHARED_ADDRESS_SPACE);
  LLVMSetInitializer(shared, LLVMGetUndef(array));
  LLVMSetLinkage(shared, LLVMInternalLinkage);
  LLVMSetAlignment(shared, SHARED_ALIGNMENT);
  return shared;
}

void emit_barrier(const Ir *ir) {
  call_intrinsic(ir, "llvm.nvvm.barrier.cta.sync.aligned.all",
                 IR_LIST(LLVMConstNull(ir_int_type(ir, 32))));
}

// A shuffle moves 32 bits.
static Value emit_shuffle(const Ir *ir, const char *intrinsic, Value value, int distance) {
  LLVMTypeRef type = LLVMTypeOf(value), word_type = ir_int_type(ir, 32);
  const int bits = LLVMGetTypeKind(type) == LLVMFloatTypeKind    ? 32
                   : LLVMGetTypeKind(type) == LLVMDoubleTypeKind ? 64
                                                                 : (int)LLVMGetIntTypeWidth(type);
  Value own = ir_cast(ir, LLVMBitCast, value, ir_int_type(ir, bits));
  Value theirs = LLVMConstNull(LLVMTypeOf(own));
  for (int shift = 0; shift < bits; shift += 32) {
    Value word =
        LLVMBuildIntCast2(ir->builder, ir_with_int(ir, LLVMLShr, own, shift), word_type, false, "");
    word =
        call_intrinsic(ir, intrinsic,
                       IR_LIST(LLVMConstAllOnes(word_type), word, ir_int_like(ir, word, distance),
                               ir_int_like(ir, word, WARP_THREADS - 1)));
    word = LLVMBuildIntCast2(ir->builder, word, LLVMTypeOf(own), false, "");
    theirs = ir_binary(ir, LLVMOr, theirs, ir_with_int(ir, LLVMShl, word, shift));
  }
  return ir_cast(ir, LLVMBitCast, theirs, type);
}

Value emit_shuffle_down(const Ir *ir, Value value, int distance) {
  return emit_shuffle(ir, "llvm.nvvm.shfl.sync.down.i32", value, distance);
}

Value emit_shuffle_xor(const Ir *ir, Value value, int mask) {
  return emit_shuffle(ir, "llvm.nvvm.shfl.sync.bfly.i32", value, mask);
}
