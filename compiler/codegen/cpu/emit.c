// Each entry point: its function's steps in order, with its loops and branches inline.
#include "compiler/codegen/cpu/emit.h"

#include "compiler/codegen/cpu/counters.h"
#include "compiler/codegen/cpu/float_mode.h"
#include "compiler/codegen/cpu/kernel_call.h"
#include "compiler/codegen/cpu/levels.h"
#include "compiler/codegen/cpu/optimise.h"
#include "compiler/codegen/cpu/shards.h"
#include "compiler/codegen/kernel_form.h"
#include "compiler/codegen/module.h"
#include "compiler/codegen/weights.h"
#include "compiler/hlo/view.h"
#include "compiler/select/unrolling.h"
#include "runtime/abi.h"

// LLVM's time grows faster than a function's size.
enum { MOST_STEPS_IN_A_FUNCTION = 128 };
enum { LOCAL_ALIGNMENT = 8 };

// The function that is being emitted.
typedef struct Frame {
  const Ir *ir;
  const Plan *plan;
  KernelLibrary *kernels;
  Value blob, weights;  // The second is the first's address. Weights in a file have no blob.
  const int64_t *weight_offsets;
  Counters counters;
  Value call, arguments, results, arena;
  Map *locals;  // In a small loop, by space and number: its locals, and copies of small constants.
} Frame;

static void emit_step(const Frame *f, const Step *step);
static void emit_sequence(const Frame *f, const Sequence *sequence);

static Value begin_frame(Frame *f, const char *name, LLVMTypeRef result) {
  const Ir *ir = f->ir;
  Value function = ir_begin_function(ir, name, result, (LLVMTypeRef[]){ir->pointer_type}, 1);
  ir_add_attribute(ir, function, 1, "noalias");
  f->call = LLVMGetParam(function, 0);
  f->arguments = load_pointer(ir, f->call, CALL_FIELD(arguments));
  f->results = load_pointer(ir, f->call, CALL_FIELD(results));
  f->arena = load_pointer(ir, f->call, CALL_FIELD(arena));
  f->weights = f->blob != NULL ? weight_blob_address(ir->builder, f->blob)
                               : load_pointer(ir, f->call, CALL_FIELD(weights));
  f->counters.table = load_pointer(ir, f->call, CALL_FIELD(profile_counters));
  return function;
}

// Unlike the weights, the optimiser can see its values. Null if it is too large.
static Value copy_constant(const Frame *f, int number) {
  const HloLiteral *literal = f->plan->constants.at[number].instruction->attributes.literal;
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  if (bytes > MOST_LOCAL_BYTES) return NULL;
  Value contents = LLVMConstStringInContext2(f->ir->context, literal->data, (size_t)bytes, true);
  Value copy = LLVMAddGlobal(f->ir->module, LLVMTypeOf(contents), "constant.");
  LLVMSetInitializer(copy, contents);
  LLVMSetGlobalConstant(copy, true);
  LLVMSetLinkage(copy, LLVMPrivateLinkage);
  LLVMSetAlignment(copy, LOCAL_ALIGNMENT);
  return copy;
}

static Value local_base(const Frame *f, const Place *place) {
  if (f->locals == NULL || (place->space != SPACE_LOCAL && place->space != SPACE_CONSTANT))
    return NULL;
  const int key[] = {place->space, place->number};
  Value base = map_get(f->locals, key, sizeof key);
  if (base != NULL) return base;
  if (place->space == SPACE_CONSTANT) {
    base = copy_constant(f, place->number);
  } else {
    const uint64_t bytes = (uint64_t)f->plan->local_bytes.at[place->number];
    base = ir_stack_slot(f->ir, LLVMArrayType2(ir_int_type(f->ir, 8), bytes));
    LLVMSetAlignment(base, LOCAL_ALIGNMENT);
  }
  map_put(f->locals, key, sizeof key, base);
  return base;
}

static Value address_of(const Frame *f, const Place *place) {
  Value base = f->arena;
  Value local = local_base(f, place);
  if (local != NULL) {
    base = local;
  } else if (place->space == SPACE_CONSTANT) {
    base = ir_offset(f->ir, f->weights, HLO_U8, ir_index(f->ir, f->weight_offsets[place->number]));
  } else if (place->space != SPACE_ARENA) {
    base = load_pointer(f->ir, place->space == SPACE_ARGUMENT ? f->arguments : f->results,
                        (size_t)place->number);
  }
  return ir_offset(f->ir, base, HLO_U8, ir_index(f->ir, place->offset));
}

static void emit_kernel(const Frame *f, const Step *step) {
  Value *addresses = ARENA_ARRAY(f->ir->arena, Value, step_place_count(step));
  for (int i = 0; i < step_place_count(step); ++i)
    addresses[i] = address_of(f, step_place(step, i));
  if (f->locals != NULL) {
    emit_unrolled_kernel(f->ir, step, addresses);
  } else {
    emit_kernel_call(f->kernels, step, addresses, f->call);
  }
}

static void emit_copy(const Frame *f, const Step *step) {
  Value from = address_of(f, step->inputs.at[0]);
  LLVMBuildMemCpy(f->ir->builder, address_of(f, step->outputs.at[0]), 1, from, 1,
                  ir_index(f->ir, step->inputs.at[0]->bytes));
}

static void emit_while(const Frame *f, const Step *step) {
  const Ir *ir = f->ir;
  const int64_t copies = f->locals != NULL ? unrolled_trips(step->instruction) : 0;
  if (copies > 0) {
    // The conditions are dead code, unless a profile counts them.
    for (int64_t i = 0; i <= 2 * copies; ++i) emit_sequence(f, &step->sequences[i % 2]);
    return;
  }
  LLVMBasicBlockRef test = ir_new_block(ir);
  LLVMBuildBr(ir->builder, test);
  LLVMPositionBuilderAtEnd(ir->builder, test);
  emit_sequence(f, &step->sequences[0]);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, ir_load(ir, HLO_PRED, 1, address_of(f, step->inputs.at[0])));
  emit_sequence(f, &step->sequences[1]);
  LLVMBuildBr(ir->builder, test);
  LLVMPositionBuilderAtEnd(ir->builder, after);
}

static void emit_conditional(const Frame *f, const Step *step) {
  const Ir *ir = f->ir;
  const HloType type = hlo_type(step->instruction->operands[0]);
  const int last = step->instruction->callee_count - 1;
  Value selector = ir_load(ir, type, 1, address_of(f, step->inputs.at[0]));
  LLVMBasicBlockRef after = ir_new_block(ir);
  for (int k = 0; k < last; ++k) {
    LLVMBasicBlockRef otherwise = ir_begin_if(
        ir, type == HLO_PRED
                ? selector
                : ir_compare_int(ir, LLVMIntEQ, selector, ir_int_like(ir, selector, k)));
    emit_sequence(f, &step->sequences[k]);
    LLVMBuildBr(ir->builder, after);
    LLVMPositionBuilderAtEnd(ir->builder, otherwise);
  }
  emit_sequence(f, &step->sequences[last]);
  ir_end_if(ir, after);
}

static Value define_small_loop(const Frame *f, const Sequence *sequence, int level) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(f->ir->builder);
  Frame loop = *f;
  loop.locals = &(Map){.arena = f->ir->arena};
  Value function = begin_frame(&loop, SMALL_LOOP_PREFIX, NULL);
  if (level > 0) level_apply(level, function);
  for (int i = 0; i < sequence->steps.count; ++i) emit_step(&loop, sequence->steps.at[i]);
  LLVMBuildRetVoid(f->ir->builder);
  LLVMPositionBuilderAtEnd(f->ir->builder, here);
  return function;
}

// Scalar code gains from FMA, which the first level has, but not from wider vectors.
static void emit_small_loop(const Frame *f, const Step *step) {
  const Ir *ir = f->ir;
  LLVMBasicBlockRef after = ir_new_block(ir);
  if (f->kernels->level_count > 1) {
    Value level = emit_current_level(ir, f->kernels->level_count);
    LLVMBasicBlockRef otherwise = ir_begin_if(ir, LLVMBuildIsNotNull(ir->builder, level, ""));
    ir_call(ir, define_small_loop(f, step->sequences, 1), IR_LIST(f->call));
    LLVMBuildBr(ir->builder, after);
    LLVMPositionBuilderAtEnd(ir->builder, otherwise);
  }
  ir_call(ir, define_small_loop(f, step->sequences, 0), IR_LIST(f->call));
  ir_end_if(ir, after);
}

static void emit_step(const Frame *f, const Step *step) {
  switch (step->kind) {
    case STEP_SMALL_LOOP:
      emit_small_loop(f, step);
      break;
    case STEP_KERNEL:
      emit_kernel(f, step);
      break;
    case STEP_COPY:
      emit_copy(f, step);
      break;
    case STEP_WHILE:
      emit_while(f, step);
      break;
    case STEP_CONDITIONAL:
      emit_conditional(f, step);
      break;
  }
}

// The steps that would be inline, counted only as far as the limit.
static int inline_size(const Sequence *sequence, int begin, int end) {
  int size = 0;
  for (int i = begin; i < end && size <= MOST_STEPS_IN_A_FUNCTION; ++i) {
    const Step *step = sequence->steps.at[i];
    size++;
    if (step->kind == STEP_SMALL_LOOP) continue;
    for (int k = 0; step->sequences != NULL && k < step->instruction->callee_count; ++k) {
      size += inline_size(&step->sequences[k], 0, step->sequences[k].steps.count);
    }
  }
  return size;
}

// Too many for one function are dealt out to others, which may deal theirs out again.
static void emit_steps(const Frame *f, const Sequence *sequence, int begin, int end) {
  const Ir *ir = f->ir;
  if (end - begin <= 1 || f->locals != NULL ||
      inline_size(sequence, begin, end) <= MOST_STEPS_IN_A_FUNCTION) {
    Value start = read_cycles(&f->counters);
    for (int i = begin; i < end; ++i) {
      const Step *step = sequence->steps.at[i];
      emit_step(f, step);
      start = count_instruction(&f->counters, sequence->computation, step->instruction, start);
    }
    return;
  }
  const int middle = begin + (end - begin) / 2;
  for (int half = 0; half < 2; ++half) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
    Frame part = *f;
    Value function = begin_frame(&part, "steps.", NULL);
    emit_steps(&part, sequence, half == 0 ? begin : middle, half == 0 ? middle : end);
    LLVMBuildRetVoid(ir->builder);
    LLVMPositionBuilderAtEnd(ir->builder, here);
    ir_call(ir, function, IR_LIST(f->call));
  }
}

static void emit_sequence(const Frame *f, const Sequence *sequence) {
  Value start = read_cycles(&f->counters);
  emit_steps(f, sequence, 0, sequence->steps.count);
  count_computation(&f->counters, sequence->computation, start);
}

static void define_entry(Frame f, const char *symbol, const Sequence *body) {
  LLVMTypeRef status = ir_int_type(f.ir, 32);
  LLVMSetLinkage(begin_frame(&f, symbol, status), LLVMExternalLinkage);
  Value mode = begin_flushing_denormals(f.ir);
  emit_sequence(&f, body);
  end_flushing_denormals(f.ir, mode);
  LLVMBuildRet(f.ir->builder, LLVMConstNull(status));
}

// Shards are optimised apart, so the dump is of a copy that is optimised whole.
static bool dump_optimised(const Target *target, LLVMModuleRef module, const char *directory,
                           Diagnostics *diagnostics) {
  if (directory == NULL) return true;
  LLVMModuleRef copy = LLVMCloneModule(module);
  const bool ok =
      optimise_functions(target, copy, diagnostics) && module_dump(copy, directory, diagnostics);
  LLVMDisposeModule(copy);
  return ok;
}

static bool multiplies_bf16(const HloModule *module, Arena *arena) {
  const HloComputationVector computations = hlo_module_post_order(module, arena);
  for (int i = 0; i < computations.count; ++i) {
    for (int k = 0; k < computations.at[i]->instructions.count; ++k) {
      const Hlo *x = computations.at[i]->instructions.at[k];
      if (hlo_is_contraction(x) && hlo_type(x->operands[0]) == HLO_BF16) return true;
    }
  }
  return false;
}

static int count_levels(const Target *target, const Plan *plan, Arena *arena) {
  if (!target->has_levels) return 1;
  for (int i = 0; i < plan->program->functions.count; ++i) {
    if (multiplies_bf16(plan->program->functions.at[i]->module, arena)) return LEVEL_COUNT;
  }
  return BF16_LEVEL;
}

bool cpu_emit(const Target *target, const Plan *plan, const CpuEmitOptions *options,
              LLVMModuleRef module, int64_t *weight_bytes, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  const Ir ir = ir_create(arena, &target->device, module);
  KernelLibrary kernels = {
      .ir = &ir, .level_count = count_levels(target, plan, arena), .functions.arena = arena};
  const int64_t *offsets = weight_offsets(plan, arena);
  *weight_bytes = kernels.weight_bytes = offsets[plan->constants.count];
  Frame frame = {.ir = &ir,
                 .plan = plan,
                 .kernels = &kernels,
                 .weight_offsets = offsets,
                 .counters = {.ir = &ir}};
  if (!options->has_weights_file)
    frame.blob = weight_blob_declare(module, WEIGHTS_BLOB, *weight_bytes);
  for (int i = 0; i < plan->program->functions.count; ++i) {
    frame.counters.layout = options->profiles != NULL ? options->profiles[i] : NULL;
    define_entry(frame, plan->program->functions.at[i]->symbol, &plan->functions[i]);
  }
  const bool succeeded = optimise_across_functions(target, module, diagnostics) &&
                         dump_optimised(target, module, options->dump_directory, diagnostics) &&
                         compile_in_shards(target, module, options->jobs, diagnostics);
  arena_destroy(arena);
  return succeeded;
}
