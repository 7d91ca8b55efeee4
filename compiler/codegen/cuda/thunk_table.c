#include "compiler/codegen/cuda/thunk_table.h"

#include <string.h>

#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/cuda/library_thunks.h"

typedef struct Builder {
  Arena *arena;
  LLVMModuleRef module;
  const MemoryMap *map;
  int function;
  const ProfileLayout *profile;  // That function's.
  ThunkTable *table;
  Map forms;  // A map of them for each choice of the inputs that are constants.
  int slot;   // Of the step that is being added.
  const Hlo *too_large;
} Builder;

// It is valid until the next is added.
static KilnThunk *add_thunk(Builder *b, KilnThunkKind kind) {
  ThunkTable *table = b->table;
  VECTOR_PUSH(b->arena, &table->thunks, (KilnThunk){0});
  KilnThunk *thunk = &table->thunks.at[table->thunks.count - 1];
  memset(thunk, 0, sizeof *thunk);  // All of its bytes go into the object.
  thunk->kind = kind;
  thunk->end = table->thunks.count;
  thunk->slot = b->slot;
  thunk->first_buffer = table->offsets.count;
  return thunk;
}

static void add_buffer(Builder *b, KilnThunk *thunk, const Place *place) {
  VECTOR_PUSH(b->arena, &b->table->offsets, memory_map_offset(b->map, b->function, place));
  thunk->buffer_count++;
}

static void add_memset(Builder *b, const Place *place, int value) {
  KilnThunk *thunk = add_thunk(b, KILN_THUNK_MEMSET);
  thunk->as.fill.bytes = place->bytes;
  thunk->as.fill.value = value;
  add_buffer(b, thunk, place);
}

static void add_copy(Builder *b, const Step *step) {
  KilnThunk *thunk = add_thunk(b, KILN_THUNK_COPY);
  thunk->as.fill.bytes = step->inputs.at[0]->bytes;
  add_buffer(b, thunk, step->inputs.at[0]);
  add_buffer(b, thunk, step->outputs.at[0]);
}

static LaunchVector *define_kernels(const Builder *b, const KernelForm *form) {
  static void (*const EMITTERS[KERNEL_KIND_COUNT])(GpuCode *) = {
      [KERNEL_ELEMENTS] = emit_element_kernel,
      [KERNEL_PREFIXES] = emit_prefix_rows,
      [KERNEL_CONCATENATION] = emit_element_kernel,
      [KERNEL_PAD] = emit_element_kernel,
      [KERNEL_ATTENTION] = emit_attention,
      [KERNEL_UPDATE] = emit_element_kernel,
      [KERNEL_ORDERED_SCATTER] = emit_ordered_scatter,
      [KERNEL_LIBRARY_CALL] = emit_variance_conversion,
      [KERNEL_PLAIN_CONTRACTION] = emit_plain_contraction,
      [KERNEL_BLOCK_TILES] = emit_tiled_contraction,
      [KERNEL_DEPTHWISE] = emit_depthwise,
      [KERNEL_BLOCK_LOOP] = emit_block_loop,
      [KERNEL_TEAM_REDUCTION] = emit_team_reduction,
      [KERNEL_ATOMIC_SCATTER] = emit_atomic_scatter,
      [KERNEL_LAST_WINS_SCATTER] = emit_last_wins_scatter,
      [KERNEL_BITONIC_SORT] = emit_bitonic_sort,
      [KERNEL_ROW_GROUP] = emit_row_group,
      [KERNEL_TOP_K] = emit_top_k,
  };
  const Kernel *kernel = form->step->kernel;
  Ir ir = ir_create(arena_create(), &CUDA_GPU, b->module);
  ir_set_index_bytes(&ir, kernel->index_bytes);
  GpuCode code = {.ir = &ir,
                  .form = form,
                  .kernel = kernel,
                  .names = &b->table->kernel_names,
                  .arena = b->arena};
  EMITTERS[kernel->kind](&code);
  arena_destroy(ir.arena);
  return arena_copy(b->arena, &code.launches, sizeof code.launches);
}

// Code that reads a constant early cannot serve a step that computes that input.
static KernelForm *form_of(Builder *b, const Step *step) {
  const size_t count = (size_t)step_place_count(step);
  char *are_constants = ARENA_ARRAY(b->arena, char, count);
  for (size_t i = 0; i < count; ++i)
    are_constants[i] = (char)(step_place(step, (int)i)->space == SPACE_CONSTANT);
  Map *forms = map_get(&b->forms, are_constants, count);
  if (forms == NULL) {
    forms = arena_copy(b->arena, &(Map){.arena = b->arena}, sizeof(Map));
    map_put(&b->forms, are_constants, count, forms);
  }
  return kernel_form_of(forms, step, VECTOR_BYTES);
}

static void add_launches(Builder *b, const Step *step) {
  KernelForm *form = form_of(b, step);
  if (form->code == NULL) form->code = define_kernels(b, form);
  const Place **buffers = ARENA_ARRAY(b->arena, const Place *, form->buffer_count);
  for (int i = 0; i < step_place_count(step); ++i)
    buffers[form->parameters[i]] = step_place(step, i);
  const LaunchVector *launches = form->code;
  for (int i = 0; i < launches->count; ++i) {
    KilnThunk *thunk = add_thunk(b, KILN_THUNK_KERNEL);
    thunk->as.launch = launches->at[i];
    for (int k = 0; k < form->buffer_count; ++k) add_buffer(b, thunk, buffers[k]);
    if (form->buffer_count > KILN_CUDA_MOST_BUFFERS || launches->at[i].blocks > INT32_MAX)
      b->too_large = step->instruction;
  }
}

static void add_library_call(Builder *b, const Step *step) {
  const HloOpcode opcode = step->kernel->as.instruction->opcode;
  if (opcode == HLO_BATCH_NORM_GRAD) add_launches(b, step);
  KilnThunk *thunk = add_thunk(b, KILN_THUNK_GEMM);
  const Dims places = describe_library_call(step, thunk);
  for (int i = 0; i < places.count; ++i) add_buffer(b, thunk, step_place(step, (int)places.at[i]));
  if (opcode == HLO_BATCH_NORM_TRAINING) add_launches(b, step);
}

static void add_kernel(Builder *b, const Step *step) {
  const KernelKind kind = step->kernel->kind;
  if (step->outputs.at[0]->bytes == 0) return;
  if (kind == KERNEL_LIBRARY_CALL) {
    add_library_call(b, step);
  } else if (kind == KERNEL_MEMSET) {
    add_memset(b, step->outputs.at[0], step->kernel->as.fill_byte);
  } else {
    if (kind == KERNEL_LAST_WINS_SCATTER) add_memset(b, step->outputs.at[1], 0);
    add_launches(b, step);
  }
}

static void add_sequence(Builder *b, const Sequence *sequence);

// A loop whose trips are known needs no condition.
static void add_control_flow(Builder *b, const Step *step) {
  const int position = b->table->thunks.count;
  const bool is_loop = step->kind == STEP_WHILE;
  const bool is_counted = is_loop && step->instruction->attributes.number >= 0;
  if (is_counted) {
    add_thunk(b, KILN_THUNK_FOR)->as.trips = step->instruction->attributes.number;
  } else {
    KilnThunk *thunk = add_thunk(b, is_loop ? KILN_THUNK_WHILE : KILN_THUNK_CONDITIONAL);
    thunk->as.selector_bytes = step->inputs.at[0]->bytes;
    add_buffer(b, thunk, step->inputs.at[0]);
  }
  for (int k = is_counted; k < step->instruction->callee_count; ++k) {
    add_sequence(b, &step->sequences[k]);
  }
  b->table->thunks.at[position].end = b->table->thunks.count;
}

static void add_sequence(Builder *b, const Sequence *sequence) {
  const int position = b->table->thunks.count;
  const HloComputation *computation = sequence->computation;
  if (b->profile != NULL) b->slot = profile_computation_slot(b->profile, computation);
  add_thunk(b, KILN_THUNK_SEQUENTIAL);
  for (int i = 0; i < sequence->steps.count; ++i) {
    const Step *step = sequence->steps.at[i];
    if (b->profile != NULL)
      b->slot = profile_instruction_slot(b->profile, computation, step->instruction);
    if (step->kind == STEP_KERNEL) {
      add_kernel(b, step);
    } else if (step->kind == STEP_COPY) {
      add_copy(b, step);
    } else {
      add_control_flow(b, step);
    }
  }
  b->table->thunks.at[position].end = b->table->thunks.count;
}

bool thunk_table_create(const Plan *plan, const MemoryMap *map,
                        const ProfileLayout *const *profiles, LLVMModuleRef module, Arena *arena,
                        ThunkTable *table, Diagnostics *diagnostics) {
  Builder b = {.arena = arena, .module = module, .map = map, .table = table, .forms.arena = arena};
  *table = (ThunkTable){0};
  for (; b.function < plan->program->functions.count; ++b.function) {
    b.profile = profiles != NULL ? profiles[b.function] : NULL;
    add_sequence(&b, &plan->functions[b.function]);
  }
  const Hlo *x = b.too_large;
  return x == NULL ||
         report_error(diagnostics,
                      "node \"%s\": its %s is too large for a GPU, whose kernels have at most %d "
                      "arrays and 2^39 threads",
                      x->source != NULL ? x->source->node : x->name, hlo_opcode_name(x->opcode),
                      KILN_CUDA_MOST_BUFFERS);
}
