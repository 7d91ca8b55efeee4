#include "compiler/codegen/cpu/kernel_call.h"

#include "compiler/codegen/cpu/float_mode.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/levels.h"
#include "compiler/codegen/kernel_form.h"
#include "compiler/device/costs.h"
#include "compiler/hlo/cost.h"
#include "compiler/select/chain.h"
#include "compiler/support/integer.h"
#include "runtime/abi.h"

// void function(buffers..., begin, end), for one level of CPU.
typedef struct Variant {
  Value function;
  int64_t task_count;
  Value task;  // The KilnTask that calls it, if it is worth sharing among threads.
} Variant;

// void function(buffers..., call), which picks the variant and does all of its tasks.
typedef struct KernelFunction {
  const KernelForm *form;
  const KernelCosts *costs;
  int64_t work;
  bool is_worth_sharing;  // Among threads.
  Value function;
} KernelFunction;

Value load_pointer(const Ir *ir, Value table, size_t position) {
  Value index = ir_index(ir, (int64_t)position);
  return LLVMBuildLoad2(ir->builder, ir->pointer_type,
                        LLVMBuildGEP2(ir->builder, ir->pointer_type, table, &index, 1, ""), "");
}

static int64_t emit_body(const KernelCall *call) {
  static KernelEmitter *const EMITTERS[KERNEL_KIND_COUNT] = {
      [KERNEL_ELEMENTS] = emit_loop_kernel,
      [KERNEL_PREFIXES] = emit_prefix_kernel,
      [KERNEL_ATTENTION] = emit_attention_kernel,
      [KERNEL_CONCATENATION] = emit_concatenate_kernel,
      [KERNEL_PAD] = emit_pad_kernel,
      [KERNEL_UPDATE] = emit_update_slice_kernel,
      [KERNEL_ORDERED_SCATTER] = emit_scatter_kernel,
      [KERNEL_ROW_GROUP] = emit_row_group_kernel,
      [KERNEL_TILED_CONTRACTION] = emit_contraction_kernel,
      [KERNEL_ROUTINE] = emit_routine_kernel,
      [KERNEL_WINOGRAD] = emit_winograd_kernel,
      [KERNEL_CHAIN] = emit_chain_kernel,
      [KERNEL_BUTTERFLIES] = emit_fft_kernel,
      [KERNEL_TILED_TRANSPOSE] = emit_transpose_kernel,
      [KERNEL_SORT] = emit_sort_kernel,
  };
  return EMITTERS[call->kernel->kind](call);
}

const char *kernel_name(const Kernel *kernel, Arena *arena) {
  const Hlo *namesake = kernel_namesake(kernel);
  Text name = {.arena = arena};
  text_printf(&name, "kernel.%s", hlo_opcode_name(namesake->opcode));
  for (int d = 0; d < hlo_rank(namesake); ++d) {
    text_printf(&name, "%c%lld", d == 0 ? '.' : 'x', (long long)hlo_dim(namesake, d));
  }
  if (kernel->kind == KERNEL_WINOGRAD) {
    text_printf(&name, ".winograd%dx%d", kernel->as.winograd->y.tile, kernel->as.winograd->x.tile);
  } else if (kernel->kind == KERNEL_CHAIN) {
    text_printf(&name, ".chain%d", kernel->as.chain->cut.count);
  } else if (kernel->kind == KERNEL_TILED_CONTRACTION) {
    const Tiling *tiling = &kernel->as.contraction->tiling;
    text_printf(&name, ".tile%dx%d", tiling->segments.at[0].rows, tiling->vectors * tiling->lanes);
  }
  text_append(&name, ".");
  return text_string(&name);
}

static Value define_task(const Ir *ir, const KernelFunction *f, Value function) {
  Value task =
      ir_begin_function(ir, "kernel.task.", NULL,
                        (LLVMTypeRef[]){ir->pointer_type, ir->index_type, ir->index_type}, 3);
  Value *arguments = ARENA_ARRAY(ir->arena, Value, f->form->buffer_count + 2);
  for (int i = 0; i < f->form->buffer_count; ++i) {
    arguments[i] = load_pointer(ir, LLVMGetParam(task, 0), (size_t)i);
  }
  arguments[f->form->buffer_count] = LLVMGetParam(task, 1);
  arguments[f->form->buffer_count + 1] = LLVMGetParam(task, 2);
  Value mode = begin_flushing_denormals(ir);
  ir_call(ir, function, arguments, f->form->buffer_count + 2);
  end_flushing_denormals(ir, mode);
  LLVMBuildRetVoid(ir->builder);
  return task;
}

// Its parameters are the buffers, then `extra_count` of another type.
static Value begin_over_buffers(const Ir *ir, const KernelFunction *f, const char *name,
                                LLVMTypeRef extra, int extra_count) {
  const int count = f->form->buffer_count + extra_count;
  LLVMTypeRef *types = ARENA_ARRAY(ir->arena, LLVMTypeRef, count);
  for (int i = 0; i < count; ++i) types[i] = i < f->form->buffer_count ? ir->pointer_type : extra;
  return ir_begin_function(ir, name, NULL, types, count);
}

static Variant define_variant(Ir ir, const KernelFunction *f, int level) {
  const Step *step = f->form->step;
  const Kernel *kernel = step->kernel;
  if (level > 0) {
    ir.device = level_device(level);
    kernel = retile_kernel(kernel, ir.device, ir.arena);
  }
  Value function = begin_over_buffers(&ir, f, kernel_name(kernel, ir.arena), ir.index_type, 2);
  if (level > 0) level_apply(level, function);
  ir_add_attribute(&ir, function, LLVMAttributeFunctionIndex,
                   f->work <= f->costs->call ? "alwaysinline" : "noinline");
  for (int i = 0; i < f->form->buffer_count; ++i) ir_add_attribute(&ir, function, i + 1, "noalias");
  Value *buffers = ARENA_ARRAY(ir.arena, Value, step_place_count(step));
  for (int i = 0; i < step_place_count(step); ++i) {
    buffers[i] = LLVMGetParam(function, (unsigned)f->form->parameters[i]);
  }
  Emitter emitter = emitter_create(&ir, kernel->body, buffers);
  emitter.layouts = kernel->operand_layouts;
  const TaskRange tasks = {LLVMGetParam(function, (unsigned)f->form->buffer_count),
                           LLVMGetLastParam(function)};
  Variant variant = {function,
                     emit_body(&(KernelCall){kernel, &emitter, buffers + step->inputs.count, tasks,
                                             load_limits(&emitter, kernel)}),
                     NULL};
  LLVMBuildRetVoid(ir.builder);
  if (variant.task_count > 1 && f->is_worth_sharing) variant.task = define_task(&ir, f, function);
  return variant;
}

static void run_from(const Ir *ir, const KernelFunction *f, Variant variant, int64_t first_task) {
  Value *arguments = ARENA_ARRAY(ir->arena, Value, f->form->buffer_count + 2);
  LLVMGetParams(f->function, arguments);
  arguments[f->form->buffer_count] = ir_index(ir, first_task);
  arguments[f->form->buffer_count + 1] = ir_index(ir, variant.task_count);
  ir_call(ir, variant.function, arguments, f->form->buffer_count + 2);
}

// Returns from the kernel's function if the caller has threads, after they have done the work.
static void offer_to_threads(const Ir *ir, const KernelFunction *f, Variant variant) {
  Value call = LLVMGetLastParam(f->function);
  Value parallel_for = load_pointer(ir, call, CALL_FIELD(parallel_for));
  LLVMBasicBlockRef alone = ir_begin_if(ir, LLVMBuildIsNotNull(ir->builder, parallel_for, ""));
  Value closure =
      ir_stack_slot(ir, LLVMArrayType2(ir->pointer_type, (uint64_t)f->form->buffer_count));
  for (int i = 0; i < f->form->buffer_count; ++i) {
    Value slot =
        ir_offset(ir, closure, HLO_U8, ir_index(ir, (int64_t)i * ir->device->pointer_bytes));
    LLVMBuildStore(ir->builder, LLVMGetParam(f->function, (unsigned)i), slot);
  }
  LLVMTypeRef types[] = {ir->pointer_type, ir->pointer_type, ir->pointer_type, ir->index_type};
  const int64_t shared = variant.task_count - has_final_task(f->form->step->kernel);
  Value arguments[] = {load_pointer(ir, call, CALL_FIELD(pool)), variant.task, closure,
                       ir_index(ir, shared)};
  LLVMBuildCall2(ir->builder, LLVMFunctionType(LLVMVoidTypeInContext(ir->context), types, 4, false),
                 parallel_for, arguments, 4, "");
  if (shared < variant.task_count) run_from(ir, f, variant, shared);
  LLVMBuildRetVoid(ir->builder);
  LLVMPositionBuilderAtEnd(ir->builder, alone);
}

static void run_and_return(const Ir *ir, const KernelFunction *f, Variant variant) {
  if (variant.task != NULL) offer_to_threads(ir, f, variant);
  run_from(ir, f, variant, 0);
  LLVMBuildRetVoid(ir->builder);
}

static bool needs_variant(const Kernel *kernel, int level) {
  if (!level_only_adds_a_multiply(level)) return true;
  for (int i = 0; kernel->kind == KERNEL_CHAIN && i < kernel->as.chain->cut.count; ++i) {
    if (needs_variant(kernel->as.chain->stages[i], level)) return true;
  }
  const bool has_words =
      kernel->kind == KERNEL_TILED_CONTRACTION && kernel->as.contraction->multiply != NULL;
  if (!has_words && kernel->kind != KERNEL_ATTENTION) return false;
  const HloType type =
      has_words ? kernel->as.contraction->input_type : hlo_type(kernel->as.attention->keys);
  return word_multiply_for(level_device(level), type) !=
         word_multiply_for(level_device(level - 1), type);
}

static int64_t distant_bytes(const KernelLibrary *library, const KernelFunction *f) {
  const Step *step = f->form->step;
  int64_t bytes = 0;
  for (int i = 0; i < step->inputs.count; ++i)
    bytes += step->inputs.at[i]->space == SPACE_CONSTANT ? step->inputs.at[i]->bytes : 0;
  return library->weight_bytes > f->costs->most_cached_weight_bytes ? bytes : 0;
}

static Value define(const KernelLibrary *library, const KernelForm *form) {
  KernelFunction *f =
      &(KernelFunction){.form = form, .costs = &device_costs(library->ir->device)->kernel};
  Ir ir = *library->ir;
  ir.arena = arena_create();
  LLVMBasicBlockRef caller = LLVMGetInsertBlock(ir.builder);
  const HloCost cost = hlo_cost(f->form->step->instruction, ir.device->pointer_bytes);
  f->work = cost.flops + f->costs->transcendental * cost.transcendentals +
            f->costs->byte * cost.bytes_accessed;
  const int64_t distant = min_int(distant_bytes(library, f), cost.bytes_accessed);
  f->is_worth_sharing = f->work >= f->costs->waking_threads - f->costs->distant_byte * distant;
  const int levels = f->work >= f->costs->wider_vectors ? library->level_count : 1;
  Variant variants[LEVEL_COUNT] = {0};
  for (int level = 0; level < levels; ++level) {
    if (needs_variant(form->step->kernel, level)) variants[level] = define_variant(ir, f, level);
  }

  f->function = begin_over_buffers(&ir, f, "kernel.run.", ir.pointer_type, 1);
  if (levels == 1 && variants[0].task == NULL) {
    ir_add_attribute(&ir, f->function, LLVMAttributeFunctionIndex, "alwaysinline");
  }
  Value current = levels > 1 ? emit_current_level(&ir, levels) : NULL;
  for (int level = levels - 1; level > 0; --level) {
    if (variants[level].function == NULL) continue;
    LLVMBasicBlockRef otherwise = ir_begin_if(
        &ir, ir_compare_int(&ir, LLVMIntUGE, current, ir_int_like(&ir, current, level)));
    run_and_return(&ir, f, variants[level]);
    LLVMPositionBuilderAtEnd(ir.builder, otherwise);
  }
  run_and_return(&ir, f, variants[0]);
  LLVMPositionBuilderAtEnd(ir.builder, caller);
  arena_destroy(ir.arena);
  return f->function;
}

void emit_kernel_call(KernelLibrary *library, const Step *step, const Value *addresses,
                      Value call) {
  KernelForm *form = kernel_form_of(&library->functions, step, 1);
  if (form->code == NULL) form->code = define(library, form);
  Value *arguments = ARENA_ARRAY(library->ir->arena, Value, form->buffer_count + 1);
  for (int i = 0; i < step_place_count(step); ++i) arguments[form->parameters[i]] = addresses[i];
  arguments[form->buffer_count] = call;
  ir_call(library->ir, form->code, arguments, form->buffer_count + 1);
}

void emit_unrolled_kernel(const Ir *ir, const Step *step, const Value *addresses) {
  Ir own = *ir;
  own.arena = arena_create();
  own.has_few_elements = true;
  Emitter emitter = emitter_create(&own, step->kernel->body, addresses);
  emitter.is_unrolled = true;
  emitter.lanes = 1;
  emit_body(&(KernelCall){.kernel = step->kernel,
                          .emitter = &emitter,
                          .outputs = addresses + step->inputs.count,
                          .limits = load_limits(&emitter, step->kernel)});
  arena_destroy(own.arena);
}
