#include "compiler/hlo/program.h"

int hlo_feed_count(const HloFunction *function) {
  int count = 0;
  while (count < function->arguments.count && function->arguments.at[count].kind == HLO_FEED)
    count++;
  return count;
}

// A variable without a name is known by its node, in the header too. A feed's node may only be a
// number, which two unrelated functions would have alike.
const char *hlo_argument_key(const HloArgument *argument) {
  const bool goes_by_node = argument->kind == HLO_VARIABLE && !*argument->name && argument->node;
  return goes_by_node ? argument->node : argument->name;
}

int hlo_variable_position(const HloFunction *function, int argument) {
  return function->arguments.at[argument].slot - hlo_feed_count(function);
}

// "" if no other function can have the argument.
static const char *sharing_key(Arena *arena, const HloFunction *function,
                               const HloArgument *argument) {
  if (argument->kind == HLO_VARIABLE) return hlo_argument_key(argument);
  if (!argument->identity || !function->origin) return "";
  return arena_printf(arena, "%s\n%s", function->origin, argument->identity);
}

// `named` maps the names in earlier functions to their variables' positions.
static const char *link_arguments(HloProgram *program, HloFunction *function, HloArgumentKind kind,
                                  Map *named) {
  Arena *arena = named->arena;
  const int feeds = hlo_feed_count(function), earlier = program->variables.count;
  for (int i = feeds; i < function->arguments.count; i++) {
    HloArgument *argument = &function->arguments.at[i];
    if (argument->kind != kind) continue;
    const char *key = sharing_key(arena, function, argument);
    const bool can_share = key[0] != '\0';
    const int *known = can_share ? map_get_string(named, key) : NULL;
    const int position = known != NULL && *known < earlier ? *known : program->variables.count;
    if (position == program->variables.count) VECTOR_PUSH(arena, &program->variables, *argument);
    if (can_share && known == NULL)
      map_put_string(named, key, arena_copy(arena, &position, sizeof position));
    HloArgument *variable = &program->variables.at[position];
    if (!hlo_shape_equal(&variable->shape, &argument->shape)) {
      return arena_printf(arena, "the variable '%s' is %s in one function and %s in another",
                          kind == HLO_STATE ? argument->node : key,
                          hlo_shape_string(arena, &variable->shape),
                          hlo_shape_string(arena, &argument->shape));
    }
    variable->is_written |= argument->is_written;
    argument->slot = feeds + position;
  }
  return NULL;
}

// The feeds of one name and shape.
typedef struct Namesakes {
  HloSharedFeed first;
  VECTOR(HloArgument *) feeds;
  int last_function;
  bool has_donor;
} Namesakes;

static void share_feeds(Arena *arena, HloProgram *program) {
  Map known = {.arena = arena};
  VECTOR(Namesakes *) groups = {0};
  for (int i = 0; i < program->functions.count; i++) {
    for (int k = 0, feeds = hlo_feed_count(program->functions.at[i]); k < feeds; k++) {
      HloArgument *feed = &program->functions.at[i]->arguments.at[k];
      feed->shared = 0;
      if (program->functions.count == 1 || !*feed->name) continue;
      const char *key =
          arena_printf(arena, "%s %s", hlo_shape_string(arena, &feed->shape), feed->name);
      Namesakes *group = map_get_string(&known, key);
      if (group == NULL) {
        group =
            arena_copy(arena, &(Namesakes){.first = {i, k}, .last_function = -1}, sizeof *group);
        map_put_string(&known, key, group);
        VECTOR_PUSH(arena, &groups, group);
      }
      if (group->last_function == i) continue;  // A function's own feeds never overlap.
      group->last_function = i;
      group->has_donor |= feed->is_donated;
      VECTOR_PUSH(arena, &group->feeds, feed);
    }
  }
  for (int i = 0; i < groups.count; i++) {
    const Namesakes *group = groups.at[i];
    if (!group->has_donor || group->feeds.count < 2) continue;
    VECTOR_PUSH(arena, &program->shared_feeds, group->first);
    for (int k = 0; k < group->feeds.count; k++)
      group->feeds.at[k]->shared = program->shared_feeds.count;
  }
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
  named = (Map){.arena = arena};
  for (int i = 0; i < count; i++) {
    const char *fault = link_arguments(program, functions[i], HLO_STATE, &named);
    if (fault != NULL) return fault;
  }
  share_feeds(arena, program);
  return NULL;
}
