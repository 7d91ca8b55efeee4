#include "compiler/select/kernel.h"

#include "compiler/hlo/view.h"
#include "compiler/select/gpu.h"

// The computation is not the module's, which stays as it is.
static const HloComputation *wrap(const Hlo *instruction, Arena *arena) {
  HloComputation *body = ARENA_NEW(arena, HloComputation);
  Hlo *root = arena_copy(arena, instruction, sizeof *instruction);
  root->operands = ARENA_ARRAY(arena, Hlo *, root->operand_count);
  for (int i = 0; i < root->operand_count; ++i) {
    Hlo *parameter = root->operands[i] = ARENA_NEW(arena, Hlo);
    *parameter = (Hlo){.opcode = HLO_PARAMETER,
                       .shape = instruction->operands[i]->shape,
                       .attributes.number = i,
                       .position = i};
    VECTOR_PUSH(arena, &body->parameters, parameter);
    VECTOR_PUSH(arena, &body->instructions, parameter);
  }
  root->position = body->instructions.count;
  VECTOR_PUSH(arena, &body->instructions, root);
  body->root = root;
  return body;
}

static const Hlo *find_hero(const HloComputation *body) {
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (hlo_is_contraction(x) || x->opcode == HLO_REDUCE_PREFIX) return x;
  }
  return body->root;
}

static int count_uses(const HloComputation *body, const Hlo *value) {
  int uses = 0;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *user = body->instructions.at[i];
    for (int k = 0; k < user->operand_count; ++k) uses += user->operands[k] == value;
  }
  return uses;
}

static void select_weights(Kernel *kernel, const Hlo *instruction, const Cpu *cpu, Arena *arena) {
  const Hlo *weights = kernel->hero->operands[1];
  const Hlo *given = weights->opcode == HLO_PARAMETER
                         ? instruction->operands[weights->attributes.number]
                         : weights;
  const bool is_constant = given->opcode == HLO_CONSTANT && count_uses(kernel->body, weights) == 1;
  const Contraction *contraction = select_contraction(kernel->hero, is_constant, cpu, arena);
  kernel->contraction = contraction;
  if (contraction->weights.format == WEIGHTS_PACKED_AT_RUN_TIME) {
    kernel->scratch_bytes = packed_weight_bytes(&contraction->weights);
  }
  if (contraction->weights.format != WEIGHTS_PACKED) return;
  kernel->packed_operand = (int)weights->attributes.number;
  if (kernel->hero->opcode != HLO_CONVOLUTION) return;
  kernel->winograd = select_winograd(kernel->hero, given->attributes.literal, cpu, arena);
  if (kernel->winograd != NULL) {
    kernel->scratch_bytes =
        kernel->winograd->tasks * winograd_task_scratch(kernel->winograd) * (int64_t)sizeof(float);
  }
}

const Kernel *select_kernel(const Hlo *instruction, bool is_unrolled, const Cpu *cpu,
                            Arena *arena) {
  Kernel *kernel = ARENA_NEW(arena, Kernel);
  kernel->body =
      instruction->opcode == HLO_FUSION ? instruction->callees[0] : wrap(instruction, arena);
  const Hlo *hero = kernel->hero = find_hero(kernel->body);
  kernel->packed_operand = kernel->updated_operand = NO_OPERAND;
  if (hlo_updates_in_place(hero))
    kernel->updated_operand = (int)hero->operands[0]->attributes.number;
  if (cpu->is_gpu_thread) {
    select_gpu_kernel(kernel, cpu, arena);
  } else if (hlo_is_contraction(hero) && !is_unrolled) {
    select_weights(kernel, instruction, cpu, arena);
  } else if (hero->opcode == HLO_SORT) {
    // The two orders that a merge sort goes between.
    kernel->scratch_bytes =
        2 * hlo_dim(hero->operands[0], hero->dimensions.at[0]) * cpu->pointer_bytes;
  }
  return kernel;
}

const Kernel *retile_kernel(const Kernel *kernel, const Cpu *cpu, Arena *arena) {
  if (kernel->contraction == NULL) return kernel;
  Kernel *copy = arena_copy(arena, kernel, sizeof *kernel);
  copy->contraction =
      select_contraction(kernel->hero, kernel->packed_operand != NO_OPERAND, cpu, arena);
  if (kernel->winograd != NULL) copy->winograd = retile_winograd(kernel->winograd, cpu, arena);
  return copy;
}

int64_t kernel_packed_bytes(const Kernel *kernel) {
  return kernel->winograd != NULL ? winograd_weight_bytes(kernel->winograd)
                                  : packed_weight_bytes(&kernel->contraction->weights);
}

const OperandUse *kernel_operand_uses(const Kernel *kernel, Arena *arena) {
  const HloComputation *body = kernel->body;
  OperandUse *uses = ARENA_ARRAY(arena, OperandUse, body->instructions.count);
  uses[body->root->position] = OPERAND_READ_IN_STEP;
  for (int i = body->instructions.count - 1; i >= 0; --i) {
    const Hlo *user = body->instructions.at[i];
    const OperandUse use = hlo_keeps_positions(user) ? uses[i] : OPERAND_READ_FREELY;
    for (int k = hlo_updates_in_place(user) ? 1 : 0; k < user->operand_count; ++k) {
      OperandUse *operand = &uses[user->operands[k]->position];
      if (use > *operand) *operand = use;
    }
  }
  OperandUse *by_operand = ARENA_ARRAY(arena, OperandUse, body->parameters.count);
  for (int i = 0; i < body->parameters.count; ++i) {
    by_operand[i] = uses[body->parameters.at[i]->position];
  }
  return by_operand;
}
