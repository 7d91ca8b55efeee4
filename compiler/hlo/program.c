#include "compiler/hlo/program.h"

int hlo_feed_count(const HloFunction *function) {
  int count = 0;
  while (count < function->arguments.count && function->arguments.at[count].kind == HLO_FEED)
    count++;
  return count;
}

// `named` maps the names in earlier functions to their variables' positions.
static const char *link_arguments(HloProgram *program, HloFunction *function, HloArgumentKind kind,
                                  Map *named) {
  Arena *arena = named->arena;
  const int feeds = hlo_feed_count(function), earlier = program->variables.count;
  for (int i = feeds; i < function->arguments.count; i++) {
    HloArgument *argument = &function->arguments.at[i];
    if (argument->kind != kind) continue;
    const bool can_share = kind == HLO_VARIABLE && argument->name[0] != '\0';
    const int *known = can_share ? map_get_string(named, argument->name) : NULL;
    const int position = known != NULL && *known < earlier ? *known : program->variables.count;
    if (position == program->variables.count) VECTOR_PUSH(arena, &program->variables, *argument);
    if (can_share && known == NULL)
      map_put_string(named, argument->name, arena_copy(arena, &position, sizeof position));
    HloArgument *variable = &program->variables.at[position];
    if (!hlo_shape_equal(&variable->shape, &argument->shape)) {
      return arena_printf(arena, "the variable '%s' is %s in one function and %s in another",
                          argument->name, hlo_shape_string(arena, &variable->shape),
                          hlo_shape_string(arena, &argument->shape));
    }
    variable->is_written |= argument->is_written;
    argument->slot = feeds + position;
  }
  return NULL;
}

const char *hlo_program_link(Arena *arena, HloFunction *const *functions, int count,
                             HloProgram *program) {
  *program = (HloProgram){0};
  Map named = {.arena = arena};
  for (int i = 0; i < count; i++) {
    VECTOR_PUSH(arena, &program->functions, functions[i]);
    for (int k = 0, feeds = hlo_feed_count(functions[i]); k < feeds; k++)
      functions[i]->arguments.at[k].slot = k;
    const char *fault = link_arguments(program, functions[i], HLO_VARIABLE, &named);
    if (fault != NULL) return fault;
  }
  for (int i = 0; i < count; i++) link_arguments(program, functions[i], HLO_STATE, &named);
  return NULL;
}
