// Makes one kernel of reductions along rows and the work that they are broadcast back into, as in
// a softmax or a layer norm.
//
// A chain starts at a reduction of neighbouring dimensions. It goes on through whatever keeps
// positions, through a broadcast that gives each row its own value, and through more reductions of
// the same rows. So each value in it has either one element a row or all of them. Where a value
// leaves the chain after such a broadcast, it is the root of a row group: a fusion of the chain
// back to its reductions, or to earlier roots. A value that two groups would need is a root too,
// unless all but one of them give only an element a row. Those compute it again.
#include <limits.h>

#include "compiler/hlo/rows.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/outline.h"
#include "compiler/passes/passes.h"

enum {
  // These bound the size of a kernel, and the depth of its emitter's recursion.
  MOST_DEPTH = 64,
  MOST_INSTRUCTIONS = 160,
  MOST_REDUCTIONS = 22,  // Each takes up to 2 KiB of a GPU's shared memory.
};

typedef struct Link {
  HloRows rows;
  int depth;
  bool is_spread;  // A broadcast lies between it and a reduction.
  bool is_root;
  bool is_read_outside;  // Directly, or through others that are not spread.
  const Hlo *owner;      // A root of whole rows that needs it.
  bool is_shared;        // So does another.
  const Hlo *seen_by;
} Link;

// A CPU keeps a row in its first cache. It is as fast to take short rows in a kernel for each step,
// where one row need not wait for the last, and small arrays may be part of a small loop.
static bool suits_cpu(HloRows rows, const Device *cpu) {
  return !device_is_microcontroller(cpu) && rows.pitch == 1 && rows.length >= 64 &&
         rows.length <= 4096 && rows.count * rows.length >= 1024;
}

// A block takes whole rows, so a few very long ones would leave most of a GPU idle. Rows that lie
// side by side share a block, and must fit its registers together.
static bool suits_gpu(HloRows rows) {
  return rows.pitch > 1 ? rows.length <= 2048 : rows.length <= 65536 || rows.count >= 64;
}

static HloRows reduced_rows(const Outliner *o, const Hlo *x) {
  HloOpcode opcode = HLO_OPCODE_COUNT;
  if (x->opcode != HLO_REDUCE || !hlo_is_simple_reducer(x->callees[0], &opcode) ||
      hlo_multiplies_floats(x->callees[0]) || x->operands[1]->opcode != HLO_CONSTANT) {
    return (HloRows){0};
  }
  const HloRows rows = hlo_reduced_rows(x);
  const bool suits = o->device->kind == DEVICE_GPU ? suits_gpu(rows) : suits_cpu(rows, o->device);
  return suits ? rows : (HloRows){0};
}

static bool continues(const Outliner *o, const Hlo *user, HloRows rows) {
  return hlo_keeps_positions(user) || hlo_spreads_over(user, rows) ||
         hlo_same_rows(reduced_rows(o, user), rows);
}

static bool leaves_chain(const Outliner *o, const Hlo *x, HloRows rows) {
  const HloVector users = o->users[x->position];
  for (int i = 0; i < users.count; ++i) {
    const Hlo *user = users.at[i];
    // A stored reshape is only the address of its operand.
    if (!continues(o, user, rows) ||
        (user->opcode == HLO_RESHAPE && x->opcode != HLO_RESHAPE && leaves_chain(o, user, rows)))
      return true;
  }
  return x == o->computation->root;
}

static void link_to_operands(const Outliner *o, Link *links, const Hlo *x, int most_depth) {
  Link *link = &links[x->position];
  link->rows = reduced_rows(o, x);
  for (int k = 0; k < x->operand_count; ++k) {
    Link *operand = &links[x->operands[k]->position];
    if (operand->rows.count == 0 || operand->is_root || !continues(o, x, operand->rows)) continue;
    if (link->rows.count == 0) link->rows = operand->rows;
    if (!hlo_same_rows(link->rows, operand->rows)) {
      operand->is_root |= operand->is_spread;
      continue;
    }
    link->is_spread |= operand->is_spread || x->opcode == HLO_BROADCAST;
    if (operand->depth >= link->depth) link->depth = operand->depth + 1;
  }
  if (link->rows.count == 0) return;
  const bool leaves = leaves_chain(o, x, link->rows);
  if (x->opcode == HLO_BROADCAST) {
    // A broadcast is never stored, so it is the operand that leaves.
    Link *operand = &links[x->operands[0]->position];
    operand->is_root |= leaves && operand->is_spread;
    operand->is_read_outside |= leaves;
  } else {
    link->is_read_outside = leaves;
    link->is_root |= link->depth >= most_depth || (leaves && link->is_spread);
  }
}

static bool is_chained(const Link *operand, const Link *user) {
  return user->rows.count > 0 && !operand->is_root && hlo_same_rows(operand->rows, user->rows);
}

// Without this, each layer norm of a transformer could compute all those before it. Returns whether
// the value is a root for that reason.
static bool pass_owner_on(Link *links, const Hlo *x) {
  Link *link = &links[x->position];
  const bool has_whole_rows = hlo_element_count(x) > link->rows.count;
  const bool is_cut =
      link->is_shared && link->is_spread && has_whole_rows && x->opcode != HLO_BROADCAST;
  if (link->is_root || is_cut) {
    link->owner = has_whole_rows ? x : NULL;
    link->is_shared = false;
  }
  for (int k = 0; link->owner != NULL && k < x->operand_count; ++k) {
    Link *operand = &links[x->operands[k]->position];
    if (!is_chained(operand, link)) continue;
    operand->is_shared |=
        link->is_shared || (operand->owner != NULL && operand->owner != link->owner);
    operand->owner = link->owner;
  }
  return is_cut;
}

// A reduction that has a kernel of its own anyway is not computed again.
static bool is_stored_anyway(Link *links, const Hlo *x) {
  const Link *link = &links[x->position];
  if (link->is_spread || !link->is_read_outside) return false;
  for (int k = 0; k < x->operand_count; ++k) {
    Link *operand = &links[x->operands[k]->position];
    operand->is_read_outside |= is_chained(operand, link);
  }
  return x->opcode == HLO_REDUCE;
}

// The second walk starts new chains after the roots that only the walk back could find.
static Link *find_links(const Outliner *o) {
  const HloVector instructions = o->computation->instructions;
  Link *links = ARENA_ARRAY(o->arena, Link, instructions.count);
  for (int i = 0; i < instructions.count; ++i)
    link_to_operands(o, links, instructions.at[i], INT_MAX);
  for (int i = instructions.count - 1; i >= 0; --i) {
    const bool is_stored = is_stored_anyway(links, instructions.at[i]);
    links[i] = (Link){.is_root = pass_owner_on(links, instructions.at[i]) || is_stored};
  }
  for (int i = 0; i < instructions.count; ++i)
    link_to_operands(o, links, instructions.at[i], MOST_DEPTH);
  return links;
}

// It is empty if nothing in it is broadcast back, or if it is too large.
static HloVector chain_to(const Outliner *o, Link *links, Hlo *root) {
  HloVector chain = {0};
  VECTOR_PUSH(o->arena, &chain, root);
  bool has_broadcast = false;
  int reductions = 0;
  for (int i = 0; i < chain.count && chain.count <= MOST_INSTRUCTIONS; ++i) {
    const Hlo *user = chain.at[i];
    reductions += user->opcode == HLO_REDUCE;
    for (int k = 0; k < user->operand_count; ++k) {
      Link *operand = &links[user->operands[k]->position];
      if (!is_chained(operand, &links[root->position])) continue;
      has_broadcast |= user->opcode == HLO_BROADCAST;
      if (operand->seen_by != root) VECTOR_PUSH(o->arena, &chain, user->operands[k]);
      operand->seen_by = root;
    }
  }
  const bool fits = chain.count <= MOST_INSTRUCTIONS && reductions <= MOST_REDUCTIONS;
  return has_broadcast && fits ? chain : (HloVector){0};
}

static bool group_computation(const Outliner *o) {
  const HloVector instructions = o->computation->instructions;
  Link *links = find_links(o);
  // Earliest first, so that a later group finds each root to be a fusion and leaves it stored.
  bool changed = false;
  for (int i = 0; i < instructions.count; ++i) {
    const HloVector chain =
        links[i].is_root ? chain_to(o, links, instructions.at[i]) : (HloVector){0};
    if (chain.count == 0) continue;
    *instructions.at[i] = outline_fusion(o, chain);
    changed = true;
  }
  return changed;
}

bool group_rows(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  (void)diagnostics;
  return outline_in_module(module, device, group_computation);
}
