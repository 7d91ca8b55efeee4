#include "compiler/codegen/kernel_form.h"

#include <string.h>

static int64_t lowest_set_bit(int64_t x) { return x & -x; }

static KernelForm describe(const Step *step, int most_alignment, Arena *arena) {
  int *parameters = ARENA_ARRAY(arena, int, step_place_count(step));
  int count = 0;
  for (; count < step->outputs.count; ++count) parameters[step->inputs.count + count] = count;
  for (int i = 0; i < step->inputs.count; ++i) {
    parameters[i] = same_place(step->inputs.at[i], step->outputs.at[0]) ? 0 : count++;
  }
  int *alignments = ARENA_ARRAY(arena, int, step_place_count(step));
  for (int i = 0; i < step_place_count(step); ++i)
    alignments[i] = (int)lowest_set_bit(step_place(step, i)->offset | most_alignment);
  return (KernelForm){
      .step = step, .parameters = parameters, .alignments = alignments, .buffer_count = count};
}

// Equal bodies still differ by which of their operands are constants, and by those constants.
static bool has_same_layouts(const Kernel *a, const Kernel *b) {
  for (int i = 0; i < a->body->parameters.count; ++i) {
    const WeightLayoutKey keys[] = {weight_layout_key(a->operand_layouts[i]),
                                    weight_layout_key(b->operand_layouts[i])};
    if (memcmp(&keys[0], &keys[1], sizeof keys[0]) != 0) return false;
  }
  return true;
}

static bool has_same_limits(const Kernel *a, const Kernel *b) {
  return a->limited != NULL && b->limited != NULL
             ? dims_equal(a->limited->dimensions, b->limited->dimensions)
             : a->limited == b->limited;
}

KernelForm *kernel_form_of(Map *known, const Step *step, int most_alignment) {
  KernelForm wanted = describe(step, most_alignment, known->arena);
  const Kernel *kernel = step->kernel;
  const size_t parameter_bytes = (size_t)step_place_count(step) * sizeof(int);
  uint64_t hash =
      hash_bytes(hlo_operation_hash(step->instruction), wanted.parameters, parameter_bytes);
  wanted.next_with_hash = map_get(known, &hash, sizeof hash);
  for (KernelForm *form = wanted.next_with_hash; form != NULL; form = form->next_with_hash) {
    const Kernel *other = form->step->kernel;
    if (hlo_same_computation(other->body, kernel->body) && has_same_layouts(other, kernel) &&
        has_same_limits(other, kernel) &&
        memcmp(form->parameters, wanted.parameters, parameter_bytes) == 0 &&
        memcmp(form->alignments, wanted.alignments, parameter_bytes) == 0) {
      return form;
    }
  }
  KernelForm *form = arena_copy(known->arena, &wanted, sizeof wanted);
  map_put(known, &hash, sizeof hash, form);
  return form;
}
