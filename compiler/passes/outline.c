#include "compiler/passes/outline.h"

#include <stdlib.h>

#include "compiler/hlo/library_call.h"
#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/patterns.h"

enum { MOST_PRODUCERS = 64 };

// How the fusion reads a member. Each includes the one before.
typedef enum Reading { IN_CORE, IN_PLACE, MOVED, REPEATED } Reading;

typedef struct Member {
  Hlo *original, *copy;
  Reading reading;
} Member;

typedef struct Members {
  VECTOR(Member *) list;
  Map by_original;
} Members;

static Member *member_of(const Members *members, const Hlo *x) {
  return map_get_pointer(&members->by_original, x);
}

static void add_member(const Outliner *o, Members *members, Hlo *x, Reading reading) {
  Member *member = arena_copy(o->arena, &(Member){x, NULL, reading}, sizeof(Member));
  VECTOR_PUSH(o->arena, &members->list, member);
  map_put_pointer(&members->by_original, x, member);
}

static bool is_free(const Hlo *x) {
  return x->opcode == HLO_BROADCAST || x->opcode == HLO_IOTA ||
         (x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1);
}

static bool is_elemental(const Hlo *x) {
  if (x->opcode == HLO_BITCAST_CONVERT) return hlo_rank(x) == hlo_rank(x->operands[0]);
  return hlo_keeps_positions(x) || x->opcode == HLO_SLICE || x->opcode == HLO_TRANSPOSE ||
         x->opcode == HLO_REVERSE || x->opcode == HLO_DYNAMIC_SLICE || x->opcode == HLO_GATHER;
}

static Reading reading_of_operands(const Member *user) {
  const Hlo *x = user->original;
  if (user->reading == REPEATED || x->opcode == HLO_BROADCAST || x->opcode == HLO_GATHER)
    return REPEATED;
  if (user->reading == IN_CORE) return IN_PLACE;
  return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? user->reading : MOVED;
}

// What is read at several positions is emitted for each, so only a plain chain is taken there.
static bool is_only_read_by(const Outliner *o, const Members *members, const Hlo *x) {
  const HloVector users = o->users[x->position];
  if (x == o->computation->root || users.count > MOST_PRODUCERS) return false;
  for (int i = 0; i < users.count; ++i) {
    const Member *user = member_of(members, users.at[i]);
    if (user == NULL || (users.count > 1 && reading_of_operands(user) != IN_PLACE)) return false;
  }
  return true;
}

static bool takes_in(const Outliner *o, const Members *members, const Hlo *x, Reading reading,
                     int root_position) {
  for (int k = 0; k < x->operand_count; ++k) {
    const Member *operand = member_of(members, x->operands[k]);
    if (operand != NULL && operand->reading == IN_CORE) return false;
  }
  if (is_free(x)) return true;
  if (o->takes_only_what_is_free) return false;
  if (reading == REPEATED && hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL)) return false;
  return is_elemental(x) && !o->is_in_epilogue[x->position] && is_only_read_by(o, members, x) &&
         !hlo_reads_part_too_late(o->updaters, x, root_position);
}

static int by_position(const void *a, const void *b) {
  return (*(Member *const *)a)->original->position - (*(Member *const *)b)->original->position;
}

// A producer is looked at again for each of its users that joins.
static Members find_members(const Outliner *o, HloVector core) {
  Members members = {.by_original.arena = o->arena};
  int root_position = 0;
  for (int i = 0; i < core.count; ++i) {
    add_member(o, &members, core.at[i], IN_CORE);
    if (core.at[i]->position > root_position) root_position = core.at[i]->position;
  }
  for (int i = 0; i < members.list.count; ++i) {
    const Member *user = members.list.at[i];
    const Reading reading = reading_of_operands(user);
    const bool has_room = members.list.count < core.count + MOST_PRODUCERS;
    for (int k = 0; k < user->original->operand_count; ++k) {
      Hlo *x = user->original->operands[k];
      if (member_of(&members, x) == NULL && (has_room || is_free(x)) &&
          takes_in(o, &members, x, reading, root_position)) {
        // The core often reads one array in two shapes.
        add_member(o, &members, x,
                   x->opcode == HLO_RESHAPE && user->reading == IN_CORE ? IN_CORE : reading);
      }
    }
  }
  qsort((void *)members.list.at, (size_t)members.list.count, sizeof(Member *), by_position);
  return members;
}

Hlo outline_fusion(const Outliner *o, HloVector core) {
  HloModule *module = o->computation->module;
  HloComputation *body = hlo_computation_create(module, "fused_computation");
  Members members = find_members(o, core);
  HloVector inputs = {0};
  Map parameters = {.arena = o->arena};
  const Hlo *root = NULL;
  for (int i = 0; i < members.list.count; ++i) {
    root = members.list.at[i]->original;
    Hlo copy = *root;
    copy.name = NULL;
    copy.operands = ARENA_ARRAY(o->arena, Hlo *, root->operand_count);
    for (int k = 0; k < root->operand_count; ++k) {
      Hlo *operand = root->operands[k];
      const Member *member = member_of(&members, operand);
      copy.operands[k] = member != NULL ? member->copy : map_get_pointer(&parameters, operand);
      if (copy.operands[k] != NULL) continue;
      const Hlo parameter = {
          .opcode = HLO_PARAMETER, .shape = operand->shape, .attributes.number = inputs.count};
      copy.operands[k] = hlo_computation_append(body, &parameter);
      map_put_pointer(&parameters, operand, copy.operands[k]);
      VECTOR_PUSH(module->arena, &inputs, operand);
    }
    body->root = members.list.at[i]->copy = hlo_computation_append(body, &copy);
  }
  return (Hlo){.opcode = HLO_FUSION,
               .shape = body->root->shape,
               .operands = inputs.at,
               .operand_count = inputs.count,
               .callees = arena_copy(module->arena, (const void *)&body, sizeof(HloComputation *)),
               .callee_count = 1,
               .attributes.fusion_kind = HLO_INPUT_FUSION,
               .source = body->root->source,
               .position = root->position};
}

// A contraction does such work on its sums before it stores them, and so for nothing.
static bool is_in_epilogue(const Outliner *o, const Hlo *x) {
  if (hlo_is_contraction(x))
    return o->device->kind == DEVICE_CPU ||
           !hlo_is_library_call(x, o->device->gpu.prefers_libraries);
  for (int k = 0; hlo_keeps_positions(x) && k < x->operand_count; ++k) {
    const int operand = x->operands[k]->position;
    if (o->is_in_epilogue[operand] && o->users[operand].count == 1) return true;
  }
  return false;
}

typedef struct Visitor {
  const Device *device;
  bool (*visit)(const Outliner *);
} Visitor;

static bool outline_in_computation(HloComputation *computation, const void *context) {
  const Visitor *visitor = context;
  Arena *arena = arena_create();
  const Outliner o = {arena,
                      visitor->device,
                      computation,
                      hlo_computation_users(computation, arena),
                      hlo_find_updaters(computation, arena),
                      ARENA_ARRAY(arena, bool, computation->instructions.count),
                      false};
  for (int i = 0; i < computation->instructions.count; ++i)
    o.is_in_epilogue[i] = is_in_epilogue(&o, computation->instructions.at[i]);
  const bool changed = visitor->visit(&o);
  if (changed) hlo_computation_sweep(computation);
  arena_destroy(arena);
  return changed;
}

bool outline_in_module(HloModule *module, const Device *device, bool (*visit)(const Outliner *)) {
  return change_entry_and_control_flow(module, outline_in_computation, &(Visitor){device, visit});
}
